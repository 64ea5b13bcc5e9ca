"""Mixtures of bells, fitted by expectation and maximisation from a given start."""

from collections.abc import Callable
from functools import cached_property
from math import lgamma, log, pi
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from clustervet.clustering.rules import AnyRule, Gaussians, Linear
from clustervet.compute.parallel import checkpoint
from clustervet.types import Floats, Ints

# The bells are all one sphere, or all one ellipsoid, or each has its own.
Shape: TypeAlias = Literal["round", "shared", "own"]
SHAPES: tuple[Shape, ...] = ("round", "shared", "own")

# Bells with their own shapes have Student's tails, so that a few far rows do not claim one.
_FREEDOM = 8
# Such a shape is averaged with the shared one, which counts for this many rows to a column.
_PRIOR_ROWS = 2
_RIDGE = 2e-3
# Longer fits gain likelihood by shaping bells to a group's skew, and follow groups no better.
_MOST_STEPS = {"round": 20, "shared": 30, "own": 8}
_SETTLED = {"round": 5e-4, "shared": 2e-4, "own": 1e-3}


class Mixture(NamedTuple):
    """The `rule` gives the `labels`. `likelihood` is its logarithm, over all rows."""

    labels: Ints
    rule: AnyRule
    shape: Shape
    likelihood: float
    parameters: float

    def merit(self, caution: float = 1.0) -> float:
        """Half the Bayesian information criterion, higher if better. `caution` scales its fine."""
        return self.likelihood - caution * self.parameters * log(len(self.labels)) / 2


def bic(bells: Gaussians, X: Floats) -> float:
    """−2 ln L + p ln n for Gaussian bells that each have their own covariance. Lower is better."""
    n, d = X.shape
    densities = bells.from_costs(X, lambda costs: np.logaddexp.reduce(-costs, axis=1))
    # A rule's offsets are only known up to a constant: the bells' weights must add up to 1.
    densities -= np.logaddexp.reduce(bells.offsets - np.linalg.slogdet(bells.whitenings)[1])
    parameters = bells.k * (1 + d + d * (d + 1) / 2) - 1
    return float(n * d * log(2 * pi) - 2 * densities.sum() + parameters * log(n))


class _Step(NamedTuple):
    """Log densities, bells × rows, less a `constant` for all; and how much each row `pulls`."""

    densities: Floats
    constant: float
    pulls: Floats | float
    rule: Callable[[], AnyRule]


class Bells:
    """Fits mixtures to the centred rows `X`.

    Every bell is at least as wide as the covariance `floor`, and is scored as if the rows were
    blurred by it, so that none gains by shrinking onto a column's tied values.
    """

    def __init__(self, X: Floats, floor: Floats) -> None:
        self._X, self._floor = X, floor
        self._scatter = X.T @ X + len(X) * floor
        self._least = 1e-9 * max(X.var(), 1e-200) * np.eye(X.shape[1])

    def fit(self, start: Ints, shape: Shape) -> Mixture:
        n, d = self._X.shape
        shares = (np.unique(start)[:, None] == start).astype(float)
        weights, before, k = shares, -np.inf, len(shares)
        for _ in range(_MOST_STEPS[shape]):
            checkpoint()
            sizes = shares.sum(axis=1) + 1e-9
            step = (
                self._own(sizes, weights) if shape == "own" else self._alike(sizes, shares, shape)
            )
            highest = step.densities.max(axis=0)
            shares = np.exp(step.densities - highest)
            shares /= (totals := shares.sum(axis=0))
            weights = shares * step.pulls
            likelihood = float((np.log(totals) + highest).sum() + step.constant)
            if abs(likelihood - before) < _SETTLED[shape] * n:
                break
            before = likelihood
        ellipsoid = d * (d + 1) / 2
        parameters = k * (d + 1) + {"round": 1, "shared": ellipsoid, "own": k * ellipsoid}[shape]
        return Mixture(step.densities.argmax(axis=0), step.rule(), shape, likelihood, parameters)

    def _steadied(self, covariance: Floats) -> Floats:
        return covariance + np.diag(_RIDGE * covariance.diagonal()) + self._least

    def _alike(self, sizes: Floats, shares: Floats, shape: Shape) -> _Step:
        n, d = self._X.shape
        means = shares @ self._X / sizes[:, None]
        covariance = self._steadied((self._scatter - (means.T * sizes) @ means) / n)
        if shape == "round":
            covariance = np.eye(d) * covariance.trace() / d
        precision = np.linalg.inv(covariance)
        slopes = means @ precision
        offsets = np.log(sizes / n) - (means * slopes).sum(axis=1) / 2
        volume = np.linalg.slogdet(covariance)[1] + d * log(2 * pi)
        constant = -((precision * self._scatter).sum() + n * volume) / 2
        densities = slopes @ self._X.T + offsets[:, None]
        return _Step(densities, constant, 1.0, lambda: Linear(np.zeros(d), slopes.T, offsets))

    @cached_property
    def _products(self) -> tuple[Floats, Ints, Ints]:
        """Each row's products of two of its cells and 1: then every step is two matrix products."""
        rows = np.vstack([self._X.T, np.ones(len(self._X))])
        first, second = np.triu_indices(len(rows))
        return rows[first] * rows[second], first, second

    def _own(self, sizes: Floats, weights: Floats) -> _Step:
        (n, d), (products, i, j) = self._X.shape, self._products
        moments = np.empty((len(sizes), d + 1, d + 1))
        moments[:, i, j] = moments[:, j, i] = weights @ products.T
        sums, totals = moments[:, d, :d], moments[:, d, d:] + 1e-9
        means = sums / totals
        scatters = moments[:, :d, :d] - sums[:, :, None] * means[:, None]
        scatters += sizes[:, None, None] * self._floor
        prior = _PRIOR_ROWS * d
        shapes = scatters + prior * self._steadied(scatters.sum(axis=0) / n)
        precisions = np.linalg.inv(shapes / (sizes + prior)[:, None, None])
        slopes = (precisions @ means[:, :, None])[:, :, 0]
        moments[:, :d, :d], moments[:, :d, d] = precisions, -slopes
        moments[:, d, d] = (slopes * means).sum(axis=1) + (precisions * self._floor).sum(
            axis=(1, 2)
        )
        squares = np.maximum((moments[:, i, j] * np.where(i == j, 1, 2)) @ products, 0)
        offsets = np.log(sizes / n) + np.linalg.slogdet(precisions)[1] / 2
        densities = offsets[:, None] - (_FREEDOM + d) / 2 * np.log1p(squares / _FREEDOM)
        constant = lgamma((_FREEDOM + d) / 2) - lgamma(_FREEDOM / 2) - d / 2 * log(_FREEDOM * pi)

        def rule() -> Gaussians:
            return Gaussians(means, np.linalg.cholesky(precisions), offsets, _FREEDOM)

        return _Step(densities, n * constant, (_FREEDOM + d) / (_FREEDOM + squares), rule)
