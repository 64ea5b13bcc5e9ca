"""One long cloud around the origin, whose two ends point in opposite directions.

Scaling rows to length 1 pushes them out to those ends, and so digs a valley between them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clustervet.selection.groups import search_groups
from clustervet.types import Floats
from clustervet.valleys.smoothing import principal_axes

# The cloud is long if its first axis has this many times the variance of the second, and lies
# around the origin if this share of the rows is on each side.
_LONG, _EACH_SIDE = 1.3, 0.05
# Groups are only its stretches if this share of their differences lies along that axis.
_IN_LINE = 0.95


@dataclass(frozen=True, eq=False)
class Opposites:
    """Some rows' rising `positions` along the cloud's `axis`, and the `lengths` that they had."""

    axis: Floats
    positions: Floats
    lengths: Floats

    @classmethod
    def of(cls, X: Floats, directions: Floats, blurred: Floats) -> Self | None:
        """None unless the rows' directions, `blurred` of their ties, show only such ends."""
        variances, axes = principal_axes(directions)
        axis = axes[:, 0]
        along = directions @ axis
        both_sides = min(np.mean(along < 0), np.mean(along > 0)) >= _EACH_SIDE
        if not both_sides or variances[0] < _LONG * variances[1:].max(initial=0):
            return None
        found = search_groups(blurred, np.random.default_rng(0))
        centers = np.array([found.rows[piece.rows].mean(axis=0) for piece in found.pieces])
        if len(centers) > 1 and ((centers @ axis) ** 2).sum() < _IN_LINE * (centers**2).sum():
            return None
        order, lengths = np.argsort(along), np.einsum("ij,ij->i", X, directions)
        return cls(axis, along[order], lengths[order] / lengths.mean())

    def undone(self, points: Floats) -> Floats:
        """Directions with the lengths of rows that point the same way. A real gap remains."""
        return (
            points
            * self.lengths.take(self.positions.searchsorted(points @ self.axis), mode="clip")[
                :, None
            ]
        )
