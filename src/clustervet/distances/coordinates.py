"""The metric, as the coordinates in which the search and a rule measure rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from clustervet.compute.parallel import each, one_blas_thread
from clustervet.distances.space import as_space, metric_name, space_of, whiten, whitening
from clustervet.features.prepared import Prepared
from clustervet.features.principal import Principal, landmark_rows
from clustervet.features.recipe import Column, Keep
from clustervet.types import Floats, Metric

# Under these, the features are the coordinates. Those of a distance matrix are its principal ones.
PLAIN = ("euclidean", "sqeuclidean", "minkowski", "precomputed")
DIRECTIONS = ("cosine", "correlation")
WHITENED = ("seuclidean", "mahalanobis")
# A function in Python is called for each row and landmark, so it gets fewer.
_LANDMARKS, _LANDMARKS_IF_SLOW = 300, 100
_ROWS_AT_ONCE = 2048
# A named metric whose distances correlate this well with the Euclidean has the same valleys, and
# the features show them better than principal coordinates, which bend.
_LIKE_EUCLID = 0.93
_ENDS = 0.02


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The features themselves, or under the cosine and correlation `metric` their directions.

    whitening: turns or weighs the features, for Mahalanobis' distance and Gower's.
    limits: for PAM under Gower's, each column's lowest value and range; NaN for a category.
    landmarks, principal: rows, and the coordinates that follow from the distances to them.
    """

    metric: Metric
    whitening: Floats | None = None
    limits: Floats | None = None
    landmarks: Floats | None = None
    principal: Principal | None = None

    @classmethod
    def fit(cls, X: Floats, metric: Metric) -> Self:
        """Those in which the rows of `X` lie apart as the metric says, as nearly as can be."""
        name = metric_name(metric)
        if name in (*PLAIN, *DIRECTIONS):
            return cls(name)
        if name in WHITENED:
            return cls(name, whitening(X, name))
        rows = X[landmark_rows(len(X), _LANDMARKS_IF_SLOW if callable(metric) else _LANDMARKS)]
        space = as_space(rows, metric)
        between = space.between(np.arange(space.n), np.arange(space.n))
        if not callable(metric) and _follows_euclid(rows, between):
            return cls(name)
        metric = metric if callable(metric) else name
        return cls(metric, landmarks=rows, principal=Principal.of(between))

    @classmethod
    def for_gower(cls, data: Prepared) -> Self:
        """The features with Gower's weights: a column's range, or a mismatch, counts 1.

        A measurement's range is taken without its ends, so that a mistyped cell lies far out and
        does not squash the others.
        """
        kinds = np.array([column.kind for column in data.columns for _ in column.features])
        low, high = np.quantile(data.X, [_ENDS, 1 - _ENDS], axis=0, method="nearest")
        spans = np.where((kinds == "measurement") & (high > low), high - low, np.ptp(data.X, 0))
        return cls("gower", np.where(kinds == "category", 0.5**0.5, 1) / np.where(spans, spans, 1))

    @property
    def keeps_columns(self) -> bool:
        """Whether each coordinate is one feature, so that its levels and ties still show."""
        return self.landmarks is None and self.metric not in (*DIRECTIONS, "mahalanobis")

    def of_features(self, X: Floats) -> Floats:
        if self.whitening is not None:
            return whiten(X, self.whitening)
        if self.landmarks is not None and self.principal is not None:
            return self._placed(X, self.landmarks, self.principal)
        if self.metric not in DIRECTIONS:
            return X
        if self.metric == "correlation":
            X = X - X.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.einsum("ij,ij->i", X, X))
        directions: Floats = X / np.where(lengths, lengths, 1)[:, None]
        return directions

    def _placed(self, X: Floats, landmarks: Floats, principal: Principal) -> Floats:
        targets = space_of(landmarks, self.metric)

        def place(top: int) -> Floats:
            rows = replace(targets, data=np.ascontiguousarray(X[top : top + _ROWS_AT_ONCE]))
            return principal.place(rows.distances(targets))

        with one_blas_thread():
            return np.concatenate(each(place, range(0, max(len(X), 1), _ROWS_AT_ONCE)))

    def of_rows(self, columns: list[Column], part: pd.DataFrame, keep: Keep, X: Floats) -> Floats:
        """The coordinates of matched rows whose features are `X`."""
        if self.limits is None:
            return self.of_features(X)
        cells = np.column_stack([column.read_logged(part, keep) for column in columns])
        low, span = self.limits
        # Clipping takes the same amount off a row's every distance.
        return np.where(np.isnan(low), cells, np.clip((cells - low) / span, 0, 1))


def _follows_euclid(rows: Floats, between: Floats) -> bool:
    space, pairs = space_of(rows, "euclidean"), np.triu_indices(len(rows), 1)
    both = np.array([between[pairs], space.distances(space)[pairs]])
    return not np.ptp(both, axis=1).all() or bool(np.corrcoef(both)[0, 1] >= _LIKE_EUCLID)
