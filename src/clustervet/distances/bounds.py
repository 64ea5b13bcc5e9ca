"""Which clusters can be a row's nearest, by bounds on its mean Euclidean distance to each.

Let D be the squared distance from x to a random row of a cluster with mean μ. Then

    max(|x − μ|, E[D] / √(E[D] + Var[D] / E[D]))  ≤  E[√D]  ≤  √E[D],

by the inequalities of Jensen and Hölder. With u = x − μ and v = y − μ, D = |u|² − 2u·v + |v|²,
so E[D] and Var[D] need only the mean and the covariance of (v, |v|²).

Where `tails` has bounded the higher moments of t = D / E[D] − 1, the gap closes further, by

    1 + t/2 − 0.129t² − 0.371t⁴  ≤  √(1 + t)  ≤  1 + t/2 − t²/8 + t³/16.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustervet.compute.compiled import kernel
from clustervet.compute.parallel import checkpoint
from clustervet.distances.base import Space
from clustervet.distances.groups import Groups
from clustervet.distances.moments import ClusterMoments
from clustervet.types import Array, Floats, Ints

# Far more than rounding can move a bound, and than the error of the sums that follow.
_SLACK = 1 + 1e-5
# Added to each variance before whitening, since some may be 0.
RIDGE = 1e-6
_MOST_COVARIANCES = 2**24
_CELLS_AT_A_TIME = 2**18


def covariances_pay(rows: int, columns: int, k: int) -> bool:
    """Whether they fit in memory, and cost little beside the pairs that they may save."""
    return rows >= 64 * columns and k * (columns + 1) ** 2 <= min(_MOST_COVARIANCES, rows**2 / 128)


def standard_rows(
    space: Space, groups: Groups, moments: ClusterMoments, step: int
) -> Iterator[tuple[int, Floats, Floats]]:
    """In pieces: a cluster, (v, |v|² − 1) in units of its spread, and the roots of their shares."""
    order, starts = groups.cells()
    for members in np.split(order, starts[1:]):
        cluster = int(groups.codes[0, members[0]])
        if cluster >= len(moments.sizes) or not moments.scatter[cluster] > 0:
            continue
        unit = np.sqrt(moments.scatter[cluster] / moments.sizes[cluster])
        members = members[groups.weights[members] > 0]
        for rows in np.split(members, range(step, len(members), step)):
            checkpoint()
            v = _from_mean(space.data[rows], moments, cluster) / unit
            roots = np.sqrt(groups.weights[rows] / moments.sizes[cluster])
            yield cluster, np.column_stack([v, np.einsum("ij,ij->i", v, v) - 1]), roots


def covariance_sums(space: Space, groups: Groups, moments: ClusterMoments) -> Floats:
    """These rows' share of each cluster's covariance of its `standard_rows`."""
    k, columns = moments.anchors.shape
    sums, step = np.zeros((k, columns + 1, columns + 1)), max(_CELLS_AT_A_TIME // columns, 256)
    for cluster, rows, roots in standard_rows(space, groups, moments, step):
        rows *= roots[:, None]
        sums[cluster] += rows.T @ rows
    return sums


def _from_mean(rows: Floats, moments: ClusterMoments, cluster: int) -> Floats:
    return np.asarray(rows - moments.anchors[cluster] - moments.offsets[cluster])


@dataclass(frozen=True, eq=False)
class Bounds:
    moments: ClusterMoments
    covariances: Floats | None
    variances: Floats  # E|v|²
    # In units of the cluster's spread, the deviation of D is at most slope × |u| + floor.
    slopes: Floats
    floors: Floats
    # The clusters with so many rows that the exact Var[D] costs little beside their pairs.
    is_large: Array
    excesses: Floats | None = None

    @classmethod
    def of(cls, moments: ClusterMoments, covariances: Floats | None, counts: Ints) -> "Bounds":
        variances = moments.scatter / np.where(moments.sizes > 0, moments.sizes, 1)
        if covariances is None:
            unknown = np.full(len(variances), np.inf)
            return cls(moments, None, variances, unknown, unknown, np.zeros(len(counts), bool))
        slopes = 2 * np.sqrt(np.linalg.eigvalsh(covariances[:, :-1, :-1])[:, -1])
        is_large = (counts >= 16 * covariances.shape[1] + 256) & (variances > 0)
        floors = np.sqrt(covariances[:, -1, -1])
        return cls(moments, covariances, variances, slopes, floors, is_large)

    def wanted(self, targets: Space, groups: Groups) -> Array:
        """[cluster, target]: each target's own cluster, and all that may be its nearest other."""
        squares = np.ascontiguousarray(self.moments.sums(targets, groups))
        wanted, limits = np.zeros(squares.shape, bool), np.full(targets.n, np.inf)
        codes, sizes = groups.codes[0], self.moments.sizes
        _rule_out(squares, codes, sizes, self.variances, self.slopes, self.floors, limits, wanted)
        if self.covariances is not None:
            undecided, floors = wanted & (wanted.sum(axis=0) > 1), []
            for cluster in np.flatnonzero(undecided.any(axis=1) & self.is_large).tolist():
                rows = np.flatnonzero(undecided[cluster])
                low, high = self._narrowed(targets.data[rows], cluster, self.covariances[cluster])
                limits[rows] = np.fmin(limits[rows], high * _SLACK)
                floors.append((cluster, rows, low))
            for cluster, rows, low in floors:
                wanted[cluster, rows[low > limits[rows]]] = False
        clustered = np.flatnonzero(codes < len(sizes))
        wanted[codes[clustered], clustered] = True
        return wanted

    def _narrowed(self, rows: Floats, cluster: int, covariance: Floats) -> tuple[Floats, Floats]:
        """The squares of both bounds. NaN, which rules nothing out, where powers overflow."""
        with np.errstate(over="ignore", invalid="ignore"):
            u = _from_mean(rows, self.moments, cluster) / np.sqrt(self.variances[cluster])
            mean = np.einsum("ij,ij->i", u, u) + 1
            variance = 4 * np.einsum("ij,ij->i", u @ covariance[:-1, :-1], u)
            variance += covariance[-1, -1] - 4 * (u @ covariance[-1, :-1])
            second = np.abs(variance) / mean / mean  # E[t²]
            low, high = 1 / (1 + second), np.ones(len(rows))
            if self.excesses is not None:
                swing = self.excesses[cluster] * (second + 4 * RIDGE / mean) ** 2  # ≥ Var[t²]
                least = 1 - 0.129 * second - 0.371 * (swing + second**2)
                low = np.maximum(low, least.clip(0) ** 2)
                high = np.minimum(high, (1 - second / 8 + np.sqrt(swing * second) / 16) ** 2)
            square = np.where(np.isfinite(second), self.variances[cluster] * mean, np.nan)
            return square * low, square * high


@kernel
def _rule_out(
    squares: Floats,
    codes: Ints,
    sizes: Floats,
    variances: Floats,
    slopes: Floats,
    floors: Floats,
    limits: Floats,
    wanted: Array,
) -> None:
    """`squares` are size × E[D]. `limits` become the least E[D] of the other clusters."""
    for cluster in range(len(sizes)):
        for row in range(len(codes)):
            # A cluster with no weight gives 0 / 0, which fails every comparison.
            squares[cluster, row] /= sizes[cluster]
            limit = squares[cluster, row] * _SLACK
            if codes[row] != cluster and limit < limits[row]:
                limits[row] = limit
    for cluster in range(len(sizes)):
        variance = variances[cluster]
        for row in range(len(codes)):
            mean = squares[cluster, row]
            apart = mean - variance - 1e-12 * mean
            if apart <= limits[row] and codes[row] != cluster and codes[row] < len(sizes):
                reach = np.sqrt(abs(apart) / variance + 1e-11)
                deviation = (slopes[cluster] * reach + floors[cluster]) * (variance / mean)
                wanted[cluster, row] = not mean / (1 + deviation**2) > limits[row]
