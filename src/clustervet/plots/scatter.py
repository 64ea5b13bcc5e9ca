"""Rows as points."""

from collections.abc import Hashable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from clustervet.plots import canvas
from clustervet.plots.colors import MUTED, NEUTRAL, color_of, ink_on
from clustervet.plots.rows import Plane, as_drawable, coded, plane_of, rows_to_draw
from clustervet.types import (
    Floats,
    Ints,
    LabelsLike,
    MatrixLike,
)
from clustervet.validation import Labels, as_matrix, check_aligned, column_names
from clustervet.wording import counted, short_name, short_names

# Shape backs up colour, in grey print too. The number is the area that looks as large as a disc.
_MARKERS = (("o", 1.0), ("^", 1.15), ("s", 0.8), ("D", 0.65), ("v", 1.15), ("P", 1.2), ("X", 1.2))
_MOST_IN_LEGEND = 12


def clusters(
    X: MatrixLike,
    labels: LabelsLike | None = None,
    *,
    columns: Sequence[Hashable] | None = None,
    centers: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows coloured by cluster, on two columns or the first two principal components.

    A large table is sampled, keeping rows of every cluster. Noise is grey.
    """
    check_aligned(X=X, labels=labels)
    table = as_drawable(X)
    plane = plane_of(table, column_names(X) if columns is None else columns)
    groups = None if labels is None else coded(labels)
    rows = rows_to_draw(table.shape[0], [] if groups is None else [groups])
    if groups is None:
        ax = canvas.prepared(ax, height=4.2)
        _dots(ax, plane.place(table, rows), len(rows), NEUTRAL)
        _frame(ax, plane, "The rows", _sample_note(len(rows), table.shape[0]))
        return ax
    ax = placed_clusters(plane, plane.place(table, rows), rows, groups, ax=ax)
    if centers is not None and table.shape[1] > 1 and groups.k <= _MOST_IN_LEGEND:
        centers = as_matrix(centers, name="centers")
        x, y = plane.place(centers, np.arange(len(centers))).T
        ax.scatter(x, y, s=70, marker="X", color="black", edgecolors="white", zorder=3)
    return ax


def placed_clusters(
    plane: Plane, points: Floats, rows: Ints, groups: Labels, *, ax: Axes | None = None
) -> Axes:
    """`clusters`, for rows that are already chosen and placed."""
    crowded = groups.k > _MOST_IN_LEGEND
    ax = canvas.prepared(ax, *((7.2, 6.0) if crowded else (canvas.WIDTH, 4.2)))
    codes = groups.codes[rows]
    sizes = np.bincount(groups.codes + 1, minlength=groups.k + 1)[1:]
    named = canvas.largest(sizes)
    others = ~np.isin(codes, named)
    if others.any():
        _dots(ax, points[others], len(rows), color_of(-1))
    for code in named[np.argsort(-sizes[named], kind="stable")]:
        _dots(ax, points[codes == code], len(rows), color_of(code), code)
    note = canvas.joined(
        _sample_note(len(rows), len(groups.codes)),
        canvas.left_out(len(named), groups.k, "clusters in colour"),
    )
    _frame(ax, plane, counted(groups.k, "cluster"), note)
    if crowded:
        _name_in_place(ax, points, codes, named, short_names(groups.values[named], 12))
    else:
        _name_in_legend(ax, groups, with_noise=bool(others.any()))
    return ax


def shuffled(
    X: MatrixLike,
    X_shuffled: MatrixLike,
    *,
    columns: Sequence[Hashable] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The data beside a copy with each column shuffled, on the same axes.

    The two panels are the `child_axes` of the Axes returned.
    """
    table, copy = as_drawable(X), as_drawable(X_shuffled)
    plane = plane_of(table, column_names(X) if columns is None else columns)
    ax = canvas.prepared(ax, height=3.2)
    ax.set(xticks=[], yticks=[], frame_on=False)
    left = canvas.framed(ax.inset_axes((0, 0, 0.48, 1)))
    right = canvas.framed(ax.inset_axes((0.52, 0, 0.48, 1), sharex=left, sharey=left))
    right.tick_params(labelleft=False)
    note = canvas.left_out(len(rows_to_draw(table.shape[0])), table.shape[0], "rows")
    for panel, data, title in ((left, table, "The data"), (right, copy, "Columns shuffled")):
        rows = rows_to_draw(data.shape[0])
        _dots(panel, plane.place(data, rows), 4 * len(rows), NEUTRAL if panel is left else MUTED)
        panel.locator_params(nbins=4, steps=[1, 2, 5, 10])
        x, y = (short_name(plane.names[0], 26), plane.names[1])
        if panel is right:
            x, y = x if plane.directions is None else "the data's PC1", ""
        canvas.caption(panel, title, x=x, y=y, note=note)
    return ax


def _sample_note(drawn: int, total: int) -> str:
    return canvas.left_out(drawn, total, "rows, sampled")


def _dots(ax: Axes, points: Floats, crowd: int, color: str, code: int = 0) -> None:
    marker, weight = _MARKERS[code % len(_MARKERS)]
    area = weight * np.clip(420 / np.sqrt(crowd), 5, 42)
    opacity = 0.85 if crowd < 1500 else 0.65
    x, y = points.T
    ax.scatter(x, y, s=area, marker=marker, color=color, alpha=opacity, linewidths=0)


def _frame(ax: Axes, plane: Plane, title: str, note: str) -> None:
    ax.locator_params(nbins=7, steps=[1, 2, 5, 10])
    canvas.caption(ax, title, x=plane.names[0], y=plane.names[1], note=note)


def _name_in_legend(ax: Axes, groups: Labels, *, with_noise: bool) -> None:
    names = short_names(groups.values, 30) + ["no cluster"] * with_noise
    handles = [
        Line2D([], [], ls="", marker=_MARKERS[max(code, 0) % len(_MARKERS)][0], c=color_of(code))
        for code in [*range(groups.k), -1][: len(names)]
    ]
    entry_width = 0.6 * canvas.FONT * max(map(len, names[: max(groups.k, 1)])) + 25
    across = max(1, int(ax.bbox.width * 72 / ax.figure.dpi / entry_width))
    below = ax.transAxes + ScaledTranslation(0, -0.48, ax.figure.dpi_scale_trans)
    canvas.add_legend(
        ax,
        handles,
        names,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=across,
        columnspacing=1,
        handletextpad=0.3,
        handlelength=1,
        borderpad=0,
    )


def _name_in_place(ax: Axes, points: Floats, codes: Ints, named: Ints, names: list[str]) -> None:
    """Put each name above the middle of its cluster, or as near as the other names allow."""
    size = 7.0
    scale = np.array([canvas.points_per_unit(ax, "x"), canvas.points_per_unit(ax, "y")])
    extent = np.array([0.65 * size * max(map(len, names)) + 5, 1.7 * size])
    steps = np.mgrid[-6:7, -20:21].reshape(2, -1).T * extent / 2 + (0, 1.3 * size)
    steps = steps[np.argsort(np.hypot(*(steps - (0, size)).T), kind="stable")]
    corner = np.array([ax.get_xlim()[0], ax.get_ylim()[0]])
    room = (np.array([ax.get_xlim()[1], ax.get_ylim()[1]]) - corner) * scale
    taken = np.empty((0, 2))
    for code, name in zip(named, names, strict=True):
        members = points[codes == code]
        if not len(members):
            continue
        middle = members[np.hypot(*((members - np.median(members, axis=0)) * scale).T).argmin()]
        places = (middle - corner) * scale + steps
        clashes = (np.abs(places[:, None] - taken) < extent).all(axis=2).sum(axis=1)
        outside = ((places < extent / 2) | (places > room - extent / 2)).any(axis=1)
        best = (clashes + 2 * outside).argmin()
        taken = np.vstack([taken, places[best]])
        color = color_of(code)
        canvas.write(
            ax,
            name,
            middle,
            # In data units, the names move apart when the layout enlarges the Axes.
            middle + steps[best] / scale,
            textcoords="data",
            size=size,
            ha="center",
            va="center",
            color=ink_on(color),
            bbox={"boxstyle": "round,pad=0.2", "fc": color, "ec": "white", "lw": 0.5},
            arrowprops={"arrowstyle": "-", "lw": 0.5, "color": MUTED, "shrinkA": 0, "shrinkB": 0},
            in_layout=False,
        )
