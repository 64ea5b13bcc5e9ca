"""`analyze`: from a table to a judged clustering."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

from clustervet.analysis import grouping as groupings
from clustervet.analysis.geometry import KMEANS_METRICS, Geometry
from clustervet.analysis.given import Given, clean_classes, given_labels, labelled_rows, labels_of
from clustervet.analysis.grouping import Grouping
from clustervet.analysis.judging import Classes, judge, judge_given
from clustervet.analysis.options import as_seed, given_options
from clustervet.analysis.result import Analysis
from clustervet.analysis.search import Search, search
from clustervet.distances.space import NEED_ALL_ROWS, metric_name
from clustervet.errors import InputError
from clustervet.features.columns import as_table
from clustervet.features.prepare import prepare
from clustervet.features.readings import MissingCodes
from clustervet.types import ColumnNames, LabelsLike, Method, Metric, Seed, TableLike
from clustervet.validation import as_count, is_dask, row_index


def analyze(
    table: TableLike,
    *,
    k: int | None = None,
    labels: "LabelsLike | ColumnNames | Mapping[str, LabelsLike | Hashable]" = None,
    truth: "LabelsLike | Hashable" = None,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    categorical: ColumnNames = None,
    categories: str = "auto",
    scale: str = "auto",
    log: ColumnNames = None,
    missing: str = "fill",
    missing_codes: MissingCodes = "auto",
    censored: str = "half",
    match_case: bool = False,
    method: Method = "auto",
    metric: Metric = "euclidean",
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
        measurements outnumber them, unless several go together.
    scale: "standard", "minmax", "robust", "none", or "auto", which standardises columns in
        different units after taking logs of heavily skewed amounts.
    log: columns to take logs of.
    missing: "fill" missing cells from the rest of their row, or with the column's "median";
        "drop" their rows; or raise an "error".
    missing_codes: numbers that mean "missing", or "none". "auto" finds the likes of −999.
    censored: read a cell such as <0.5 as "half" its limit, as the "limit", or as "missing".
    match_case: keep apart categories and classes that differ only in letter case.
    method: "kmeans", "pam", "ward", "gmm", "hdbscan", an estimator or `f(X, k)`. "auto" takes
        `choose_k`'s groups, or with `k` runs k-means (PAM if the metric needs it).
    metric, noise: as in `silhouette`. "gower" takes the table unfilled and unscaled.
    k_max: the most groups to look for.
    exact: measure every pair of rows, however large the table.

    >>> import numpy as np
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
        missing_codes=missing_codes,
        censored=censored,
        match_case=match_case,
        reserved=_reserved(labelings, classes),
        classes_known=classes is not None,
        labelled=labelled_rows(labelings),
        as_given=bool(labelings),
        gower=metric_name(metric) == "gower",
    )
    data = replace(data, notes=data.notes + notes)
    geometry = Geometry(data, metric, exact, seed, noise if labelings else -1)
    known = (
        None if classes is None else Classes(classes.name, classes.of_rows(data, complete=False))
    )
    if labelings:
        partitions = {given.name: labels_of(given, data) for given in labelings}
        return judge_given(geometry, partitions, known, options)
    return judge(geometry, *_cluster(geometry, method, k, k_max), known, options)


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
) -> tuple[Grouping, Search | None]:
    clusterer = groupings.clusterer_for(method, geometry, k)
    if geometry.data.distributed:
        assert k is not None
        return groupings.fit(geometry, clusterer, k), None
    if geometry.name not in KMEANS_METRICS:
        geometry.space  # noqa: B018  (an unknown metric is refused before the search)
    found = search(geometry, k_max)
    if k is None and groupings.is_auto(method) and clusterer.name == "kmeans":
        return groupings.from_choice(found.choice), found
    k = k or clusterer.own_k() or int(groupings.shown_by(found.choice).max()) + 1
    return groupings.fit(geometry, clusterer, k), found
