"""Which rows to draw, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustervet.types import Floats, Ints
from clustervet.validation import Labels, as_labels, as_matrix, is_sparse
from clustervet.wording import short_names

MOST_POINTS = 3000
_FEWEST_PER_CLUSTER = 10
_CELLS_TO_FIT = 4_000_000


def coded(labels: Any) -> Labels:
    """Labels as codes, with noise and missing labels coded −1."""
    if isinstance(labels, Labels):
        return labels
    return as_labels(labels, allow_missing=True).without_noise("auto")


def some_rows(n: int, most: int) -> Ints:
    """All positions, or always the same `most` random ones, in order."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def rows_to_draw(n: int, partitions: Sequence[Labels] = ()) -> Ints:
    """A random sample of rows, topped up so that no small cluster is lost."""
    rows = some_rows(n, MOST_POINTS)
    for partition in partitions:
        drawn = np.bincount(partition.codes[rows] + 1, minlength=partition.k + 1)
        scarce = np.flatnonzero((drawn < _FEWEST_PER_CLUSTER)[partition.codes + 1])
        scarce = scarce[np.argsort(partition.codes[scarce], kind="stable")]
        codes = partition.codes[scarce]
        rank = np.arange(len(codes)) - np.searchsorted(codes, codes)
        extra = scarce[rank < _FEWEST_PER_CLUSTER]
        rows = np.union1d(rows, extra[some_rows(len(extra), MOST_POINTS // 8)])
    return rows


@dataclass(frozen=True, eq=False)
class Plane:
    """Two axes to draw a table on: its own columns, or its first principal components."""

    names: list[str]
    directions: Floats | None = None
    origin: Floats | None = None
    columns: Sequence[Any] | None = None

    def loadings(self, most: int) -> tuple[list[str], Floats]:
        """The named columns that weigh most in the two components, and their weights."""
        if self.directions is None or self.columns is None:
            return [], np.empty((0, 2))
        lengths = np.hypot(*self.directions.T)
        top = np.argsort(-lengths, kind="stable")[:most]
        top = top[lengths[top] > 0.2 * lengths.max()]
        return short_names((self.columns[j] for j in top), 22), self.directions[top]

    def place(self, X: Any, rows: Ints) -> Floats:
        """Where these rows of `X` fall."""
        chosen = X[rows]
        if self.directions is not None and self.origin is not None:
            return np.asarray(chosen @ self.directions - self.origin @ self.directions)
        chosen = as_matrix(chosen)
        return chosen if chosen.shape[1] == 2 else np.column_stack([chosen[:, 0], rows + 1])


def as_drawable(X: Any) -> Any:
    """`X` as a matrix whose rows can be picked, still sparse if it was."""
    return X.tocsr().astype(float) if is_sparse(X) else as_matrix(X)


def plane_of(X: Any, columns: Sequence[Any] | None) -> Plane:
    n, width = X.shape
    if width <= 2:
        given = [f"column {j + 1}" for j in range(width)] if columns is None else columns
        return Plane([*short_names(given, 40), "row"][:2])
    sample = X[some_rows(n, max(MOST_POINTS, _CELLS_TO_FIT // width))]
    origin = np.asarray(sample.mean(axis=0)).ravel()
    directions, shares = _principal_components(sample, origin)
    names = [f"PC{j + 1} ({share:.0%} of variance)" for j, share in enumerate(shares)]
    return Plane(names, directions, origin, columns)


def _principal_components(X: Any, mean: Floats) -> tuple[Floats, Floats]:
    """The first two directions and their shares of variance.

    By subspace iteration, which keeps a sparse table sparse and is exact up to 32 columns.
    """
    if is_sparse(X):
        total = X.multiply(X).sum() - X.shape[0] * mean @ mean
    else:
        X, mean = X - mean, np.zeros_like(mean)
        total = np.vdot(X, X)
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(X.shape[1], 32)))[0]
    for _ in range(6 if X.shape[1] > 32 else 0):
        basis = np.linalg.qr(X.T @ (X @ basis - mean @ basis))[0]
    scores = X @ basis - mean @ basis
    variances, rotation = np.linalg.eigh(scores.T @ scores)
    directions = basis @ rotation[:, [-1, -2]]
    # A direction's sign is arbitrary: fix it, so that the picture is the same on every machine.
    directions *= np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])
    return directions, np.abs(variances[[-1, -2]]) / (total or 1.0)
