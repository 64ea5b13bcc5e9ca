"""A tree of merges, with its clusters and the rows' classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clustervet.plots.bands import MOST_NAMES, NAME_HEIGHT, band_edges, band_means, runs
from clustervet.plots.chart import (
    HEIGHT,
    LINE,
    MOST_CLUSTERS,
    WIDTH,
    Areas,
    Axis,
    Chart,
    Guide,
    Key,
    Lines,
    Mark,
    boxes,
)
from clustervet.plots.colors import NEUTRAL, NO_CLUSTER, color_of, hues
from clustervet.plots.easel import drawn
from clustervet.plots.picking import joined, largest, picked
from clustervet.plots.rows import coded
from clustervet.types import Axes, Floats, Ints, LabelsLike
from clustervet.validation import Labels, check_aligned
from clustervet.wording import short_names

# A tree of more rows than the first is drawn down to the second number of branches.
_WHOLE_TREE, _TOP_OF_TREE = 400, 80
_MOST_KEYS = 12
# None is like an early cluster's colour, and all show on white and on black.
_CLASS_COLORS = "#8877ee", "#aadd66", "#bb3333", "#00ddee", "#ddbb77", "#995577", "#ffbbcc"
# Where the two bars lie, as shares of the tree's height.
_CLUSTER_BAR, _CLASS_BAR = (-0.01, -0.04), (-0.055, -0.14)


@dataclass(frozen=True)
class _Layout:
    """The rows' `order`, the branches drawn as `tips`, and their `edges` in that order."""

    order: Ints
    tips: Ints
    edges: Ints
    links: list[Floats]

    def place(self, edges: Ints) -> Floats:
        """Where these edges between rows lie, if tip i is centred on i."""
        return np.asarray(np.interp(edges, self.edges, np.arange(len(self.edges)) - 0.5))


def _layout(linkage: Floats, count: int) -> _Layout:
    n, branches = len(linkage) + 1, linkage[:, :2].astype(int).tolist()
    first_drawn = 2 * n - count
    order: list[int] = []
    tips, edges, waiting = [], [], [(2 * n - 2, True)]
    while waiting:
        node, reached = waiting.pop()
        if reached and node < first_drawn:
            tips.append(node)
            edges.append(len(order))
        if node < n:
            order.append(node)
        else:
            waiting += [(child, node >= first_drawn) for child in branches[node - n][::-1]]
    places, links = {tip: float(place) for place, tip in enumerate(tips)}, []
    heights = np.append(np.zeros(first_drawn), linkage[first_drawn - n :, 2])
    for node in range(first_drawn, 2 * n - 1):
        left, right = branches[node - n]
        low, high, other = (heights[at] for at in (left, node, right))
        along = np.repeat([places[left], places[right]], 2)
        links.append(np.column_stack([along, [low, high, high, other]]))
        places[node] = along.mean()
    return _Layout(np.array(order), np.array(tips), np.array([*edges, n]), links)


def dendrogram(
    linkage: ArrayLike,
    *,
    labels: LabelsLike | None = None,
    names: LabelsLike | None = None,
    classes: LabelsLike | None = None,
    height: float | None = None,
    pooled: int = 1,
    ax: Axes | None = None,
) -> Axes:
    """The tree of a SciPy linkage matrix, coloured by the `labels` of its rows.

    names: up to 100 rows are named, and the tree then lies on its side.
    classes: shown as a second bar. With `pooled`, as their shares in bands of at least so many
        rows of one cluster: of the whole cluster if rows are named, and of no smaller cluster.
    height: of the dashed line. By default it lies where a cut would give the `labels`.
    """
    linkage = np.asarray(linkage, dtype=float).reshape(-1, 4)
    n = len(linkage) + 1
    groups = coded(np.full(n, np.nan) if labels is None else labels)
    check_aligned(linkage=range(n), labels=groups.codes, names=names, classes=classes)
    # A branch belongs to a cluster when both of its halves do.
    hue = hues(groups.values)
    owners = hue[groups.codes].tolist()
    for left, right in linkage[:, :2].astype(int).tolist():
        owners.append(owners[left] if owners[left] == owners[right] else -1)
    count = n if n <= _WHOLE_TREE else max(_TOP_OF_TREE, 2 * min(groups.k, MOST_CLUSTERS))
    layout, top = _layout(linkage, count), linkage[:, 2].max(initial=0) or 1.0
    colors = [NEUTRAL if owner < 0 else color_of(owner) for owner in owners[2 * n - count :]]

    named = names is not None and n <= MOST_NAMES
    bar: list[Floats] = []
    fills, keys, lowest = [], [], 0.0
    if groups.k:
        tips = np.array(owners)[layout.tips]
        edges, lowest = runs(tips), _CLUSTER_BAR[1]
        bar += boxes(edges[:-1] - 0.5, edges[1:] - 0.5, _CLUSTER_BAR[0] * top, lowest * top)
        fills += [color_of(owner) for owner in tips[edges[:-1]]]
    if 0 < groups.k <= _MOST_KEYS:
        titles = enumerate(_titles("cluster", groups.values))
        keys += [Key(title, color_of(hue[at])) for at, title in titles]
    if classes is not None:
        shapes, shades, class_keys = _class_bar(coded(classes), groups, layout, pooled, named)
        bar += [shape * [1, top] for shape in shapes]
        fills, keys, lowest = fills + shades, keys + class_keys, _CLASS_BAR[1]
    if height is None and 1 < groups.k < n and -1 not in owners[: 2 * n - groups.k]:
        height = linkage[[n - groups.k - 1, n - groups.k], 2].mean()

    turn = np.s_[:, ::-1] if named else np.s_[:]
    marks: list[Mark] = [
        Lines([link[turn] for link in layout.links], colors, 1.2 if count <= 150 else 0.8),
        Areas([shape[turn] for shape in bar], fills),
    ]
    if height is not None and height < np.inf:
        marks.append(Guide("x" if named else "y", height))
        top = max(top, min(height, 1.2 * top))
    heights = Axis("height of merge", (lowest * top, 1.03 * top))
    note = joined(
        f"the last {count - 1} merges of {n:,} rows" if count < n else "",
        "" if classes is None else "outer bar: classes",
    )
    extra = LINE * -(-len(keys) // 3)
    if not named:
        axes = Axis(limits=(-1, count), ticks=0), heights
        size = WIDTH if groups.k <= _MOST_KEYS and count <= 150 else 8, HEIGHT + extra
    else:
        leaves = short_names(picked(names, layout.order))
        axes = heights, Axis(limits=(n - 0.4, -0.6), names=leaves)
        size = WIDTH, max(1.3 + NAME_HEIGHT * n, 2.5) + extra
    chart = Chart("Dendrogram", marks, *axes, note=note, legend=keys, width=size[0], height=size[1])
    return drawn(chart, ax)


def _titles(kind: str, values: Any) -> list[str]:
    return [f"{kind} {name}" if name.isdigit() else name for name in short_names(values, 20)]


def _class_bar(
    classes: Labels, groups: Labels, layout: _Layout, pooled: int, named: bool
) -> tuple[list[Floats], list[str], list[Key]]:
    """The classes' shares of each tip or band, stacked, for a tree of height 1."""
    sizes = np.bincount(classes.codes + 1)[1:]
    shown = largest(sizes, len(_CLASS_COLORS))
    # The name of a class that is too rare to pool is a row's cell.
    shown = shown[sizes[shown] >= pooled]
    edges = layout.edges
    if pooled > 1:
        # A tip of many rows needs no finer bands than itself.
        codes = groups.codes[layout.order]
        fine = band_edges(codes, len(codes) if named else pooled)
        edges = np.union1d(fine[fine.searchsorted(edges)], runs(codes))
    members: Any = classes.codes[layout.order, None] == shown
    shares = band_means(np.column_stack([members, ~members.any(axis=1)]), edges)
    shares[np.diff(edges) < pooled] = 0
    # Neighbours with the same shares are one shape.
    starts = np.flatnonzero(np.append(True, np.diff(shares, axis=0).any(axis=1)))
    shares, places = shares[starts], layout.place(np.append(edges[starts], edges[-1]))
    bands, which = shares.nonzero()
    near, far = _CLASS_BAR
    stops = near + (far - near) * shares.cumsum(axis=1)[bands, which]
    shapes = boxes(
        places[bands], places[bands + 1], stops - (far - near) * shares[bands, which], stops
    )
    colors = [*_CLASS_COLORS[: len(shown)], NO_CLUSTER]
    titles = [*_titles("class", classes.values[shown]), "other or unknown"]
    keys = [Key(titles[at], colors[at], "o") for at in np.unique(which)]
    return shapes, [colors[at] for at in which], keys
