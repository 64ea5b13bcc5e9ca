"""The internal measures, as scorers for scikit-learn's searches."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from clustervet.clustering.adapter import Predicting
from clustervet.distances.space import Space, as_space
from clustervet.errors import InputError
from clustervet.measures.catalogue import INTERNAL, MEASURES
from clustervet.measures.indices import indices
from clustervet.measures.silhouette import silhouette
from clustervet.measures.sizes import only_peels
from clustervet.types import Ints, MatrixLike, Metric
from clustervet.validation import as_labels, check_choice

# Stands for minus infinity, whose mean and deviation a search cannot take.
_WORST = -1e30
_EUCLIDEAN_ONLY = ("calinski_harabasz", "davies_bouldin", "dbcv")
_CELLS_PER_STEP = 1 << 22


@dataclass(frozen=True)
class Scorer:
    """An internal measure as the `scoring` of `GridSearchCV`. Higher is always better.

    measure: "silhouette", "calinski_harabasz", "dunn", "hubert_gamma" or "dbcv"; or
        "davies_bouldin" or "connectivity", which are negated.
    metric: the distance, as in `silhouette`.
    transformed: in a pipeline, measure the rows that reach its last step, and not those given.

    A clusterer with no `predict` is fitted afresh to the rows being scored. Rows called noise,
    −1, still count. One cluster, or one and a few stray rows, gets the worst score.

    >>> from sklearn.cluster import KMeans
    >>> from sklearn.model_selection import GridSearchCV
    >>> X = np.random.default_rng(0).normal(size=(90, 2)) + [[0, 0], [9, 0], [0, 9]] * 30
    >>> grid = {"n_clusters": [1, 2, 3, 4]}
    >>> GridSearchCV(KMeans(random_state=0), grid, scoring=Scorer()).fit(X).best_params_
    {'n_clusters': 3}
    """

    measure: str = "silhouette"
    metric: Metric = "euclidean"
    transformed: bool = True

    def __post_init__(self) -> None:
        # A search would turn these errors into a table of NaN.
        check_choice(self.measure, "measure", INTERNAL)
        if self.measure in _EUCLIDEAN_ONLY and self.metric != "euclidean":
            raise InputError(f"{self.measure} needs the Euclidean distance. Leave out the metric.")

    def __call__(self, estimator: BaseEstimator, X: MatrixLike, y: object = None) -> float:
        """The score of the fitted `estimator` on these rows. `y` is ignored."""
        rows = X
        while isinstance(estimator, Pipeline):
            rows = estimator[:-1].transform(rows) if len(estimator) > 1 else rows
            estimator = estimator[-1]
        predicts = isinstance(estimator, Predicting)
        labels = estimator.predict(rows) if predicts else clone(estimator).fit_predict(rows)
        codes = as_labels(labels).without_noise(-1).codes
        return self._score(as_space(rows if self.transformed else X, self.metric), codes)

    def _score(self, space: Space, codes: Ints) -> float:
        measure, sizes = MEASURES[self.measure], np.bincount(codes[codes >= 0])
        sign, worst = (1, float(measure.low)) if measure.better == "higher" else (-1, _WORST)
        if len(sizes) < 2 or sizes.max() == 1 or only_peels(sizes):
            return worst
        if self.measure == "silhouette":
            found = silhouette(space, codes, noise=-1)
            return found.coverage * found.mean - (1 - found.coverage)
        # DBCV charges for noise itself.
        codes = codes if self.measure == "dbcv" else _without_noise(space, codes)
        value = sign * getattr(indices(space, codes, noise=-1), self.measure)
        return float(np.nan_to_num(value, nan=worst, posinf=-_WORST, neginf=_WORST))


def _without_noise(space: Space, codes: Ints) -> Ints:
    """Each noise row joins the cluster of its nearest clustered row."""
    noise, clustered, codes = np.flatnonzero(codes < 0), np.flatnonzero(codes >= 0), codes.copy()
    step = 1 + _CELLS_PER_STEP // len(clustered)
    for start in range(0, len(noise), step):
        rows = noise[start : start + step]
        codes[rows] = codes[clustered[space.between(rows, clustered).argmin(axis=1)]]
    return codes
