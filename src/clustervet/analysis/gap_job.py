"""The gap statistic of a table: prepared, set against each reference, and put into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clustervet import presentation
from clustervet.analysis.candidates import candidate
from clustervet.analysis.geometry import Geometry
from clustervet.analysis.grouping import Grouping
from clustervet.analysis.options import as_seed, given_options
from clustervet.analysis.result import RunResult
from clustervet.errors import InputError
from clustervet.explain.evidence import GapEvidence
from clustervet.explain.verdict import Verdict, verdict_on_gaps
from clustervet.features.embedding.embed import embed
from clustervet.features.prepare import prepare
from clustervet.finding import Finding
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.presentation.occasion import Occasion
from clustervet.render.blocks import Description
from clustervet.selection.gap import gap_statistics
from clustervet.types import Axes, Json, Seed, TableLike
from clustervet.validation import refuse_dask


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GapAnalysis(GapEvidence, RunResult):
    """The gap curves, and the k-means clusters that they point to: one, if there is no clear k."""

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_on_gaps(self)

    @property
    def findings(self) -> list[Finding]:
        return self.data.cautions

    def describe(self, occasion: Occasion) -> Description:
        return presentation.describe_gap(self, self.verdict, occasion)

    def to_dict(self) -> dict[str, Json]:
        names = "k gap deciding seed silhouette findings estimated"
        return self._summary(self.verdict, *names.split())

    def plot(self, ax: Axes | None = None) -> Axes:
        return self.gap[self.deciding].plot(ax)

    def __repr__(self) -> str:
        heading = f"GapAnalysis(k={self.k}, rows={self.data.rows_used:,})"
        return "\n  ".join([heading, *self.verdict.sentences])


def analyze_gap(
    table: TableLike,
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
    columns, ignore = preparation.get("columns"), preparation.get("ignore")
    source, preparation["columns"] = embed(table, columns, ignore)
    geometry = Geometry(prepare(source, **preparation), "euclidean", exact, as_seed(rng))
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
    labels = gaps[deciding].labels
    clusters = np.zeros(geometry.data.rows_used, np.int64) if labels is None else labels
    silhouette = geometry.score([clusters])[0] if clusters.any() else None
    return GapAnalysis(
        data=geometry.data,
        shown=candidate(geometry, clusters, silhouette, None, shown=True),
        options=options,
        seed=geometry.seed,
        estimated=("silhouette",) if isinstance(silhouette, SilhouetteEstimate) else (),
        gap=gaps,
        deciding=deciding,
        _geometry=geometry,
        _grouping=Grouping("kmeans", clusters),
    )
