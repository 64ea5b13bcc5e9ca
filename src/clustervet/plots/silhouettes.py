"""The silhouette plot."""

import numpy as np
from numpy.typing import ArrayLike

from clustervet.plots.chart import LINE, WIDTH, Areas, Axis, Chart, Guide
from clustervet.plots.colors import INK, cluster_colors
from clustervet.plots.easel import drawn
from clustervet.plots.picking import joined, largest, left_out
from clustervet.types import Axes, Floats, LabelsLike
from clustervet.validation import as_labels
from clustervet.wording import count_text, figure_text, short_names

# Inches shared among the clusters by size, and left between two of them.
_ALL_BANDS, _BETWEEN = 2.9, 0.05
_STEPS_PER_INCH = 150


def silhouette(
    values: ArrayLike,
    labels: LabelsLike,
    *,
    sizes: ArrayLike | None = None,
    means: ArrayLike | None = None,
    mean: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Every row's silhouette, sorted within its cluster, with the clusters' sizes and means.

    Rows whose value is NaN (noise) are left out. If `values` are of a sample of the rows, or the
    rows have weights, give the true `sizes` and `means`, in order of label, and the overall `mean`.
    """
    values = np.asarray(values, dtype=float)
    groups = as_labels(labels, allow_missing=True)
    scored = ~np.isnan(values) & (groups.codes >= 0)
    values, codes = values[scored], groups.codes[scored]
    counts = np.bincount(codes, minlength=groups.k)
    present = np.flatnonzero(counts)
    sizes = counts[present] if sizes is None else np.asarray(sizes)
    if means is None:
        means = np.bincount(codes, values)[present] / counts[present]
    means = np.asarray(means)
    mean = float(values.mean()) if mean is None else mean

    kept, total = largest(sizes), int(sizes.sum())
    shown, sizes, means = present[kept], sizes[kept], means[kept]
    bands = np.maximum(max(_ALL_BANDS, 0.1 * len(sizes)) * sizes / sizes.sum(), 0.02)
    slots = np.maximum(bands + _BETWEEN, LINE)
    middles = np.cumsum(slots) - slots / 2
    names = short_names(groups.values[shown])
    outlines = []
    for code, middle, band in zip(shown, middles, bands, strict=True):
        steps = _outline(values[codes == code], max(20, int(_STEPS_PER_INCH * band)))
        edges = middle + band * np.linspace(-0.5, 0.5, len(steps) + 1)
        outlines.append(np.column_stack([[0, *steps.repeat(2), 0], edges.repeat(2)]))
    areas = Areas(outlines, cluster_colors(groups.values[present], kept))
    chart = Chart(
        f"Silhouette, mean {figure_text(mean)}",
        [areas, Guide("x", 0, dash="solid"), Guide("x", mean, INK)],
        Axis("silhouette of each row (dashed: mean)", (max(min(values.min() - 0.03, -0.1), -1), 1)),
        Axis("cluster", (slots.sum(), 0), names=names, at=middles),
        beside={"rows": list(map(count_text, sizes)), "mean": list(map(figure_text, means))},
        note=joined(
            f"{len(values):,} scored rows stand for {total:,}" if len(values) < total else "",
            left_out(len(shown), len(present), "clusters, the largest"),
        ),
        width=WIDTH + 0.07 * max(0, max(map(len, names)) - 12),
        height=slots.sum() + 1.2,
    )
    return drawn(chart, ax)


def _outline(values: Floats, most: int) -> Floats:
    """The values from best to worst, thinned to evenly spaced ranks. Both extremes stay."""
    ranks = np.linspace(len(values) - 1, 0, min(len(values), most))
    return np.sort(values).take(ranks.round().astype(np.int64))
