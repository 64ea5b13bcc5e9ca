"""The silhouette of Dask rows: the in-memory steps, arranged as a graph over blocks."""

import operator
from functools import cached_property, partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks, as_blocks, deferred
from clustervet.distances import far_field
from clustervet.distances.groups import Groups
from clustervet.distances.moments import ClusterMoments, has_moments
from clustervet.distances.space import NEED_ALL_ROWS, as_space, metric_name
from clustervet.errors import InputError
from clustervet.measures import silhouette_pruned as pruned
from clustervet.measures import silhouette_tasks as tasks
from clustervet.measures import widths as scoring
from clustervet.measures.silhouette_blocks import LabelledBlock
from clustervet.measures.silhouette_guesses import Guesser
from clustervet.measures.silhouette_pruned import Pruning, clusters_of
from clustervet.measures.silhouette_result import Silhouette, SpreadIndex
from clustervet.measures.widths import CodedPartition
from clustervet.types import Array, Floats, Ints
from clustervet.validation import as_labels, check_aligned, row_index

# Small partitions are joined into about this many blocks, as the graph grows with its square.
_BLOCKS = 32
# A tree of boxes saves the more, the more rows it holds.
_BLOCKS_OF_TREES = 8
_BLOCK_BYTES = 64 * 2**20
_LEAST_BLOCK_ROWS = 4096


class _Survey(NamedTuple):
    """What the first pass learns of a partition. The arrays follow its own distinct labels."""

    names: Array
    counts: Ints
    sizes: Floats
    columns: int
    moments: ClusterMoments | None
    empty_index: pd.Index | None = None


def _read(X: Any, labels: Any, weights: Any, metric: Any) -> tuple[LabelledBlock | None, Array]:
    """A partition in its own numbering of labels, or None if it has no rows."""
    check_aligned(X=X, labels=labels, sample_weight=weights)
    coded = as_labels(labels)
    if len(coded.codes) == 0:
        return None, coded.values
    space = as_space(X, metric)
    if not isinstance(space.data, np.ndarray):
        raise InputError("Sparse blocks cannot run on Dask. Use dense ones.")
    groups = Groups(coded.codes[None], scoring.as_weights(weights, space.n), coded.k)
    return LabelledBlock(space, groups), coded.values


def _survey(X: Any, labels: Any, weights: Any, metric: Any) -> _Survey:
    block, names = _read(X, labels, weights, metric)
    if block is None:
        return _Survey(names, np.zeros(0, int), np.zeros(0), 0, None)
    space, groups = block.space, block.groups
    moments = ClusterMoments.of(space, groups) if has_moments(space) else None
    counts, index = np.bincount(groups.codes[0]), _index(X, labels)
    empty = None if index is None else index.take([])
    return _Survey(names, counts, groups.sizes, space.data.shape[1], moments, empty)


def _index(X: Any, labels: Any) -> pd.Index | None:
    return row_index(X) if row_index(X) is not None else row_index(labels)


def _block(
    X: Any, labels: Any, weights: Any, recode: Ints, metric: Any, k: int
) -> LabelledBlock | None:
    block, _ = _read(X, labels, weights, metric)
    if block is None:
        return None
    return LabelledBlock(
        block.space, Groups(recode[block.groups.codes], block.groups.weights, k + 1)
    )


class DistributedRows:
    """Dask input after one pass, which finds the clusters, their sizes and their moments."""

    def __init__(self, X: Any, labels: Any, weights: Any, metric: Any, noise: object) -> None:
        self.metric, self.is_weighted = metric_name(metric), weights is not None
        if self.metric in NEED_ALL_ROWS:
            raise InputError(
                f"The {self.metric} distance cannot run on Dask. Scale the columns and use "
                "another metric, or call .compute() on the data first."
            )
        rows, *others = as_blocks(X=X, labels=labels, sample_weight=weights)
        self.indexes = rows.map(_index, others[0])
        surveys = rows.collect(_survey, *others, metric)
        self.lengths = [int(survey.counts.sum()) for survey in surveys]
        self.columns = max(survey.columns for survey in surveys)
        if not self.columns:
            raise InputError("X is empty: it has no rows.")
        names = np.concatenate([survey.names for survey in surveys if survey.columns])
        merged = CodedPartition.of(as_labels(names), noise)
        self.names, self.k = merged.names, merged.k
        codes = np.where(merged.codes < 0, self.k, merged.codes)
        self.recodes = np.split(codes, np.cumsum([len(s.names) for s in surveys])[:-1])
        self.surveys = surveys
        sizes: Array = np.bincount(codes, np.concatenate([s.sizes for s in surveys]), self.k + 1)
        self.sizes, self.coverage = sizes[:-1], float(1 - sizes[-1] / sizes.sum())
        scoring.check_two_clusters(self.sizes)
        self.is_linear = any(survey.moments is not None for survey in surveys)
        self.blocks = rows.map(_block, *others, Blocks(self.recodes, True), metric, self.k)

    def counts(self) -> Ints:
        """Rows in each [partition, cluster]."""
        pairs = zip(self.recodes, self.surveys, strict=True)
        table = [np.bincount(recode, survey.counts, self.k + 1) for recode, survey in pairs]
        return np.array(table, np.int64)[:, :-1]

    @property
    def cluster_rows(self) -> list[Ints]:
        return [self.counts().sum(axis=0)]

    @property
    def euclidean_columns(self) -> int:
        return self.columns if self.metric == "euclidean" else 0

    @property
    def filled(self) -> Blocks:
        """The blocks that hold rows."""
        return Blocks([b for b, n in zip(self.blocks.parts, self.lengths, strict=True) if n], True)

    @cached_property
    def pruning(self) -> Pruning | None:
        if not self.euclidean_columns:
            return None
        return Pruning.of(self.filled, self.cluster_rows[0], self.columns)

    @cached_property
    def _shortcut(self) -> tuple[float, Pruning | None]:
        """The work in pairs of rows, and the pruning if it is worth using."""
        every = float(sum(self.lengths)) ** 2
        if sum(self.lengths) >= pruned.LEAST_ROWS and self.pruning is not None:
            pruning = self.pruning.narrowed(self.filled)
            work = pruning.work(len(self._spans(trees=self._has_trees)))
            if work < pruned.WORTH_IT * every:
                return work, pruning
        return every, None

    @property
    def _has_trees(self) -> bool:
        return self.columns <= far_field.MOST_COLUMNS

    def work(self) -> float:
        """How many pairs of rows would take as long as the exact silhouette."""
        return self._shortcut[0]

    def guessed(self, seed: int) -> Silhouette:
        """Every row, estimated."""
        guesser = Guesser.of(self.filled, self.sizes, self.pruning, seed)
        return self._result(self.blocks.map(tasks.score_by_guesses, guesser).persist())

    def silhouettes(self) -> list[Silhouette]:
        if self.is_linear:
            # Cheap enough to compute again on demand, so that nothing need stay in memory.
            scored = self.blocks.map(tasks.score_by_moments, self._moments(), self.sizes)
        else:
            scored = self._score_by_pairs(self._shortcut[1]).persist()
        return [self._result(scored)]

    def _result(self, scored: Blocks) -> Silhouette:
        tallies = scored.map(tasks.tally, self.is_weighted).merge(tasks.add_tallies).gather()[0]

        def column(field: int, names: Array | None = None) -> Any:
            dtype = float if names is None else names.dtype
            return scored.map(tasks.column, field, names).to_array(self.lengths, dtype)

        return Silhouette(
            values=column(0),
            a=column(1),
            b=column(2),
            neighbor=column(3, self.names),
            labels=column(4, self.names),
            mean=float(tallies["total"].sum() / tallies["size"].sum()),
            coverage=self.coverage,
            metric=self.metric,
            k=self.k,
            _by_cluster=partial(scoring.cluster_table, tallies, self.names),
            _index=self._spread_index(),
        )

    def _spread_index(self) -> SpreadIndex:
        """The input's index, or the rows' positions if it has none."""
        empty = next(survey.empty_index for survey in self.surveys if survey.columns)
        parts = self.indexes.parts
        if empty is None:
            empty = pd.RangeIndex(0)
            parts = [pd.RangeIndex(*span) for span in pairwise(np.cumsum([0, *self.lengths]))]
        # Dask drops the empty blocks of an array.
        filled = [part for part, length in zip(parts, self.lengths, strict=True) if length]
        return SpreadIndex(Blocks(filled, True), empty)

    def _moments(self) -> ClusterMoments:
        pairs = zip(self.surveys, self.recodes, strict=True)
        parts = (s.moments.renumber(to, self.k + 1) for s, to in pairs if s.moments is not None)
        return reduce(ClusterMoments.merge, parts)

    def _score_by_pairs(self, pruning: Pruning | None) -> Blocks:
        """Each block's sums against every block, added up and scored where they are."""
        spans = self._spans(trees=pruning is not None and self._has_trees)
        joined = Blocks(
            [deferred(LabelledBlock.join)(*self.blocks.parts[span]) for span in spans], True
        )
        if pruning is None:
            sources = every = joined.map(LabelledBlock.sorted).persist()
            measure, score = deferred(tasks.pair_sums), deferred(tasks.score_sums)
        else:
            joined = joined.persist()
            sources = joined.map(clusters_of, self.k).persist()
            every = joined.map(tasks.visits_of, sources, pruning.bounds)
            measure, score = deferred(tasks.visit_sums), deferred(tasks.score_visits)
        scored = []
        for span, targets in zip(spans, every.parts, strict=True):
            pairs = [measure(other, targets, other is targets) for other in sources.parts]
            (sums,) = Blocks(pairs, True).merge(operator.add).parts
            whole = score(targets, sums, self.sizes)
            for start, stop in pairwise(np.cumsum([0, *self.lengths[span]])):
                scored.append(deferred(tasks.Scored.rows)(whole, start, stop))
        return Blocks(scored, True)

    def _spans(self, *, trees: bool) -> list[slice]:
        """Runs of partitions, each with some rows, that make blocks of a good size."""
        wanted = max(
            sum(self.lengths) // (_BLOCKS_OF_TREES if trees else _BLOCKS), _LEAST_BLOCK_ROWS
        )
        wanted = min(wanted, _BLOCK_BYTES // (8 * (self.columns + self.k)))
        edges, filled = [0], 0
        for position, length in enumerate(self.lengths):
            if length and filled and filled + length > wanted:
                edges.append(position)
                filled = 0
            filled += length
        return [slice(*span) for span in pairwise([*edges, len(self.lengths)])]
