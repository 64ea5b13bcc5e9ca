"""The tasks that score one block of Dask rows. `silhouette_dask` joins them into a graph."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clustervet.distances import manhattan
from clustervet.distances.bounds import Bounds
from clustervet.distances.groups import Groups
from clustervet.distances.moments import ClusterMoments
from clustervet.distances.pruned import Clusters
from clustervet.distances.sums import sums_from_summary
from clustervet.distances.tiles import Sources, sums_between
from clustervet.measures import widths as scoring
from clustervet.measures.silhouette_blocks import LabelledBlock
from clustervet.measures.silhouette_guesses import Guesser
from clustervet.measures.silhouette_pruned import Visits
from clustervet.measures.widths import Widths
from clustervet.types import Array, Floats, Ints


class Scored(NamedTuple):
    values: Floats
    a: Floats
    b: Floats
    neighbor: Ints
    codes: Ints
    weights: Floats

    @classmethod
    def of(cls, widths: Widths, groups: Groups) -> "Scored":
        codes = np.where(groups.codes[0] == groups.k - 1, -1, groups.codes[0])
        values, a, b, neighbor = (field[0] for field in widths)
        return cls(values, a, b, neighbor, codes, groups.weights)

    def rows(self, start: int, stop: int) -> "Scored":
        return Scored._make(field[start:stop] for field in self)


_NO_ROWS = Scored.of(Widths.blank(1, 0), Groups(np.zeros((1, 0), int), np.zeros(0), 1))


def score_by_guesses(block: LabelledBlock | None, guesser: Guesser) -> Scored:
    return _NO_ROWS if block is None else Scored.of(guesser.widths(block), block.groups)


def score_by_moments(block: LabelledBlock | None, moments: ClusterMoments, sizes: Floats) -> Scored:
    if block is None:
        return _NO_ROWS
    pieces = sums_from_summary(moments, block.space, block.groups, block.scorer(sizes))
    return Scored.of(Widths.join(pieces, 1, block.space.n), block.groups)


def pair_sums(sources: Sources, targets: Sources, same: bool) -> Floats:
    if not manhattan.can_sweep(sources.space, sources.groups.k):
        return sums_between(sources, targets, np.arange(targets.space.n) if same else None)
    # The targets join the sweep as rows of no weight.
    block = LabelledBlock.of(targets)
    weightless = replace(block, groups=replace(block.groups, weights=np.zeros(block.space.n)))
    both = LabelledBlock.join(LabelledBlock.of(sources), weightless)
    return manhattan.sweep(both.space.data, both.groups)[:, sources.space.n :]


def score_sums(targets: Sources, sums: Floats, sizes: Floats) -> Scored:
    block = LabelledBlock.of(targets)
    return Scored.of(block.widths(sums, sizes), block.groups)


def visits_of(block: LabelledBlock, clusters: Clusters, bounds: Bounds) -> tuple[Visits, Groups]:
    return Visits.of(block, bounds, clusters.order), block.groups


def visit_sums(clusters: Clusters, targets: tuple[Visits, Groups], _same: bool) -> Floats:
    return targets[0].sums(clusters)


def score_visits(targets: tuple[Visits, Groups], sums: Floats, sizes: Floats) -> Scored:
    visits, groups = targets
    widths = Widths.join([(visits.rows, visits.widths(sums, sizes))], 1, len(groups.weights))
    return Scored.of(widths, groups)


def tally(scored: Scored, is_weighted: bool) -> pd.DataFrame:
    weights = scored.weights if is_weighted else None
    return scoring.sum_by_neighbor(scored.codes, scored.values, scored.neighbor, weights)


def add_tallies(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([first, second]).groupby(["cluster", "neighbor"], as_index=False).sum()


def column(scored: Scored, field: int, names: Array | None) -> Any:
    values: Array = scored[field]
    return values if names is None else names[values]
