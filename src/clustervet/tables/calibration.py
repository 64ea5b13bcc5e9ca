"""The passes over the kept rows that set each column's logs, fill, centre and spread."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from clustervet.blocks import Blocks
from clustervet.errors import InputError
from clustervet.tables import scaling
from clustervet.tables.encoding import Column, Keep, count_kept
from clustervet.tables.moments import Moments
from clustervet.tables.quantiles import quantiles
from clustervet.tables.survey import Survey


def measure(parts: Blocks, keep: Blocks, columns: list[Column]) -> tuple[list[Moments], list[int]]:
    """Each column's moments over the rows kept, and how many those are in each block."""
    found = parts.collect(_measure_block, keep, columns)
    by_column = zip(*(moments for moments, _ in found), strict=True)
    return [Moments.merged(blocks) for blocks in by_column], [kept for _, kept in found]


def _measure_block(
    part: pd.DataFrame, keep: Keep, columns: list[Column]
) -> tuple[list[Moments], int]:
    moments = [Moments.of(column.read_logged(part, keep)) for column in columns]
    return moments, count_kept(part, keep)


def take_logs(
    parts: Blocks,
    keep: Blocks,
    used: list[Column],
    moments: list[Moments],
    asked: list[Hashable],
    auto: bool,
) -> tuple[list[Column], list[Moments]]:
    """The columns with logs where they are asked for or help, and their moments then."""
    state = {column.name: (column, found) for column, found in zip(used, moments, strict=True)}
    for name in asked:
        if name not in state:
            raise InputError(
                f"--log names {str(name)!r}, which is not a feature. Add it to --columns, "
                "or leave it out of --log."
            )
    skewed = [column.name for column in scaling.skewed_amounts(used, moments)] if auto else []
    if names := list(dict.fromkeys(asked + skewed)):
        before = [state[name][1] for name in names]
        tried = scaling.with_logs(parts, keep, [state[name][0] for name in names], before)
        after, _ = measure(parts, keep, tried)
        for column, raw, logged in zip(tried, before, after, strict=True):
            if column.name in asked or scaling.logs_help(raw, logged):
                state[column.name] = column, logged
    return [column for column, _ in state.values()], [found for _, found in state.values()]


def fill_and_scale(
    parts: Blocks,
    keep: Blocks,
    used: list[Column],
    moments: list[Moments],
    surveys: Mapping[Hashable, Survey],
    scale: str,
    filled: Collection[str],
    auto: bool,
) -> list[Column]:
    # In memory every median is cheap, and ready for the gaps of new rows.
    every = scale == "robust" or not parts.distributed
    ranked = {
        column: found.count
        for column, found in zip(used, moments, strict=True)
        if column.kind != "category" and (every or str(column.name) in filled)
    }
    shares = (0.25, 0.5, 0.75) if scale == "robust" else (0.5,)
    found = quantiles(parts, keep, list(ranked), list(ranked.values()), shares)
    marks = dict(zip(ranked, found, strict=True))
    finished = []
    for column, summary in zip(used, moments, strict=True):
        quartiles = marks.get(column, [summary.mean])
        if column.kind == "category":
            fill = float(np.argmax(list(surveys[column.name].levels.values())))
        else:
            fill = quartiles[len(quartiles) // 2]
        finished.append(
            scaling.scaled(replace(column, fill=fill), summary, scale, quartiles, auto=auto)
        )
    return finished
