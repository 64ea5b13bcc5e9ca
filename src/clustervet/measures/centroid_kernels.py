"""Sums around the clusters' centres."""

import numpy as np

from clustervet.compute.compiled import inlined, kernel
from clustervet.compute.simd import fma, lanes, load, splat, total
from clustervet.types import Floats, Ints


@inlined
def squared_distance(first: Floats, row: int, second: Floats, other: int) -> float:
    """Between a row of one matrix and a row of another."""
    columns, step = first.shape[1], lanes(first)
    whole, squared = columns - columns % (2 * step), 0.0
    if whole:
        # Two sums, since each addition waits for the last one.
        even = odd = splat(first, 0)
        for column in range(0, whole, 2 * step):
            here, there = row * columns + column, other * columns + column
            gaps = load(first, here) - load(second, there)
            even = fma(gaps, gaps, even)
            gaps = load(first, here + step) - load(second, there + step)
            odd = fma(gaps, gaps, odd)
        squared = total(even + odd)
    for column in range(whole, columns):
        gap = first[row, column] - second[other, column]
        squared += gap * gap
    return squared


@kernel
def count_members(codes: Ints, sizes: Ints, members: Ints) -> None:
    """Each cluster's size, and one of its rows."""
    for row in range(len(codes)):
        if codes[row] >= 0:
            sizes[codes[row]] += 1
            members[codes[row]] = row


@kernel
def add_offsets(X: Floats, codes: Ints, anchors: Floats, sums: Floats) -> None:
    """Add each row's offset from its cluster's anchor to that cluster's sums."""
    for row in range(len(X)):
        code = codes[row]
        if code >= 0:
            for column in range(X.shape[1]):
                sums[code, column] += X[row, column] - anchors[code, column]


@kernel
def add_distances(X: Floats, codes: Ints, centres: Floats, sums: Floats) -> None:
    """Add each row's squared and plain distance from its centre to its cluster's two sums."""
    for row in range(len(X)):
        code = codes[row]
        if code >= 0:
            squared = squared_distance(X, row, centres, code)
            sums[code, 0] += squared
            sums[code, 1] += np.sqrt(squared)


@kernel
def worst_overlaps(
    first: int, last: int, centres: Floats, spreads: Floats, tied: float, worst: Floats
) -> None:
    """Raise `worst` to (spread + spread) / distance, for these clusters and each later rival.

    The ratio is `tied` where two centres coincide.
    """
    for rival in range(first + 1, len(centres)):
        for cluster in range(first, min(last, rival)):
            distance = np.sqrt(squared_distance(centres, cluster, centres, rival))
            ratio = (spreads[cluster] + spreads[rival]) / distance if distance else tied
            worst[cluster] = ratio if ratio > worst[cluster] else worst[cluster]
            worst[rival] = ratio if ratio > worst[rival] else worst[rival]
