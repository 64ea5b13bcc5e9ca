"""Two ways to see a valley among sorted positions: by counting, and by fitting two bumps."""

import numpy as np

from clustervet.compute.compiled import inlined, kernel
from clustervet.types import Floats
from clustervet.valleys.thresholds import FLOOR, HANDICAPS, RIPPLE, WIDTHS

# Bins between the two medians. There are as many again on each side.
BINS = 36


@inlined
def _shortfall(inside: float, fullest: Floats, edge: int, size: int) -> float:
    """Standard errors by which a window falls short of a side window of about its width."""
    best = 0.0
    for other in range(max(size - 2, 0), min(size + 3, len(WIDTHS))):
        side = fullest[other, edge]
        share = RIPPLE * WIDTHS[size] / (RIPPLE * WIDTHS[size] + WIDTHS[other])
        total = inside + side
        if inside < share * total:
            ratio = side * np.log(side / (total * (1 - share)))
            if inside > 0:
                ratio += inside * np.log(inside / (total * share))
            best = max(best, ratio)
    return float(np.sqrt(2 * best)) - HANDICAPS[size]


@kernel
def thinnest_window(
    below: Floats, low: int, high: int, left: Floats, right: Floats
) -> tuple[float, float, float]:
    """The evidence, depth and middle of the best window whose middle is in bins `low` to `high`.

    `below[i]` counts the rows before bin i. `left` and `right` are scratch, a row per width.
    """
    bins = len(below) - 1
    for size in range(len(WIDTHS)):
        width = WIDTHS[size]
        left[size, 0] = right[size, bins] = 0.0
        for edge in range(1, bins + 1):
            back = bins - edge
            left[size, edge] = max(left[size, edge - 1], below[edge] - below[max(edge - width, 0)])
            ahead = below[min(back + width, bins)] - below[back]
            right[size, back] = max(right[size, back + 1], ahead)
    best, depth, middle = 0.0, 0.0, 0.5 * (low + high)
    for size in range(len(WIDTHS)):
        width = WIDTHS[size]
        for start in range(low - width // 2, high - width // 2 + 1):
            inside = below[start + width] - below[start]
            evidence = _shortfall(inside, left, start, size)
            if evidence > best:
                evidence = min(evidence, _shortfall(inside, right, start + width, size))
            if evidence > best:
                best, middle = evidence, start + 0.5 * width
                side = min(left[size, start], right[size, start + width])
                depth = max(1 - inside / max(side, 1.0), 0.0)
    return best, depth, middle


@inlined
def _bumps(x: float, share: float, start: float, end: float, spread: float) -> float:
    first, second = (
        np.exp(-0.5 * ((x - start) / spread) ** 2),
        np.exp(-0.5 * ((x - end) / spread) ** 2),
    )
    return float((share * first + (1 - share) * second) / (spread * np.sqrt(2 * np.pi)))


@kernel
def two_bumps(positions: Floats, count: int) -> float:
    """Standard errors by which two normal bumps fit better than they do with the valley filled.

    The bumps stand at the medians of the first `count` sorted positions and of the rest.
    """
    n = len(positions)
    start = 0.5 * (positions[(count - 1) // 2] + positions[count // 2])
    end = 0.5 * (positions[(count + n - 1) // 2] + positions[(count + n) // 2])
    spread = 1e-9 * (end - start)
    for row in range(n):
        spread += np.sqrt(np.pi / 2) * abs(positions[row] - (start if row < count else end)) / n
    share = count / n
    rim = min(_bumps(start, share, start, end, spread), _bumps(end, share, start, end, spread))
    filling = 0.0
    for step in range(BINS):
        height = _bumps(start + (end - start) * (step + 0.5) / BINS, share, start, end, spread)
        filling += max(rim - max(height, FLOOR * rim), 0.0) * (end - start) / BINS
    ratio = n * np.log1p(min(filling, 20.0))
    for x in positions:
        if start < x < end:
            ratio += np.log(min(max(_bumps(x, share, start, end, spread) / rim, FLOOR), 1.0))
    return float(np.sqrt(2 * max(ratio, 0.0)))
