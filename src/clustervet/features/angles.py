"""Hours, directions and longitudes wrap around. Their circle is cut open where it is emptiest."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np

from clustervet.features import names
from clustervet.features.recipe import Column
from clustervet.features.sample import Rows
from clustervet.features.scaling import WIDE
from clustervet.features.survey import Survey
from clustervet.types import Floats

# For each sort of name, the circles that it may mean, as where they start and their length.
_TURNS: list[tuple[float, float]] = [
    (0, 2 * math.pi),
    (-math.pi, 2 * math.pi),
    (0, 360),
    (-180, 360),
]
_CIRCLES = {"hour": [(0.0, 24.0)], "day": [(0.0, 366.0)], "angle": _TURNS, "longitude": _TURNS[2:]}
# Values that wrap reach near both ends of their range. Ones that do not are left alone.
_LEAST_COVER = 0.75
_NAMELESS_COVER = 0.99
_CUTS = 96
# Of the von Mises kernel: a standard deviation of about an hour in 24.
_CONCENTRATION = 16
# The usual cut stays unless it is this much more crowded than the best, and not all but empty.
_MORE_CROWDED = 1.5
_EMPTY = 0.02
# It also stays if it lies in the widest gap, and that is this share of the circle.
_WIDE_GAP = 1 / 12


def with_angles(
    rows: Rows, columns: list[Column], surveys: Mapping[Hashable, Survey], logged: list[Hashable]
) -> list[Column]:
    """The columns, with a cut for each angle that needs one. What is to be `logged` is no angle."""
    circles = {
        column: circle
        for column in columns
        if column.kind == "measurement"
        and column.name not in logged
        and (circle := _circle(column.name, surveys[column.name], len(columns) >= WIDE))
    }
    if not circles:
        return columns
    wrapped = {}
    sample = rows.sample(list(circles))
    for (column, (origin, period)), values in zip(circles.items(), sample.T, strict=True):
        if cut := _emptiest((values[~np.isnan(values)] - origin) / period):
            wrapped[column] = replace(
                column, period=period, origin=origin, cut=origin + cut * period
            )
    return [wrapped.get(column, column) for column in columns]


def _circle(name: Hashable, found: Survey, wide: bool) -> tuple[float, float] | None:
    low, high = found.moments.low, found.moments.high
    if high - low > 366:
        return None
    sort, cover = names.circle_of(name), _LEAST_COVER
    # Whatever its name, a column that fills 0…360 or ±180 to the brim is in degrees.
    # A skewed amount does so only with its tail.
    if sort is None and not found.whole and found.moments.kurtosis < 4 and not wide:
        sort, cover = "longitude", _NAMELESS_COVER
    for origin, period in _CIRCLES.get(sort or "", []):
        slack = period / 1000  # π is rounded
        if (
            origin - slack <= low
            and high <= origin + period + slack
            and high - low >= cover * period
        ):
            return float(origin), float(period)
    return None


def _emptiest(turns: Floats) -> float:
    """Where to cut, as a share of the circle: at 0, unless that parts rows that are close."""
    ordered = np.sort(turns)
    if len(turns) < 2 or 1 - np.ptp(turns) >= max(np.diff(ordered).max(), _WIDE_GAP):
        return 0.0
    cuts = np.arange(_CUTS) / _CUTS
    crowding = np.exp(_CONCENTRATION * np.cos(2 * math.pi * (cuts[:, None] - turns))).sum(axis=1)
    crowded = crowding[0] > max(_MORE_CROWDED * crowding.min(), _EMPTY * crowding.mean())
    return float(cuts[crowding.argmin()]) if crowded else 0.0
