"""Whether a moat, a thinly filled strip of any shape, lies between two sets of rows."""

from collections.abc import Sequence

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.thresholds import LUCKY_EXCESS, SCALES
from clustervet.valleys.valley import Valley

# Just enough to see that a shore is no more crowded than luck would make it.
NEIGHBORS = max(SCALES) + LUCKY_EXCESS + 1
_PROBES = 100
_PAIRS_WORTH_A_SEARCH = 50_000


def moat_at(X: Floats, near: Floats, shores: Sequence[Ints], width: float, scale: int) -> Valley:
    """The moat whose easiest crossing has `scale` rows in `width`.

    `near` holds each row's distances to its nearest rows. The evidence grows with how many more
    rows a ball of that radius holds on land, and with how many rows line each shore.
    """
    by_luck = scale + LUCKY_EXCESS
    crowds = []
    for rows in shores:
        crowds.append(np.sort((near[rows] < width).sum(axis=1))[len(rows) // 2])
        if crowds[-1] <= by_luck:
            return Valley("moat")
    for side, rows in enumerate(shores):
        if crowds[side] == near.shape[1]:
            around = distances_between(X[rows[:: 1 + len(rows) // _PROBES]], X) < width
            crowds[side] = max(crowds[side], np.median(around.sum(axis=1)) - 1)
    missing = []
    for rows, opposite, crowd in zip(shores, shores[::-1], crowds, strict=True):
        facing = _nearest(X[rows], X[opposite]) < 2 * width
        missing.append(facing.sum() * (1 - by_luck / crowd))
    evidence = np.sqrt(SCALES[scale] * np.sqrt(missing[0] * missing[1]))
    return Valley("moat", float(evidence), float(1 - scale / min(crowds)))


def _nearest(rows: Floats, others: Floats) -> Floats:
    if len(rows) * len(others) > _PAIRS_WORTH_A_SEARCH:
        return nearest_neighbors(others, 1, queries=rows)[0]
    nearest: Floats = distances_between(rows, others).min(axis=1)
    return nearest


def moat_between(first: Floats, second: Floats) -> Valley:
    """The best moat between two sets of rows."""
    X = np.concatenate([first, second])
    shores = np.split(np.arange(len(X)), [len(first)])
    near, neighbors = nearest_neighbors(X, min(len(X) - 1, NEIGHBORS))
    beyond = np.arange(len(X)) >= len(first)
    across = beyond[neighbors] != beyond[:, None]
    found = [Valley("moat")]
    for scale in (scale for scale in SCALES if 3 * scale < len(X)):
        core = near[:, scale - 1]
        crossings = np.maximum(np.maximum(near, core[:, None]), core[neighbors])[across]
        # Where no row has a neighbour across, the moat is wider than any of these balls.
        width = crossings.min() if len(crossings) else _nearest(first, second).min()
        found.append(moat_at(X, near, shores, width, scale))
    return max(found, key=lambda moat: moat.raw)
