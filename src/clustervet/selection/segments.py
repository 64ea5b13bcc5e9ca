"""The finest cut that is stable and has usefully large parts, for rows that have no groups."""

from typing import NamedTuple

import numpy as np

from clustervet.clustering.fitting import draw_chances, fit_partitions
from clustervet.clustering.kmeans import kmeans_sweep
from clustervet.types import Floats, Ints
from clustervet.valleys.smoothing import principal_axes

SMALLEST_SHARE = 0.05
# Above the customary 0.75, since of seven cuts of any cloud one comes that far by luck.
STABLE_CUT = 0.8
# Given rows enough, nearly every k-means cut comes back, however little it gains over its rivals.
# So a cut must come back from this many, and a larger table earns no more segments.
RESAMPLED_ROWS = 1000
_MOST_SEGMENTS = 8
_FEWEST_TO_RESAMPLE = 10
_ROWS_PER_SEGMENT = 10
# Eight centres span seven directions, so a wide table's leading components hold the cut.
_MOST_COLUMNS = 32
# Every cut gets one round of resamples. Those too near the mark to call get the others.
_ROUND, _MOST_ROUNDS, _STANDARD_ERRORS = 8, 8, 2.5
# A few resamples can all miss a rival cut, and then vary too little.
_LEAST_DEVIATION = 0.1
_STARTS = 3
# Where no cut is stable, more segments must beat fewer by more than the figures' noise.
_MARGIN = 0.15


class Cut(NamedTuple):
    """The weakest segment's mean bootstrap Jaccard, and the smallest one's share of the rows."""

    stability: float
    smallest: float


class Segmentation(NamedTuple):
    """The chosen centres, and the figures for each number of segments tried."""

    centers: Floats
    cuts: dict[int, Cut]


def segment(X: Floats, k_max: int, rng: np.random.Generator) -> Segmentation | None:
    """The finest stable k-means cut with no tiny part. None if all rows are equal."""
    if k_max < 2 or (X[0] == X).all():
        return None
    if X.shape[1] <= _MOST_COLUMNS:
        return _finest_stable(X, k_max, rng)
    origin = X.mean(axis=0)
    axes = principal_axes(X - origin)[1][:, :_MOST_COLUMNS]
    found = _finest_stable((X - origin) @ axes, k_max, rng)
    return found._replace(centers=origin + found.centers @ axes.T)


def _finest_stable(X: Floats, k_max: int, rng: np.random.Generator) -> Segmentation:
    for rows in (X, _without_farthest(X)):
        ks = range(2, min(k_max, _MOST_SEGMENTS, max(len(rows) // _ROWS_PER_SEGMENT, 2)) + 1)
        fits = {fit.k: fit for fit in kmeans_sweep(rows, ks, rng=rng) if fit.k > 1}
        shares = {k: float(fit.sizes.min() / len(rows)) for k, fit in fits.items()}
        useful = [k for k in fits if shares[k] >= SMALLEST_SHARE]
        if useful and len(rows) < _FEWEST_TO_RESAMPLE:
            return Segmentation(fits[2].centers, {})
        if useful:
            scores = _stabilities(rows, {k: fit.labels for k, fit in fits.items()}, useful, rng)
            stable = [k for k in useful if scores[k] >= STABLE_CUT]
            least = max(scores[k] for k in useful) - _MARGIN
            k = max(stable) if stable else min(k for k in useful if scores[k] >= least)
            return Segmentation(fits[k].centers, {k: Cut(scores[k], shares[k]) for k in fits})
    return Segmentation(_halves(X), {})


def _stabilities(
    X: Floats, cuts: dict[int, Ints], useful: list[int], rng: np.random.Generator
) -> dict[int, float]:
    """Each cut's weakest mean Jaccard, measured most closely where it decides the choice."""
    jaccards: dict[int, list[Floats]] = {k: [] for k in cuts}
    ks, scores, errors = sorted(cuts), dict[int, float](), dict[int, float]()
    for _ in range(_MOST_ROUNDS):
        for _ in range(_ROUND):
            # A row drawn twice counts once, as in `stability`.
            rows = rng.permutation(np.bincount(rng.integers(len(X), size=len(X))).nonzero()[0])
            rows = rows[:RESAMPLED_ROWS]
            refits = fit_partitions(X[rows], ks, draw_chances(rng, _STARTS, ks[-1]))
            for k, refit in zip(ks, refits, strict=True):
                jaccards[k].append(_best_matches(cuts[k][rows], refit.labels, k))
        for k in ks:
            weakest = min(np.transpose(jaccards[k]), key=np.mean)
            scores[k] = float(weakest.mean())
            errors[k] = max(weakest.std(), _LEAST_DEVIATION) / len(weakest) ** 0.5
        leads = {k: scores[k] - STABLE_CUT for k in useful}
        sure = max((k for k in useful if leads[k] > _STANDARD_ERRORS * errors[k]), default=0)
        ks = [k for k in useful if k > sure and leads[k] > -_STANDARD_ERRORS * errors[k]]
        if not ks:
            break
    return scores


def _best_matches(labels: Ints, found: Ints, k: int) -> Floats:
    both = np.bincount(labels * k + found, minlength=k * k).reshape(k, k)
    either = both.sum(axis=1)[:, None] + both.sum(axis=0) - both
    return np.asarray((both / np.maximum(either, 1)).max(axis=1))


def _without_farthest(X: Floats) -> Floats:
    """All but the twentieth of the rows farthest from the middle, which would take segments."""
    distances = np.abs(X - np.median(X, axis=0)).max(axis=1)
    nearest: Floats = X[distances.argsort()[: len(X) - len(X) // 20]]
    return nearest


def _halves(X: Floats) -> Floats:
    """Two centres whose border is the most even cut across the first principal axis."""
    origin = X.mean(axis=0)
    centered = (X - origin) / (scale := np.abs(X - origin).max())
    axis = principal_axes(centered)[1][:, 0]
    positions = np.sort(centered @ axis)
    steps = np.flatnonzero(np.diff(positions) > 0)
    step = steps[np.abs(steps + 1 - len(X) / 2).argmin()]
    centers: Floats = origin + scale * np.outer(positions[step : step + 2], axis)
    return centers
