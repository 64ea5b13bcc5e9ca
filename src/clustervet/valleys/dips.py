"""Borders too shallow for a valley. Together they can still show more than one cloud would.

In one cloud, be it a bell, skewed or evenly filled, the rows midway between two points are about as
dense as the geometric mean of those at the two, or denser. A dip is the shortfall.
"""

from collections.abc import Iterable

import numpy as np

from clustervet.types import Array, Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.lines import facing_rows, positions_between
from clustervet.valleys.merging import rows_by_label
from clustervet.valleys.smoothing import principal_axes
from clustervet.valleys.thresholds import (
    DEEPEST_DIP,
    DIP_LUCK,
    DIP_WINDOW,
    END_TO_END,
    FEWEST_TESTED,
    LONG,
    NO_DIP,
    OVERLAPPING,
    OVERLAPPING_AMONG_GROUPS,
    TURNED,
)

_FEWEST_ROWS, _MOST_ROWS, _ROWS_PER_GROUP = 2000, 6000, 100
_NEAREST = 3
# A third centre within this many times the ball on two others lies between them.
_BETWEEN = 1.15


def dips(smooth: Floats, labels: Ints) -> dict[tuple[int, int], float]:
    """The dip, in standard errors, at each border between neighbouring clusters."""
    cells = rows_by_label(labels)
    if len(cells) < 2 or not smooth.size:
        return {}
    codes, sets = list(cells), list(cells.values())
    centers = np.array([smooth[rows].mean(axis=0) for rows in sets])
    variances, axes = principal_axes(smooth - centers[np.searchsorted(codes, labels)])
    ridge = variances.mean() * (0.002 + len(variances) / len(smooth)) + 1e-200
    evening = axes / np.sqrt(np.abs(variances) + ridge)
    even, centers = smooth @ evening, centers @ evening
    found = {}
    for a, b in _neighbors(centers):
        first, second = smooth[sets[a]], smooth[sets[b]]
        if min(len(first), len(second)) < FEWEST_TESTED:
            found[codes[a], codes[b]] = -DEEPEST_DIP
            continue
        both, rivals = even[np.concatenate([sets[a], sets[b]])], np.delete(centers, [a, b], axis=0)
        facing = facing_rows(both, centers[a], centers[b], rivals)
        dip = dip_along(positions_between(first, second)[-1], len(first), facing)
        found[codes[a], codes[b]] = min(dip, 0.0) if dip > 0 and _is_bend(first, second) else dip
    return found


def pooled(found: Iterable[float]) -> float:
    """The evidence of several dips together, in standard errors. With none it is −∞."""
    each = np.minimum(list(found), DEEPEST_DIP) - DIP_LUCK
    return float(each.sum() / np.sqrt(len(each))) if len(each) else -np.inf


def parts_that_dip(smooth: Floats, labels: Ints, unions: Ints, shallow: Array) -> Ints:
    """The `unions` of clusters that no valley divides, taken apart at the borders that dip.

    That needs the dips of all `shallow` borders, pooled, to pass. Gives each cluster's part.
    """
    rows = np.linspace(0, len(labels) - 1, min(len(labels), most_rows(len(unions)))).astype(int)
    found = {pair: dip for pair, dip in dips(smooth[rows], labels[rows]).items() if shallow[pair]}
    alone = len(np.unique(unions)) == 1
    if pooled(found.values()) < (OVERLAPPING if alone else OVERLAPPING_AMONG_GROUPS):
        return unions
    parts = np.arange(len(unions))
    for (a, b), dip in found.items():
        if dip <= NO_DIP and unions[a] == unions[b]:
            parts[parts == parts[b]] = parts[a]
    return parts


def most_rows(k: int) -> int:
    """In more rows than this, the slightest departure from one cloud would show as a dip."""
    return int(np.clip(_ROWS_PER_GROUP * k, _FEWEST_ROWS, _MOST_ROWS))


def dip_along(positions: Floats, count: int, counted: Array | slice = slice(None)) -> float:
    """The dip between the first `count` positions and the rest, among those `counted`."""
    sides = positions[:count], positions[count:]
    start, end = (float(np.median(side)) for side in sides)
    if end <= start:
        return -DEEPEST_DIP
    left, right = (
        np.median(np.abs(s - at)) + 1e-200 for s, at in zip(sides, (start, end), strict=True)
    )
    # The border lies nearer to the narrower side.
    places = np.array([0, np.clip(left / (left + right), 0.35, 0.65), 1])
    steps = (positions[counted] - start) / (end - start)
    first, middle, second = np.exp(-0.5 * ((steps - places[:, None]) / DIP_WINDOW) ** 2)
    ratio = np.sqrt((second.sum() + 0.5) / (first.sum() + 0.5))
    shortfalls = (first * ratio + second / ratio) / 2 - middle
    return float(shortfalls.sum() / np.sqrt(shortfalls @ shortfalls + 0.5))


def _neighbors(centers: Floats) -> list[tuple[int, int]]:
    apart = distances_between(centers, centers)
    np.fill_diagonal(apart, np.inf)
    nearest = np.argsort(apart, axis=1, kind="stable")[:, : min(_NEAREST, len(centers) - 1)]
    pairs = sorted(
        {(min(a, b), max(a, b)) for a, near in enumerate(nearest.tolist()) for b in near}
    )
    middles = distances_between(centers[np.array(pairs)].mean(axis=1), centers)
    return [
        (a, b)
        for (a, b), reach in zip(pairs, middles, strict=True)
        if (np.delete(reach, [a, b]) >= _BETWEEN * apart[a, b] / 2).all()
    ]


def _is_bend(first: Floats, second: Floats) -> bool:
    """Whether two long sets meet end to end at an angle, as the parts of a curve do."""
    line = second.mean(axis=0) - first.mean(axis=0)
    line, along = line / max(np.linalg.norm(line), 1e-300), []
    for rows in (first, second):
        variances, axes = principal_axes(rows - rows.mean(axis=0))
        if len(variances) < 2 or variances[0] < LONG * variances[1]:
            return False
        along.append(axes[:, 0] * np.sign(axes[:, 0] @ line))
    return bool(min(axis @ line for axis in along) > END_TO_END and along[0] @ along[1] < TURNED)
