"""The rows that are shown: the same ones, in the same places, in every scatter of a report."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clustervet.distances.coordinates import Coordinates
from clustervet.explain.evidence import Candidate, Evidence, Run
from clustervet.presentation import cells
from clustervet.presentation.occasion import Occasion
from clustervet.render.blocks import Dots, Picture, TableColumn
from clustervet.selection.gap.references import shuffle_columns
from clustervet.types import Floats, Ints
from clustervet.validation import Labels, as_labels
from clustervet.wording import short_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from clustervet.plots.rows import Plane

_MOST_COLUMNS = 20
_LONGEST_CELL = 48
_BYTES_FOR_DOTS = 300_000


def coded(partition: Candidate) -> Labels:
    """The rows' clusters. A label with no silhouette is the one that was taken for noise."""
    groups = as_labels(partition.clusters)
    scored = {0} if partition.silhouette is None else set(partition.silhouette.by_cluster.index)
    for label in set(groups.values.tolist()) - scored:
        groups = groups.without_noise(label)
    return groups


@dataclass(frozen=True, eq=False)
class Scene:
    """Nothing is worked out, and matplotlib is not loaded, until a picture is drawn."""

    run: Run
    partitions: Sequence[Candidate]
    occasion: Occasion = field(default_factory=Occasion)

    @cached_property
    def rows(self) -> Ints:
        """Positions in the features."""
        from clustervet.plots.rows import rows_to_draw

        return rows_to_draw(self.run.data.rows_used, list(map(coded, self.partitions)))

    @property
    def has_dots(self) -> bool:
        """Distributed rows are never gathered, so none is drawn."""
        return self.occasion.report and not self.run.data.distributed

    @cached_property
    def _table(self) -> tuple[Floats, list[str]]:
        """What to draw: one or two columns in their own units, or else the scaled features."""
        data = self.run.data
        if len(data.features) > 2:
            # Where only directions count, the rows' sizes would fill the picture.
            metric = "euclidean" if self.run.silhouette is None else self.run.silhouette.metric
            return Coordinates(metric).of_features(data.X), data.features
        names = [f"ln {name}" if name in data.logged else name for name in data.features]
        return data.rescaled("none"), names

    @cached_property
    def _placed(self) -> tuple["Plane", Floats]:
        from clustervet.plots.rows import plane_of

        plane = plane_of(*self._table)
        return plane, plane.place(self._table[0], self.rows)

    def draw_scatter(self, partition: Candidate, ax: "Axes | None") -> "Axes":
        from clustervet.plots.easel import drawn
        from clustervet.plots.scatter import placed_clusters

        return drawn(placed_clusters(*self._placed, self.rows, coded(partition)), ax)

    def scatter(self, partition: Candidate) -> list[Picture]:
        if self.run.data.distributed:
            return []
        caption = "Each dot is a row."
        if len(self.run.data.features) > 2:
            caption += (
                " This is the flat view that keeps the most variance: clusters that overlap here"
                " may be apart in other directions."
            )
        dots = self._dots(partition) if self.has_dots else None
        return [Picture("clusters", partial(self.draw_scatter, partition), caption, dots=dots)]

    def _dots(self, partition: Candidate) -> Dots:
        groups, scores = coded(partition), np.full(self.run.data.rows_used, np.nan)
        if partition.silhouette is not None:
            scores[partition.scored_rows()] = partition.silhouette.values
        codes, cluster = np.unique(groups.codes[self.rows], return_inverse=True)
        names = cells.names("", ("none" if code < 0 else groups.values[code] for code in codes))
        silhouettes = cells.scores("", scores[self.rows], 2)
        return Dots(self._placed[1], cluster.tolist(), [*names.cells], [*silhouettes.cells])

    def shuffled(self) -> list[Picture]:
        if not self.has_dots or self.run.data.embedding is not None:
            return []
        from clustervet.plots.rows import rows_to_draw

        X, names = self._table
        copy = shuffle_columns(X[rows_to_draw(len(X))], rng=self.run.seed)
        caption = (
            "Shuffling each column on its own keeps its values and breaks the links between "
            "columns. Any pattern seen only on the left comes from columns that move together."
        )
        return [Picture("shuffled", cells.plot("shuffled", X, copy, columns=names), caption)]

    def name_rows(self, rows: Ints | list[int]) -> list[str]:
        data = self.run.data
        if self.occasion.show_rows:
            return data.name_rows(np.asarray(rows))
        return [str(row + 1) for row in data.input_rows[rows]]

    def rows_as_text(self) -> list[TableColumn]:
        if not self.has_dots:
            return []
        names = cells.names("row", self.name_rows(self.rows))
        return [names, *self.cells_of(self.rows, _BYTES_FOR_DOTS)]

    def cells_of(self, rows: Ints, most_bytes: int) -> list[TableColumn]:
        """These rows' cells, if they may be shown, in as many columns as fit in so many bytes.

        Columns that took no part in the analysis always stay out.
        """
        run, data = self.run, self.run.data
        if not self.occasion.show_rows:
            return []
        table = data.table.iloc[data.input_rows[rows]]
        wanted = [*([] if data.embedding else data.columns), *data.describing][:_MOST_COLUMNS]
        found = {str(column.name): table[column.name] for column in wanted}
        if isinstance(run, Evidence) and run.truth is not None:
            found = {str(run.truth_name): pd.Series(run.truth[rows])} | found
        columns = []
        for name, values in found.items():
            column = (cells.amounts if values.dtype.kind in "iuf" else cells.names)(
                name, values.tolist()
            )
            size = len(json.dumps([short_name(cell, _LONGEST_CELL) for cell in column.cells]))
            if size <= most_bytes:
                columns.append(column)
                most_bytes -= size
        return columns
