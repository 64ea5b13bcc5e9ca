"""Manhattan distances without pairs: one sorted sweep per column, O(nd(k + log n))."""

import numpy as np

from clustervet.compute import simd
from clustervet.compute.compiled import kernel
from clustervet.compute.parallel import checkpoint, distribute
from clustervet.distances.base import Space
from clustervet.distances.groups import Groups
from clustervet.distances.points import Points
from clustervet.types import Floats, Ints

_MOST_SUMS = 2**27


def can_sweep(space: Space, k: int) -> bool:
    """Whether a sweep beats tiles, and its n × k sums fit in a gigabyte or beside the data."""
    if not isinstance(space, Points) or space.metric != "manhattan":
        return False
    return space.n > 64 * (k + 8) and space.n * k <= max(_MOST_SUMS, 2 * space.data.size)


def sweep(points: Floats, groups: Groups) -> Floats:
    """sums[cluster, row]."""
    lanes = simd.REGISTER_BYTES // 8
    shape = len(points), -(-groups.k // lanes) * lanes
    # Two halves run side by side, while a second copy of the sums is cheap.
    halves = 2 if shape[0] * shape[1] <= _MOST_SUMS // 4 else 1
    parts = np.array_split(np.arange(points.shape[1]), min(halves, points.shape[1]))
    sums, *rest = distribute(_sweep_columns, (points, groups, shape), parts)
    for other in rest:
        sums += other
    return sums[:, : groups.k].T


def _sweep_columns(job: tuple[Floats, Groups, tuple[int, int]], columns: Ints) -> Floats:
    points, groups, shape = job
    sums = simd.aligned_zeros(shape, np.float64)
    numbers = np.arange(shape[1], dtype=float)
    for column in columns:
        checkpoint()
        values = points[:, column].copy()
        order = np.argsort(values)
        codes = np.take(groups.codes, order, axis=1)
        _sweep(values[order], order, codes, groups.weights[order], numbers, sums)
    return sums


@kernel
def _sweep(
    values: Floats, rows: Ints, codes: Ints, weights: Floats, numbers: Floats, sums: Floats
) -> None:
    """Up and then down the sorted values. A step adds its length for every row already passed.

    Only positive terms are added, so nothing cancels. Each lane follows one cluster.
    """
    n, zero = len(values), simd.splat(sums, 0)
    for first in range(0, sums.shape[1], simd.lanes(sums)):
        clusters = simd.load(numbers, first)
        for start, stop, direction in ((0, n, 1), (n - 1, -1, -1)):
            passed, total, previous = zero, zero, values[start]
            for at in range(start, stop, direction):
                total = simd.fma(passed, simd.splat(sums, abs(values[at] - previous)), total)
                simd.add_to(sums, rows[at] * sums.shape[1] + first, total)
                previous, weight = values[at], simd.broadcast(weights, at)
                for partition in range(len(codes)):
                    joins = clusters == simd.splat(sums, codes[partition, at])
                    passed += simd.where(joins, weight, zero)
