"""Tables as shaded cells."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from clustervet.plots import canvas
from clustervet.plots.colors import FAINT, NEUTRAL, cluster_colors, ink_on
from clustervet.types import (
    Floats,
    Ints,
    LabelsLike,
    MatrixLike,
)
from clustervet.validation import is_sparse
from clustervet.wording import count_text, cut_short, figure_text, short_names

_FEW_CLASSES = 6
_MOST_FEATURES, _MOST_TEXTS = 12, 600
# Purple and brown are no early cluster's colour, and differ under every colour blindness.
_BELOW_ABOVE = LinearSegmentedColormap.from_list(
    "below_above", ["#54428e", "#b2abd2", "#f7f7f7", "#e5b57a", "#94500a"]
)
_FULL_EFFECT = 2.0
_TOUCHING = "#a9cbe8"
_ONE_GROUP = "#f6d4a8"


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
    rows = canvas.largest(totals)
    columns = canvas.largest(np.asarray(table[rows].sum(axis=0)).ravel())
    cells = table[rows][:, columns]
    cells = cells.toarray() if is_sparse(cells) else cells
    if len(columns) > _FEW_CLASSES:
        # In the order of their main clusters, matching classes form a diagonal.
        order = np.argsort(cells.argmax(axis=0), kind="stable")
        columns, cells = columns[order], cells[:, order]
    colors = cluster_colors(clusters, rows)
    shares = (cells / np.maximum(totals[rows], 1)[:, None])[..., None]
    fills = shares * np.array([to_rgba(c) for c in colors])[:, None] + (1 - shares) * 0.97
    fills[..., 3] = 1
    ax = _grid(
        ax,
        fills,
        short_names(canvas.picked(clusters, rows)),
        short_names(canvas.picked(classes, columns), 20),
        lambda i, j: count_text(cells[i, j]) if cells[i, j] else "",
        beside=1.2,
    )
    figures = {
        heading: [figure_text(value) for value in np.asarray(values, dtype=float)[rows]]
        for heading, values in (("entropy", entropy), ("purity", purity))
        if values is not None
    }
    canvas.figures_beside(ax, range(len(rows)), figures)
    note = canvas.joined(
        canvas.left_out(len(rows), table.shape[0], "clusters"),
        canvas.left_out(len(columns), table.shape[1], "classes"),
    )
    canvas.caption(ax, "Clusters and classes", x="class", y="cluster", note=note)
    return ax


def profiles(
    effects: ArrayLike, clusters: LabelsLike, features: LabelsLike, *, ax: Axes | None = None
) -> Axes:
    """How far each cluster's mean lies from the overall mean, in standard deviations.

    `effects` is clusters × features. The features that differ most come first.
    """
    effects = np.asarray(effects, dtype=float)
    shown = np.arange(min(len(effects), canvas.MOST_CLUSTERS))
    strength = np.square(np.nan_to_num(effects[shown])).mean(axis=0)
    telling = np.argsort(-strength, kind="stable")[:_MOST_FEATURES]
    cells = effects[shown][:, telling].T
    ax = _grid(
        ax,
        _BELOW_ABOVE(0.5 + cells / (2 * _FULL_EFFECT)),
        short_names(canvas.picked(features, telling), 30),
        short_names(canvas.picked(clusters, shown), 20),
        lambda i, j: ("+" if cells[i, j] >= 0.05 else "") + figure_text(cells[i, j], 1),
    )
    _color_strip(ax, clusters, shown, len(telling))
    note = canvas.joined(
        f"purple −{_FULL_EFFECT:g}, brown +{_FULL_EFFECT:g}" if len(shown) > 10 else "",
        canvas.left_out(len(shown), len(effects), "clusters"),
        canvas.left_out(len(telling), effects.shape[1], "features"),
    )
    canvas.caption(ax, "Profiles, in sd from the mean", x="cluster", note=note)
    return ax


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
    shown = np.arange(min(len(strength), canvas.MOST_CLUSTERS))
    # Each pair once: the lower triangle, which needs neither the first row nor the last column.
    pairs = np.ix_(shown[1:], shown[:-1])
    cells, drawn = strength[pairs], np.tri(len(shown) - 1, dtype=bool)
    touching = np.broadcast_to(np.asarray(overlapping, bool), separated.shape)[pairs]
    kinds = np.select([separated[pairs], np.isnan(cells), touching], [0, 2, 3], 1)
    key = {
        "a valley": NEUTRAL,
        "no valley": _ONE_GROUP,
        "not tested": FAINT,
        "overlapping": _TOUCHING,
    }
    fills = np.array([to_rgba(color) for color in key.values()])[kinds]
    fills[~drawn] = 0
    names = short_names(canvas.picked(clusters, shown), 20)
    # A larger triangle leaves its corner free for the legend.
    beside = len(shown) < 6
    ax = _grid(
        ax,
        fills,
        names[1:],
        names[:-1],
        # A chance dip can be deep, so its depth would mislead.
        lambda i, j: (figure_text(cells[i, j]), "none", "", "touch")[
            kinds[i, j] if drawn[i, j] else 2
        ],
        beside=1.5 * beside,
    )
    _color_strip(ax, clusters, shown[:-1], len(cells))
    entries = [entry for kind, entry in enumerate(key) if kind < 2 or kind in kinds[drawn]]
    handles = [Patch(color=key[entry]) for entry in entries]
    corner = "upper left" if beside else "upper right"
    canvas.add_legend(ax, handles, entries, loc=corner, bbox_to_anchor=(1, 1), handlelength=1)
    note = canvas.joined(name, canvas.left_out(len(shown), len(strength), "clusters"))
    canvas.caption(ax, "Separation between pairs", x="cluster", y="cluster", note=note)
    return ax


def _grid(
    ax: Axes | None,
    fills: Floats,
    row_names: list[str],
    column_names: list[str],
    text_of: Callable[[int, int], str],
    beside: float = 0.0,
) -> Axes:
    """Draw RGBA cells, with their texts where there is room. `beside` is inches to keep free."""
    rows, columns = fills.shape[:2]
    margins = 0.5 + beside + 0.075 * max(map(len, row_names), default=0)
    width = max(canvas.WIDTH, margins + max(min(0.5 * columns, 6), canvas.LINE * columns))
    # Level names read better than slanted ones, if enough of each is left.
    room = int((width - margins) / max(columns, 1) / 0.095)
    cut = [cut_short(name, room) for name in column_names]
    if room >= 9 and len(set(cut)) == columns:
        column_names = cut
    longest = max(map(len, column_names), default=0)
    below = 0.07 * longest if longest * columns * 0.09 > width - margins else 0
    ax = canvas.prepared(ax, width, 1.2 + below + max(min(0.6 * rows, 2.6), 0.2 * rows))
    ax.set(xlim=(-0.5, max(columns, 1) - 0.5), ylim=(max(rows, 1) - 0.5, -0.5), frame_on=False)
    if not fills.size:
        return ax
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    # Thousands of cells weigh less as one image than as shapes.
    dense = rows * columns > _MOST_TEXTS
    ax.pcolormesh(*edges, fills, edgecolors="white", lw=0.3 if dense else 1, rasterized=dense)
    # Until the layout is solved, the Axes still covers the room that the names will take.
    free = min(1, (width - margins) / (0.775 * width))
    canvas.name_ticks(ax, "y", range(rows), row_names)
    canvas.name_ticks(ax, "x", range(columns), column_names, shrink=free)
    texts = {(i, j): text for i, j in np.ndindex(rows, columns) if (text := text_of(i, j))}
    letters = max(map(len, texts.values()), default=1)
    across = free * canvas.points_per_unit(ax, "x") / (0.62 * letters + 0.5)
    size = min(canvas.FONT, across, 0.8 * canvas.points_per_unit(ax, "y"))
    if size >= canvas.SMALLEST_FONT and len(texts) <= _MOST_TEXTS:
        for (i, j), text in texts.items():
            color = ink_on(fills[i, j])
            ax.text(j, i, text, ha="center", va="center", size=size, c=color, in_layout=False)
    return ax


def _color_strip(ax: Axes, clusters: Any, shown: Ints, rows: int) -> None:
    """Underline each column with its cluster's colour."""
    if not len(shown):
        return
    thickness = 5 / canvas.points_per_unit(ax, "y")
    colors = np.array([[to_rgba(color) for color in cluster_colors(clusters, shown)]])
    top = rows - 0.5 + thickness / 3
    edges = np.arange(len(shown) + 1) - 0.5, np.array([top, top + thickness])
    ax.pcolormesh(*edges, colors, edgecolors="white", lw=1)
    ax.set_ylim(top + thickness, -0.5)
