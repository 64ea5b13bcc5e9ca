"""Sums of distances from chosen rows to chosen clusters, and the work that they take.

Work is counted in pairs of rows, each measured once by the tiled pass.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clustervet.compute.parallel import checkpoint, each
from clustervet.compute.progress import track
from clustervet.distances import far_field
from clustervet.distances.base import Space
from clustervet.distances.groups import Groups
from clustervet.distances.points import Points
from clustervet.distances.tiles import Sources, panel_sums, sum_tiles
from clustervet.types import Array, Floats, Ints

# From this size, a cluster's own pairs are measured once each and not from both sides.
_MIRRORED_ROWS = 2048
# Below this size, float32 saves less than its checks cost.
_FLOAT32_ROWS = 32
_PAIRS_IN_A_PANEL = 2**19
# Python takes as long to start on a cluster as the kernels take for this many pairs.
_TREE_CALL, _PANEL_CALL = 2e4, 6e4


def is_euclidean(space: Space) -> bool:
    return isinstance(space, Points) and space.metric == "euclidean"


def has_far_field(space: Space) -> bool:
    return is_euclidean(space) and space.data.shape[1] <= far_field.MOST_COLUMNS


def pair_cost(columns: int) -> float:
    """The time of a Euclidean pair, beside that of one in 16 columns."""
    return (20 + min(columns, 48) + 0.7 * max(columns - 48, 0)) / 36


def predicted_work(counts: Floats, visitors: Floats, columns: int, pieces: int) -> float:
    """Clusters of `counts` rows are measured from their own rows and from `visitors` others."""
    if columns <= far_field.MOST_COLUMNS:
        pairs = (1.5 * counts + visitors) @ far_field.pairs_per_target(counts, columns)
        call = _TREE_CALL
    else:
        pairs = (np.where(counts < _MIRRORED_ROWS, counts, counts / 2) + visitors) @ counts
        call = _PANEL_CALL
    calls = np.minimum(visitors, pieces).sum() + 4 * len(counts)
    per_row = 6 * len(counts) + 400
    return float(pairs + call * calls / pair_cost(columns) + per_row * counts.sum())


@dataclass(frozen=True, eq=False)
class Cluster:
    """`rows` are its positions in the table: in a tree's order, if it has one."""

    rows: Ints
    sources: Sources | far_field.Tree

    @classmethod
    def of(cls, space: Space, weights: Floats, use_tree: bool, rows: Ints) -> "Cluster":
        if use_tree:
            tree = far_field.Tree.of(space.data[rows], weights[rows])
            return cls(rows[tree.order], tree)
        alone = Groups(np.zeros((1, len(rows)), np.int64), weights[rows], 1)
        quick = isinstance(space, Points) and len(rows) >= _FLOAT32_ROWS
        return cls(rows, replace(Sources.sort(space.take(rows), alone), try_float32=quick))

    def sums(self, targets: Space, chosen: Ints) -> Floats:
        sources, parts = self.sources, []
        if isinstance(sources, far_field.Tree):
            return sources.sums(targets.take(chosen))
        # Few sources get wide panels, so that each call has work enough.
        width = max(sources.panel_rows, min(_PAIRS_IN_A_PANEL // len(self.rows), 2048))
        for part in np.array_split(chosen, -(-len(chosen) // width)):
            parts.append(panel_sums(sources, targets.take(part)).sums[0])
        return np.concatenate(parts)


@dataclass(frozen=True, eq=False)
class Clusters:
    """Rows split into `k` clusters, each ready to be measured. Rows with a later code are noise."""

    each: dict[int, Cluster]
    k: int

    @classmethod
    def of(cls, space: Space, groups: Groups, k: int, *, use_trees: bool) -> "Clusters":
        order, starts = groups.cells()
        codes = groups.codes[0, order[starts]]
        members = np.split(order, starts[1:])[: np.count_nonzero(codes < k)]
        built = each(partial(Cluster.of, space, groups.weights, use_trees), members)
        return cls(dict(zip(codes.tolist(), built, strict=False)), k)

    @property
    def order(self) -> Ints:
        """All rows but noise, such that those close in the list want the same clusters."""
        return np.concatenate([np.zeros(0, np.int64), *(c.rows for c in self.each.values())])

    def sums(self, targets: Space, wanted: Array) -> Floats:
        """sums[cluster, target] where `wanted`, and 0 elsewhere."""
        sums = np.zeros(wanted.shape)
        for code in np.flatnonzero(wanted.any(axis=1)).tolist():
            if code in self.each:
                checkpoint()
                chosen = np.flatnonzero(wanted[code])
                sums[code, chosen] = self.each[code].sums(targets, chosen)
        return sums

    def own_sums(self, rows: int, label: str | None) -> Floats:
        """Each row's sum over its own cluster where symmetry halves the work, and else NaN."""
        own = np.full(rows, np.nan)
        large = [
            (cluster.rows, cluster.sources)
            for cluster in self.each.values()
            if isinstance(cluster.sources, Sources) and len(cluster.rows) >= _MIRRORED_ROWS
        ]
        for members, sources in track(large, label if large else None, len(large)):
            for part, sums in sum_tiles(sources, _only_cluster)[0]:
                own[members[part]] = sums
        return own


def _only_cluster(sums: Floats, _rows: Ints) -> Array:
    return np.asarray(sums[0])
