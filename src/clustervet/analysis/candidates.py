"""Partitions of the prepared rows with their scores: the one shown, and its rivals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.grouping import Grouping, cut, fit
from clustervet.analysis.naming import named_alike
from clustervet.analysis.numbering import numbered_alike
from clustervet.clustering.kmeans import kmeans_sweep
from clustervet.distances.space import as_space
from clustervet.explain.evidence import AnySilhouette, Candidate, Classes
from clustervet.measures.agreement import agreement
from clustervet.measures.silhouette import silhouettes
from clustervet.selection.choice import Choice
from clustervet.types import Ints, PerRow

_USUAL_KS = range(2, 9)
_SWEPT_ROWS = 20_000
# On so few rows, any method is quick.
QUICK_ROWS = 2_000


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
    quick = grouping.method in ("choose_k", "kmeans") or grouping.tree is not None
    widely = geometry.data.rows_used <= (_SWEPT_ROWS if quick else QUICK_ROWS)
    others, ks = _wanted(grouping, choice, widely)
    others |= _sweep(geometry, grouping, ks)
    # A method may find fewer clusters than it was asked for.
    by_k = {int(labels.max()) + 1: labels for labels in others.values()}
    named = {f"k = {k}": labels for k, labels in by_k.items() if k not in (0, 1, shown.k)}
    return beside(geometry, grouping, shown, choice, named)


def _wanted(grouping: Grouping, choice: Choice, widely: bool) -> tuple[dict[int, Ints], list[int]]:
    """The search's levels that go beside this clustering, and the other k to fit."""
    k, levels = grouping.k, dict[int, Ints]()
    if grouping.method in ("choose_k", "best", "kmeans", "hdbscan"):
        levels = {count: labels for count, labels in choice.levels.items() if count not in (1, k)}
    clusterer = grouping.clusterer
    if clusterer is None or not clusterer.takes_k or (grouping.route is not None and levels):
        return levels, []
    ks = {choice.k, *choice.alternatives, *(_USUAL_KS if widely else ())}
    ks |= {k - 1, k + 1} if grouping.route is None else set()
    return levels, sorted(n for n in ks - {k, *levels} if 1 < n < len(grouping.clusters))


def on_a_sample(
    geometry: Geometry, grouping: Grouping, shown: Candidate, choice: Choice
) -> list[Candidate]:
    """`rivals`, quickly. All but the one shown are of `QUICK_ROWS` rows only."""
    rows, method = geometry.sample(QUICK_ROWS), grouping.clusterer
    space = as_space(geometry.space, geometry.metric).take(rows)
    levels, ks = _wanted(grouping, choice, widely=True)
    ks = [k for k in ks if k < len(rows)]
    partitions = [labels[rows] for labels in levels.values()]
    if grouping.tree is not None:
        partitions += [cut(grouping.tree, k)[rows] for k in ks]
    elif method is not None and method.name == "kmeans":
        fits = kmeans_sweep(geometry.points[rows], ks, rng=geometry.seed)
        partitions += [means.labels for means in fits]
    elif method is not None:
        data = space if method.takes_metric else geometry.points[rows]
        partitions += [method.labels(data, k, geometry.seed) for k in ks]
    by_k = {len(np.unique(labels[labels >= 0])): labels for labels in partitions}
    partitions = [labels for k, labels in by_k.items() if k not in (0, 1, shown.k)]
    classes = shown.classes and shown.classes._replace(values=shown.classes.values[rows])
    if classes is not None and pd.isna(classes.values).all():
        classes = None
    scored = zip(partitions, silhouettes(space, partitions, noise=-1), strict=True)
    found = [candidate(geometry, labels, score, classes) for labels, score in scored]
    return sorted([shown, *found], key=lambda rival: rival.k)


def figures_by_k(candidates: list[Candidate]) -> pd.DataFrame:
    figures = {}
    for each in candidates:
        if each.silhouette is not None:
            smallest = each.silhouette.by_cluster["size"].min() / len(each.clusters)
            figures[each.k] = {"silhouette": each.silhouette.mean, "smallest": smallest}
            if each.agreement is not None:
                figures[each.k]["adjusted_rand"] = each.agreement.adjusted_rand
    return pd.DataFrame.from_dict(figures, orient="index").rename_axis("k")


def beside(
    geometry: Geometry,
    grouping: Grouping,
    shown: Candidate,
    choice: Choice,
    others: Mapping[str, Ints],
) -> list[Candidate]:
    """The partition shown and these others, numbered and named like it, by rising k."""
    partitions = [
        named_alike(labels, grouping.clusters, grouping.names)
        for labels in numbered_alike(list(others.values()), grouping.clusters)
    ]
    found = [
        candidate(geometry, labels, score, shown.classes, name=name, choice=choice)
        for name, labels, score in zip(others, partitions, geometry.score(partitions), strict=True)
    ]
    return sorted([shown, *found], key=lambda rival: rival.k)


def _sweep(geometry: Geometry, grouping: Grouping, ks: list[int]) -> Mapping[int, Ints]:
    clusterer = grouping.clusterer
    if clusterer is None:
        return {}
    if grouping.tree is not None:
        return {k: cut(grouping.tree, k) for k in ks}
    if clusterer.name != "kmeans":
        return {k: fit(geometry, clusterer, k).clusters for k in ks}
    fits = kmeans_sweep(geometry.points, ks, rng=geometry.seed)
    return {k: means.labels for k, means in zip(ks, fits, strict=True)}
