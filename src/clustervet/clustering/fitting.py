"""k-means on a matrix in memory: the arrays that the kernels work in, and how starts are spread."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clustervet.clustering import fit_kernels
from clustervet.clustering.center_kernels import measure_clusters
from clustervet.clustering.compiling import Split
from clustervet.clustering.tile_kernels import fill_tiles
from clustervet.errors import InputError
from clustervet.parallel import each, thread_count
from clustervet.simd import REGISTER_BYTES, WIDE_BYTES, aligned_zeros
from clustervet.validation import Array, Floats, Ints

# Multiply-adds in one iteration. Below the first, threads cost more than they save. Above the
# second, a compiled fit could keep Ctrl-C waiting, and each pass is worth sharing among threads.
_WORTH_THREADS = 2_000_000
_LONG_PASS = 60_000_000
# float32 serves while clusters are a thousand rounding errors wide, and squares do not underflow.
_FLOAT32_RESOLUTION = (1000 * 2.0**-24) ** 2
_FLOAT32_FLOOR = 1e-30
_MAGNITUDES = 1e-130, 1e130

_fill = Split(fill_tiles, lambda _X, _origin, _scale, tiles: 32 * tiles[0].size)


def _padded(columns: int) -> int:
    step = REGISTER_BYTES // 8
    return -(-columns // step) * step


@dataclass(frozen=True, eq=False)
class Partition:
    """Labels from 0, some perhaps unused, with what float64 says of them."""

    labels: Array
    sizes: Floats
    wss: float
    anchors: Floats
    sums: Floats
    columns: int

    @cached_property
    def centers(self) -> Floats:
        means = self.anchors + self.sums / np.maximum(self.sizes, 1)[:, None]
        return means[:, : self.columns]


def measure(X: Floats, labels: Array, k: int) -> Partition:
    labels = labels.astype(np.int32)
    anchors, sums = np.zeros((2, k, _padded(X.shape[1])))
    sizes = np.zeros(k)
    wss = measure_clusters(X, labels, anchors, sums, sizes)
    return Partition(labels, sizes, max(wss, 0.0), anchors, sums, X.shape[1])


@dataclass(frozen=True, eq=False)
class Frame:
    """Tiles hold (row − origin) × scale, which keeps float32's few digits for the differences."""

    origin: Floats
    scale: float
    dtype: type

    @classmethod
    def around(cls, middle: Floats, magnitude: float) -> "Frame":
        if magnitude > _MAGNITUDES[1] or 0 < magnitude < _MAGNITUDES[0]:
            raise InputError(
                f"The values of X reach {magnitude:.0e}, and their squares do not fit in a "
                "float64. Multiply X by a constant that brings it nearer to 1."
            )
        origin = np.zeros(_padded(len(middle)))
        origin[: len(middle)] = middle
        return cls(origin, 2.0 ** -math.frexp(magnitude)[1], np.float32)

    @classmethod
    def of(cls, X: Floats) -> "Frame":
        some = X[:: 1 + len(X) // 128]
        return cls.around(some.sum(axis=0) / len(some), max(X.max(), -X.min()))

    def exact(self) -> "Frame":
        return Frame(np.zeros_like(self.origin), self.scale, np.float64)

    def resolves(self, wss: float, sizes: Floats, centers: Floats) -> bool:
        """Whether tiles can tell the rows of such a partition apart."""
        spread = sizes @ np.square(centers - self.origin[: centers.shape[1]]).sum(axis=1)
        return bool(
            wss > max(_FLOAT32_RESOLUTION * spread, _FLOAT32_FLOOR * sizes.sum() / self.scale**2)
        )

    def inward(self, centers: Floats) -> Array:
        return ((centers - self.origin[: centers.shape[1]]) * self.scale).astype(self.dtype)

    def outward(self, centers: Array) -> Floats:
        return np.asarray(centers.astype(float) / self.scale + self.origin[: centers.shape[1]])


class Tiled:
    """A matrix in tiles. Threads may share it: each method works in arrays of its own."""

    def __init__(self, X: Floats, frame: Frame) -> None:
        self.X, self.frame = X, frame
        width = WIDE_BYTES // np.dtype(frame.dtype).itemsize
        count = -(-len(X) // width)
        self.tiles = aligned_zeros((count, X.shape[1], width), frame.dtype)
        _fill(X, frame.origin, frame.scale, self.tiles, 0, count)
        self.ceiling = np.zeros(2 * width, frame.dtype)
        self.ceiling[: len(X) - (count - 2) * width] = np.inf

    def _arrays(self, k: int, trials: int) -> tuple[Any, ...]:
        """The leading arguments of the drivers in `fit_kernels`."""
        (count, columns, width), dtype = self.tiles.shape, self.frame.dtype
        by_row = aligned_zeros((trials + 3, count * width), dtype)
        return (
            *(self.X, self.frame.origin, self.frame.scale, self.tiles, self.ceiling),
            np.zeros((max(k, trials), columns), dtype),
            *(by_row[0], by_row[1], by_row[2:]),
            np.zeros((trials + 1, count), dtype),
            aligned_zeros((k, len(self.frame.origin)), np.float64),
            np.zeros(k),
        )

    def _work(self, ks: Sequence[int]) -> int:
        return len(self.X) * (self.X.shape[1] + 2) * (sum(ks) + 4 * len(ks))

    def _driver(self, compiled: Any, work: int) -> Any:
        return compiled.py_func if work > _LONG_PASS else compiled

    def _each(self, task: Callable[[Any], Any], items: Sequence[Any], work: int) -> list[Any]:
        """Whole tasks go to threads, unless they are too short, or long and too few to go round."""
        shares_passes = work > _LONG_PASS and len(items) < 4 * thread_count()
        if shares_passes or work * len(items) < _WORTH_THREADS:
            return [task(item) for item in items]
        return each(task, items)

    def run(self, ks: Sequence[int], chances: Floats) -> tuple[Floats, Array]:
        """Lloyd's algorithm from some starts: each k's least cost, and the stacked centres."""
        costs = np.full(len(ks), np.inf)
        best = np.zeros((sum(ks), self.X.shape[1]), self.frame.dtype)
        seeds = np.zeros(sum(chances.shape[1:]), np.int64)
        self._driver(fit_kernels.run_starts, self._work(ks))(
            *self._arrays(ks[-1], chances.shape[2]), np.array(ks), chances, seeds, costs, best
        )
        return costs, best

    def best_centers(self, ks: Sequence[int], chances: Floats) -> list[Array]:
        """For each k, the centres of the best start, in the frame."""
        work = self._work(ks)
        together = max(1, _WORTH_THREADS // work)
        groups = [chances[start : start + together] for start in range(0, len(chances), together)]
        runs = self._each(lambda group: self.run(ks, group), groups, work * together)
        winners = np.array([costs for costs, _ in runs]).argmin(axis=0).tolist()
        chosen, end = [], 0
        for k, winner in zip(ks, winners, strict=True):
            end += k
            chosen.append(runs[winner][1][end - k : end])
        return chosen

    def settle(self, starts: list[Array]) -> list[Partition]:
        """The partitions that Hartigan's transfers reach from these centres."""
        work = self._work([len(starts[-1])])

        def settle_in_turn(group: list[Array]) -> list[Partition]:
            arrays = self._arrays(len(group[-1]), 1)
            weights = np.zeros(len(group[-1]), self.frame.dtype)
            doubtful = np.empty(len(self.X), np.int64)
            centers, members, partitions = arrays[5], arrays[7][: len(self.X)], []
            for start in group:
                centers[: len(start)] = start
                self._driver(fit_kernels.settle, work)(*arrays, len(start), weights, doubtful)
                partitions.append(measure(self.X, members, len(start)))
            return partitions

        if work * len(starts) < _WORTH_THREADS:
            return settle_in_turn(starts)
        return [one for (one,) in self._each(settle_in_turn, [[s] for s in starts], work)]

    def assign(self, centers: Floats) -> tuple[Array, Array]:
        """Each row's nearest centre, and its squared distance in the frame."""
        (count, _, width), dtype = self.tiles.shape, self.frame.dtype
        by_row = aligned_zeros((2, count * width), dtype)
        fit_kernels.nearest(
            *(self.tiles, self.frame.inward(centers), len(centers), self.ceiling),
            *(by_row[0], by_row[1:], np.zeros((1, count), dtype), 0, count),
        )
        return by_row[0, : len(self.X)], by_row[1, : len(self.X)]


def draw_chances(rng: np.random.Generator, n_init: int, k: int) -> Floats:
    """The random numbers of all starts. Each seed is the best of about 2 + ln k trials."""
    trials = 2 + int(math.log(k))
    return rng.random((n_init, k, trials + trials % 2))


def fit_partitions(X: Floats, ks: Sequence[int], chances: Floats) -> list[Partition]:
    """The best partition found for each of the rising `ks`. Their WSS never rises."""
    frame = Frame.of(X)
    partitions = _fit(Tiled(X, frame), ks, chances)
    finest = next((fit for fit in reversed(partitions) if fit.wss > 0), None)
    if finest is None or frame.resolves(finest.wss, finest.sizes, finest.centers):
        return partitions
    return _fit(Tiled(X, frame.exact()), ks, chances)


def _fit(tiled: Tiled, ks: Sequence[int], chances: Floats) -> list[Partition]:
    X = tiled.X
    several = [k for k in ks if k > 1]
    partitions = [measure(X, np.zeros(len(X), np.int32), 1)] if ks[0] == 1 else []
    if several:
        partitions += tiled.settle(tiled.best_centers(several, chances))
    for position in range(1, len(ks)):
        fewer = partitions[position - 1]
        if partitions[position].wss > fewer.wss:
            more = _with_more_centers(tiled, fewer, ks[position])
            partitions[position] = more if more.wss <= fewer.wss else fewer
    return partitions


def _with_more_centers(tiled: Tiled, partition: Partition, k: int) -> Partition:
    """Refit from a partition's centres, and new ones on the rows farthest from them."""
    centers = partition.centers[partition.sizes > 0]
    while len(centers) < k:
        centers = np.vstack([centers, tiled.X[tiled.assign(centers)[1].argmax()]])
    return tiled.settle([tiled.frame.inward(centers)])[0]


def nearest_centers(X: Floats, centers: Floats) -> Ints:
    """Each row's nearest centre, by float64 distances."""
    frame = Frame.of(centers).exact()
    step = 1 + 2**22 // X.shape[1]
    labels = np.empty(len(X), np.int64)
    for start in range(0, len(X), step):
        labels[start : start + step] = Tiled(X[start : start + step], frame).assign(centers)[0]
    return labels
