"""Rows far from the rest: which they are, and whether they would distort the measures."""

import numpy as np

from clustervet.features.prepared import Prepared
from clustervet.types import Array, Floats

# Outliers with this share of the variance take a cluster for themselves, or sink a silhouette.
_DISTORTING_SHARE = 0.1
_ROWS_FOR_SPREAD = 10_000


def distort(points: Floats, outliers: Array) -> bool:
    if not outliers.any() or outliers.all():
        return False
    rest = np.flatnonzero(~outliers)
    sample = points[rest[:: len(rest) // _ROWS_FOR_SPREAD + 1]]
    far = np.square(points[outliers] - sample.mean(axis=0)).sum()
    return bool(far > _DISTORTING_SHARE * (far + sample.var(axis=0).sum() * len(rest)))


def among_input_rows(data: Prepared, marked: Array) -> Array:
    """A mask over the rows of `data.X`, as one over those of the table."""
    mask = np.zeros(data.rows, bool)
    mask[data.input_rows] = marked
    return mask
