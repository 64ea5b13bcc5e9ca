"""scikit-learn's clustering metrics, with its signatures and values. Change one import:

>>> from clustervet.metrics import adjusted_rand_score
>>> adjusted_rand_score([0, 0, 1, 1], [1, 1, 0, 0])
1.0

As in scikit-learn, −1 is an ordinary label, rows match by position whatever their pandas index,
the true labels come first, and information is in nats. Formulas are in `Agreement` and `Indices`.
"""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, Literal, TypeAlias, cast, overload

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.measures.agreement import Agreement
from clustervet.measures.centroids import Scatter, scatter
from clustervet.measures.contingency import cross_tabulate
from clustervet.measures.silhouette import silhouette
from clustervet.types import (
    Array,
    LabelsLike,
    MatrixLike,
    Metric,
    Sparse,
)
from clustervet.validation import (
    Labels,
    as_count,
    as_label_array,
    as_labels,
    as_matrix,
    check_aligned,
    check_choice,
    is_integer_array,
    is_sparse,
    usual_matrix,
)

__all__ = [
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "completeness_score",
    "contingency_matrix",
    "davies_bouldin_score",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "rand_score",
    "silhouette_samples",
    "silhouette_score",
    "v_measure_score",
]

_DType: TypeAlias = type | np.dtype[np.generic] | str
_AVERAGES: dict[str, Callable[[float, float], float]] = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: math.sqrt(a * b),
    "min": min,
    "max": max,
}
# The distances on which we and scikit-learn agree. It turns rows to booleans for most others.
_SHARED_METRICS = (
    *("euclidean", "l2", "sqeuclidean", "manhattan", "cityblock", "l1", "cosine", "precomputed"),
    *("correlation", "mahalanobis", "minkowski", "seuclidean"),
    *("braycurtis", "canberra", "chebyshev", "hamming"),
)


def silhouette_samples(
    X: MatrixLike, labels: LabelsLike, *, metric: Metric = "euclidean", **kwds: object
) -> Array:
    """Each row's silhouette. Distances with options or of its own are left to scikit-learn."""
    options = kwds.keys() - {"n_jobs", "working_memory"}
    if metric in _SHARED_METRICS and not options:
        codes = _partition(X, labels).codes
        try:
            values = silhouette(X, codes, metric=metric, noise=None).values
        except InputError:
            # scikit-learn accepts some distances that we refuse, such as lopsided or sparse ones.
            if metric == "euclidean":
                raise
        else:
            dtypes = X.dtypes if isinstance(X, pd.DataFrame) else [getattr(X, "dtype", None)]
            single = all(dtype == np.dtype(np.float32) for dtype in dtypes)
            return np.asarray(values, np.float32 if single else np.float64)
    from sklearn import metrics

    return np.asarray(metrics.silhouette_samples(X, labels, metric=metric, **kwds))


def silhouette_score(
    X: MatrixLike,
    labels: LabelsLike,
    *,
    metric: Metric = "euclidean",
    sample_size: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    **kwds: object,
) -> float:
    """The mean silhouette, of the very sample that scikit-learn draws if `sample_size` is given."""
    if sample_size is not None:
        from sklearn.utils import check_random_state

        size, codes = as_count(sample_size, "sample_size"), _counting_none(labels)
        X = usual_matrix(X)
        table = X.tocsr() if is_sparse(X) else np.asarray(X)
        check_aligned(X=table, labels=codes)
        rows = check_random_state(random_state).permutation(len(codes))[:size]
        X, labels = table[np.ix_(rows, rows) if metric == "precomputed" else rows], codes[rows]
    return float(silhouette_samples(X, labels, metric=metric, **kwds).mean(dtype=np.float64))


def calinski_harabasz_score(X: MatrixLike, labels: LabelsLike) -> float:
    """Variance between clusters over variance within them; 1 if there is none within."""
    spread = _scatter(X, labels)
    return spread.calinski_harabasz() if spread.within else 1.0


def davies_bouldin_score(X: MatrixLike, labels: LabelsLike) -> float:
    """Mean overlap of each cluster with its closest rival. Rivals on its centre are ignored."""
    return _scatter(X, labels).davies_bouldin(shared_centre=0.0)


# fmt: off
@overload
def contingency_matrix(labels_true: LabelsLike, labels_pred: LabelsLike, *, eps: float | None = ...,
                       sparse: Literal[False] = ..., dtype: _DType = ...) -> Array: ...
@overload
def contingency_matrix(labels_true: LabelsLike, labels_pred: LabelsLike, *, eps: None = ...,
                       sparse: bool, dtype: _DType = ...) -> Array | Sparse: ...
# fmt: on
def contingency_matrix(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: _DType = np.int64,
) -> Array | Sparse:
    """Counts with a row per class and a column per cluster, plus `eps`."""
    if eps is not None and sparse:
        raise InputError("Cannot set 'eps' when sparse=True. Drop one of them.")
    table = cross_tabulate(_in_sorted_order(labels_pred), _in_sorted_order(labels_true))
    clusters, classes, rows, columns, counts, _ = table
    shape = len(classes), len(clusters)
    if sparse:
        from scipy.sparse import csr_matrix

        return cast(Sparse, csr_matrix((counts, (columns, rows)), shape, dtype))
    matrix = np.zeros(shape, dtype)
    matrix[columns, rows] = counts
    return matrix if eps is None else matrix + eps


def pair_confusion_matrix(labels_true: LabelsLike, labels_pred: LabelsLike) -> Array:
    """Ordered pairs of rows: [[f00, f01], [f10, f11]], each doubled."""
    f11, f10, f01, f00 = _agreement(labels_true, labels_pred).pairs
    return np.array([[2 * f00, 2 * f01], [2 * f10, 2 * f11]], np.int64)


def rand_score(labels_true: LabelsLike, labels_pred: LabelsLike) -> float:
    """The share of pairs of rows on which the two labelings agree."""
    return _agreement(labels_true, labels_pred).rand


def adjusted_rand_score(labels_true: LabelsLike, labels_pred: LabelsLike) -> float:
    """Rand with chance taken out: 0 for random labels, 1 for identical ones."""
    return _agreement(labels_true, labels_pred).adjusted_rand


def fowlkes_mallows_score(labels_true: LabelsLike, labels_pred: LabelsLike) -> float:
    """The geometric mean of precision and recall over pairs of rows."""
    return _agreement(labels_true, labels_pred).fowlkes_mallows


def homogeneity_completeness_v_measure(
    labels_true: LabelsLike, labels_pred: LabelsLike, *, beta: float = 1.0
) -> tuple[float, float, float]:
    """h, c and (1 + β)·h·c / (β·h + c)."""
    if not isinstance(beta, Real) or not 0 <= beta < math.inf:
        raise InputError(f"beta must be a number of at least 0, not {beta!r}.")
    result = _agreement(labels_true, labels_pred)
    h, c = (result.homogeneity, result.completeness) if result.n else (1.0, 1.0)
    return h, c, float((1 + beta) * h * c / (beta * h + c)) if h * c else 0.0


def homogeneity_score(labels_true: LabelsLike, labels_pred: LabelsLike) -> float:
    """1 when no cluster mixes classes."""
    return homogeneity_completeness_v_measure(labels_true, labels_pred)[0]


def completeness_score(labels_true: LabelsLike, labels_pred: LabelsLike) -> float:
    """1 when no class is split between clusters."""
    return homogeneity_completeness_v_measure(labels_true, labels_pred)[1]


def v_measure_score(
    labels_true: LabelsLike, labels_pred: LabelsLike, *, beta: float = 1.0
) -> float:
    """The harmonic mean of homogeneity and completeness; `beta` above 1 favours completeness."""
    return homogeneity_completeness_v_measure(labels_true, labels_pred, beta=beta)[2]


def mutual_info_score(
    labels_true: LabelsLike | None,
    labels_pred: LabelsLike | None,
    *,
    contingency: MatrixLike | None = None,
) -> float:
    """Mutual information in nats, of the labels or of a table of counts, weights or shares."""
    if contingency is not None:
        return _information_in(contingency)
    result = _agreement(labels_true, labels_pred)
    return result.mutual_information * math.log(2) if result.n else 0.0


def normalized_mutual_info_score(
    labels_true: LabelsLike, labels_pred: LabelsLike, *, average_method: str = "arithmetic"
) -> float:
    """Mutual information over an average of the two entropies."""
    return _normalized(
        labels_true,
        labels_pred,
        average_method,
        lambda result, top: result.mutual_information / top,
    )


def adjusted_mutual_info_score(
    labels_true: LabelsLike, labels_pred: LabelsLike, *, average_method: str = "arithmetic"
) -> float:
    """Normalised mutual information with chance taken out."""
    return _normalized(labels_true, labels_pred, average_method, Agreement.adjusted_information)


def _normalized(
    labels_true: Any, labels_pred: Any, average: str, scale: Callable[[Agreement, float], float]
) -> float:
    check_choice(average, "average_method", _AVERAGES)
    result = _agreement(labels_true, labels_pred)
    fewer, more = sorted([len(result.table.clusters), len(result.table.classes)])
    if fewer < 2:
        return float(more < 2)
    return scale(result, _AVERAGES[average](result.class_entropy, result.cluster_entropy))


def _agreement(labels_true: Any, labels_pred: Any) -> Agreement:
    truth = _counting_none(labels_true, "labels_true")
    table = cross_tabulate(_counting_none(labels_pred, "labels_pred"), truth)
    if table.unclassified:
        raise InputError(
            "labels_true holds missing values (NaN). Leave those rows out, "
            "or call agreement(), which does."
        )
    return Agreement(table)


def _counting_none(labels: Any, name: str = "labels") -> Any:
    """The labels as a flat array, in which None, unlike NaN, is one more label."""
    array = as_label_array(labels, name=name)
    if array.dtype != object and not (isinstance(labels, list | tuple) and array.dtype == float):
        return array
    coded = as_labels(array, name=name, allow_missing=True)
    gaps = coded.codes < 0
    if gaps.any() and any(gap is not None for gap in np.asarray(labels, object).ravel()[gaps]):
        return array
    return np.where(gaps, coded.k, coded.codes)


def _in_sorted_order(labels: LabelsLike) -> Array:
    """Codes that follow the values, whatever the order of their categories. Missing comes last."""
    if is_integer_array(array := as_label_array(labels)):
        return np.asarray(array)
    coded = as_labels(array, allow_missing=True)
    return np.append(as_labels(coded.values).codes, coded.k)[coded.codes]


def _information_in(contingency: MatrixLike) -> float:
    if is_sparse(contingency):
        from scipy.sparse import find

        rows, columns, counts = find(contingency)
    else:
        matrix = as_matrix(contingency, name="contingency")
        rows, columns = matrix.nonzero()
        counts = matrix[rows, columns]
    if not (counts > 0).all():
        raise InputError("contingency must hold counts or shares, none negative or missing.")
    shares = counts / counts.sum(dtype=np.float64)
    apart = np.bincount(rows, shares)[rows] * np.bincount(columns, shares)[columns]
    information = float(shares @ np.log(shares / apart))
    # Independent partitions differ from 0 by rounding only.
    return information if information > 1e-15 else 0.0


def _partition(X: Any, labels: Any) -> Labels:
    if len(np.shape(usual_matrix(X))) != 2:
        raise InputError("Expected a 2-D array. Use X.reshape(-1, 1) for a single column.")
    coded = as_labels(_counting_none(labels))
    check_aligned(X=X, labels=coded.codes)
    if not 1 < coded.k < len(coded.codes):
        raise InputError(
            f"Number of labels is {coded.k}. Valid values are 2 to n_samples - 1 (inclusive)"
        )
    return coded


def _scatter(X: Any, labels: Any) -> Scatter:
    coded = _partition(X, labels)
    return scatter(as_matrix(X), coded)
