"""One bar per cluster, clustering or measure."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clustervet.marks import DISSOLVED_JACCARD, STABLE_JACCARD
from clustervet.plots.chart import (
    LINE,
    Areas,
    Axis,
    Chart,
    Guide,
    Label,
    Lines,
    Mark,
    boxes,
    round_numbers,
)
from clustervet.plots.colors import FAINT, INK, MUTED, NEUTRAL, cluster_colors
from clustervet.plots.easel import drawn
from clustervet.plots.picking import largest, left_out, picked
from clustervet.types import Axes, LabelsLike
from clustervet.wording import count_text, figure_text, short_names


def stability(jaccard: ArrayLike, clusters: LabelsLike, *, ax: Axes | None = None) -> Axes:
    """How much of each cluster comes back when the rows are resampled."""
    jaccard = np.asarray(jaccard, dtype=float)
    shown = largest(-jaccard)
    x = Axis(f"bootstrap Jaccard (stable from {STABLE_JACCARD})", (0, 1), ticks=5)
    texts = [figure_text(value) for value in jaccard[shown]]
    chart = _cluster_bars("Stability", x, jaccard, clusters, shown, texts)
    guides = [Guide("x", guide, INK) for guide in (DISSOLVED_JACCARD, STABLE_JACCARD)]
    note = left_out(len(shown), len(jaccard), "clusters, the least stable")
    return drawn(replace(chart, marks=[*chart.marks, *guides], note=note), ax)


def sizes(sizes: ArrayLike, clusters: LabelsLike, *, ax: Axes | None = None) -> Axes:
    """The number of rows in each cluster."""
    sizes = np.asarray(sizes)
    shown = largest(sizes)
    x = Axis("rows", (0, 1.05 * sizes.max(initial=1)), ticks=4, whole=True)
    texts = [count_text(size) for size in sizes[shown]]
    chart = _cluster_bars("Cluster sizes", x, sizes, clusters, shown, texts)
    note = left_out(len(shown), len(sizes), "clusters, the largest")
    return drawn(replace(chart, note=note), ax)


def ranking(
    names: Iterable[object], values: ArrayLike, *, measure: str, ax: Axes | None = None
) -> Axes:
    """Several clusterings on one measure, in the order given."""
    values = np.asarray(values, dtype=float)
    texts = [figure_text(value, 3) for value in values]
    y = Axis(names=short_names(names))
    return drawn(_bars("Clusterings compared", Axis(measure), y, values, texts, NEUTRAL), ax)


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
    rows, bars, ticks = np.arange(count), [], []
    labels: list[Mark] = []
    for row, (value, span, mark) in enumerate(zip(values, ranges, references, strict=True)):
        low, high = _scale(span, np.array([value, mark]))
        zero, end, tick = np.clip((np.array([0, value, mark]) - low) / (high - low), 0, 1)
        bars += boxes(zero, zero if np.isnan(end) else end, row - 0.18, row + 0.18)
        ticks += [] if np.isnan(tick) else [[(tick, row - 0.27), (tick, row + 0.27)]]
        direction = {True: "higher is better", False: "lower is better", None: ""}[directions[row]]
        start = f"{'← ' if np.isinf(span[0]) else ''}{low:g}".replace("-", "−")
        finish = f"{high:g}{' →' if np.isinf(span[1]) else ''}"
        labels += [
            Label(start, 0, row + 0.44, align="left", color=MUTED),
            Label(direction, 0.5, row + 0.44, color=MUTED),
            Label(finish, 1, row + 0.44, align="right", color=MUTED),
        ]
    tracks = Areas(boxes(0, 1, rows - 0.18, rows + 0.18), FAINT)
    chart = Chart(
        title or "Measures",
        [tracks, Areas(bars), Lines(ticks, INK), *labels],
        Axis(limits=(0, 1), ticks=0),
        Axis(limits=(count - 0.35, -0.4), names=short_names(names, 28)),
        beside={"": [figure_text(value, 3) for value in values]},
        width=6,
        height=0.5 + 0.5 * count,
        rigid=True,
    )
    return drawn(chart, ax)


def _scale(span: tuple[float, float], seen: Any) -> tuple[float, float]:
    """The range, with infinite ends brought in to round numbers beyond the values `seen`."""
    seen = np.append(seen[np.isfinite(seen)], 0)
    reach = np.array([1.1 * seen.min(), 1.1 * seen.max() or 1])
    step = round_numbers(0, reach[1] - reach[0], 3)[1]
    rounded = step * np.floor(reach[0] / step), step * np.ceil(reach[1] / step)
    low, high = np.where(np.isfinite(span), span, rounded)
    return low, high if high > low else low + 1


def _cluster_bars(
    title: str, x: Axis, values: Any, clusters: Any, shown: Any, texts: list[str]
) -> Chart:
    y = Axis("cluster", names=short_names(picked(clusters, shown)))
    return _bars(title, x, y, values[shown], texts, cluster_colors(clusters, shown))


def _bars(title: str, x: Axis, y: Axis, values: Any, texts: list[str], colors: Any) -> Chart:
    count, rows = len(values), np.arange(len(values))
    bars = boxes(0, np.where(np.isfinite(values), values, 0), rows - 0.35, rows + 0.35)
    height = 1.0 + max(min(0.45 * count, 2.4), LINE * count)
    y = replace(y, limits=(count - 0.4, -0.6))
    return Chart(title, [Areas(bars, colors)], x, y, beside={"": texts}, height=height)
