"""Whether rows thin out along a straight line between two sets of rows."""

import numpy as np

from clustervet.types import Array, Floats
from clustervet.valleys.line_kernels import BINS, thinnest_window, two_bumps
from clustervet.valleys.thresholds import COUNTING_LUCK, FITTING_GAIN, WIDTHS
from clustervet.valleys.valley import Valley

_STEPS = np.arange(-BINS, 2 * BINS + 1) / BINS


def straight_valley(first: Floats, second: Floats) -> Valley:
    """The better valley of two: on the line between the centres, and on the discriminant."""
    found = (valley_along(line, len(first)) for line in positions_between(first, second))
    return max(found, key=lambda valley: valley.evidence)


def positions_between(first: Floats, second: Floats) -> list[Floats]:
    """Where both sets' rows lie on the line between their centres, and on the discriminant."""
    rows = np.concatenate([first, second])
    n, d = rows.shape
    rows -= rows.mean(axis=0)
    sides = np.repeat([-len(second) / n, len(first) / n], [len(first), len(second)])
    if d == 1 or not rows.any():
        return [rows[:, 0] * (sides @ rows[:, 0])]
    spreads, axes = np.linalg.eigh(rows.T @ rows)
    turned = rows @ axes
    toward = sides @ turned
    typical = max(spreads[(d - 1) // 2], 1e-12 * spreads[-1])
    lines = []
    # A huge ridge gives the line between the centres, and a small one the discriminant.
    for ridge in (1e3 * spreads[-1], typical * (0.002 + d / n)):
        inverse = 1 / (np.abs(spreads) + ridge)
        # Each row is placed by a line fitted without it, or many columns would make a valley.
        own = turned**2 @ inverse
        lines.append((turned @ (toward * inverse) - own * sides) / (1 - own))
    return lines


def facing_rows(rows: Floats, start: Floats, end: Floats, rivals: Floats) -> Array:
    """Which rows lie straight behind the border between the centres `start` and `end`.

    Other clusters' centres, the `rivals`, pinch that border, and the pinch looks like a valley.
    """
    middle, line = (start + end) / 2, end - start
    offsets = rivals - middle
    sideways = offsets - np.outer(offsets @ line, line / max(float(line @ line), 1e-300))
    limits = ((offsets**2).sum(axis=1) - line @ line / 4) / 2
    facing: Array = ((rows - middle) @ sideways.T < limits).all(axis=1)
    return facing


def valley_along(positions: Floats, count: int) -> Valley:
    """The valley between the first `count` positions and the rest, which lie higher."""
    first, second = np.sort(positions[:count]), np.sort(positions[count:])
    start, end = first[len(first) // 2], second[(len(second) - 1) // 2]
    # A valley must leave most of each set on its own side.
    low, high = first[len(first) * 7 // 10], second[(len(second) - 1) * 3 // 10]
    if low >= high:
        return Valley("line", beyond=np.arange(len(positions)) >= count)
    ordered = np.sort(positions)
    below = ordered.searchsorted(start + (end - start) * _STEPS).astype(float)
    lowest, highest = (BINS + round(BINS * (x - start) / (end - start)) for x in (low, high))
    left, right = np.empty((2, len(WIDTHS), len(below)))
    counted, depth, middle = thinnest_window(below, lowest, highest, left, right)
    cut = start + (end - start) * (middle / BINS - 1)
    fitted = two_bumps(ordered, int(ordered.searchsorted(cut))) if counted > 1 else 0.0
    evidence = max(counted - COUNTING_LUCK, min(fitted, counted + FITTING_GAIN), 0.0)
    return Valley("line", evidence, depth, positions > cut)
