"""The fixed recipe that turns rows of a table into rows of features."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from clustervet.annotated import Annotated
from clustervet.compute.parallel import checkpoint
from clustervet.errors import InputError
from clustervet.features.columns import as_table, find_column, names_its_columns
from clustervet.features.embedding.embed import Origin
from clustervet.features.filler import Filler
from clustervet.features.values import (
    PLAIN,
    YES_OR_NO,
    Reading,
    as_text,
    is_yes_or_no,
    read_numbers,
    read_texts,
)
from clustervet.files.spelling import fold, tidy
from clustervet.types import Array, Floats, RowFrame, TableLike
from clustervet.validation import as_annotated, row_index

# Which rows of a block take part: a mask, or a slice of them all, which copies nothing.
Keep: TypeAlias = Array | slice
ALL = slice(None)
_ROWS_AT_ONCE = 8192
_COLUMNS_AT_ONCE = 4
# Squared distances to a cell this far out do not overflow.
_FURTHEST = 1e150


@dataclass(frozen=True)
class Column:
    """One column's way into the features: read, take logs, fill, centre and divide.

    A category is one feature per level. With `levels`, a cell reads as its level's position.
    A new amount that has no log reads as `least`, the smallest that the table held.
    An angle is known up to its `period`: it is written from `origin` on, and read from `cut` on.
    `steps` are the values of a column that has few, to which a filled cell is rounded.
    """

    name: Hashable
    kind: str
    levels: tuple[str, ...] = ()
    log_offset: float | None = None
    fill: float = math.nan
    center: float = 0.0
    spread: float = 1.0
    least: float = 0.0
    reading: Reading = PLAIN
    period: float = 0.0
    origin: float = 0.0
    cut: float = 0.0
    steps: tuple[float, ...] = ()

    @property
    def is_flag(self) -> bool:
        return self.kind == "ordinal" and len(self.steps) == 2

    @property
    def features(self) -> list[str]:
        if self.kind == "category":
            return [f"{self.name}={level}" for level in self.levels]
        return [str(self.name)]

    def read(self, part: pd.DataFrame, keep: Keep = ALL) -> Floats:
        """A fresh array in original units, NaN where missing. A category's new level is −1."""
        checkpoint()
        if not self.levels and self.steps == (0, 1) and part[self.name].dtype.kind == "O":
            return self._read_flag(part[self.name])[keep]
        if not self.levels:
            values = read_numbers(part[self.name], self.reading)[keep]
            return (values - self.cut) % self.period + self.cut if self.period else values
        codes, texts = read_texts(part[self.name])
        places = {fold(level): place for place, level in enumerate(self.levels)}
        if len(self.levels) == 2 and is_yes_or_no(self.levels):
            place_of = {YES_OR_NO[text]: place for text, place in places.items()}
            places = {text: place_of[answer] for text, answer in YES_OR_NO.items()}
        # A spreadsheet drops the leading zeros of codes.
        places = {str(int(t)): place for t, place in places.items() if t.isdecimal()} | places
        exact: dict[str, float] = {level: place for place, level in enumerate(self.levels)}
        exact |= dict.fromkeys(map(as_text, self.reading.codes), np.nan)
        unknown = -1 if self.kind == "category" else np.nan
        known = [exact.get(tidy(text), places.get(fold(text), unknown)) for text in texts.tolist()]
        return np.array([*known, np.nan])[codes[keep]]

    def _read_flag(self, cells: pd.Series) -> Floats:
        """New rows may say No and Yes where the table had 0 and 1."""
        codes, texts = read_texts(cells)
        words = np.array([*(YES_OR_NO.get(fold(text), np.nan) for text in texts.tolist()), np.nan])
        return np.where(np.isnan(words[codes]), read_numbers(cells, self.reading), words[codes])

    def as_written(self, values: Floats) -> Floats:
        """Values that were read, or their means, in the table's own range: hour 25 is hour 1."""
        return (values - self.origin) % self.period + self.origin if self.period else values

    def read_logged(self, part: pd.DataFrame, keep: Keep = ALL) -> Floats:
        values = self.read(part, keep)
        if self.log_offset is None:
            return values
        values[values <= -self.log_offset] = self.least
        values += self.log_offset
        return np.log(values, out=values)

    def unseen(self, part: pd.DataFrame) -> Array:
        """Which cells hold a level that the table never had, or an amount that has no log."""
        if self.levels:
            return ~(self.read(part) >= 0) & (read_texts(part[self.name])[0] >= 0)
        if self.log_offset is None:
            return np.zeros(len(part), bool)
        return self.read(part) <= -self.log_offset

    def encode(self, values: Floats, *, fill: bool) -> Array:
        """From what `read_logged` gave, which it overwrites: the features, one to a row."""
        if fill:
            values[np.isnan(values)] = self.fill
        if self.kind == "category":
            one_hot: Array = values == np.arange(len(self.levels))[:, None]
            return one_hot if fill else np.where(np.isnan(values), np.nan, one_hot)
        values -= self.center
        values /= self.spread
        return values[None]


@dataclass(frozen=True, eq=False)
class Recipe:
    """The `columns` that were used. A row with more than `most_gaps` missing cells is left out.

    Rows with no column names are matched by `positions` in a table of this `width`.
    Without a `filler`, a missing cell takes its column's `fill`.
    With an `origin`, the columns are the coordinates of the points that it makes of the rows.
    """

    columns: list[Column]
    most_gaps: int
    positions: tuple[int, ...]
    width: int
    filler: Filler | None = None
    origin: Origin | None = None

    @property
    def names(self) -> list[str]:
        return [str(column.name) for column in self.columns]

    def match(self, table: TableLike) -> RowFrame:
        """The recipe's columns of a table, or of a single row, under the recipe's names."""
        if self.origin is not None:
            table = self._embedded(table, self.origin)
        if isinstance(table, pd.Series) and set(self.names) <= set(map(str, table.index)):
            table = dict(table)
        if isinstance(table, Mapping) and not any(map(pd.api.types.is_list_like, table.values())):
            table = pd.DataFrame([dict(table)])
        frame = as_table(table)
        found = self._by_name(frame) if names_its_columns(table) else self._by_position(frame)
        matched = frame[found]
        matched.columns = self.names
        return matched

    def _embedded(self, table: TableLike, origin: Origin) -> pd.DataFrame:
        if isinstance(table, pd.DataFrame) and set(self.names) <= set(table.columns):
            return table
        if isinstance(table, pd.Series) and origin.columns[0] in table.index:
            table = pd.DataFrame([dict(table)], [table.name])
        table = as_annotated(table) or table
        index = table.obs.index if isinstance(table, Annotated) else row_index(table)
        return pd.DataFrame(origin.points(table), index, origin.coordinates, copy=False)

    def _by_name(self, frame: RowFrame) -> list[Hashable]:
        try:
            return [find_column(frame, name, last=False) for name in self.names]
        except InputError as error:
            raise InputError(f"The new rows need every column that was used. {error}") from None

    def _by_position(self, frame: RowFrame) -> list[Hashable]:
        names = list(frame.columns)
        if len(names) == self.width:
            return [names[place] for place in self.positions]
        if len(names) == len(self.columns):
            return names
        raise InputError(
            f"The new rows have {len(names)} columns, but the table had {self.width}. "
            "Give the same columns, one row to a line."
        )

    def rows_to_keep(self, part: pd.DataFrame) -> Keep:
        return rows_to_keep(part, ALL, self.columns, self.most_gaps)

    def unseen(self, part: pd.DataFrame) -> Array:
        """Rows × columns: the cells with a new level, or with an amount that has no log."""
        return np.transpose([column.unseen(part) for column in self.columns])

    def slipped(self, part: pd.DataFrame) -> Array:
        """The rows with a number that lies beyond its column's floor or ceiling."""
        rows = np.zeros(len(part), bool)
        for column in self.columns:
            if column.reading.bounded:
                plain = read_numbers(part[column.name], Reading(column.reading.codes))
                rows |= np.isnan(column.read(part)) & ~np.isnan(plain)
        return rows

    def encode(self, part: pd.DataFrame, keep: Keep = ALL) -> Floats:
        """The features of matched rows."""
        with np.errstate(over="ignore"):
            X = encode(part, keep, self.columns, self.filler)
        return np.clip(X, -_FURTHEST, _FURTHEST, out=X)


def over_input_rows(keep: Keep, clusters: Array) -> Array:
    """`clusters` with an entry for each row left out: −1 among integers, else missing."""
    if isinstance(keep, slice):
        return clusters
    kind = clusters.dtype.kind
    gap, dtype = {"i": (-1, np.int64), "f": (np.nan, np.float64)}.get(kind, (None, object))
    labels = np.full(len(keep), gap, dtype)
    labels[keep] = clusters
    return labels


def count_kept(part: pd.DataFrame, keep: Keep) -> int:
    return len(part) if isinstance(keep, slice) else int(keep.sum())


def encode(
    part: pd.DataFrame, keep: Keep, columns: list[Column], filler: Filler | None = None
) -> Floats:
    rows = count_kept(part, keep)
    X = np.empty((rows, sum(len(column.features) for column in columns)))
    left = 0
    # A few columns at a time make fewer sweeps over X, with little memory on the side.
    for first in range(0, len(columns), _COLUMNS_AT_ONCE):
        encoded = [
            column.encode(column.read_logged(part, keep), fill=filler is None)
            for column in columns[first : first + _COLUMNS_AT_ONCE]
        ]
        right = left + sum(map(len, encoded))
        for top in range(0, rows, _ROWS_AT_ONCE):
            band = slice(top, top + _ROWS_AT_ONCE)
            X[band, left:right] = np.concatenate([features[:, band] for features in encoded]).T
        left = right
    if filler is None:
        return X
    for top in range(0, rows, _ROWS_AT_ONCE):
        gappy = top + np.flatnonzero(np.isnan(X[top : top + _ROWS_AT_ONCE]).any(axis=1))
        if len(gappy):
            X[gappy] = _filled(X[gappy], filler, columns)
    return X


def _filled(X: Floats, filler: Filler, columns: list[Column]) -> Floats:
    guesses, gaps, left = filler.guesses(X), np.isnan(X), 0
    for column in columns:
        own = guesses[:, left : (left := left + len(column.features))]
        if column.kind == "category":
            own[:] = own.argmax(axis=1)[:, None] == np.arange(own.shape[1])
        elif column.steps and column.log_offset is None and not column.period:
            steps = (np.array(column.steps) - column.center) / column.spread
            own[:] = steps[np.searchsorted((steps[1:] + steps[:-1]) / 2, own)]
    return np.where(gaps, guesses, X)


def unfilled(part: pd.DataFrame, keep: Keep, columns: list[Column]) -> pd.DataFrame:
    """The columns as Gower's distance takes them: mixed, unscaled, and with their gaps."""
    table = {}
    for column in columns:
        values = column.read_logged(part, keep)
        if column.kind == "category":
            other = len(column.levels)
            codes = np.nan_to_num(np.where(values < 0, other, values), nan=-1).astype(int)
            table[str(column.name)] = pd.Categorical.from_codes(codes, range(other + 1))
        else:
            table[str(column.name)] = values
    return pd.DataFrame(table, copy=False)


def rows_to_keep(part: pd.DataFrame, given: Keep, columns: list[Column], most_gaps: int) -> Keep:
    """Of the `given` rows, those with at most `most_gaps` missing cells in these columns."""
    gaps = np.zeros(len(part), np.int32)
    for column in columns:
        gaps += np.isnan(column.read(part))
    keep: Array = gaps <= most_gaps
    if not isinstance(given, slice):
        keep &= given
    return ALL if keep.all() else keep
