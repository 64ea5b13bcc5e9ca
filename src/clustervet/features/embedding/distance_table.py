"""Tables that hold the distances, or similarities, between their own rows.

Only a square block that mirrors itself, or fills one triangle, is taken for one. Features never do.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from math import comb, isnan, isqrt, nan, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.features.columns import as_table, names_its_columns
from clustervet.features.principal import Principal, landmark_rows
from clustervet.features.values import as_text
from clustervet.files.spelling import loosely
from clustervet.types import Array, Floats, Ints, TableLike
from clustervet.validation import check_not_a_graph
from clustervet.wording import option

# With fewer rows and no names, features could mirror themselves by chance.
_FEWEST_UNNAMED = 4
# Up to this many columns of numbers, such as labels, may stand beside a block with no names.
_MOST_BESIDE = 20
# The two triangles may differ by this share of the values' range, as rounded ones do.
_ROUNDING = 0.01
# In single precision, a correlation of 1 or a distance of 0 is off by under this share.
_SLACK = 1e-5
# As with travel times, all but this share of the pairs differ by under this share either way.
_EITHER_WAY = 0.1
# A corner of so many rows rules out most tables at no cost.
_CORNER = 32
# Whether cells are similarities is judged on so many rows, to so many standard errors.
_TRIAD_ROWS, _TRIAD_SURE = 300, 4.0


class DistanceTable(NamedTuple):
    """The `distances` that some `columns` of the `table` hold, in the order of its rows.

    They are `top` less the cells, if those are similarities; NaN stands for covariances.
    """

    table: pd.DataFrame
    columns: list[Hashable]
    distances: Array
    top: float | None
    note: str


@dataclass(frozen=True, eq=False)
class Landmarks:
    """New rows come as their distances to the table's `width` rows, of which those at `places`,
    with these `names`, place them. Similarities are taken from `top`.
    """

    width: int
    places: Ints
    names: tuple[str, ...]
    top: float | None
    principal: Principal

    @property
    def columns(self) -> list[str]:
        return list(self.names)

    @property
    def coordinates(self) -> list[str]:
        return [f"axis {place + 1}" for place in range(self.principal.axes.shape[1])]

    def check(self) -> None:
        means, axes = self.principal.means, self.principal.axes
        shapes = {self.places.shape, (len(self.names),), means.shape, axes.shape[:-1]}
        if len(shapes) > 1 or self.places.min() < 0 or self.places.max() >= self.width:
            raise ValueError("its landmarks do not fit their axes")

    def points(self, table: TableLike) -> Floats:
        frame = as_table(table).rename(columns=str)
        if names_its_columns(table) and set(self.names) <= set(frame.columns):
            cells = frame[self.columns]
        elif frame.shape[1] == self.width and not names_its_columns(table):
            cells = frame.iloc[:, self.places]
        else:
            cells = frame.iloc[:, :0]
        whole = find_distances(frame) if len(frame) == self.width else None
        if whole and tuple(whole.columns[place] for place in self.places) == self.names:
            return self.principal.place(whole.distances[:, self.places])
        values = cells.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64, na_value=nan)
        values = values if self.top is None else self.top - values
        if self.top is not None and isnan(self.top):
            raise InputError(
                "These clusters were made from covariances, which cannot place new rows. "
                "Cluster the correlations instead."
            )
        if not cells.shape[1] or not np.isfinite(values).all():
            raise InputError(
                f"These clusters were made from a matrix of {self.width:,} rows. Give each new "
                f"row's {'distance' if self.top is None else 'similarity'} to every one of them, "
                f"in columns named as there: {', '.join(self.names[:3])}, …"
            )
        return self.principal.place(values)


def find_distances(table: pd.DataFrame, *, asked: bool = False) -> DistanceTable | None:
    """The matrix in the table, if any. One that was `asked` for must be there."""
    given = _from_condensed(table) if asked else table
    table = _from_pairs(given)
    if table.shape[1] + 1 >= len(table) > 1:
        for whole, columns, named in _blocks(table, asked):
            sure = asked or named
            if (
                (asked or len(whole) >= _FEWEST_UNNAMED - named)
                and _mirrored(_cells(whole.iloc[:_CORNER], columns[:_CORNER]), sure)
                and (found := _mirrored(_cells(whole, columns), sure))
                and (asked or _varies(found[0]))
            ):
                shape = found[1] if table is given else "lists every pair of its names"
                return _as_distances(whole, columns, found[0], shape, asked)
    if asked:
        raise InputError(
            f"This table of {len(table):,} rows by {table.shape[1]:,} columns is no distance "
            "matrix, which has a column for each row and is symmetric or fills one triangle. "
            f"For features, leave out {option('metric')}; for a neighbour graph, give the rows "
            "themselves."
        )
    return None


def _from_condensed(table: pd.DataFrame) -> pd.DataFrame:
    rows = (1 + isqrt(1 + 8 * len(table))) // 2
    if (
        table.shape[1] > 1
        or table.dtypes.iloc[0].kind not in "iuf"
        or rows * (rows - 1) // 2 != len(table)
    ):
        return table
    from scipy.spatial.distance import squareform

    return as_table(squareform(table.to_numpy(np.float64)[:, 0]))


def _from_pairs(table: pd.DataFrame) -> pd.DataFrame:
    """Two columns of names and one of numbers, with a line for every pair, as their matrix."""
    numeric = [name for name, dtype in table.dtypes.items() if dtype.kind in "iuf"]
    if table.shape[1] != 3 or len(numeric) != 1:
        return table
    ends = [table[name] for name in table if name not in numeric]
    if any(pd.api.types.infer_dtype(end) not in ("string", "categorical") for end in ends):
        return table
    codes, names = pd.factorize(pd.concat(ends))
    size, (first, second) = len(names), codes.reshape(2, -1)
    lines = comb(size, 2), comb(size + 1, 2), size * (size - 1), size**2
    if size < _FEWEST_UNNAMED or len(table) not in lines or codes.min() < 0:
        return table
    cells = np.full((size, size), nan)
    cells[first, second] = table[numeric[0]].to_numpy(np.float64, na_value=nan)
    if np.isfinite(cells).sum() < len(table):
        return table
    cells = np.where(np.isnan(cells), cells.T, cells)
    apart = cells[~np.eye(size, dtype=bool)]
    # A league's results have every pair too, but are signed, or differ at home and away.
    signed = apart.min() < 0 and np.abs(apart).max() > 1
    if np.isnan(apart).any() or signed or not _mirrored(cells, sure=False):
        return table
    matrix = pd.DataFrame(cells, *[pd.Index(list(map(as_text, names)))] * 2)
    matrix.attrs = table.attrs
    return matrix


def _blocks(
    table: pd.DataFrame, asked: bool
) -> Iterator[tuple[pd.DataFrame, list[Hashable], bool]]:
    """The table, columns that may stand for its rows in turn, and whether their names say so."""
    numeric = [n for n, d in table.dtypes.items() if d.kind in "iuf" or table[n].isna().all()]
    known = {as_text(name): name for name in numeric}
    texts = [table[name] for name in table.columns[:2] if as_text(name) not in known]
    loose = {loosely(name): name for name in known}
    loose = loose if len(loose) == len(known) else {}
    for labels in [table.index, *texts]:
        names = list(map(as_text, labels))
        names = [name if name in known else loose.get(loosely(name), name) for name in names]
        lacking = [name for name in names if name not in known]
        if len(set(names)) == len(names) and lacking in ([], names[:1], names[-1:]):
            # A triangle with no diagonal has nothing to put in one column, nor in one row.
            whole = table.reindex(columns=[*table.columns, *lacking])
            columns = [known.get(name, name) for name in names]
            if lacking and len(numeric) == len(names) > 2:
                whole, columns = _with_lacking_row(whole, labels, columns, numeric)
            yield whole, columns, True
    rows = len(table)
    for start in range(min(len(numeric) - rows, _MOST_BESIDE) + 1):
        yield table, numeric[start : start + rows], False
    if asked and len(numeric) == rows - 1:
        yield table.assign(last=nan), [*numeric, "last"], False


def _with_lacking_row(
    table: pd.DataFrame,
    labels: "pd.Index | pd.Series",
    columns: list[Hashable],
    numeric: list[Hashable],
) -> tuple[pd.DataFrame, list[Hashable]]:
    """With a row for the column at one end that has none, unless that column looks like labels."""
    first = columns[0] in numeric
    name, beside = numeric[:2] if first else numeric[:-3:-1]
    if name in columns or 2 * table[name].nunique() < table[beside].nunique():
        return table, columns
    in_column = isinstance(labels, pd.Series)
    row = pd.DataFrame({labels.name: [as_text(name)]} if in_column else {}, [name])
    whole = pd.concat([row, table] if first else [table, row], ignore_index=in_column)
    return whole[table.columns], [name, *columns] if first else [*columns, name]


def _varies(cells: Array) -> bool:
    """An identity matrix is one-hot features, and as distances would say nothing."""
    return any((np.delete(row, place) != cells[0, 1]).any() for place, row in enumerate(cells))


def _cells(table: pd.DataFrame, columns: list[Hashable]) -> Array:
    block = table if list(table.columns) == columns else table[columns]
    if all(dtype == np.float32 for dtype in block.dtypes):
        return np.asarray(block)
    return np.asarray(block.to_numpy(np.float64, na_value=nan))


def _mirrored(cells: Array, sure: bool) -> tuple[Array, str] | None:
    """The symmetric matrix that these cells stand for, and how. Names make it more `sure`."""
    if np.array_equal(cells, cells.T, equal_nan=True):
        return cells, "is symmetric"
    above = ~np.tri(len(cells), dtype=bool)
    sides = cells[above], cells.T[above]
    empty = [not np.nan_to_num(side).any() for side in sides]
    if empty[0] != empty[1]:
        filled, diagonal = np.nan_to_num(sides[empty[0]]), np.nan_to_num(cells.diagonal())
        # Running totals and cohorts fill a triangle too, but under no such diagonal.
        tops = {0, *(top for top in (1, 100) if np.abs(filled).max() <= top * (1 + _SLACK))}
        varied = np.count_nonzero(filled) >= len(filled) / 2 and filled.max() > filled.min()
        if varied and any(
            np.allclose(diagonal, top, _SLACK, _SLACK * filled.max()) for top in tops
        ):
            return np.where(above == empty[0], cells.T, cells), "fills one triangle"
        return None
    size = np.ptp(np.nan_to_num(sides[0], posinf=0))
    rounded = np.isclose(*sides, rtol=0, atol=_ROUNDING * size, equal_nan=True).all()
    close = np.isclose(*sides, rtol=_EITHER_WAY, atol=0, equal_nan=True).mean() > 1 - _EITHER_WAY
    if close and (rounded or sure):
        return (cells + cells.T) / 2, "is symmetric once its two triangles are averaged"
    return None


def _are_similarities(cells: Array) -> bool:
    """Whatever the diagonal: two rows that are both much like a third are like each other.

    So a triad's three cells, as centred ranks, have a positive product. Distances give a negative.
    """
    rows = landmark_rows(len(cells), _TRIAD_ROWS)
    size, apart = len(rows), ~np.eye(len(rows), dtype=bool)
    ranks = np.full((size, size), nan)
    ranks[apart] = pd.Series(cells[np.ix_(rows, rows)][apart]).rank().to_numpy()
    means = np.nanmean(ranks, axis=0)
    centred = np.nan_to_num(ranks - means - means[:, None] + means.mean())
    error = 6 * sqrt(comb(size, 3)) * centred[apart].std() ** 3
    return size >= _FEWEST_UNNAMED and bool(
        ((centred @ centred) * centred).sum() > _TRIAD_SURE * error
    )


def _with_diagonal(cells: Array, asked: bool) -> Array:
    """A diagonal that is left out, or set to 0 as for a heat map, does not tell what cells are."""
    empty = np.isnan(cells.diagonal()).all()
    if not empty and (asked or cells.diagonal().any()):
        return cells
    if empty:
        cells = cells.copy()
        np.fill_diagonal(cells, 0)
    if np.isfinite(cells).all():
        least, greatest = cells.min(), cells.max()
        if least >= 0:
            check_not_a_graph(cells)
        if (empty and -1 <= least < 0) or _are_similarities(cells):
            cells = cells.copy()
            np.fill_diagonal(cells, max(greatest, 1))
    return cells


def _as_distances(
    table: pd.DataFrame, columns: list[Hashable], cells: Array, shape: str, asked: bool
) -> DistanceTable:
    features = f"{option('metric', 'euclidean')} reads its columns as features"
    cells = _with_diagonal(cells, asked)
    if not np.isfinite(cells).all():
        raise InputError(
            "The table is a matrix of distances or similarities with empty or infinite cells, and "
            f"every pair needs a number. Leave out the rows and columns that lack some; {features}."
        )
    diagonal, least, greatest = cells.diagonal(), cells.min(), cells.max()
    slack, top = _SLACK * (greatest - least), None
    if np.abs(diagonal).max() <= slack and least >= -slack:
        kind, distances = "distances between the rows", cells.clip(0) if least < 0 else cells
    elif diagonal.min() >= greatest - slack:
        top = float(diagonal.max())
        kind = "correlations" if least < 0 else "similarities"
        kind, distances = f"{kind}, and {top:g} less each is the distance", (top - cells).clip(0)
    elif diagonal.min() > 0 and (cells**2 <= 1.001 * np.outer(diagonal, diagonal)).all():
        kind, top = "covariances, and 1 less their correlation is the distance", nan
        distances = (1 - cells / np.sqrt(np.outer(diagonal, diagonal))).clip(0)
    else:
        raise InputError(
            "The table is symmetric, but holds neither distances, which are 0 on the diagonal and "
            "never negative, nor similarities, which are greatest there. Turn it into distances; "
            f"{features}."
        )
    if distances.diagonal().any():
        distances = distances.copy()
        np.fill_diagonal(distances, 0)
    check_not_a_graph(distances)
    note = f"The table {shape}, so is read as a matrix of {kind}; {features}."
    return DistanceTable(table, columns, distances, top, note)
