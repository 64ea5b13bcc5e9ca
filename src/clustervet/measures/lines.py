"""Whether rows thin out along a straight line between two sets of rows."""

from typing import NamedTuple

import numpy as np

from clustervet.measures.line_kernels import (
    BINS,
    WIDTHS,
    thinnest_window,
    two_bumps,
)
from clustervet.measures.smoothing import principal_axes
from clustervet.validation import Array, Floats

_STEPS = np.arange(-BINS, 2 * BINS + 1) / BINS
HF, HS, RB = 8, 20, 3.2
R0, R1, RW, HP, RT = 3.7, 8, 4.0, 3, 30
ZO, ZU = 0.4, 0.9


class Valley(NamedTuple):
    """`evidence` is in standard errors, and `depth` runs from 0 (none) to 1 (an empty gap).

    `beyond` marks the rows, the first set's and then the second's, on the second's side of it.
    """

    evidence: float
    depth: float
    beyond: Array


def straight_valley(first: Floats, second: Floats) -> Valley:
    """The better valley of two: on the line between the centres, and on the discriminant."""
    rows = np.concatenate([first, second])
    n, d = rows.shape
    rows -= rows.mean(axis=0)
    sides = np.repeat([-len(second) / n, len(first) / n], [len(first), len(second)])
    if d == 1 or not rows.any():
        return valley_along(rows[:, 0] * (sides @ rows[:, 0]), len(first))
    spreads, axes = np.linalg.eigh(rows.T @ rows)
    turned = rows @ axes
    toward = sides @ turned
    typical = max(spreads[(d - 1) // 2], 1e-12 * spreads[-1])
    found = []
    for ridge in (1e3 * spreads[-1], typical * (0.002 + d / n)):
        inverse = 1 / (np.abs(spreads) + ridge)
        # Each row is placed by a line fitted without it, or many columns would make a valley.
        own = turned**2 @ inverse
        positions = (turned @ (toward * inverse) - own * sides) / (1 - own)
        found.append(valley_along(positions, len(first)))
    return max(found, key=lambda valley: valley.evidence)


def valley_along(positions: Floats, count: int) -> Valley:
    """The valley between the first `count` positions and the rest, which lie higher."""
    first, second = np.sort(positions[:count]), np.sort(positions[count:])
    start, end = first[len(first) // 2], second[(len(second) - 1) // 2]
    low, high = first[len(first) * 7 // 10], second[(len(second) - 1) * 3 // 10]
    if low >= high:
        return Valley(0.0, 0.0, np.arange(len(positions)) >= count)
    ordered = np.sort(positions)
    below = ordered.searchsorted(start + (end - start) * _STEPS).astype(float)
    lowest, highest = (BINS + round(BINS * (x - start) / (end - start)) for x in (low, high))
    left, right = np.empty((2, len(WIDTHS), len(below)))
    counted, depth, middle = thinnest_window(below, lowest, highest, left, right)
    cut = start + (end - start) * (middle / BINS - 1)
    fitted = two_bumps(ordered, int(ordered.searchsorted(cut))) if counted > 1 else 0.0
    # The fit sees more in few rows, but may not claim much that counting does not bear out.
    return Valley(max(counted - ZO, min(fitted, counted + ZU), 0.0), depth, positions > cut)


def runs_on(first: Floats, second: Floats, evidence: float) -> bool:
    """Whether one set runs on into the other, as two arcs of a ring do.

    A straight line sees a valley in any bend. But in a bend the rows do not grow denser with the
    distance from the other set, and the centre of an arc is emptier than its rows' surroundings.
    """
    if first.shape[1] == 1:
        return False
    first, second = (rows[:: 1 + len(rows) // 300] for rows in (first, second))
    rises = _rises(first, second)
    if min(rises) > 5.5:
        return False
    hollow = hollowness(first, second)
    weight = min(max(evidence, R0), R1) ** 1.5 / hollow**HP
    if np.sqrt(rises[0] * rises[1]) * weight > RT or min(rises) > RB * hollow:
        return False
    # A column in large units can hide a plain gap between two solid groups.
    both = np.concatenate([first, second])
    variances, axes = principal_axes(both - both.mean(axis=0))
    evening = axes / np.sqrt(np.abs(variances) + 1e-12 * variances[0])
    first, second = first @ evening, second @ evening
    return min(_rises(first, second)) < RW or hollowness(first, second) > 1.05


def facing_rows(rows: Floats, start: Floats, end: Floats, rivals: Floats) -> Array:
    """Which rows lie straight behind the border between the centres `start` and `end`.

    Other clusters' centres, the `rivals`, pinch that border, and the pinch looks like a valley.
    """
    middle, line = (start + end) / 2, end - start
    offsets = rivals - middle
    sideways = offsets - np.outer(offsets @ line, line / max(line @ line, 1e-300))
    limits = ((offsets**2).sum(axis=1) - line @ line / 4) / 2
    facing: Array = ((rows - middle) @ sideways.T < limits).all(axis=1)
    return facing


def distances_between(first: Floats, second: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(first, second)
    return distances


def _rises(first: Floats, second: Floats) -> list[float]:
    """The density of the next two fifths of a set over that of the fifth nearest the other set."""
    across = distances_between(first, second)
    rises = []
    for distances in (across.min(axis=0), across.min(axis=1)):
        near, far = np.sort(distances)[[len(distances) // 5, len(distances) * 3 // 5]]
        rises.append(2 * near / (far - near) if far > near else np.inf)
    return rises


def hollowness(*sets: Floats) -> float:
    """How far a set's centre is from the nearest tenth of its rows, over how far a typical row is."""
    ratios = []
    for rows in sets:
        near = max(4, len(rows) // HF)
        probes = np.vstack([rows.mean(axis=0), rows[:: 1 + len(rows) // 60]])
        reach = np.sort(distances_between(probes, rows), axis=1)
        around = np.sort(reach[1:, 1 : near + 1].mean(axis=1))[len(reach) // 2 - 1]
        ratio = reach[0, :near].mean() / max(around, 1e-100)
        # Few rows say little, so they are drawn towards the figure for a bell.
        ratios.append(0.8 + (ratio - 0.8) * len(rows) / (len(rows) + HS))
    return float(max(ratios))
