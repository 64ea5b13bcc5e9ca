"""The passes over the kept rows that set each column's fill, centre and spread."""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace

import numpy as np

from clustervet.features import scaling
from clustervet.features.far_cells import Measured
from clustervet.features.filler import Filler, fit_filler
from clustervet.features.kinds import HANDFUL
from clustervet.features.moments import Moments
from clustervet.features.quantiles import quantiles
from clustervet.features.recipe import Column
from clustervet.features.sample import Rows
from clustervet.features.survey import Survey


def fill_and_scale(
    rows: Rows,
    measured: list[Measured],
    surveys: Mapping[Hashable, Survey],
    scale: str,
    gappy: Collection[str],
    auto: bool,
) -> list[Column]:
    """The finished columns. Medians cost passes, so only the `gappy` get one unless it scales."""
    robust = scale == "robust"
    used, moments = [each.column for each in measured], [each.whole for each in measured]
    names = {column.name for column in used if robust or str(column.name) in gappy}
    marks = _quantiles(rows, used, moments, names, (0.25, 0.5, 0.75) if robust else (0.5,))
    unmeasured = all(column.kind == "category" or column.is_flag for column in used)
    finished = []
    for column, _, body in measured:
        quartiles = marks.get(column.name, [])
        if column.kind == "category" or (column.levels and column.is_flag):
            counts = surveys[column.name].levels
            column = replace(
                column, fill=float(np.argmax([counts[each] for each in column.levels]))
            )
        elif quartiles:
            column = replace(column, fill=quartiles[len(quartiles) // 2])
        finished.append(
            scaling.scaled(column, body, scale, quartiles, auto=auto, unmeasured=unmeasured)
        )
    return finished


def with_every_fill(rows: Rows, used: list[Column], moments: list[Moments]) -> list[Column]:
    """The columns, each with a fill: new rows may have gaps where the table had none."""
    names = {column.name for column in used if math.isnan(column.fill)}
    medians = _quantiles(rows, used, moments, names, (0.5,))
    return [replace(c, fill=medians[c.name][0]) if c.name in medians else c for c in used]


def filler_for(rows: Rows, used: list[Column]) -> Filler:
    sample = rows.sample(used)
    X = np.concatenate([c.encode(v, fill=False) for c, v in zip(used, sample.T, strict=True)]).T
    discrete = [bool(c.levels) or 0 < len(c.steps) <= HANDFUL for c in used for _ in c.features]
    return fit_filler(np.ascontiguousarray(X), np.array(discrete))


def _quantiles(
    rows: Rows,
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
    marks = quantiles(rows.parts, rows.keep, list(counts), list(counts.values()), shares)
    return {column.name: own for column, own in zip(counts, marks, strict=True)}
