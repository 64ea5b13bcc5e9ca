"""How well a tree keeps the distances, a band of pairs at a time."""

import numpy as np

from clustervet.compute.parallel import each
from clustervet.distances.space import Space
from clustervet.types import Floats, Ints

EXACT_ROWS = 20_000
_BAND_ROWS = 64


def cophenetic_correlation(space: Space, order: Ints, joins: Floats) -> float:
    """`joins` are the heights at which neighbours in the leaves' `order` first share a cluster.

    Any two leaves join at the highest of the joins between them.
    """
    if len(order) > EXACT_ROWS:
        kept = np.sort(np.random.default_rng(0).choice(len(order), EXACT_ROWS, replace=False))
        order, joins = order[kept], np.maximum.reduceat(joins[: kept[-1]], kept[:-1])
    if len(order) < 3 or joins.min() == joins.max():
        return np.nan
    leaves, n = space.take(order), len(order)
    # Both are measured from the first pair's, so that nearly equal distances do not cancel.
    origin = leaves.between(np.array([0]), np.array([1])).item()

    def sums(top: int) -> list[float]:
        band = slice(top, min(top + _BAND_ROWS, n - 1))
        distances = leaves.take(band).distances(leaves.take(slice(top + 1, n)))
        heights = np.empty_like(distances)
        for row in range(len(heights)):
            np.maximum.accumulate(joins[top + row :], out=heights[row, row:])
            heights[row, :row], distances[row, :row] = joins[0], origin
        distances -= origin
        heights -= joins[0]
        pairs = (distances, distances), (heights, heights), (distances, heights)
        return [distances.sum(), heights.sum(), *(np.einsum("ij,ij", *pair) for pair in pairs)]

    label = "Cophenetic correlation" if n > 5000 else None
    totals = np.sum(each(sums, range(0, n - 1, _BAND_ROWS), label=label), axis=0)
    d, h, dd, hh, dh = totals / (n * (n - 1) / 2)
    spread = np.sqrt(max(dd - d * d, 0)) * np.sqrt(max(hh - h * h, 0))
    return float(np.clip((dh - d * h) / spread, -1, 1)) if spread else np.nan
