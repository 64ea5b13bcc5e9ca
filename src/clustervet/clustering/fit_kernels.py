"""The loops of k-means: greedy k-means++ seeds, Lloyd's iterations, Hartigan's transfers.

The two drivers run compiled, or as Python (`py_func`) when one pass is long enough to share among
threads. So they leave all work on rows to other kernels.
"""

import numpy as np

from clustervet.clustering.center_kernels import (
    list_doubtful,
    move_centers,
    move_rows,
    transfer_rows,
)
from clustervet.clustering.compiling import Split
from clustervet.clustering.tile_kernels import find_nearest, find_rivals, try_seeds
from clustervet.compiled import kernel
from clustervet.validation import Array, Floats, Ints

MAX_ITERATIONS = 300
# A start ends once an iteration gains less than this share of the WSS. The best start runs on.
TOLERANCE = 1e-4
_MAX_ROUNDS = 1000
_MAX_SWEEPS = 30
# Wider than the error of a float32 distance, so that no row that should move is missed.
_LEAST_SLACK = 1e-3


def _work_per_tile(tiles: Array, _centers: Array, k: int, *_: object) -> int:
    return int((tiles.shape[1] + 2) * tiles.shape[2] * (k + 4))


nearest = Split(find_nearest, _work_per_tile)
_try_seeds = Split(try_seeds, _work_per_tile)
_rivals = Split(find_rivals, _work_per_tile)


@kernel
def add_up(totals: Array, slot: int) -> float:
    cost = 0.0
    for tile in range(totals.shape[1]):
        cost += totals[slot, tile]
    return cost


@kernel
def _draw_row(distances: Array, totals: Array, slot: int, mark: float) -> int:
    """The row at which the running sum of `distances[slot]` passes `mark`."""
    width, tile = distances.shape[1] // totals.shape[1], 0
    while tile < totals.shape[1] - 1 and mark >= totals[slot, tile]:
        mark -= totals[slot, tile]
        tile += 1
    drawn = tile * width
    for row in range(tile * width, (tile + 1) * width):
        if distances[slot, row] > 0:
            drawn = row
            mark -= distances[slot, row]
            if mark < 0:
                break
    return drawn


@kernel
def _center_on_row(tiles: Array, row: int, centers: Array, center: int) -> None:
    tile = row // tiles.shape[2]
    for column in range(tiles.shape[1]):
        centers[center, column] = tiles[tile, column, row - tile * tiles.shape[2]]


@kernel
def _copy_rows(source: Array, start: int, count: int, target: Array, to: int) -> None:
    for row in range(count):
        for column in range(source.shape[1]):
            target[to + row, column] = source[start + row, column]


@kernel
def run_starts(
    X: Floats,
    origin: Floats,
    scale: float,
    tiles: Array,
    ceiling: Array,
    centers: Array,
    labels: Array,
    members: Array,
    distances: Array,
    totals: Array,
    sums: Floats,
    sizes: Floats,
    ks: Ints,
    chances: Floats,
    seeds: Ints,
    costs: Floats,
    best: Array,
) -> None:
    """Fit each k from each start. `costs` gets the least for each k, `best` those centres, stacked.

    `chances` holds uniform draws by start, seed and trial. A start's first k seeds are k-means++
    seeds for k, so one seeding serves every k.
    """
    zero, count, trials = np.int64(0), len(tiles), chances.shape[2]
    # Sums that once held a far-off row have lost the digits that float64 tiles are there for.
    always_afresh = tiles.itemsize == 8
    for start in range(len(chances)):
        seeds[0] = int(chances[start, 0, 0] * len(X))
        _center_on_row(tiles, seeds[0], centers, zero)
        nearest(tiles, centers, zero + 1, ceiling, labels, distances, totals, zero, count)
        current, cost = zero, add_up(totals, zero)
        for seed in range(1, chances.shape[1]):
            for trial in range(trials):
                mark = chances[start, seed, trial] * cost
                seeds[seed + trial] = _draw_row(distances, totals, current, mark)
                _center_on_row(tiles, seeds[seed + trial], centers, trial)
            _try_seeds(tiles, centers, trials, current, distances, totals, zero, count)
            winner, cost = zero, np.inf
            for trial in range(trials):
                trial_cost = add_up(totals, trial + (trial >= current))
                if trial_cost < cost:
                    winner, cost = trial, trial_cost
            seeds[seed], current = seeds[seed + winner], winner + (winner >= current)

        afresh, offset = zero + 1, zero
        for position in range(len(ks)):
            k = ks[position]
            for center in range(k):
                _center_on_row(tiles, seeds[center], centers, center)
            for _ in range(MAX_ITERATIONS):
                nearest(tiles, centers, k, ceiling, labels, distances, totals, zero, count)
                cost = add_up(totals, zero)
                if cost == 0:
                    break
                move_rows(X, origin, labels, members, sums, sizes, afresh)
                afresh = zero + always_afresh
                gain = move_centers(sums, sizes, k, scale, centers)
                for center in range(k):
                    if sizes[center] == 0:
                        row = _draw_row(distances, totals, zero, chances[start, center, 1] * cost)
                        _center_on_row(tiles, row, centers, center)
                if gain <= TOLERANCE * cost:
                    cost -= gain
                    break
            if cost < costs[position]:
                costs[position] = cost
                _copy_rows(centers, zero, k, best, offset)
            offset += k


@kernel
def settle(
    X: Floats,
    origin: Floats,
    scale: float,
    tiles: Array,
    ceiling: Array,
    centers: Array,
    labels: Array,
    members: Array,
    distances: Array,
    totals: Array,
    sums: Floats,
    sizes: Floats,
    k: int,
    weights: Array,
    doubtful: Ints,
) -> None:
    """From `centers`, move rows until no single move lowers the WSS. The answer is in `members`.

    One pass over the tiles lists the few rows near a border, and sweeps in float64 move those.
    """
    zero, count = np.int64(0), len(tiles)
    nearest(tiles, centers, k, ceiling, labels, distances, totals, zero, count)
    move_rows(X, origin, labels, members, sums, sizes, zero + 1)
    if add_up(totals, zero) == 0:
        return
    slack = 0.25 / X.shape[1] + _LEAST_SLACK
    for _ in range(_MAX_ROUNDS):
        move_centers(sums, sizes, k, scale, centers)
        for center in range(k):
            weights[center] = sizes[center] / (sizes[center] + 1)
        _rivals(tiles, centers, k, weights, members, labels, distances, zero, count)
        for center in range(k):
            weights[center] = (1 + slack) * sizes[center] / max(sizes[center] - 1, 1.0)
        listed = list_doubtful(distances, members, weights, len(X), doubtful)
        sweeps = 0
        while sweeps < _MAX_SWEEPS and transfer_rows(
            X, origin, doubtful, listed, members, labels, sums, sizes
        ):
            sweeps += 1
        if sweeps == 0:
            return
        slack = max(slack * (0.5 if listed > len(X) // 24 else 1.5), _LEAST_SLACK)
