"""Several k and methods on the same rows, measured alike, and the one to recommend."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import combinations
from math import nan
from typing import NamedTuple

import numpy as np

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.grouping import Grouping, cut
from clustervet.analysis.plans import Plans, title
from clustervet.analysis.recommending import Trial, recommend
from clustervet.analysis.repeating import SharedTrees, stability_of
from clustervet.analysis.resolutions import count_groups
from clustervet.analysis.search import Search
from clustervet.clustering.mixtures import bic
from clustervet.clustering.rules import Gaussians
from clustervet.compute.progress import track
from clustervet.errors import InputError
from clustervet.explain.evidence import AnySilhouette, Classes
from clustervet.measures.agreement import agreement
from clustervet.measures.compare import RECOMMENDATION, Comparison, external_figures
from clustervet.selection.choice import Choice
from clustervet.valleys.separation import MAX_CLUSTERS, separation
from clustervet.wording import counted

_FIGURES = "k", "coverage", "silhouette", "stability", "smallest", "supported_borders"


class Sweep(NamedTuple):
    """The `best` clustering, and the others that the report's reader can switch to, by name."""

    best: Grouping
    rivals: dict[str, Grouping]
    comparison: Comparison


def sweep(geometry: Geometry, plans: Plans, found: Search, classes: Classes | None) -> Sweep:
    methods, made = _run(geometry, plans, found)
    silhouettes = dict(zip(made, geometry.score([g.clusters for g in made.values()]), strict=True))
    trees = SharedTrees.of(geometry, made.values())
    trials = []
    for name in track(made, "Comparing", len(made)):
        with plans.trying(name):
            trials.append(
                _trial(geometry, name, made[name], silhouettes[name], found.choice, trees)
            )
    if not trials:
        raise plans.refusal()
    made = {trial.name: made[trial.name] for trial in trials}
    advice, likeness = recommend(trials, found.choice), _likeness(made)
    # The classes come in only now, so that they cannot sway the ranking.
    agreements = {}
    figures: dict[Hashable, dict[str, float]] = {}
    for trial in advice.ranked:
        name = trial.name
        row = figures[name] = {figure: getattr(trial, figure) for figure in _FIGURES}
        if advice.matches:
            row["match_with_groups"] = advice.matches[name]
        if likeness:
            row["other_methods"] = likeness.get(name, nan)
        if "gmm" in methods.values():
            row["bic"] = _bic(geometry, made[name])
        if classes is not None:
            agreements[name] = agreement(trial.labels, truth=classes.values, noise=-1)
            row |= external_figures(agreements[name])
    best = advice.ranked[0].name
    own = [name for name in made if methods[name] == methods[best]]
    comparison = Comparison(
        RECOMMENDATION,
        figures,
        {name: silhouettes[name] for name in made},
        dict(agreements.items()),
        reason=advice.reason,
        not_run=plans.not_run,
        labelings={name: made[name].clusters for name in made},
        methods={name: methods[name] for name in made},
    )
    rivals = {name: made[name] for name in (own if len(own) > 1 else made) if name != best}
    return Sweep(made[best], rivals, comparison)


def _run(
    geometry: Geometry, plans: Plans, found: Search
) -> tuple[dict[str, str], dict[str, Grouping]]:
    """By name, each clustering's method and the clustering. A linkage grows one tree."""
    methods, made, grown = {}, {}, dict[str, Grouping]()
    for plan in track(plans.runnable, "Clustering", len(plans.runnable)):
        with plans.trying(title(plan.method, plan.k)):
            before = grown.get(plan.method)
            if before is not None and before.tree is not None and plan.k is not None:
                grouping = replace(before, clusters=cut(before.tree, plan.k))
            else:
                grouping = grown[plan.method] = plan.run(geometry, found)
            k = grouping.k
            if plan.k not in (None, k):
                raise InputError(f"It made {counted(k, 'cluster')}, not the number asked for.")
            if not 1 < k < np.count_nonzero(grouping.clusters >= 0):
                raise InputError("The measures need two clusters, and more rows than clusters.")
            methods[title(plan.method, k)], made[title(plan.method, k)] = plan.method, grouping
    if not made:
        raise plans.refusal()
    return methods, made


def _trial(
    geometry: Geometry,
    name: str,
    grouping: Grouping,
    silhouette: AnySilhouette,
    choice: Choice,
    trees: dict[str, SharedTrees],
) -> Trial:
    """The figures are those that the same clustering gets when it is analysed alone."""
    labels, groups, weakest = grouping.clusters, nan, nan
    if grouping.k <= MAX_CLUSTERS:
        groups = _count_groups(geometry, grouping, choice)
        method = trees.get(grouping.method, grouping.clusterer)
        if method is not None and len(labels) >= max(2 * grouping.k, 4):
            weakest = stability_of(geometry, grouping, method, choice.thin).jaccard.min()
    sizes = silhouette.by_cluster["size"].to_numpy()
    return Trial(name, labels, sizes, silhouette.mean, float(weakest), groups - 1)


def _count_groups(geometry: Geometry, grouping: Grouping, choice: Choice) -> int:
    """Among many borders some pass by chance, so no more count than the search can credit."""
    most = max(choice.found, *choice.levels)
    if most == 1:
        return 1
    known = choice.separation if grouping.method == "choose_k" else None
    points = geometry.blurred(geometry.points)
    found = known or separation(points, grouping.clusters, noise=-1, rng=geometry.seed)
    return min(count_groups(found), most)


def _likeness(made: dict[str, Grouping]) -> dict[str, float]:
    """Each clustering's mean adjusted Rand with the others that have its k."""
    rands: dict[str, list[float]] = {}
    for first, second in combinations(made, 2):
        if made[first].k == made[second].k:
            rand = agreement(made[first].clusters, truth=made[second].clusters, noise=None)
            for name in first, second:
                rands.setdefault(name, []).append(rand.adjusted_rand)
    return {name: float(np.mean(own)) for name, own in rands.items()}


def _bic(geometry: Geometry, grouping: Grouping) -> float:
    if grouping.method != "gmm" or not isinstance(grouping.rule, Gaussians):
        return nan
    return bic(grouping.rule, geometry.points)
