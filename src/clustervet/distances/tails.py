"""How heavy a cluster's tails can be, in any direction: what narrows the bounds of `bounds`.

There, D − E[D] is a linear form w·z of z = (v, |v|² − E|v|²). Whiten z, and let q be the products
of its entries. Then (w·z)² is a linear form of q whose length is Var[D], so its variance is at
most Var[D]² times the largest eigenvalue of the covariance of q. That is the cluster's *excess*.
"""

import numpy as np

from clustervet.distances.base import Space
from clustervet.distances.bounds import RIDGE, standard_rows
from clustervet.distances.groups import Groups
from clustervet.distances.moments import ClusterMoments
from clustervet.types import Floats

# In fewer columns, distances vary too much for these moments to tell.
_LEAST_COLUMNS = 8
_MOST_SUMS = 2**23
_ROWS_AT_A_TIME = 1024


def tail_work(columns: int, k: int, rows: int) -> float:
    """In pairs of rows. Infinite where the excess would be useless, or too large to hold."""
    products = (columns + 1) * (columns + 2) // 2
    if columns < _LEAST_COLUMNS or k * products**2 > _MOST_SUMS:
        return np.inf
    return rows * (products**2 / 32 + 3 * products) + k * products**3 / 4


def product_sums(
    space: Space, groups: Groups, moments: ClusterMoments, covariances: Floats
) -> Floats:
    """These rows' share of each cluster's covariance of q."""
    variances, axes = np.linalg.eigh(covariances)
    variances = variances.clip(0)
    whitenings = axes / np.sqrt(variances + RIDGE)[:, None]
    first, second = np.triu_indices(covariances.shape[1])
    sums = np.zeros((len(covariances), len(first), len(first)))
    for cluster, rows, roots in standard_rows(space, groups, moments, _ROWS_AT_A_TIME):
        z = whitenings[cluster].T @ rows.T
        q = z[first] * (z * (np.sqrt(2) * roots))[second]
        # A product stands for both orders of its entries. Squares are measured from their means.
        means = variances[cluster] / (variances[cluster] + RIDGE)
        q[first == second] = (z * z - means[:, None]) * roots
        sums[cluster] += q @ q.T
    return sums


def excesses(sums: Floats) -> Floats:
    return np.asarray(np.linalg.eigvalsh(sums)[:, -1].clip(0))
