"""The loops over rows that find islands."""

from clustervet.compute.compiled import inlined, kernel
from clustervet.types import Floats, Ints

# Crossings tie often. The nearer pair then wins, so that row order does not shape the tree.
_TIE = 2.0**-32


@kernel
def offer_crossings(
    near: Floats, neighbors: Ints, core: Floats, groups: Ints, best: Floats, ends: Ints
) -> None:
    """Find the `ends` and width of each group's `best` crossing to a neighbour in another."""
    for row in range(len(near)):
        for at in range(near.shape[1]):
            other = neighbors[row, at]
            if groups[other] != groups[row]:
                width = max(near[row, at], core[row], core[other]) + _TIE * near[row, at]
                for group in (groups[row], groups[other]):
                    if width < best[group]:
                        best[group], ends[group, 0], ends[group, 1] = width, row, other


@inlined
def _hand_over(small: int, large: int, owners: Ints, following: Ints, sizes: Ints) -> None:
    row = small
    for _ in range(sizes[small]):
        owners[row], row = large, following[row]
    following[small], following[large] = following[large], following[small]
    sizes[large] += sizes[small]


@kernel
def join_until(
    edges: Ints, start: int, smallest: int, owners: Ints, following: Ints, sizes: Ints
) -> int:
    """Join along `edges` from `start`, and stop before one between two sets of `smallest` rows.

    A set is named by the row that owns it, and its rows are `following` one another in a circle.
    """
    for at in range(start, len(edges)):
        small, large = owners[edges[at, 0]], owners[edges[at, 1]]
        if sizes[small] > sizes[large]:
            small, large = large, small
        if sizes[small] >= smallest:
            return at
        _hand_over(small, large, owners, following, sizes)
    return len(edges)
