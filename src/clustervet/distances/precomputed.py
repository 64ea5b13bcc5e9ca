"""Distances that the user computed: a square matrix, or SciPy's condensed vector."""

import math
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from clustervet.compute.parallel import each
from clustervet.distances.base import Space
from clustervet.distances.groups import Groups
from clustervet.distances.precomputed_kernels import add_triangle, copy_tile, survey_band
from clustervet.errors import InputError
from clustervet.types import Array, Floats, Ints
from clustervet.validation import check_not_a_graph, is_sparse

# Relative to the largest distance. Distances computed in float32 are this far from symmetric.
_ROUNDING = 1e-5
_CHECK_ROWS = 128
_PAIRS_PER_TASK = 2**21
_MOST_TASKS = 16


@dataclass(frozen=True, eq=False)
class Precomputed(Space):
    """`data` holds row numbers. The distance of rows i < j is `values[starts[i] + j]`."""

    values: Array
    starts: Ints
    is_square: bool

    @classmethod
    def of(cls, X: Any) -> Self:
        stored = _as_distances(X)
        if stored.ndim == 2 and stored.shape[0] == stored.shape[1] > 0:
            rows = np.arange(len(stored))
            # Symmetry makes a column-major matrix its own transpose, which saves a copy.
            stored = np.ascontiguousarray(stored.T if stored.flags.f_contiguous else stored)
            _check_square(stored)
            return cls(rows, "precomputed", stored.ravel(), rows * len(rows), True)
        n = (1 + math.isqrt(1 + 8 * stored.size)) // 2
        if stored.ndim != 1 or n < 2 or n * (n - 1) // 2 != stored.size:
            raise InputError(
                "Precomputed distances must be a square matrix or a condensed vector of "
                f"n(n − 1)/2 values, not of shape {stored.shape}."
            )
        _check_range(stored.min(), stored.max())
        rows = np.arange(n)
        starts = rows * (2 * n - rows - 3) // 2 - 1
        return cls(rows, "precomputed", np.ascontiguousarray(stored), starts, False)

    def distances(self, targets: Self) -> Floats:
        matrix = np.empty((self.n, targets.n))
        copy_tile(self.values, self.starts, self.is_square, self.data, targets.data, matrix)
        return matrix

    @property
    def is_whole(self) -> bool:
        """Whether these are all the stored rows, in their own order."""
        return np.array_equal(self.data, np.arange(len(self.starts)))

    def sums(self, groups: Groups) -> Floats:
        """sums[cluster, row] for one partition of the whole, reading one triangle in order."""

        def add(band: tuple[int, int]) -> Floats:
            sums, ahead = np.zeros((groups.k, self.n)), np.zeros((groups.k, 4))
            by_row = groups.codes[0], groups.weights
            add_triangle(self.values, self.starts, *band, *by_row, ahead, sums)
            return sums

        tasks = min(1 + self.n**2 // (2 * _PAIRS_PER_TASK), _MOST_TASKS)
        # Bands of equal area.
        edges = [round(self.n * (1 - math.sqrt(1 - task / tasks))) for task in range(tasks + 1)]
        return reduce(np.add, each(add, list(pairwise(edges))))


def _as_distances(X: Any) -> Array:
    if is_sparse(X):
        raise InputError(
            "A sparse matrix, such as a neighbour graph, lacks most distances, and they would "
            "count as 0. Pass the rows themselves, or the full distance matrix."
        )
    if isinstance(X, pd.DataFrame) and set(X.index) == set(X.columns):
        X = X if X.index.equals(X.columns) else X[X.index]
    try:
        stored = np.asarray(X)
        return stored if stored.dtype == np.float32 else stored.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"Precomputed distances must be numbers ({error}).") from None


def _check_range(least: float, greatest: float) -> None:
    if not np.isfinite([least, greatest]).all():
        raise InputError("The precomputed distances hold NaN or infinity. Every pair needs one.")
    if least < -1e-7 * greatest:
        raise InputError(
            f"The precomputed distances hold a negative value, {least:g}. "
            "Turn similarities or correlations into distances first, as with 1 − r."
        )


def _check_square(matrix: Array) -> None:
    def survey(start: int) -> tuple[float, float, float]:
        return survey_band(matrix, start, min(start + _CHECK_ROWS, len(matrix)))

    least, greatest, asymmetry = np.transpose(each(survey, range(0, len(matrix), _CHECK_ROWS)))
    _check_range(least.min(), greatest.max())
    tolerance = _ROUNDING * greatest.max()
    if matrix.diagonal().max() > tolerance:
        raise InputError(
            "The precomputed distances have a diagonal that is not 0, as similarities do. "
            "Turn them into distances, or clear it with np.fill_diagonal(X, 0)."
        )
    if asymmetry.max() > tolerance:
        raise InputError(
            "The precomputed distances are not symmetric. Pass the full matrix, "
            "not one triangle, or average it with (X + X.T) / 2."
        )
    check_not_a_graph(matrix)
