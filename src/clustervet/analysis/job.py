"""`analyze`: from a table to a judged clustering."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from clustervet.analysis import grouping as groupings
from clustervet.analysis.candidates import Candidate, candidate
from clustervet.analysis.evidence import DENSITY_ROWS, gather
from clustervet.analysis.geometry import KMEANS_METRICS, LINEAR_METRICS, AnySilhouette, Geometry
from clustervet.analysis.given import Given, clean_classes, given_labels, labelled_rows, labels_of
from clustervet.analysis.grouping import Grouping
from clustervet.analysis.options import as_seed, given_options
from clustervet.analysis.result import Analysis
from clustervet.analysis.search import search
from clustervet.distances.space import NEED_ALL_ROWS, metric_name
from clustervet.errors import InputError
from clustervet.features.columns import as_table
from clustervet.features.prepare import prepare
from clustervet.measures.compare import Comparison, rank
from clustervet.measures.silhouette import PairSummary, silhouette_and_pairs
from clustervet.selection.choice import Choice
from clustervet.types import Seed
from clustervet.validation import as_count, as_labels, is_dask, row_index


def analyze(
    table: Any,
    *,
    k: int | None = None,
    labels: Any = None,
    truth: Any = None,
    columns: Any = None,
    ignore: Any = None,
    categorical: Any = None,
    categories: str = "auto",
    scale: str = "auto",
    log: Any = None,
    missing: str = "fill",
    match_case: bool = False,
    method: Any = "auto",
    metric: Any = "euclidean",
    k_max: int | None = None,
    noise: object = "auto",
    exact: bool = False,
    rng: Seed = 0,
) -> Analysis:
    """Prepare a table, find its groups or take given ones, and judge them.

    table: a pandas, Polars or Dask DataFrame, or an array. It is never modified.
    k: the number of clusters. By default `choose_k` decides; where it finds no groups, the
        result is a segmentation.
    labels: a clustering made elsewhere, as a column or one label per row; or several, as a list
        of columns or a dict, to rank. Automatic scaling then leaves the numbers as given.
    truth: the known classes, as a column or one per row. They never take part in the clustering.
    columns, ignore: the columns to use, and columns not to.
    categorical: columns of codes to treat as unordered categories.
    categories: "use" them to cluster, only "describe" with them, or "auto": describe where
        measurements outnumber them.
    scale: "standard", "minmax", "robust", "none", or "auto", which standardises columns in
        different units after taking logs of heavily skewed amounts.
    log: columns to take logs of.
    missing: "fill" missing cells, "drop" their rows, or raise an "error".
    match_case: keep apart categories and classes that differ only in letter case.
    method: "kmeans", "pam", "ward", "gmm", "hdbscan", an estimator or `f(X, k)`. "auto" takes
        `choose_k`'s groups, or with `k` runs k-means (PAM if the metric needs it).
    metric, noise: as in `silhouette`. "gower" takes the table unfilled and unscaled.
    k_max: the most groups to look for.
    exact: measure every pair of rows, however large the table.

    >>> rng = np.random.default_rng(0)
    >>> X = np.repeat([[0, 0], [12, 0], [0, 12]], 50, axis=0) + rng.normal(size=(150, 2))
    >>> result = analyze(X)
    >>> result.k, result.findings, result.verdict.headline
    (3, [], 'There are 3 distinct groups.')
    """
    options = given_options(analyze, locals())
    k, seed = None if k is None else as_count(k, "k"), as_seed(rng)
    indexed, table = row_index(table) is not None, as_table(table)
    _check_options(table, options, metric_name(metric))
    labelings = given_labels(table, labels, indexed=indexed)
    classes, notes = None, list[str]()
    if truth is not None:
        classes, notes = clean_classes(Given.of(table, truth, "truth", indexed=indexed), match_case)
    data = prepare(
        table,
        columns=columns,
        ignore=ignore,
        categorical=categorical,
        categories=categories,
        scale=scale,
        log=log,
        missing=missing,
        match_case=match_case,
        reserved=_reserved(labelings, classes),
        classes_known=classes is not None,
        labelled=labelled_rows(labelings),
        as_given=bool(labelings),
        gower=metric_name(metric) == "gower",
    )
    data = replace(data, notes=data.notes + notes)
    geometry = Geometry(data, metric, exact, seed, noise if labelings else -1)
    known = None if classes is None else classes.of_rows(data, complete=False)

    choice = comparison = pairs = None
    if len(labelings) > 1:
        scored, comparison = _ranked(geometry, labelings, known)
        grouping = Grouping("given", scored[0].clusters)
    else:
        if labelings:
            grouping = Grouping("given", labels_of(labelings[0], data))
        else:
            grouping, choice = _cluster(geometry, method, k, k_max)
        silhouette, pairs = _score(geometry, grouping, k)
        name = labelings[0].name if labelings else None
        shown = candidate(
            geometry, grouping.clusters, silhouette, known, name=name, shown=True, choice=choice
        )
        scored = [shown]
    evidence = gather(geometry, grouping, scored[0], choice, pairs)
    unknown_space = bool(labelings) and scale == "auto" and geometry.name != "gower"
    scalings = _scalings(geometry, scored[0]) if unknown_space and not data.one_scale else {}
    result = Analysis(
        data=data,
        choice=choice,
        is_segmentation=choice is not None and choice.k == 1 and k is None and scored[0].k > 1,
        truth=known,
        truth_name=None if classes is None else classes.name,
        labels_name=scored[0].name if labelings else None,
        indices=evidence.indices,
        hopkins=evidence.hopkins,
        separation=evidence.separation,
        stability=evidence.stability,
        comparison=comparison,
        scalings=scalings,
        estimated=(*evidence.estimated, *["scalings"] * bool(scalings and geometry.estimates)),
        left_out=evidence.left_out,
        options=options,
        grouping=grouping,
        _geometry=geometry,
        _scored=scored,
    )
    # Read the table now: an array may be changed once this call returns.
    _ = result.profiles
    return result


def _check_options(table: Any, options: dict[str, Any], metric: str) -> None:
    clashing = [name for name in ("k", "method", "k_max") if name in options]
    if "labels" in options and clashing:
        raise InputError(f"labels are judged as they are. Leave out {clashing[0]}, or the labels.")
    if metric == "precomputed":
        raise InputError(
            "analyze takes a table of features, not distances. For these, call pam() and "
            'silhouette() with metric="precomputed".'
        )
    if metric in NEED_ALL_ROWS and is_dask(table):
        raise InputError(f"The {metric} distance cannot run on Dask. Choose another metric.")
    if metric == "gower" and "scale" in options:
        raise InputError("Gower's distance scales each column by its range. Leave out the scale.")


def _reserved(labelings: list[Given], classes: Given | None) -> dict[Hashable, str]:
    reasons = [(given.column, "the labels being judged") for given in labelings]
    reasons += [] if classes is None else [(classes.column, "the known classes")]
    return {column: reason for column, reason in reasons if column is not None}


def _cluster(
    geometry: Geometry, method: Any, k: int | None, k_max: int | None
) -> tuple[Grouping, Choice | None]:
    clusterer = groupings.clusterer_for(method, geometry, k)
    if geometry.data.distributed:
        assert k is not None
        return groupings.fit(geometry, clusterer, k), None
    if geometry.name not in KMEANS_METRICS:
        geometry.space  # noqa: B018  (an unknown metric is refused before the search)
    choice = search(geometry, k_max).choice
    if k is None and groupings.is_auto(method) and clusterer.name == "kmeans":
        return groupings.from_choice(choice), choice
    k = k or clusterer.own_k() or int(groupings.shown_by(choice).max()) + 1
    return groupings.fit(geometry, clusterer, k), choice


def _score(
    geometry: Geometry, grouping: Grouping, k: int | None
) -> tuple[AnySilhouette | None, PairSummary | None]:
    """The silhouette and, where the same pass gives them, Dunn's index and Hubert's Γ."""
    data, clusters = geometry.data, grouping.clusters
    if grouping.method != "given" and (k == 1 or (not data.distributed and clusters.max() < 1)):
        return None, None
    small = geometry.exact or data.rows_used <= DENSITY_ROWS
    paired = small if geometry.name in LINEAR_METRICS else geometry.all_pairs
    if paired and not data.distributed:
        return silhouette_and_pairs(
            geometry.space, clusters, metric=geometry.metric, noise=geometry.noise
        )
    return geometry.score([clusters])[0], None


def _ranked(
    geometry: Geometry, labelings: list[Given], truth: Any
) -> tuple[list[Candidate], Comparison]:
    """The given clusterings that have a silhouette, best first, and the table of them all."""
    data = geometry.data
    partitions = {given.name: labels_of(given, data) for given in labelings}
    details = {}
    for name, labels in [] if data.distributed else partitions.items():
        coded = as_labels(labels).without_noise(geometry.noise)
        details[name] = {"k": coded.k, "coverage": float(np.mean(coded.codes >= 0))}
    names = [name for name in partitions if name not in details or details[name]["k"] > 1]
    if not names:
        raise InputError("None of the labels holds two clusters, so there is nothing to rank.")
    widths = dict(zip(names, geometry.score([partitions[name] for name in names]), strict=True))
    scored = {
        name: candidate(geometry, labels, widths.get(name), truth, name=name)
        for name, labels in partitions.items()
    }
    agreements = {name: each.agreement for name, each in scored.items() if each.agreement}
    comparison = rank(widths, agreements, details=details)
    best, *others = (scored[str(name)] for name in comparison.figures if name in widths)
    return [replace(best, shown=True), *others], comparison


def _scalings(geometry: Geometry, shown: Candidate) -> dict[str, float]:
    """Given labels may come from scaled columns, where their silhouette is another."""
    assert shown.silhouette is not None
    means = {"none": shown.silhouette.mean}
    for scale in ("standard", "minmax"):
        means[scale] = geometry.score([shown.clusters], geometry.data.rescaled(scale))[0].mean
    return means
