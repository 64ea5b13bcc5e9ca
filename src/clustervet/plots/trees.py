"""How clusters divide."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from clustervet.plots.chart import (
    Areas,
    Axis,
    Chart,
    boxes,
)
from clustervet.plots.colors import cluster_colors
from clustervet.plots.easel import drawn
from clustervet.plots.picking import joined, left_out
from clustervet.plots.rows import coded, rows_to_draw
from clustervet.types import Axes, Floats, Ints, LabelsLike

_MOST_LEVELS = 12
_NODE_WIDTH = 0.09
# The share of the height that is left between the clusters of the finest level.
_SPACING = 0.22
_ALONG = np.linspace(0, 1, 17)


def splits(
    labelings: Sequence[LabelsLike], *, k: int | None = None, ax: Axes | None = None
) -> Axes:
    """How rows flow from one partition to the next as k grows.

    Rows keep the colour of their cluster in the partition with `k` clusters, or in the last.
    """
    levels = [coded(labels) for labels in labelings]
    marked = next((i for i, level in enumerate(levels) if level.k == k), len(levels) - 1)
    spaced = np.linspace(0, len(levels) - 1, _MOST_LEVELS - 1).round().astype(int)
    kept = np.union1d(spaced, [marked]) if len(levels) > _MOST_LEVELS else range(len(levels))
    n = len(levels[0].codes)
    rows = rows_to_draw(n, [levels[marked]])
    hues = levels[marked].codes[rows]
    finest = max(level.k for level in levels)

    places, hue_order = _stacked([levels[i].codes[rows] for i in kept], hues)
    between = _SPACING * len(rows) / max(finest - 1, 1)
    tops, nodes = [], []
    for x, place in enumerate(places):
        sizes = np.bincount(place)
        # Where each cluster would start if the rows above it were not counted.
        tops.append(between * (np.arange(len(sizes)) - (len(sizes) - 1) / 2))
        starts = tops[-1] + np.cumsum(sizes) - sizes
        nodes += boxes(x - _NODE_WIDTH / 2, x + _NODE_WIDTH / 2, starts, starts + sizes)
    paths, colors = [], []
    for x, (source, target) in enumerate(pairwise(places)):
        flows, sizes = _flows(source, target, hue_order, hues)
        leaves = tops[x][flows[0]] + _starts(sizes, flows[0], flows[2], flows[1])
        arrives = tops[x + 1][flows[1]] + _starts(sizes, flows[1], flows[2], flows[0])
        paths += [_ribbon(x, *ends) for ends in zip(leaves, arrives, sizes.tolist(), strict=True)]
        colors += cluster_colors(levels[marked].values, flows[3])

    reach = _SPACING * len(rows) / 2
    names = [str(levels[i].k) for i in kept]
    chart = Chart(
        "How clusters split",
        [Areas(paths, colors, 0.75), Areas(nodes)],
        Axis("number of clusters, k", (-0.15, len(kept) - 0.85), names=names),
        Axis(limits=(len(rows) + reach, -reach), ticks=0),
        note=joined(
            f"coloured by the clusters at k = {levels[marked].k}",
            left_out(len(rows), n, "rows, sampled"),
        ),
        height=3.2 if finest <= 20 else 6,
    )
    return drawn(chart, ax)


def _stacked(levels: list[Ints], hues: Ints) -> tuple[list[Ints], Ints]:
    """Each row's cluster at each level, and its hue, numbered from the top to cross little."""
    height = np.zeros(len(hues), dtype=np.int64)
    for codes in levels:
        height = _ranked(codes, height)
    hue_order = _ranked(hues, height)
    places = [_ranked(levels[0], hue_order)]
    for codes in levels[1:]:
        places.append(_ranked(codes, hue_order + places[-1] / (places[-1].max() + 1)))
    return places, hue_order


def _ranked(codes: Ints, height: Any) -> Ints:
    """Renumber the clusters by the mean height of their rows."""
    _, dense, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    order = np.argsort(np.bincount(dense, height) / sizes, kind="stable")
    return np.asarray(np.argsort(order)[dense])


def _flows(*keys: Ints) -> tuple[Ints, Ints]:
    """The distinct combinations of the keys, one per column, and their numbers of rows."""
    return np.unique(np.stack(keys), axis=1, return_counts=True)


def _starts(sizes: Ints, *keys: Ints) -> Floats:
    """Where each flow starts when they are stacked in the order of the keys."""
    order = np.lexsort(keys[::-1])
    starts = np.empty(len(sizes))
    starts[order] = np.cumsum(sizes[order]) - sizes[order]
    return starts


def _ribbon(x: int, leaves: float, arrives: float, size: float) -> Floats:
    ys = leaves + (arrives - leaves) * _ALONG**2 * (3 - 2 * _ALONG)
    upper = np.column_stack([x + _ALONG, ys])
    return np.vstack([upper, upper[::-1] + np.array([0, size])])
