"""A chart painted with matplotlib, in text that fits and stays text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from matplotlib.transforms import ScaledTranslation

from clustervet.plots.chart import (
    FONT,
    MOST_CELLS,
    SMALL_FONT,
    Areas,
    Axis,
    Cells,
    Chart,
    Guide,
    Label,
    Lines,
    Mark,
    Points,
    Side,
)
from clustervet.plots.colors import FAINT, INK, MUTED, as_rgba

SMALLEST_FONT = 5.5
# Without these, a name with two dollar signs is read as a formula.
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_DASHES: dict[str, Any] = {"solid": "-", "dashed": (0, (4, 3)), "dotted": ":"}


class Sheet(Figure):
    """A figure that pyplot does not know of, and that takes the size its plot asks for."""


def paint(chart: Chart, ax: Axes | None) -> Axes:
    """Twins are the `child_axes` of the Axes returned."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(chart.width, chart.height), layout="constrained").add_subplot()
    elif isinstance(ax.figure, Sheet):
        ax.figure.set_size_inches(chart.width, chart.height)
    if chart.twin is None:
        _panel(chart, ax)
        return ax
    ax.set(xticks=[], yticks=[], frame_on=False)
    left = ax.inset_axes((0, 0, 0.48, 1))
    right = ax.inset_axes((0.52, 0, 0.48, 1), sharex=left, sharey=left)
    _panel(chart, left)
    _panel(chart.twin, right)
    right.tick_params(labelleft=False)
    return ax


def _panel(chart: Chart, ax: Axes) -> None:
    ax.set(xlim=chart.limits("x"), ylim=chart.limits("y"), axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=FONT, color=MUTED, length=3)
    # Until the layout is solved, the Axes still covers the room that the names will take.
    taken = 0.5 + 0.075 * max(map(len, chart.y.names or ()), default=0) + 0.6 * len(chart.beside)
    taken += 1.5 * (chart.corner == "beside")
    free = min(1, (1 - taken / chart.width) / 0.775)
    _axis(ax, "x", chart.x, free)
    _axis(ax, "y", chart.y, 1)
    for depth, mark in enumerate(chart.marks):
        _mark(ax, mark, 1 + depth / len(chart.marks), free)
    if chart.beside:
        _figures_beside(ax, chart.y.positions, chart.beside)
    # A given y spares matplotlib a costly search for the title's place.
    pad = 19 if chart.note else 8
    ax.set_title(chart.title, loc="left", y=1, pad=pad, size=11, weight="bold", **_LITERAL)
    if chart.note:
        _write(ax, chart.note, (0, 1), (0, 6), xycoords="axes fraction", color=MUTED)
    if chart.legend:
        _legend(ax, chart)


def _axis(ax: Axes, side: Side, axis: Axis, free: float) -> None:
    own = ax.xaxis if side == "x" else ax.yaxis
    own.set_label_text(axis.label, size=FONT, **_LITERAL)
    numbered = axis.names is None and axis.ticks > 0
    ax.spines["bottom" if side == "x" else "left"].set(color=MUTED, visible=numbered)
    if axis.names is not None:
        _name_ticks(ax, side, axis.positions, axis.names, free)
    elif not numbered:
        own.set_ticks([])
    else:
        steps = [1, 2, 5, 10]
        own.set_major_locator(
            MaxNLocator(axis.ticks, integer=axis.whole, steps=steps, min_n_ticks=1)
        )
        if axis.whole:
            own.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        if axis.grid:
            own.grid(color=FAINT, lw=0.6)


def _mark(ax: Axes, mark: Mark, zorder: float, free: float) -> None:
    match mark:
        case Points(places, color, area, marker, opacity, hollow):
            look: Any = {"fc": "none", "ec": color, "lw": 1.2} if hollow else {"fc": color, "lw": 0}
            x, y = places.T
            ax.scatter(x, y, s=area, marker=marker, alpha=opacity, zorder=zorder, **look)
        case Lines(paths, colors, width, dash):
            lines = LineCollection(paths, colors=colors, lw=width, ls=_DASHES[dash], zorder=zorder)
            ax.add_collection(lines, autolim=False)
        case Areas(paths, colors, opacity):
            areas = PolyCollection(paths, facecolors=colors, alpha=opacity, lw=0, zorder=zorder)
            ax.add_collection(areas, autolim=False)
        case Guide(side, at, color, dash):
            across = ax.axvline if side == "x" else ax.axhline
            across(at, color=color, lw=1, ls=_DASHES[dash], zorder=zorder)
        case Cells() if mark.strengths.size:
            _cells(ax, mark, zorder, free)
        case Label(text, x_at, y_at):
            style: dict[str, Any] = {"ha": mark.align, "va": "center", "color": mark.color}
            if y_at is None:
                style |= {"xycoords": ax.get_xaxis_transform(), "va": "top"}
            if mark.fill:
                style["bbox"] = {"boxstyle": "round,pad=0.15", "fc": mark.fill, "lw": 0}
            at_point, weight = (x_at, 1 if y_at is None else y_at), "bold" if mark.bold else None
            _write(ax, text, at_point, mark.offset, weight=weight, **style)


def _cells(ax: Axes, cells: Cells, zorder: float, free: float) -> None:
    rows, columns = cells.strengths.shape
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    look: Any = {"rasterized": True} if rows * columns > MOST_CELLS else {"ec": "white", "lw": 1}
    ax.pcolormesh(*edges, as_rgba(cells.colors, cells.strengths), zorder=zorder, **look)
    letters = max(map(len, cells.texts.values()), default=1)
    across = free * _points_per_unit(ax, "x") / (0.62 * letters + 0.5)
    size = min(FONT, across, 0.8 * _points_per_unit(ax, "y"))
    if size >= SMALLEST_FONT and len(cells.texts) <= MOST_CELLS:
        for (i, j), text in cells.texts.items():
            ax.text(j, i, text, ha="center", va="center", size=size, c=INK, in_layout=False)


def _write(ax: Axes, text: str, at: Any, offset: Any = (0, 0), **style: Any) -> None:
    """Write literal text, `offset` points away from `at`."""
    defaults = {"size": SMALL_FONT, "textcoords": "offset points", **_LITERAL}
    ax.annotate(text, at, offset, annotation_clip=False, **(defaults | style))


def _legend(ax: Axes, chart: Chart) -> None:
    names = [key.name for key in chart.legend]
    handles = [
        Line2D([], [], ls="", marker=key.marker, c=key.color, alpha=key.opacity)
        for key in chart.legend
    ]
    for handle, key in zip(handles, chart.legend, strict=True):
        handle.set(mfc="none" if key.hollow else key.color, mew=1.2 * key.hollow, ms=7)
    style: dict[str, Any] = {"loc": chart.corner}
    if chart.corner == "beside":
        style = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    elif chart.corner == "below":
        entry_width = 0.6 * FONT * max(map(len, names)) + 25
        style = {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, 0),
            "bbox_transform": ax.transAxes + ScaledTranslation(0, -0.48, ax.figure.dpi_scale_trans),
            "ncols": max(1, int(ax.bbox.width * 72 / ax.figure.dpi / entry_width)),
            "borderpad": 0,
        }
    style |= {"columnspacing": 1, "handletextpad": 0.3, "handlelength": 1}
    legend = ax.legend(handles, names, frameon=False, fontsize=FONT, **style)
    for text in legend.get_texts():
        text.set(**_LITERAL)


def _points_per_unit(ax: Axes, side: Side) -> float:
    low, high = ax.get_xlim() if side == "x" else ax.get_ylim()
    pixels = ax.bbox.width if side == "x" else ax.bbox.height
    return float(pixels * 72 / ax.figure.dpi / abs(high - low))


def _name_ticks(ax: Axes, side: Side, positions: Any, names: Sequence[str], free: float) -> None:
    """Name the positions on one side: smaller, slanted or at last fewer, until they fit."""
    room, size, step = _fitted(ax, side, positions * free)
    style: dict[str, Any] = {}
    if side == "x" and max(map(len, names), default=0) * 0.58 * size > 0.9 * room:
        slanted = room > 2.5 * size
        style = {"rotation": 40 if slanted else 90, "rotation_mode": "anchor", "ha": "right"}
        style["va"] = "top" if slanted else "center"
    axis = ax.xaxis if side == "x" else ax.yaxis
    axis.set_tick_params(length=0, labelsize=size)
    axis.set_ticks(positions[::step], names[::step], **style, **_LITERAL)


def _figures_beside(ax: Axes, positions: Any, columns: Mapping[str, Sequence[str]]) -> None:
    _, size, step = _fitted(ax, "y", positions)
    edge = 2.0
    for heading, cells in columns.items():
        edge += 0.6 * size * max(len(heading), *map(len, cells)) + 9
        _write(ax, heading, (1, 1), (edge, 1), xycoords="axes fraction", ha="right", color=MUTED)
        style = {"xycoords": ax.get_yaxis_transform(), "ha": "right", "va": "center", "size": size}
        for position, cell in zip(positions[::step], cells[::step], strict=True):
            _write(ax, cell, (1, position), (edge, 0), **style)


def _fitted(ax: Axes, side: Side, positions: Any) -> tuple[float, float, int]:
    """The points between neighbouring names, the font size that fits, and every how many do."""
    room = _points_per_unit(ax, side) * np.min(np.abs(np.diff(positions)), initial=1e9)
    size = float(np.clip(0.8 * room, SMALLEST_FONT, FONT))
    return room, size, max(1, int(np.ceil(1.1 * size / room)))
