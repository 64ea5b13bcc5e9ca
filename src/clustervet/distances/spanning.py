"""The exact minimum spanning tree, by Euclidean distance or mutual reachability."""

import numpy as np

from clustervet.distances.neighbors import NeighborSearch
from clustervet.distances.space import as_space
from clustervet.distances.spanning_kernels import join_groups, offer_edges
from clustervet.types import Floats, Ints

_CANDIDATES = 6
# Mutual reachability ties often. The nearer pair then wins, so row order does not shape the tree.
_TIE = 2.0**-32


def spanning_tree(X: Floats, *, core: Floats | None = None) -> tuple[Ints, Ints, Floats]:
    """The two ends and the length of each of the n − 1 edges, shortest first.

    With `core`, a distance for each row, an edge is at least as long as the cores of its ends.

    Borůvka's method: each round joins every group of rows to its nearest. A row remembers a few
    candidates, and searches again only if all have joined its group and it might still win.

    >>> spanning_tree(np.array([[0.0], [1.0], [5.0]]))[2]
    array([1., 4.])
    """
    # Squares that overflow would leave every group without a way out.
    n = as_space(X).n
    core = np.zeros(n) if core is None else core
    floors = np.square(core, dtype=float)
    search = NeighborSearch(X, _CANDIDATES)
    order, groups, least = search.order, np.arange(n), floors.copy()
    costs, found = np.zeros((n, _CANDIDATES)), np.full((n, _CANDIDATES), -1)
    edges, count = np.empty((n - 1, 2), np.int64), 0
    while count < n - 1:
        best, ends = np.full(n, np.inf), np.empty((n, 2), np.int64)
        offer_edges(order, groups, costs, found, least, best, ends)
        if count > 0:
            # The largest group would search longest, and the others will reach it anyway.
            best[np.bincount(groups).argmax()] = -1
        unsure = order[(least < best[groups])[order]]
        if len(unsure):
            unsure = unsure[groups[unsure].argsort(kind="stable")] if count else unsure
            costs[unsure], found[unsure] = search.cheapest(
                _CANDIDATES, unsure, groups, floors=floors, limits=best, tie=_TIE
            )
            offer_edges(unsure, groups, costs, found, least, best, ends)
        count = join_groups(ends[(best >= 0) & (best < np.inf)], groups, edges, count)
    first, second = edges.T
    gaps = X[first]
    gaps -= X[second]
    lengths = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
    lengths = np.maximum(lengths, np.maximum(core[first], core[second]))
    by_length = lengths.argsort(kind="stable")
    return first[by_length], second[by_length], lengths[by_length]
