"""Tables as shaded cells."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clustervet.plots.chart import LINE, MOST_CLUSTERS, WIDTH, Areas, Axis, Cells, Chart, Key, boxes
from clustervet.plots.colors import FAINT, NO_CLUSTER, TINT, below_above, cluster_colors
from clustervet.plots.easel import drawn
from clustervet.plots.picking import joined, largest, left_out, picked
from clustervet.types import Axes, Floats, Ints, LabelsLike, MatrixLike
from clustervet.validation import is_sparse
from clustervet.wording import count_text, cut_short, figure_text, short_names

_FEW_CLASSES = 6
_MOST_FEATURES = 12
_FULL_EFFECT = 2.0
_BORDERS = {
    "a valley": "#2f6690",
    "no valley": "#f0a84b",
    "not tested": NO_CLUSTER,
    "overlapping": "#9ad0f5",
}


def contingency(
    counts: MatrixLike,
    clusters: LabelsLike,
    classes: LabelsLike,
    *,
    entropy: ArrayLike | None = None,
    purity: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The cluster × class table, shaded by each class's share of its cluster.

    `counts` may be sparse. Only the largest clusters, and their commonest classes, are drawn.
    """
    table = counts.tocsr() if is_sparse(counts) else np.asarray(counts)
    totals = np.asarray(table.sum(axis=1)).ravel()
    rows = largest(totals)
    columns = largest(np.asarray(table[rows].sum(axis=0)).ravel())
    cells = table[rows][:, columns]
    cells = cells.toarray() if is_sparse(cells) else cells
    if len(columns) > _FEW_CLASSES:
        # In the order of their main clusters, matching classes form a diagonal.
        order = np.argsort(cells.argmax(axis=0), kind="stable")
        columns, cells = columns[order], cells[:, order]
    colors = np.where(cells > 0, np.array(cluster_colors(clusters, rows))[:, None], FAINT)
    shares = cells / np.maximum(totals[rows], 1)[:, None]
    chart = _grid(
        "Clusters and classes",
        colors,
        np.where(cells > 0, 0.1 + 0.9 * shares, 0.6),
        Axis("cluster", names=short_names(picked(clusters, rows))),
        Axis("class", names=short_names(picked(classes, columns), 20)),
        lambda i, j: count_text(cells[i, j]) if cells[i, j] else "",
        beside=1.2,
    )
    figures = {
        heading: [figure_text(value) for value in np.asarray(values, dtype=float)[rows]]
        for heading, values in (("entropy", entropy), ("purity", purity))
        if values is not None
    }
    note = joined(
        left_out(len(rows), table.shape[0], "clusters"),
        left_out(len(columns), table.shape[1], "classes"),
    )
    return drawn(replace(chart, beside=figures, note=note), ax)


def profiles(
    effects: ArrayLike, clusters: LabelsLike, features: LabelsLike, *, ax: Axes | None = None
) -> Axes:
    """How far each cluster's mean lies from the overall mean, in standard deviations.

    `effects` is clusters × features. The features that differ most come first.
    """
    effects = np.asarray(effects, dtype=float)
    shown = np.arange(min(len(effects), MOST_CLUSTERS))
    strength = np.square(np.nan_to_num(effects[shown])).mean(axis=0)
    telling = np.argsort(-strength, kind="stable")[:_MOST_FEATURES]
    cells = effects[shown][:, telling].T
    chart = _grid(
        "Profiles, in sd from the mean",
        *below_above(cells, _FULL_EFFECT),
        Axis(names=short_names(picked(features, telling), 30)),
        Axis("cluster", names=short_names(picked(clusters, shown), 20)),
        lambda i, j: ("+" if cells[i, j] >= 0.05 else "") + figure_text(cells[i, j], 1),
    )
    note = joined(
        f"purple −{_FULL_EFFECT:g}, brown +{_FULL_EFFECT:g}" if len(shown) > 10 else "",
        left_out(len(shown), len(effects), "clusters"),
        left_out(len(telling), effects.shape[1], "features"),
    )
    return drawn(replace(_underlined(chart, clusters, shown), note=note), ax)


def separation(
    strength: ArrayLike,
    separated: ArrayLike,
    clusters: LabelsLike,
    *,
    overlapping: ArrayLike = False,
    name: str = "",
    ax: Axes | None = None,
) -> Axes:
    """For each pair of clusters, whether a valley lies between them, or they overlap.

    `strength`, `separated` and `overlapping` are k × k, and `name` says what `strength` is. A
    pair whose strength is NaN was not tested.
    """
    strength, separated = np.asarray(strength, dtype=float), np.asarray(separated, dtype=bool)
    shown = np.arange(min(len(strength), MOST_CLUSTERS))
    # Each pair once: the lower triangle, which needs neither the first row nor the last column.
    pairs = np.ix_(shown[1:], shown[:-1])
    cells, once = strength[pairs], np.tri(len(shown) - 1, dtype=bool)
    touching = np.broadcast_to(np.asarray(overlapping, bool), separated.shape)[pairs]
    kinds = np.select([separated[pairs], np.isnan(cells), touching], [0, 2, 3], 1)
    names = short_names(picked(clusters, shown), 20)
    # A larger triangle leaves its corner free for the legend.
    beside = len(shown) < 6
    chart = _grid(
        "Separation between pairs",
        np.array([*_BORDERS.values()])[kinds],
        once.astype(float),
        Axis("cluster", names=names[1:]),
        Axis("cluster", names=names[:-1]),
        # A chance dip can be deep, so its depth would mislead.
        lambda i, j: (figure_text(cells[i, j]), "none", "", "touch")[
            kinds[i, j] if once[i, j] else 2
        ],
        beside=1.5 * beside,
    )
    legend = [
        Key(entry, color, opacity=TINT)
        for kind, (entry, color) in enumerate(_BORDERS.items())
        if kind < 2 or kind in kinds[once]
    ]
    note = joined(name, left_out(len(shown), len(strength), "clusters"))
    chart = replace(chart, note=note, legend=legend, corner="beside" if beside else "upper right")
    return drawn(_underlined(chart, clusters, shown[:-1]), ax)


def _grid(
    title: str,
    colors: Any,
    strengths: Floats,
    y: Axis,
    x: Axis,
    text_of: Callable[[int, int], str],
    beside: float = 0.0,
) -> Chart:
    """Cells with their texts, between named axes. `beside` is inches to keep free."""
    (rows, columns), names = strengths.shape, x.names or []
    margins = 0.5 + beside + 0.075 * max(map(len, y.names or ()), default=0)
    width = max(WIDTH, margins + max(min(0.5 * columns, 6), LINE * columns))
    # Level names read better than slanted ones, if enough of each is left.
    room = int((width - margins) / max(columns, 1) / 0.095)
    cut = [cut_short(name, room) for name in names]
    if room >= 9 and len(set(cut)) == columns:
        names = cut
    longest = max(map(len, names), default=0)
    below = 0.07 * longest if longest * columns * 0.09 > width - margins else 0
    texts = {(i, j): text for i, j in np.ndindex(rows, columns) if (text := text_of(i, j))}
    return Chart(
        title,
        [Cells(colors, TINT * strengths, texts)],
        replace(x, names=names, limits=(-0.5, max(columns, 1) - 0.5)),
        replace(y, limits=(max(rows, 1) - 0.5, -0.5)),
        width=width,
        height=1.2 + below + max(min(0.6 * rows, 2.6), 0.2 * rows),
    )


def _underlined(chart: Chart, clusters: Any, shown: Ints) -> Chart:
    """Underline each column with its cluster's colour."""
    bottom, columns = chart.limits("y")[0], np.arange(len(shown))
    thickness = 0.07 * (bottom + 0.5) / (chart.height - 1.2 or 1)
    top = bottom + thickness / 3
    strip = boxes(columns - 0.49, columns + 0.49, top, top + thickness)
    marks = [*chart.marks, Areas(strip, cluster_colors(clusters, shown))]
    return replace(chart, marks=marks, y=replace(chart.y, limits=(top + thickness, -0.5)))
