"""The Euclidean silhouette from each row's own cluster and the few that may be its neighbour."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from clustervet.compute.blocks import Blocks
from clustervet.compute.parallel import distribute, one_blas_thread
from clustervet.distances import tails
from clustervet.distances.bounds import Bounds, covariance_sums, covariances_pay
from clustervet.distances.moments import ClusterMoments
from clustervet.distances.pruned import Clusters, has_far_field, predicted_work
from clustervet.measures.silhouette_blocks import LabelledBlock
from clustervet.measures.widths import Widths
from clustervet.types import Array, Floats, Ints

# All pairs of fewer rows take less time than compiling the shortcuts would.
LEAST_ROWS = 15_000
# Predictions are rough, so a shortcut must promise to take no more than this share of the time.
WORTH_IT = 0.8
_TRIAL_ROWS = 1024
_MANY_CLUSTERS = 256


def piece_rows(columns: int, k: int) -> int:
    return int(np.clip(2**22 // max(k, columns), 256, 8192))


def least_work(counts: Ints, columns: int) -> float:
    """The work if the smallest cluster were the only candidate of all other rows."""
    visitors = np.zeros(len(counts))
    visitors[counts.argmin()] = counts.sum() - counts.min()
    return predicted_work(counts.astype(float), visitors, columns, 1)


@dataclass(frozen=True, eq=False)
class Pruning:
    """`visitors` foretells, from the `trial` rows, how many outsiders will want each cluster.

    `reach` is the share of the clusters that one piece of rows will want.
    """

    bounds: Bounds
    counts: Floats
    visitors: Floats
    trial: LabelledBlock
    reach: float = 1.0

    @classmethod
    def of(cls, blocks: Blocks, counts: Ints, columns: int) -> "Pruning":
        """Two passes over blocks, none of them empty, whose clusters hold `counts` rows in all."""
        k, rows = len(counts), int(counts.sum())
        with one_blas_thread():
            moments = blocks.map(moments_of, k).merge(ClusterMoments.merge).gather()[0]
            stride, paying = -(-rows // _TRIAL_ROWS), covariances_pay(rows, columns, k)
            second = blocks.map(_second_pass, moments, paying, stride).merge(_add).gather()[0]
            bounds = Bounds.of(moments, second.covariances, counts)
            return cls.tried(bounds, counts.astype(float), second.trial)

    @classmethod
    def tried(cls, bounds: Bounds, counts: Floats, trial: LabelledBlock) -> "Pruning":
        wanted = bounds.wanted(trial.space, trial.groups)
        wanted &= np.arange(len(counts))[:, None] != trial.groups.codes[0]
        return cls(bounds, counts, wanted.mean(axis=1) * counts.sum(), trial)

    @property
    def visited(self) -> float:
        """How many clusters a row is measured against, on average."""
        return 1 + float(self.visitors.sum() / self.counts.sum())

    def narrowed(self, blocks: Blocks) -> "Pruning":
        """With a third pass, where that is likely to save more than it costs."""
        bounds, rows, visits = self.bounds, self.counts.sum(), self.visitors.sum()
        # Each row needs one visit. Narrower bounds spare about half of the others.
        spared = self.visitors @ self.counts * (1 - rows / max(visits, rows)) / 2
        k, columns = bounds.moments.anchors.shape
        cost = tails.tail_work(columns, k, int(rows))
        # Where most clusters are candidates, their means differ too little for any bound.
        if not bounds.is_large.any() or spared < 1.5 * cost or visits > rows * k / 2:
            return self
        with one_blas_thread():
            sums = blocks.map(_third_pass, bounds).merge(np.add).gather()[0]
            bounds = replace(bounds, excesses=tails.excesses(sums))
            return self.tried(bounds, self.counts, self.trial)

    def reached(self, block: LabelledBlock) -> "Pruning":
        """Among very many clusters the calls cost most, and a cluster's rows share theirs."""
        k, columns = self.bounds.moments.anchors.shape
        if k < _MANY_CLUSTERS:
            return self
        order, step = block.groups.cells()[0][: int(self.counts.sum())], piece_rows(columns, k)
        with one_blas_thread():
            piece = Visits.of(block, self.bounds, order[max(len(order) - step, 0) // 2 :][:step])
        return replace(self, reach=float(piece.wanted.any(axis=1).mean()))

    def work(self, blocks: int = 1) -> float:
        """In pairs of rows, if the table is held in this many blocks."""
        k, columns = self.bounds.moments.anchors.shape
        if blocks > 1:
            each = predicted_work(
                self.counts / blocks, self.visitors + self.counts, columns, blocks
            )
            return blocks * each
        pieces = int(self.reach * self.counts.sum() / piece_rows(columns, k)) + 1
        return predicted_work(self.counts, self.visitors, columns, pieces)

    def widths(self, block: LabelledBlock, label: str | None) -> Widths:
        n, k = block.space.n, len(self.counts)
        clusters = clusters_of(block, k)
        order, step = clusters.order, piece_rows(block.space.data.shape[1], k)
        job = block, self.bounds, clusters, clusters.own_sums(n, label)
        pieces = np.split(order, range(step, len(order), step))
        with one_blas_thread():
            scored = distribute(_score_piece, job, pieces, label=label)
            return Widths.join(zip(pieces, scored, strict=True), 1, n)


def clusters_of(block: LabelledBlock, k: int) -> Clusters:
    return Clusters.of(block.space, block.groups, k, use_trees=has_far_field(block.space))


class Visits(NamedTuple):
    """Rows of a block, and `wanted[cluster, row]`: the sums that their silhouettes need."""

    rows: Ints
    targets: LabelledBlock
    wanted: Array

    @classmethod
    def of(cls, block: LabelledBlock, bounds: Bounds, rows: Ints) -> "Visits":
        targets = block.take(rows)
        return cls(rows, targets, bounds.wanted(targets.space, targets.groups))

    def sums(self, clusters: Clusters) -> Floats:
        return clusters.sums(self.targets.space, self.wanted)

    def widths(self, sums: Floats, sizes: Floats) -> Widths:
        return self.targets.widths(np.where(self.wanted, sums, np.inf), sizes)


def _score_piece(job: tuple[LabelledBlock, Bounds, Clusters, Floats], rows: Ints) -> Widths:
    block, bounds, clusters, own = job
    visits = Visits.of(block, bounds, rows)
    known = np.flatnonzero(~np.isnan(own[rows]))
    cells = visits.targets.groups.codes[0, known], known
    unknown = visits.wanted.copy()
    unknown[cells] = False
    sums = clusters.sums(visits.targets.space, unknown)
    sums[cells] = own[rows[known]]
    return visits.widths(sums, bounds.moments.sizes)


def moments_of(block: LabelledBlock, k: int) -> ClusterMoments:
    """Those of the `k` clusters, without the noise."""
    every = ClusterMoments.of(block.space, block.groups)
    return ClusterMoments(every.sizes[:k], every.anchors[:k], every.offsets[:k], every.scatter[:k])


class _SecondPass(NamedTuple):
    covariances: Floats | None
    trial: LabelledBlock


def _second_pass(
    block: LabelledBlock, moments: ClusterMoments, paying: bool, stride: int
) -> _SecondPass:
    clustered = np.flatnonzero(block.groups.codes[0] < len(moments.sizes))
    # At random, since labels that repeat in turn would defeat a stride.
    tried = np.random.default_rng(0).choice(clustered, -(-len(clustered) // stride), replace=False)
    sums = covariance_sums(block.space, block.groups, moments) if paying else None
    return _SecondPass(sums, block.take(tried))


def _third_pass(block: LabelledBlock, bounds: Bounds) -> Floats:
    """It costs enough to share out, in a fixed number of parts."""
    order, _ = block.groups.cells()
    parts = [rows for rows in np.array_split(order, 8) if len(rows)]
    return reduce(np.add, distribute(_product_sums, (block, bounds), parts))


def _product_sums(job: tuple[LabelledBlock, Bounds], rows: Ints) -> Floats:
    block, bounds = job[0].take(rows), job[1]
    assert bounds.covariances is not None
    return tails.product_sums(block.space, block.groups, bounds.moments, bounds.covariances)


def _add(first: _SecondPass, second: _SecondPass) -> _SecondPass:
    parts = [part.covariances for part in (first, second) if part.covariances is not None]
    total = reduce(np.add, parts) if parts else None
    return _SecondPass(total, LabelledBlock.join(first.trial, second.trial))
