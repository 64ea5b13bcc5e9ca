"""Whether a moat, a thinly filled strip of any shape, lies between two sets of rows."""

from collections.abc import Sequence

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.measures.bends import distances_between
from clustervet.measures.lines import Valley
from clustervet.validation import Floats, Ints

# A moat is tried with each of these numbers of rows allowed around its easiest crossing.
SCALES = (2, 6, 15, 35)
NEIGHBORS = 100
# Rows fall apart by luck while a ball on land holds only this many more than the crossing.
_LUCKY_EXCESS = 3
# What each row missing from a moat adds to the squared standard errors.
_WEIGHT_PER_ROW = 0.56
_PAIRS_WORTH_A_SEARCH = 50_000


def moat_evidence(
    X: Floats, near: Floats, shores: Sequence[Ints], width: float, scale: int
) -> tuple[float, float]:
    """The evidence for, and depth of, a moat whose easiest crossing has `scale` rows in `width`.

    `near` holds each row's distances to its nearest rows. The evidence grows with how many more
    rows a ball of that radius holds on land, and with how many rows line each shore.
    """
    by_luck = scale + _LUCKY_EXCESS
    crowds = []
    for rows in shores:
        crowds.append(np.sort((near[rows] < width).sum(axis=1))[len(rows) // 2])
        if crowds[-1] <= by_luck:
            return 0.0, 0.0
    missing = []
    for rows, opposite, crowd in zip(shores, shores[::-1], crowds, strict=True):
        facing = _nearest(X[rows], X[opposite]) < 2 * width
        missing.append(facing.sum() * (1 - by_luck / crowd))
    evidence = np.sqrt(_WEIGHT_PER_ROW * np.sqrt(missing[0] * missing[1]))
    return float(evidence), float(1 - scale / min(crowds))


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
    best = (0.0, 0.0)
    for scale in (scale for scale in SCALES if 3 * scale < len(X)):
        core = near[:, scale - 1]
        crossings = np.maximum(np.maximum(near, core[:, None]), core[neighbors])[across]
        # Where no row has a neighbour across, the moat is wider than any of these balls.
        width = crossings.min() if len(crossings) else distances_between(first, second).min()
        best = max(best, moat_evidence(X, near, shores, width, scale))
    return Valley(*best, beyond)
