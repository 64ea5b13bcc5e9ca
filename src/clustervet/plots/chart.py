"""A picture as plain data. `axes` paints it with matplotlib, and the report paints it as SVG."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from clustervet.plots.colors import INK, MUTED, NEUTRAL

if TYPE_CHECKING:
    from clustervet.types import Floats

# Inches, for the whole picture. LINE is the height of a line of text.
WIDTH, HEIGHT, LINE = 5.0, 3.5, 0.17
# Points.
FONT, SMALL_FONT = 9.5, 8.5
MOST_CLUSTERS = 60
# More cells than this bear no text, and weigh less as one image than as shapes.
MOST_CELLS = 600

Side: TypeAlias = Literal["x", "y"]
Dash: TypeAlias = Literal["solid", "dashed", "dotted"]


@dataclass(frozen=True)
class Points:
    """`places` is n × 2, `area` is in square points, and `marker` is one of `o^sDvPX`."""

    places: Floats
    color: str = NEUTRAL
    area: float = 20
    marker: str = "o"
    opacity: float = 1
    hollow: bool = False


@dataclass(frozen=True)
class Lines:
    """Each path is n × 2. There is one colour for all, or one each."""

    paths: Sequence[Any]
    colors: str | Sequence[str] = NEUTRAL
    width: float = 1.5
    dash: Dash = "solid"


@dataclass(frozen=True)
class Areas:
    """Filled outlines, each n × 2. There is one colour for all, or one each."""

    paths: Sequence[Any]
    colors: str | Sequence[str] = NEUTRAL
    opacity: float = 1


@dataclass(frozen=True)
class Cells:
    """Cell (i, j) is centred on x = j, y = i. Its colour shows at a strength from 0 to 1.

    `colors` broadcasts to the shape of `strengths`. Under `texts`, keep to `colors.TINT`.
    """

    colors: Any
    strengths: Floats
    texts: Mapping[tuple[int, int], str] = field(default_factory=dict)


@dataclass(frozen=True)
class Guide:
    """A line across the whole picture, where `side` has the value `at`."""

    side: Side
    at: float
    color: str = MUTED
    dash: Dash = "dashed"


@dataclass(frozen=True)
class Label:
    """Text centred on a height, or under the top edge if `y` is None. `offset` is in points."""

    text: str
    x: float
    y: float | None
    _: KW_ONLY
    offset: tuple[float, float] = (0, 0)
    align: Literal["left", "center", "right"] = "center"
    color: str = INK
    bold: bool = False
    fill: str | None = None


Mark: TypeAlias = Points | Lines | Areas | Cells | Guide | Label


@dataclass(frozen=True)
class Axis:
    """Numbers at about `ticks` round values, or else `names` at the positions `at`.

    limits: left then right, or bottom then top. None fits the marks, with a `margin`.
    ticks: 0 leaves the axis out.
    at: by default 0, 1, 2 and so on.
    """

    label: str = ""
    limits: tuple[float, float] | None = None
    _: KW_ONLY
    ticks: int = 6
    whole: bool = False
    grid: bool = False
    margin: float = 0.05
    names: Sequence[str] | None = None
    at: Any = None

    @property
    def positions(self) -> Floats:
        return np.asarray(range(len(self.names or ())) if self.at is None else self.at, float)


@dataclass(frozen=True)
class Key:
    """An entry of the legend."""

    name: str
    color: str
    marker: str = "s"
    opacity: float = 1
    hollow: bool = False


@dataclass(frozen=True)
class Chart:
    """Marks in data units, the first underneath.

    note: says under the title what was left out.
    beside: columns of figures on the right, level with the names on the y axis.
    corner: where matplotlib puts the legend: "below", "beside", or a corner inside.
    width, height: in inches. The page stretches a chart sideways, and squeezes it unless `rigid`.
    twin: a second chart on the right, with the same limits.
    """

    title: str
    marks: Sequence[Mark]
    x: Axis = Axis()
    y: Axis = Axis()
    _: KW_ONLY
    note: str = ""
    beside: Mapping[str, Sequence[str]] = field(default_factory=dict)
    legend: Sequence[Key] = ()
    corner: str = "below"
    width: float = WIDTH
    height: float = HEIGHT
    rigid: bool = False
    twin: Chart | None = None

    def limits(self, side: Side) -> tuple[float, float]:
        axis = self.x if side == "x" else self.y
        return axis.limits or limits_of(self.marks, side, axis.margin)


def limits_of(marks: Sequence[Mark], side: Side, margin: float = 0.05) -> tuple[float, float]:
    """A range that holds every point, line, area and guide."""
    column, seen = "xy".index(side), [np.empty(0)]
    for mark in marks:
        if isinstance(mark, Guide) and mark.side == side:
            seen.append(np.array([mark.at]))
        elif isinstance(mark, Points):
            seen.append(mark.places[:, column])
        elif isinstance(mark, Lines | Areas):
            seen += [np.asarray(path, float)[:, column] for path in mark.paths]
    values = np.concatenate(seen)
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if high - low <= 1e-12 * abs(high):
        return low - (0.05 * abs(low) or 0.5), high + (0.05 * abs(high) or 0.5)
    return low - margin * (high - low), high + margin * (high - low)


def boxes(left: Any, right: Any, bottom: Any, top: Any) -> list[Floats]:
    """The outlines of rectangles, for `Areas`. The edges broadcast."""
    x0, x1, y0, y1 = np.broadcast_arrays(*np.atleast_1d(left, right, bottom, top))
    return list(np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float).transpose(2, 0, 1))


def round_numbers(low: float, high: float, most: int, *, whole: bool = False) -> Floats:
    """Multiples of 1, 2 or 5 times a power of ten, at most `most` steps across the range.

    >>> round_numbers(-0.13, 1, 6).round(1).tolist()
    [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]
    """
    low, high = sorted((low, high))
    least = max((high - low) / most, 1 if whole else 0)
    steps = np.array([1, 2, 5, 10]) * 10.0 ** np.floor(np.log10(least))
    step = steps[np.argmax(steps >= least * (1 - 1e-9))]
    multiples = np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1)
    return np.asarray(multiples * step + 0.0)
