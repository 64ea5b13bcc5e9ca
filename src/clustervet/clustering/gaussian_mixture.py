"""The textbook Gaussian mixture with full covariances, which `method="gmm"` names.

Its starts, floor and stopping rule are the defaults of scikit-learn's `GaussianMixture`. A step
reads the rows once, in bands that stay in the cache, with two matrix products for all the bells.
"""

from collections.abc import Iterator
from functools import partial, reduce
from math import isclose
from operator import itemgetter

import numpy as np

from clustervet.clustering.fitting import draw_chances, fit_partitions
from clustervet.clustering.rules import Gaussians
from clustervet.compute.parallel import checkpoint, each, one_blas_thread
from clustervet.types import Floats, Ints

_STARTS, _MOST_STEPS = 3, 100
# A step must raise the mean log likelihood by this much.
_SETTLED = 1e-3
# Added to each variance, as a share of the columns' mean variance.
_FLOOR = 1e-6
# Smaller shares would end as subnormal numbers, which processors multiply very slowly.
_LEAST_LOG_SHARE = -200.0
_CELLS_IN_A_BAND = 2**16
_WORK_IN_A_PART, _MOST_PARTS = 2**24, 8


def fit_gaussians(X: Floats, k: int, rng: np.random.Generator) -> Gaussians:
    """The likeliest of the mixtures that EM reaches from a few k-means partitions."""
    n, d = X.shape
    middle, unit = X.mean(axis=0), np.sqrt(X.var(axis=0).mean()) or 1
    # [column, row]. With a last column of ones, products hold the counts and the sums too.
    rows = np.ones((d + 1, n))
    np.subtract(X.T, middle[:, None], out=rows[:d])
    rows[:d] /= unit
    with one_blas_thread():
        _, best = max((_climb(rows, start, k) for start in _starts(X, k, rng)), key=itemgetter(0))
    return Gaussians(middle + unit * best.means, best.whitenings / unit, best.offsets)


def _starts(X: Floats, k: int, rng: np.random.Generator) -> Iterator[Ints]:
    """A partition that is found twice would only climb to the same mixture."""
    seen: list[float] = []
    for _ in range(_STARTS):
        (fit,) = fit_partitions(X, [k], draw_chances(rng, 1, k))
        if not any(isclose(fit.wss, wss, rel_tol=1e-9) for wss in seen):
            seen.append(fit.wss)
            yield fit.labels


def _climb(rows: Floats, start: Ints, k: int) -> tuple[float, Gaussians]:
    """The mean log likelihood, less a constant, and the bells."""
    width, n = rows.shape
    members = (rows[:, start == cluster] for cluster in range(k))
    bells, likelihood = _bells(np.array([own @ own.T for own in members])), -np.inf
    parts = np.array_split(rows, min(1 + n * k * width**2 // _WORK_IN_A_PART, _MOST_PARTS), axis=1)
    for _ in range(_MOST_STEPS):
        totals, moments = zip(*each(partial(_expect, bells), parts), strict=True)
        before, likelihood = likelihood, sum(totals) / n
        bells = _bells(reduce(np.add, moments))
        if abs(likelihood - before) < _SETTLED:
            break
    return likelihood, bells


def _expect(bells: Gaussians, rows: Floats) -> tuple[float, Floats]:
    """These rows' log likelihood, and each bell's share of the products of their columns."""
    k, (width, n) = bells.k, rows.shape
    turns = bells.whitenings.transpose(0, 2, 1)
    whitening = np.concatenate([turns, -turns @ bells.means[:, :, None]], axis=2).reshape(-1, width)
    total, moments = 0.0, np.zeros((k * width, width))
    step = max(_CELLS_IN_A_BAND // (k * width), 256)
    for first in range(0, n, step):
        checkpoint()
        band = np.ascontiguousarray(rows[:, first : first + step])
        white = (whitening @ band).reshape(k, width - 1, -1)
        densities = bells.offsets[:, None] - np.einsum("kdn,kdn->kn", white, white) / 2
        highest = densities.max(axis=0)
        shares = np.exp(np.maximum(densities - highest, _LEAST_LOG_SHARE))
        shares /= (sums := shares.sum(axis=0))
        total += float((np.log(sums) + highest).sum())
        moments += (shares[:, None] * band).reshape(k * width, -1) @ band.T
    return total, moments.reshape(k, width, width)


def _bells(moments: Floats) -> Gaussians:
    # A bell that has lost all its rows keeps a weight too small to win any.
    sizes = moments[:, -1, -1] + 1e-15
    means = moments[:, -1, :-1] / sizes[:, None]
    covariances = moments[:, :-1, :-1] / sizes[:, None, None] - means[:, :, None] * means[:, None]
    roots = np.linalg.cholesky(covariances + _FLOOR * np.eye(means.shape[1]))
    offsets = np.log(sizes / sizes.sum()) - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
    return Gaussians(means, np.linalg.inv(roots).transpose(0, 2, 1), offsets)
