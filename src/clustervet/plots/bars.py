"""One bar per cluster, clustering or measure."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from clustervet.marks import DISSOLVED_JACCARD, STABLE_JACCARD
from clustervet.plots import canvas
from clustervet.plots.colors import FAINT, MUTED, NEUTRAL, cluster_colors
from clustervet.types import (
    LabelsLike,
)
from clustervet.wording import count_text, figure_text, short_names


def stability(jaccard: ArrayLike, clusters: LabelsLike, *, ax: Axes | None = None) -> Axes:
    """How much of each cluster comes back when the rows are resampled."""
    jaccard = np.asarray(jaccard, dtype=float)
    shown = canvas.largest(-jaccard)
    ax = _cluster_bars(ax, jaccard, clusters, shown, [figure_text(v) for v in jaccard[shown]])
    for guide in (DISSOLVED_JACCARD, STABLE_JACCARD):
        ax.axvline(guide, color="black", lw=0.8, ls=(0, (4, 3)))
    ax.set_xlim(0, 1)
    ticks = np.linspace(0, 1, 5)
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    canvas.caption(
        ax,
        "Stability",
        x=f"bootstrap Jaccard (stable from {STABLE_JACCARD})",
        y="cluster",
        note=canvas.left_out(len(shown), len(jaccard), "clusters, the least stable"),
    )
    return ax


def sizes(sizes: ArrayLike, clusters: LabelsLike, *, ax: Axes | None = None) -> Axes:
    """The number of rows in each cluster."""
    sizes = np.asarray(sizes)
    shown = canvas.largest(sizes)
    ax = _cluster_bars(ax, sizes, clusters, shown, [count_text(v) for v in sizes[shown]])
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    note = canvas.left_out(len(shown), len(sizes), "clusters, the largest")
    canvas.caption(ax, "Cluster sizes", x="rows", y="cluster", note=note)
    return ax


def ranking(
    names: Iterable[object], values: ArrayLike, *, measure: str, ax: Axes | None = None
) -> Axes:
    """Several clusterings on one measure, in the order given."""
    values = np.asarray(values, dtype=float)
    texts = [figure_text(value, 3) for value in values]
    ax = _bars(ax, values, short_names(names), texts, NEUTRAL)
    canvas.caption(ax, "Clusterings compared", x=measure)
    return ax


def measures(
    names: Sequence[str],
    values: ArrayLike,
    *,
    ranges: Sequence[tuple[float, float]] | None = None,
    higher_is_better: Sequence[bool | None] | None = None,
    marks: Sequence[float | None] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One bar per measure, each on its own scale, with a tick at its reference value in `marks`.

    A scale with no end is cut at a round number, and says so with an arrow.
    """
    values, count = np.asarray(values, dtype=float), len(names)
    ranges = [(-np.inf, np.inf)] * count if ranges is None else ranges
    directions = [None] * count if higher_is_better is None else higher_is_better
    references = np.array([None] * count if marks is None else marks, dtype=float)
    ax = canvas.prepared(ax, 6.0, 0.5 + 0.5 * count)
    ax.barh(range(count), 1, height=0.36, color=FAINT)
    for row, (value, span, mark) in enumerate(zip(values, ranges, references, strict=True)):
        low, high = _scale(span, np.array([value, mark]))
        zero, end, tick = np.clip((np.array([0, value, mark]) - low) / (high - low), 0, 1)
        ax.barh(row, np.nan_to_num(end - zero), left=zero, height=0.36, color=NEUTRAL)
        ax.plot([tick, tick], [row - 0.27, row + 0.27], color="black", lw=1.5)
        direction = {True: "higher is better", False: "lower is better", None: ""}[directions[row]]
        for x, side, text in (
            (0, "left", f"{'← ' if np.isinf(span[0]) else ''}{low:g}".replace("-", "−")),
            (0.5, "center", direction),
            (1, "right", f"{high:g}{' →' if np.isinf(span[1]) else ''}"),
        ):
            canvas.write(ax, text, (x, row + 0.27), ha=side, va="top", size=7, color=MUTED)
    ax.set(xlim=(0, 1), ylim=(count - 0.35, -0.4), xticks=[], frame_on=False)
    canvas.name_ticks(ax, "y", range(count), short_names(names, 28))
    canvas.figures_beside(ax, range(count), {"": [figure_text(v, 3) for v in values]})
    canvas.caption(ax, title or "Measures")
    return ax


def _scale(span: tuple[float, float], seen: Any) -> tuple[float, float]:
    """The range, with infinite ends brought in to round numbers beyond the values `seen`."""
    seen = np.append(seen[np.isfinite(seen)], 0)
    ticks = MaxNLocator(2).tick_values(1.1 * seen.min(), 1.1 * seen.max() or 1)
    low, high = np.where(np.isfinite(span), span, (ticks[0], ticks[-1]))
    return low, high if high > low else low + 1


def _cluster_bars(
    ax: Axes | None, values: Any, clusters: Any, shown: Any, texts: list[str]
) -> Axes:
    names = short_names(canvas.picked(clusters, shown))
    return _bars(ax, values[shown], names, texts, cluster_colors(clusters, shown))


def _bars(ax: Axes | None, values: Any, names: list[str], texts: list[str], color: Any) -> Axes:
    rows = range(len(values))
    ax = canvas.prepared(ax, height=1.0 + max(min(0.45 * len(rows), 2.4), canvas.LINE * len(rows)))
    ax.barh(rows, np.where(np.isfinite(values), values, 0), height=0.7, color=color)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.locator_params(axis="x", nbins=6)
    canvas.name_ticks(ax, "y", rows, names)
    canvas.figures_beside(ax, rows, {"": texts})
    return ax
