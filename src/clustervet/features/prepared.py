"""A table made ready for clustering, with the record of what was done to it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks, as_blocks, constant
from clustervet.features.calibration import filler_for, with_every_fill
from clustervet.features.embedding.embed import Embedding
from clustervet.features.embedding.markers import Markers
from clustervet.features.filler import Filler
from clustervet.features.moments import Moments
from clustervet.features.recipe import Column, Keep, Recipe, encode
from clustervet.features.row_names import row_names
from clustervet.features.sample import Rows
from clustervet.features.scaling import scaled
from clustervet.features.values import as_text
from clustervet.finding import Finding
from clustervet.results import plain
from clustervet.types import Array, Ints, Json, PerRow, RowFrame

_TREATMENTS = {
    "standard": "standardised",
    "sample": "standardised (n − 1)",
    "minmax": "scaled to 0…1",
    "robust": "scaled by median and quartiles",
    "none": "as given",
}


@dataclass(frozen=True, eq=False, repr=False)
class Prepared:
    """The features `X` of the rows that take part, and every decision that led to them.

    `notes` tell what was done, and `cautions` what may mislead. `moments` are those of `columns`
    in original units, and `logged_moments` after any logs. `profiled` are the used and describing
    columns as cluster profiles read them, and `markers` those of which they show a few.
    `weights` names the column of design weights.
    """

    table: RowFrame
    parts: Blocks
    keep: Blocks
    rows: int
    lengths: list[int]
    columns: list[Column]
    describing: list[Column]
    profiled: list[Column]
    unused: dict[Hashable, str]
    kinds: dict[Hashable, str]
    gaps: dict[Hashable, int]
    moments: list[Moments]
    logged_moments: list[Moments]
    scale: str
    one_scale: bool
    most_gaps: int
    filled: dict[str, int]
    notes: list[str]
    cautions: list[Finding]
    fills_by_row: bool = False
    embedding: Embedding | None = None
    markers: tuple[Markers, ...] = ()
    weights: Hashable | None = None
    # The columns of free text, and whether each was asked for.
    texts: Mapping[Hashable, bool] = field(default_factory=dict)
    # The describing columns that may have had a part in the clusters after all, and why.
    entangled: Mapping[Hashable, str] = field(default_factory=dict)
    # The columns that have numbers below 0.
    signed: frozenset[Hashable] = frozenset()

    @property
    def given(self) -> RowFrame:
        """The table as it came. In `table`, an `embedding` has a column for each coordinate."""
        return self.table if self.embedding is None else self.embedding.given

    @property
    def distributed(self) -> bool:
        return self.parts.distributed

    @property
    def rows_used(self) -> int:
        return sum(self.lengths)

    @property
    def used(self) -> list[str]:
        return [str(column.name) for column in self.columns]

    @property
    def described(self) -> list[str]:
        return [str(column.name) for column in self.describing]

    @property
    def skipped(self) -> dict[str, str]:
        return {str(name): reason for name, reason in self.unused.items()}

    @property
    def logged(self) -> list[str]:
        return [str(column.name) for column in self.columns if column.log_offset is not None]

    @cached_property
    def features(self) -> list[str]:
        return [feature for column in self.columns for feature in column.features]

    @cached_property
    def X(self) -> PerRow:
        """One row of features per row used: a Dask array if the table is distributed."""
        blocks = self.parts.map(
            encode, self.keep, self.columns, self._filler if self._gappy else None
        )
        return blocks.to_array(self.lengths, np.float64, len(self.features))

    @cached_property
    def _gappy(self) -> list[int]:
        return [place for place, found in enumerate(self.moments) if found.count < self.rows_used]

    @property
    def _rows(self) -> Rows:
        return Rows(self.parts, self.keep, self.lengths)

    @cached_property
    def _filler(self) -> Filler | None:
        return filler_for(self._rows, self.columns) if self.fills_by_row else None

    @cached_property
    def filled_cells(self) -> Array | None:
        """Which cells of `X` were missing. None if none was, or if the table is distributed."""
        if self.distributed or not self._gappy:
            return None
        mask = np.zeros((self.rows_used, len(self.columns)), bool)
        for place in self._gappy:
            mask[:, place] = np.isnan(self.columns[place].read(self.table, self.keep.parts[0]))
        return mask.repeat([len(column.features) for column in self.columns], axis=1)

    def rescaled(self, scale: str) -> PerRow:
        """The features under another scaling: standard, minmax or none."""
        pairs = zip(self.columns, self.logged_moments, strict=True)
        steps = [
            (old.spread / new.spread, (old.center - new.center) / new.spread)
            for old, found in pairs
            for new in [scaled(old, found, scale, auto=False)] * len(old.features)
        ]
        factors, shifts = np.array(steps).T
        rescaled: PerRow = self.X * factors
        rescaled += shifts
        return rescaled

    def in_blocks(self, per_row: PerRow) -> Blocks:
        """An array with one entry per row of `X`, cut to match `parts`."""
        if not self.distributed:
            return Blocks([per_row], False)
        _, blocks = as_blocks(X=self.X, per_row=per_row)
        if len(blocks.parts) == len(self.lengths):
            return blocks
        # Dask drops the empty blocks of an array.
        filled, nothing = iter(blocks.parts), constant(np.empty(0, per_row.dtype))
        return Blocks([next(filled) if length else nothing for length in self.lengths], True)

    @cached_property
    def kept(self) -> Array | None:
        """For each input row, whether it is in `X`. None if the table is distributed."""
        if self.distributed:
            return None
        keep = self.keep.parts[0]
        return np.ones(self.rows, bool) if isinstance(keep, slice) else keep

    @cached_property
    def input_rows(self) -> Ints:
        """The position in the table of each row of `X`, which must be in memory."""
        keep: Keep = self.keep.parts[0]
        return np.arange(self.rows)[keep]

    @cached_property
    def row_names(self) -> Array | None:
        """A name or number for each input row. None if the table is distributed."""
        return None if self.distributed else row_names(self.table, self.unused)

    def name_rows(self, positions: Array) -> list[str]:
        """The names of these rows of `X`."""
        assert self.row_names is not None
        rows = positions if self.rows_used == self.rows else self.input_rows[positions]
        return [as_text(name) for name in self.row_names[rows]]

    @cached_property
    def recipe(self) -> Recipe:
        """What it takes to give new rows the same features."""
        columns = self.columns
        if not self.fills_by_row:
            columns = with_every_fill(self._rows, columns, self.logged_moments)
        places = {name: place for place, name in enumerate(self.table.columns)}
        return Recipe(
            [replace(column, name=str(column.name)) for column in columns],
            self.most_gaps,
            tuple(places[column.name] for column in columns),
            len(places),
            self._filler,
            None if self.embedding is None else self.embedding.origin,
        )

    def describe(self) -> pd.DataFrame:
        """The numeric columns used, in original units. `sd` has the divisor n − 1."""
        figures = {
            str(column.name): (m.count, m.mean, m.sd * _bessel(m.count), m.low, m.high)
            for column, m in zip(self.columns, self.moments, strict=True)
            if not column.levels
        }
        names = ["count", "mean", "sd", "min", "max"]
        return pd.DataFrame.from_dict(figures, orient="index", columns=names).rename_axis("column")

    def to_frame(self) -> pd.DataFrame:
        """For each input column, its kind, its role, and its treatment or why it was skipped."""
        roles = {name: ("skipped", reason) for name, reason in self.unused.items()}
        roles |= {c.name: ("describes", self.unused[c.name]) for c in self.describing}
        roles |= {c.name: ("used", self._treatment(c)) for c in self.columns}
        rows = [
            (str(name), self.kinds.get(name, ""), *roles[name], self.gaps.get(name, 0))
            for name in self.table.columns
        ]
        names = ["column", "kind", "role", "treatment", "missing"]
        return pd.DataFrame(rows, columns=names).set_index("column")

    def _treatment(self, column: Column) -> str:
        if column.kind == "category":
            return f"one-hot, {len(column.levels)} levels"
        steps = ["in order"] if column.kind == "ordinal" and not column.is_flag else []
        steps += ["wraps around"] if column.period else []
        steps += [] if column.log_offset is None else ["log"]
        return ", ".join([*steps, _TREATMENTS[self.scale]])

    def to_dict(self) -> dict[str, Json]:
        names = "rows rows_used used described skipped scale logged filled notes"
        return {name: plain(getattr(self, name)) for name in names.split()}

    def __repr__(self) -> str:
        return (
            f"Prepared(rows={self.rows_used} of {self.rows}, columns={len(self.columns)} of "
            f"{len(self.table.columns)}, scale={self.scale!r})"
        )


def _bessel(count: int) -> float:
    return float((count / max(count - 1, 1)) ** 0.5)
