"""Partitioning around medoids, for any distance."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from clustervet.clustering.checks import check_enough_rows, check_row_limit
from clustervet.clustering.numbering import largest_first, sizes_in_brief
from clustervet.clustering.pam_kernels import improve
from clustervet.compute.parallel import checkpoint, each
from clustervet.compute.progress import track
from clustervet.compute.simd import aligned_zeros
from clustervet.distances.points import Points
from clustervet.distances.space import Space, as_space
from clustervet.results import Result
from clustervet.types import (
    Axes,
    Floats,
    Ints,
    Json,
    MatrixLike,
    Metric,
    Seed,
)
from clustervet.validation import as_count, as_generator

MAX_ROWS = 50_000
# Up to this k·n², every step weighs all rows, which is the original PAM.
_EXHAUSTIVE = 3_000_000
_CANDIDATES = 64
# Distances past this many are computed again on each pass.
_KEPT_DISTANCES = 2**26
# With no more columns, computing a distance again is quicker than storing it.
_CHEAP_COLUMNS = 48
_STEPS_PER_CALL = 32


@dataclass(frozen=True, eq=False, repr=False)
class PamResult(Result):
    """A partition around medoids. Clusters are numbered from 0, largest first.

    labels: each row's cluster.
    medoids: the position of each cluster's central row.
    sizes: each cluster's number of rows.
    cost: the mean distance from the rows to their medoids.
    """

    labels: Ints
    medoids: Ints
    sizes: Ints
    cost: float
    _space: Space

    @property
    def k(self) -> int:
        """The number of clusters: fewer than asked for only if there are fewer distinct rows."""
        return len(self.medoids)

    def to_frame(self) -> pd.DataFrame:
        """Each cluster's size and medoid."""
        return pd.DataFrame({"size": self.sizes, "medoid": self.medoids}).rename_axis("cluster")

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("k", "cost", "sizes", "medoids")

    def plot(self, ax: Axes | None = None) -> Axes:
        from clustervet import plots

        if self._space.metric in ("gower", "precomputed"):
            return plots.sizes(self.sizes, np.arange(self.k), ax=ax)
        rows = self._space.data
        centers = rows[self.medoids] if isinstance(rows, np.ndarray) else None
        return plots.clusters(rows, self.labels, centers=centers, ax=ax)

    def __repr__(self) -> str:
        return f"PamResult(k={self.k}, cost={self.cost:.6g}, sizes={sizes_in_brief(self.sizes)})"


def pam(X: MatrixLike, k: int, *, metric: Metric = "euclidean", rng: Seed = 0) -> PamResult:
    """Choose k rows, the medoids, with the least mean distance from every row to its nearest.

    No swap of a medoid for another row lowers the cost of the result. Small tables follow Kaufman
    and Rousseeuw's PAM (1990) and do not depend on `rng`. Larger ones swap as soon as a random
    block of candidates offers a gain, as in FasterPAM (Schubert and Rousseeuw, 2021). Time grows
    with the square of the rows, of which there may be 50,000. `metric` is any of `silhouette`'s.

    >>> fit = pam([[0], [1], [2], [10], [11], [12], [13], [14]], 2)
    >>> fit.medoids.tolist(), fit.cost
    ([5, 1], 1.0)
    """
    k = as_count(k, "k")
    space = as_space(X, metric)
    check_enough_rows(space.n, k)
    check_row_limit("pam", space.n, MAX_ROWS)
    if k * space.n**2 <= _EXHAUSTIVE:
        groups = [np.arange(space.n)]
    else:
        groups = np.array_split(as_generator(rng).permutation(space.n), -(-space.n // _CANDIDATES))
    medoids, nearest, distances = _search(_blocks(space, groups), groups, space.n, k)
    labels, order = largest_first(nearest, k)
    # Gower can put a medoid at distance 0 from another one.
    labels[medoids[order]] = np.arange(len(order))
    return PamResult(labels, medoids[order], np.bincount(labels), float(distances.mean()), space)


def _blocks(space: Space, groups: list[Ints]) -> Callable[[int], Floats]:
    """A function from a group's position to the distances from all rows to its candidates."""

    def measure(group: Ints) -> Floats:
        block = space.distances(space if len(groups) == 1 else space.take(group))
        block[group, np.arange(len(group))] = 0
        return block

    cheap = isinstance(space, Points) and space.data.shape[1] <= _CHEAP_COLUMNS
    kept = [] if cheap else groups[: _KEPT_DISTANCES // (space.n * len(groups[0]))]
    blocks = each(measure, kept) if len(kept) > 4 else [measure(group) for group in kept]
    return lambda at: blocks[at] if at < len(blocks) else measure(groups[at])


def _search(
    block_of: Callable[[int], Floats], groups: list[Ints], n: int, k: int
) -> tuple[Ints, Ints, Floats]:
    """The medoids, each row's nearest, and its distance."""
    medoids, nearest = np.full(k, -1), np.zeros(n, np.int64)
    closest = np.full((n, 2), np.inf)
    costs = aligned_zeros((k + 1, -(-len(groups[0]) // 8) * 8), np.float64)
    state = medoids, np.full((n, k), np.inf), nearest, closest, costs
    if len(groups) > 1:
        for medoid in range(k):
            checkpoint()
            improve(block_of(medoid % len(groups)), groups[medoid % len(groups)], *state, 1)
    # The search ends when every group has been seen since the last swap.
    unchanged = 0
    for sweep in count(1):
        label = f"PAM, pass {sweep}" if n > 5000 else None
        for at in track(range(len(groups)), label, len(groups)):
            block, steps = block_of(at), _STEPS_PER_CALL
            while steps == _STEPS_PER_CALL:
                checkpoint()
                steps = improve(block, groups[at], *state, _STEPS_PER_CALL)
                unchanged = 0 if steps else unchanged
            unchanged += 1
            if unchanged == len(groups):
                break
        if unchanged == len(groups):
            break
    return medoids, nearest, closest[:, 0]
