"""Missing cells, filled from the rest of their row.

The rows are modelled as a few normal groups that share one covariance of low rank, a mixture of
factor analysers. A row goes to its likeliest group, and is filled by regression within it. An
average over the groups would put doubtful rows between them, where they would be a group too.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clustervet.types import Array, Floats, Ints

_MOST_GROUPS = 24
# Smaller groups would give their rows away in a saved model.
_FEWEST_ROWS = 5
_MOST_FACTORS = 4
_FIRST_STEPS = 5
_STEPS_PER_MERGE = 2
# Least shares of a column's variance left to chance. Without them, the groups would be spent on
# the values of discrete columns, which they can fit exactly.
_LEAST_NOISE = 1e-3
_LEAST_DISCRETE_NOISE = 0.3
# This share of the cells at each end does not widen the range, so a mistyped one cannot.
_TAIL = 0.005
_CELLS_AT_ONCE = 2**19


@dataclass(frozen=True, eq=False)
class Mixture:
    """`centers` are groups × features, `loadings` features × factors, `noise` the variance left."""

    log_shares: Floats
    centers: Floats
    loadings: Floats
    noise: Floats


@dataclass(frozen=True, eq=False)
class Filler:
    """A `mixture` of the features less `center`, over `spread`, and held from `low` to `high`."""

    mixture: Mixture
    center: Floats
    spread: Floats
    low: Floats
    high: Floats

    def guesses(self, X: Floats) -> Floats:
        """What each cell of `X` would be, going by the cells of its row that are not NaN."""
        mixture, bands = self.mixture, []
        size = max(X.shape[1], len(mixture.centers) * _MOST_FACTORS)
        for band in np.array_split(X, len(X) * size // _CELLS_AT_ONCE + 1):
            scores = np.clip((band - self.center) / self.spread, self.low, self.high)
            placed = _place(mixture, np.nan_to_num(scores), ~np.isnan(scores))
            bands.append(np.clip(_expected(mixture, placed), self.low, self.high))
        return np.concatenate(bands) * self.spread + self.center


class _Placed(NamedTuple):
    """Each row's group and factors, the covariance of these, and the log-likelihood of it all."""

    groups: Ints
    factors: Floats
    doubt: Floats
    likelihood: float


def fit_filler(X: Floats, discrete: Array) -> Filler:
    """From a sample of the features with its gaps. `discrete` marks those of few values."""
    seen = ~np.isnan(X)
    ordered, counts, places = np.sort(X, axis=0), seen.sum(axis=0), np.arange(X.shape[1])
    tails = np.ceil(_TAIL * counts).astype(int) * (counts > 2 * _FEWEST_ROWS)
    low, high = np.nan_to_num([ordered[tails, places], ordered[counts - 1 - tails, places]])
    X = np.where(seen, np.clip(X, low, high), 0)
    center = X.sum(axis=0) / np.maximum(counts, 1)
    scores = (X - center) * seen
    # In units of the range, squares neither overflow nor vanish.
    span = np.where(high > low, high - low, 1)
    spread = span * np.sqrt(((scores / span) ** 2).sum(axis=0) / np.maximum(counts, 1))
    spread[high == low] = 1
    least = np.where(discrete, _LEAST_DISCRETE_NOISE, _LEAST_NOISE)
    # One row of the mask stands for all of a complete sample, which spares most of the work.
    mixture = _best_mixture(scores / spread, seen[:1] if seen.all() else seen, least)
    return Filler(mixture, center, spread, (low - center) / spread, (high - center) / spread)


def _best_mixture(scores: Floats, seen: Array, least: Floats) -> Mixture:
    """Start from too many groups, merge them down, and keep the mixture with the best BIC."""
    rows, width = scores.shape

    def fitted(mixture: Mixture, steps: int) -> tuple[float, Mixture, _Placed]:
        placed = _place(mixture, scores, seen)
        for _ in range(steps):
            mixture = _refit(mixture, placed, scores, seen, least)
            placed = _place(mixture, scores, seen)
        penalty = len(mixture.centers) * (width + 1) * math.log(rows) / 2
        return placed.likelihood - penalty, mixture, placed

    best, mixture, placed = fitted(_start(scores, np.zeros(rows, int), least), _FIRST_STEPS)
    chosen, most = mixture, min(_MOST_GROUPS, rows // (2 * _FEWEST_ROWS))
    if most < 2:
        return chosen
    whole = np.where(seen, scores, _expected(mixture, placed))
    mixture, steps = _start(whole, _cells(whole, most), least), _FIRST_STEPS
    while len(mixture.centers) > 1:
        merit, mixture, _ = fitted(mixture, steps)
        if merit > best:
            best, chosen = merit, mixture
        steps = _STEPS_PER_MERGE
        for _ in range(min(len(mixture.centers) - 1, 1 + len(mixture.centers) // 8)):
            mixture = _merge_closest(mixture)
    return chosen


def _cells(scores: Floats, count: int) -> Ints:
    """Each row's nearest of `count` seeds, which are drawn as in k-means++."""
    rng = np.random.default_rng(0)
    cells, nearest = np.zeros(len(scores), int), ((scores - scores[0]) ** 2).sum(axis=1)
    for cell in range(1, count):
        if not nearest.any():
            break
        seed = scores[rng.choice(len(scores), p=nearest / nearest.sum())]
        squares = ((scores - seed) ** 2).sum(axis=1)
        cells[squares < nearest] = cell
        nearest = np.minimum(nearest, squares)
    return cells


def _start(scores: Floats, groups: Ints, least: Floats) -> Mixture:
    members = groups == np.unique(groups)[:, None]
    sizes = members.sum(axis=1)
    centers = members @ scores / sizes[:, None]
    rest = scores - members.T @ centers
    _, lengths, axes = np.linalg.svd(rest, full_matrices=False)
    factors = min(_MOST_FACTORS, (scores.shape[1] + 1) // 2)
    # Half of the variance along each axis, so that either part can grow.
    loadings = axes[:factors].T * lengths[:factors] / math.sqrt(2 * len(scores))
    noise = np.maximum(rest.var(axis=0) - (loadings**2).sum(axis=1), least)
    return Mixture(np.log(sizes / len(scores)), centers, loadings, noise)


def _place(mixture: Mixture, scores: Floats, seen: Array) -> _Placed:
    """`scores` are 0 where not `seen`. Woodbury's identity keeps the matrices factors × factors."""
    centers, loadings = mixture.centers, mixture.loadings
    count, factors = len(centers), loadings.shape[1]
    weights, weighted = seen / mixture.noise, scores / mixture.noise
    precision = np.eye(factors) + (weights @ _outer(loadings)).reshape(-1, factors, factors)
    doubt = np.asarray(np.linalg.inv(precision), np.float64)
    at_centers = weights @ (centers.T[:, :, None] * loadings[:, None]).reshape(len(loadings), -1)
    pulls = (weighted @ loadings)[:, None] - at_centers.reshape(-1, count, factors)
    found = pulls @ doubt
    fits = mixture.log_shares + weighted @ centers.T - weights @ centers.T**2 / 2
    fits += np.einsum("ikf,ikf->ik", pulls, found) / 2
    groups, rows = fits.argmax(axis=1), np.arange(len(scores))
    volume = np.linalg.slogdet(precision)[1] + seen @ np.log(mixture.noise)
    common = (weighted * scores).sum() + volume.mean() * len(scores)
    return _Placed(groups, found[rows, groups], doubt, fits[rows, groups].sum() - common / 2)


def _expected(mixture: Mixture, placed: _Placed) -> Floats:
    expected: Floats = mixture.centers[placed.groups] + placed.factors @ mixture.loadings.T
    return expected


def _refit(
    mixture: Mixture, placed: _Placed, scores: Floats, seen: Array, least: Floats
) -> Mixture:
    """One step of EM on the cells that are seen, with each row wholly in its group."""
    mask, factors = np.broadcast_to(seen, scores.shape).astype(float), placed.factors
    members = (placed.groups == np.arange(len(mixture.centers))[:, None]).astype(float)
    sizes, counts = members.sum(axis=1), members @ mask
    sums = members @ (scores - mask * (factors @ mixture.loadings.T))
    centers = sums / np.maximum(counts, _FEWEST_ROWS)
    rest = scores - mask * centers[placed.groups]
    shape = (-1, factors.shape[1], factors.shape[1])
    doubts = np.broadcast_to(placed.doubt, (len(scores), *shape[1:])).reshape(len(scores), -1)
    squares = (mask.T @ (_outer(factors) + doubts)).reshape(shape) + np.eye(factors.shape[1])
    products = rest.T @ factors
    loadings = np.linalg.solve(squares, products[:, :, None])[:, :, 0]
    left = (rest**2).sum(axis=0) - (loadings * products).sum(axis=1)
    noise = np.maximum(left / np.maximum(counts.sum(axis=0), 1), least)
    kept = sizes >= min(_FEWEST_ROWS, sizes.max())
    return Mixture(np.log(sizes[kept] / len(scores)), centers[kept], loadings, noise)


def _merge_closest(mixture: Mixture) -> Mixture:
    """By Ward's criterion, in units of the noise."""
    shares, centers = np.exp(mixture.log_shares), mixture.centers.copy()
    products = centers / mixture.noise @ centers.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    costs = squares / (1 / shares[:, None] + 1 / shares)
    np.fill_diagonal(costs, np.inf)
    pair = list(divmod(int(costs.argmin()), len(costs)))
    centers[pair] = np.average(centers[pair], axis=0, weights=shares[pair])
    shares[pair] = shares[pair].sum()
    kept = np.arange(len(shares)) != pair[1]
    return replace(mixture, log_shares=np.log(shares[kept]), centers=centers[kept])


def _outer(rows: Floats) -> Floats:
    return (rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)
