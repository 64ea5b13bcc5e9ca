"""Rows strewn thinly around and between the groups, too many to be outliers and still no group."""

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Array, Floats
from clustervet.valleys.bends import hollowness
from clustervet.valleys.lines import valley_along
from clustervet.valleys.search import find_pieces
from clustervet.valleys.thresholds import (
    CLEAR,
    FEWEST_TO_BE_SURE,
    MOST_SCATTERED,
    SCATTER_HOLLOWNESS,
    SCATTER_REACH,
    SMALLEST_GROUP,
    SPARSER,
    WITHIN,
)
from clustervet.valleys.views import leading_axes

_MOST_PROBES = 1000


def scattered_rows(smooth: Floats, rng: np.random.Generator) -> Array:
    """Rows that are a step sparser than the rest, and fill the space in which the rest lie."""
    scattered = np.zeros(len(smooth), bool)
    if not smooth.size or len(smooth) < FEWEST_TO_BE_SURE:
        return scattered
    X = smooth @ leading_axes(smooth)
    step = 1 + len(X) // _MOST_PROBES
    if (limit := _sparse_from(_spacing(X, X[::step]))) is None:
        return scattered
    is_sparse = _spacing(X, X) > limit
    sparse, dense = np.flatnonzero(is_sparse), X[~is_sparse][::step]
    for piece in find_pieces(X[sparse], rng)[0]:
        rows = sparse[piece.rows]
        scattered[rows] = len(rows) > SMALLEST_GROUP and _surrounds(X[rows], dense)
    return scattered


def _spacing(X: Floats, probes: Floats) -> Floats:
    return nearest_neighbors(X, SMALLEST_GROUP, queries=probes)[0][:, -1]


def _sparse_from(spacings: Floats) -> float | None:
    """The spacing that divides sparse rows from dense. Tails thin out evenly, and have none."""
    logs = np.sort(np.log(spacings + 1e-300))
    counts = np.arange(1, len(logs))
    # Otsu's threshold.
    variances = np.cumsum(logs - logs.mean())[:-1] ** 2 / (counts * counts[::-1])
    dense = int(variances.argmax()) + 1
    if np.median(logs[dense:]) - np.median(logs[:dense]) < np.log(SPARSER):
        return None
    if 1 - dense / len(logs) > MOST_SCATTERED or valley_along(logs, dense).evidence < CLEAR:
        return None
    return float(np.exp(logs[dense - 1]))


def _surrounds(sparse: Floats, dense: Floats) -> bool:
    """Whether most dense rows lie among the sparse: not beside them, nor within a ring of them."""
    # Medians, or a dense group's tail would draw a diffuse group beside it around them both.
    center = np.median(sparse, axis=0)
    lines, probes = dense - center, sparse[:: 1 + len(sparse) // _MOST_PROBES] - center
    spreads = np.median(np.abs(lines @ probes.T), axis=1)
    within = (lines**2).sum(axis=1) <= WITHIN * spreads
    reached = _spacing(sparse, dense) <= SCATTER_REACH * np.median(_spacing(sparse, sparse))
    return bool(np.median(within & reached)) and hollowness(sparse) < SCATTER_HOLLOWNESS
