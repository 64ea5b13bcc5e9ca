"""k-means on a validated matrix: which starts run where, and which of them are settled."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from clustervet.clustering.center_kernels import measure_clusters
from clustervet.clustering.fit_kernels import MAX_PASSES
from clustervet.clustering.rescaling import Rescaling, padded
from clustervet.clustering.tiled import LONG_PASS, KMeansFit, Tiled
from clustervet.compute.parallel import each, thread_count
from clustervet.compute.progress import track
from clustervet.types import Array, Floats, Ints

__all__ = ["KMeansFit", "draw_chances", "fit_of_labels", "fit_partitions", "nearest_centers"]

# With fewer multiply-adds in an iteration, threads cost more than they save.
_WORTH_THREADS = 2_000_000
# With fewer rows per cluster and column, Lloyd's algorithm stops too soon to rank the starts.
_THIN_ROWS = 8
_LONG_GROUP = 5
# Numbers of values up to which it costs little to settle every start, and to settle to the end.
_SMALL_TABLE = 10_000
_MEDIUM_TABLE = 2_000_000


def draw_chances(rng: np.random.Generator, n_init: int, k: int) -> Floats:
    """The random numbers of all starts. Each seed is the best of about 2 + ln k trials."""
    trials = 2 + int(math.log(k))
    return rng.random((n_init, k, trials + trials % 2))


class _Effort(NamedTuple):
    """How Hartigan's transfers finish a fit: from every start or the best, and for how long."""

    every_start: bool
    patience: int


def fit_partitions(
    X: Array, ks: Sequence[int], chances: Floats, *, will_predict: bool = False
) -> list[KMeansFit]:
    """The best partition found for each of the rising `ks`. Their WSS never rises.

    With `will_predict`, each row is sure to be labelled with its nearest centre.
    """
    thin = len(X) < _THIN_ROWS * ks[-1] * min(X.shape[1], 8)
    small = will_predict and X.size <= _SMALL_TABLE
    patience = 1 if not will_predict else MAX_PASSES if X.size <= _MEDIUM_TABLE else 6
    effort, rescaling = _Effort(thin or small, patience), Rescaling.of(X)
    partitions = _fit(Tiled(X, rescaling, ks[-1]), ks, chances, effort)
    finest = next((fit for fit in reversed(partitions) if fit.wss > 0), None)
    if finest is not None and not rescaling.resolves(
        finest.wss, len(X), finest.sizes, finest.centers
    ):
        partitions = _fit(Tiled(X, Rescaling.exact(X.shape[1]), ks[-1]), ks, chances, effort)
    if will_predict:
        return [fit if fit.settled else _relabelled(X, fit.centers) for fit in partitions]
    return partitions


def _fit(tiled: Tiled, ks: Sequence[int], chances: Floats, effort: _Effort) -> list[KMeansFit]:
    X, several = tiled.X, [k for k in ks if k > 1]
    partitions = [fit_of_labels(X, np.zeros(len(X), np.float32), 1)] if ks[0] == 1 else []
    if several:
        every_start = effort.every_start and tiled.work(several) < LONG_PASS
        finish = _settle_all if every_start else _settle_best
        partitions += finish(tiled, several, chances, effort.patience)
    for position in range(1, len(ks)):
        fewer = partitions[position - 1]
        if partitions[position].wss > fewer.wss:
            start = _with_more_centers(tiled, fewer, ks[position])
            (more,) = tiled.settle([len(start)], start, effort.patience)
            partitions[position] = more if more.wss <= fewer.wss else fewer
    return partitions


def _relabelled(X: Array, centers: Floats) -> KMeansFit:
    fit = fit_of_labels(X, nearest_centers(X, centers), len(centers))
    off_center = fit.sizes @ np.square(fit.centers - centers).sum(axis=1)
    return KMeansFit(fit.members, centers, fit.sizes, fit.wss + float(off_center))


def _in_groups(task: Callable[[Any], Any], chances: Floats, tiled: Tiled, work: int) -> list[Any]:
    """Starts go to threads whole, unless they are long and too few to go round."""
    together = max(1, _WORTH_THREADS // work)
    if together >= len(chances):
        return [task(chances)]
    if work <= LONG_PASS:
        return each(task, np.array_split(chances, -(-len(chances) // together)))
    # The best start is the same however they are grouped.
    threads = thread_count() if len(chances) >= 2 * thread_count() else 1
    groups = np.array_split(chances, threads * -(-len(chances) // (threads * _LONG_GROUP)))
    return (
        each(task, groups, label="k-means")
        if threads > 1
        else [task(group) for group in track(groups, "k-means", len(groups))]
    )


def _settle_best(tiled: Tiled, ks: list[int], chances: Floats, patience: int) -> list[KMeansFit]:
    work = tiled.work(ks)
    runs = _in_groups(lambda group: tiled.run(ks, group, keep_all=False), chances, tiled, work)
    if len(runs) == 1 and (len(ks) == 1 or work < _WORTH_THREADS):
        return tiled.settle(ks, runs[0][1], patience)
    winners = np.vstack([costs for costs, _ in runs]).argmin(axis=0)
    spans = pairwise(accumulate(ks, initial=0))
    starts = [runs[winner][1][slice(*span)] for winner, span in zip(winners, spans, strict=True)]
    if work < _WORTH_THREADS:
        return tiled.settle(ks, np.vstack(starts), patience)
    return each(lambda start: tiled.settle([len(start)], start, patience)[0], starts)


def _settle_all(tiled: Tiled, ks: list[int], chances: Floats, patience: int) -> list[KMeansFit]:
    def best_of(fits: list[KMeansFit]) -> list[KMeansFit]:
        return [min(fits[at :: len(ks)], key=attrgetter("wss")) for at in range(len(ks))]

    def settle(group: Floats) -> list[KMeansFit]:
        starts = tiled.run(ks, group, keep_all=True)[1]
        return best_of(tiled.settle(ks * len(group), starts, patience))

    groups = _in_groups(settle, chances, tiled, tiled.work(ks))
    return groups[0] if len(groups) == 1 else best_of([fit for fits in groups for fit in fits])


def _with_more_centers(tiled: Tiled, partition: KMeansFit, k: int) -> Array:
    """A start from a partition's centres, and new ones on the rows farthest from them."""
    centers = partition.centers[partition.sizes > 0]
    while len(centers) < k:
        centers = np.vstack([centers, tiled.X[tiled.assign(centers)[1].argmax()]])
    return tiled.rescaling.inward(centers)


def fit_of_labels(X: Array, labels: Array, k: int) -> KMeansFit:
    """Any labels in 0…k−1 as a partition."""
    members = np.ascontiguousarray(labels, np.float32)
    means, sizes = np.zeros((k, padded(X.shape[1]))), np.zeros(k)
    wss = measure_clusters(X, members, np.zeros(means.shape), means, sizes)
    return KMeansFit(members, means[:, : X.shape[1]], sizes, wss)


def nearest_centers(X: Array, centers: Floats) -> Ints:
    """Each row's nearest centre, by float64 distances."""
    labels = np.zeros(len(X), np.int64)
    rescaling, step = Rescaling.exact(centers.shape[1]), 1 + 2**19 // centers.shape[1]
    for start in range(0, len(X), step):
        rows = X[start : start + step]
        labels[start : start + step] = Tiled(rows, rescaling, 1).assign(centers)[0]
    # A row so far off that its squares overflow is as near to one centre as to another.
    return np.maximum(labels, 0, out=labels)
