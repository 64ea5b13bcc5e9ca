"""Prim's method on mutual reachability, whose way with ties is part of DBCV's value."""

import numpy as np

from clustervet.compute.compiled import kernel
from clustervet.measures.centroid_kernels import squared_distance
from clustervet.types import Floats, Ints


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
