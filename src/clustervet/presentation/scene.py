"""The rows that are drawn: the same ones, in the same places, in every scatter of a report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from clustervet import plots
from clustervet.plots.export import Drawing, render
from clustervet.plots.rows import Plane, coded, plane_of, rows_to_draw
from clustervet.plots.scatter import placed_clusters
from clustervet.presentation import cells
from clustervet.render.blocks import Dots, Picture, Rows
from clustervet.render.svg import inline_svg
from clustervet.selection.gap.references import shuffle_columns
from clustervet.types import Floats, Ints
from clustervet.validation import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from typing_extensions import TypeIs

    from clustervet.analysis import Analysis, Candidate, GapAnalysis

# Anything with `clusters` and a `silhouette`.
Partition: TypeAlias = "Analysis | GapAnalysis | Candidate"

_BYTES_FOR_POINTS = 600_000


def is_gap(analysis: Analysis | GapAnalysis) -> TypeIs[GapAnalysis]:
    return not hasattr(analysis, "choice")


def groups_of(partition: Partition) -> Labels:
    """The rows' clusters. A label with no silhouette is the one that was named as noise."""
    groups = coded(partition.clusters)
    if partition.silhouette is not None:
        scored = set(partition.silhouette.by_cluster.index)
        for label in set(groups.values.tolist()) - scored:
            groups = groups.without_noise(label)
    return groups


@dataclass(frozen=True)
class Plot:
    """A picture not yet drawn. `name` names its file, and `caption` says how to read it."""

    name: str
    drawing: Drawing
    caption: str


class Scene:
    def __init__(self, analysis: Analysis | GapAnalysis, others: Sequence[Partition] = ()) -> None:
        self._analysis, self._data = analysis, analysis.data
        self._partitions = others or [analysis]
        self._drawn = 0

    @cached_property
    def rows(self) -> Ints:
        """Positions in the features. Distributed rows are never gathered, so none is drawn."""
        if self._data.distributed:
            return np.arange(0)
        return rows_to_draw(self._data.rows_used, [groups_of(p) for p in self._partitions])

    @cached_property
    def _table(self) -> tuple[Floats, list[str]]:
        """What to draw: one or two columns in their own units, or else the scaled features."""
        data = self._data
        if len(data.features) > 2:
            return data.X, data.features
        names = [f"ln {name}" if name in data.logged else name for name in data.features]
        return data.rescaled("none"), names

    @cached_property
    def _plane(self) -> Plane:
        return plane_of(*self._table)

    @cached_property
    def _places(self) -> Floats:
        return self._plane.place(self._table[0], self.rows)

    def scatter(self, partition: Partition) -> Plot:
        drawing = partial(
            placed_clusters, self._plane, self._places, self.rows, groups_of(partition)
        )
        caption = "Each dot is a row."
        if self._plane.directions is not None:
            caption += (
                " This is the flat view that keeps the most variance: clusters that overlap here"
                " may be apart in other directions."
            )
        return Plot("clusters", drawing, caption)

    def shuffled(self) -> Plot:
        X, names = self._table
        copy = shuffle_columns(X[rows_to_draw(len(X))], rng=self._analysis.seed)
        return Plot(
            "shuffled",
            partial(plots.shuffled, X, copy, columns=names),
            "Shuffling each column on its own keeps its values and breaks the links between "
            "columns. Any pattern seen only on the left comes from columns that move together.",
        )

    def pictures(self, plots: Iterable[Plot]) -> list[Picture]:
        return [self.picture(plot) for plot in plots]

    def picture(self, plot: Plot, rows_of: Partition | None = None) -> Picture:
        """Draw a plot for the page. For a scatter, `rows_of` lets the reader point at its rows."""
        self._drawn += 1
        file, ax = render(plot.drawing, "svg", salt=str(self._drawn))
        svg = inline_svg(file, ax.get_title("left") or plot.name)
        points = None if rows_of is None else self._points_in(ax, rows_of)
        return Picture(plot.name, svg, plot.caption, points)

    def _points_in(self, ax: Axes, partition: Partition) -> Dots:
        x, y = (ax.transData - ax.figure.transSubfigure).transform(self._places).T
        groups, scores = groups_of(partition), np.full(self._data.rows_used, np.nan)
        if partition.silhouette is not None:
            scores[getattr(partition.silhouette, "rows", slice(None))] = partition.silhouette.values
        codes, cluster = np.unique(groups.codes[self.rows], return_inverse=True)
        return Dots(
            _thousandths(x),
            _thousandths(1 - y),
            cluster.tolist(),
            cells.names("none" if code < 0 else groups.values[code] for code in codes),
            cells.scores(scores[self.rows]),
        )

    def rows_as_text(self) -> Rows:
        if not len(self.rows):
            return Rows()
        columns = cells.original(self._analysis, self.rows, _BYTES_FOR_POINTS)
        names = cells.names(self._data.name_rows(self.rows))
        return Rows(names, {column.heading: list(column.cells) for column in columns})


def _thousandths(shares: Floats) -> list[int]:
    return [round(1000 * share) for share in shares.tolist()]
