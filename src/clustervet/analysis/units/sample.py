"""The points that stand for a table in the search, and a reason to trust fewer of them."""

from typing import NamedTuple

import numpy as np

from clustervet.finding import Finding
from clustervet.types import Array, Floats, Ints

# Centres that are fewer deviations apart than this have no valley between them.
_NO_VALLEY = 3.0


class Units(NamedTuple):
    """`points` that count as evidence, and the prepared `rows` behind them, in rising order."""

    rows: Ints
    points: Floats

    def take(self, which: Ints) -> "Units":
        which = np.sort(which)
        return Units(self.rows[which], self.points[which])


class Doubt(NamedTuple):
    """The `units` that are left once the doubt is allowed for, and what to tell the user."""

    units: Units
    finding: Finding | None


def residuals(values: Floats, codes: Ints) -> Floats:
    """Each row less the mean of the rows with its code."""
    return values - means(values, codes)[codes]


def means(values: Floats, codes: Ints) -> Floats:
    """The mean row for each code. The codes run from 0 with no gap."""
    sizes = np.bincount(codes)
    sums = np.add.reduceat(values[np.argsort(codes, kind="stable")], np.cumsum(sizes) - sizes)
    found: Floats = sums / sizes[:, None]
    return found


def standard_centers(points: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """The groups' centres in deviations within groups, and those deviations."""
    # A column that is constant within groups tells them apart as well as any can.
    spread = np.maximum(residuals(points, groups).std(axis=0), 1e-3 * points.std(axis=0) + 1e-300)
    return means(points - points.mean(axis=0), groups) / spread, spread


def alike(centers: Floats, group: int, ignored: Array) -> Array:
    """Which groups' standard `centers` lie close to this one's but for the `ignored` columns."""
    close: Array = ((centers - centers[group]) ** 2 * ~ignored).sum(axis=1) < _NO_VALLEY**2
    return close


def renumbered(codes: Ints) -> Ints:
    return np.unique(codes, return_inverse=True)[1]
