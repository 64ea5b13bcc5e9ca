"""DBCV's core distances, and Prim's method, whose way with ties is part of its value."""

import numpy as np

from clustervet.clustering.masked import load_first
from clustervet.compute.compiled import kernel
from clustervet.compute.simd import lanes, splat, total, where
from clustervet.measures.centroid_kernels import squared_distance
from clustervet.types import Floats, Ints

# Less than this adds nothing to a sum of at least 1, and would lead to slow, subnormal numbers.
_NEGLIGIBLE = 1e-30


@kernel
def sum_inverse_powers(distances: Floats, nearest: Floats, power: int, sums: Floats) -> None:
    """Σ (nearest / distance)^power along each row, over the distances that are not 0."""
    width, zero = distances.shape[1], splat(sums, 0)
    least, top = splat(sums, _NEGLIGIBLE ** (1 / power)), 1
    while 2 * top <= power:
        top *= 2
    for row in range(len(distances)):
        own, terms = splat(sums, nearest[row]), zero
        for at in range(0, width, lanes(sums)):
            distance = load_first(distances, row * width + at, width - at)
            ratio = own / distance
            term = ratio = where(distance > zero, where(ratio > least, ratio, zero), zero)
            bit = top >> 1
            while bit:
                term = term * term * ratio if power & bit else term * term
                bit >>= 1
            terms += term
        sums[row] = total(terms)


@kernel
def grow_tree(
    points: Floats,
    floors: Floats,
    newest: int,
    outside: Ints,
    steps: int,
    costs: Floats,
    links: Ints,
) -> int:
    """Move `steps` rows from the front of `outside` to the tree, and return the last one.

    A row joins by an edge to `links[row]`, of squared length `costs[row]`. Of equal edges, the
    first found is kept, and the earliest row joins first.
    """
    for step in range(steps):
        best, least = step, np.inf
        for at in range(step, len(outside)):
            row = outside[at]
            floor = floors[row] if floors[row] > floors[newest] else floors[newest]
            if floor < costs[row]:
                squared = squared_distance(points, row, points, newest)
                if squared < costs[row]:
                    costs[row], links[row] = squared if squared > floor else floor, newest
            if costs[row] < least:
                best, least = at, costs[row]
        newest = outside[best]
        for at in range(best, step, -1):
            outside[at] = outside[at - 1]
    return newest
