"""Borders too shallow for a valley. Together they can still show more than one cloud would.

In one cloud, be it a bell, skewed or evenly filled, the rows midway between two points are about as
dense as the geometric mean of those at the two, or denser. A dip is the shortfall.
"""

from typing import TypeAlias

import numpy as np

from clustervet.types import Array, Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.gradients import end_to_end
from clustervet.valleys.lines import facing_rows, positions_between
from clustervet.valleys.merging import rows_by_label
from clustervet.valleys.smoothing import principal_axes
from clustervet.valleys.thresholds import (
    BEND_LUCK,
    DEEPEST_DIP,
    DIP_LUCK,
    DIP_LUCK_IN_FEW,
    DIP_WINDOW,
    FEWEST_TESTED,
    NO_DIP,
    OVERLAPPING,
    OVERLAPPING_AMONG_GROUPS,
)

# By the two clusters at each border.
Dips: TypeAlias = dict[tuple[int, int], float]

_FEWEST_ROWS, _MOST_ROWS, _ROWS_PER_GROUP = 2000, 6000, 100
_NEAREST = 3
# A curve is fitted to the rows this far from the border, in steps from one median to the other.
_FITTED_REACH = 0.85
# A third centre within this many times the ball on two others lies between them.
_BETWEEN = 1.15


def dips(smooth: Floats, labels: Ints) -> Dips:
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
        if min(len(first), len(second)) < FEWEST_TESTED or end_to_end(first, second):
            found[codes[a], codes[b]] = -DEEPEST_DIP
            continue
        both, rivals = even[np.concatenate([sets[a], sets[b]])], np.delete(centers, [a, b], axis=0)
        facing = facing_rows(both, centers[a], centers[b], rivals)
        positions = positions_between(first, second)[-1]
        found[codes[a], codes[b]] = dip_along(
            positions, len(first), np.vstack([first, second]), facing
        )
    return found


def pooled(found: Dips) -> float:
    """The evidence of several dips together, in standard errors. With none it is −∞."""
    each = np.minimum(list(found.values()), DEEPEST_DIP) - DIP_LUCK
    return float(each.sum() / np.sqrt(len(each))) if found else -np.inf


def parts_that_dip(smooth: Floats, labels: Ints, unions: Ints, shallow: Array) -> Ints:
    """The `unions` of clusters that no valley divides, taken apart at the borders that dip.

    That needs the dips of all `shallow` borders, pooled, to pass. Gives each cluster's part.
    """
    rows = np.linspace(0, len(labels) - 1, min(len(labels), most_rows(len(unions)))).astype(int)
    sizes = np.bincount(labels[rows])
    found = {
        (a, b): dip - float(np.interp(sizes[a] + sizes[b], *DIP_LUCK_IN_FEW))
        for (a, b), dip in dips(smooth[rows], labels[rows]).items()
        if shallow[a, b]
    }
    touch = any(unions[a] != unions[b] for a, b in found)
    if pooled(found) < (OVERLAPPING_AMONG_GROUPS if touch else OVERLAPPING):
        return unions
    parts = np.arange(len(unions))
    for (a, b), dip in found.items():
        if dip <= NO_DIP and unions[a] == unions[b]:
            parts[parts == parts[b]] = parts[a]
    return parts


def most_rows(k: int) -> int:
    """In more rows than this, the slightest departure from one cloud would show as a dip."""
    return int(np.clip(_ROWS_PER_GROUP * k, _FEWEST_ROWS, _MOST_ROWS))


def dip_along(positions: Floats, count: int, rows: Floats, counted: Array) -> float:
    """The dip between the first `count` of the `rows` and the rest, among those `counted`."""
    sides = positions[:count], positions[count:]
    start, end = (float(np.median(side)) for side in sides)
    if end <= start:
        return -DEEPEST_DIP
    left, right = (np.median(np.abs(side - np.median(side))) + 1e-200 for side in sides)
    # The border lies nearer to the narrower side.
    places = np.array([0, np.clip(left / (left + right), 0.35, 0.65), 1])
    steps = (positions - start) / (end - start)
    first, middle, second = np.exp(-0.5 * ((steps[counted] - places[:, None]) / DIP_WINDOW) ** 2)
    ratio = np.sqrt((second.sum() + 0.5) / (first.sum() + 0.5))
    shortfalls = (first * ratio + second / ratio) / 2 / _crowding(steps, rows) - middle
    return float(shortfalls.sum() / np.sqrt(shortfalls @ shortfalls + 0.5))


def _crowding(steps: Floats, rows: Floats) -> float:
    """How much denser rows seem at the ends of a line only because they lie on a curve.

    A parabola is fitted to them. Where it slants away, more of its length falls on a step.
    """
    near = np.abs(steps - 0.5) < _FITTED_REACH
    if near.sum() < 2 * FEWEST_TESTED:
        return 1.0
    powers = np.vander(steps[near] - 0.5, 3)
    inverse = np.linalg.pinv(powers.T @ powers)
    bend, slope, _ = fitted = inverse @ (powers.T @ rows[near])
    noise = np.square(rows[near] - powers @ fitted).sum() / (near.sum() - 3) * inverse[0, 0]
    length = max(float(slope @ slope), 1e-300)
    across = bend @ bend - (bend @ slope) ** 2 / length - BEND_LUCK * noise
    return float(np.sqrt(1 + max(across, 0) / length))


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
