"""Heat maps of rows in cluster order: by the columns, or by the rows again."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clustervet.errors import InputError
from clustervet.plots.bands import MOST_NAMES, NAME_HEIGHT, band_edges, band_means, runs
from clustervet.plots.chart import (
    LINE,
    MOST_CELLS,
    WIDTH,
    Areas,
    Axis,
    Cells,
    Chart,
    Lines,
    Mark,
    boxes,
)
from clustervet.plots.colors import BELOW, MUTED, below_above, cluster_colors
from clustervet.plots.easel import drawn
from clustervet.plots.picking import joined, largest, left_out, picked
from clustervet.plots.rows import as_drawable, coded, rows_to_draw
from clustervet.types import Axes, Ints, LabelsLike, MatrixLike
from clustervet.validation import Labels, as_count, check_aligned, column_names, is_sparse
from clustervet.wording import short_names

_MOST_COLUMNS, _MOST_BANDS, _MOST_RULED = 30, 100, 25
_FULL_EFFECT = 2.0


def heat_map(
    X: MatrixLike,
    labels: LabelsLike,
    *,
    columns: LabelsLike | None = None,
    names: LabelsLike | None = None,
    order: ArrayLike | None = None,
    pooled: int = 1,
    ax: Axes | None = None,
) -> Axes:
    """The rows by cluster, in standard deviations from each column's mean. `X` may be sparse.

    Of more than 30 columns, each cluster's most unusual ones are shown. Past 100 rows, each line
    is the mean of a band of rows.

    names: of the rows, shown where each has a line of its own.
    order: the rows' positions in the order to keep, such as a hierarchy's. By default the
        clusters come in the order of their labels.
    pooled: the fewest rows in a band. Smaller clusters are left out.
    """
    titles = column_names(X) if columns is None else columns
    matrix, groups = as_drawable(X), coded(labels)
    (n, width), pooled = matrix.shape, as_count(pooled, "pooled")
    check_aligned(X=matrix, labels=groups.codes, names=names, order=order)
    rows, clusters = _in_cluster_order(groups, order, pooled)
    chosen = _telling_columns(matrix, groups, rows)
    cells = matrix[:, chosen][rows]
    cells = cells.toarray() if is_sparse(cells) else cells
    cells -= cells[0].copy()
    cells -= cells.mean(axis=0)
    cells /= np.where((spread := cells.std(axis=0)) > 0, spread, 1)

    codes = groups.codes[rows]
    edges = band_edges(codes, max(pooled, -(-len(rows) // _MOST_BANDS)))
    means, codes = band_means(cells, edges), codes[edges[:-1]]
    # Beside each other, the columns that are highest in the same cluster form a block.
    by_cluster = band_means(means, runs(codes))
    across = np.lexsort((-by_cluster.max(axis=0), by_cluster.argmax(axis=0)))
    titles = [f"column {j + 1}" for j in range(width)] if titles is None else titles
    titles = short_names(picked(titles, chosen[across]))

    single = len(means) == len(rows)
    if names is not None and single and n <= MOST_NAMES:
        y = Axis(limits=(len(rows) - 0.5, -0.5), names=short_names(picked(names, rows)))
    else:
        # Few cells are drawn with rules between them, which would hide such thin lines.
        if len(means) > _MOST_RULED and (copies := -(-(MOST_CELLS + 1) // means.size)) > 1:
            means, codes = means.repeat(copies, axis=0), codes.repeat(copies)
        y = _cluster_axis(groups, codes, (len(means) - 0.5, -0.5))
    strip = 0.04 * len(chosen)
    marks: list[Mark] = [
        Cells(*below_above(means[:, across], _FULL_EFFECT)),
        *_borders(groups, codes, strip, len(chosen)),
    ]
    note = joined(
        f"purple −{_FULL_EFFECT:g}, brown +{_FULL_EFFECT:g}",
        left_out(len(chosen), width, "columns"),
        left_out(clusters, groups.k, "clusters"),
    )
    longest = max(map(len, y.names or ()))
    chart = Chart(
        f"{'Rows' if single else 'Bands of rows'}, in sd from the mean",
        marks,
        Axis(limits=(-0.5 - 1.3 * strip, len(chosen) - 0.5), names=titles),
        y,
        note=note,
        width=max(WIDTH, 0.8 + 0.075 * longest + LINE * len(chosen)),
        height=1 + 0.07 * max(map(len, titles)) + max(NAME_HEIGHT * len(y.names or ()), 3.2),
    )
    return drawn(chart, ax)


def consensus(matrix: ArrayLike, labels: LabelsLike, *, ax: Axes | None = None) -> Axes:
    """How often each two rows end up together, in cluster order. Past 100 rows, in bands."""
    shares, groups = np.asarray(matrix, dtype=float), coded(labels)
    if shares.shape != (len(groups.codes),) * 2:
        raise InputError("The consensus matrix must have a row and a column for each label.")
    rows, clusters = _in_cluster_order(groups, None, 1)
    codes = groups.codes[rows]
    edges = band_edges(codes, -(-len(rows) // _MOST_BANDS))
    shares = shares[np.ix_(rows, rows)]
    if len(edges) <= len(rows):
        # A row is always with itself, which would darken the diagonal bands.
        np.fill_diagonal(shares, np.where(np.diff(edges).repeat(np.diff(edges)) > 1, np.nan, 1))
    means, codes = band_means(band_means(shares, edges).T, edges), codes[edges[:-1]]
    size, strip = len(means), 0.025 * len(means)
    chart = Chart(
        "Consensus",
        [Cells(BELOW, np.nan_to_num(means)), *_borders(groups, codes, strip, size)],
        _cluster_axis(groups, codes, (-0.5 - 1.3 * strip, size - 0.5)),
        _cluster_axis(groups, codes, (size - 0.5, -0.5)),
        note=joined(
            "full colour: always together; blank: never", left_out(clusters, groups.k, "clusters")
        ),
        height=4.8,
    )
    return drawn(chart, ax)


def _in_cluster_order(groups: Labels, order: ArrayLike | None, least: int) -> tuple[Ints, int]:
    """The rows of the clusters that are shown, and how many clusters those are."""
    sizes = np.bincount(groups.codes + 1, minlength=groups.k + 1)[1:]
    shown = largest(sizes)
    shown = shown[sizes[shown] >= least]
    if not len(shown):
        raise InputError(f"There is no cluster to draw: none has {least} or more rows.")
    rows = np.arange(len(groups.codes)) if order is None else np.asarray(order)
    rows = rows[np.isin(groups.codes[rows], shown)]
    places = groups.codes[rows]
    if order is not None:
        _, first, dense = np.unique(places, return_index=True, return_inverse=True)
        places = first[dense]
    return rows[places.argsort(kind="stable")], len(shown)


def _telling_columns(matrix: Any, groups: Labels, rows: Ints) -> Ints:
    """The clusters take turns to pick the column in which they lie farthest from the mean."""
    if matrix.shape[1] <= _MOST_COLUMNS:
        return np.arange(matrix.shape[1])
    rows = rows[rows_to_draw(len(rows), [Labels(groups.codes[rows], groups.values)])]
    sample, codes = matrix[rows], groups.codes[rows]
    if not is_sparse(sample):
        sample -= sample[0].copy()
    members = codes == np.unique(codes)[:, None]
    overall = np.asarray(sample.mean(axis=0)).ravel()
    squares = (
        sample.power(2).sum(axis=0) if is_sparse(sample) else np.einsum("ij,ij->j", sample, sample)
    )
    variances = np.asarray(squares).ravel() / len(rows) - overall**2
    effects = np.abs((members / members.sum(axis=1, keepdims=True)) @ sample - overall)
    effects /= np.sqrt(np.where(variances > 1e-12 * overall**2, variances, np.inf))
    picks = np.argsort(-effects, axis=1, kind="stable")[:, :_MOST_COLUMNS].T.ravel()
    return np.array(list(dict.fromkeys(picks.tolist()))[:_MOST_COLUMNS])


def _cluster_axis(groups: Labels, codes: Ints, limits: tuple[float, float]) -> Axis:
    """Each cluster's name at the middle of its bands, unless it is too thin to have room."""
    edges = runs(codes)
    middles = (edges[:-1] + edges[1:] - 1) / 2
    least = len(codes) / max(24, len(middles))
    kept: list[int] = []
    for run in np.argsort(-np.diff(edges), kind="stable").tolist():
        if all(abs(middles[run] - middles[other]) >= least for other in kept):
            kept.append(run)
    kept.sort()
    names = short_names(groups.values[codes[edges[kept]]], 20)
    return Axis("cluster", limits, names=names, at=middles[kept])


def _borders(groups: Labels, codes: Ints, strip: float, columns: int) -> list[Mark]:
    """The clusters' colours to the left of the cells, and a line between each two."""
    edges = runs(codes)
    at = edges - 0.5
    shapes = boxes(-0.5 - 1.3 * strip, -0.5 - 0.3 * strip, at[:-1], at[1:])
    lines = [np.array([[-0.5, y], [columns - 0.5, y]]) for y in at[1:-1]]
    return [
        Areas(shapes, cluster_colors(groups.values, codes[edges[:-1]])),
        Lines(lines, MUTED, 0.8),
    ]
