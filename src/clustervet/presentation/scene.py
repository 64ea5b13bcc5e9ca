"""The rows that are shown: the same ones, in the same places, in every scatter of a report."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.distances.coordinates import Coordinates
from clustervet.explain.evidence import Candidate, Evidence, Run
from clustervet.explain.headline import part_noun
from clustervet.features.prepared import Prepared
from clustervet.plots.easel import drawn
from clustervet.plots.rows import Plane, plane_of, rows_to_draw
from clustervet.plots.scatter import MOST_IN_LEGEND, placed_clusters
from clustervet.presentation import cells
from clustervet.presentation.occasion import Occasion
from clustervet.render.blocks import Picture, TableColumn
from clustervet.selection.gap.references import shuffle_columns
from clustervet.types import Floats, Ints
from clustervet.validation import Labels, as_labels
from clustervet.wording import counted, short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_COLUMNS = 20
_LONGEST_CELL, _LONGEST_NAME = 48, 120
_BYTES_FOR_CELLS = 400_000
_WORST_ROWS = 200


def coded(partition: Candidate) -> Labels:
    """The rows' clusters. A label with no silhouette is the one that was taken for noise."""
    groups = as_labels(partition.clusters)
    scored = {0} if partition.silhouette is None else set(partition.silhouette.by_cluster.index)
    for label in set(groups.values.tolist()) - scored:
        groups = groups.without_noise(label)
    return groups


def feature_titles(data: Prepared) -> list[str]:
    """The features' names, which say which of two levels is the higher."""
    return [
        f"{column.name}={column.levels[1]}" if column.is_flag and len(column.levels) == 2 else name
        for column in data.columns
        for name in column.features
    ]


@dataclass(frozen=True, eq=False)
class Scene:
    """Nothing is worked out until it is shown."""

    run: Run
    partitions: Sequence[Candidate]
    occasion: Occasion = field(default_factory=Occasion)

    @cached_property
    def rows(self) -> Ints:
        """Positions in the features."""
        return rows_to_draw(self.run.data.rows_used, list(map(coded, self.partitions)))

    @cached_property
    def held(self) -> Ints:
        """`rows`, then the others that a report lists or names: the worst placed and typical."""
        more = [np.empty(0, np.int64)]
        for partition in self.partitions if len(self.rows) < self.run.data.rows_used else ():
            more.append(partition.worst_rows(_WORST_ROWS)["position"].to_numpy(np.int64))
            more += map(np.array, partition.profiles.central.values() if partition.profiles else ())
        return np.append(self.rows, np.setdiff1d(np.concatenate(more), self.rows)).astype(np.int64)

    @property
    def noun(self) -> str:
        """What the headline calls one part: a cluster or a segment."""
        return part_noun(self.run) if isinstance(self.run, Evidence) else "cluster"

    @property
    def has_dots(self) -> bool:
        """Distributed rows are never gathered, so none is drawn."""
        return self.occasion.report and not self.run.data.distributed

    @property
    def _titles(self) -> list[str]:
        """A value that only a row or two have is their cell, and is not named."""
        data = self.run.data
        titles = feature_titles(data)
        owners = [column for column in data.columns for _ in column.features]
        for at, column in enumerate(() if self.occasion.show_rows else owners):
            if column.levels and np.sum(data.X[:, at] == data.X[:, at].max()) < FEWEST_IN_CELL:
                titles[at] = str(column.name)
        return titles

    @cached_property
    def _table(self) -> tuple[Floats, list[str]]:
        """What to draw: one or two columns in their own units, or else the scaled features."""
        data = self.run.data
        if len(data.features) > 2:
            # Where only directions count, the rows' sizes would fill the picture.
            metric = "euclidean" if self.run.silhouette is None else self.run.silhouette.metric
            return Coordinates(metric).of_features(data.X), self._titles
        names = [f"ln {name}" if name in data.logged else name for name in data.features]
        return data.rescaled("none"), names

    @cached_property
    def _placed(self) -> tuple[Plane, Floats]:
        plane = plane_of(*self._table)
        if self.run.data.embedding is not None:
            # An embedding's own coordinates mean nothing to a reader.
            plane = replace(plane, columns=None)
        return plane, plane.place(self._table[0], self.rows)

    def draw_scatter(self, partition: Candidate, ax: "Axes | None") -> "Axes":
        groups = coded(partition)
        chart = placed_clusters(*self._placed, self.rows, groups)
        return drawn(replace(chart, title=counted(groups.k, self.noun)), ax)

    def scatter(self, partition: Candidate) -> list[Picture]:
        if self.run.data.distributed:
            return []
        caption = "Each dot is a row."
        if len(self.run.data.features) > 2:
            caption += (
                f" Shown are the two directions in which rows differ most: {self.noun}s that"
                " overlap here may be apart in others."
            )
            if self.run.data.embedding is None and partition.k <= MOST_IN_LEGEND:
                caption += " A line (a loading) points to where its column is high."
        dots = self._placed[1] if self.has_dots else None
        return [Picture("clusters", partial(self.draw_scatter, partition), caption, dots=dots)]

    def shuffled(self) -> list[Picture]:
        if not self.has_dots or self.run.data.embedding is not None:
            return []
        X, names = self._table
        copy = shuffle_columns(X[rows_to_draw(len(X))], rng=self.run.seed)
        caption = (
            "Shuffling each column on its own keeps its values and breaks the links between "
            "columns. Any pattern seen only on the left comes from columns that move together."
        )
        return [Picture("shuffled", cells.plot("shuffled", X, copy, columns=names), caption)]

    def name_rows(self, rows: Ints | list[int]) -> list[str]:
        """Their names, if those may be shown. A bare number is always a row's place, from 1."""
        if (names := self._own_names(rows)) is None:
            return self._numbers(rows)
        return [f"ID {name}" if name.isdigit() else name for name in names]

    def _numbers(self, rows: Ints | list[int]) -> list[str]:
        return [str(row + 1) for row in self.run.data.input_rows[rows]]

    def _own_names(self, rows: Ints | list[int]) -> list[str] | None:
        if not self.occasion.show_rows:
            return None
        names = self.run.data.name_rows(np.asarray(rows))
        return None if names == self._numbers(rows) else names

    @cached_property
    def held_columns(self) -> list[TableColumn]:
        """The numbers of the rows `held`, their names or an empty column, and their cells."""
        if not self.has_dots:
            return []
        names = short_names(self._own_names(self.held) or (), _LONGEST_NAME)
        return [
            TableColumn("row", self._numbers(self.held)),
            TableColumn("ID" if all(map(str.isdigit, names)) else "name", names, "name"),
            *self._cells_of(self.held, _BYTES_FOR_CELLS),
        ]

    def _cells_of(self, rows: Ints, most_bytes: int) -> list[TableColumn]:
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
            column = cells.as_given(name, values)
            if column.style == "name":
                column = replace(column, cells=short_names(column.cells, _LONGEST_CELL))
            size = len(json.dumps(column.cells))
            if size <= most_bytes:
                columns.append(column)
                most_bytes -= size
        return columns
