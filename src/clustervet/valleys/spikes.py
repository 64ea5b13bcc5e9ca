"""Rows that sit at one point, such as zero, in several columns together: a group, not mere ties."""

from typing import NamedTuple

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Array, Floats, Ints
from clustervet.valleys.thresholds import (
    BULK,
    FADED,
    FEWEST_SPIKE_LEVELS,
    FEWEST_TO_BE_SURE,
    FILL_TOLERANCE,
    FLOOR_SHARE,
    HOLE_STEPS,
    LEAST_FAR,
    MOST_LEVELS,
    MOST_SPIKES,
    NEAR_MISS,
    SMALLEST_GROUP,
    SPIKE_RATIO,
    TOGETHER_ODDS,
    TOGETHER_SHARE,
)

_MOST_SEEDS = 64
_MOST_PROBES = 200


class _Spike(NamedTuple):
    """A value that many `rows` share, and the `hole` between it and the column's next value.

    `span` is the range of the column's other values, less the ends.
    """

    column: int
    rows: Array
    measured: bool
    at_end: bool
    hole: float
    span: float


def count_levels(X: Floats) -> Ints:
    """The number of distinct values in each column."""
    ordered = np.sort(X, axis=0)
    levels: Ints = 1 + (ordered[1:] != ordered[:-1]).sum(axis=0)
    return levels


def pinned_cells(X: Floats, levels: Ints) -> Array:
    """The cells whose ties are evidence. `levels` counts each column's distinct values.

    Zeros that fall in each column on its own make as many corners as there are combinations, and
    none is a group. Rows that are at zero in all of some columns, or else in few of them, are one.
    """
    pinned = np.zeros(X.shape, bool)
    tied = (levels >= FEWEST_SPIKE_LEVELS) & (levels <= len(X) - SMALLEST_GROUP + 1)
    spikes = [spike for column in np.flatnonzero(tied).tolist() for spike in _spikes(X, column)]
    measured = [spike for spike in spikes if spike.measured]
    if not measured:
        return pinned
    # A spike across a wide gap is one of a column's two humps, unless it meets others by chance.
    gapped = [s for s in measured if s.hole > s.span and len(X) >= FEWEST_TO_BE_SURE]
    for spike in gapped if len(measured) == 1 else _exclusive(gapped[:_MOST_SEEDS]):
        pinned[spike.rows, spike.column] = True
    # The zeros of a count, such as visits, need be no spike to go with those of an amount.
    for column in sorted(set(np.flatnonzero(tied).tolist()) - {spike.column for spike in spikes}):
        if (rows := X[:, column] == X[:, column].min()).sum() >= SMALLEST_GROUP:
            spikes.append(_Spike(column, rows, False, True, 0.0, 0.0))
    for together, rows in _together(spikes):
        columns = [spike.column for spike in together if spike.measured]
        floor = all(spike.at_end for spike in together)
        if columns and (not _fades(X, together) if floor else _stands_apart(X[:, columns], rows)):
            pinned[np.ix_(rows, np.array(columns))] = True
    return pinned


def _spikes(X: Floats, column: int) -> list[_Spike]:
    """The few values that are far commoner than the rest, or common and cut off at an end."""
    cells = X[:, column]
    values, counts = np.unique(cells, return_counts=True)
    order = np.argsort(-counts, kind="stable")[: MOST_SPIKES + 1]
    drops = np.flatnonzero(counts[order[:-1]] >= SPIKE_RATIO * counts[order[1:]])
    places = set(order[: drops[-1] + 1].tolist() if len(drops) else [])
    steps = np.diff(values)
    widest = HOLE_STEPS * steps[1:-1].max()
    ends = [end % len(values) for end in (0, -1) if steps[end] >= widest]
    places |= {end for end in ends if counts[end] > FLOOR_SHARE * len(X)}
    spikes = []
    for place in sorted(place for place in places if counts[place] >= SMALLEST_GROUP):
        rows = cells == values[place]
        others, at_end = cells[~rows], place in (0, len(values) - 1)
        if at_end or not _is_fill(values[place], others):
            hole = steps[max(place - 1, 0) : place + 1].min()
            low, high = np.quantile(others, [FLOOR_SHARE, 1 - FLOOR_SHARE])
            measured = len(values) > MOST_LEVELS or place in ends
            spikes.append(_Spike(column, rows, measured, at_end, hole, high - low))
    return spikes


def _is_fill(value: float, others: Floats) -> bool:
    middles = np.array([others.mean(), np.median(others)])
    return bool(np.abs(middles - value).min() < FILL_TOLERANCE * np.abs(others - middles[1]).mean())


def _together(spikes: list[_Spike]) -> list[tuple[list[_Spike], Array]]:
    """Sets of spikes that rows have all at once, with those rows. Each grows from a close pair."""
    if len(spikes) < 2:
        return []
    at = np.array([spike.rows for spike in spikes], np.float32)
    n, sizes = at.shape[1], at.sum(axis=1, dtype=float)
    seeds = np.flatnonzero([spike.measured for spike in spikes])
    seeds = seeds[:: 1 + len(seeds) // _MOST_SEEDS]
    both = at[seeds] @ at.T
    likeness = (n * both - np.outer(sizes[seeds], sizes)) / np.sqrt(sizes * (n - sizes))
    likeness[np.arange(len(seeds)), seeds] = -np.inf
    found = {}
    for seed, partner in zip(seeds, likeness.argmax(axis=1), strict=True):
        core = at[seed] * at[partner]
        if (count := core.sum()) < SMALLEST_GROUP:
            continue
        inside = at @ core
        outside = (sizes - inside) / (n - count)
        chosen = np.flatnonzero(inside / count - outside >= TOGETHER_SHARE * (1 - outside))
        missing = len(chosen) - at[chosen].sum(axis=0)
        rows = missing == 0
        by_chance = 1 / (n / sizes[chosen] - 1).sum()
        near_misses = (~rows & (missing <= max(NEAR_MISS * len(chosen), 1))).sum()
        needed = TOGETHER_ODDS * max(by_chance, 1) * (near_misses + 1)
        if rows.sum() >= max(needed, SMALLEST_GROUP):
            found[chosen.tobytes()] = [spikes[place] for place in chosen], rows
    return list(found.values())


def _exclusive(spikes: list[_Spike]) -> list[_Spike]:
    """The spikes that rule out one in another column, or its absence, though chance would not."""
    if len(spikes) < 2:
        return []
    at = np.array([spike.rows for spike in spikes], np.float32)
    cases = np.vstack([at, 1 - at])
    columns, sizes = np.tile([spike.column for spike in spikes], 2), cases.sum(axis=1)
    # The more pairs there are, the more rows one of them lacks by luck.
    needed = SMALLEST_GROUP + 2 * np.log(len(spikes) - 1)
    ruled_out = (cases @ cases.T == 0) & (np.outer(sizes, sizes) >= needed * at.shape[1])
    found = (ruled_out & (columns[:, None] != columns)).any(axis=1).reshape(2, -1).any(axis=0)
    return [spikes[place] for place in np.flatnonzero(found)]


def _fades(X: Floats, floors: list[_Spike]) -> bool:
    """Whether rows sink to these floors by degrees, in any order, as when one trait drives all."""
    partly = np.any([floor.rows for floor in floors], axis=0)
    for floor in floors:
        heights = np.abs(X[:, floor.column] - X[floor.rows.argmax(), floor.column])
        last = heights[partly & ~floor.rows]
        if len(last) < SMALLEST_GROUP or np.median(last) > np.quantile(heights[~floor.rows], FADED):
            return False
    return True


def _stands_apart(X: Floats, rows: Array) -> bool:
    """Whether the point is farther from the rest than they are from one another.

    If not, it is an ordinary row that was copied, or filled in.
    """
    rest = np.unique(X[~rows], axis=0)
    probes = rest[:: 1 + len(rest) // _MOST_PROBES]
    spacing = nearest_neighbors(rest, 2, queries=probes)[0][:, 1]
    return bool(
        np.linalg.norm(rest - X[rows][0], axis=1).min() > np.quantile(spacing, BULK) * LEAST_FAR
    )
