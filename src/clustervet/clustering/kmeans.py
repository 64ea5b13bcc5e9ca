"""k-means, and its result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clustervet.clustering.checks import check_enough_rows
from clustervet.clustering.fitting import KMeansFit, draw_chances, fit_partitions, nearest_centers
from clustervet.clustering.numbering import largest_first, sizes_in_brief
from clustervet.compute.blocks import as_blocks
from clustervet.results import Result
from clustervet.types import (
    Array,
    Axes,
    Floats,
    Ints,
    Json,
    MatrixLike,
    PerRow,
    Seed,
)
from clustervet.validation import (
    as_count,
    as_generator,
    as_matrix,
    as_new_rows,
    column_names,
    column_order,
    is_dask,
)

# With fewer values, a float64 copy costs less than compiling kernels for float32 rows.
_WORTH_FLOAT32 = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class KMeansResult(Result):
    """A k-means partition. Clusters are numbered from 0, largest first.

    labels: each row's cluster; a Dask array if the rows were distributed.
    centers: each cluster's mean.
    sizes: each cluster's number of rows.
    wss: the sum of squared distances from the rows to their centres.
    columns: the names of the columns, if they had any.
    """

    labels: Ints
    centers: Floats
    sizes: Ints
    wss: float
    columns: list[str] | None = None
    _rows: Array | None = None

    @classmethod
    def of(cls, X: Array, partition: KMeansFit, columns: list[str] | None) -> "KMeansResult":
        labels, order = largest_first(partition.labels, len(partition.sizes))
        sizes = partition.sizes[order].astype(np.int64)
        return cls(labels, partition.centers[order], sizes, partition.wss, columns, X)

    @property
    def k(self) -> int:
        """The number of clusters: fewer than asked for only if there are fewer distinct rows."""
        return len(self.centers)

    def predict(self, X: MatrixLike) -> PerRow:
        """The cluster of the nearest centre, for each row of `X`. Dask in, Dask out."""
        if not is_dask(X):
            return _predict(X, self.columns, self.centers)
        # Refused now, and not when the labels are first computed.
        column_order(X, self.columns)
        (parts,) = as_blocks(X=X)
        return parts.map(_predict, self.columns, self.centers).to_array(
            parts.collect(len), np.int64
        )

    def to_frame(self) -> pd.DataFrame:
        """Each cluster's size and centre."""
        frame = pd.DataFrame(self.centers, columns=self.columns).rename_axis("cluster")
        frame.insert(0, "size", self.sizes, allow_duplicates=True)
        return frame

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("k", "wss", "sizes", "centers")

    def plot(self, ax: Axes | None = None) -> Axes:
        from clustervet import plots

        if self._rows is None:
            return plots.sizes(self.sizes, np.arange(self.k), ax=ax)
        return plots.clusters(
            self._rows, self.labels, columns=self.columns, centers=self.centers, ax=ax
        )

    def __repr__(self) -> str:
        return f"KMeansResult(k={self.k}, wss={self.wss:.6g}, sizes={sizes_in_brief(self.sizes)})"


def _as_rows(X: Any) -> Array:
    as_it_is = type(X) is np.ndarray and X.dtype == np.float32 and X.size >= _WORTH_FLOAT32
    if as_it_is and X.ndim == 2 and X.flags.carray and np.isfinite(X).all():
        return np.asarray(X)
    return as_matrix(X)


def _predict(X: Any, columns: list[str] | None, centers: Floats) -> Ints:
    return nearest_centers(as_new_rows(X, columns, centers.shape[1]), centers)


def kmeans(X: MatrixLike, k: int, *, n_init: int = 10, rng: Seed = 0) -> KMeansResult:
    """Split the rows into k clusters with the least WSS, Σ‖row − its centre‖², that can be found.

    Each of the `n_init` starts runs Lloyd's algorithm from greedy k-means++ seeds (Arthur and
    Vassilvitskii, 2007). The best then moves single rows until no move lowers the WSS (Hartigan
    and Wong, 1979). With fewer than k distinct rows, each is a cluster and the WSS is 0.
    `X` may be a Dask array or DataFrame.

    >>> fit = kmeans([[0, 0], [0, 2], [9, 0], [9, 1], [9, 2]], 2)
    >>> fit.labels.tolist(), fit.centers.tolist(), fit.wss
    ([1, 1, 0, 0, 0], [[9.0, 1.0], [0.0, 1.0]], 4.0)
    """
    return kmeans_sweep(X, [k], n_init=n_init, rng=rng)[0]


def kmeans_sweep(
    X: MatrixLike, ks: Iterable[int], *, n_init: int = 10, rng: Seed = 0
) -> list[KMeansResult]:
    """`kmeans` for each of `ks`, quicker than one by one, with a WSS that never rises with k."""
    asked = [as_count(k, "k") for k in ks]
    rising = sorted(set(asked))
    n_init = as_count(n_init, "n_init")
    if not asked:
        return []
    if is_dask(X):
        fits = _sweep_on_dask(X, rising, n_init, as_generator(rng))
    else:
        rows = _as_rows(X)
        check_enough_rows(len(rows), rising[-1])
        chances = draw_chances(as_generator(rng), n_init, rising[-1])
        partitions = fit_partitions(rows, rising, chances, will_predict=True)
        fits = [KMeansResult.of(rows, partition, column_names(X)) for partition in partitions]
    return [fits[rising.index(k)] for k in asked]


def _sweep_on_dask(
    X: Any, ks: list[int], n_init: int, rng: np.random.Generator
) -> list[KMeansResult]:
    from clustervet.clustering.dask_fitting import fit_on_dask
    from clustervet.clustering.dask_rows import DaskRows

    rows = DaskRows.of(X)
    check_enough_rows(rows.n, ks[-1])
    return [
        KMeansResult(
            fit.labels(rows.lazy, rows.lengths), fit.centers, fit.sizes, fit.wss, column_names(X)
        )
        for fit in fit_on_dask(rows, ks, n_init, rng)[0]
    ]
