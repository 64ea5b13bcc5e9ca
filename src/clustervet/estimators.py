"""Clusterers that choose their own k, as scikit-learn estimators."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from clustervet.clustering.kmeans import kmeans
from clustervet.selection.choice import choose_k
from clustervet.types import (
    Floats,
    Ints,
    MatrixLike,
    Seed,
)
from clustervet.validation import as_count, column_names, column_order, usual_matrix


class _Choosing(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    k_max: int | None
    random_state: Seed

    def _choose(self, X: MatrixLike) -> Floats:
        """Set `choice_`, and return the validated rows."""
        self._columns = column_names(X)
        rows: Floats = validate_data(self, usual_matrix(X), dtype=np.float64, order="C")
        self.choice_ = choose_k(rows, k_max=self.k_max, rng=self.random_state)
        return rows

    def _new_rows(self, X: MatrixLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, usual_matrix(X), dtype=np.float64, order="C", reset=False)
        # scikit-learn checks only names that are text, and none on Dask.
        return np.ascontiguousarray(rows[:, column_order(X, self._columns)])


class AutoCluster(_Choosing):
    """The groups that `choose_k` finds, of any shape. With no groups, every row is in cluster 0.

    `k_max` bounds the search. Fitting sets `n_clusters_`, `labels_` (0 is the largest cluster)
    and `choice_`, which holds the evidence.

    >>> from sklearn.datasets import make_circles
    >>> X, _ = make_circles(600, noise=0.03, factor=0.4, random_state=0)
    >>> rings = AutoCluster().fit(X)
    >>> rings.n_clusters_, len(set(rings.predict([[1, 0], [-1, 0], [0, 1]])))
    (2, 1)
    """

    def __init__(self, k_max: int | None = None, *, random_state: Seed = 0) -> None:
        self.k_max = k_max
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Find the groups. `y` is ignored."""
        self._choose(X)
        self.labels_, self.n_clusters_ = self.choice_.labels, self.choice_.k
        return self

    def predict(self, X: MatrixLike) -> Ints:
        """The group of each row."""
        rows = self._new_rows(X)
        # With no groups, the choice would give segments.
        return self.choice_.predict(rows) if self.n_clusters_ > 1 else np.zeros(len(rows), np.int64)


class AutoKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Choosing):  # type: ignore[misc]
    """k-means with the number of clusters that `choose_k` finds, which is 1 if there are no groups.

    `k_max` bounds the search and `n_init` is the number of k-means starts. Fitting sets
    `n_clusters_`, `labels_` (0 is the largest cluster), `cluster_centers_`, `inertia_` (the WSS)
    and `choice_`, which holds the evidence, and the labels that `AutoCluster` keeps.

    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2)) + np.repeat([[0, 0], [10, 0], [0, 10]], 100, axis=0)
    >>> AutoKMeans().fit(X).n_clusters_
    3
    """

    def __init__(
        self, k_max: int | None = None, *, n_init: int = 10, random_state: Seed = 0
    ) -> None:
        self.k_max = k_max
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Choose k and cluster the rows. `y` is ignored."""
        n_init = as_count(self.n_init, "n_init")
        rows = self._choose(X)
        self._model = kmeans(rows, self.choice_.k, n_init=n_init, rng=self.random_state)
        self.labels_ = self._model.labels
        self.cluster_centers_ = self._model.centers
        self.inertia_ = self._model.wss
        self.n_clusters_ = self._n_features_out = len(self.cluster_centers_)
        return self

    def predict(self, X: MatrixLike) -> Ints:
        """The nearest centre of each row."""
        rows = self._new_rows(X)
        return np.asarray(self._model.predict(rows))

    def transform(self, X: MatrixLike) -> Floats:
        """Each row's distance to every centre."""
        return np.asarray(cdist(self._new_rows(X), self.cluster_centers_))

    def score(self, X: MatrixLike, y: object = None) -> float:
        """Minus the sum of squared distances to the nearest centres, as for `KMeans`."""
        squared = cdist(self._new_rows(X), self.cluster_centers_, "sqeuclidean")
        return -float(squared.min(axis=1).sum())
