"""Counts of a table's rows that add up over blocks. Drift is a difference between two of them."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from clustervet.features.moments import Moments
from clustervet.model.band_kernels import BAND_ROWS, add_below, pieces
from clustervet.types import Floats, Ints

_SHARES = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])


@dataclass(frozen=True, eq=False)
class Counts:
    """For each of some conditions, how many of these `rows` meet it."""

    rows: int
    counts: Ints

    @property
    def shares(self) -> Floats:
        return self.counts / max(self.rows, 1)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.rows + other.rows, self.counts + other.counts)


@dataclass(frozen=True, eq=False)
class Census:
    """Rows by cluster; those that are unusual; those below each cut of each feature; and by column,
    those with a missing cell, with an unseen one, and the moments of its values.
    """

    clusters: Counts
    unusual: Counts
    below: Counts
    missing: Counts
    unseen: Counts
    moments: list[Moments]

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.clusters + other.clusters,
            self.unusual + other.unusual,
            self.below + other.below,
            self.missing + other.missing,
            self.unseen + other.unseen,
            [Moments.merged(pair) for pair in zip(self.moments, other.moments, strict=True)],
        )


@dataclass(frozen=True, eq=False)
class NewRows:
    """Their census, how many are `marked` unusual, and how many hold each new (column, level)."""

    census: Census
    marked: int
    levels: Counter[tuple[str, str]]

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.census + other.census, self.marked + other.marked, self.levels + other.levels
        )


def cuts_of(X: Floats) -> Floats:
    """For each feature, cuts near its quantiles that lie between values, never on one."""
    cuts = np.empty((X.shape[1], len(_SHARES)))
    for own, feature in zip(cuts, X.T, strict=True):
        values, counts = np.unique(feature, return_counts=True)
        between = (values[:-1] + values[1:]) / 2 if len(values) > 1 else values + 0.5
        own[:] = between.take(np.cumsum(counts).searchsorted(_SHARES * len(X)), mode="clip")
    return cuts


def count_below(X: Floats, cuts: Floats) -> Counts:
    # A model's arrays are read-only if it came from a file, and would compile the kernel again.
    below, cuts = np.zeros(cuts.shape, np.int64), np.array(cuts, float)
    for _, rows in pieces(X):
        add_below(rows, cuts, np.empty(BAND_ROWS), below)
    return Counts(len(X), below)
