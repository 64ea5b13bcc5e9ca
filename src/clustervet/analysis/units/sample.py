"""The points that stand for a table in the search, and a reason to trust fewer of them."""

from typing import NamedTuple

import numpy as np

from clustervet.features.cautions import Finding
from clustervet.types import Floats, Ints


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


def renumbered(codes: Ints) -> Ints:
    return np.unique(codes, return_inverse=True)[1]
