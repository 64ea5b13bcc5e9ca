"""The gap statistic of a table: prepared, set against each reference, and put into words."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clustervet.analysis import rows
from clustervet.analysis.geometry import AnySilhouette, Geometry
from clustervet.analysis.options import as_seed, given_options
from clustervet.errors import InputError
from clustervet.explain.findings import Finding
from clustervet.explain.verdict import Verdict, verdict_on_gaps
from clustervet.features.prepare import prepare
from clustervet.features.prepared import Prepared
from clustervet.results import Result
from clustervet.selection.gap import Gap, gap_statistics
from clustervet.types import Seed
from clustervet.validation import refuse_dask

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class GapAnalysis(Result):
    """`gap` holds each reference's curves. The `deciding` one gives `k`: pca, if it was run."""

    data: Prepared
    gap: dict[str, Gap]
    deciding: str
    options: dict[str, Any]
    _geometry: Geometry

    @property
    def k(self) -> int | None:
        """None if the curve is still climbing at its end."""
        return self.gap[self.deciding].k

    @property
    def seed(self) -> int:
        return self._geometry.seed

    @cached_property
    def clusters(self) -> Any:
        """The k-means cluster of each row of `data.X`: all 0 if there is no clear k."""
        labels = self.gap[self.deciding].labels
        return np.zeros(self.data.rows_used, np.int64) if labels is None else labels

    @cached_property
    def labels(self) -> Any:
        return rows.input_labels(self.data, self.clusters)

    @cached_property
    def silhouette(self) -> AnySilhouette | None:
        return self._geometry.score([self.clusters])[0] if self.clusters.any() else None

    @property
    def estimated(self) -> tuple[str, ...]:
        return ("silhouette",) if self._geometry.estimates and self.clusters.any() else ()

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_on_gaps(self.gap, self.deciding, self.silhouette)

    @property
    def findings(self) -> list[Finding]:
        return self.data.cautions

    def to_frame(self, *, with_table: bool = False) -> pd.DataFrame:
        """Each input row's cluster, silhouette, a, b and neighbour, after its cells if asked."""
        return rows.output_columns(self.data, self.clusters, self.silhouette, with_table=with_table)

    def to_dict(self) -> dict[str, Any]:
        summary = {"data": self.data.to_dict(), "verdict": self.verdict.to_dict()}
        names = ("k", "gap", "deciding", "seed", "silhouette", "findings", "estimated")
        return summary | self._attributes(*names)

    def to_html(self, path: str | os.PathLike[str], *, command: str | None = None) -> None:
        """Write the report: one page that needs no other file."""
        from clustervet import presentation

        presentation.write_report(self, path, command=command)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.gap[self.deciding].plot(ax)

    def _repr_html_(self) -> str:
        from clustervet import presentation

        return presentation.notebook_html(self)

    def __repr__(self) -> str:
        heading = f"GapAnalysis(k={self.k}, rows={self.data.rows_used:,})"
        return "\n  ".join([heading, *self.verdict.sentences])


def analyze_gap(
    table: Any,
    *,
    references: Sequence[str] = ("permutation", "pca"),
    k_max: int = 10,
    n_refs: int = 25,
    n_init: int = 10,
    rule: str = "global_se",
    exact: bool = False,
    rng: Seed = 0,
    **preparation: Any,
) -> GapAnalysis:
    """Prepare a table as `analyze` does, and run `gap_statistic` with each reference.

    `preparation` takes `analyze`'s keywords from `columns` to `match_case`.

    >>> rng = np.random.default_rng(0)
    >>> X = np.repeat([[0, 0], [12, 3], [3, 12]], 50, axis=0) + rng.normal(size=(150, 2))
    >>> analyze_gap(X, references=["pca"]).k
    3
    """
    options = given_options(analyze_gap, locals()) | given_options(prepare, preparation)
    refuse_dask(table)
    if not references:
        raise InputError("Name at least one reference: permutation, pca or uniform.")
    geometry = Geometry(prepare(table, **preparation), "euclidean", exact, as_seed(rng))
    gaps = gap_statistics(
        geometry.points,
        references,
        k_max=k_max,
        n_refs=n_refs,
        n_init=n_init,
        rule=rule,
        rng=geometry.seed,
    )
    deciding = "pca" if "pca" in gaps else next(iter(gaps))
    return GapAnalysis(geometry.data, gaps, deciding, options, geometry)
