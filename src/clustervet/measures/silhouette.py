"""The exact silhouette of one partition or several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clustervet.compute.blocks import Blocks
from clustervet.distances.groups import Groups
from clustervet.distances.pruned import is_euclidean
from clustervet.distances.space import as_space, metric_name
from clustervet.distances.sums import cluster_sums, needs_pairs
from clustervet.distances.tiles import Sources, can_mirror, sum_tiles
from clustervet.measures import silhouette_pruned as pruned
from clustervet.measures import widths as scoring
from clustervet.measures.silhouette_blocks import LabelledBlock
from clustervet.measures.silhouette_dask import DistributedRows
from clustervet.measures.silhouette_guesses import Guesser
from clustervet.measures.silhouette_pruned import Pruning
from clustervet.measures.silhouette_result import Silhouette
from clustervet.measures.widths import CodedPartition, Scorer, Widths
from clustervet.types import (
    Ints,
    LabelsLike,
    MatrixLike,
    Metric,
)
from clustervet.validation import as_labels, check_aligned, is_dask, row_index

__all__ = ["Silhouette", "silhouette", "silhouette_and_pairs", "silhouettes"]


def silhouette(
    X: MatrixLike,
    labels: LabelsLike,
    *,
    metric: Metric = "euclidean",
    sample_weight: ArrayLike | None = None,
    noise: object = "auto",
) -> Silhouette:
    """How much nearer each row is to its own cluster than to the next: −1 to 1, higher is better.

    A row's silhouette is (b − a) / max(a, b), where a is its mean distance to the other rows of
    its cluster and b its least mean distance to another cluster (Rousseeuw, 1987). It is 0 in a
    one-row cluster and where a = b = 0. Nothing is sampled: each value is right to 1e-6.

    X: numeric rows, dense, sparse or Dask; a mixed table for "gower"; for "precomputed", a
        square matrix or a condensed vector of distances.
    metric: also "sqeuclidean", "manhattan", "cosine", any SciPy metric, or `f(row, row)`.
    sample_weight: a row of weight w acts as w copies.
    noise: the label of rows that are in no cluster. "auto" takes −1, unless the labels are a
        signed scale such as ±1. None takes none.

    >>> result = silhouette([[0], [1], [10], [11]], ["a", "a", "b", "b"])
    >>> result
    Silhouette(mean=0.8997, k=2, rows=4)
    >>> result.b.tolist()
    [10.5, 9.5, 9.5, 10.5]
    """
    if any(map(is_dask, (X, labels, sample_weight))):
        return DistributedRows(X, labels, sample_weight, metric, noise).silhouettes()[0]
    return LabelledRows(X, [labels], metric, noise, sample_weight).silhouettes()[0]


def silhouettes(
    X: MatrixLike,
    partitions: Sequence[LabelsLike],
    *,
    metric: Metric = "euclidean",
    noise: object = "auto",
) -> list[Silhouette]:
    """The silhouettes of several partitions of the same rows, from one pass over the distances."""
    if is_dask(X):
        return [silhouette(X, labels, metric=metric, noise=noise) for labels in partitions]
    return LabelledRows(X, partitions, metric, noise).silhouettes() if len(partitions) else []


@dataclass(frozen=True)
class PairSummary:
    """Dunn's index is infinite where clusters have no width; either is NaN where it is 0 / 0."""

    dunn: float
    hubert_gamma: float


def silhouette_and_pairs(
    X: MatrixLike, labels: LabelsLike, *, metric: Metric = "euclidean", noise: object = "auto"
) -> tuple[Silhouette, PairSummary]:
    """The silhouette, Dunn's index and Hubert's Γ, from one pass over the distances."""
    rows = LabelledRows(X, [labels], metric, noise)
    sources = Sources.sort(rows.space, rows.groups, with_extremes=True)
    finish = partial(_widths_and_total, rows.scorer)
    pieces, extremes = sum_tiles(sources, finish, label="Silhouette")
    result = rows.results([(positions, widths) for positions, (widths, _) in pieces])[0]

    sizes, n = rows.groups.sizes, rows.space.n
    pairs, within_pairs = n * (n - 1), float(sizes @ (sizes - 1))
    mean = math.fsum(total for _, (_, total) in pieces) / pairs
    within = result.a[rows.kept] @ (sizes[rows.groups.codes[0]] - 1)
    # The correlation of distance with "apart" is minus that with "together".
    covariance = (mean * within_pairs - within) / pairs
    variance = extremes.sum_of_squares / pairs - mean**2
    variances = variance * (within_pairs / pairs) * (1 - within_pairs / pairs)
    varies = variance > 1e-13 * mean**2 and within_pairs > 0
    gamma = float(np.clip(covariance / math.sqrt(variances), -1, 1)) if varies else math.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        dunn = float(np.divide(extremes.least_between, extremes.greatest_within))
    return result, PairSummary(dunn, gamma)


def _widths_and_total(scorer: Scorer, sums: Any, rows: Ints) -> tuple[Widths, float]:
    return scorer(sums, rows), float(sums.sum())


class LabelledRows:
    """Validated input. `space` and `groups` hold the `kept` rows: those in some cluster."""

    def __init__(
        self,
        X: Any,
        labelings: Sequence[LabelsLike],
        metric: Any,
        noise: object,
        weights: Any = None,
    ) -> None:
        self.partitions = [CodedPartition.of(as_labels(labels), noise) for labels in labelings]
        named = {f"labels {number + 1}": labels for number, labels in enumerate(labelings)}
        named = named if len(named) > 1 else {"labels": labelings[0]}
        self.weights = scoring.as_weights(weights, len(self.partitions[0].codes))
        self.is_weighted = weights is not None
        space = as_space(X, metric, self.weights if self.is_weighted else None)
        check_aligned(
            X=range(space.n) if row_index(X) is None else X, **named, sample_weight=weights
        )
        self.metric = space.metric if space is X else metric_name(metric)
        self.index = row_index(X) if row_index(X) is not None else row_index(labelings[0])

        groups, edges = scoring.stack(self.partitions, self.weights)
        self.kept = np.arange(space.n)
        if groups.k > edges[-1]:
            self.kept = np.flatnonzero((groups.codes < edges[-1]).any(axis=0))
            space, groups = space.take(self.kept), groups.take(self.kept)
        for sizes in np.split(groups.sizes, edges[1:])[:-1]:
            scoring.check_two_clusters(sizes)
        self.space, self.groups, self.scorer = space, groups, Scorer(groups, groups.sizes, edges)

    def block(self, partition: int = 0) -> LabelledBlock:
        """The kept rows under one of the partitions."""
        codes, k = self.partitions[partition].codes[self.kept], self.partitions[partition].k
        groups = Groups(np.where(codes < 0, k, codes)[None], self.groups.weights, k + 1)
        return LabelledBlock(self.space, groups)

    @property
    def is_linear(self) -> bool:
        return not needs_pairs(self.space, self.groups.k)

    @property
    def euclidean_columns(self) -> int:
        """0 unless the rows are dense and their distance Euclidean."""
        return int(self.space.data.shape[1]) if is_euclidean(self.space) else 0

    @cached_property
    def cluster_rows(self) -> list[Ints]:
        """For each partition, how many rows its clusters have."""
        return [np.bincount(each.codes[each.codes >= 0]) for each in self.partitions]

    @cached_property
    def prunings(self) -> list[Pruning]:
        """One for each partition, if distances are Euclidean."""
        return [
            Pruning.of(Blocks([self.block(at)], False), counts, self.euclidean_columns)
            for at, counts in enumerate(self.cluster_rows if self.euclidean_columns else [])
        ]

    @property
    def pruning(self) -> Pruning | None:
        """That of the first partition."""
        return next(iter(self.prunings), None)

    def work(self) -> float:
        """How many pairs of rows would take as long as the exact silhouettes."""
        return self._shortcut[0]

    @cached_property
    def _shortcut(self) -> tuple[float, list[Pruning]]:
        """The work, and the prunings if they beat the one pass that all partitions would share."""
        n, k = self.space.n, self.groups.k
        every = n**2 / (2 if can_mirror(n, k, k) else 1)
        if n >= pruned.LEAST_ROWS and (columns := self.euclidean_columns):
            limit = pruned.WORTH_IT * every
            hopeful = (
                sum(pruned.least_work(counts, columns) for counts in self.cluster_rows) < limit
            )
            prunings = [
                each.narrowed(Blocks([self.block(at)], False)).reached(self.block(at))
                for at, each in enumerate(self.prunings if hopeful else [])
            ]
            # A panel of many small, compact clusters fails in float32, and is measured again.
            if prunings and n < 96 * k and all(10 * p.visited < len(p.counts) for p in prunings):
                every *= 2
            if prunings and (work := sum(p.work() for p in prunings)) < pruned.WORTH_IT * every:
                return work, prunings
        return every, []

    def silhouettes(self) -> list[Silhouette]:
        if prunings := self._shortcut[1]:
            each = [one.widths(self.block(at), "Silhouette") for at, one in enumerate(prunings)]
            widths = Widths._make(map(np.vstack, zip(*each, strict=True)))
            return self.results([(np.arange(self.space.n), widths)])
        return self.results(cluster_sums(self.space, self.groups, self.scorer, "Silhouette"))

    def guessed(self, seed: int) -> Silhouette:
        """Every row of the one partition, estimated."""
        block, sizes = self.block(), self.cluster_rows[0].astype(float)
        guesser = Guesser.of(Blocks([block], False), sizes, self.pruning, seed)
        widths = guesser.widths(block, "Silhouette estimate")
        return self.results([(np.arange(self.space.n), widths)])[0]

    def results(self, pieces: list[tuple[Ints, Widths]]) -> list[Silhouette]:
        placed = ((self.kept[rows], piece) for rows, piece in pieces)
        widths = Widths.join(placed, len(self.partitions), len(self.weights))
        return [self._result(*parts) for parts in zip(self.partitions, *widths, strict=True)]

    def _result(
        self, partition: CodedPartition, values: Any, a: Any, b: Any, near: Ints
    ) -> Silhouette:
        clustered = partition.codes >= 0
        weight = self.weights.sum(where=clustered)
        return Silhouette(
            values=values,
            a=a,
            b=b,
            neighbor=partition.names[near],
            labels=partition.names[partition.codes],
            mean=float((values * self.weights).sum(where=clustered) / weight),
            coverage=1.0 if clustered.all() else float(weight / self.weights.sum()),
            metric=self.metric,
            k=partition.k,
            _by_cluster=partial(
                _by_cluster, partition, values, near, self.weights if self.is_weighted else None
            ),
            _index=self.index,
        )


def _by_cluster(
    partition: CodedPartition, values: Any, neighbor: Ints, weights: Any
) -> pd.DataFrame:
    tallies = scoring.sum_by_neighbor(partition.codes, values, neighbor, weights)
    return scoring.cluster_table(tallies, partition.names)
