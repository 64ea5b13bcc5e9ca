"""Partitions of the prepared rows with their scores: the one shown, and its rivals."""

from collections.abc import Mapping

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.grouping import Grouping, cut, fit
from clustervet.analysis.naming import named_alike
from clustervet.analysis.numbering import numbered_alike
from clustervet.clustering.kmeans import kmeans_sweep
from clustervet.explain.evidence import AnySilhouette, Candidate, Classes
from clustervet.measures.agreement import agreement
from clustervet.selection.choice import Choice
from clustervet.types import Ints, PerRow

_USUAL_KS = range(2, 9)
_SWEPT_ROWS = 20_000
_SWEPT_ROWS_IF_SLOW = 2_000


def candidate(
    geometry: Geometry,
    clusters: PerRow,
    silhouette: AnySilhouette | None,
    classes: Classes | None,
    *,
    name: str | None = None,
    shown: bool = False,
    choice: Choice | None = None,
) -> Candidate:
    k = _count(clusters) if silhouette is None else len(silhouette.by_cluster)
    truth = None if classes is None else classes.values
    matched = None if truth is None else agreement(clusters, truth=truth, noise=geometry.noise)
    credible = choice is not None and k in (choice.k, *choice.alternatives)
    name = name or f"k = {k}"
    return Candidate(
        name, k, clusters, silhouette, matched, shown, credible, geometry.data, classes
    )


def _count(clusters: PerRow) -> int:
    """Of a partition with no silhouette: one cluster, or none beside the noise."""
    return int((clusters != -1).any())


def rivals(
    geometry: Geometry, grouping: Grouping, shown: Candidate, choice: Choice
) -> list[Candidate]:
    """The partition shown among the search's levels, or else among the method's for other k."""
    others: dict[int, Ints] = {}
    if grouping.method in ("choose_k", "best", "kmeans", "hdbscan"):
        others = {k: labels for k, labels in choice.levels.items() if k > 1}
    if grouping.route is None or len({shown.k, *others}) == 1:
        ks = {choice.k, *choice.alternatives}
        if grouping.route is None:
            ks |= {shown.k - 1, shown.k + 1}
        quick = grouping.method in ("choose_k", "kmeans") or grouping.tree is not None
        if geometry.data.rows_used <= (_SWEPT_ROWS if quick else _SWEPT_ROWS_IF_SLOW):
            ks.update(_USUAL_KS)
        ks = {k for k in ks - {shown.k, *others} if 1 < k < geometry.data.rows_used}
        others |= _sweep(geometry, grouping, sorted(ks))
    # A method may find fewer clusters than it was asked for.
    by_k = {int(labels.max()) + 1: labels for labels in others.values()}
    partitions = [labels for k, labels in by_k.items() if k not in (0, 1, shown.k)]
    partitions = [
        named_alike(labels, grouping.clusters, grouping.names)
        for labels in numbered_alike(partitions, grouping.clusters)
    ]
    found = [
        candidate(geometry, labels, score, shown.classes, choice=choice)
        for labels, score in zip(partitions, geometry.score(partitions), strict=True)
    ]
    return sorted([shown, *found], key=lambda rival: rival.k)


def _sweep(geometry: Geometry, grouping: Grouping, ks: list[int]) -> Mapping[int, Ints]:
    clusterer = grouping.clusterer
    if clusterer is None or not clusterer.takes_k:
        return {}
    if grouping.tree is not None:
        return {k: cut(grouping.tree, k) for k in ks}
    if clusterer.name != "kmeans":
        return {k: fit(geometry, clusterer, k).clusters for k in ks}
    fits = kmeans_sweep(geometry.points, ks, rng=geometry.seed)
    return {k: means.labels for k, means in zip(ks, fits, strict=True)}
