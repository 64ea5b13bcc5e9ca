"""The fixed recipe that turns rows of a table into rows of features."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.parallel import checkpoint
from clustervet.tables.values import fold, read_numbers, read_texts, tidy
from clustervet.validation import Array, Floats

# Which rows of a block take part: a mask, or a slice of them all, which copies nothing.
Keep: TypeAlias = Array | slice
ALL = slice(None)
_ROWS_AT_ONCE = 8192
_COLUMNS_AT_ONCE = 4


@dataclass(frozen=True)
class Column:
    """One column's way into the features: read, take logs, fill, centre and divide.

    A category is one feature per level. With `levels`, a cell reads as its level's position.
    With logs, a 0 in a new row reads as `least`, the smallest amount that the table held.
    """

    name: Hashable
    kind: str
    levels: tuple[str, ...] = ()
    log_offset: float | None = None
    fill: float = math.nan
    center: float = 0.0
    spread: float = 1.0
    least: float = 0.0

    @property
    def features(self) -> list[str]:
        if self.kind == "category":
            return [f"{self.name}={level}" for level in self.levels]
        return [str(self.name)]

    def read(self, part: pd.DataFrame, keep: Keep = ALL) -> Floats:
        """A fresh array in original units, NaN where missing. A category's new level is −1."""
        checkpoint()
        if not self.levels:
            return read_numbers(part[self.name])[keep]
        codes, texts = read_texts(part[self.name])
        places = {fold(level): place for place, level in enumerate(self.levels)}
        exact = {level: place for place, level in enumerate(self.levels)}
        unknown = -1 if self.kind == "category" else np.nan
        known = [exact.get(tidy(text), places.get(fold(text), unknown)) for text in texts.tolist()]
        return np.array([*known, np.nan])[codes[keep]]

    def read_logged(self, part: pd.DataFrame, keep: Keep = ALL) -> Floats:
        values = self.read(part, keep)
        if self.log_offset is None:
            return values
        if not self.log_offset:
            values[values == 0] = self.least
        values += self.log_offset
        if (values <= 0).any():
            raise InputError(
                f"Column {str(self.name)!r} was prepared with logs, but now holds "
                f"{np.nanmin(values) - self.log_offset:g}. Correct or blank such cells."
            )
        return np.log(values, out=values)

    def encode(self, part: pd.DataFrame, keep: Keep) -> Array:
        """The column's features, one to a row of the result."""
        values = self.read_logged(part, keep)
        values[np.isnan(values)] = self.fill
        if self.kind == "category":
            one_hot: Array = values == np.arange(len(self.levels))[:, None]
            return one_hot
        values -= self.center
        values /= self.spread
        return values[None]


def count_kept(part: pd.DataFrame, keep: Keep) -> int:
    return len(part) if isinstance(keep, slice) else int(keep.sum())


def encode(part: pd.DataFrame, keep: Keep, columns: list[Column]) -> Floats:
    rows = count_kept(part, keep)
    X = np.empty((rows, sum(len(column.features) for column in columns)))
    left = 0
    # A few columns at a time make fewer sweeps over X, with little memory on the side.
    for first in range(0, len(columns), _COLUMNS_AT_ONCE):
        encoded = [c.encode(part, keep) for c in columns[first : first + _COLUMNS_AT_ONCE]]
        right = left + sum(map(len, encoded))
        for top in range(0, rows, _ROWS_AT_ONCE):
            band = slice(top, top + _ROWS_AT_ONCE)
            X[band, left:right] = np.concatenate([features[:, band] for features in encoded]).T
        left = right
    return X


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
