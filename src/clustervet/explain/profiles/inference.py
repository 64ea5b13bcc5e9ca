"""Intervals for each cluster's rates and means, and tests of it against the other clusters.

Weights are design weights: they make an estimate less sure than its number of rows suggests, and
never surer. Only `scipy.special` is used, since `scipy.stats` takes a second to import.
"""

import numpy as np

from clustervet.explain.profiles.sums import Sums, ratio
from clustervet.types import Floats

LEVEL = 0.95
_TAIL = (1 - LEVEL) / 2
# A skewness counts from this size on, and from this many of its standard errors.
_SKEWED, _SKEW_ERRORS = 0.5, 3


def effective_rows(sums: Sums, overall: Sums) -> Floats:
    """How many unweighted rows would tell as much.

    Kish's count holds where weights are unrelated to the values. Where heavy rows are also the
    unusual ones, in this group or overall, the linearised variance gives a smaller count.
    """
    worse = np.fmax(np.fmax(_beyond_kish(sums), _beyond_kish(overall)), 1)
    return ratio(sums.w**2, sums.ww) / worse


def _beyond_kish(sums: Sums) -> Floats:
    mean, variance = sums.mean, sums.variance
    linearised = sums.wwyy - 2 * mean * sums.wwy + mean**2 * sums.ww
    return ratio(linearised, sums.ww * np.where(variance > 1e-12, variance, 0))


def rate_intervals(sums: Sums) -> tuple[Floats, Floats]:
    """Clopper and Pearson's, on the effective rows as Korn and Graubard propose."""
    from scipy.special import betaincinv

    rows = effective_rows(sums, sums.overall())
    hits = rows * sums.mean.clip(0, 1)
    low = np.where(hits == 0, 0, betaincinv(hits, rows - hits + 1, _TAIL))
    return low, np.where(hits == rows, 1, betaincinv(hits + 1, rows - hits, 1 - _TAIL))


def rate_tests(sums: Sums) -> Floats:
    """Fisher's exact test of each cluster against the others, as twice its smaller tail."""
    sides, overall = (sums, sums.of_others()), sums.overall()
    rows = [np.rint(np.nan_to_num(effective_rows(side, overall))) for side in sides]
    hits = [np.rint(n * np.nan_to_num(side.mean)) for n, side in zip(rows, sides, strict=True)]
    cells = np.stack([*hits, *rows], axis=-1).astype(np.int64)
    distinct, places = np.unique(cells.reshape(-1, 4), axis=0, return_inverse=True)
    found = np.array([_fisher(*cell) for cell in distinct.tolist()], np.float64)
    return found[places].reshape(cells.shape[:-1])


def _fisher(hits: int, other_hits: int, rows: int, other_rows: int) -> float:
    from scipy.special import gammaln

    if not rows or not other_rows:
        return np.nan
    drawn = hits + other_hits
    # Ten standard deviations from the expected count, and from that seen, the terms have vanished.
    due, reach = drawn * rows // (rows + other_rows), 5 * int(min(rows, drawn) ** 0.5) + 50
    ends = [np.arange(middle - reach, middle + reach + 1) for middle in (due, hits)]
    x = np.union1d(*ends)
    x = x[(x >= max(0, drawn - other_rows)) & (x <= min(rows, drawn))]
    logs = -sum(gammaln(n + 1) for n in (x, rows - x, drawn - x, other_rows - drawn + x))
    chances = np.exp(logs - np.max(logs))
    return float(
        min(2 * min(chances[x <= hits].sum(), chances[x >= hits].sum()) / chances.sum(), 1)
    )


def mean_intervals(sums: Sums) -> tuple[Floats, Floats]:
    """Student's, stretched by the first Cornish–Fisher term towards the column's long tail.

    A small cluster mostly lacks that tail's values, so its own mean and spread both come out low.
    """
    from scipy.special import stdtrit

    rows = effective_rows(sums, sums.overall())
    freedom = np.where(sums.rows > 1, np.maximum(rows - 1, 1e-3), np.nan)
    error, t = np.sqrt(sums.variance / freedom), stdtrit(np.maximum(freedom, 1), 1 - _TAIL)
    stretch = _skewness(sums) * (2 * t**2 + 1) / (6 * np.sqrt(rows))
    below, above = t - np.minimum(stretch, 0), t + np.maximum(stretch, 0)
    return sums.mean - below * error, sums.mean + above * error


def _skewness(sums: Sums) -> Floats:
    """That of the rows around their own cluster's mean, or 0 where it is slight or unsure."""
    mean, whole = sums.mean, sums.w.sum(axis=0)
    third = np.nansum(sums.wyyy - 3 * mean * sums.wyy + 2 * mean**3 * sums.w, axis=0)
    second = np.nansum(sums.variance * sums.w, axis=0)
    skew = ratio(ratio(third, whole), ratio(second, whole) ** 1.5)
    least = np.maximum(_SKEW_ERRORS * np.sqrt(ratio(6.0, sums.rows.sum(axis=0))), _SKEWED)
    return np.where(np.abs(skew) > least, skew, 0)


def mean_tests(sums: Sums) -> Floats:
    """The larger p-value of Welch's and Student's tests of each cluster against the others.

    Among skewed amounts, Welch's is fooled by a small cluster that lacks the large values, and
    Student's by one that holds a few. Each is cautious where the other is fooled.
    """
    from scipy.special import stdtr

    others, overall = sums.of_others(), sums.overall()
    n, m = (effective_rows(side, overall) for side in (sums, others))
    n, m = np.where((n > 1) & (m > 1) & (sums.rows > 1) & (others.rows > 1), [n, m], np.nan)
    own, theirs = sums.variance / (n - 1), others.variance / (m - 1)
    welch = own + theirs, ratio((own + theirs) ** 2, own**2 / (n - 1) + theirs**2 / (m - 1))
    pooled = (n * sums.variance + m * others.variance) / (n + m - 2)
    student = pooled * (1 / n + 1 / m), n + m - 2
    apart = np.abs(sums.mean - others.mean)
    found = [
        2 * stdtr(freedom, -ratio(apart, np.sqrt(square))) for square, freedom in (welch, student)
    ]
    return np.asarray(np.maximum(*found))


def holm(p_values: Floats) -> Floats:
    """Adjusted so that the chance of any false alarm among them all is at most the level used.

    >>> holm(np.array([0.01, np.nan, 0.04, 0.03])).tolist()
    [0.03, nan, 0.06, 0.06]
    """
    flat = p_values.ravel()
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full(len(flat), np.nan)
    adjusted[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)).clip(0, 1)
    return adjusted.reshape(p_values.shape)
