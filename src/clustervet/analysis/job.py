"""`analyze`: from a table to a judged clustering."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from clustervet.analysis import outliers
from clustervet.analysis.geometry import Geometry
from clustervet.analysis.given import Given, clean_classes, given_labels, labelled_rows
from clustervet.analysis.judging import judge, judge_given
from clustervet.analysis.naming import as_names
from clustervet.analysis.options import as_seed, given_options
from clustervet.analysis.partitions import given_partitions, with_names
from clustervet.analysis.plans import Plan, Plans, as_ks, planned
from clustervet.analysis.result import Analysis
from clustervet.analysis.sweep import sweep
from clustervet.clustering.linkages import LINKAGES
from clustervet.compute.blocks import Blocks
from clustervet.distances.space import NEED_ALL_ROWS, NEED_TRUE_ZERO, metric_name
from clustervet.errors import InputError
from clustervet.explain.evidence import Classes
from clustervet.features.depth import depth_note
from clustervet.features.embedding.embed import Embedding, embed, metric_for
from clustervet.features.prepare import prepare
from clustervet.features.readings import MissingCodes
from clustervet.types import ColumnNames, LabelsLike, Method, Metric, Seed, TableLike
from clustervet.validation import (
    is_anndata,
    is_dask,
    row_index,
)
from clustervet.wording import option


def analyze(
    table: TableLike,
    *,
    k: int | Iterable[int] | None = None,
    labels: "LabelsLike | ColumnNames | Mapping[str, LabelsLike | Hashable]" = None,
    truth: "LabelsLike | Hashable" = None,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    describe: ColumnNames = None,
    weights: Hashable = None,
    names: Iterable[str] | None = None,
    categorical: ColumnNames = None,
    categories: str = "auto",
    scale: str = "auto",
    log: ColumnNames = None,
    missing: str = "fill",
    missing_codes: MissingCodes = "auto",
    censored: str = "auto",
    match_case: bool = False,
    method: Method | Sequence[Method] = "auto",
    metric: Metric = "auto",
    height: float | None = None,
    k_max: int | None = None,
    noise: object = "auto",
    exact: bool = False,
    rng: Seed = 0,
) -> Analysis:
    """Prepare a table, find its groups or take given ones, and judge them.

    table: a pandas, Polars or Dask DataFrame, an array, a sparse matrix or an AnnData. It is never
        modified. A column of lists is the features, and a symmetric table is a distance matrix.
    k: the number of clusters. By default `choose_k` decides; where it finds no groups, the
        result is a segmentation. Several, such as `range(3, 8)`, or a list of methods, are all
        tried: `comparison.table` has each combination, and the one recommended is judged.
    labels: a clustering made elsewhere, as a column or one label per row; or several, as a list
        of columns or a dict, to rank. Automatic scaling then leaves the numbers as given.
    truth: the known classes, as a column or one per row. They never take part in the clustering.
    columns, ignore: the columns to use, and columns not to. Of an AnnData, `columns` names an
        entry of `obsm`, a layer, "X" or genes; by default it is "X_pca" if present.
    describe: columns that take no part, and appear in the profiles; free text, by its words.
    weights: a column of survey weights. Shares and profiles are then those of the population;
        the clusters stay the same.
    names: a name for each cluster, in the order of their numbers. These are then the labels.
    categorical: columns of codes to treat as unordered categories.
    categories: "use" them to cluster, only "describe" with them, or "auto": describe where
        measurements outnumber them, unless several go together.
    scale: "standard", "sample" (divisor n − 1, as in R), "minmax", "robust", "none", or "auto",
        which standardises columns in different units after taking logs of heavily skewed amounts.
    log: columns to take logs of.
    missing: "fill" missing cells from the rest of their row, or with the column's "median";
        "drop" their rows; or raise an "error".
    missing_codes: numbers that mean "missing", or "none". "auto" finds the likes of −999.
    censored: read a cell such as <0.5 as "half" its limit, as the "limit", or as "missing".
        "auto" takes half, unless that would leave a gap below the other values.
    match_case: keep apart categories and classes that differ only in letter case.
    method: "kmeans", "pam", "gmm", "hdbscan", a linkage ("ward", "complete", "average", "single"),
        an estimator or `f(X, k)`. "auto" takes `choose_k`'s groups, or with `k` the best partition
        into that many.
    height: cut a linkage's tree here, in place of `k`. The "auto" method is then "ward".
    metric, noise: as in `silhouette`. "gower" takes the table unfilled and unscaled. "auto" is
        "precomputed" for a distance matrix, "correlation" for samples' raw counts of genes, and
        otherwise "euclidean".
    k_max: the most groups to look for.
    exact: measure every pair of rows, however large the table.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = np.repeat([[0, 0], [12, 0], [0, 12]], 50, axis=0) + rng.normal(size=(150, 2))
    >>> result = analyze(X)
    >>> result.k, result.findings, result.verdict.headline
    (3, [], 'There are 3 distinct groups.')
    """
    names, k = as_names(names), as_ks(k)
    options = given_options(analyze, locals())
    seed = as_seed(rng)
    indexed = row_index(table) is not None or is_anndata(table)
    source, columns = embed(
        table, columns, ignore, metric_name(metric), as_given="labels" in options
    )
    table = source.table if isinstance(source, Embedding) else source
    metric = metric_for(source, metric)
    _check_options(table, options, metric_name(metric))
    labelings = given_labels(table, labels, indexed=indexed)
    classes, notes = None, list[str]()
    if truth is not None:
        classes, notes = clean_classes(Given.of(table, truth, "truth", indexed=indexed), match_case)
    prepared = partial(
        prepare,
        source,
        columns=columns,
        ignore=ignore,
        describe=describe,
        weights=weights,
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
        as_given=bool(labelings),
        gower=metric_name(metric) == "gower",
        true_zero=metric_name(metric) in NEED_TRUE_ZERO,
    )

    def geometry_of(rows: Blocks | None, *more: str) -> Geometry:
        data = prepared(labelled=rows)
        return Geometry(replace(data, notes=[*data.notes, *notes, *more]), metric, exact, seed, -1)

    geometry = geometry_of(labelled_rows(labelings))
    if geometry.name == "correlation" and len(geometry.data.features) < 2:
        raise InputError(
            "The correlation of two rows needs at least two columns, and one is used. Choose "
            f"another {option('metric')}."
        )
    if labelings:
        geometry, partitions = given_partitions(replace(geometry, noise=noise), labelings)
        if names is not None:
            geometry, partitions = with_names(geometry, partitions, names)
        return judge_given(geometry, partitions, _of_rows(classes, geometry), options)
    if not {"metric", "scale", "log"} & set(options) and (note := depth_note(geometry.data)):
        metric, notes = "correlation", [*notes, note]
        geometry.data.notes.append(note)
        geometry = replace(geometry, metric=metric)
    asked = planned(geometry, method, k, height, names)
    versions = outliers.searched(geometry, k_max, geometry_of)
    return cluster_and_judge(versions, asked, names, classes, options)


def cluster_and_judge(
    versions: outliers.Versions,
    asked: Plan | Plans,
    names: list[str] | None,
    classes: Given | None,
    options: Mapping[str, object],
) -> Analysis:
    """A tree shows outliers well, and is expected to hold every row."""
    plans = [asked] if isinstance(asked, Plan) else asked.runnable
    trees = all(plan.clusterer.name in LINKAGES for plan in plans)
    geometry, found = versions.whole if trees else versions.trimmed
    known, swept = _of_rows(classes, geometry), None
    if isinstance(asked, Plan):
        grouping = asked.run(geometry, found)
    else:
        assert found is not None
        swept = sweep(geometry, asked, found, known)
        grouping = swept.best
    result = judge(geometry, replace(grouping, names=names), found, known, options, swept)
    return replace(result, _versions=versions, _classes=classes)


def _of_rows(classes: Given | None, geometry: Geometry) -> Classes | None:
    if classes is None:
        return None
    return Classes(classes.name, classes.of_rows(geometry.data, complete=False))


def _check_options(table: Any, options: dict[str, Any], metric: str) -> None:
    clashing = [name for name in ("k", "method", "height", "k_max") if name in options]
    if "labels" in options and clashing:
        raise InputError(
            f"Labels are judged as they are. Leave out {option(clashing[0])}, or the labels."
        )
    if metric == "precomputed" and (changing := {"scale", "log"} & set(options)):
        raise InputError(f"Distances are used as they are. Leave out {option(min(changing))}.")
    if metric in NEED_ALL_ROWS and is_dask(table):
        raise InputError(f"The {metric} distance cannot run on Dask. Choose another metric.")
    if metric == "gower" and "scale" in options:
        raise InputError("Gower's distance scales each column by its range. Leave out the scale.")


def _reserved(labelings: list[Given], classes: Given | None) -> dict[Hashable, str]:
    reasons = [(given.column, "the labels being judged") for given in labelings]
    reasons += [] if classes is None else [(classes.column, "the known classes")]
    return {column: reason for column, reason in reasons if column is not None}
