"""From the user's rows and the name of a metric to a `Space`."""

from typing import Any

import numpy as np

from clustervet.distances import sparse
from clustervet.distances.base import Space
from clustervet.distances.gower import Gower
from clustervet.distances.points import Directions, Points, ScipyPoints
from clustervet.distances.precomputed import Precomputed
from clustervet.errors import InputError
from clustervet.types import Floats, Metric
from clustervet.validation import as_matrix, check_aligned, is_sparse, refuse_dask, usual_matrix

__all__ = [
    "NEED_ALL_ROWS",
    "NEED_TRUE_ZERO",
    "Space",
    "as_space",
    "metric_name",
    "space_of",
    "whiten",
    "whitening",
]

# Metrics that a part of the rows cannot define.
NEED_ALL_ROWS = ("gower", "precomputed", "seuclidean", "mahalanobis")
# Metrics of amounts and presences, to which 0 means none. Centred columns would make no sense.
NEED_TRUE_ZERO = (
    *("braycurtis", "canberra", "jensenshannon", "jaccard", "dice"),
    *("rogerstanimoto", "russellrao", "sokalsneath", "yule"),
)
_SYNONYMS = {
    **dict.fromkeys(["l2", "e", "eu", "euclid"], "euclidean"),
    **dict.fromkeys(["l1", "cityblock", "c", "cb", "cblock"], "manhattan"),
    **dict.fromkeys(["squared euclidean", "sqe", "sqeuclid"], "sqeuclidean"),
    **dict.fromkeys(["s", "se"], "seuclidean"),
    **dict.fromkeys(["mah", "mahal"], "mahalanobis"),
}
_DENSE_CELLS = 2**27


def metric_name(metric: Any) -> str:
    if callable(metric):
        return str(getattr(metric, "__name__", "custom")) + "()"
    name = str(metric).strip().lower().replace("_", " ").replace("-", " ")
    return _SYNONYMS.get(name, name)


def as_space(
    X: Any, metric: Any = "euclidean", weights: Floats | None = None, **options: Any
) -> Space:
    """Validate `X` for the metric. `options` go to SciPy; `weights` count in (co)variances."""
    if isinstance(X, Space):
        return X
    refuse_dask(X)
    X, name = usual_matrix(X), metric_name(metric)
    if name == "precomputed":
        return Precomputed.of(X)
    if name == "gower":
        return Gower.of(X)
    if is_sparse(X) and X.ndim == 2:
        cells = X.shape[0] * X.shape[1]
        # Vectors beat sparse arithmetic once a twentieth of the cells are filled.
        if name in sparse.METRICS and not options and cells > 20 * X.nnz:
            _check_magnitude(X.tocsr().data)
            return sparse.SparsePoints.of(X, name)
        if name not in sparse.METRICS and cells > _DENSE_CELLS:
            raise InputError(
                f"The {name} distance needs dense rows, and this sparse matrix is too large for "
                f"that. Choose from: {', '.join(sparse.METRICS)}."
            )
    matrix = as_matrix(X)
    _check_magnitude(matrix)
    return _dense_space(matrix, name, metric, weights, options)


def space_of(rows: Floats, metric: Metric) -> Space:
    """Rows that are validated and, for Gower's distance, scaled already."""
    name = metric_name(metric)
    return Gower(rows, name) if name == "gower" else _dense_space(rows, name, metric, None, {})


def _dense_space(
    matrix: Floats, name: str, metric: Any, weights: Floats | None, options: dict[str, Any]
) -> Space:
    if not options:
        if name in ("euclidean", "sqeuclidean", "manhattan"):
            return Points(matrix, name)
        if name == "minkowski":
            return Points(matrix, "euclidean")
        if name in ("seuclidean", "mahalanobis"):
            return Points(whiten(matrix - matrix[0], whitening(matrix, name, weights)), "euclidean")
        if name == "cosine":
            return Directions.of(matrix, name)
        if name == "correlation":
            return Directions.of(_centre_rows(matrix), name)
    measure = metric if callable(metric) else "cityblock" if name == "manhattan" else name
    return ScipyPoints(matrix, name, measure, options).checked()


def _check_magnitude(values: Floats) -> None:
    # The sum of squares is one fast pass, and is infinite or tiny whenever the values are.
    if 1e-250 < np.einsum("i,i", values.ravel(), values.ravel()) < 1e280:
        return
    largest = np.abs(values).max(initial=0)
    if largest > 0 and np.isfinite(largest):
        raise InputError(
            f"The values of X are near {largest:.0e}, whose squares a float cannot hold. "
            "Multiply X by a constant first."
        )


def whiten(rows: Floats, by: Floats) -> Floats:
    return rows * by if by.ndim == 1 else rows @ by


def whitening(matrix: Floats, name: str, weights: Floats | None = None) -> Floats:
    """Factors, or a matrix, that make the Euclidean distance of these rows the named one."""
    weights = np.ones(len(matrix)) if weights is None else weights
    check_aligned(X=matrix, sample_weight=weights)
    centred = matrix - matrix[0]
    centred -= np.average(centred, axis=0, weights=weights)
    shares = weights / (weights.sum() - min(1, weights.max()) or 1)
    spread = np.sqrt(shares @ centred**2)
    if not spread.all():
        raise InputError(
            f"Column {np.argmin(spread)} is constant, so the {name} distance is undefined. "
            "Leave it out."
        )
    standard: Floats = centred / spread
    if name == "seuclidean":
        return np.asarray(1 / spread)
    variances, axes = np.linalg.eigh((standard.T * shares) @ standard)
    if variances[0] < 1e-12 * variances[-1]:
        raise InputError(
            "The mahalanobis distance is undefined, since some columns are combinations of "
            "others or there are too few rows. Leave columns out, or use seuclidean."
        )
    return np.asarray(axes / np.sqrt(variances) / spread[:, None])


def _centre_rows(matrix: Floats) -> Floats:
    constant = np.ptp(matrix, axis=1) == 0
    if constant.any():
        raise InputError(
            f"Row {np.argmax(constant)} is constant, so its correlation distance is undefined. "
            "Leave it out, or choose another metric."
        )
    return np.asarray(matrix - matrix.mean(axis=1, keepdims=True))
