"""How groups found in a sample are extended to all rows, and to new ones."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clustervet.compute.parallel import each, one_blas_thread
from clustervet.distances.neighbors import NeighborSearch, nearest_neighbors
from clustervet.types import Floats, Ints

_CELLS_PER_TASK = 1 << 19
# A linear rule that keeps less than this share of some group cannot follow its shape.
_LEAST_KEPT = 0.8


class Rule(Protocol):
    def assign(self, X: Floats) -> Ints: ...


@dataclass(frozen=True)
class NearestRow:
    """A row joins the group of the nearest of the `anchors`."""

    anchors: Floats
    labels: Ints

    def assign(self, X: Floats) -> Ints:
        search = NeighborSearch(self.anchors, 1, n_queries=len(X))
        return self.labels[search.around(X, 1)[1][:, 0]]


@dataclass(frozen=True)
class Discriminant:
    """A row joins the group with the highest linear score (Fisher's rule, slightly shrunken)."""

    origin: Floats
    weights: Floats
    offsets: Floats

    @classmethod
    def fit(cls, X: Floats, labels: Ints) -> "Discriminant":
        origin, sizes = X.mean(axis=0), np.bincount(labels)
        # Columns are put on one scale so that the shrinking treats them alike.
        scale = np.where((reach := np.abs(X - origin).max(axis=0)) > 0, reach, 1.0)
        rows = (X - origin) / scale
        centers = np.array([rows[labels == code].mean(axis=0) for code in range(len(sizes))])
        rows -= centers[labels]
        n, d = X.shape
        ridge = (0.01 + d / n) * (rows**2).mean(axis=0) + 1e-8
        if d > n:
            weights = (centers / ridge).T * (0.01 + d / n)
        else:
            weights = np.linalg.solve(rows.T @ rows / n + np.diag(ridge), centers.T)
        offsets = np.log(sizes) - 0.5 * (centers.T * weights).sum(axis=0)
        return cls(origin, weights / scale[:, None], offsets)

    def assign(self, X: Floats) -> Ints:
        scores = (X - self.origin) @ self.weights + self.offsets
        best: Ints = scores.argmax(axis=1)
        return best


def fit_rule(X: Floats, labels: Ints) -> Rule:
    """The linear rule, which ignores noise columns, unless the nearest row does better."""
    linear = Discriminant.fit(X, labels)
    assigned = linear.assign(X)
    kept = np.bincount(labels, assigned == labels) / np.bincount(labels)
    if kept.min() < 1:
        neighbors = nearest_neighbors(X, 1)[1][:, 0]
        if (
            kept.min() < _LEAST_KEPT
            or (assigned == labels).sum() < (labels[neighbors] == labels).sum()
        ):
            return NearestRow(X, labels)
    return linear


def assign(rule: Rule, X: Floats) -> Ints:
    """`rule` applied in steps, which keep memory small and let Ctrl-C through."""
    step = max(_CELLS_PER_TASK // max(X.shape[1], 16), 256)
    starts = range(0, len(X), step)
    label = "Assigning rows" if len(starts) > 1 else None
    with one_blas_thread():
        parts = each(lambda start: rule.assign(X[start : start + step]), starts, label=label)
    return np.concatenate([np.zeros(0, np.int64), *parts])
