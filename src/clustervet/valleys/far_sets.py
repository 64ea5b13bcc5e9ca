"""Tight sets among the far rows: groups too small for the search, or missed by its sample."""

import numpy as np

from clustervet.clustering.rules import Nearest
from clustervet.compute.parallel import checkpoint
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Floats, Ints
from clustervet.valleys.outliers import Extent
from clustervet.valleys.thresholds import (
    CLEARING,
    FEWEST_IF_WIDE,
    RADII_AWAY,
    STRAYS_IN_CLEARING,
    WIDEST_FAR_SET,
)

# The densest places come first, so after this many in vain the rest is scatter.
_MOST_FAILURES = 100


def far_sets(far: Floats, groups: Extent, fewest: int) -> list[Ints]:
    """Sets of at least `fewest` rows of `far` with a clearing around them, away from `groups`."""
    if len(far) < fewest:
        return []
    near, neighbors = nearest_neighbors(far, fewest - 1)
    homes = Nearest.of(groups.centers)
    free, tried = np.ones(len(far), bool), np.zeros(len(far), bool)
    sets: list[Ints] = []
    failures = 0
    for seed in np.argsort(near[:, -1], kind="stable").tolist():
        if tried[seed]:
            continue
        checkpoint()
        ball = np.append(neighbors[seed], seed)
        tried[ball] = True
        # Twice, since the densest spot of a set is not its middle.
        for _ in range(2):
            if len(ball):
                center = np.median(far[ball], axis=0)
                away = np.linalg.norm(center - groups.centers[homes.assign(center[None])[0]])
                ball = _ball(np.linalg.norm(far - center, axis=1), away, groups.radius, fewest)
        if len(ball := ball[free[ball]]) >= fewest:
            sets.append(ball)
            free[ball], tried[ball] = False, True
        elif (failures := failures + 1) == _MOST_FAILURES:
            break
    return sets


def _ball(distances: Floats, away: np.floating, usual: float, fewest: int) -> Ints:
    """The rows of the smallest ball that has a clearing around it. Empty if none is a group."""
    order = np.argsort(distances, kind="stable")
    radii, counts = distances[order], np.arange(1, len(order) + 1)
    around = radii.searchsorted(CLEARING * radii, "right")
    typical = radii[counts // 2]
    tight = (typical <= WIDEST_FAR_SET * usual) | (counts >= FEWEST_IF_WIDE)
    clear = around - counts <= STRAYS_IN_CLEARING * counts
    fits = np.flatnonzero((counts >= fewest) & clear & tight & (RADII_AWAY * typical <= away))
    return order[: around[fits[0]] if len(fits) else 0]
