"""Metrics on dense numeric rows."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from clustervet.compute import simd
from clustervet.compute.parallel import checkpoint, each
from clustervet.distances import point_kernels as kernels
from clustervet.distances.base import Space
from clustervet.distances.fold_kernels import Fold
from clustervet.errors import InputError, unknown_name
from clustervet.types import Floats, Ints

PANEL_ROWS = 256
# Rounding leaves parallel rows this cosine distance apart, at most.
PARALLEL_BELOW = 1e-28
_TILE_ROWS = 4 * kernels.STRIP
# With fewer columns, close pairs are too common for products to pay.
_PRODUCT_COLUMNS = 48
_CODES = {
    "euclidean": kernels.EUCLIDEAN,
    "sqeuclidean": kernels.SQUARED,
    "manhattan": kernels.MANHATTAN,
}


def whole_vectors(count: int, dtype: Any = np.float32) -> int:
    """`count`, rounded up to fill wide vectors."""
    lanes = simd.WIDE_BYTES // np.dtype(dtype).itemsize
    return int(-(-count // lanes) * lanes)


class Panel:
    """Target rows, laid out for the kernels.

    In float32 all rows are first measured from `centre`, so that precision goes to the distances
    and not to the position. In float64 they are subtracted as they are.
    """

    def __init__(self, targets: "Points", dtype: Any, centre: Floats | None = None) -> None:
        columns = targets.data.shape[1]
        self.metric = _CODES[targets.metric]
        self.width = whole_vectors(targets.n, dtype)
        self.centre = np.zeros(columns) if centre is None else centre
        self.use_products = centre is not None and columns >= _PRODUCT_COLUMNS
        lanes = whole_vectors(1, dtype)
        self.values = simd.aligned_zeros((self.width // lanes, columns, lanes), dtype)
        self.squared_radii = np.empty(self.width)
        kernels.pack_panel(targets.data, self.centre, self.values, self.squared_radii)

    def _operands(self, rows: int) -> tuple[Any, Any, Any, Any, Any]:
        dtype, columns = self.values.dtype, len(self.centre)
        # An odd number of cache lines per row keeps the rows from evicting each other.
        block = simd.aligned_zeros((rows, 16 * (-(-columns // 16) | 1)), dtype)
        tile = simd.aligned_zeros((rows, self.width), dtype)
        with np.errstate(over="ignore"):
            return self.centre, self.values, self.squared_radii.astype(dtype), block, tile

    def fold(self, sources: Floats, order: Ints, first: int, fold: Fold) -> None:
        """Fold the distances from the sources `order[first:]`."""
        operands = self._operands(_TILE_ROWS)
        step = _TILE_ROWS * (1 + 2**18 // (sources.shape[1] + 16))
        for start in range(first, len(sources), step):
            checkpoint()
            stop = min(start + step, len(sources))
            kernels.fold_points(
                self.metric, sources, order, start, stop, *operands, self.use_products, fold
            )

    def measure(self, sources: Floats, out: Floats) -> None:
        """Write the distances from all sources into `out`."""
        rows = min(8 * _TILE_ROWS, -(-len(sources) // kernels.STRIP) * kernels.STRIP)
        operands, order = self._operands(rows), np.arange(len(sources))
        for start in range(0, len(sources), rows):
            kernels.fill_tile(self.metric, sources, order, start, *operands, False)
            part = out[start : start + rows]
            part[:] = operands[-1][: len(part), : part.shape[1]]


@dataclass(frozen=True, eq=False)
class Points(Space):
    """Euclidean, squared Euclidean or Manhattan distance."""

    def distances(self, targets: Self) -> Floats:
        matrix = np.empty((self.n, targets.n))

        def measure(start: int) -> None:
            columns = slice(start, start + PANEL_ROWS)
            Panel(targets.take(columns), np.float64).measure(self.data, matrix[:, columns])

        if self.n:
            each(measure, range(0, targets.n, PANEL_ROWS))
        return matrix


@dataclass(frozen=True, eq=False)
class Directions(Space):
    """Cosine distance: half the squared distance between rows of length 1, which never cancels.

    A row of zeros has no direction. As in scikit-learn, it is at distance 1 from every other row.
    """

    has_self_distance = True

    @classmethod
    def of(cls, matrix: Floats, metric: str) -> Self:
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        return cls(matrix / np.where(lengths > 0, lengths, 1)[:, None], metric)

    @property
    def is_zero(self) -> Any:
        return np.einsum("ij,ij->i", self.data, self.data) == 0

    def distances(self, targets: Self) -> Floats:
        matrix = Points(self.data, "sqeuclidean").distances(Points(targets.data, "sqeuclidean"))
        matrix /= 2
        matrix[matrix < PARALLEL_BELOW] = 0
        matrix[self.is_zero] = 1
        matrix[:, targets.is_zero] = 1
        return matrix


@dataclass(frozen=True, eq=False)
class ScipyPoints(Space):
    """Any other metric of `scipy.spatial.distance.cdist`, or a function of two rows."""

    measure: Any
    options: dict[str, Any] = field(default_factory=dict)

    has_self_distance = True

    def checked(self) -> Self:
        from scipy.spatial import distance

        try:
            distance.cdist(self.data[:1], self.data[:1], self.measure, **self.options)
        except (TypeError, ValueError) as error:
            if "unknown distance metric" in str(error).lower():
                known = [
                    name for name in distance.__all__ if "_" not in name and "dist" not in name
                ]
                ours = ["manhattan", "gower", "precomputed"]
                raise unknown_name("metric", self.metric, ours + known) from None
            raise InputError(f"The metric {self.metric!r} cannot be used: {error}") from None
        return self

    def distances(self, targets: Self) -> Floats:
        from scipy.spatial.distance import cdist

        return self._valid(cdist(self.data, targets.data, self.measure, **self.options))

    def condensed(self) -> Floats:
        from scipy.spatial.distance import pdist

        return self._valid(pdist(self.data, self.measure, **self.options))

    def _valid(self, matrix: Floats) -> Floats:
        if matrix.size and not (matrix.min() >= -1e-12 and matrix.max() < np.inf):
            raise InputError(
                f"The {self.metric} distance is undefined or negative for some pairs of these "
                "rows, often rows of zeros. Leave such rows out, or choose another metric."
            )
        return matrix
