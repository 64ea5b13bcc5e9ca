"""Chosen rows, scored exactly against all rows, in memory or on Dask."""

import operator
from typing import NamedTuple

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.compute.parallel import distribute
from clustervet.distances.bounds import Bounds
from clustervet.distances.pruned import Clusters
from clustervet.distances.tiles import Sources, sum_tiles, sums_between
from clustervet.measures.silhouette import LabelledRows
from clustervet.measures.silhouette_blocks import LabelledBlock
from clustervet.measures.silhouette_dask import DistributedRows
from clustervet.measures.silhouette_pruned import Visits, piece_rows
from clustervet.measures.widths import Widths
from clustervet.types import Floats, Ints

_CELLS_IN_A_PIECE = 2**19
_LABEL = "Silhouette sample"


class Sample(NamedTuple):
    rows: Ints
    clusters: Ints
    values: Floats
    a: Floats
    b: Floats
    neighbor: Ints

    @classmethod
    def of(cls, rows: Ints, clusters: Ints, widths: Widths) -> "Sample":
        return cls._make([rows, clusters, *(field[0] for field in widths)])


def score_in_memory(rows: LabelledRows, sources: Sources, clusters: Ints, ranks: Ints) -> Sample:
    """`ranks` count the rows of their `clusters` in input order."""
    chosen = sources.order[sources.starts[clusters] + ranks]
    pieces, _ = sum_tiles(sources, rows.scorer, chosen, _LABEL)
    place = pd.Index(chosen).get_indexer
    widths = Widths.join(((place(part), piece) for part, piece in pieces), 1, len(chosen))
    return Sample.of(rows.kept[chosen], clusters, widths)


def score_pruned(rows: LabelledRows, bounds: Bounds, clusters: Ints, ranks: Ints) -> Sample:
    """As `score_in_memory`, against only the clusters that each row's silhouette needs."""
    block = rows.block()
    order, starts = block.groups.cells()
    chosen, columns = order[starts[clusters] + ranks], block.space.data.shape[1]
    # Thousands of clusters by all their sampled rows would not fit in memory.
    batch, step = piece_rows(columns, len(starts)), max(_CELLS_IN_A_PIECE // columns, 1024)
    scored = []
    for places in np.split(np.arange(len(chosen)), range(batch, len(chosen), batch)):
        visits = Visits.of(block, bounds, chosen[places])
        sources = order[visits.wanted.any(axis=1).repeat(np.diff(starts, append=len(order)))]
        pieces = np.split(sources, range(step, len(sources), step))
        sums = np.zeros(visits.wanted.shape)
        for codes, part in distribute(_visit_piece, (block, visits), pieces, label=_LABEL):
            sums[codes] += part
        scored.append((places, visits.widths(sums, bounds.moments.sizes)))
    return Sample.of(rows.kept[chosen], clusters, Widths.join(scored, 1, len(chosen)))


def _visit_piece(job: tuple[LabelledBlock, Visits], rows: Ints) -> tuple[Ints, Floats]:
    """The clusters among these rows, and the sums to them."""
    block, visits = job
    codes = np.unique(block.groups.codes[0, rows])
    return codes, _sums_to_visits(block.take(rows), visits)[codes]


def _sums_to_visits(block: LabelledBlock, visits: Visits) -> Floats:
    k = len(visits.wanted)
    return visits.sums(Clusters.of(block.space, block.groups, k, use_trees=False))


def score_distributed(
    remote: DistributedRows, bounds: Bounds | None, clusters: Ints, ranks: Ints
) -> Sample:
    """Two passes: one fetches the sampled rows, and one measures them against every partition."""
    counts = remote.counts()
    # Number all rows by cluster, then by partition, then in input order.
    ends = np.cumsum(counts.T).reshape(counts.T.shape)
    starts = ends - counts.T
    numbers = starts[clusters, 0] + ranks
    homes = np.searchsorted(ends.ravel(), numbers, "right") % len(counts)
    asked = [np.flatnonzero(homes == home) for home in range(len(counts))]
    requests = [(clusters[at], (numbers - starts[clusters, homes])[at]) for at in asked]
    fetched = remote.blocks.collect(_fetch, Blocks(requests, True))

    order = np.concatenate(asked)
    within = np.concatenate([rows for rows, _ in fetched])
    sample = LabelledBlock.join(*(block for _, block in fetched))
    finish = sample.widths
    if bounds is None:
        same_rows = [np.where(homes[order] == home, within, -1) for home in range(len(counts))]
        parts = remote.blocks.map(_sums_to_sample, sample.sorted(), Blocks(same_rows, True))
    else:
        visits = Visits.of(sample, bounds, np.arange(len(order)))
        parts, finish = remote.filled.map(_sums_to_visits, visits), visits.widths
    widths = finish(parts.merge(operator.add).gather()[0], remote.sizes)
    rows = np.cumsum([0, *remote.lengths])[homes[order]] + within
    scored = Sample.of(rows, clusters[order], widths)
    return Sample._make(field[np.argsort(order)] for field in scored)


def _fetch(
    block: LabelledBlock | None, request: tuple[Ints, Ints]
) -> tuple[Ints, LabelledBlock | None]:
    clusters, ranks = request
    if block is None:
        return ranks, None
    order, _ = block.groups.cells()
    rows = order[np.searchsorted(block.groups.codes[0, order], clusters) + ranks]
    return rows, block.take(rows)


def _sums_to_sample(block: LabelledBlock | None, sample: Sources, same_row: Ints) -> Floats | float:
    return 0.0 if block is None else sums_between(block.sorted(), sample, same_row)
