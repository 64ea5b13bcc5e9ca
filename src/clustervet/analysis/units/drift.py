"""Rows of a series that wanders are far fewer independent rows than they seem."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from clustervet.analysis.units.sample import Doubt, Units, means, renumbered, residuals
from clustervet.analysis.units.side_columns import side_columns, spoken, tells_time
from clustervet.features.prepared import Prepared
from clustervet.finding import Finding
from clustervet.types import Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.smoothing import principal_axes
from clustervet.valleys.thresholds import FEWEST_TO_TELL, SMALLEST_GROUP
from clustervet.valleys.views import smallest_group

# Rows drift if, within their groups, each has this correlation with the one before.
_CORRELATED = 0.4
# Going from one group to another is a jump if it covers this share of the way between their
# centres, or is this many times as long as the longest step within them.
_LEAP, _LONG_STEP = 0.5, 2.0
# Rows are sorted along a direction if their ranks on it have this correlation with their order.
# Or if the steps one way outnumber the others by that share of all, less this.
_SORTED, _STRAY_STEPS = 0.95, 0.15
# Sorted rows drift only if the sorting leaves this share of their variance across the border,
# or if all that it leaves has this correlation from row to row, as in running totals.
_UNSORTED, _SMOOTH = 0.1, 0.9
_ROWS_PER_AXIS = 4
_NEIGHBORS_TRIED = 6


def drift(data: Prepared, units: Units, groups: Ints) -> Doubt | None:
    """Where the rows glide from one group into another, only rows far apart in time."""
    for where, order in _orders(data, data.input_rows[units.rows]):
        points, codes = units.points[order], groups[order]
        families = _families(points, codes)
        if len(set(families.tolist())) == len(families):
            continue
        fewest = SMALLEST_GROUP
        if families.any():
            # Beside other groups, a thinned one must not shrink to a handful of outliers.
            fewest = max(FEWEST_TO_TELL, 2 * smallest_group(len(points)))
        kept = []
        for family in np.unique(families):
            rows = np.flatnonzero(families[codes] == family)
            if (families == family).sum() > 1:
                count = max(fewest, int(len(rows) / _memory(points[rows], codes[rows])))
                rows = np.unique(rows[np.linspace(0, len(rows) - 1, count).astype(int)])
            kept.append(order[rows])
        finding = Finding(
            "drift",
            f"The rows drift in {where}, each close to the one before, so a stretch where the "
            "series lingers was not counted as a group.",
            "Plot the columns in that order. To look for kinds of change, cluster the differences "
            "from one row to the next.",
        )
        return Doubt(units.take(np.concatenate(kept)), finding)
    return None


def _orders(data: Prepared, rows: Ints) -> Iterator[tuple[str, Ints]]:
    """The order of the file, and that of each column of times that differs from it."""
    yield "file order", np.arange(len(rows))
    for name, column, measured in side_columns(data):
        if not tells_time(data, name, column) or (measured and name not in data.unused):
            continue
        times = column.iloc[rows].reset_index(drop=True)
        if times.dtype.kind not in "iufM":
            times = _as_dates(times.astype(str))
        if not times.is_monotonic_increasing:
            yield f"the order of {spoken(name)}", times.sort_values(kind="stable").index.to_numpy()


def _as_dates(texts: pd.Series) -> pd.Series:
    """Read with the month first or the day first, whichever fits more cells."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        ways = [pd.to_datetime(texts, errors="coerce", dayfirst=d, utc=True) for d in (False, True)]
    return max(ways, key=pd.Series.count)


def _families(points: Floats, groups: Ints) -> Ints:
    """For each group, the first of those that it is joined to by drift."""
    centers = means(points, groups)
    families = np.arange(len(centers))
    nearest = distances_between(centers, centers).argsort(axis=1)[:, 1 : 1 + _NEIGHBORS_TRIED]
    pairs = {(min(a, b), max(a, b)) for a, others in enumerate(nearest.tolist()) for b in others}
    for a, b in sorted(pairs):
        pair = (groups == a) | (groups == b)
        if families[a] != families[b] and _glides(points[pair], (groups[pair] == b).astype(int)):
            low, high = sorted((families[a], families[b]))
            families[families == high] = low
    return families


def _glides(points: Floats, side: Ints) -> bool:
    """Whether these rows, in order, pass between two groups by steps like any others."""
    first, second = means(points, side)
    line = second - first
    steps, crossing = np.diff(points, axis=0), np.diff(side) != 0
    if crossing.all() or np.median(np.abs(steps[crossing] @ line)) >= _LEAP * line @ line:
        return False
    lengths = np.linalg.norm(steps, axis=1)
    if np.median(lengths[crossing]) > _LONG_STEP * lengths[~crossing].max():
        return False
    within = residuals(points, side)
    along = within @ line
    if _autocorrelation(along) < _CORRELATED:
        return False
    # Sorting puts independent rows in order too, but only along one direction.
    rest = np.vstack([_unsorted(within[side == s], along[side == s]) for s in (0, 1)])
    across, left = rest @ line, (rest**2).sum() / (within**2).sum()
    if across @ across >= _UNSORTED * along @ along:
        return _autocorrelation(across) >= _CORRELATED
    return bool(left > 1e-12 and _autocorrelation(rest) >= _SMOOTH)


def _unsorted(centered: Floats, along: Floats) -> Floats:
    """The rows without the column, or sum of columns, that they are sorted on, if there is one."""
    n = len(centered)
    if n < SMALLEST_GROUP:
        return np.zeros_like(centered)
    variances, axes = principal_axes(centered)
    kept = np.flatnonzero(variances > 1e-12 * variances[0])[: n // _ROWS_PER_AXIS + 1]
    if not len(kept):
        return centered
    white = centered @ (axes[:, kept] / np.sqrt(variances[kept]))
    slowest = white @ principal_axes(np.diff(white, axis=0))[1][:, -1]
    keys = np.column_stack([centered, along, slowest])
    places = np.arange(n) - (n - 1) / 2
    by_rank = np.abs(places @ pd.DataFrame(keys).rank().to_numpy()) / (places @ places)
    # A few rows of another group spoil the ranks, but not the direction of most steps.
    signs = np.sign(np.diff(keys, axis=0))
    by_step = np.abs(signs.sum(axis=0)) / np.maximum(np.abs(signs).sum(axis=0), n / 2)
    fits = np.maximum(by_rank, by_step + _STRAY_STEPS)
    if fits.max() < _SORTED:
        return centered
    key = keys[:, fits.argmax()]
    # The gaps between sorted values vary at random, and a running total's rate does not.
    rates = np.sqrt(np.abs(np.diff(key)))
    if rates.std() > 0.01 * rates.mean() and _autocorrelation(rates - rates.mean()) >= _SMOOTH:
        return centered
    rest: Floats = centered - np.outer(key, key @ centered / (key @ key))
    return rest


def _autocorrelation(centered: Floats) -> float:
    return float((centered[1:] * centered[:-1]).sum() / max((centered**2).sum(), 1e-300))


def _memory(points: Floats, groups: Ints) -> float:
    """How many rows make one independent row: the integrated autocorrelation time within groups."""
    groups = renumbered(groups)
    centers = means(points, groups)
    # Only the directions in which the groups differ matter.
    within = (points - centers[groups]) @ (centers - centers.mean(axis=0)).T
    power = (np.abs(np.fft.rfft(within, 2 * len(within), axis=0)) ** 2).sum(axis=1)
    covariances = np.fft.irfft(power)[: len(within)]
    positive = covariances[: max(np.argmax(covariances <= 0), 1)]
    return float(max(2 * positive.sum() / max(covariances[0], 1e-300) - 1, 1))
