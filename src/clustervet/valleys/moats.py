"""Whether a moat, a thinly filled strip of any shape, lies between two sets of rows."""

from collections.abc import Sequence

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.lines import Valley
from clustervet.valleys.thresholds import LUCKY_EXCESS, SCALES, WEIGHT_PER_ROW

NEIGHBORS = 100
_PAIRS_WORTH_A_SEARCH = 50_000


def moat_evidence(
    X: Floats, near: Floats, shores: Sequence[Ints], width: float, scale: int
) -> tuple[float, float]:
    """The evidence for, and depth of, a moat whose easiest crossing has `scale` rows in `width`.

    `near` holds each row's distances to its nearest rows. The evidence grows with how many more
    rows a ball of that radius holds on land, and with how many rows line each shore.
    """
    by_luck = scale + LUCKY_EXCESS
    crowds = []
    for rows in shores:
        crowds.append(np.sort((near[rows] < width).sum(axis=1))[len(rows) // 2])
        if crowds[-1] <= by_luck:
            return 0.0, 0.0
    missing = []
    for rows, opposite, crowd in zip(shores, shores[::-1], crowds, strict=True):
        facing = _nearest(X[rows], X[opposite]) < 2 * width
        missing.append(facing.sum() * (1 - by_luck / crowd))
    evidence = np.sqrt(WEIGHT_PER_ROW * np.sqrt(missing[0] * missing[1]))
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
