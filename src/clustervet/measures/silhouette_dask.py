"""The silhouette of Dask rows: the in-memory steps, arranged as a graph over blocks."""

import operator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks, as_blocks, deferred
from clustervet.distances import manhattan
from clustervet.distances.groups import Groups
from clustervet.distances.moments import ClusterMoments, has_moments
from clustervet.distances.space import NEED_ALL_ROWS, Space, as_space, metric_name
from clustervet.distances.sums import sums_from_summary
from clustervet.distances.tiles import Sources, sums_between
from clustervet.errors import InputError
from clustervet.measures import widths as scoring
from clustervet.measures.silhouette_result import Silhouette, SpreadIndex
from clustervet.measures.widths import CodedPartition, Scorer, Widths
from clustervet.types import Array, Floats, Ints
from clustervet.validation import as_labels, check_aligned, row_index

# Small partitions are joined into about this many blocks, as the graph grows with its square.
_BLOCKS = 32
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


@dataclass(frozen=True, eq=False)
class LabelledBlock:
    """The rows of a partition. Noise has the code k, one past the clusters."""

    space: Space
    groups: Groups

    @classmethod
    def join(cls, *blocks: "LabelledBlock | None") -> "LabelledBlock":
        filled = [block for block in blocks if block is not None]
        data = np.concatenate([block.space.data for block in filled])
        codes = np.hstack([block.groups.codes for block in filled])
        weights = np.concatenate([block.groups.weights for block in filled])
        return cls(replace(filled[0].space, data=data), Groups(codes, weights, filled[0].groups.k))

    @classmethod
    def of(cls, sources: Sources) -> "LabelledBlock":
        positions = sources.positions()
        return cls(sources.at(positions), sources.groups.take(positions))

    def sorted(self) -> Sources:
        return Sources.sort(self.space, self.groups)

    def scorer(self, sizes: Floats) -> Scorer:
        return Scorer(self.groups, sizes, np.array([0, len(sizes)]))

    def widths(self, sums: Floats, sizes: Floats) -> Widths:
        return self.scorer(sizes)(sums, np.arange(self.space.n))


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

    def silhouette(self) -> Silhouette:
        if self.is_linear:
            # Cheap enough to compute again on demand, so that nothing need stay in memory.
            scored = self.blocks.map(_score_by_moments, self._moments(), self.sizes)
        else:
            scored = self._score_by_pairs().persist()
        tallies = scored.map(_tally, self.is_weighted).merge(_add_tallies).gather()[0]

        def column(field: int, names: Array | None = None) -> Any:
            dtype = float if names is None else names.dtype
            return scored.map(_column, field, names).to_array(self.lengths, dtype)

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

    def _score_by_pairs(self) -> Blocks:
        """Each block's sums against every block, added up and scored where they are."""
        spans = self._spans()
        joined = Blocks(
            [deferred(LabelledBlock.join)(*self.blocks.parts[span]) for span in spans], True
        )
        sources, scored = joined.map(LabelledBlock.sorted).persist(), []
        for span, targets in zip(spans, sources.parts, strict=True):
            pairs = [
                deferred(_pair_sums)(other, targets, other is targets) for other in sources.parts
            ]
            (sums,) = Blocks(pairs, True).merge(operator.add).parts
            whole = deferred(_score_sums)(targets, sums, self.sizes)
            for start, stop in pairwise(np.cumsum([0, *self.lengths[span]])):
                scored.append(deferred(_Scored.rows)(whole, start, stop))
        return Blocks(scored, True)

    def _spans(self) -> list[slice]:
        """Runs of partitions, each with some rows, that make blocks of a good size."""
        wanted = max(sum(self.lengths) // _BLOCKS, _LEAST_BLOCK_ROWS)
        wanted = min(wanted, _BLOCK_BYTES // (8 * (self.columns + self.k)))
        edges, filled = [0], 0
        for position, length in enumerate(self.lengths):
            if length and filled and filled + length > wanted:
                edges.append(position)
                filled = 0
            filled += length
        return [slice(*span) for span in pairwise([*edges, len(self.lengths)])]


class _Scored(NamedTuple):
    values: Floats
    a: Floats
    b: Floats
    neighbor: Ints
    codes: Ints
    weights: Floats

    @classmethod
    def of(cls, widths: Widths, groups: Groups) -> "_Scored":
        codes = np.where(groups.codes[0] == groups.k - 1, -1, groups.codes[0])
        values, a, b, neighbor = (field[0] for field in widths)
        return cls(values, a, b, neighbor, codes, groups.weights)

    def rows(self, start: int, stop: int) -> "_Scored":
        return _Scored._make(field[start:stop] for field in self)


def _score_by_moments(
    block: LabelledBlock | None, moments: ClusterMoments, sizes: Floats
) -> _Scored:
    if block is None:
        return _Scored.of(Widths.blank(1, 0), Groups(np.zeros((1, 0), int), np.zeros(0), 1))
    pieces = sums_from_summary(moments, block.space, block.groups, block.scorer(sizes))
    return _Scored.of(Widths.join(pieces, 1, block.space.n), block.groups)


def _pair_sums(sources: Sources, targets: Sources, same: bool) -> Floats:
    if not manhattan.can_sweep(sources.space, sources.groups.k):
        return sums_between(sources, targets, np.arange(targets.space.n) if same else None)
    # The targets join the sweep as rows of no weight.
    block = LabelledBlock.of(targets)
    weightless = replace(block, groups=replace(block.groups, weights=np.zeros(block.space.n)))
    both = LabelledBlock.join(LabelledBlock.of(sources), weightless)
    return manhattan.sweep(both.space.data, both.groups)[:, sources.space.n :]


def _score_sums(targets: Sources, sums: Floats, sizes: Floats) -> _Scored:
    block = LabelledBlock.of(targets)
    return _Scored.of(block.widths(sums, sizes), block.groups)


def _tally(scored: _Scored, is_weighted: bool) -> pd.DataFrame:
    weights = scored.weights if is_weighted else None
    return scoring.sum_by_neighbor(scored.codes, scored.values, scored.neighbor, weights)


def _add_tallies(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([first, second]).groupby(["cluster", "neighbor"], as_index=False).sum()


def _column(scored: _Scored, field: int, names: Array | None) -> Any:
    column: Array = scored[field]
    return column if names is None else names[column]
