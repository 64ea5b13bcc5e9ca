"""Distances between dense rows, a tile at a time.

A *panel* holds target rows, transposed in groups of one wide vector: [group, column, lane].
A *block* holds a few source rows, and a *tile* their distances to the panel: [source, target].
"""

from typing import Any

from clustervet.compute import simd
from clustervet.compute.compiled import inlined, kernel
from clustervet.distances.fold_kernels import Fold, fold_tile
from clustervet.types import Array, Floats, Ints

EUCLIDEAN, SQUARED, MANHATTAN, PRODUCT = range(4)
STRIP = 6
# Columns summed at a time: they stay in the first-level cache, and float32 sums stay accurate.
DEPTH = 64


@kernel
def pack_panel(targets: Floats, centre: Floats, panel: Array, norms: Floats) -> None:
    """Transpose the centred targets into the panel. The last target fills spare lanes."""
    lanes = panel.shape[2]
    for target in range(len(panel) * lanes):
        row, group, lane = min(target, len(targets) - 1), target // lanes, target % lanes
        norm = 0.0
        for column in range(targets.shape[1]):
            value = targets[row, column] - centre[column]
            panel[group, column, lane] = value
            norm += value * value
        norms[target] = norm


@inlined
def _add_term(term: int, source: Any, targets: Any, total: Any) -> Any:
    if term == PRODUCT:
        return simd.fma(source, targets, total)
    difference = source - targets
    if term == MANHATTAN:
        return total + simd.absolute(difference)
    return simd.fma(difference, difference, total)


@inlined
def _sum_terms(term: int, root: bool, block: Array, panel: Array, tile: Array) -> None:
    """Sum a term over the columns, for six sources by one wide vector of targets at a time."""
    columns, width, lanes = panel.shape[1], tile.shape[1], simd.wide_lanes(panel)
    step = block.shape[1]
    for begin in range(0, columns, DEPTH):
        ends = root and begin + DEPTH >= columns
        for group in range(len(panel)):
            for row in range(0, len(tile), STRIP):
                s0 = s1 = s2 = s3 = s4 = s5 = simd.wide_splat(tile, 0)
                for column in range(begin, min(begin + DEPTH, columns)):
                    targets = simd.wide_load(panel, (group * columns + column) * lanes)
                    at = row * step + column
                    s0 = _add_term(term, simd.wide_broadcast(block, at), targets, s0)
                    s1 = _add_term(term, simd.wide_broadcast(block, at + step), targets, s1)
                    s2 = _add_term(term, simd.wide_broadcast(block, at + 2 * step), targets, s2)
                    s3 = _add_term(term, simd.wide_broadcast(block, at + 3 * step), targets, s3)
                    s4 = _add_term(term, simd.wide_broadcast(block, at + 4 * step), targets, s4)
                    s5 = _add_term(term, simd.wide_broadcast(block, at + 5 * step), targets, s5)
                at = row * width + group * lanes
                _deposit(tile, at, s0, begin > 0, ends)
                _deposit(tile, at + width, s1, begin > 0, ends)
                _deposit(tile, at + 2 * width, s2, begin > 0, ends)
                _deposit(tile, at + 3 * width, s3, begin > 0, ends)
                _deposit(tile, at + 4 * width, s4, begin > 0, ends)
                _deposit(tile, at + 5 * width, s5, begin > 0, ends)


@inlined
def _deposit(tile: Array, at: int, total: Any, add: bool, root: bool) -> None:
    if add:
        total += simd.wide_load(tile, at)
    simd.store(tile, at, simd.sqrt(total) if root else total)


@inlined
def _distances_from_products(root: bool, block: Array, norms: Array, tile: Array) -> bool:
    """|u − v|² = |u|² + |v|² − 2u·v. False if that lost over two bits for any pair."""
    lost = 0
    for row in range(len(tile)):
        squares = simd.splat(block, 0)
        for column in range(0, block.shape[1], simd.lanes(block)):
            values = simd.load(block, row * block.shape[1] + column)
            squares = simd.fma(values, values, squares)
        own = simd.splat(tile, simd.total(squares))
        for target in range(0, tile.shape[1], simd.lanes(tile)):
            at = row * tile.shape[1] + target
            both = own + simd.load(norms, target)
            square = simd.fma(simd.splat(tile, -2), simd.load(tile, at), both)
            lost |= simd.bits(square < both * simd.splat(tile, 0.25))
            simd.store(tile, at, simd.sqrt(square) if root else square)
    return lost == 0


@kernel
def fill_tile(
    metric: int,
    sources: Floats,
    order: Ints,
    first: int,
    centre: Floats,
    panel: Array,
    norms: Array,
    block: Array,
    tile: Array,
    try_products: bool,
) -> bool:
    """Distances from the sources `order[first:]`. Tells whether products were accurate enough.

    Products halve the arithmetic; direct differences never cancel.
    """
    for row in range(len(tile)):
        source = order[min(first + row, len(order) - 1)]
        for column in range(sources.shape[1]):
            block[row, column] = sources[source, column] - centre[column]
    root = metric == EUCLIDEAN
    if metric == MANHATTAN:
        _sum_terms(MANHATTAN, root, block, panel, tile)
        return False
    if try_products:
        _sum_terms(PRODUCT, False, block, panel, tile)
        if _distances_from_products(root, block, norms, tile):
            return True
    _sum_terms(SQUARED, root, block, panel, tile)
    return False


@kernel
def fold_points(
    metric: int,
    sources: Floats,
    order: Ints,
    first: int,
    last: int,
    centre: Floats,
    panel: Array,
    norms: Array,
    block: Array,
    tile: Array,
    use_products: bool,
    fold: Fold,
) -> None:
    """Fold the distances from a range of sources to the panel, while each tile is in cache."""
    rest = 0
    for start in range(first, last, len(tile)):
        trying = use_products and rest <= 0
        worked = fill_tile(metric, sources, order, start, centre, panel, norms, block, tile, trying)
        # Close pairs come in runs, so after a failure the next tiles go direct at once.
        rest = 16 if trying and not worked else rest - 1
        fold_tile(tile, start, min(start + len(tile), last), fold)
