"""Several clusterings of the same rows, in one ranked table."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from clustervet.distances.space import Space, as_space, metric_name
from clustervet.errors import InputError
from clustervet.features.columns import as_table
from clustervet.features.embedding.distance_table import find_distances
from clustervet.measures.agreement import Agreement, agreement
from clustervet.measures.catalogue import MEASURES
from clustervet.measures.centroids import scatter_in
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.measures.silhouette import Silhouette, silhouettes
from clustervet.measures.sizes import only_peels
from clustervet.results import Result
from clustervet.types import Axes, Json, LabelsLike, MatrixLike, Metric
from clustervet.validation import (
    Labels,
    as_labels,
    check_aligned,
    check_choice,
    is_anndata,
    is_dask,
    is_sparse,
    row_index,
)

Name = TypeVar("Name", bound=Hashable)

_EXTERNAL = ("adjusted_rand", "ami", "purity", "entropy")
_RANKINGS = ("silhouette", "adjusted_rand", "ami")
# Scores that differ by rounding only are equal.
_DIGITS = 9
# What `analyze` ranks the resolutions of one clustering by.
SUPPORT = "support"
# And what it ranks several k and methods by. These have no one score.
RECOMMENDATION = "recommendation"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """`figures` holds each clustering's row of the table, best first, ranked `by` one measure.

    `silhouettes` and `agreements` hold the full results. One cluster alone has no silhouette.
    `merges` are, for resolutions, the sets of each one's clusters that are really one group.
    `notes` say how `X` was read, if not as features.
    Where `analyze` tried several k or methods, `reason` says why it recommends the first, and
    `not_run` why any is missing. `labelings` and `methods` then hold those of each.
    """

    by: str
    figures: dict[Hashable, dict[str, float]]
    silhouettes: dict[Hashable, Silhouette | SilhouetteEstimate]
    agreements: dict[Hashable, Agreement]
    merges: dict[Hashable, list[list[Hashable]]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    reason: str = ""
    not_run: dict[str, str] = field(default_factory=dict)
    labelings: dict[Hashable, LabelsLike] = field(default_factory=dict)
    methods: dict[Hashable, str] = field(default_factory=dict)

    @property
    def best(self) -> Hashable:
        """The name of the clustering ranked first."""
        first: Hashable = next(iter(self.figures))
        return first

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per clustering, best first. Equal scores share a rank."""
        index = pd.Index(list(self.figures), name="name", tupleize_cols=False)
        table = pd.DataFrame(list(self.figures.values()), index)
        ranks = np.arange(1, len(table) + 1)
        if self.by not in (SUPPORT, RECOMMENDATION):
            scores = table["score"].round(_DIGITS)
            ranks = scores.rank(method="min", ascending=False, na_option="bottom").to_numpy(int)
        if self.methods:
            table.insert(0, "method", [self.methods[name] for name in self.figures])
        table.insert(0, "rank", ranks)
        return table

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("by", "best", "table", "merges", "notes", "reason", "not_run")

    def plot(self, ax: Axes | None = None) -> Axes:
        """One bar per clustering, best first."""
        from clustervet import plots

        if self.by == RECOMMENDATION:
            measure = "mean silhouette, with the recommended clustering first"
            return plots.ranking(
                list(self.figures), self.table["silhouette"], measure=measure, ax=ax
            )
        measure = (
            "borders that hold, less those that do not"
            if self.by == SUPPORT
            else MEASURES[self.by].title
        )
        if (self.table["coverage"] < 1).any():
            measure += ", weighed by coverage"
        return plots.ranking(list(self.figures), self.table["score"], measure=measure, ax=ax)

    def __repr__(self) -> str:
        swept = ["silhouette", "stability", "smallest", "supported_borders"]
        shown = self.table[["rank", *(swept if self.reason else ["score", "k", "coverage"])]]
        table = shown.to_string(float_format="{:.3f}".format, max_rows=12, index_names=False)
        heading = f"Comparison(best={self.best!r}, by={self.by!r})"
        return "\n".join(filter(None, [heading, table, self.reason, *self.notes]))


def compare(
    X: MatrixLike,
    labelings: Mapping[Name, LabelsLike] | pd.DataFrame,
    *,
    truth: LabelsLike | None = None,
    by: str | None = None,
    metric: Metric = "auto",
    noise: object = "auto",
) -> Comparison:
    """Rank clusterings of the same rows, given as {name: labels} or as columns of a table.

    They are ranked `by` "silhouette", or with `truth` by "adjusted_rand" (or "ami"). The score is
    coverage·measure − (1 − coverage): a noise row earns −1, the worst that a row can, so calling
    hard rows noise does not pay. A split that only peels a few rows off one cluster scores −1,
    unless the classes do the same. All the silhouettes come from one pass over the distances.
    The "auto" metric is Euclidean, unless `X` is a matrix of distances or similarities.

    >>> X = [[0], [1], [5], [6]]
    >>> compare(X, {"odd and even": [0, 1, 0, 1], "low and high": [0, 0, 1, 1]}).best
    'low and high'
    """
    if not isinstance(labelings, Mapping | pd.DataFrame) or not len(labelings.keys()):
        raise InputError('Give the clusterings by name, as in compare(X, {"ward": labels, …}).')
    if is_anndata(X):
        raise InputError(
            "Rank an AnnData's clusterings with analyze(adata, labels=[…]), which tests their "
            'borders. To rank by the silhouette alone, pass adata.obsm["X_pca"].'
        )
    by, (space, notes) = _ranking_measure(by, truth is not None), _space(X, metric)
    named = {repr(name): labels for name, labels in labelings.items()}
    check_aligned(X=range(space.n) if row_index(X) is None else X, truth=truth, **named)
    coded = {n: as_labels(each, name=repr(n)).without_noise(noise) for n, each in labelings.items()}
    details = {n: {"k": c.k, "coverage": _covered(c) / space.n} for n, c in coded.items()}
    scorable = [name for name, labels in coded.items() if 1 < labels.k < _covered(labels)]
    if not scorable and by == "silhouette":
        raise InputError(
            "None of the clusterings has a silhouette, which needs at least two clusters and "
            "more rows than clusters. Add one that does, or pass truth=."
        )
    scored = silhouettes(space, [labelings[name] for name in scorable], noise=noise)
    for name in scorable:
        if (spread := scatter_in(space, coded[name])) is not None:
            details[name]["calinski_harabasz"] = spread.calinski_harabasz()
            details[name]["davies_bouldin"] = spread.davies_bouldin()
    judged = [] if truth is None else coded
    agreements = {name: agreement(labelings[name], truth=truth, noise=noise) for name in judged}
    ranked = rank(dict(zip(scorable, scored, strict=True)), agreements, by, details=details)
    return replace(ranked, notes=notes)


def _space(X: MatrixLike, metric: Metric) -> tuple[Space, tuple[str, ...]]:
    name = metric_name(metric)
    dense = name in ("auto", "precomputed") and not is_sparse(X) and not is_dask(X)
    if dense and (found := find_distances(as_table(X))):
        return as_space(found.distances, "precomputed"), (found.note,)
    return as_space(X, "euclidean" if name == "auto" else metric), ()


def rank(
    widths: Mapping[Name, Silhouette | SilhouetteEstimate],
    agreements: Mapping[Name, Agreement],
    by: str | None = None,
    *,
    details: Mapping[Name, Mapping[str, float]] | None = None,
) -> Comparison:
    """Rank clusterings whose silhouettes, exact or estimated, are known already.

    `details`, if given, lists every clustering with its `k`, `coverage` and any other figures.
    """
    by = _ranking_measure(by, bool(agreements))
    details = details or {
        name: {"k": len(result.by_cluster), "coverage": result.coverage}
        for name, result in widths.items()
    }
    figures = {}
    for name, known in details.items():
        mean = widths[name].mean if name in widths else math.nan
        row = {"k": known["k"], "coverage": known["coverage"], "silhouette": mean, **known}
        if agreements:
            row |= external_figures(agreements[name])
        score = row["coverage"] * row[by] - (1 - row["coverage"])
        # One far row against the rest has a silhouette near 1, and says nothing about groups.
        if name in widths and only_peels(widths[name].by_cluster["size"]):
            asked_for = by != "silhouette" and only_peels(agreements[name].class_sizes)
            score = score if asked_for else -1.0
        figures[name] = {"score": score, **row}
    names = list(figures)
    order = np.argsort([-round(row["score"], _DIGITS) for row in figures.values()], kind="stable")
    ranked = {names[at]: figures[names[at]] for at in order}
    return Comparison(by, ranked, dict(widths.items()), dict(agreements.items()))


def external_figures(found: Agreement) -> dict[str, float]:
    return {measure: getattr(found, measure) for measure in _EXTERNAL}


def _ranking_measure(by: str | None, has_truth: bool) -> str:
    by = by or ("adjusted_rand" if has_truth else "silhouette")
    check_choice(by, "ranking measure", _RANKINGS)
    if not has_truth and by != "silhouette":
        raise InputError(f"Ranking by {by} needs the known classes. Pass truth=.")
    return by


def _covered(labels: Labels) -> int:
    return int(np.count_nonzero(labels.codes >= 0))
