"""Tight sets among the far rows: groups too small for the search, or missed by its sample."""

import numpy as np

from clustervet.clustering.rules import Nearest
from clustervet.compute.parallel import checkpoint
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Floats, Ints
from clustervet.valleys.extent import Extent
from clustervet.valleys.thresholds import (
    BULK,
    CLEARING,
    FEWEST_FAR,
    FEWEST_IF_WIDE,
    LEAST_FAR,
    LUCKY_CLEARING,
    RADII_AWAY,
    RADII_AWAY_IF_WIDE,
    ROUNDING,
    SHARE_IF_ONE_COLUMN,
    SHOULDER,
    STRAYS_IN_CLEARING,
    WIDEST_FAR_SET,
)
from clustervet.valleys.views import smallest_group

# The densest places come first, so after this many in vain the rest is scatter.
_MOST_FAILURES = 100


def fewest_far(n: int, groups: int = 1) -> int:
    """Fewer far rows than this are a handful."""
    return min(smallest_group(n, groups), FEWEST_FAR)


def far_sets(far: Floats, share: float, X: Floats, groups: Extent, fewest: int) -> list[Ints]:
    """Sets of at least `fewest` rows of `far` with a clearing around them, away from `groups`.

    `far` is this `share` of the rows of `X` that lie outside the groups.
    """
    near, neighbors = nearest_neighbors(far, fewest - 1)
    free, tried = np.arange(len(far)), np.zeros(len(far), bool)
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
                ball = free[_ball(far[free], np.median(far[ball], axis=0), groups, fewest)]
        rare = len(ball) < SHARE_IF_ONE_COLUMN * share * len(X)
        tight = len(ball) and not (rare and _is_one_odd_column(far[ball], groups))
        if tight and _stands_alone(far[ball], X, share, groups):
            sets.append(ball)
            free, tried[ball] = np.setdiff1d(free, ball), True
        elif (failures := failures + 1) == _MOST_FAILURES:
            break
    return sets


def _ball(rows: Floats, center: Floats, groups: Extent, fewest: int) -> Ints:
    """The rows of the smallest ball that has a clearing around it. Empty if none is tight."""
    distances = np.linalg.norm(rows - center, axis=1)
    order = np.argsort(distances, kind="stable")
    radii, counts = distances[order], np.arange(1, len(order) + 1)
    reach = _clearing(radii, counts, center, groups)
    around, beyond = (radii.searchsorted(limit, "right") for limit in (reach, CLEARING * reach))
    clear = (around - counts <= STRAYS_IN_CLEARING * counts) & (beyond <= CLEARING * around)
    typical, away = radii[counts // 2], _away(center, groups)
    tight = np.where(
        typical <= WIDEST_FAR_SET * groups.radius,
        (counts >= fewest) & (away >= RADII_AWAY * typical),
        (counts >= FEWEST_IF_WIDE) & (away >= RADII_AWAY_IF_WIDE * typical),
    )
    fits = np.flatnonzero(clear & tight)
    return order[: around[fits[0]] if len(fits) else 0]


def _is_one_odd_column(rows: Floats, groups: Extent) -> bool:
    """Whether the rows are odd in one column only, and there widely spread or all of one value."""
    center = np.median(rows, axis=0)
    spreads = np.quantile(np.abs(rows - center), [SHOULDER, BULK], axis=0)
    wide, tied = spreads[1] > WIDEST_FAR_SET * groups.edges, spreads[0] == 0
    off = np.abs(groups.centers - center).min(axis=0) > LEAST_FAR * groups.edges
    return bool((wide | off).sum() == 1 and (wide | (off & tied)).any())


def _stands_alone(rows: Floats, X: Floats, share: float, groups: Extent) -> bool:
    """Whether the clearing is free of other rows too: this is no cut-off tail, nor a pocket."""
    center = np.median(rows, axis=0)
    radius = np.quantile(np.linalg.norm(rows - center, axis=1), [BULK])
    reach = _clearing(radius, np.array([len(rows)]), center, groups)[0]
    squares = Nearest.of(center[None]).from_costs(X, lambda costs: costs[:, 0])
    return bool(share * (squares <= reach**2).sum() <= CLEARING * len(rows))


def _clearing(radii: Floats, counts: Ints, center: Floats, groups: Extent) -> Floats:
    """How far from its centre a ball must be free of other rows: the fewer its own, the farther."""
    # Tied rows have no radius, and a radius in many columns is wider than along any one line.
    along = np.maximum(radii, groups.radius) / np.sqrt(len(center))
    lucky = along * np.expm1(LUCKY_CLEARING / counts)
    least = max(groups.radius, ROUNDING * _away(center, groups))
    clearing: Floats = np.maximum(CLEARING * radii, radii + np.maximum(lucky, least))
    return clearing


def _away(center: Floats, groups: Extent) -> float:
    return float(np.linalg.norm(groups.centers - center, axis=1).min())
