"""Rows as points."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from clustervet.plots.chart import (
    SMALL_FONT,
    Axis,
    Chart,
    Key,
    Label,
    Lines,
    Mark,
    Points,
    limits_of,
)
from clustervet.plots.colors import INK, MUTED, NEUTRAL, PAPER, color_of, hues, ink_on
from clustervet.plots.easel import drawn
from clustervet.plots.picking import joined, largest, left_out
from clustervet.plots.rows import Plane, as_drawable, coded, plane_of, rows_to_draw
from clustervet.types import Axes, Floats, Ints, LabelsLike, MatrixLike
from clustervet.validation import Labels, as_matrix, check_aligned, column_names
from clustervet.wording import counted, short_name, short_names

# Shape backs up colour, in grey print too. The number is the area that looks as large as a disc.
_MARKERS = (("o", 1.0), ("^", 1.15), ("s", 0.8), ("D", 0.65), ("v", 1.15), ("P", 1.2), ("X", 1.2))
MOST_IN_LEGEND = 12
_MOST_LOADINGS = 5
# Points inside the axes, at the least: on a phone, and in a picture of many clusters.
_SMALL_ROOM, _LARGE_ROOM = (225, 190), (440, 350)


def clusters(
    X: MatrixLike,
    labels: LabelsLike | None = None,
    *,
    columns: Sequence[Hashable] | None = None,
    centers: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows coloured by cluster, on two columns or the first two principal components.

    A large table is sampled, keeping rows of every cluster. Noise is grey. On components, lines
    show the loadings of the named columns that weigh most.
    """
    check_aligned(X=X, labels=labels)
    table = as_drawable(X)
    plane = plane_of(table, column_names(X) if columns is None else columns)
    groups = None if labels is None else coded(labels)
    rows = rows_to_draw(table.shape[0], [] if groups is None else [groups])
    if groups is None:
        chart = _framed("The rows", [_dots(plane.place(table, rows), len(rows), NEUTRAL)], plane)
        note = left_out(len(rows), table.shape[0], "rows, sampled")
        return drawn(_with_loadings(replace(chart, note=note), plane), ax)
    chart = placed_clusters(plane, plane.place(table, rows), rows, groups)
    if centers is not None and table.shape[1] > 1 and groups.k <= MOST_IN_LEGEND:
        centers = as_matrix(centers, name="centers")
        crosses = Points(plane.place(centers, np.arange(len(centers))), INK, 70, "X")
        chart = replace(chart, marks=[*chart.marks, crosses])
    return drawn(chart, ax)


def placed_clusters(plane: Plane, points: Floats, rows: Ints, groups: Labels) -> Chart:
    """The chart of `clusters`, for rows that are already chosen and placed."""
    codes, hue = groups.codes[rows], hues(groups.values)
    sizes = np.bincount(groups.codes + 1, minlength=groups.k + 1)[1:]
    named = largest(sizes)
    others = ~np.isin(codes, named)
    marks: list[Mark] = [_dots(points[others], len(rows), color_of(-1))] if others.any() else []
    for code in named[np.argsort(-sizes[named], kind="stable")]:
        marks.append(_dots(points[codes == code], len(rows), color_of(hue[code]), hue[code]))
    note = joined(
        left_out(len(rows), len(groups.codes), "rows, sampled"),
        left_out(len(named), groups.k, "clusters in colour"),
    )
    chart = replace(_framed(counted(groups.k, "cluster"), marks, plane), note=note)
    if groups.k > MOST_IN_LEGEND:
        names = short_names(groups.values[named], 12)
        members = {(hue[c], name): points[codes == c] for c, name in zip(named, names, strict=True)}
        return _named_in_place(replace(chart, width=7.2, height=6, rigid=True), members)
    legend = [
        Key(name, color_of(hue[code]), _MARKERS[hue[code] % len(_MARKERS)][0])
        for code, name in enumerate(short_names(groups.values, 30))
    ]
    legend += [Key("no cluster", color_of(-1), "o")] if others.any() else []
    # A long legend must not take the room of the dots.
    lines = sum(len(key.name) + 5 for key in legend) // 40
    return _with_loadings(replace(chart, legend=legend, height=4.2 + 0.2 * lines), plane)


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
    dots = []
    for data, color in ((table, NEUTRAL), (copy, MUTED)):
        rows = rows_to_draw(data.shape[0])
        dots.append(_dots(plane.place(data, rows), 4 * len(rows), color))
    x = Axis(short_name(plane.names[0], 26), limits_of(dots, "x"), ticks=5)
    y = Axis(plane.names[1], limits_of(dots, "y"), ticks=5)
    note = left_out(len(dots[0].places), table.shape[0], "rows")
    across = x if plane.directions is None else replace(x, label="the data's PC1")
    twin = Chart("Columns shuffled", dots[1:], across, replace(y, label=""), note=note, height=3.2)
    return drawn(Chart("The data", dots[:1], x, y, note=note, height=3.2, twin=twin), ax)


def _dots(points: Floats, crowd: int, color: str, code: int = 0) -> Points:
    marker, weight = _MARKERS[code % len(_MARKERS)]
    area = weight * np.clip(420 / np.sqrt(crowd), 5, 42)
    return Points(points, color, area, marker, 0.85 if crowd < 1500 else 0.65)


def _framed(title: str, marks: Sequence[Mark], plane: Plane) -> Chart:
    x = Axis(plane.names[0], limits_of(marks, "x"), ticks=7)
    return Chart(title, marks, x, Axis(plane.names[1], limits_of(marks, "y"), ticks=7), height=4.2)


def _with_loadings(chart: Chart, plane: Plane) -> Chart:
    """A line from the mean for each column, all to one scale, and as long as fits."""
    names, weights = plane.loadings(_MOST_LOADINGS)
    lows, highs = np.transpose([chart.limits("x"), chart.limits("y")])
    if not names or (lows >= 0).any() or (highs <= 0).any():
        return chart
    tips = 0.8 * weights / np.max(weights / np.where(weights < 0, lows, highs))
    offsets = _clear_offsets(chart, _SMALL_ROOM, tips, names, outward=True)
    marks: list[Mark] = [Lines([[(0, 0), tip] for tip in tips], INK, 0.8), Points(tips, INK, 12)]
    marks += [
        Label(name, x, y, offset=tuple(offset), fill=PAPER)
        for name, (x, y), offset in zip(names, tips, offsets, strict=True)
    ]
    return replace(chart, marks=[*chart.marks, *marks])


def _named_in_place(chart: Chart, members: dict[tuple[int, str], Floats]) -> Chart:
    """Put each name above the middle of its cluster, or as near as the other names allow."""
    members = {key: points for key, points in members.items() if len(points)}
    scale = _LARGE_ROOM / np.ptp([chart.limits("x"), chart.limits("y")], axis=1)
    middles = np.array(
        [p[np.hypot(*((p - np.median(p, axis=0)) * scale).T).argmin()] for p in members.values()]
    )
    offsets = _clear_offsets(chart, _LARGE_ROOM, middles, [name for _, name in members])
    # In data units, the names only move apart when the picture is larger.
    places = middles + offsets / scale
    labels = [
        Label(name, x, y, color=ink_on(color_of(hue)), fill=color_of(hue))
        for (hue, name), (x, y) in zip(members, places, strict=True)
    ]
    leaders = Lines(list(np.stack([middles, places], axis=1)), MUTED, 0.5)
    return replace(chart, marks=[*chart.marks, leaders, *labels])


def _clear_offsets(
    chart: Chart, room: tuple[int, int], anchors: Floats, names: list[str], outward: bool = False
) -> Floats:
    """For each name, the least move in points that keeps it inside and off the others."""
    limits = np.array([chart.limits("x"), chart.limits("y")])
    starts = (anchors - limits[:, 0]) / np.ptp(limits, axis=1) * room
    halves = np.array([[0.33 * SMALL_FONT * len(name) + 3, 0.8 * SMALL_FONT] for name in names])
    grid = np.mgrid[-8:9, -20:21].reshape(2, -1).T
    # Outward names also keep off the ends of the lines.
    taken = [(start, np.ones(2)) for start in starts] if outward else []
    offsets = []
    for anchor, start, half in zip(anchors, starts, halves, strict=True):
        wish = np.array([0, (-1 if outward and anchor[1] < 0 else 1) * (half[1] + 3)])
        steps = wish + grid * half / (2, 1 if not outward else 2)
        places = start + steps
        clashes = sum((np.abs(places - at) < half + size).all(axis=1) for at, size in taken)
        outside = ((places < half) | (places > room - half)).any(axis=1)
        distances = np.hypot(*((steps - wish) * (1, 2 if outward else 1)).T)
        best = np.lexsort([distances, clashes + 2 * outside])[0]
        taken.append((places[best], half))
        offsets.append(steps[best])
    return np.array(offsets)
