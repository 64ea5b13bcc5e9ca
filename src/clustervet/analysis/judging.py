"""From clusters, made here or elsewhere, to the `Analysis` of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from clustervet.analysis import outliers
from clustervet.analysis.candidates import candidate
from clustervet.analysis.geometry import LINEAR_METRICS, Geometry
from clustervet.analysis.grouping import Grouping
from clustervet.analysis.measuring import DENSITY_ROWS, measure_all
from clustervet.analysis.resolutions import are_resolutions, by_support
from clustervet.analysis.result import Analysis
from clustervet.analysis.search import Search
from clustervet.analysis.sweep import Sweep
from clustervet.errors import InputError
from clustervet.explain.evidence import AnySilhouette, Candidate, Classes
from clustervet.measures.agreement import agreement
from clustervet.measures.compare import Comparison, rank
from clustervet.measures.silhouette import PairSummary, silhouette_and_pairs
from clustervet.types import PerRow
from clustervet.validation import as_labels
from clustervet.valleys.outliers import far_rows


def judge(
    geometry: Geometry,
    grouping: Grouping,
    found: Search | None,
    classes: Classes | None,
    options: Mapping[str, object],
    swept: Sweep | None = None,
) -> Analysis:
    labels, choice = grouping.labels, None if found is None else found.choice
    silhouette, pairs = _score(geometry, labels) if grouping.clusters.max() > 0 else (None, None)
    shown = candidate(geometry, labels, silhouette, classes, shown=True, choice=choice)
    if swept is None:
        return _analysis(geometry, grouping, [shown], pairs, classes, options, found=found)
    scored = [replace(shown, name=str(swept.comparison.best))]
    result = _analysis(
        geometry,
        grouping,
        scored,
        pairs,
        classes,
        options,
        found=found,
        comparison=swept.comparison,
    )
    return replace(result, _tried={name: each.clusters for name, each in swept.rivals.items()})


def judge_given(
    geometry: Geometry,
    partitions: Mapping[str, PerRow],
    classes: Classes | None,
    options: Mapping[str, object],
) -> Analysis:
    pairs, comparison = None, None
    if len(partitions) > 1:
        scored, comparison = _ranked(geometry, partitions, classes)
    else:
        ((name, clusters),) = partitions.items()
        silhouette, pairs = _score(geometry, clusters)
        scored = [candidate(geometry, clusters, silhouette, classes, name=name, shown=True)]
    grouping = Grouping("given", scored[0].clusters)
    return _analysis(geometry, grouping, scored, pairs, classes, options, comparison=comparison)


def _analysis(
    geometry: Geometry,
    grouping: Grouping,
    scored: list[Candidate],
    pairs: PairSummary | None,
    classes: Classes | None,
    options: Mapping[str, object],
    *,
    found: Search | None = None,
    comparison: Comparison | None = None,
) -> Analysis:
    data, shown, given = geometry.data, scored[0], grouping.method == "given"
    choice = None if found is None else found.choice
    measured = measure_all(geometry, grouping, shown, choice, pairs)
    unknown_space = given and "scale" not in options and geometry.name != "gower"
    scalings = _scalings(geometry, shown) if unknown_space and not data.one_scale else {}
    groups = None if choice is None or shown.k > choice.k else choice.partitions.get(shown.k)
    match = None if groups is None else agreement(shown.clusters, truth=groups).adjusted_rand
    far = None if choice is None else choice.outliers
    if given and not data.distributed:
        coded = as_labels(shown.clusters).without_noise(geometry.noise)
        far = far_rows(geometry.points, coded.codes) & (coded.codes >= 0)
    marked = None if far is None else outliers.among_input_rows(data, far)
    asked = "k" in options or "height" in options
    # Read the table now: an array may be changed once `analyze` returns.
    _ = shown.profiles
    return Analysis(
        data=data,
        shown=shown,
        options=options,
        seed=geometry.seed,
        estimated=(*measured.estimated, *(["scalings"] if scalings and geometry.estimates else [])),
        method=grouping.method,
        route=grouping.route,
        metric=geometry.name,
        choice=choice,
        is_segmentation=choice is not None and choice.k == 1 < shown.k and not asked,
        doubts=() if found is None else found.findings,
        outliers=marked if geometry.set_aside is None else marked | geometry.set_aside,
        distorted=far is not None and outliers.distort(geometry.points, far),
        match_with_groups=match,
        truth=None if classes is None else classes.values,
        truth_name=None if classes is None else classes.name,
        labels_name=shown.name if given else None,
        indices=measured.indices,
        hopkins=measured.hopkins,
        separation=measured.separation,
        stability=measured.stability,
        comparison=comparison,
        scalings=scalings,
        left_out=measured.left_out,
        hierarchy=grouping.tree,
        height=cast("float | None", options.get("height")),
        _geometry=geometry,
        _grouping=grouping,
        _scored=scored,
    )


def _score(geometry: Geometry, clusters: PerRow) -> tuple[AnySilhouette | None, PairSummary | None]:
    """The silhouette and, where the same pass gives them, Dunn's index and Hubert's Γ."""
    data = geometry.data
    small = geometry.exact or data.rows_used <= DENSITY_ROWS
    paired = small if geometry.name in LINEAR_METRICS else geometry.all_pairs
    if paired and not data.distributed:
        return silhouette_and_pairs(
            geometry.space, clusters, metric=geometry.metric, noise=geometry.noise
        )
    return geometry.score([clusters])[0], None


def _ranked(
    geometry: Geometry, partitions: Mapping[str, PerRow], classes: Classes | None
) -> tuple[list[Candidate], Comparison]:
    """The given clusterings that have a silhouette, best first, and the table of them all."""
    data = geometry.data
    details = {}
    for name, labels in [] if data.distributed else partitions.items():
        coded = as_labels(labels).without_noise(geometry.noise)
        details[name] = {"k": coded.k, "coverage": float(np.mean(coded.codes >= 0))}
    names = [name for name in partitions if name not in details or details[name]["k"] > 1]
    if not names:
        raise InputError("None of the labels holds two clusters, so there is nothing to rank.")
    widths = dict(zip(names, geometry.score([partitions[name] for name in names]), strict=True))
    scored = {
        name: candidate(geometry, labels, widths.get(name), classes, name=name)
        for name, labels in partitions.items()
    }
    agreements = {name: each.agreement for name, each in scored.items() if each.agreement}
    comparison = rank(widths, agreements, details=details)
    if are_resolutions(geometry, partitions):
        comparison = by_support(geometry, comparison, scored)
    best, *others = (scored[str(name)] for name in comparison.figures if name in widths)
    return [replace(best, shown=True), *others], comparison


def _scalings(geometry: Geometry, shown: Candidate) -> dict[str, float]:
    """Given labels may come from scaled columns, where their silhouette is another."""
    assert shown.silhouette is not None
    means = {"none": shown.silhouette.mean}
    for scale in ("standard", "minmax"):
        means[scale] = geometry.score([shown.clusters], geometry.data.rescaled(scale))[0].mean
    return means
