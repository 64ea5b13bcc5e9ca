"""Exact quantiles of columns that lie in blocks, without bringing their values together.

Each pass, every block sends some evenly spaced values from between two bounds, with their ranks.
These narrow the bounds a hundredfold or more, until the wanted rank is pinned to one value.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.features.recipe import Column, Keep
from clustervet.types import Floats, Ints

_MARKS = 512
# The column's position and the wanted rank, counted from 0.
Wanted = tuple[int, int]
Bounds = tuple[float, float]
# Sorted values, and how many of the block's values lie below each, and at or below each.
Marks = tuple[Floats, Ints, Ints]


def quantiles(
    parts: Blocks, keep: Blocks, columns: list[Column], counts: list[int], shares: Sequence[float]
) -> list[list[float]]:
    """For each column of `counts` values, its quantiles, interpolated as NumPy does."""
    places = [[share * (count - 1) for share in shares] for count in counts]
    bounds = {
        (column, rank): (-math.inf, math.inf)
        for column, wanted in enumerate(places)
        for place in wanted
        for rank in (math.floor(place), math.ceil(place))
    }
    while unsettled := {key: pair for key, pair in bounds.items() if pair[0] < pair[1]}:
        found = parts.collect(_mark_block, keep, columns, unsettled)
        for key, pair in unsettled.items():
            bounds[key] = _narrowed([block[key] for block in found], key[1], pair)

    def at(column: int, place: float) -> float:
        below, above = bounds[column, math.floor(place)][0], bounds[column, math.ceil(place)][0]
        return below + (above - below) * (place % 1)

    return [[at(column, place) for place in wanted] for column, wanted in enumerate(places)]


def _mark_block(
    part: pd.DataFrame, keep: Keep, columns: list[Column], bounds: dict[Wanted, Bounds]
) -> dict[Wanted, Marks]:
    marks, current, values = {}, None, np.empty(0)
    for (column, rank), (low, high) in bounds.items():
        if column != current:
            values = columns[column].read_logged(part, keep)
            current, values = column, np.sort(values[~np.isnan(values)])
        inside = values[np.searchsorted(values, low, "right") : np.searchsorted(values, high)]
        spaced = inside[:: len(inside) // _MARKS + 1]
        chosen = np.unique(np.concatenate([[low], spaced, inside[-1:], [high]]))
        marks[column, rank] = (
            chosen,
            np.searchsorted(values, chosen),
            np.searchsorted(values, chosen, "right"),
        )
    return marks


def _narrowed(blocks: list[Marks], rank: int, bounds: Bounds) -> Bounds:
    """The closest marks that are sure to lie on either side of the value of this rank."""
    values, places = np.unique(np.concatenate([block[0] for block in blocks]), return_inverse=True)
    # Between two of its marks, a block's counts are bounded by those at the marks.
    gains_after = np.concatenate([np.diff(below, append=below[-1]) for _, below, _ in blocks])
    gains_at = np.concatenate([np.diff(up_to, prepend=0) for _, _, up_to in blocks])
    most_below = np.cumsum(np.bincount(places + 1, gains_after))[:-1]
    most_below += sum(below[0] for _, below, _ in blocks)
    fewest_up_to = np.cumsum(np.bincount(places, gains_at))
    low = values[most_below <= rank].max(initial=bounds[0])
    high = values[fewest_up_to > rank].min(initial=bounds[1])
    return float(low), float(high)
