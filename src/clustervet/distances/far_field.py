"""Sums of Euclidean distances in up to three columns, in n log n time and with a bounded error.

Seen from outside, the rows y of a box act as one polynomial. Measured from the box's centre,

    |x − y| = |x| √(1 − 2ξ·y + |ξ|²|y|²) = |x| Σ gₚ,   where ξ = x / |x|²,
    p·gₚ = (2p − 3)(ξ·y) gₚ₋₁ − (p − 3)|ξ|²|y|² gₚ₋₂.

gₚ is of degree p in ξ. It is (|y| / |x|)ᵖ times a difference of two Legendre polynomials over
2p − 1, so at most 2(|y| / |x|)ᵖ / (2p − 1), which bounds what a cut-off series leaves out. A box
that is too near for that bound is opened, down to single rows. The bounds of all the boxes add up
to at most 2 × `TOLERANCE` of the sum.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from clustervet.compute import simd
from clustervet.compute.parallel import checkpoint
from clustervet.distances import far_field_kernels as kernels
from clustervet.distances.base import Space
from clustervet.distances.far_field_kernels import DEGREE, FLOCK, Boxes, Terms
from clustervet.distances.points import whole_vectors
from clustervet.types import Floats, Ints

MOST_COLUMNS = 3
# By columns: the rows in a box that is not split.
_LEAF = {1: 64, 2: 32, 3: 100}
_ROWS_AT_A_TIME = 2**17


def pairs_per_target(rows: Floats, columns: int) -> Floats:
    """Roughly how many pairs take as long as one target's walk through a tree of these rows."""
    walk = (12 if columns < 3 else 60) * np.log2(rows + 1) ** 2
    return np.asarray(np.minimum(1.5 * rows, walk))


@dataclass(frozen=True, eq=False)
class Tree:
    """`order` lists the rows so that those close in it are close in space."""

    order: Ints
    points: Floats
    weights: Floats
    boxes: Boxes
    series: Floats
    moments: Floats
    least_mean: float  # from any point to the rows
    columns: int

    @classmethod
    def of(cls, rows: Floats, weights: Floats) -> "Tree":
        (n, columns), leaf = rows.shape, _LEAF[rows.shape[1]]
        points, weights, order = np.zeros((3, n)), weights.copy(), np.arange(n)
        points[3 - columns :] = rows.T
        # Should very uneven cuts use up the room, the last boxes stay large, which is only slower.
        room = 6 * n // leaf + 3
        boxes = Boxes(np.zeros((room, 3), np.int64), np.zeros((room, 3)), *np.zeros((2, room)))
        count = kernels.split_boxes(points, weights, order, leaf, boxes)
        boxes = Boxes._make(field[:count] for field in boxes)

        steps = _terms(columns).steps
        series, moments = np.empty((count, len(steps))), np.empty((count, DEGREE + 2))
        shape = 2 * len(steps) + DEGREE + 7, whole_vectors(1, np.float64)
        scratch = simd.aligned_zeros(shape, np.float64)
        batch = np.cumsum(boxes.spans[:, 1] - boxes.spans[:, 0]) // _ROWS_AT_A_TIME
        firsts = np.flatnonzero(np.diff(batch, prepend=-1)).tolist()
        for first, last in zip(firsts, [*firsts[1:], count], strict=True):
            checkpoint()
            kernels.expand_boxes(
                points, weights, boxes, first, last, steps, scratch, series, moments
            )
        # From x, the mean distance is at least E|y| − |x|, and at least |x| − |Ey|.
        off_centre = np.linalg.norm(series[0, steps[steps[:, 1] == 1, 0]])
        spread = max(moments[0, 1] - off_centre, 0) / (moments[0, 0] or 1)
        least_mean = float(boxes.radii[0] * spread / 2)
        return cls(order, points, weights, boxes, series, moments, least_mean, columns)

    def sums(self, targets: Space) -> Floats:
        """Each target's sum of distances. It is quickest where close targets come together."""
        sums, stack = np.empty(targets.n), np.empty(len(self.series) + 1, np.int64)
        flock = simd.aligned_zeros((8, FLOCK), np.float64)
        tree = self.points, self.weights, self.boxes, _terms(self.columns).starts
        series = self.series, self.moments, self.least_mean, _LEAF[self.columns]
        kernels.sum_boxes(targets.data, *tree, *series, flock, stack, sums)
        return sums


@cache
def _terms(columns: int) -> Terms:
    firsts = DEGREE + 1 if columns == 3 else 1
    every = product(range(firsts), range(DEGREE + 1), range(DEGREE + 1))
    numbers = {powers: at for at, powers in enumerate(p for p in every if sum(p) <= DEGREE)}
    starts = [[numbers.get((i, j, 0), 0) for j in range(DEGREE + 1)] for i in range(firsts)]
    steps = []
    for (i, j, k), at in sorted(numbers.items(), key=lambda item: sum(item[0])):
        lower = [p for by in (1, 2) for p in ((i - by, j, k), (i, j - by, k), (i, j, k - by))]
        steps.append([at, i + j + k, *(numbers.get(powers, len(numbers)) for powers in lower)])
    return Terms(np.array(starts), np.array(steps))
