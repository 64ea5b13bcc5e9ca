"""From a table and its clusters to their `Profiles`, in one pass over the rows."""

from collections.abc import Hashable, Iterator
from dataclasses import fields, replace

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.explain.profiles import members
from clustervet.explain.profiles.details import Details
from clustervet.explain.profiles.markers import Panel
from clustervet.explain.profiles.members import Members
from clustervet.explain.profiles.outcomes import Outcomes
from clustervet.explain.profiles.result import Profiles
from clustervet.explain.profiles.sums import Sums, ratio, sum_block, traits_of
from clustervet.explain.profiles.traits import Traits
from clustervet.features.embedding.markers import Markers
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import ALL, Column, Keep
from clustervet.features.survey import survey
from clustervet.features.weights import read_weights
from clustervet.types import Array, Floats, Ints, PerRow

_TYPICAL = 3
_CELLS_AT_ONCE = 2**20
# From this many measurements on, each cluster is shown by its own few.
_PANEL = 50
_MOST_CLASSES = 100


def profiles(
    data: Prepared,
    labels: PerRow,
    clusters: Array,
    sizes: Ints,
    classes: "tuple[str, PerRow] | None" = None,
) -> Profiles:
    """Describe `clusters`, the distinct `labels` but for noise, of these numbers of rows.

    `classes` are the name of the known classes, and the class of each row of `data.X`.
    """
    k, codes = len(clusters), data.in_blocks(labels).map(_positions, clusters)
    parts, known = (data.parts, []) if classes is None else _with_classes(data, *classes)
    describing = {column.name for column in data.describing}
    tested = [*known, *(column for column in data.profiled if column.name in describing)]
    measured = [c for c in data.profiled if not (c.levels or c.period or c.name in describing)]
    panel = measured if len(measured) >= _PANEL else []

    columns = [*data.profiled, *known]
    names = [*(column.name for column in columns), *data.texts]
    asked = columns, {c.name for c in tested}, {c.name for c in panel}
    summed = parts.map(_sum, data.keep, codes, data.weights, k, *asked)
    drawn = members.sample_blocks(data, parts, codes, sizes, names)
    found = summed.map(lambda *both: both, drawn).gather()
    sums = Sums.merged([block for (block, _), _ in found])
    weight, squares = np.sum([totals for (_, totals), _ in found], axis=0)
    sample = members.joined([block for _, block in found])

    def sums_of(own: list[Column]) -> Sums:
        places = {trait: place for place, trait in enumerate(traits_of(columns))}
        return sums.of_traits(np.array([places[trait] for trait in traits_of(own)], np.int64))

    centers, nearest = (None, []) if data.distributed else _centers(data.X, codes.parts[0], sizes)
    population = sizes if data.weights is None else weight
    traits = _traits(data, sums_of(data.profiled), clusters, sizes, population)
    traits = replace(traits, centers=centers if data.embedding else None)
    wide = _of_columns(data, panel, sums_of(panel))
    own = wide.best(ratio(weight**2, squares), traits.shares)
    tables = [wide.table(own, clusters, traits.shares)]
    traits = traits.with_markers(wide.names, own, wide.names) if panel else traits
    for source in _sources(data, sample, codes):
        traits, table = _with_matrix(traits, *source)
        tables.append(table)
    central = {label: rows.tolist() for label, rows in zip(traits.labels, nearest, strict=False)}
    outcomes = Outcomes(tested, sums_of(tested), data.signed)
    return Profiles(
        **{field.name: getattr(traits, field.name) for field in fields(traits)},
        central=central,
        typical={label: data.name_rows(np.array(rows)) for label, rows in central.items()},
        marker_table=pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True),
        weights=None if data.weights is None else str(data.weights),
        _details=Details(
            data, traits, outcomes, sample, None if data.distributed else codes.parts[0]
        ),
    )


def _positions(labels: Array, clusters: Array) -> Ints:
    """Each row's place among the clusters. Noise gets the place after the last."""
    places = pd.Index(clusters, tupleize_cols=False).get_indexer(labels)
    return np.where(places < 0, len(clusters), places)


def _with_classes(data: Prepared, name: str, classes: PerRow) -> tuple[Blocks, list[Column]]:
    """The table with a column of the classes, unless they are too many to have rates."""
    if any(str(column.name) == name for column in data.profiled) or name in data.texts:
        name += " (known)"
    blocks = data.in_blocks(classes)
    frames = blocks.map(lambda values: pd.DataFrame({name: values}))
    found = survey(frames, [name], [name], frames.map(lambda _: ALL))[0][name]
    levels = tuple(replace(found, match_case=True).levels)
    if not 2 <= len(levels) <= _MOST_CLASSES:
        return data.parts, []
    return data.parts.map(_beside, data.keep, blocks, name), [Column(name, "ordinal", levels)]


def _beside(part: pd.DataFrame, keep: Keep, classes: Array, name: str) -> pd.DataFrame:
    cells = pd.Series(classes, np.arange(len(part))[keep]).reindex(range(len(part)))
    widened = part.copy(deep=False)
    widened.columns = part.columns.to_flat_index()
    return pd.concat(
        [widened.drop(columns=name, errors="ignore").reset_index(drop=True), cells.rename(name)],
        axis=1,
    )


def _sum(
    part: pd.DataFrame,
    keep: Keep,
    codes: Ints,
    weighed: Hashable | None,
    k: int,
    columns: list[Column],
    tested: set[Hashable],
    panel: set[Hashable],
) -> tuple[Floats, Floats]:
    """A block's `Sums`, and each cluster's sum of weights and of their squares."""
    weights = None if weighed is None else read_weights(part, keep, weighed)
    powers = [None, None] if weights is None else [weights, weights**2]
    totals = np.array([np.bincount(codes, each, k + 1)[:k] for each in powers], np.float64)
    return sum_block(part, keep, codes, weights, k, columns, tested, panel), totals


def _in_own_units(columns: list[Column], sums: Sums) -> tuple[Floats, Floats, Floats]:
    """The traits' values, and their mean and standard deviation over all clusters."""
    owners = [column for column in columns for _ in column.levels or (None,)]
    shift, unit = np.array([(column.center, column.spread) for column in owners]).reshape(-1, 2).T
    whole = sums.overall()
    values, overall = sums.mean * unit + shift, whole.mean[0] * unit + shift
    # A cluster of zeros must not be left with the rounding error of the shift.
    values[np.abs(values) < 1e-12 * np.abs(shift)] = 0
    for place, column in enumerate(owners):
        if column.period:
            values[:, place] = column.as_written(values[:, place])
            overall[[place]] = column.as_written(overall[[place]])
    return values, overall, np.nan_to_num(np.sqrt(whole.variance[0]) * unit)


def _traits(data: Prepared, sums: Sums, clusters: Array, rows: Ints, sizes: Array) -> Traits:
    values, overall, spread = _in_own_units(data.profiled, sums)
    periods = [column.period for column in data.profiled for _ in column.levels or (None,)]
    return Traits(
        clusters=clusters,
        rows=rows,
        sizes=sizes,
        traits=traits_of(data.profiled),
        values=values,
        overall=overall,
        spread=spread,
        counts=sums.rows,
        holders=sums.holders.sum(axis=0),
        forming=frozenset(data.used),
        periods={place: period for place, period in enumerate(periods) if period},
    )


def _of_columns(data: Prepared, columns: list[Column], sums: Sums) -> Panel:
    values, overall, spread = _in_own_units(columns, sums)
    amounts = np.where([column.name in data.signed for column in columns], np.nan, values)
    names = [str(column.name) for column in columns]
    return Panel(names, values, overall, spread, ratio(sums.nonzero, sums.w), amounts)


def _sources(
    data: Prepared, sample: Members, codes: Blocks
) -> Iterator[tuple[Markers, Members, bool]]:
    """The matrices of genes or words, their rows, and whether they formed the clusters."""
    for markers in data.markers:
        keep, own = data.keep.parts[0], codes.parts[0]
        yield markers, members.everyone(data.table, keep, own, sample.k, data.weights), True
    if data.texts:
        discreet = not all(data.texts.values())
        if words := Markers.of_texts(sample.frame[list(data.texts)], discreet=discreet):
            yield words, sample, False


def _with_matrix(
    traits: Traits, markers: Markers, rows: Members, formed: bool
) -> tuple[Traits, pd.DataFrame]:
    """The traits with those of the matrix's columns that mark a cluster, or part two."""
    means, shares = markers.means(rows.codes, rows.weights, rows.k), traits.shares
    overall = shares @ means.values
    spread = np.sqrt((shares @ means.squares - overall**2).clip(0))
    panel = Panel(markers.names, means.values, overall, spread, means.nonzero, means.amounts)
    weight, squares = (
        np.bincount(rows.codes, w, rows.k + 1)[:-1] for w in (rows.weights, rows.weights**2)
    )
    own = panel.best(ratio(weight**2, squares), shares)
    shown = pd.unique(np.concatenate([*own, *([panel.parting(traits.nearest)] if formed else [])]))
    names = [str(name) for name in markers.names[shown]]
    traits = replace(
        traits,
        traits=[*traits.traits, *((name, None) for name in names)],
        values=np.hstack([traits.values, means.values[:, shown]]),
        overall=np.append(traits.overall, overall[shown]),
        spread=np.append(traits.spread, spread[shown]),
        counts=np.hstack([traits.counts, traits.rows[:, None].repeat(len(shown), axis=1)]),
        holders=np.append(traits.holders, means.holders[shown]),
        forming=traits.forming | set(names if formed else ()),
    )
    return traits.with_markers(panel.names, own, names), panel.table(own, traits.clusters, shares)


def _centers(X: Floats, codes: Ints, sizes: Ints) -> tuple[Floats, list[Ints]]:
    """The clusters' centres, and the rows nearest to each."""
    groups = np.split(np.argsort(codes.astype(np.int16), kind="stable"), np.cumsum(sizes))[:-1]
    centers, nearest = [], []
    for rows in groups:
        bands = np.array_split(rows, len(rows) * X.shape[1] // _CELLS_AT_ONCE + 1)
        centers.append(sum(X[band].sum(axis=0) for band in bands) / len(rows))
        offsets = (X[band] - centers[-1] for band in bands)
        distances = np.concatenate([np.einsum("ij,ij->i", band, band) for band in offsets])
        nearest.append(rows[np.argsort(distances, kind="stable")[:_TYPICAL]])
    return np.array(centers), nearest
