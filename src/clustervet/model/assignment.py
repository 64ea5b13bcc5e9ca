"""New rows, placed by a model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks, no_rows
from clustervet.features.columns import as_table
from clustervet.files.output_columns import with_added
from clustervet.model.drift import Drift
from clustervet.results import Result
from clustervet.types import Array, Axes, Json, PerRow, RowFrame, TableLike
from clustervet.validation import as_annotated


@dataclass(frozen=True, eq=False, repr=False)
class Assignment(Result):
    """Per-row attributes are in input order, and are Dask arrays for Dask input.

    labels: each row's cluster. A mostly empty row gets −1, or None among text labels.
    confidence: how sure that cluster is against the others: 0.5 on a border, 1 deep inside.
    unusual: whether the row lies outside what the model saw, however sure its cluster.
    drift: how the rows as a whole differ from those that the model saw.
    """

    labels: PerRow
    confidence: PerRow
    unusual: PerRow
    drift: Drift
    _added: Blocks
    _table: Blocks

    def to_frame(self, *, with_table: bool = False) -> RowFrame:
        """Each row's cluster, confidence and whether it is unusual, after its cells if asked."""
        frames = self._table.map(_beside, self._added) if with_table else self._added
        return frames.to_frame(Blocks(frames.parts[:1], frames.distributed).collect(no_rows)[0])

    def to_dict(self) -> dict[str, Json]:
        return self.drift.summary()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from clustervet import plots

        return plots.sizes(self.drift.shares["rows"], self.drift.shares.index, ax=ax)

    def _summary_frame(self) -> pd.DataFrame:
        return self.drift.shares

    def __repr__(self) -> str:
        heading = f"Assignment(rows={len(self.labels):,}, drifted={self.drift.drifted})"
        return "\n  ".join([heading, *self.drift.reasons, *self.drift.notes])


def of_one_type(labels: Array) -> Array:
    """Noise's −1 as text where the other labels are, since a Parquet column has one type."""
    mixed = labels.dtype == object and pd.api.types.infer_dtype(labels) == "mixed-integer"
    return np.fromiter(map(str, labels), object) if mixed else labels


def _beside(table: TableLike, added: pd.DataFrame) -> pd.DataFrame:
    annotated = None if isinstance(table, pd.DataFrame) else as_annotated(table)
    return with_added(as_table(table) if annotated is None else annotated.obs, added)
