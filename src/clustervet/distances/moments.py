"""Squared Euclidean and cosine distances in linear time, from each cluster's mean and scatter.

The sum of w·|x − y|² over a cluster's rows y is size·|x − mean|² + scatter.
"""

from dataclasses import dataclass

import numpy as np

from clustervet.compute import simd
from clustervet.compute.compiled import kernel
from clustervet.distances.base import Space
from clustervet.distances.groups import Groups
from clustervet.distances.points import PARALLEL_BELOW, Directions, Points, whole_vectors
from clustervet.types import Floats, Ints


def has_moments(space: Space) -> bool:
    return isinstance(space, Directions) or (
        isinstance(space, Points) and space.metric == "sqeuclidean"
    )


@dataclass(frozen=True, eq=False)
class ClusterMoments:
    """Each mean is `anchors + offsets`. The anchor is one of the cluster's rows, so that equal
    rows stay exactly 0 apart and data far from the origin loses nothing.
    """

    sizes: Floats
    anchors: Floats
    offsets: Floats
    scatter: Floats

    @classmethod
    def of(cls, space: Space, groups: Groups) -> "ClusterMoments":
        anchors, offsets = np.zeros((2, groups.k, space.data.shape[1]))
        squares = np.zeros_like(offsets)
        sizes = np.zeros(groups.k)
        for codes in groups.codes:
            _update(space.data, codes, groups.weights, sizes, anchors, offsets, squares)
        scatter = squares.sum(axis=1)
        if isinstance(space, Directions):
            # A row of zeros is 1 from a row of length 1, and its cosine distance needs 2.
            scatter += Groups(groups.codes, groups.weights * space.is_zero, groups.k).sizes
        return cls(sizes, anchors, offsets, scatter)

    def renumber(self, numbers: Ints, k: int) -> "ClusterMoments":
        """The same clusters as `numbers`, among `k` that are otherwise empty."""
        parts = self.sizes, self.anchors, self.offsets, self.scatter
        wholes = [np.zeros((k, *part.shape[1:])) for part in parts]
        for whole, part in zip(wholes, parts, strict=True):
            whole[numbers] = part
        return ClusterMoments(*wholes)

    def merge(self, other: "ClusterMoments") -> "ClusterMoments":
        sizes = self.sizes + other.sizes
        anchors = np.where(self.sizes[:, None] > 0, self.anchors, other.anchors)
        share = other.sizes / np.where(sizes > 0, sizes, 1)
        step = (other.anchors - anchors) + (other.offsets - self.offsets)
        scatter = self.scatter + other.scatter + self.sizes * share * (step**2).sum(axis=1)
        return ClusterMoments(sizes, anchors, self.offsets + share[:, None] * step, scatter)

    def sums(self, targets: Space, groups: Groups) -> Floats:
        """sums[cluster, target], for targets that are among the rows, in the given groups."""
        lanes = whole_vectors(1, np.float64)
        sums = np.empty((len(self.sizes), whole_vectors(targets.n, np.float64)))
        panel = simd.aligned_zeros((targets.data.shape[1], lanes), np.float64)
        _sums(targets.data, self.sizes, self.anchors, self.offsets, self.scatter, panel, sums)
        sums = sums[:, : targets.n]
        if isinstance(targets, Directions):
            zero = np.flatnonzero(targets.is_zero)
            sums[:, zero] += self.sizes[:, None]
            sums /= 2
            sums[groups.codes[:, zero], zero] -= np.minimum(groups.weights[zero], 1)
            sums[sums < PARALLEL_BELOW * self.sizes[:, None]] = 0
        return sums


@kernel
def _update(
    points: Floats,
    codes: Ints,
    weights: Floats,
    sizes: Floats,
    anchors: Floats,
    offsets: Floats,
    squares: Floats,
) -> None:
    """Welford's running mean and scatter."""
    for row in range(len(points)):
        cluster, weight = codes[row], weights[row]
        if weight == 0:
            continue
        before = sizes[cluster]
        if before == 0:
            for column in range(points.shape[1]):
                anchors[cluster, column] = points[row, column]
        sizes[cluster] += weight
        share = weight / sizes[cluster]
        for column in range(points.shape[1]):
            step = points[row, column] - anchors[cluster, column] - offsets[cluster, column]
            offsets[cluster, column] += share * step
            squares[cluster, column] += before * share * step * step


@kernel
def _sums(
    points: Floats,
    sizes: Floats,
    anchors: Floats,
    offsets: Floats,
    scatter: Floats,
    panel: Floats,
    sums: Floats,
) -> None:
    columns, lanes = panel.shape
    for first in range(0, len(points), lanes):
        for lane in range(min(lanes, len(points) - first)):
            for column in range(columns):
                panel[column, lane] = points[first + lane, column]
        for cluster in range(len(sizes)):
            square = simd.wide_splat(sums, 0)
            for column in range(columns):
                at = cluster * columns + column
                step = simd.wide_load(panel, column * lanes) - simd.wide_broadcast(anchors, at)
                step -= simd.wide_broadcast(offsets, at)
                square = simd.fma(step, step, square)
            size, own = simd.wide_broadcast(sizes, cluster), simd.wide_broadcast(scatter, cluster)
            simd.store(sums, cluster * sums.shape[1] + first, simd.fma(size, square, own))
