"""A column's moments without its few far cells, so that a typing error decides nothing."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from clustervet.features.moments import Moments
from clustervet.features.recipe import Column, Keep
from clustervet.features.sample import Rows
from clustervet.features.scaling import VERY_WIDE, WIDE, overlap
from clustervet.types import Floats

# More cells than this are a part of the data, such as a small group.
_FAR_SHARE = 0.01
_FEWEST_ROWS = 15
# Cells that leave the kurtosis under this (a bell has 3) hardly move the spread.
_KURTOSIS = 4
_MOST_IN_A_PANEL = 10

Fences = tuple[float, float]


class Measured(NamedTuple):
    """A column with its moments after any logs: of all its cells, and of all but the far ones."""

    column: Column
    whole: Moments
    body: Moments


def without_far_cells(rows: Rows, columns: list[Column], moments: list[Moments]) -> list[Moments]:
    """Far cells lie beyond an empty stretch as long as the range of all the others, or longer."""
    suspects = [
        place
        for place, (column, found) in enumerate(zip(columns, moments, strict=True))
        if not column.levels and found.count >= _FEWEST_ROWS and found.kurtosis > _KURTOSIS
    ]
    # Among genes or pixels, many a column is quiet but for a few cells, and means just that.
    panel = len(columns) >= VERY_WIDE or (len(columns) >= WIDE and overlap(moments))
    if panel:
        suspects = sorted(suspects, key=lambda place: -_span(moments[place]))[:_MOST_IN_A_PANEL]
    if not suspects:
        return moments
    sample = rows.sample([columns[place] for place in suspects])
    limits = {place: fences(values) for place, values in zip(suspects, sample.T, strict=True)}
    limits = {
        place: (low, high)
        for place, (low, high) in limits.items()
        if moments[place].low < low or moments[place].high > high
    }
    bodies = list(moments)
    splits = split(rows, [columns[place] for place in limits], list(limits.values()))
    for place, (below, inside, above) in zip(limits, splits, strict=True):
        # The sample set the fences, so check on all rows that the stretch is empty.
        gap = min(inside.low - below.high, above.low - inside.high)
        if gap > _span(inside) and below.count + above.count <= 2 * _most_far(inside.count):
            bodies[place] = inside
    if panel:
        widest = max(map(_span, bodies))
        return [b if _span(m) > 2 * widest else m for b, m in zip(bodies, moments, strict=True)]
    return bodies


def _span(found: Moments) -> float:
    return found.high - found.low


def _most_far(count: int) -> int:
    return max(1 if count < 2 * _FEWEST_ROWS else 3, int(_FAR_SHARE * count))


def fences(values: Floats) -> Fences:
    """The values beyond which a cell is far."""
    values = np.sort(values[~np.isnan(values)])
    most = _most_far(len(values))
    core = values[most:-most]
    if len(values) < _FEWEST_ROWS or core[0] == core[-1]:
        return -math.inf, math.inf
    skew = Moments.of(core).skew
    low = -_fence(-values[most::-1], -core[-1], -skew)
    return low, _fence(values[-most - 1 :], core[0], skew)


def _fence(tail: Floats, other_end: float, skew: float) -> float:
    """Beyond the first long gap in a rising `tail`. A skewed column has long gaps by nature."""
    marks = tail + (tail - other_end) * (1 + max(skew, 0))
    return float(marks[np.argmax(np.append(tail[1:], np.inf) > marks)])


def split(rows: Rows, columns: list[Column], limits: list[Fences]) -> list[list[Moments]]:
    """For each column, the moments of its cells below, between and above its fences."""
    blocks = rows.parts.collect(_split_block, rows.keep, columns, limits) if columns else []
    return [
        [Moments.merged([block[place][side] for block in blocks]) for side in range(3)]
        for place in range(len(columns))
    ]


def _split_block(
    part: pd.DataFrame, keep: Keep, columns: list[Column], limits: list[Fences]
) -> list[list[Moments]]:
    splits = []
    for column, (low, high) in zip(columns, limits, strict=True):
        values = column.read_logged(part, keep)
        below, above = values < low, values > high
        splits.append([Moments.of(values[side]) for side in (below, ~(below | above), above)])
    return splits
