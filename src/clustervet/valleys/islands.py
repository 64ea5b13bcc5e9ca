"""Sets of rows of any shape with a moat around them, found along the rows' spanning tree."""

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.distances.spanning import spanning_tree
from clustervet.types import Floats, Ints
from clustervet.valleys.moats import NEIGHBORS, moat_evidence
from clustervet.valleys.thresholds import BELIEVED, SCALES


def islands(X: Floats, smallest: int) -> list[Ints]:
    """The rows of each island, at the scale that shows the most."""
    scales = [scale for scale in SCALES if 10 * scale < len(X)]
    if not scales:
        return [np.arange(len(X))]
    near, _ = nearest_neighbors(X, min(len(X) - 1, NEIGHBORS))
    return max((_single_linkage(X, near, scale, smallest) for scale in scales), key=len)


def _single_linkage(X: Floats, near: Floats, scale: int, smallest: int) -> list[Ints]:
    """Join rows by the easiest crossings first, but never across a moat."""
    first, second, widths = spanning_tree(X, core=near[:, scale - 1].copy())
    owner = list(range(len(X)))
    members = {row: [row] for row in owner}
    for a, b, width in zip(first.tolist(), second.tolist(), widths.tolist(), strict=True):
        small, large = sorted((members[owner[a]], members[owner[b]]), key=len)
        if len(small) >= smallest:
            shores = np.array(small), np.array(large)
            if moat_evidence(X, near, shores, width, scale)[0] >= BELIEVED:
                continue
        del members[owner[small[0]]]
        for row in small:
            owner[row] = owner[large[0]]
        large += small
    return [np.sort(rows) for rows in members.values()]
