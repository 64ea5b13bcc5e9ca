"""What all plots share: the Axes, and text that fits and stays text."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from clustervet.plots.axes import Sheet
from clustervet.plots.colors import MUTED
from clustervet.types import Ints

# Inches. At this width the text can still be read on a phone.
WIDTH, HEIGHT = 5.0, 3.5
LINE = 0.17
FONT, SMALL_FONT = 9.5, 8.5
SMALLEST_FONT = 5.5
MOST_CLUSTERS = 60
# Without these, a name with two dollar signs is read as a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def prepared(ax: Axes | None, width: float = WIDTH, height: float = HEIGHT) -> Axes:
    """`ax`, or a new one of this size, with a light frame."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
    elif isinstance(ax.figure, Sheet):
        ax.figure.set_size_inches(width, height)
    return framed(ax)


def framed(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(labelsize=FONT, color=MUTED, length=3)
    return ax


def caption(ax: Axes, title: str, *, x: str = "", y: str = "", note: str = "") -> None:
    """Set the title, the axis labels, and a note under the title on what was left out."""
    # A given y spares matplotlib a costly search for the title's place.
    ax.set_title(title, loc="left", y=1, pad=19 if note else 8, size=11, weight="bold", **LITERAL)
    ax.set_xlabel(x, size=FONT, **LITERAL)
    ax.set_ylabel(y, size=FONT, **LITERAL)
    if note:
        write(ax, note, (0, 1), (0, 6), xycoords="axes fraction", color=MUTED)


def write(ax: Axes, text: str, at: Any, offset: Any = (0, 0), **style: Any) -> None:
    """Write literal text, `offset` points away from `at`."""
    defaults = {"size": SMALL_FONT, "textcoords": "offset points", **LITERAL}
    ax.annotate(text, at, offset, annotation_clip=False, **(defaults | style))


def add_legend(ax: Axes, handles: Sequence[Any], names: Sequence[str], **style: Any) -> None:
    legend = ax.legend(handles, names, frameon=False, fontsize=FONT, **style)
    for text in legend.get_texts():
        text.set(**LITERAL)


def points_per_unit(ax: Axes, side: Literal["x", "y"]) -> float:
    """How many typographic points one data unit takes along a side whose limits are set."""
    low, high = ax.get_xlim() if side == "x" else ax.get_ylim()
    pixels = ax.bbox.width if side == "x" else ax.bbox.height
    return float(pixels * 72 / ax.figure.dpi / abs(high - low))


def name_ticks(
    ax: Axes, side: Literal["x", "y"], positions: Any, names: Sequence[str], shrink: float = 1.0
) -> None:
    """Name the positions on one side: smaller, slanted or at last fewer, until they fit."""
    room, size, step = _fitted(ax, side, np.multiply(positions, shrink))
    style: dict[str, Any] = {}
    if side == "x" and max(map(len, names), default=0) * 0.58 * size > 0.9 * room:
        slanted = room > 2.5 * size
        style = {"rotation": 40 if slanted else 90, "rotation_mode": "anchor", "ha": "right"}
        style["va"] = "top" if slanted else "center"
    axis = ax.xaxis if side == "x" else ax.yaxis
    axis.set_tick_params(length=0, labelsize=size)
    axis.set_ticks(positions[::step], names[::step], **style, **LITERAL)


def figures_beside(ax: Axes, positions: Any, columns: dict[str, list[str]]) -> None:
    """Print columns of figures to the right of the plot, level with these y positions."""
    _, size, step = _fitted(ax, "y", positions)
    edge = 2.0
    for heading, cells in columns.items():
        edge += 0.6 * size * max(len(heading), *map(len, cells)) + 9
        write(ax, heading, (1, 1), (edge, 1), xycoords="axes fraction", ha="right", color=MUTED)
        style = {"xycoords": ax.get_yaxis_transform(), "ha": "right", "va": "center", "size": size}
        for position, cell in zip(positions[::step], cells[::step], strict=True):
            write(ax, cell, (1, position), (edge, 0), **style)


def _fitted(ax: Axes, side: Literal["x", "y"], positions: Any) -> tuple[float, float, int]:
    """The points between neighbouring names, the font size that fits, and every how many do."""
    room = points_per_unit(ax, side) * np.min(np.abs(np.diff(positions)), initial=1e9)
    size = float(np.clip(0.8 * room, SMALLEST_FONT, FONT))
    return room, size, max(1, int(np.ceil(1.1 * size / room)))


def largest(sizes: Any, most: int = MOST_CLUSTERS) -> Ints:
    """The positions of the `most` largest sizes, in their given order."""
    return np.sort(np.argsort(-np.asarray(sizes, dtype=float), kind="stable")[:most])


def left_out(shown: int, total: int, what: str) -> str:
    """The note for a picture that shows only some of the rows or clusters."""
    return f"{shown:,} of {total:,} {what}" if shown < total else ""


def joined(*notes: str) -> str:
    return "; ".join(note for note in notes if note)


def picked(names: Any, positions: Ints) -> list[Any]:
    """The names at these positions, whatever kind of sequence holds them."""
    if isinstance(names, pd.Series | np.ndarray):
        return list(names.take(positions))
    return [names[position] for position in positions.tolist()]
