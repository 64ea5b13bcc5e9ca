"""Cluster sums and means, kept in float64 whatever the precision of the tiles.

`sums` and `means` are measured from `origin`, and their rows are padded to whole vectors.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from clustervet.clustering.masked import load_first
from clustervet.compute.compiled import inlined, kernel
from clustervet.compute.simd import (
    bits,
    fma,
    lanes,
    load,
    splat,
    store,
    total,
    wide_lanes,
    wide_load,
)
from clustervet.types import Array, Floats

# A row moves only for a gain that rounding cannot explain.
_WORTH_MOVING = 1 - 1e-12


@inlined
def _add_row(X: Array, row: int, origin: Floats, sums: Floats, cluster: int, sign: float) -> None:
    columns = X.shape[1]
    for column in range(0, columns, lanes(sums)):
        x = load_first(X, row * columns + column, columns - column) - load(origin, column)
        at = cluster * sums.shape[1] + column
        store(sums, at, fma(x, splat(sums, sign), load(sums, at)))


@inlined
def _to_mean(X: Array, row: int, origin: Floats, sums: Floats, cluster: int, size: float) -> float:
    """size² times the squared distance to the cluster's mean, which spares a division."""
    columns, squares = X.shape[1], splat(sums, 0)
    for column in range(0, columns, lanes(sums)):
        x = load_first(X, row * columns + column, columns - column) - load(origin, column)
        apart = x * splat(sums, size) - load(sums, cluster * sums.shape[1] + column)
        squares = fma(apart, apart, squares)
    return float(total(squares))


@kernel
def move_rows(
    X: Array,
    origin: Floats,
    labels: Array,
    members: Array,
    sums: Floats,
    sizes: Floats,
    afresh: int,
) -> None:
    """Make `members` equal `labels`, updating the sums for the rows that differ, or for all."""
    width = wide_lanes(labels)
    if afresh:
        for cluster in range(len(sizes)):
            sizes[cluster] = 0
            for column in range(0, sums.shape[1], lanes(sums)):
                store(sums, cluster * sums.shape[1] + column, splat(sums, 0))
    for start in range(0, len(X), width):
        same = bits(wide_load(labels, start) == wide_load(members, start))
        moved = (-1 if afresh else ~same) & ~(-2 << (min(width, len(X) - start) - 1))
        while moved:
            row = start + trailing_zeros(moved)
            moved &= moved - 1
            if not afresh:
                sizes[int(members[row])] -= 1
                _add_row(X, row, origin, sums, int(members[row]), -1.0)
            members[row] = labels[row]
            sizes[int(labels[row])] += 1
            _add_row(X, row, origin, sums, int(labels[row]), 1.0)


@kernel
def move_centers(sums: Floats, sizes: Floats, k: int, scale: float, centers: Array) -> float:
    """Put each centre at its cluster's mean. Returns how much that lowers the scaled WSS."""
    gain = 0.0
    for cluster in range(k):
        if sizes[cluster] > 0:
            factor, shift = scale / sizes[cluster], 0.0
            for column in range(centers.shape[1]):
                before = centers[cluster, column]
                centers[cluster, column] = sums[cluster, column] * factor
                apart = centers[cluster, column] - before
                shift += apart * apart
            gain += sizes[cluster] * shift
    return gain


@kernel
def list_doubtful(distances: Array, members: Array, leaving: Array, n: int, doubtful: Array) -> int:
    """The rows whose price for joining a rival is under `leaving` times their own distance."""
    count = 0
    for row in range(n):
        doubtful[count] = row
        count += distances[1, row] < distances[0, row] * leaving[int(members[row])]
    return count


@kernel
def transfer_rows(
    X: Array,
    origin: Floats,
    doubtful: Array,
    count: int,
    members: Array,
    rivals: Array,
    sums: Floats,
    sizes: Floats,
) -> float:
    """Hartigan's step: move each doubtful row to its rival if that lowers the WSS.

    Returns by how much it fell. Filling an empty cluster counts as infinite.
    """
    gain = 0.0
    for position in range(count):
        row = doubtful[position]
        own, rival = int(members[row]), int(rivals[row])
        left, joined = sizes[own], sizes[rival]
        saving = _to_mean(X, row, origin, sums, own, left) * joined * (joined + 1)
        price = _to_mean(X, row, origin, sums, rival, joined) * left * (left - 1)
        if left > 1 and (price < saving * _WORTH_MOVING or joined == 0):
            _add_row(X, row, origin, sums, own, -1.0)
            _add_row(X, row, origin, sums, rival, 1.0)
            sizes[own], sizes[rival] = left - 1, joined + 1
            members[row], rivals[row] = rival, own
            gain += (
                (saving - price) / (left * (left - 1) * joined * (joined + 1)) if joined else np.inf
            )
    return gain


@kernel
def measure_clusters(X: Array, labels: Array, sums: Floats, means: Floats, sizes: Floats) -> float:
    """The WSS of a partition. `means` and `sizes`, given as zeros, are filled in.

    Rows are measured from the first row of their cluster. That loses nothing to the cluster's
    position, and gives exactly 0 for duplicates.
    """
    columns, width, squares = X.shape[1], sums.shape[1], splat(sums, 0)
    for row in range(len(X)):
        cluster = int(labels[row])
        for column in range(0, columns, lanes(sums)):
            x = load_first(X, row * columns + column, columns - column)
            at = cluster * width + column
            if sizes[cluster] == 0:
                store(means, at, x)
                store(sums, at, splat(sums, 0))
            x -= load(means, at)
            store(sums, at, load(sums, at) + x)
            squares = fma(x, x, squares)
        sizes[cluster] += 1
    for cluster in range(len(sizes)):
        if sizes[cluster] > 0:
            for at in range(cluster * width, (cluster + 1) * width, lanes(sums)):
                shift = load(sums, at) / splat(sums, sizes[cluster])
                squares -= shift * load(sums, at)
                store(means, at, load(means, at) + shift)
    return max(float(total(squares)), 0.0)
