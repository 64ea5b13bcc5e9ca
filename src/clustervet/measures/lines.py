"""Whether rows thin out along a straight line between two sets of rows."""

from typing import NamedTuple

import numpy as np

from clustervet.measures.line_kernels import (
    BINS,
    WIDTHS,
    thinnest_window,
    two_bumps,
)
from clustervet.validation import Array, Floats

_STEPS = np.arange(-BINS, 2 * BINS + 1) / BINS
RISE, HP = 2.2, 1.0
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
    within = max(spreads.sum() - toward @ toward / (sides @ sides), 1e-9 * spreads[-1]) / d
    found = []
    for ridge in (1e3 * spreads[-1], within * (0.002 + d / n)):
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


def runs_on(first: Floats, second: Floats) -> bool:
    """Whether one set runs on into the other, as two arcs of a ring do.

    A straight line sees a valley in any bend. But in a bend the rows do not grow denser with the
    distance from the other set, and the centre of an arc is emptier than its rows' surroundings.
    """
    first, second = (rows[:: 1 + len(rows) // 300] for rows in (first, second))
    across = distances_between(first, second)
    rise = min(_rise(across.min(axis=1)), _rise(across.min(axis=0)))
    return rise < 4 and rise < RISE * max(_hollowness(first), _hollowness(second)) ** HP


def distances_between(first: Floats, second: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(first, second)
    return distances


def _rise(distances: Floats) -> float:
    """The density of the next two fifths of the rows, over that of the nearest fifth."""
    near, far = np.sort(distances)[[len(distances) // 5, len(distances) * 3 // 5]]
    return float(2 * near / (far - near)) if far > near else np.inf


def _hollowness(rows: Floats) -> float:
    """How far the centre is from the nearest tenth of the rows, over how far a typical row is."""
    tenth = max(3, len(rows) // 10)
    probes = np.vstack([rows.mean(axis=0), rows[:: 1 + len(rows) // 60]])
    reach = np.partition(distances_between(probes, rows), tenth, axis=1)[:, tenth]
    return float(reach[0] / max(np.sort(reach[1:])[len(reach) // 2 - 1], 1e-100))
