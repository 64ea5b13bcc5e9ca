"""Greedy k-means++ seeds. Like the drivers in `fit_kernels`, `choose_seeds` also runs as Python."""

import numpy as np

from clustervet.clustering.compiling import Split, work_of_centers
from clustervet.clustering.tile_kernels import try_seeds
from clustervet.compute.compiled import kernel
from clustervet.compute.simd import store, wide_load
from clustervet.types import Array, Floats, Ints

_try_seeds = Split(try_seeds, work_of_centers)


@kernel
def add_up(totals: Array, slot: int) -> float:
    cost = 0.0
    for tile in range(totals.shape[1]):
        cost += totals[slot, tile]
    return cost


@kernel
def draw_row(distances: Array, totals: Array, slot: int, mark: float) -> int:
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
    return int(drawn)


@kernel
def _raise_to_ceiling(ceiling: Array, width: int, distances: Array, slot: int) -> None:
    length = distances.shape[1]
    for at in range(0, length, width):
        store(distances, slot * length + at, wide_load(ceiling, width * (at + width == length)))


@kernel
def center_on_row(tiles: Array, row: int, centers: Array, center: int) -> None:
    tile = row // tiles.shape[2]
    for column in range(tiles.shape[1]):
        centers[center, column] = tiles[tile, column, row - tile * tiles.shape[2]]


@kernel
def choose_seeds(
    tiles: Array,
    ceiling: Array,
    rows: int,
    chances: Floats,
    centers: Array,
    distances: Array,
    totals: Array,
    notes: Ints,
    seeds: Ints,
) -> None:
    """Greedy k-means++ for several starts at once, so that they share each pass over the tiles.

    `chances` holds uniform draws by start, seed and trial. Each start owns `trials + 1` rows of
    `distances`: one for the distances to its seeds so far, and one for each trial.
    """
    starts, k, trials = chances.shape
    count, width = len(tiles), tiles.shape[2]
    drawn, sources, targets = notes[0], notes[1], notes[2]
    for start in range(starts):
        sources[start * trials] = start * (trials + 1)
        _raise_to_ceiling(ceiling, width, distances, start * (trials + 1))
    for seed in range(k):
        for start in range(starts):
            source = sources[start * trials]
            cost = add_up(totals, source)
            for trial in range(trials):
                at, slot = start * trials + trial, start * (trials + 1) + trial
                if seed == 0:
                    drawn[at] = int(chances[start, 0, 0] * rows)
                else:
                    drawn[at] = draw_row(
                        distances, totals, source, chances[start, seed, trial] * cost
                    )
                center_on_row(tiles, drawn[at], centers, at)
                sources[at], targets[at] = source, slot + (slot >= source)
        _try_seeds(tiles, centers, starts * trials, sources, targets, distances, totals, 0, count)
        for start in range(starts):
            winner, least = 0, np.inf
            for at in range(start * trials, (start + 1) * trials):
                cost = add_up(totals, targets[at])
                if cost < least:
                    winner, least = at, cost
            seeds[start, seed], sources[start * trials] = drawn[winner], targets[winner]
