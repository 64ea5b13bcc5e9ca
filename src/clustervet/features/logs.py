"""Which columns to take logs of."""

import math
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.errors import InputError
from clustervet.features.calibration import measure
from clustervet.features.moments import Moments
from clustervet.features.names import is_coordinate
from clustervet.features.recipe import Column, Keep
from clustervet.features.scaling import is_panel, share_a_scale
from clustervet.wording import option

_HEAVY_SKEW = 2.0
# The columns, and their moments after any logs.
Logged = tuple[list[Column], list[Moments]]


def take_logs(
    parts: Blocks,
    keep: Blocks,
    used: list[Column],
    moments: list[Moments],
    asked: list[Hashable],
    auto: bool,
) -> Logged:
    """The columns with logs where they are asked for or help."""
    state = {column.name: (column, found) for column, found in zip(used, moments, strict=True)}
    for name in asked:
        if name not in state:
            raise InputError(
                f"{option('log')} names {str(name)!r}, which is not a feature. Add it to "
                f"{option('columns')}, or leave it out of {option('log')}."
            )
    if auto and is_panel(used):
        if logged := _panel_in_logs(parts, keep, used, moments):
            return logged
        auto = not share_a_scale(used, moments)
    skewed = [name for name, pair in state.items() if auto and _is_skewed_amount(*pair)]
    if names := list(dict.fromkeys(asked + skewed)):
        before = [state[name][1] for name in names]
        tried, after = _in_logs(parts, keep, [state[name][0] for name in names], before)
        for column, raw, found in zip(tried, before, after, strict=True):
            if column.name in asked or _logs_help(raw, found):
                state[column.name] = column, found
    return [column for column, _ in state.values()], [found for _, found in state.values()]


def _panel_in_logs(
    parts: Blocks, keep: Blocks, columns: list[Column], moments: list[Moments]
) -> Logged | None:
    """A panel is judged by all its cells together, so that its columns stay comparable."""
    cells = Moments.merged(moments)
    if not _is_skewed_amount(columns[0], cells):
        return None
    logged, after = _in_logs(parts, keep, columns, moments, together=True)
    return (logged, after) if _logs_help(cells, Moments.merged(after)) else None


def _is_skewed_amount(column: Column, found: Moments) -> bool:
    measured = column.kind == "measurement" and not is_coordinate(column.name)
    return measured and found.low >= 0 and found.skew > _HEAVY_SKEW


def _logs_help(before: Moments, after: Moments) -> bool:
    """Logs cure the skew of amounts, but not that of an outlier or of a small distant group."""
    return after.skew < min(before.skew / 2, _HEAVY_SKEW) and after.sd > 0.4


def _in_logs(
    parts: Blocks,
    keep: Blocks,
    columns: list[Column],
    moments: list[Moments],
    *,
    together: bool = False,
) -> Logged:
    for column, found in zip(columns, moments, strict=True):
        if column.levels or found.low < 0:
            cause = "categories" if column.levels else f"negative values, down to {found.low:g}"
            raise InputError(
                f"Cannot take logs of {str(column.name)!r}: it holds {cause}. "
                f"Leave it out of {option('log')}."
            )
    smallest = np.min(parts.collect(_smallest_positive, keep, columns), axis=0).tolist()
    if together:
        offsets = [_offset(Moments.merged(moments), min(smallest))] * len(columns)
    else:
        offsets = list(map(_offset, moments, smallest))
    logged = [
        replace(column, log_offset=offset, least=found.low)
        for column, offset, found in zip(columns, offsets, moments, strict=True)
    ]
    return logged, measure(parts, keep, logged)[0]


def _offset(found: Moments, smallest: float) -> float:
    """What to add to amounts that hold 0. A stray cent must not throw the zeros far from all."""
    if found.low > 0:
        return 0.0
    if found.high == 0:
        return 1.0
    return max(smallest, 10.0 ** math.floor(math.log10(found.mean / 1000)))


def _smallest_positive(part: pd.DataFrame, keep: Keep, columns: list[Column]) -> list[float]:
    read = (column.read(part, keep) for column in columns)
    return [values[values > 0].min(initial=math.inf) for values in read]
