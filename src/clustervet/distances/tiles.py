"""The one tiled pass over pairs of rows: each target's sum of distances to each cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from clustervet.compute import simd
from clustervet.compute.parallel import checkpoint, distribute
from clustervet.distances.base import Space
from clustervet.distances.fold_kernels import Fold, fold_tile, is_accurate
from clustervet.distances.groups import Groups
from clustervet.distances.points import PANEL_ROWS, Panel, Points, whole_vectors
from clustervet.distances.precomputed import Precomputed
from clustervet.types import Floats, Ints

Outcome = TypeVar("Outcome")
# Turns sums[cluster, target] into something small, given the targets' row numbers.
Finish: TypeAlias = Callable[[Floats, Ints], Outcome]

_TILE_ROWS = 256
_MOST_COPIED = 2**23


class Extremes(NamedTuple):
    """Over ordered pairs of rows."""

    least_between: float = np.inf
    greatest_within: float = 0.0
    sum_of_squares: float = 0.0

    def merge(self, other: "Extremes") -> "Extremes":
        return Extremes(min(self[0], other[0]), max(self[1], other[1]), self[2] + other[2])


@dataclass(frozen=True, eq=False)
class Sources:
    """Rows ranked by cell, ready to be measured against panels of targets."""

    space: Space
    reads: Ints  # the row of `space` at each position
    groups: Groups  # by position
    order: Ints  # the original row at each position
    starts: Ints  # of each cell
    cells: Ints  # of each position
    clusters: Ints  # [cell, partition]
    with_extremes: bool
    try_float32: bool

    @classmethod
    def sort(cls, space: Space, groups: Groups, *, with_extremes: bool = False) -> "Sources":
        order, starts = groups.cells()
        groups, reads = groups.take(order), order
        # Sorted rows are read a fifth faster, but a copy of a large table costs too much memory.
        if space.data.size <= _MOST_COPIED:
            space, reads = space.take(order), np.arange(space.n)
        cells = np.zeros(space.n, np.int64)
        cells[starts[1:]] = 1
        cells = cells.cumsum()
        clusters = groups.codes[:, starts].T.copy()
        # Extremes rest on single distances, and small jobs gain nothing: both stay in float64.
        quick = not with_extremes and isinstance(space, Points) and space.metric != "sqeuclidean"
        quick = quick and space.n**2 * max(12, space.data.shape[1]) > 5e7
        return cls(space, reads, groups, order, starts, cells, clusters, with_extremes, quick)

    def at(self, positions: Ints | slice) -> Space:
        return self.space.take(self.reads[positions])

    @property
    def panel_rows(self) -> int:
        """Wide panels spare calls, but must fit the cache, and their sums the memory."""
        if self.groups.k > 4096:
            return whole_vectors(1)
        narrow = isinstance(self.space, Points) and self.space.data.shape[1] <= 256
        return 2 * PANEL_ROWS if narrow and self.groups.k <= 64 else PANEL_ROWS

    def positions(self) -> Ints:
        """Where each original row is."""
        positions = np.empty_like(self.order)
        positions[self.order] = np.arange(len(self.order))
        return positions


class _PanelSums(NamedTuple):
    sums: Floats
    mirrored: Floats
    extremes: Extremes


def panel_sums(
    sources: Sources, targets: Space, positions: Ints | None = None, *, mirror: bool = False
) -> _PanelSums:
    """The sums for one panel of targets, which are at `positions` if they are sources too.

    With `mirror`, the targets are a range of one cell. Earlier sources are then skipped, and
    later ones get their sums of distances to the targets.
    """
    first = positions[0] if mirror and positions is not None else 0
    if sources.try_float32 and isinstance(targets, Points):
        fold = _new_fold(sources, targets.n, positions, mirror, np.float32)
        shares = fold.target_weights[: targets.n] + 1e-30
        centre = np.einsum("i,ij->j", shares / shares.sum(dtype=float), targets.data)
        panel = Panel(targets, np.float32, centre)
        panel.fold(sources.space.data, sources.reads, first, fold)
        if is_accurate(fold, first, panel.squared_radii, np.zeros(sources.groups.k)):
            return _PanelSums(fold.sums[:, : targets.n], fold.mirrored, Extremes())
    fold = _new_fold(sources, targets.n, positions, mirror, np.float64)
    if isinstance(targets, Points):
        Panel(targets, np.float64).fold(sources.space.data, sources.reads, first, fold)
    else:
        _fold_distances(sources, first, targets, positions, fold)
    least, greatest, squares = fold.pairs[:, : targets.n]
    found = Extremes(least.min(), greatest.max(), squares.sum()) if least.size else Extremes()
    return _PanelSums(fold.sums[:, : targets.n], fold.mirrored, found)


def _new_fold(
    sources: Sources, count: int, positions: Ints | None, mirror: bool, dtype: Any
) -> Fold:
    width, groups, n = whole_vectors(count, dtype), sources.groups, sources.space.n
    weights = np.zeros(width, dtype)
    weights[:count] = groups.weights[positions] if mirror else 1
    own = np.zeros(width if sources.with_extremes else 0, dtype)
    pairs = np.zeros((3, len(own)), dtype)
    if sources.with_extremes:
        own[:count], pairs[0] = groups.codes[0, positions], np.inf
    sums = simd.aligned_zeros((groups.k, width), np.float64)
    end = int(positions[-1]) + 1 if mirror and positions is not None else n
    by_source = sources.cells, sources.clusters, groups.weights
    return Fold(*by_source, sums, end, weights, np.zeros(n - end), own, pairs)


def _fold_distances(
    sources: Sources, first: int, targets: Space, positions: Ints | None, fold: Fold
) -> None:
    space = sources.space
    padded = targets.take(np.minimum(np.arange(fold.sums.shape[1]), targets.n - 1))
    for start in range(first, space.n, _TILE_ROWS):
        checkpoint()
        stop = min(start + _TILE_ROWS, space.n)
        tile = sources.at(slice(start, stop)).distances(padded)
        if space.has_self_distance and positions is not None:
            here = np.flatnonzero((positions >= start) & (positions < stop))
            tile[positions[here] - start, here] = 0
        fold_tile(tile, start, stop, fold)


def can_mirror(n: int, k: int, cells: int) -> bool:
    """Measuring each pair once needs panels within one cell, and room for all the sums."""
    return (n * k <= 2**25 or k <= 32) and n >= 96 * cells + PANEL_ROWS


def sum_tiles(
    sources: Sources, finish: Finish[Outcome], rows: Ints | None = None, label: str | None = None
) -> tuple[list[tuple[Ints, Outcome]], Extremes]:
    """Finish the sums of the given rows, or of all, in pieces: (their rows, the outcome)."""
    n, k = sources.space.n, sources.groups.k
    # Stored distances are read fastest in their own order.
    in_input_order = isinstance(sources.space, Precomputed)
    if rows is None and not in_input_order and can_mirror(n, k, len(sources.starts)):
        sums, extremes = _sum_each_pair_once(sources, label)
        return [(sources.order, finish(sums, sources.order))], extremes
    positions = sources.positions()[slice(None) if rows is None else rows]
    positions = positions if in_input_order else np.sort(positions)
    batches = [positions[start:stop] for start, stop in _batches(0, len(positions), sources)]
    pieces, extremes = [], Extremes()
    for outcomes, found in distribute(_finish_batch, (sources, finish), batches, label=label):
        pieces += outcomes
        extremes = extremes.merge(found)
    return pieces, extremes


def _batches(start: int, stop: int, sources: Sources) -> Iterator[tuple[int, int]]:
    """Tasks of whole panels: small enough to share out, large enough to send to a cluster."""
    n, width = sources.space.n, max(sources.panel_rows, PANEL_ROWS)
    panels = 1 + min(n // 32, 2**32 // n) // width
    return pairwise([*range(start, stop, panels * width), stop])


def _panels(sources: Sources, positions: Ints, *, mirror: bool) -> Iterator[tuple[Ints, Any]]:
    width = sources.panel_rows
    for start in range(0, len(positions), width):
        part = positions[start : start + width]
        yield part, panel_sums(sources, sources.at(part), part, mirror=mirror)


def _finish_batch(
    job: tuple[Sources, Finish[Outcome]], positions: Ints
) -> tuple[list[tuple[Ints, Outcome]], Extremes]:
    sources, finish = job
    pieces, extremes = [], Extremes()
    for part, panel in _panels(sources, positions, mirror=False):
        rows = sources.order[part]
        pieces.append((rows, finish(panel.sums, rows)))
        extremes = extremes.merge(panel.extremes)
    return pieces, extremes


def _mirror_batch(sources: Sources, batch: tuple[int, int]) -> _PanelSums:
    start, stop = batch
    sums, mirrored, extremes = [], np.zeros(sources.space.n - start), Extremes()
    for part, panel in _panels(sources, np.arange(start, stop), mirror=True):
        sums.append(panel.sums)
        mirrored[part[-1] + 1 - start :] += panel.mirrored
        extremes = extremes.merge(panel.extremes)
    return _PanelSums(np.hstack(sums), mirrored, extremes)


def _sum_each_pair_once(sources: Sources, label: str | None) -> tuple[Floats, Extremes]:
    n = sources.space.n
    batches = [b for cell in pairwise([*sources.starts, n]) for b in _batches(*cell, sources)]
    # Early batches are the long ones. Alternating with late ones keeps progress even.
    batches = [batches[-(i // 2) - 1 if i % 2 else i // 2] for i in range(len(batches))]
    sums, extremes = np.zeros((sources.groups.k, n)), Extremes()
    results = distribute(_mirror_batch, sources, batches, label=label)
    for batch, (start, stop) in zip(results, batches, strict=True):
        sums[:, start:stop] += batch.sums
        for cluster in sources.clusters[sources.cells[start]]:
            sums[cluster, start:] += batch.mirrored
        extremes = extremes.merge(batch.extremes)
    return sums, extremes


def sums_between(sources: Sources, targets: Sources, same_row: Ints | None = None) -> Floats:
    """sums[cluster, target] for one block of rows against another.

    `same_row` gives each target's row number among the sources, or −1.
    """
    sums = np.empty((sources.groups.k, targets.space.n))
    positions = None if same_row is None else np.append(sources.positions(), -1)[same_row]
    for start in range(0, targets.space.n, sources.panel_rows):
        part = slice(start, start + sources.panel_rows)
        rows = targets.order[part]
        own = None if positions is None else positions[rows]
        sums[:, rows] = panel_sums(sources, targets.at(part), own).sums
    return sums
