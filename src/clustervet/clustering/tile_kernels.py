"""Distances from rows to centres, a tile of rows at a time.

A tile is one wide vector of rows stored column by column, so that each lane follows one row. The
distances are sums of squared differences, which unlike dot products do not cancel.
"""

from typing import Any

import numpy as np

from clustervet.compute.compiled import inlined, kernel
from clustervet.compute.simd import (
    fma,
    minimum,
    store,
    total,
    where,
    wide_broadcast,
    wide_lanes,
    wide_load,
    wide_splat,
)
from clustervet.types import Array, Floats, Ints

_CACHED_TILES = 32


@kernel
def fill_tiles(X: Array, origin: Floats, scale: float, tiles: Array, first: int, last: int) -> None:
    width = wide_lanes(tiles)
    for tile in range(first, last):
        rows = min(width, len(X) - tile * width)
        # A few rows at a time: long rows share cache sets, and would evict each other.
        for start in range(0, rows, 8):
            for column in range(X.shape[1]):
                for lane in range(start, min(start + 8, rows)):
                    value = X[tile * width + lane, column] - origin[column]
                    tiles[tile, column, lane] = value * scale


@inlined
def _to_two_centers(tiles: Array, tile: int, centers: Array, one: int, other: int) -> Any:
    """Squared distances of a tile to two centres: two wide sums keep the multipliers busy."""
    columns = tiles.shape[1]
    a = b = wide_splat(tiles, 0)
    for column in range(columns):
        x = wide_load(tiles, (tile * columns + column) * wide_lanes(tiles))
        from_one = x - wide_broadcast(centers, one * columns + column)
        from_other = x - wide_broadcast(centers, other * columns + column)
        a, b = fma(from_one, from_one, a), fma(from_other, from_other, b)
    return a, b


@kernel
def find_nearest(
    tiles: Array,
    centers: Array,
    k: int,
    ceiling: Array,
    labels: Array,
    distances: Array,
    totals: Array,
    first: int,
    last: int,
) -> None:
    """Each row's nearest centre, its squared distance in `distances[0]`, their sums in `totals[0]`.

    `ceiling` holds infinity for a whole tile, then for the last tile, whose padding it makes 0.
    """
    width = wide_lanes(tiles)
    for tile in range(first, last):
        best = wide_load(ceiling, width * (tile == len(tiles) - 1))
        nearest = wide_splat(tiles, -1)
        for center in range(0, k, 2):
            a, b = _to_two_centers(tiles, tile, centers, center, center + (center + 1 < k))
            nearest, best = where(a < best, wide_splat(tiles, center), nearest), minimum(a, best)
            nearest = where(b < best, wide_splat(tiles, center + 1), nearest)
            best = minimum(b, best)
        store(labels, tile * width, nearest)
        store(distances, tile * width, best)
        totals[0, tile] = total(best)


@kernel
def sum_clusters(
    tiles: Array, labels: Array, k: int, scale: float, sums: Floats, sizes: Floats
) -> None:
    """Each cluster's size and sum, without branches. Pays when clusters and columns are few."""
    width, columns = wide_lanes(tiles), tiles.shape[1]
    zero, one, unscale = wide_splat(tiles, 0), wide_splat(tiles, 1), 1 / scale
    for first in range(0, len(tiles), _CACHED_TILES):
        for cluster in range(k):
            label = wide_splat(tiles, cluster)
            for column in range(0, columns, 2):
                other = column + (column + 1 < columns)
                size = a = b = zero
                for tile in range(first, min(first + _CACHED_TILES, len(tiles))):
                    inside = wide_load(labels, tile * width) == label
                    size = where(inside, size + one, size)
                    a = where(inside, a + wide_load(tiles, (tile * columns + column) * width), a)
                    b = where(inside, b + wide_load(tiles, (tile * columns + other) * width), b)
                sum_a, sum_b = total(a) * unscale, total(b) * unscale
                if first > 0:
                    sum_a, sum_b = sum_a + sums[cluster, column], sum_b + sums[cluster, other]
                sums[cluster, column], sums[cluster, other] = sum_a, sum_b
                if column == 0:
                    sizes[cluster] = total(size) + (sizes[cluster] if first > 0 else 0)


@kernel
def try_seeds(
    tiles: Array,
    centers: Array,
    count: int,
    sources: Ints,
    targets: Ints,
    distances: Array,
    totals: Array,
    first: int,
    last: int,
) -> None:
    """What row `sources[c]` of `distances` would become with centre c, written to `targets[c]`.

    Centres come in pairs that share their source.
    """
    width, length = wide_lanes(tiles), distances.shape[1]
    for tile in range(first, last):
        for center in range(0, count, 2):
            closest = wide_load(distances, sources[center] * length + tile * width)
            a, b = _to_two_centers(tiles, tile, centers, center, center + 1)
            a, b = minimum(a, closest), minimum(b, closest)
            one, other = targets[center], targets[center + 1]
            store(distances, one * length + tile * width, a)
            store(distances, other * length + tile * width, b)
            totals[one, tile], totals[other, tile] = total(a), total(b)


@kernel
def find_rivals(
    tiles: Array,
    centers: Array,
    k: int,
    joining: Array,
    members: Array,
    rivals: Array,
    distances: Array,
    first: int,
    last: int,
) -> None:
    """For each row, the other cluster that is cheapest to join, at `joining` times the distance.

    `distances[0]` gets the squared distance to the row's own centre, `distances[1]` that price.
    """
    width, never = wide_lanes(tiles), wide_splat(tiles, np.inf)
    for tile in range(first, last):
        rival = member = wide_load(members, tile * width)
        best = own = never
        for center in range(0, k, 2):
            other = center + (center + 1 < k)
            a, b = _to_two_centers(tiles, tile, centers, center, other)
            for cluster, distance in ((center, a), (other, b)):
                label = wide_splat(tiles, cluster)
                own = where(member == label, distance, own)
                price = where(member == label, never, distance * wide_broadcast(joining, cluster))
                rival, best = where(price < best, label, rival), minimum(price, best)
        store(rivals, tile * width, rival)
        store(distances, tile * width, own)
        store(distances, distances.shape[1] + tile * width, best)
