"""Sums by cluster, which add up over blocks of rows. Every mean, share and test rests on them."""

from collections.abc import Container, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from clustervet.features.recipe import Column, Keep
from clustervet.types import Array, Floats, Ints

# A column's name, and one of its levels or None for its mean.
Trait = tuple[str, str | None]


class Sums(NamedTuple):
    """Each is clusters × traits, over the rows that have a value y and a weight w above 0.

    A number is standardised by its `Column`, and a level is 0 or 1. `nonzero` and the fields after
    it are 0 unless they were asked for.
    """

    rows: Floats
    # The rows that have this level, or any number.
    holders: Floats
    w: Floats
    wy: Floats
    wyy: Floats
    nonzero: Floats
    wyyy: Floats
    ww: Floats
    wwy: Floats
    wwyy: Floats

    @classmethod
    def merged(cls, blocks: Sequence[Floats]) -> "Sums":
        return cls(*np.sum(blocks, axis=0))

    def of_traits(self, places: Array) -> "Sums":
        return Sums(*(field[:, places] for field in self))

    def overall(self) -> "Sums":
        return Sums(*(field.sum(axis=0, keepdims=True) for field in self))

    def of_others(self) -> "Sums":
        """For each cluster, the sums of all the others."""
        return Sums(*(field.sum(axis=0) - field for field in self))

    @property
    def mean(self) -> Floats:
        return ratio(self.wy, self.w)

    @property
    def variance(self) -> Floats:
        return np.maximum(ratio(self.wyy, self.w) - self.mean**2, 0)


def ratio(top: "Floats | float", bottom: "Floats | float") -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def traits_of(columns: Iterable[Column]) -> list[Trait]:
    return [(str(column.name), level) for column in columns for level in column.levels or (None,)]


def sum_block(
    part: pd.DataFrame,
    keep: Keep,
    codes: Ints,
    weights: Floats | None,
    k: int,
    columns: list[Column],
    tested: Container[Hashable],
    panel: Container[Hashable],
) -> Floats:
    """The fields of `Sums`. The `panel` gets `nonzero`, and the `tested` columns those after."""
    codes = codes if weights is None else np.where(weights > 0, codes, k)
    pieces = [np.empty((len(Sums._fields), k + 1, 0))]
    for column in columns:
        y, own, w = column.read(part, keep), codes, weights
        if (missing := np.isnan(y)).any():
            y, own, w = y[~missing], codes[~missing], None if w is None else w[~missing]
        if column.levels:
            pieces.append(_of_levels(y.astype(np.int64), own, w, k + 1, len(column.levels)))
        else:
            pieces.append(_of_numbers(y, own, w, k + 1, column, tested, panel)[:, :, None])
    return np.concatenate(pieces, axis=2, dtype=np.float64)[:, :k]


def _of_levels(levels: Ints, codes: Ints, w: Floats | None, k: int, width: int) -> Floats:
    def by_level(weights: Floats | None) -> tuple[Array, Array]:
        cells = np.bincount(codes * width + levels, weights, k * width).reshape(k, width)
        return np.broadcast_to(cells.sum(axis=1, keepdims=True), cells.shape), cells

    rows, holders = counted = by_level(None)
    (whole, part), (ww, wwy) = (counted, counted) if w is None else (by_level(w), by_level(w * w))
    return np.array([rows, holders, whole, part, part, part, part, ww, wwy, wwy], np.float64)


def _of_numbers(
    y: Floats,
    codes: Ints,
    w: Floats | None,
    k: int,
    column: Column,
    tested: Container[Hashable],
    panel: Container[Hashable],
) -> Floats:
    def total(values: Array | None, weights: Floats | None = w) -> Array:
        if values is not None and weights is not None:
            values = values * weights
        return np.bincount(codes, weights if values is None else values, k)

    nothing, rows = np.zeros(k), total(None, None)
    nonzero = total(y != 0) if column.name in panel else nothing
    # Around the mean, so that the sums of powers keep their digits.
    y -= column.center
    y /= column.spread
    squares, finer = y * y, [nothing] * 4
    if column.name in tested:
        ww = None if w is None else w * w
        finer = [total(squares * y), total(None, ww), total(y, ww), total(squares, ww)]
    whole = rows if w is None else total(None)
    return np.array([rows, rows, whole, total(y), total(squares), nonzero, *finer], np.float64)
