"""The indices that need only the clusters' centres, and so take linear time."""

import math
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from clustervet.compute.parallel import checkpoint, each
from clustervet.distances.space import Space
from clustervet.features.principal import is_euclidean, landmark_rows
from clustervet.measures.centroid_kernels import (
    add_distances,
    add_offsets,
    count_members,
    worst_overlaps,
)
from clustervet.types import Floats
from clustervet.validation import Labels, is_sparse

_CELLS_PER_TASK = 1 << 20
_CLUSTERS_PER_STEP = 32
_MOST_TASKS = 16
_ROWS_TRIED = 100
_MOST_DENSE_CELLS = 1 << 27


class Scatter(NamedTuple):
    """The clusters' centres and mean distances to them, and sums of squares within and between."""

    n: int
    centres: Floats
    spreads: Floats
    within: float
    between: float

    def calinski_harabasz(self) -> float:
        k = len(self.centres)
        if self.within == 0:
            return math.inf if self.between and self.n > k else math.nan
        return self.between / (k - 1) / (self.within / (self.n - k))

    def davies_bouldin(self, shared_centre: float = math.inf) -> float:
        """`shared_centre` is the ratio for two clusters whose centres coincide."""
        k = len(self.centres)
        starts = range(0, k, _CLUSTERS_PER_STEP)

        def share(task: int) -> Floats:
            worst = np.zeros(k)
            for first in starts[task::_MOST_TASKS]:
                checkpoint()
                last = first + _CLUSTERS_PER_STEP
                worst_overlaps(first, last, self.centres, self.spreads, shared_centre, worst)
            return worst

        return (
            float(reduce(np.maximum, each(share, range(min(len(starts), _MOST_TASKS)))).sum()) / k
        )


def coordinates(space: Space) -> Floats | None:
    """The rows as dense Euclidean points. None under other metrics, or if too many are sparse."""
    if space.metric != "euclidean":
        return None
    if not is_sparse(space.data):
        return np.asarray(space.data)
    fits = math.prod(space.data.shape) <= _MOST_DENSE_CELLS
    return np.ascontiguousarray(space.data.toarray(), float) if fits else None


def scatter_in(space: Space, labels: Labels) -> Scatter | None:
    """Of Euclidean rows, or a matrix of their distances. Under others, clusters have no centres."""
    if space.metric == "precomputed":
        rows = landmark_rows(space.n, _ROWS_TRIED)
        return (
            _scatter_of_distances(space, labels)
            if is_euclidean(space.between(rows, rows))
            else None
        )
    points = coordinates(space)
    return None if points is None else scatter(points, labels)


def _scatter_of_distances(space: Space, labels: Labels) -> Scatter:
    """A row's squared distance to a centre is its mean one to the members, less half of theirs."""
    kept = np.flatnonzero(labels.codes >= 0)
    codes, k, step = labels.codes[kept], labels.k, _CELLS_PER_TASK // len(kept) + 1
    order, sizes = kept[np.argsort(codes, kind="stable")], np.bincount(codes)

    def task(start: int) -> Floats:
        squares = np.square(space.between(kept[start : start + step], order))
        return np.asarray(np.add.reduceat(squares, np.cumsum(sizes) - sizes, axis=1) / sizes)

    to_members, means = np.concatenate(each(task, range(0, len(kept), step))), np.zeros((k, k))
    np.add.at(means, codes, to_members / sizes[codes, None])
    inner = means.diagonal() / 2
    own = np.sqrt((to_members[np.arange(len(kept)), codes] - inner[codes]).clip(0))
    apart = means - inner - inner[:, None]
    variances, axes = np.linalg.eigh((apart[0] + apart[:, :1] - apart) / 2)
    centres = np.ascontiguousarray(axes * np.sqrt(variances.clip(0)))
    within, total = float(sizes @ inner), float(sizes @ means @ sizes / (2 * len(kept)))
    spreads = np.bincount(codes, own) / sizes
    return Scatter(len(kept), centres, spreads, within, max(total - within, 0.0))


def scatter(X: Floats, labels: Labels) -> Scatter:
    """Two passes over the rows. Those coded −1 are left out."""
    codes, k = labels.codes, labels.k
    step = max(_CELLS_PER_TASK // X.shape[1], 64 * k)

    def summed(add: Callable[..., None], points: Floats, width: int) -> Floats:
        def task(start: int) -> Floats:
            sums = np.zeros((k, width))
            add(X[start : start + step], codes[start : start + step], points, sums)
            return sums

        return reduce(np.add, each(task, range(0, len(X), step))) if len(X) > step else task(0)

    sizes, members = np.zeros(k, np.int64), np.empty(k, np.int64)
    count_members(codes, sizes, members)
    # Offsets from one of a cluster's own rows stay exact for duplicates and far from the origin.
    anchors = X.take(members, axis=0)
    offsets = summed(add_offsets, anchors, X.shape[1]) / sizes[:, None]
    squares, distances = summed(add_distances, anchors + offsets, 2).T
    n, centres = int(sizes.sum()), anchors - anchors[0] + offsets
    from_mean = centres - sizes @ centres / n
    between = float(sizes @ np.einsum("ij,ij->i", from_mean, from_mean))
    return Scatter(n, centres, distances / sizes, float(squares.sum()), between)
