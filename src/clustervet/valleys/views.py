"""The few directions in which to look for valleys: in many columns, noise drowns them."""

import numpy as np

from clustervet.types import Floats, Ints
from clustervet.valleys.lines import straight_valley
from clustervet.valleys.merging import merge_and_recut
from clustervet.valleys.smoothing import principal_axes, smoothed
from clustervet.valleys.thresholds import (
    BELIEVED,
    COLUMN_LUCK,
    EIGENVALUE_SLACK,
    HUMPED,
    HUMPED_IN_FEW_ROWS,
    MANY_GROUPS,
    ROOT_ROWS_PER_GROUP,
    ROWS_TO_BE_HUMPED,
    ROWS_TO_WHITEN,
    SMALLEST_GROUP,
    UNEVEN,
)
from clustervet.valleys.valley import Valley

_MOST_CELLS, _FEWEST_SAMPLED, _MOST_SAMPLED = 5_000_000, 2_000, 10_000
# A wider table is reduced to its principal components: at least half this many, more in many rows.
_MOST_COLUMNS, _ROWS_PER_COLUMN = 24, 30
FEWEST_AXES, _MOST_AXES, _ROWS_PER_AXIS = 6, 50, 12
_CLIMBING_STEPS = 15
_COLUMNS_TRIED = 4


def rows_to_examine(X: Floats) -> int:
    """Valleys are looked for in a sample of at most this many rows."""
    return int(np.clip(_MOST_CELLS // X.shape[1], _FEWEST_SAMPLED, _MOST_SAMPLED))


def smallest_group(n: int, groups: int = 1) -> int:
    """Fewer rows than this are a handful of outliers, among `n` rows in at least these `groups`."""
    rows = n * min(MANY_GROUPS / groups, 1)
    return max(SMALLEST_GROUP, int(np.sqrt(rows) / ROOT_ROWS_PER_GROUP))


def smoothed_components(X: Floats) -> Floats:
    """The smoothed rows, centred, of about unit size, and in at most some fifty columns."""
    rows = smoothed(X / max(np.abs(X).max(), 1e-300))
    if not rows.size:
        return rows
    rows -= rows.mean(axis=0)
    rows /= max(np.abs(rows).max(), 1e-300)
    if rows.shape[1] <= _MOST_COLUMNS:
        return rows
    fewest = int(np.clip(len(rows) // _ROWS_PER_COLUMN, _MOST_COLUMNS // 2, _MOST_COLUMNS))
    return np.hstack([rows @ leading_axes(rows, fewest), rows[:, columns_with_valleys(rows)]])


def leading_axes(X: Floats, fewest: int = FEWEST_AXES) -> Floats:
    """The principal axes that stand out from the rest, and at least `fewest`, as columns."""
    n, d = X.shape
    if d <= fewest:
        return np.eye(d)
    variances, axes = principal_axes(X - X.mean(axis=0))
    # Marchenko and Pastur's bound on what noise gives, with the median standing for the noise.
    edge = np.median(variances) * (1 + EIGENVALUE_SLACK * np.sqrt(min(n, d) / max(n, d))) ** 2
    standing_out = max((variances > edge).sum() + 1, fewest)
    return axes[:, : min(standing_out, _MOST_AXES, max(4, n // _ROWS_PER_AXIS))]


def whitened(X: Floats) -> Floats | None:
    """The rows with equal spread in all directions, or None if they nearly have it already."""
    centered = X - X.mean(axis=0)
    variances, axes = principal_axes(centered)
    kept = variances > 1e-9 * variances[0]
    if not 2 <= kept.sum() <= len(X) / ROWS_TO_WHITEN:
        return None
    if variances[0] < UNEVEN * variances[kept][-1]:
        return None
    even: Floats = centered @ (axes[:, kept] / np.sqrt(variances[kept]))
    return even


def flattest_direction(even: Floats) -> Floats:
    """The positions of whitened rows along the direction with the lightest tails.

    Groups side by side make light tails. This climbs from the two best axes of fourth moments.
    """
    squares = (even**2).sum(axis=1)
    directions = np.linalg.eigh((even.T * squares) @ even)[1][:, :2]
    for _ in range(_CLIMBING_STEPS):
        # FastICA's fixed-point step (Hyvärinen, 1999).
        bent = np.tanh(even @ directions)
        directions = even.T @ bent / len(even) - directions * (1 - bent**2).mean(axis=0)
        directions /= np.maximum(np.linalg.norm(directions, axis=0), 1e-300)
    positions = even @ directions
    flattest: Floats = positions[:, np.abs(positions).mean(axis=0).argmax()]
    return flattest


def slices(values: Floats) -> Ints:
    """Six cells of equal width along one direction."""
    stray = len(values) // 50
    low, high = np.sort(values)[[stray, -1 - stray]]
    return np.linspace(low, high, 7)[1:-1].searchsorted(values)


def columns_with_valleys(X: Floats) -> list[int]:
    """Columns that have a valley on their own. The most two-humped few are tested."""
    n, d = X.shape
    centered = X - X.mean(axis=0)
    squares = centered**2
    variance = np.maximum(squares.mean(axis=0), 1e-60)
    skew = (squares * centered).mean(axis=0) / variance**1.5
    humped = (squares**2).mean(axis=0) / variance**2 - skew**2
    needed = BELIEVED + COLUMN_LUCK * np.log(d)
    limit = HUMPED if n >= ROWS_TO_BE_HUMPED else HUMPED_IN_FEW_ROWS
    tried = np.argsort(humped)[:_COLUMNS_TRIED].tolist()
    return [j for j in tried if humped[j] < limit and _has_valley(X[:, [j]], needed)]


def _has_valley(column: Floats, needed: float) -> bool:
    def judge(first: Ints, second: Ints, _: Floats) -> Valley:
        return straight_valley(column[first], column[second])

    cells, smallest = slices(column[:, 0]), smallest_group(len(column))
    return len(merge_and_recut(column, cells, judge, smallest, needed).groups) > 1
