"""Every row's silhouette, estimated from its distances to a fixed sample of each cluster."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clustervet.compute.blocks import Blocks
from clustervet.compute.parallel import distribute, one_blas_thread
from clustervet.distances.bounds import Bounds
from clustervet.distances.moments import ClusterMoments
from clustervet.distances.pruned import Clusters
from clustervet.measures.sampling import least_sample
from clustervet.measures.silhouette_blocks import LabelledBlock
from clustervet.measures.silhouette_pruned import Pruning, Visits, moments_of, piece_rows
from clustervet.measures.widths import Widths
from clustervet.types import Floats, Ints

# Rows from all the clusters that a row visits, and the least and most from one.
_SAMPLE, _LEAST, _MOST_IN_ALL = 2048, 32, 2**17
_MOST, _MOST_IF_CORRECTED = 1024, 192


@dataclass(frozen=True, eq=False)
class Guesser:
    """`sure` rows could not miss the sample, and count once. The `drawn` stand for all the rest.

    Euclidean distances have `bounds`, which spare the clusters that cannot be a row's neighbour.
    Their moments also give the exact mean squared distance. A sample that overstates that by 2%
    overstates the mean distance by nearly 1%, so the ratio removes most of the sampling error.
    """

    sure: Clusters
    drawn: Clusters
    sizes: Floats
    bounds: Bounds | None
    moments: tuple[ClusterMoments, ClusterMoments] | None  # of the rest, and of the drawn

    @classmethod
    def of(cls, blocks: Blocks, sizes: Floats, pruning: Pruning | None, seed: int) -> "Guesser":
        k, bounds = len(sizes), None if pruning is None else pruning.bounds
        whole, wanted = None if bounds is None else bounds.moments, _rows_of_each(k, pruning)
        seeds = Blocks([(seed, at) for at in range(len(blocks.parts))], blocks.distributed)
        sample, rest = blocks.map(_draw, sizes, whole, wanted, seeds).merge(_join).gather()[0]
        is_sure = sample.groups.weights == 1
        sure, drawn = sample.take(np.flatnonzero(is_sure)), sample.take(np.flatnonzero(~is_sure))
        scales = (sizes - sure.groups.sizes[:k]) / np.maximum(drawn.groups.sizes[:k], 1)
        drawn = _weighted(drawn, drawn.groups.weights * scales[drawn.groups.codes[0]])
        moments = None if rest is None else (rest, moments_of(drawn, k))
        split = (Clusters.of(part.space, part.groups, k, use_trees=False) for part in (sure, drawn))
        return cls(next(split), next(split), sizes, bounds, moments)

    def widths(self, block: LabelledBlock, label: str | None = None) -> Widths:
        order, _ = block.groups.cells()
        order = order[block.groups.codes[0, order] < len(self.sizes)]
        step = piece_rows(min(block.space.data.shape[-1], 1024), len(self.sizes))
        pieces = [order[start : start + step] for start in range(0, len(order), step)]
        with one_blas_thread():
            scored = distribute(_guess_piece, (self, block), pieces, label=label)
            return Widths.join(zip(pieces, scored, strict=True), 1, block.space.n)


def _rows_of_each(k: int, pruning: Pruning | None) -> int:
    """The fewer clusters a row visits, the larger a sample of each it can afford."""
    most, visited = (_MOST, k) if pruning is None else (_MOST_IF_CORRECTED, pruning.visited)
    affordable = min(int(max(_SAMPLE, least_sample(int(visited))) / visited), _MOST_IN_ALL // k)
    return min(max(affordable, _LEAST), most)


def _guess_piece(job: tuple[Guesser, LabelledBlock], rows: Ints) -> Widths:
    guesser, block = job
    if guesser.bounds is None:
        visits = Visits(rows, block.take(rows), np.ones((len(guesser.sizes), len(rows)), bool))
    else:
        visits = Visits.of(block, guesser.bounds, rows)
    sums, targets, wanted = visits.sums(guesser.drawn), visits.targets, visits.wanted
    if guesser.moments is not None:
        exact, drawn = (
            each.sums(targets.space, targets.groups)[wanted] for each in guesser.moments
        )
        sums[wanted] *= np.sqrt(np.divide(exact, drawn, out=np.ones(len(exact)), where=drawn > 0))
    return visits.widths(sums + visits.sums(guesser.sure), guesser.sizes)


class _Draw(NamedTuple):
    sample: LabelledBlock
    rest: ClusterMoments | None  # of all rows but the sure ones


def _join(first: _Draw, second: _Draw) -> _Draw:
    rest = None if first.rest is None or second.rest is None else first.rest.merge(second.rest)
    return _Draw(LabelledBlock.join(first.sample, second.sample), rest)


def _draw(
    block: LabelledBlock,
    sizes: Floats,
    moments: ClusterMoments | None,
    wanted: int,
    seed: tuple[int, int],
) -> _Draw:
    """About `wanted` rows of each whole cluster, each weighted by 1 over its chance."""
    rng = np.random.default_rng(seed)
    rows = np.flatnonzero(block.groups.codes[0] < len(sizes))
    codes = block.groups.codes[0, rows]
    chances = wanted / sizes[codes]
    if moments is None:
        ranks = rng.random(len(rows))
    else:
        # Far rows weigh most on the squares, so they are drawn more often, and evenly by distance.
        far = _relative_squares(block.space.data, rows, codes, moments)
        chances, ranks = chances * (1 + far) / 2, far / (1 + far)
    chances = np.where(sizes[codes] <= wanted, 1, np.minimum(chances, 1))
    order = np.argsort(2 * codes + ranks)
    passed = np.floor(np.cumsum(chances[order]) + rng.random())
    drawn = order[(np.diff(passed, prepend=0) > 0) | (chances[order] == 1)]
    unsure = np.zeros(block.space.n)
    unsure[rows] = chances < 1
    rest = None if moments is None else moments_of(_weighted(block, unsure), len(sizes))
    return _Draw(_weighted(block.take(rows[drawn]), 1 / chances[drawn]), rest)


def _weighted(block: LabelledBlock, weights: Floats) -> LabelledBlock:
    return replace(block, groups=replace(block.groups, weights=weights))


def _relative_squares(points: Floats, rows: Ints, codes: Ints, moments: ClusterMoments) -> Floats:
    """Each row's squared distance from its cluster's mean, over the cluster's mean of that."""
    squares, step = np.empty(len(rows)), max(2**16 // points.shape[1], 16)
    for start in range(0, len(rows), step):
        part, own = slice(start, start + step), codes[start : start + step]
        offsets = points[rows[part]] - moments.anchors[own] - moments.offsets[own]
        squares[part] = np.einsum("ij,ij->i", offsets, offsets)
    variances = (moments.scatter / moments.sizes)[codes]
    return np.asarray(np.divide(squares, variances, out=np.ones(len(rows)), where=variances > 0))
