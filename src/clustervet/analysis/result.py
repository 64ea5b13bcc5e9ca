"""Everything that `analyze` found."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clustervet.analysis import rows
from clustervet.analysis.candidates import Candidate, rivals
from clustervet.analysis.geometry import AnySilhouette, Geometry
from clustervet.analysis.grouping import Grouping
from clustervet.explain.findings import Finding, findings_on
from clustervet.explain.profiles import Profiles
from clustervet.explain.verdict import Verdict, verdict_on
from clustervet.features.prepared import Prepared
from clustervet.measures.agreement import Agreement
from clustervet.measures.compare import Comparison
from clustervet.measures.hopkins import Hopkins
from clustervet.measures.stability import Stability
from clustervet.results import Result
from clustervet.selection.choice import Choice
from clustervet.selection.gap import Gap, gap_statistic
from clustervet.types import Array, Floats, Ints
from clustervet.valleys.separation import Separation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GAP_ROWS = 5_000
_GAP_CELLS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """A clustering and the evidence on it.

    `labels` has one entry per input row. `clusters`, `truth` and the per-row arrays of the
    measures have one per row of `data.X`, which lacks any rows that were left out.
    `estimated` names the measures that rest on a sample, and `left_out` those not computed.
    `options` are the keywords that were given to `analyze`.
    """

    data: Prepared
    choice: Choice | None
    is_segmentation: bool
    truth: Any
    truth_name: str | None
    labels_name: str | None
    indices: dict[str, float]
    hopkins: Hopkins | None
    separation: Separation | None
    stability: Stability | None
    comparison: Comparison | None
    scalings: dict[str, float]
    estimated: tuple[str, ...]
    left_out: dict[str, str]
    options: dict[str, Any]
    grouping: Grouping
    _geometry: Geometry
    _scored: list[Candidate]

    @property
    def k(self) -> int:
        """The number of clusters shown. `choice.k` is the number of distinct groups."""
        return self._scored[0].k

    @property
    def method(self) -> str:
        return self.grouping.method

    @property
    def metric(self) -> str:
        return self._geometry.name

    @property
    def seed(self) -> int:
        return self._geometry.seed

    @property
    def clusters(self) -> Any:
        return self.grouping.clusters

    @cached_property
    def labels(self) -> Any:
        """Each input row's cluster. A row left out gets −1, or None among text labels."""
        return rows.input_labels(self.data, self.clusters)

    @property
    def silhouette(self) -> AnySilhouette | None:
        """None only where there is a single cluster."""
        return self._scored[0].silhouette

    @property
    def agreement(self) -> Agreement | None:
        return self._scored[0].agreement

    @property
    def profiles(self) -> Profiles | None:
        return self._scored[0].profiles

    @cached_property
    def findings(self) -> list[Finding]:
        return findings_on(self)

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_on(self)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The partitions for nearby and credible k or, of given labels, each one, best first."""
        if self.data.distributed:
            return []
        if self.choice is None:
            return self._scored
        return rivals(self._geometry, self.grouping, self._scored[0], self.choice, self.truth)

    @property
    def gap_rows(self) -> int:
        """How many rows `gap` rests on."""
        most = min(_GAP_ROWS, max(500, _GAP_CELLS // len(self.data.features)))
        return min(self.data.rows_used, most)

    @cached_property
    def gap(self) -> Gap | None:
        """The elbow and gap curves of k-means, with the pca reference."""
        if self.data.distributed or self.data.rows_used < 4:
            return None
        sample = self._geometry.points[self._geometry.sample(self.gap_rows)]
        return gap_statistic(sample, k_max=max(10, min(self.k + 2, 20)), rng=self.seed)

    @property
    def linkage(self) -> tuple[Floats, Ints] | None:
        """Ward's tree as SciPy's linkage matrix, and the rows of `data.X` that are its leaves."""
        tree = self.grouping.linkage
        return None if tree is None else (tree, np.arange(self.data.rows_used))

    def worst_rows(self, count: int = 100, candidate: Candidate | None = None) -> pd.DataFrame:
        """The rows with the lowest silhouettes; of an estimate, among those sampled."""
        scored = (candidate or self._scored[0]).silhouette
        return rows.worst_rows(self.data, scored, self.truth, count)

    def predict(self, table: Any) -> Array:
        """The cluster of each new row, prepared as the table was. Mostly empty rows get −1."""
        return self.grouping.predict(self._geometry, table)

    def to_frame(self, *, with_table: bool = False) -> pd.DataFrame:
        """Each input row's cluster, silhouette, a, b and neighbour, after its cells if asked."""
        return rows.output_columns(self.data, self.clusters, self.silhouette, with_table=with_table)

    def to_dict(self) -> dict[str, Any]:
        names = (
            "k method metric seed is_segmentation truth_name labels_name choice silhouette "
            "agreement indices hopkins separation stability comparison scalings profiles "
            "findings estimated left_out"
        )
        summary = {"data": self.data.to_dict(), "verdict": self.verdict.to_dict()}
        return summary | self._attributes(*names.split())

    def to_html(self, path: str | os.PathLike[str], *, command: str | None = None) -> None:
        """Write the report: one page that needs no other file."""
        from clustervet import presentation

        presentation.write_report(self, path, command=command)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from clustervet import presentation

        return presentation.plot_analysis(self, ax)

    def _repr_html_(self) -> str:
        from clustervet import presentation

        return presentation.notebook_html(self)

    def __repr__(self) -> str:
        heading = f"Analysis(k={self.k}, rows={self.data.rows_used:,}, method={self.method!r})"
        findings = (f"! {finding.message}" for finding in self.findings)
        return "\n  ".join([heading, *self.verdict.sentences, *findings])
