"""Many sparse columns, such as words or genes, reduced to a few dense components."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from clustervet.compute.parallel import each, one_blas_thread
from clustervet.errors import InputError
from clustervet.features.columns import as_table, names_its_columns
from clustervet.features.principal import MOST_AXES
from clustervet.types import Floats, Ints, TableLike
from clustervet.validation import as_annotated, as_sparse, holds_counts

# The commonest columns that are kept, which bounds the model's size.
_MOST_COLUMNS = 100_000
# No column varies more than the one of this rank. One that did would be a component by itself,
# along which the rows that have the word lie apart from those that lack it.
_LOUDEST = 300
# As in scikit-learn's TruncatedSVD: the spare axes, and the products with XᵀX.
_SPARE_AXES, _PASSES = 10, 6
_CELLS_IN_A_BAND, _MOST_BANDS = 2**19, 8


@dataclass(frozen=True, eq=False)
class Reduction:
    """Latent semantic analysis: the `used` columns of `width` times `weights`, along `axes`.

    layer, names: where in an AnnData the matrix is, and what the used columns are called, if known.
    logs: whether a count x is read as 1 + ln x.
    directions: whether rows are scaled to length 1, before and after, so that size does not count.
    """

    layer: str
    width: int
    used: Ints
    names: tuple[str, ...]
    logs: bool
    directions: bool
    weights: Floats
    axes: Floats

    @classmethod
    def fit(cls, X: Any, names: pd.Index | None, layer: str) -> Self:
        """`X` is as `as_sparse` gives it."""
        rows, width = X.shape
        present = np.bincount(X.indices, minlength=width)
        used = np.sort(
            np.argsort(-present, kind="stable")[: min((present > 1).sum(), _MOST_COLUMNS)]
        )
        if len(used) < 2:
            raise InputError(
                "Under two columns are filled in more than one row: too few to cluster."
            )
        counts, amounts = holds_counts(X), X.data.min() >= 0
        weights = 1 + np.log((1 + rows) / (1 + present[used])) if counts else np.ones(len(used))
        known = () if names is None else tuple(map(str, names[used]))
        found = cls(layer, width, used, known, counts, amounts, weights, np.empty((0, 0)))
        X = X[:, used]
        if amounts:
            weighted = found._weighted(X)
            variances = weighted.power(2).mean(axis=0) - weighted.mean(axis=0) ** 2
            most = max(np.sort(variances)[::-1][min(_LOUDEST, len(used) // 2)], 1e-30)
            found = replace(found, weights=weights * np.sqrt(most / np.maximum(variances, most)))
            del weighted
        # Products wait on memory, so float32 halves their time. It has digits enough where no
        # column's scale, and no offset in all the cells, can dwarf the rest.
        dtype = np.float32 if amounts and 2 * X.nnz < rows * len(used) else np.float64
        axes = _leading_axes(found._weighted(X), min(MOST_AXES, *X.shape), dtype)
        return replace(found, axes=axes)

    @property
    def columns(self) -> list[str]:
        return list(self.names) or [f"V{place + 1}" for place in self.used]

    @property
    def coordinates(self) -> list[str]:
        return [f"component {place + 1}" for place in range(self.axes.shape[1])]

    def check(self) -> None:
        shapes = {self.used.shape, self.weights.shape, self.axes.shape[:-1]}
        inside = self.used.min() >= 0 and self.used.max() < self.width
        if len(shapes) > 1 or not inside or len(self.names) not in (0, len(self.used)):
            raise ValueError("its reduction does not fit its columns")

    def points(self, table: TableLike) -> Floats:
        """A row with nothing in the used columns has no direction, and is missing."""
        if annotated := as_annotated(table):
            X, names = as_sparse(annotated.matrix(self.layer)), annotated.names
        else:
            frame = as_table(table)
            names = frame.columns if names_its_columns(table) else None
            if self.names and names is not None:
                frame = frame.loc[:, frame.columns.astype(str).isin(self.names)]
                names = frame.columns
            X = as_sparse(frame)
        return self.of_sparse(X, names)

    def of_sparse(self, X: Any, names: pd.Index | None) -> Floats:
        points: Floats = self._weighted(X[:, self._places(X.shape[1], names)]) @ self.axes
        if self.directions:
            lengths = np.linalg.norm(points, axis=1, keepdims=True)
            points /= np.where(lengths > 0, lengths, np.nan)
        return points

    def _places(self, width: int, names: pd.Index | None) -> Ints:
        if self.names and names is not None:
            names = names.astype(str)
            if width == self.width and tuple(names[self.used]) == self.names:
                return self.used
            known = {name: place for place, name in enumerate(names)}
            if lacking := [name for name in self.names if name not in known]:
                raise InputError(
                    f"The new rows lack {len(lacking):,} of the columns that were used, such as "
                    f"{lacking[0]!r}. Add them, as zeros if they were not seen."
                )
            return np.array([known[name] for name in self.names])
        if width != self.width:
            raise InputError(
                f"The new rows have {width:,} columns, but the table had {self.width:,}. "
                "Count them with the same vocabulary."
            )
        return self.used

    def _weighted(self, X: Any) -> Any:
        values = X.data
        if self.logs:
            values = np.where(values > 1, 1 + np.log(values.clip(1)), values)
        X = type(X)((values * self.weights[X.indices], X.indices, X.indptr), X.shape)
        if self.directions:
            X.data /= np.repeat(np.sqrt(X.power(2).sum(axis=1)), np.diff(X.indptr))
        return X


def _leading_axes(X: Any, count: int, dtype: Any) -> Floats:
    """Columns × axes: the first right singular vectors, by subspace iteration. `X` is used up.

    Unlike scikit-learn's, it factors nothing as long as the rows, and shares them among threads.
    """
    from scipy.linalg import lu, qr, svd

    X.data = (X.data / np.abs(X.data).max()).astype(dtype)
    count_of_bands = min(1 + X.nnz // _CELLS_IN_A_BAND, _MOST_BANDS)
    edges = np.linspace(0, X.shape[0], count_of_bands + 1, dtype=int)
    bands = [X[top:bottom] for top, bottom in pairwise(edges)]

    def multiplied(axes: Floats) -> Floats:
        return np.asarray(sum(each(partial(_there_and_back, np.ascontiguousarray(axes)), bands)))

    axes = np.random.default_rng(0).standard_normal((X.shape[1], count + _SPARE_AXES)).astype(dtype)
    with one_blas_thread():
        # LU keeps the axes apart more cheaply, but the last pass needs them at right angles.
        for _ in range(_PASSES - 2):
            axes = lu(multiplied(axes), permute_l=True)[0]
        axes = qr(multiplied(axes), mode="economic")[0]
        axes = svd(multiplied(axes).astype(float), full_matrices=False)[0][:, :count]
    return np.ascontiguousarray(axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)]))


def _there_and_back(axes: Floats, band: Any) -> Floats:
    return np.asarray(band.T @ (band @ axes))
