"""Reference sets for the gap statistic: tables like the data, but with no groups."""

from dataclasses import dataclass
from typing import overload

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.errors import InputError
from clustervet.types import (
    Array,
    Floats,
    MatrixLike,
    Seed,
)
from clustervet.validation import as_dense, as_generator, refuse_dask, usual_matrix

REFERENCES = ("permutation", "pca", "uniform")


def reference_stream(entropy: int, reference: str, *numbers: int) -> np.random.Generator:
    """Each reference set has its own stream, whatever else is asked for and wherever it runs."""
    key = REFERENCES.index(reference), *numbers
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=key))


@overload
def shuffle_columns(X: pd.DataFrame, *, rng: Seed = 0) -> pd.DataFrame: ...
@overload
def shuffle_columns(X: MatrixLike, *, rng: Seed = 0) -> Array: ...  # type: ignore[overload-cannot-match]
def shuffle_columns(X: MatrixLike, *, rng: Seed = 0) -> Array | pd.DataFrame:
    """A copy of `X` with each column shuffled on its own.

    Each column keeps its values, and loses its link to the others. A DataFrame, of any column
    types, comes back as a DataFrame without its row names; anything else as an array.

    >>> shuffled = shuffle_columns([[1, 10], [2, 20], [3, 30]])
    >>> sorted(shuffled[:, 0].tolist()), sorted(shuffled[:, 1].tolist())
    ([1, 2, 3], [10, 20, 30])
    """
    refuse_dask(X)
    generator = as_generator(rng)
    if isinstance(X, pd.DataFrame):
        shuffled = X.reset_index(drop=True)
        for position in range(X.shape[1]):
            shuffled.isetitem(position, X.iloc[generator.permutation(len(X)), position].array)
        return shuffled
    table = as_dense(usual_matrix(X))
    if table.ndim not in (1, 2):
        raise InputError(f"X must be a table of rows and columns, not {table.ndim}-D.")
    return generator.permuted(table, axis=0)


@dataclass(frozen=True, eq=False)
class Box:
    """The smallest box around the rows whose edges follow `axes` (None for the plain ones).

    `low` and `high` are measured along the axes from `middle`.
    """

    middle: Floats
    axes: Floats | None
    low: Floats
    high: Floats

    @classmethod
    def around(cls, rows: Blocks, middle: Floats, *, principal: bool) -> "Box":
        """`rows` are validated matrices, and `middle` is their mean."""
        axes = _principal_axes(rows, middle) if principal else None
        low, high = np.transpose(rows.collect(_extent, middle, axes), (1, 0, 2))
        return cls(middle, axes, low.min(axis=0), high.max(axis=0))

    def draw(self, rows: int, rng: np.random.Generator) -> Floats:
        """Uniform rows in the box's own coordinates, where Euclidean distances are the same."""
        drawn = rng.random((rows, len(self.low)))
        drawn *= self.high - self.low
        return drawn

    def restore(self, drawn: Floats) -> Floats:
        """Drawn rows in the columns of the data."""
        offsets = drawn + self.low
        return self.middle + (offsets if self.axes is None else offsets @ self.axes.T)


def _principal_axes(rows: Blocks, middle: Floats) -> Floats:
    if not rows.distributed and len(rows.parts[0]) < len(middle):
        return np.linalg.svd(rows.parts[0] - middle, full_matrices=False).Vh.T
    (scatter,) = rows.map(_scatter, middle).merge(np.add).gather()
    return np.linalg.eigh(scatter).eigenvectors[:, ::-1]


def _scatter(part: Floats, middle: Floats) -> Floats:
    centred = part - middle
    return centred.T @ centred


def _extent(part: Floats, middle: Floats, axes: Floats | None) -> tuple[Floats, Floats]:
    centred = part - middle
    along = centred.T if axes is None else axes.T @ centred.T
    return along.min(axis=1, initial=np.inf), along.max(axis=1, initial=-np.inf)
