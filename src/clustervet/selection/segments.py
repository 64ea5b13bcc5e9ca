"""The most stable cut into usefully large parts, for rows that have no distinct groups."""

from typing import NamedTuple

import numpy as np

from clustervet.clustering.kmeans import KMeansResult, kmeans_sweep
from clustervet.measures.stability import stability
from clustervet.types import Floats, Ints
from clustervet.valleys.smoothing import principal_axes

_MOST_SEGMENTS = 6
_SMALLEST_SHARE = 0.05
_ROWS_FOR_STABILITY = 2000
_RESAMPLES = 16
# Six centres span five directions, so a wide table's leading components hold the cut.
_MOST_COLUMNS = 32
# Stability is itself an estimate: more segments must beat fewer by more than its noise.
_MARGIN = 0.04


class Segmentation(NamedTuple):
    """The chosen centres, and the mean bootstrap Jaccard of each number of segments tried."""

    centers: Floats
    stabilities: dict[int, float]


def segment(X: Floats, k_max: int, rng: np.random.Generator) -> Segmentation | None:
    """The most stable k-means cut with 5% of the rows in every part. None if all rows are equal."""
    if k_max < 2 or (X[0] == X).all():
        return None
    if X.shape[1] <= _MOST_COLUMNS:
        return _most_stable(X, k_max, rng)
    origin = X.mean(axis=0)
    axes = principal_axes(X - origin)[1][:, :_MOST_COLUMNS]
    found = _most_stable((X - origin) @ axes, k_max, rng)
    return found._replace(centers=origin + found.centers @ axes.T)


def _most_stable(X: Floats, k_max: int, rng: np.random.Generator) -> Segmentation:
    for rows in (X, _without_farthest(X)):
        ks = range(2, min(k_max, _MOST_SEGMENTS, max(len(rows) // 5, 2)) + 1)
        fits = {fit.k: fit for fit in kmeans_sweep(rows, ks, rng=rng) if _is_useful(fit)}
        if len(rows) < 10 and fits:
            return Segmentation(fits[2].centers, {})
        if fits:
            some = rng.permutation(len(rows))[:_ROWS_FOR_STABILITY]
            scores = {k: _stability(rows[some], fit.labels[some], rng) for k, fit in fits.items()}
            k = min(k for k in scores if scores[k] >= max(scores.values()) - _MARGIN)
            return Segmentation(fits[k].centers, scores)
    return Segmentation(_halves(X), {})


def _is_useful(fit: KMeansResult) -> bool:
    return fit.k > 1 and bool(fit.sizes.min() >= _SMALLEST_SHARE * fit.sizes.sum())


def _stability(X: Floats, labels: Ints, rng: np.random.Generator) -> float:
    return stability(X, labels=labels, n_resamples=_RESAMPLES, n_init=3, rng=rng).mean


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
