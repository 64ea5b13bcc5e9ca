"""Folding a tile of distances, [source, target], into what the measures need."""

from typing import NamedTuple

import numpy as np

from clustervet.compute import simd
from clustervet.compute.compiled import inlined, kernel
from clustervet.types import Array, Floats, Ints

# Rounding to float32 moves a target by up to 6e-8 of its distance from the panel's centre. That
# is harmless while every cluster's mean distance is at least this share of it. (A Manhattan radius
# is up to √d Euclidean ones, but its errors add up as Euclidean ones do.)
_LEAST_MEAN_PER_RADIUS = 1 / 6
# Below this, float32 squares underflow.
_LEAST_MEAN = 1e-14


class Fold(NamedTuple):
    """The inputs and running results for one panel of targets, padded to whole wide vectors."""

    cells: Ints  # of each source; sources of one cell are adjacent
    clusters: Ints  # [cell, partition]
    weights: Floats  # of each source
    sums: Floats  # [cluster, target]: the weighted sum of distances
    # Sources from here on will not be targets of these rows, so take their sums now.
    mirror_from: int
    target_weights: Array
    mirrored: Floats  # of each such source: the weighted sum of its distances to the targets
    # The rest is empty unless pairs are summarised.
    target_clusters: Array
    pairs: Array  # [least between clusters, greatest within one, sum of squares][target]


@inlined
def _sum_by_cluster(tile: Array, first: int, last: int, fold: Fold) -> None:
    cells, clusters, weights, sums = fold.cells, fold.clusters, fold.weights, fold.sums
    width = tile.shape[1]
    for target in range(0, width, simd.wide_lanes(tile)):
        # Three totals take turns. In one, a far row would round away too many terms after it.
        total = second = third = simd.wide_splat(tile, 0)
        for source in range(first, last):
            distances = simd.wide_load(tile, (source - first) * width + target)
            weight = simd.wide_splat(tile, weights[source])
            total, second, third = second, third, simd.fma(distances, weight, total)
            if source + 1 == last or cells[source + 1] != cells[source]:
                total += second + third
                for partition in range(clusters.shape[1]):
                    simd.add_to(sums, clusters[cells[source], partition] * width + target, total)
                total = second = third = simd.wide_splat(tile, 0)


@inlined
def _sum_by_source(tile: Array, first: int, last: int, fold: Fold) -> None:
    width, weights, mirrored = tile.shape[1], fold.target_weights, fold.mirrored
    for source in range(max(first, fold.mirror_from), last):
        total = second = third = simd.wide_splat(tile, 0)
        for target in range(0, width, simd.wide_lanes(tile)):
            distances = simd.wide_load(tile, (source - first) * width + target)
            weight = simd.wide_load(weights, target)
            total, second, third = second, third, simd.fma(distances, weight, total)
        mirrored[source - fold.mirror_from] += simd.total(total + second + third)


@inlined
def _summarise_pairs(tile: Array, first: int, last: int, fold: Fold) -> None:
    width, pairs = tile.shape[1], fold.pairs
    for target in range(0, width, simd.lanes(tile)):
        own = simd.load(fold.target_clusters, target)
        least, greatest = simd.load(pairs, target), simd.load(pairs, width + target)
        squares = simd.load(pairs, 2 * width + target)
        for source in range(first, last):
            distances = simd.load(tile, (source - first) * width + target)
            within = own == simd.splat(tile, fold.clusters[fold.cells[source], 0])
            least = simd.where(within, least, simd.minimum(distances, least))
            greatest = simd.where(within, simd.maximum(distances, greatest), greatest)
            directions = simd.splat(tile, 2 if source >= fold.mirror_from else 1)
            squares = simd.fma(distances * directions, distances, squares)
        simd.store(pairs, target, least)
        simd.store(pairs, width + target, greatest)
        simd.store(pairs, 2 * width + target, squares)


@kernel
def fold_tile(tile: Array, first: int, last: int, fold: Fold) -> None:
    """Add the tile, whose rows are the sources `first` to `last`, to the running results."""
    _sum_by_cluster(tile, first, last, fold)
    _sum_by_source(tile, first, last, fold)
    if len(fold.target_clusters):
        _summarise_pairs(tile, first, last, fold)


@kernel
def is_accurate(fold: Fold, first: int, squared_radii: Floats, sizes: Floats) -> bool:
    """Whether float32 served for the sources from `first` on. `sizes` are zeros, for scratch."""
    cells, weight = fold.cells, 0.0
    for source in range(first, len(cells)):
        weight += fold.weights[source]
        if source + 1 == len(cells) or cells[source + 1] != cells[source]:
            for partition in range(fold.clusters.shape[1]):
                sizes[fold.clusters[cells[source], partition]] += weight
            weight = 0.0
    for target in range(len(squared_radii)):
        least = max(np.sqrt(squared_radii[target]) * _LEAST_MEAN_PER_RADIUS, _LEAST_MEAN)
        for cluster in range(len(sizes)):
            if not least * sizes[cluster] <= fold.sums[cluster, target] < np.inf:
                return False
    return True
