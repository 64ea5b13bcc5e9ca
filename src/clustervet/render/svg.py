"""A chart as three SVGs in a row: the names, the marks, which stretch, and the figures beside."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from markupsafe import Markup

from clustervet.plots.chart import MOST_CELLS, Axis, Cells, Chart, Guide, round_numbers
from clustervet.plots.colors import FAINT, MUTED
from clustervet.render.svg_marks import Frame, mark_svg, paint, text_width
from clustervet.types import Floats

# Pixels. A phone has room for `_ON_A_PHONE` inside the axes; a wider chart scrolls.
_PER_INCH, _LINE, _NARROWEST, _ON_A_PHONE = 84, 14, 110, 250
# Inches of a chart's size that matplotlib spends around the axes.
_MARGINS = 0.9


@dataclass(frozen=True)
class Svg:
    """Markup in which users' text is escaped, and the least `width` in pixels that it needs."""

    chart: Chart
    markup: Markup
    frame: Frame
    width: float


def chart_svg(chart: Chart, name: str) -> Svg:
    """`name` starts its ids, and must be its own in the page."""
    (x_at, x_names), (y_at, y_names) = _ticks(chart, "x"), _ticks(chart, "y")
    x_limits, y_limits = chart.limits("x"), chart.limits("y")
    across, down = _spacing(x_at, x_limits), _spacing(y_at, y_limits)
    longest = max(map(text_width, x_names), default=0)
    width = max(_least_width(chart), min(_LINE / across, 2 * _PER_INCH * chart.width))
    level = (longest + 6) / across
    slanted = chart.x.names is not None and level > max(width, _ON_A_PHONE)
    if slanted:
        width = max(width, min(1.25 * _LINE / across, 2 * _PER_INCH * chart.width))
    elif x_names:
        width = max(width, level)
    below = 16 + 0.82 * longest if slanted else 22 if x_names else 4
    height = max(_PER_INCH * (chart.height - _MARGINS) - below + 22, 36)
    if chart.y.names is not None:
        height = max(height, min(_LINE / down, 1.5 * _PER_INCH * chart.height))
    frame = Frame(x_limits, y_limits, 18 if any(chart.beside) else 7, round(height))
    x_shown, y_shown = _apart(frame.across(x_at) * width / 100), _apart(frame.down(y_at))
    left = max(map(text_width, y_names), default=0) + 8
    if slanted:
        reach = [0.58 * text_width(text) for text in x_names] - frame.across(x_at) * width / 100
        left = max(left, reach.max() + 6)
    ys = frame.down(y_at)
    names = [_text(y_names[i], f"{left - 7:.0f}", ys[i] + 4) for i in y_shown]
    beside, right = _beside(chart, ys, y_shown)
    marks = [
        *(mark_svg(Guide("y", y, FAINT, "solid"), frame, "") for y in y_at if chart.y.grid),
        *_spines(chart, frame),
        *(mark_svg(mark, frame, f"{name}-{i}") for i, mark in enumerate(chart.marks)),
        *(_below(x_names[i], x_at[i], frame, slanted) for i in x_shown),
    ]
    size = f'height="{frame.top + frame.height + below:.0f}" font-size="12" fill="currentColor"'
    markup = (
        f'<svg class="names" width="{left:.0f}" {size} text-anchor="end">{"".join(names)}</svg>'
        f'<svg class="plot" width="{width:.0f}" {size}>{"".join(marks)}</svg>'
        f'<svg width="{right:.0f}" {size} text-anchor="end">{beside}</svg>'
    )
    return Svg(chart, Markup(markup), frame, left + width + right)


def _ticks(chart: Chart, side: str) -> tuple[Floats, Sequence[str]]:
    axis: Axis = getattr(chart, side)
    if axis.names is not None or not axis.ticks:
        return axis.positions, axis.names or []
    limits = chart.limits("x" if side == "x" else "y")
    room = _ON_A_PHONE if chart.twin is None and not chart.beside else 0.7 * _ON_A_PHONE
    for most in range(axis.ticks, 1, -1):
        values = round_numbers(*limits, most, whole=axis.whole)
        texts = _numbers(values)
        if side == "y" or sum(text_width(text) + 6 for text in texts) <= room:
            break
    return values, texts


def _numbers(values: Floats) -> list[str]:
    """With just the digits that tell them apart."""
    largest = np.abs(values).max(initial=0) or 1
    step = np.diff(values).min(initial=largest)
    last, first = (int(np.floor(np.log10(1.000001 * value))) for value in (step, largest))
    form = f",.{max(-last, 0)}f" if last > -5 and first < 8 else f".{first - last + 1}g"
    # Years take no comma.
    form = form.lstrip(",") if first < 4 else form
    return [format(value, form).replace("-", "−") for value in values]


def _spacing(positions: Floats, limits: tuple[float, float]) -> float:
    """The least share of a side between two ticks."""
    steps = np.diff(np.unique(positions)) / abs(limits[1] - limits[0])
    return float(steps.min(initial=1))


def _apart(pixels: Floats) -> list[int]:
    """Which ticks to name: all, unless they are closer than a line of text."""
    kept: list[int] = []
    for place in np.argsort(pixels).tolist():
        if not kept or pixels[place] - pixels[kept[-1]] >= _LINE - 2:
            kept.append(place)
    return sorted(kept)


def _least_width(chart: Chart) -> float:
    width = _PER_INCH * (chart.width - _MARGINS) * 1.05 if chart.rigid else _NARROWEST
    for mark in chart.marks:
        if isinstance(mark, Cells) and 0 < len(mark.texts) <= MOST_CELLS:
            cell = max(map(text_width, mark.texts.values())) + 5
            width = max(width, cell * abs(np.ptp(chart.limits("x"))))
    return width


def _spines(chart: Chart, frame: Frame) -> Iterator[str]:
    if chart.x.names is None and chart.x.ticks:
        yield mark_svg(Guide("y", frame.y[0], MUTED, "solid"), frame, "")
    if chart.y.names is None and chart.y.ticks:
        yield mark_svg(Guide("x", frame.x[0], MUTED, "solid"), frame, "")


def _below(name: str, at: float, frame: Frame, slanted: bool) -> str:
    x, y = f"{frame.across(at):.2f}%", frame.top + frame.height
    if not slanted:
        return _text(name, x, y + 16, ' text-anchor="middle"')
    text = _text(name, "0", 4, ' text-anchor="end" transform="rotate(-55)"')
    return f'<svg x="{x}" y="{y + 7}" overflow="visible">{text}</svg>'


def _beside(chart: Chart, ys: Floats, shown: list[int]) -> tuple[str, float]:
    """The columns of figures, and their width."""
    texts, edge = [], 0.0
    for heading, cells in chart.beside.items():
        edge += max(map(text_width, [heading, *cells])) + 10
        texts.append(_text(heading, f"{edge:.0f}", 11, f" {paint(MUTED)}"))
        texts += [_text(cells[i], f"{edge:.0f}", ys[i] + 4) for i in shown]
    return "".join(texts), edge + 1 if edge else 14


def _text(text: str, x: str, y: float, more: str = "") -> str:
    return f'<text x="{x}" y="{y:.0f}"{more}>{escape(text)}</text>' if text else ""
