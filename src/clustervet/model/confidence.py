"""From a rule's costs to the chance that a row is in the right cluster."""

import numpy as np

from clustervet.clustering.rule_fitting import discriminant
from clustervet.clustering.rules import Gaussians, Linear, Nearest, Rule
from clustervet.compute.parallel import one_blas_thread
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Floats, Ints

_MOST_ROWS, _MOST_CELLS = 4_000, 1_000_000
# A mixture's costs are log odds already, if it had this many rows for each cell of a covariance.
_ROWS_PER_COVARIANCE = 10
# Hard labels cut off the bells' overlapping tails, and these steps of EM put them back.
_STEPS = 20
# A row this many times farther from its centre than most would widen every bell.
_FAR = 10
# Clusters are no bells if a row's neighbours name its cluster wrongly this much less often.
_NEIGHBORS, _CURVED = 10, 0.2
# Where no row is in doubt, the typical one gets these log odds.
_SUREST = 50.0


def chances(costs: Floats, temperature: float) -> Floats:
    """Each row's chance of each cluster."""
    # NumPy is slow along a short last axis, unless the cells lie column by column.
    costs = np.asfortranarray(costs) if costs.shape[1] < 32 else costs
    odds = np.exp((costs.min(axis=1, keepdims=True) - costs) / temperature)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def fit_temperature(rule: Rule, points: Floats, X: Floats, codes: Ints) -> float:
    """The temperature at which the rule expects to misplace as many rows as it does.

    The same rows are given as the rule's `points` and as features, `X`.
    """
    amply_fitted = len(points) >= _ROWS_PER_COVARIANCE * rule.k * rule.width**2
    if rule.k == 1 or (isinstance(rule, Gaussians) and amply_fitted):
        return 1.0
    some = slice(None, None, 1 + len(points) // min(_MOST_ROWS, _MOST_CELLS // rule.k + 2))
    costs = rule.from_costs(points[some], np.asarray)
    lead = float(np.median(np.diff(np.partition(costs, 1)[:, :2])))
    if not lead > 0:
        return 1.0
    straight = not isinstance(rule, Nearest) or rule.metric == "sqeuclidean"
    with one_blas_thread():
        right = _share_right(rule, (points if straight else X)[some], codes[some], costs)
    low, high = lead / _SUREST, lead * _SUREST
    while high > 1.01 * low:
        middle = low * (high / low) ** 0.5
        too_sure = chances(costs, middle).max(axis=1).mean() > right
        low, high = (middle, high) if too_sure else (low, middle)
    return low


def _share_right(rule: Rule, X: Floats, codes: Ints, costs: Floats) -> float:
    """The share of rows that the rule gives to the bell that they came from."""
    given, own = costs.argmin(axis=1), np.unique(codes, return_inverse=True)[1]
    in_cells = isinstance(rule, Nearest) and len(rule.points) > rule.k
    centers = isinstance(rule, Nearest) and rule.metric == "sqeuclidean" and not in_cells
    if not centers and not isinstance(rule, Linear):
        costs = discriminant(X, own).costs(X)
    if in_cells:
        neighbors = nearest_neighbors(X, min(_NEIGHBORS, len(X) - 1))[1]
        mixed = float(np.mean(codes[neighbors] != codes[:, None]))
        if mixed <= _CURVED * np.mean(costs.argmin(axis=1) != own):
            return 1 - mixed
    # Linear costs hold all that tells the bells apart, in fewer columns than a wide table has.
    X = X if X.shape[1] < rule.k else costs - costs.mean(axis=1, keepdims=True)
    posterior = _bells(X, 1.0 * (codes[:, None] == np.arange(rule.k)))
    return float(posterior[np.arange(len(given)), given].mean())


def _bells(X: Floats, posterior: Floats) -> Floats:
    """Each row's chance of each of some bells of one shape, fitted by EM from `posterior`."""
    X = (X - np.median(X, axis=0)) / (np.ptp(X, axis=0).max() or 1)
    lengths = np.linalg.norm(X - posterior @ _centers(X, posterior), axis=1)
    usual = lengths <= _FAR * np.quantile(lengths, 0.9)
    rows = X[usual]
    squares = rows.T @ rows
    # Costs that add up to 0 leave a direction in which nothing varies.
    ridge = (1e-9 * np.trace(squares) or 1) * np.eye(X.shape[1])
    for _ in range(_STEPS):
        sizes, centers = posterior[usual].sum(axis=0), _centers(rows, posterior[usual])
        within = squares - (centers.T * sizes) @ centers + ridge
        weights = np.linalg.solve(within / len(rows), centers.T)
        offsets = np.log(sizes + 1e-300) - (centers.T * weights).sum(axis=0) / 2
        posterior = chances(-(X @ weights + offsets), 1)
    return posterior


def _centers(X: Floats, posterior: Floats) -> Floats:
    return np.asarray(posterior.T @ X / (posterior.sum(axis=0)[:, None] + 1e-300))
