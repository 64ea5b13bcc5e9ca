"""A matrix laid out for the k-means kernels, and the arrays that they work in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clustervet.clustering import fit_kernels
from clustervet.clustering.compiling import Split
from clustervet.clustering.rescaling import Rescaling
from clustervet.clustering.seed_kernels import choose_seeds
from clustervet.clustering.tile_kernels import fill_tiles
from clustervet.compute.simd import WIDE_BYTES, aligned_zeros
from clustervet.types import Array, Floats, Ints

# Past this many multiply-adds in an iteration, a compiled fit could keep Ctrl-C waiting, and each
# pass is worth sharing among threads.
LONG_PASS = 60_000_000
_SMALL_SCRATCH = 2**15

_fill = Split(fill_tiles, lambda _X, _origin, _scale, tiles: 32 * tiles.size // len(tiles))


def _driver(compiled: Any, work: int) -> Any:
    return compiled.py_func if work > LONG_PASS else compiled


class KMeansFit(NamedTuple):
    """Labels from 0, some perhaps unused, held as floats, and what float64 says of them."""

    members: Array
    centers: Floats
    sizes: Floats
    wss: float
    settled: bool = True

    @property
    def labels(self) -> Array:
        return self.members.astype(np.int64)


class Tiled:
    """Threads may share it: each call takes working arrays that no other is using."""

    def __init__(self, X: Array, rescaling: Rescaling, most_clusters: int) -> None:
        self.X, self.rescaling, self.origin = X, rescaling, rescaling.origin()
        self.most_clusters = most_clusters
        width = WIDE_BYTES // np.dtype(rescaling.dtype).itemsize
        count = -(-len(X) // width)
        self.tiles = aligned_zeros((count, X.shape[1], width), rescaling.dtype)
        _fill(X, self.origin, rescaling.scale, self.tiles, 0, count)
        self.ceiling: Array = np.zeros(2 * width, rescaling.dtype)
        self.ceiling[: len(X) - (count - 2) * width] = np.inf
        self._idle: list[tuple[Array, ...]] = []

    def work(self, ks: Sequence[int]) -> int:
        """About how many multiply-adds one iteration for each of `ks` takes."""
        return (self.X.size + 2 * len(self.X)) * (sum(ks) + 4 * len(ks))

    def _working_arrays(self) -> tuple[Array, ...]:
        """centers, labels, distances, totals, sums, sizes and members."""
        try:
            return self._idle.pop()
        except IndexError:
            (count, columns, width), dtype = self.tiles.shape, self.rescaling.dtype
        by_row = aligned_zeros((4, count * width), dtype)
        return (
            np.zeros((self.most_clusters, columns), dtype),
            by_row[0],
            by_row[2:],
            np.zeros((1, count), dtype),
            aligned_zeros((self.most_clusters, len(self.origin)), np.float64),
            np.zeros(self.most_clusters),
            by_row[1],
        )

    def _drive(self, driver: Any, ks: Sequence[int], *arguments: Any) -> None:
        driver = _driver(driver, self.work(ks))
        driver(self.X, self.origin, self.rescaling.scale, self.tiles, self.ceiling, *arguments)

    def seed(self, chances: Floats) -> Ints:
        """The rows that each start begins from."""
        (starts, k, trials), (count, columns, width) = chances.shape, self.tiles.shape
        # Starts that share a pass save reading the tiles, but each writes distances of its own.
        room = max(columns // 2, _SMALL_SCRATCH // (count * width))
        together = min(starts, max(1, room // (trials + 1)))
        scratch = (
            np.zeros((together * trials, columns), self.rescaling.dtype),
            aligned_zeros((together * (trials + 1), count * width), self.rescaling.dtype),
            np.zeros((together * (trials + 1), count), self.rescaling.dtype),
            np.zeros((3, together * trials), np.int64),
        )
        driver = _driver(choose_seeds, self.work([k * together]))
        seeds = np.zeros((starts, k), np.int64)
        for start in range(0, starts, together):
            some = slice(start, start + together)
            driver(self.tiles, self.ceiling, len(self.X), chances[some], *scratch, seeds[some])
        return seeds

    def run(self, ks: Sequence[int], chances: Floats, *, keep_all: bool) -> tuple[Floats, Array]:
        """Lloyd's algorithm for each k from some starts. Returns the costs and the stacked centres
        (rescaled) of the best start for each k, or of all."""
        seeds = self.seed(chances)
        kept, arrays = len(seeds) if keep_all else 1, self._working_arrays()
        costs = np.full((kept, len(ks)), np.inf)
        best: Array = np.zeros((kept * sum(ks), self.X.shape[1]), self.rescaling.dtype)
        job = np.array(ks), seeds, fit_kernels.start_tolerance(self.X.size)
        self._drive(fit_kernels.run_starts, ks, *arrays, *job, costs, best)
        self._idle.append(arrays)
        return costs, best

    def settle(self, ks: Sequence[int], starts: Array, patience: int) -> list[KMeansFit]:
        """The partitions that Hartigan's transfers reach from stacked, rescaled centres."""
        (n, columns), dtype, arrays = self.X.shape, self.rescaling.dtype, self._working_arrays()
        found: Array = np.zeros((len(ks), len(arrays[-1])), dtype)
        wss, settled = np.zeros(len(ks)), np.zeros(len(ks), np.int64)
        means, counts = np.zeros((len(starts), len(self.origin))), np.zeros(len(starts))
        self._drive(
            fit_kernels.settle,
            ks,
            *arrays[:-1],
            *(np.zeros(self.most_clusters, dtype), np.empty(n, np.int64)),
            *(np.array(ks), starts, patience, found, wss, settled, means, counts),
        )
        self._idle.append(arrays)
        partitions, means, end = [], means[:, :columns], 0
        outcomes = zip(ks, found[:, :n], wss.tolist(), settled.tolist(), strict=True)
        for k, members, cost, ended in outcomes:
            own = slice(end, end := end + k)
            partitions.append(KMeansFit(members, means[own], counts[own], cost, bool(ended)))
        return partitions

    def assign(self, centers: Floats) -> tuple[Array, Array]:
        """Each row's nearest centre, and its rescaled squared distance.

        Both are views that the next call overwrites.
        """
        arrays = _, labels, distances, totals, *_ = self._working_arrays()
        fit_kernels.nearest(
            *(self.tiles, self.rescaling.inward(centers), len(centers), self.ceiling),
            *(labels, distances, totals, 0, len(self.tiles)),
        )
        self._idle.append(arrays)
        return labels[: len(self.X)], distances[0, : len(self.X)]
