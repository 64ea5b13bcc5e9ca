"""The passes over the kept rows that set each column's logs, fill, centre and spread."""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.features import scaling
from clustervet.features.moments import Moments
from clustervet.features.quantiles import quantiles
from clustervet.features.recipe import Column, Keep, count_kept
from clustervet.features.survey import Survey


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


def fill_and_scale(
    parts: Blocks,
    keep: Blocks,
    used: list[Column],
    moments: list[Moments],
    surveys: Mapping[Hashable, Survey],
    scale: str,
    gappy: Collection[str],
    auto: bool,
) -> list[Column]:
    """The finished columns. Medians cost passes, so complete columns go without where they can."""
    robust = scale == "robust"
    names = {column.name for column in used if robust or str(column.name) in gappy}
    marks = _quantiles(parts, keep, used, moments, names, (0.25, 0.5, 0.75) if robust else (0.5,))
    finished = []
    for column, found in zip(used, moments, strict=True):
        quartiles = marks.get(column.name, [])
        if column.kind == "category":
            commonest = np.argmax(list(surveys[column.name].levels.values()))
            column = replace(column, fill=float(commonest))
        elif quartiles:
            column = replace(column, fill=quartiles[len(quartiles) // 2])
        finished.append(scaling.scaled(column, found, scale, quartiles, auto=auto))
    return finished


def with_every_fill(
    parts: Blocks, keep: Blocks, used: list[Column], moments: list[Moments]
) -> list[Column]:
    """The columns, each with a fill: new rows may have gaps where the table had none."""
    names = {column.name for column in used if math.isnan(column.fill)}
    medians = _quantiles(parts, keep, used, moments, names, (0.5,))
    return [replace(c, fill=medians[c.name][0]) if c.name in medians else c for c in used]


def _quantiles(
    parts: Blocks,
    keep: Blocks,
    used: list[Column],
    moments: list[Moments],
    names: Collection[Hashable],
    shares: tuple[float, ...],
) -> dict[Hashable, list[float]]:
    counts = {
        column: found.count
        for column, found in zip(used, moments, strict=True)
        if column.name in names and column.kind != "category"
    }
    marks = quantiles(parts, keep, list(counts), list(counts.values()), shares)
    return {column.name: own for column, own in zip(counts, marks, strict=True)}
