"""Sets of rows of any shape with a moat around them, found along the rows' spanning tree."""

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.distances.spanning_kernels import join_groups
from clustervet.types import Floats, Ints
from clustervet.valleys.island_kernels import join_until, offer_crossings
from clustervet.valleys.judging import with_spacing
from clustervet.valleys.merging import rows_by_label
from clustervet.valleys.moats import NEIGHBORS, moat_at
from clustervet.valleys.thresholds import BELIEVED, SCALES


def islands(X: Floats, smallest: int) -> list[Ints]:
    """The rows of each island, at the scale that shows the most."""
    scales = [scale for scale in SCALES if 10 * scale < len(X)]
    if not scales:
        return [np.arange(len(X))]
    near, neighbors = nearest_neighbors(X, min(len(X) - 1, NEIGHBORS))
    return max((_single_linkage(X, near, neighbors, scale, smallest) for scale in scales), key=len)


def _single_linkage(
    X: Floats, near: Floats, neighbors: Ints, scale: int, smallest: int
) -> list[Ints]:
    """Join rows by the easiest crossings first, but never across a moat."""
    edges, widths = easiest_crossings(X, near, neighbors, near[:, scale - 1].copy())
    owners, following, sizes = np.arange(len(X)), np.arange(len(X)), np.ones(len(X), np.int64)
    at = -1
    while (at := join_until(edges, at + 1, smallest, owners, following, sizes)) < len(edges):
        shores = sorted((np.flatnonzero(owners == owners[end]) for end in edges[at]), key=len)
        moat = moat_at(X, near, shores, widths[at], scale)
        if with_spacing(moat, X, *shores).evidence < BELIEVED:
            join_until(edges[at : at + 1], 0, len(X), owners, following, sizes)
    return list(rows_by_label(owners).values())


def easiest_crossings(
    X: Floats, near: Floats, neighbors: Ints, core: Floats
) -> tuple[Ints, Floats]:
    """The minimum spanning forest of the neighbour graph, by Borůvka's method, narrowest first.

    A crossing is at least as wide as the `core` of both its ends. Sets with no neighbour in one
    another are left apart: a wider moat than any that is tested lies between them.
    """
    n = len(X)
    groups, edges, count = np.arange(n), np.empty((n - 1, 2), np.int64), 0
    while True:
        best, ends = np.full(n, np.inf), np.empty((n, 2), np.int64)
        offer_crossings(near, neighbors, core, groups, best, ends)
        if np.isinf(best).all():
            break
        count = join_groups(ends[best < np.inf], groups, edges, count)
    edges = edges[:count]
    widths = np.maximum(np.linalg.norm(X[edges[:, 0]] - X[edges[:, 1]], axis=1), core[edges].max(1))
    order = widths.argsort(kind="stable")
    return edges[order], widths[order]
