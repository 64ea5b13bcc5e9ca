"""The loops of k-means: Lloyd's iterations and Hartigan's transfers.

The two drivers run compiled, or as Python (`py_func`) when one pass is long enough to share among
threads. So they leave all work on rows to other kernels.
"""

from clustervet.clustering.center_kernels import (
    list_doubtful,
    measure_clusters,
    move_centers,
    move_rows,
    transfer_rows,
)
from clustervet.clustering.compiling import Split, work_of_centers
from clustervet.clustering.seed_kernels import add_up, center_on_row, draw_row
from clustervet.clustering.tile_kernels import find_nearest, find_rivals, sum_clusters
from clustervet.compute.compiled import kernel
from clustervet.types import Array, Floats, Ints

MAX_ITERATIONS = 300
MAX_PASSES = 1000
_CREEP = 2e-5
_MAX_SWEEPS = 30
# Wider than the error of a float32 distance, so that no row that should move is missed.
_LEAST_SLACK = 1e-3


nearest = Split(find_nearest, work_of_centers)
_rivals = Split(find_rivals, work_of_centers)


def start_tolerance(values: int) -> float:
    """A start ends when an iteration gains less than this share of the WSS: one value's, or
    in a large table a ten-thousandth. The best start then runs on.
    """
    return max(1e-4, 1 / values)


@kernel
def _copy_rows(source: Array, start: int, count: int, target: Array, to: int) -> None:
    for row in range(count):
        for column in range(source.shape[1]):
            target[to + row, column] = source[start + row, column]


@kernel
def run_starts(
    X: Array,
    origin: Floats,
    scale: float,
    tiles: Array,
    ceiling: Array,
    centers: Array,
    labels: Array,
    distances: Array,
    totals: Array,
    sums: Floats,
    sizes: Floats,
    members: Array,
    ks: Ints,
    seeds: Ints,
    tolerance: float,
    costs: Floats,
    best: Array,
) -> None:
    """Fit each k from each start. `costs` gets the least for each k, `best` those centres, stacked.

    If `costs` has a row for each start, every start is kept. A start's first k seeds are k-means++
    seeds for k, so one row of `seeds` serves every k.
    """
    count = len(tiles)
    # Sums that once held a far-off row have lost the digits that float64 tiles are there for.
    always_afresh = tiles.itemsize == 8
    by_lanes = ks[-1] * (X.shape[1] + 1) <= tiles.shape[2]
    for start in range(len(seeds)):
        slot = start % len(costs)
        afresh, offset = 1, slot * (len(best) // len(costs))
        for position in range(len(ks)):
            k, cost = ks[position], 0.0
            for center in range(k):
                center_on_row(tiles, seeds[start, center], centers, center)
            for _ in range(MAX_ITERATIONS):
                nearest(tiles, centers, k, ceiling, labels, distances, totals, 0, count)
                cost = add_up(totals, 0)
                if cost == 0:
                    break
                if by_lanes:
                    sum_clusters(tiles, labels, k, scale, sums, sizes)
                else:
                    move_rows(X, origin, labels, members, sums, sizes, afresh)
                    afresh = int(always_afresh)
                gain = move_centers(sums, sizes, k, scale, centers)
                finished = gain <= tolerance * cost
                for center in range(k):
                    if sizes[center] == 0:
                        row = draw_row(distances, totals, 0, cost * (center + 0.5) / k)
                        center_on_row(tiles, row, centers, center)
                        finished = False
                cost -= gain
                if finished:
                    break
            if cost < costs[slot, position]:
                costs[slot, position] = cost
                _copy_rows(centers, 0, k, best, offset)
            offset += k


@kernel
def settle(
    X: Array,
    origin: Floats,
    scale: float,
    tiles: Array,
    ceiling: Array,
    centers: Array,
    labels: Array,
    distances: Array,
    totals: Array,
    sums: Floats,
    sizes: Floats,
    weights: Array,
    doubtful: Ints,
    ks: Ints,
    starts: Array,
    patience: int,
    found: Array,
    wss: Floats,
    settled: Ints,
    means: Floats,
    counts: Floats,
) -> None:
    """From each set of centres stacked in `starts`, move rows until no move lowers the WSS.

    One pass over the tiles lists the few rows near a border, and sweeps in float64 move those.
    Without groups the centres can creep for thousands of sweeps, so after `patience` passes, one
    that gains next to nothing ends the fit, and `settled` gets 0.
    The partitions go to `found` and `wss`, and stacked, to `means` and `counts`.
    """
    count, offset = len(tiles), 0
    for position in range(len(ks)):
        k, members = ks[position], found[position]
        _copy_rows(starts, offset, k, centers, 0)
        nearest(tiles, centers, k, ceiling, labels, distances, totals, 0, count)
        move_rows(X, origin, labels, members, sums, sizes, 1)
        cost = add_up(totals, 0) / (scale * scale)
        slack = _LEAST_SLACK + 0.25 / (X.shape[1] * (1 + len(X) / 100_000))
        settled[position] = k == 1 or cost == 0
        for passes in range(1, MAX_PASSES * (1 - settled[position])):
            move_centers(sums, sizes, k, scale, centers)
            for center in range(k):
                weights[center] = sizes[center] / (sizes[center] + 1)
            _rivals(tiles, centers, k, weights, members, labels, distances, 0, count)
            for center in range(k):
                weights[center] = (1 + slack) * sizes[center] / max(sizes[center] - 1, 1.0)
            listed = list_doubtful(distances, members, weights, len(X), doubtful)
            gain = 0.0
            for _ in range(_MAX_SWEEPS):
                gained = transfer_rows(X, origin, doubtful, listed, members, labels, sums, sizes)
                gain += gained
                if gained == 0:
                    break
            settled[position] = gain == 0
            if gain == 0 or (passes >= patience and gain < _CREEP * cost):
                break
            slack = max(slack * (0.5 if listed > len(X) // 24 else 1.5), _LEAST_SLACK)
        own = slice(offset, offset + k)
        wss[position] = measure_clusters(X, members, sums, means[own], counts[own])
        offset += k
