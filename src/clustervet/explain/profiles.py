"""What sets each cluster apart, in the table's own columns and units."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.features.embedding.markers import is_word
from clustervet.features.names import holds_names
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import Column, Keep
from clustervet.results import Result
from clustervet.types import Array, Axes, Floats, Ints, Json, PerRow
from clustervet.wording import figure, percent

_TRAITS, _MARKERS, _PICTURED = 3, 5, 8
_TYPICAL = 3
# A cluster's mean must lie this many standard deviations from the overall one to be mentioned.
_NOTABLE = 0.3
_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False, repr=False)
class Profiles(Result):
    """`values` are clusters × traits. A trait is a column's mean, or the share of one level.

    `overall` and `spread` are each trait's mean and standard deviation over all clustered rows.
    Missing cells are left out, not filled. `central` are the rows of `data.X` nearest to each
    cluster's centre, and `typical` their names.
    """

    clusters: Array
    sizes: Ints
    traits: list[tuple[str, str | None]]
    values: Floats
    overall: Floats
    spread: Floats
    central: dict[Hashable, list[int]]
    typical: dict[Hashable, list[str]]
    # By their places, the traits that wrap around, as hours do after 24.
    periods: dict[int, float] = field(default_factory=dict)
    # For each cluster, the genes or words that mark it, best first. Each is one of the traits.
    markers: dict[Hashable, list[str]] = field(default_factory=dict)

    @property
    def unmarked(self) -> str:
        """What to say of a cluster with no marked trait."""
        return "near the average in every column" if self.traits else "no column describes it"

    @cached_property
    def _effects(self) -> Floats:
        effects: Floats = np.nan_to_num(self.values - self.overall)
        for place, period in self.periods.items():
            effects[:, place] = (effects[:, place] + period / 2) % period - period / 2
        return effects / np.where(self.spread > 0, self.spread, np.inf)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """How many standard deviations each cluster lies from the overall mean, per trait."""
        names = [name if level is None else f"{name}={level}" for name, level in self.traits]
        return pd.DataFrame(self._effects, self._index, names)

    @property
    def _index(self) -> pd.Index:
        return pd.Index(self.clusters, name="cluster", tupleize_cols=False)

    @cached_property
    def explained(self) -> dict[str, float]:
        """The share of each column's variance that lies between the clusters, from 0 to 1."""
        between = self.sizes @ self._effects**2 / self.sizes.sum()
        sums: dict[str, Floats] = {}
        for (name, level), share, spread in zip(self.traits, between, self.spread, strict=True):
            weight = 1.0 if level is None else spread**2
            sums[name] = sums.get(name, 0) + np.array([share * weight, weight])
        return {name: float(part / whole) if whole else 0.0 for name, (part, whole) in sums.items()}

    @cached_property
    def marked(self) -> dict[Hashable, list[tuple[str, str]]]:
        """For each cluster, its most marked traits, with their figures against all rows'."""
        return {label: self._marked(row) for row, label in enumerate(self.clusters.tolist())}

    def _marked(self, row: int) -> list[tuple[str, str]]:
        effects, found = self._effects[row], dict[str, tuple[str, str]]()
        own = self.markers.get(self.clusters.tolist()[row], [])[:_MARKERS]
        markers = {name for names in self.markers.values() for name in names}
        for trait in np.argsort(-np.abs(effects).round(9), kind="stable"):
            name, level = self.traits[trait]
            value, overall = self.values[row, trait], self.overall[trait]
            if name in markers:
                if name in own and is_word(name) and value > overall:
                    found[name] = name, f"in {value:.0%} vs {percent(overall)}"
                elif name in own and value > overall:
                    found[name] = f"high {name}", _against(value, overall)
            elif abs(effects[trait]) < _NOTABLE or len(found.keys() - markers) == _TRAITS:
                continue
            elif trait in self.periods:
                found[name] = f"{name} near {figure(value)}", f"{figure(overall)} overall"
            elif level is None:
                side = "high" if value > overall else "low"
                found[name] = f"{side} {name}", _against(value, overall)
            elif value > overall and name not in found:
                found[name] = f"{name} = {level}", f"{value:.0%} vs {overall:.0%}"
        return list(found.values())

    @cached_property
    def summary(self) -> dict[Hashable, str]:
        """For each cluster, its most marked traits in words."""
        return {
            label: ", ".join(f"{trait} ({figures})" for trait, figures in traits) or self.unmarked
            for label, traits in self.marked.items()
        }

    @cached_property
    def by_cluster(self) -> pd.DataFrame:
        columns = {
            "size": self.sizes,
            "share": self.sizes / self.sizes.sum(),
            "summary": list(self.summary.values()),
            "typical": [", ".join(self.typical.get(label, [])) for label in self.summary],
        }
        return pd.DataFrame(columns, self._index)

    def without_cells(self) -> "Profiles":
        """Without what would give a row away: tiny clusters, rare levels, and people's names."""
        rows = self.overall * self.sizes.sum()
        kept = [
            place
            for place, (name, level) in enumerate(self.traits)
            if level is None or (rows[place] > FEWEST_IN_CELL - 0.5 and not holds_names(name))
        ]
        return replace(
            self,
            traits=[self.traits[place] for place in kept],
            values=np.where(self.sizes[:, None] < FEWEST_IN_CELL, np.nan, self.values[:, kept]),
            overall=self.overall[kept],
            spread=self.spread[kept],
            periods={kept.index(place): period for place, period in self.periods.items()},
        )

    def to_frame(self) -> pd.DataFrame:
        """A row per cluster and trait, the most marked traits first."""
        traits = np.argsort(-np.abs(self._effects), axis=1, kind="stable").ravel()
        rows = np.repeat(np.arange(len(self.clusters)), len(self.traits))
        names, levels = np.array(self.traits, dtype=object).reshape(-1, 2).T
        columns = {
            "cluster": self.clusters[rows],
            "column": names[traits],
            "level": levels[traits],
            "value": self.values[rows, traits],
            "overall": self.overall[traits],
            "effect": self._effects[rows, traits],
        }
        return pd.DataFrame(columns)

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("by_cluster", "effects", "markers")

    def _summary_frame(self) -> pd.DataFrame:
        return self.by_cluster

    def plot(self, ax: Axes | None = None) -> Axes:
        from clustervet import plots

        # Of two levels, the first only mirrors the second.
        names = pd.Series([name for name, _ in self.traits])
        mirrors = (names.map(names.value_counts()) == 2) & ~names.duplicated()
        # The smallest cluster's markers stand out most, and would fill the picture.
        lists, each = self.markers.values(), -(-_PICTURED // len(self.clusters))
        lesser = set().union(*lists) - {name for own in lists for name in own[:each]}
        effects = self.effects.loc[:, ~(mirrors | names.isin(lesser)).to_numpy()]
        return plots.profiles(effects, self.clusters, effects.columns, ax=ax)

    def __repr__(self) -> str:
        lines = [f"  {label}: {words}" for label, words in list(self.summary.items())[:10]]
        return "\n".join([f"Profiles(k={len(self.clusters)})", *lines])


def _against(value: float, overall: float) -> str:
    if figure(value) != figure(overall):
        return f"{figure(value)} vs {figure(overall)}"
    decimals = max(0, 1 - int(np.floor(np.log10(abs(value - overall)))))
    return f"{value:,.{decimals}f} vs {overall:,.{decimals}f}"


def profiles(
    data: Prepared,
    labels: PerRow,
    clusters: Array,
    sizes: Ints,
    classes: "tuple[str, PerRow] | None" = None,
) -> Profiles:
    """Describe `clusters`, the distinct `labels` but for noise, in one pass over the table."""
    codes = data.in_blocks(labels).map(_positions, clusters)
    found = data.parts.collect(_sum_block, data.keep, codes, len(clusters), data.profiled)
    counts, sums, squares = np.sum(found, axis=0)
    pairs = [(column, level) for column in data.profiled for level in column.levels or (None,)]
    traits = [(str(column.name), level) for column, level in pairs]
    shift, unit = np.array([(column.center, column.spread) for column, _ in pairs]).reshape(-1, 2).T
    with np.errstate(invalid="ignore", divide="ignore"):
        values, overall = sums / counts, sums.sum(axis=0) / counts.sum(axis=0)
        spread = np.sqrt(np.maximum(squares.sum(axis=0) / counts.sum(axis=0) - overall**2, 0))
    rows = [] if data.distributed else _nearest_to_centers(data.X, codes.parts[0], sizes)
    central = {label: own.tolist() for label, own in zip(clusters.tolist(), rows, strict=False)}
    typical = {label: data.name_rows(np.array(own)) for label, own in central.items()}
    values, overall, spread = values * unit + shift, overall * unit + shift, spread * unit
    # A cluster of zeros must not be left with the rounding error of the shift.
    values[np.abs(values) < 1e-12 * np.abs(shift)] = 0
    angles = {place: column for place, (column, _) in enumerate(pairs) if column.period}
    for place, column in angles.items():
        values[:, place], overall[[place]] = map(
            column.as_written, (values[:, place], overall[[place]])
        )
    periods = {place: column.period for place, column in angles.items()}
    markers: dict[Hashable, list[str]] = {}
    for each in data.markers:
        marked = each.of_clusters(data.input_rows, codes.parts[0], len(clusters))
        traits += [(name, None) for name in marked.names]
        values, overall, spread = map(
            np.hstack, zip((values, overall, spread), marked[1:4], strict=True)
        )
        for label, own in zip(clusters.tolist(), marked.own, strict=True):
            markers[label] = [*markers.get(label, []), *own]
    spread = np.nan_to_num(spread)
    return Profiles(
        clusters, sizes, traits, values, overall, spread, central, typical, periods, markers
    )


def _positions(labels: Array, clusters: Array) -> Ints:
    """Each row's place among the clusters. Noise gets the place after the last."""
    places = pd.Index(clusters, tupleize_cols=False).get_indexer(labels)
    return np.where(places < 0, len(clusters), places)


def _sum_block(
    part: pd.DataFrame,
    keep: Keep,
    codes: Ints,
    k: int,
    columns: list[Column],
) -> Floats:
    """The counts, sums and sums of squares, each as clusters × traits."""
    pieces, everyone = [np.empty((3, k + 1, 0))], np.bincount(codes, minlength=k + 1)
    for column in columns:
        values, own, counts = column.read(part, keep), codes, everyone
        if (missing := np.isnan(values)).any():
            values, own = values[~missing], codes[~missing]
            counts = np.bincount(own, minlength=k + 1)
        if width := len(column.levels):
            cells = np.bincount(own * width + values.astype(np.int64), minlength=(k + 1) * width)
            sums = squares = cells.reshape(k + 1, width)
        else:
            # Around the mean, so that the sums of squares keep their digits.
            values -= column.center
            values /= column.spread
            sums = np.bincount(own, values, k + 1)[:, None]
            squares = np.bincount(own, np.square(values, out=values), k + 1)[:, None]
        pieces.append(np.array([np.broadcast_to(counts[:, None], sums.shape), sums, squares]))
    return np.concatenate(pieces, axis=2, dtype=np.float64)[:, :k]


def _nearest_to_centers(X: Floats, codes: Ints, sizes: Ints) -> list[Ints]:
    members = np.split(np.argsort(codes.astype(np.int16), kind="stable"), np.cumsum(sizes))[:-1]
    nearest = []
    for rows in members:
        bands = np.array_split(rows, len(rows) * X.shape[1] // _CELLS_AT_ONCE + 1)
        center = sum(X[band].sum(axis=0) for band in bands) / len(rows)
        offsets = (X[band] - center for band in bands)
        distances = np.concatenate([np.einsum("ij,ij->i", band, band) for band in offsets])
        nearest.append(rows[np.argsort(distances, kind="stable")[:_TYPICAL]])
    return nearest
