"""Outliers: rows far from every cluster that form no group of their own."""

import numpy as np

from clustervet.types import Array, LabelsLike, MatrixLike
from clustervet.validation import as_labels, as_matrix, check_aligned
from clustervet.valleys.extent import Extent, evenly, outlying_rows, sizeable
from clustervet.valleys.far_sets import far_sets, fewest_far
from clustervet.valleys.thresholds import CLEARING
from clustervet.valleys.views import rows_to_examine


def far_rows(X: MatrixLike, labels: LabelsLike) -> Array:
    """For each row, whether it lies far from every cluster. Time is linear in the rows.

    How far is far depends on the tails of the columns, so skewed amounts have no outliers merely
    for being skewed. Noise, and a cluster of only a handful of rows, are measured against the rest.
    A tight set of far rows is a group that the labels missed, and its rows are not outliers.

    >>> X = np.random.default_rng(0).normal(size=(300, 2))
    >>> X[7] = 20
    >>> np.flatnonzero(far_rows(X, np.zeros(300, int)))
    array([7])
    """
    check_aligned(X=X, labels=labels)
    codes = as_labels(labels, allow_missing=True).without_noise("auto").codes
    matrix = as_matrix(X)
    far = outlying_rows(matrix, codes)[1]
    rows, fewest = np.flatnonzero(far), fewest_far(len(matrix))
    if len(rows) >= fewest:
        some = matrix[evenly(rows, rows_to_examine(matrix))]
        extent = Extent(matrix, sizeable(codes))
        for tight in far_sets(some, len(some) / len(rows), matrix, extent, fewest):
            center = some[tight].mean(axis=0)
            reach = CLEARING * np.linalg.norm(some[tight] - center, axis=1).max()
            far[rows[np.linalg.norm(matrix[rows] - center, axis=1) <= reach + extent.radius]] = (
                False
            )
    return far
