"""The metric, as the coordinates in which a rule measures rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustervet.distances.space import whiten
from clustervet.features.recipe import Column, Keep
from clustervet.types import Floats


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The features themselves, or under the cosine and correlation `metric` their directions.

    whitening: turns the features so that the Euclidean distance is the Mahalanobis one.
    limits: for Gower's distance, each column's lowest value and range; NaN for a category.
    """

    metric: str
    whitening: Floats | None = None
    limits: Floats | None = None

    def of_features(self, X: Floats) -> Floats:
        if self.whitening is not None:
            return whiten(X, self.whitening)
        if self.metric not in ("cosine", "correlation"):
            return X
        if self.metric == "correlation":
            X = X - X.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.einsum("ij,ij->i", X, X))
        directions: Floats = X / np.where(lengths, lengths, 1)[:, None]
        return directions

    def of_rows(self, columns: list[Column], part: pd.DataFrame, keep: Keep, X: Floats) -> Floats:
        """The coordinates of matched rows whose features are `X`."""
        if self.limits is None:
            return self.of_features(X)
        cells = np.column_stack([column.read_logged(part, keep) for column in columns])
        low, span = self.limits
        # Clipping takes the same amount off a row's every distance.
        return np.where(np.isnan(low), cells, np.clip((cells - low) / span, 0, 1))
