"""What `analyze` gives: the evidence, with the means to word it, show it and look further."""

import os
from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from clustervet import presentation
from clustervet.analysis import rows
from clustervet.analysis.candidates import QUICK_ROWS, beside, figures_by_k, on_a_sample, rivals
from clustervet.analysis.geometry import Geometry
from clustervet.analysis.given import Given
from clustervet.analysis.grouping import Grouping
from clustervet.analysis.naming import as_plain_text
from clustervet.analysis.outliers import Versions
from clustervet.analysis.shared import once
from clustervet.errors import InputError
from clustervet.explain.evidence import Candidate, Evidence, OtherKs, Run
from clustervet.explain.findings import findings_on
from clustervet.explain.verdict import Verdict, verdict_on
from clustervet.files.loaded import Loaded, load_frame
from clustervet.files.output_columns import OUTLIER_COLUMN, with_added
from clustervet.files.write import output_format, write_table
from clustervet.finding import Finding
from clustervet.model.model import Model
from clustervet.presentation.occasion import Occasion
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import Description
from clustervet.results import Result, plain
from clustervet.selection.gap import Gap, gap_statistic
from clustervet.types import Axes, Ints, Json, PerRow, RowFrame, TableLike
from clustervet.wording import option

_GAP_ROWS = 5_000
_GAP_CELLS = 100_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunResult(Run, Result):
    """What the results of `analyze` and `analyze_gap` share."""

    _geometry: Geometry
    _grouping: Grouping

    @abstractmethod
    def describe(self, occasion: Occasion) -> Description:
        """The result as the blocks that the terminal, the page and the notebook show."""

    @cached_property
    def labels(self) -> PerRow:
        """Each input row's cluster. A row left out gets −1, or None among text labels."""
        labels = rows.input_labels(self.data, as_plain_text(self.clusters))
        if (outliers := self._geometry.set_aside) is not None:
            labels[outliers] = self.predict(self.data.table[outliers])
        return labels

    @cached_property
    def model(self) -> Model:
        """What places new rows in these clusters. Unlike this result, it holds no rows."""
        return self._grouping.model(self._geometry)

    def predict(self, table: TableLike) -> PerRow:
        """The cluster of each new row, prepared as the table was. Mostly empty rows get −1."""
        return self.model.predict(table)

    def to_frame(self, *, with_table: bool = False) -> RowFrame:
        """Each input row's cluster, silhouette, a, b, neighbour and confidence."""
        return rows.output_columns(self.shown, self.model, with_table=with_table)

    def to_html(
        self, path: str | os.PathLike[str], *, command: str | None = None, show_rows: bool = False
    ) -> None:
        """Write the report as one page. Only with `show_rows` does it hold names and cells."""
        presentation.write_report(self, path, command=command, show_rows=show_rows)

    def to_excel(self, path: str | os.PathLike[str]) -> None:
        """Write a workbook: the profiles first, and last every row with its cluster."""
        if output_format(path) != ".xlsx":
            raise InputError(f"End the workbook's name, {os.fspath(path)!r}, with .xlsx.")
        if self.data.distributed:
            raise InputError("A workbook needs the rows in memory. Write to_frame() as Parquet.")
        self.write_rows(path)

    def notes_on_rows(self) -> list[str]:
        """What to say wherever the rows are written."""
        if "silhouette" not in self.estimated:
            return []
        return [
            f"Each row's silhouette is an estimate. {option('exact', True)} measures it in full."
        ]

    def write_rows(
        self, path: str | os.PathLike[str], loaded: Loaded | None = None, source: str | None = None
    ) -> list[str]:
        """Write the table, as it was `loaded` from `source`, with its clusters. Gives any notes."""

        def front(book: Any) -> None:
            from clustervet.render.workbook import add_sheets

            add_sheets(book, self.describe(Occasion(source=source)))

        # A triangle of distances is given the row that it lacks, and pairs become rows.
        if loaded is None or self.data.rows != len(loaded.table):
            table = self.data.given.copy()
            # The columns of a sparse matrix are too many to write.
            loaded = load_frame(table if table.size else table.assign(row=range(1, len(table) + 1)))
        return write_table(path, loaded, self.to_frame(), front=front)

    def _summary(self, verdict: Verdict, *names: str) -> dict[str, Json]:
        return {"data": self.data.to_dict(), "verdict": verdict.to_dict()} | self._attributes(
            *names
        )

    def _repr_html_(self) -> str:
        return presentation.notebook_html(self)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Analysis(Evidence, RunResult):
    """A clustering and the evidence on it.

    `labels` has one entry per input row. `clusters`, `truth` and the per-row arrays of the
    measures have one per row of `data.X`, which lacks any rows that were left out.
    """

    _scored: list[Candidate]
    _tried: dict[str, Ints] = field(default_factory=dict)
    # What `recluster` starts from.
    _versions: Versions | None = None
    _classes: Given | None = None

    @cached_property
    def findings(self) -> list[Finding]:
        return findings_on(self)

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_on(self, self.findings)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The partitions for nearby and credible k or, of given labels, each one, best first."""
        if self.choice is None:
            return self._scored
        if self.swept:
            return beside(self._geometry, self._grouping, self.shown, self.choice, self._tried)
        return rivals(self._geometry, self._grouping, self.shown, self.choice)

    @cached_property
    def other_ks(self) -> OtherKs | None:
        if self.choice is None or self.swept:
            return None
        if self.data.rows_used <= QUICK_ROWS:
            return OtherKs(figures_by_k(self.candidates), self.data.rows_used)
        sampled = on_a_sample(self._geometry, self._grouping, self.shown, self.choice)
        return OtherKs(figures_by_k(sampled), QUICK_ROWS)

    @cached_property
    def gap(self) -> Gap | None:
        """The elbow and gap curves of k-means, with the pca reference, on a sample of rows."""
        if self.data.distributed or self.data.rows_used < 4:
            return None
        most = min(_GAP_ROWS, max(500, _GAP_CELLS // len(self.data.features)))
        sample = self._geometry.points[self._geometry.sample(most)]
        k_max = max(10, min(self.k + 2, 20))
        curves = partial(gap_statistic, sample, k_max=k_max, rng=self.seed)
        return once(self._geometry, ("gap", k_max), curves)

    def to_frame(self, *, with_table: bool = False) -> RowFrame:
        """Each input row's cluster, silhouette, a, b, neighbour, confidence and outlier flag."""
        frame = super().to_frame(with_table=with_table and self.outliers is None)
        if self.outliers is None:
            return frame
        if (aside := self._geometry.set_aside) is not None:
            frame.loc[aside, "cluster"] = self.labels[aside]
            frame.loc[aside, "confidence"] = self.model.assign(self.data.table[aside]).confidence
        frame[OUTLIER_COLUMN] = self.outliers
        return with_added(self.data.given, frame) if with_table else frame

    def worst_rows(self, count: int = 100, candidate: Candidate | None = None) -> pd.DataFrame:
        """The rows with the lowest silhouettes; of an estimate, among those sampled."""
        worst = (candidate or self.shown).worst_rows(count)
        if self.truth is None or worst.empty:
            return worst
        return worst.assign(**{"class": self.truth[worst["position"]]})

    def describe(self, occasion: Occasion) -> Description:
        further = (self.candidates, self.gap) if occasion.report else ([self.shown], None)
        return presentation.describe(self, self.verdict, self.findings, *further, occasion)

    def to_dict(self) -> dict[str, Json]:
        names = (
            "k method metric seed is_segmentation truth_name labels_name choice "
            "silhouette agreement indices hopkins separation stability hierarchy comparison "
            "scalings height profiles findings estimated left_out"
        )
        numbers = None if self.outliers is None else np.flatnonzero(self.outliers) + 1
        return self._summary(self.verdict, *names.split()) | {"outliers": plain(numbers)}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The clusters as a scatter plot, or their silhouettes where the rows are distributed."""
        if self.data.distributed and self.silhouette is not None:
            return self.silhouette.plot(ax)
        return Scene(self, [self.shown]).draw_scatter(self.shown, ax)

    def __repr__(self) -> str:
        heading = f"Analysis(k={self.k}, rows={self.data.rows_used:,}, method={self.method!r})"
        findings = (f"! {finding.message}" for finding in self.findings)
        return "\n  ".join([heading, *self.verdict.sentences, *findings])
