"""Each row's sum of distances to each cluster, by the cheapest exact route for the metric."""

from typing import Any, TypeVar

import numpy as np

from clustervet.compute.parallel import distribute
from clustervet.distances import manhattan
from clustervet.distances.base import Space
from clustervet.distances.groups import Groups
from clustervet.distances.moments import ClusterMoments, has_moments
from clustervet.distances.points import ScipyPoints
from clustervet.distances.precomputed import Precomputed
from clustervet.distances.sparse import SparsePoints
from clustervet.distances.tiles import Finish, Sources, sum_tiles
from clustervet.types import Floats, Ints

Outcome = TypeVar("Outcome")

_MOST_TRIANGLE_SUMS = 2**20
_MOST_CONDENSED_ROWS = 1000


def needs_pairs(space: Space, k: int) -> bool:
    """Whether the sums take time in n²."""
    return not (has_moments(space) or _is_sparse_cosine(space) or manhattan.can_sweep(space, k))


def _is_sparse_cosine(space: Space) -> bool:
    return isinstance(space, SparsePoints) and space.metric == "cosine"


def cluster_sums(
    space: Space, groups: Groups, finish: Finish[Outcome], label: str | None = None
) -> list[tuple[Ints, Outcome]]:
    """Finish the sums of all rows, in pieces: (their rows, the outcome)."""
    if (stored := _as_triangle(space, groups)) is not None:
        rows = np.arange(space.n)
        return [(rows, finish(stored.sums(groups), rows))]
    if needs_pairs(space, groups.k):
        return sum_tiles(Sources.sort(space, groups), finish, label=label)[0]
    if manhattan.can_sweep(space, groups.k):
        rows = np.arange(space.n)
        return [(rows, finish(manhattan.sweep(space.data, groups), rows))]
    summary = (
        ClusterMoments.of(space, groups) if has_moments(space) else _SparseTotals(space, groups)
    )
    return sums_from_summary(summary, space, groups, finish)


def _as_triangle(space: Space, groups: Groups) -> Precomputed | None:
    """Stored distances, where reading them in order beats tiles."""
    if len(groups.codes) > 1 or groups.k * space.n > _MOST_TRIANGLE_SUMS:
        return None
    if isinstance(space, ScipyPoints) and space.n <= _MOST_CONDENSED_ROWS:
        # Tiles would measure most pairs of so few rows twice.
        return Precomputed.of(space.condensed().clip(0))
    return space if isinstance(space, Precomputed) and space.is_whole else None


def sums_from_summary(
    summary: Any, space: Space, groups: Groups, finish: Finish[Outcome]
) -> list[tuple[Ints, Outcome]]:
    """As `cluster_sums`, given a summary of the clusters such as their `ClusterMoments`."""
    step = max(64, min(2**17 // groups.k, 2**20 // min(space.data.shape[1], 1024)))
    pieces = [slice(start, min(start + step, space.n)) for start in range(0, space.n, step)]
    return list(distribute(_finish_piece, (summary, space, groups, finish), pieces))


def _finish_piece(
    job: tuple[Any, Space, Groups, Finish[Outcome]], piece: slice
) -> tuple[Ints, Outcome]:
    summary, space, groups, finish = job
    rows = np.arange(piece.start, piece.stop)
    return rows, finish(summary.sums(space.take(piece), groups.take(piece)), rows)


class _SparseTotals:
    """The sum of cosine distances 1 − x·y over a cluster is its size, less x·(its total)."""

    def __init__(self, space: Space, groups: Groups) -> None:
        from scipy.sparse import csr_array

        rows = np.tile(np.arange(space.n), len(groups.codes))
        members = csr_array(
            (groups.weights[rows], (rows, groups.codes.ravel())), (space.n, groups.k)
        )
        self.totals = (space.data.T @ members).tocsr()
        self.sizes = groups.sizes[:, None]

    def sums(self, targets: Space, groups: Groups) -> Floats:
        sums: Floats = self.sizes - (targets.data @ self.totals).toarray().T
        zero = np.flatnonzero(np.diff(targets.data.indptr) == 0)
        sums[groups.codes[:, zero], zero] -= np.minimum(groups.weights[zero], 1)
        # What is left of a cluster of parallel rows is rounding.
        sums[sums < 1e-12 * self.sizes] = 0
        return sums
