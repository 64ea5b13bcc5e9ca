"""Stability: the method that made the clusters, repeated on resampled rows."""

from typing import Any

import numpy as np

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.grouping import Grouping
from clustervet.clustering.clusterer import Clusterer
from clustervet.compute.parallel import one_blas_thread
from clustervet.measures.stability import Stability, stability
from clustervet.selection.components import MOST_NARROW, Components
from clustervet.selection.partition import Repeated
from clustervet.selection.proposals import same_clusters
from clustervet.selection.sample import sample_of_each
from clustervet.types import Floats, Ints

# The most rows, and the resamples. k-means refits in a fraction of the others' time.
_EFFORT = {"kmeans": (10_000, 50), "valleys": (1_500, 10), "vote": (2_000, 10)}
_USUAL_EFFORT = 2_000, 20


def stability_of(
    geometry: Geometry, grouping: Grouping, clusterer: Clusterer, thin: bool
) -> Stability:
    """k-means stands in for the search where it finds the same clusters, and valleys are clear."""
    labels = np.asarray(grouping.clusters)

    def rows_for(method: str) -> Ints:
        most = len(labels) if geometry.exact else _EFFORT.get(method, _USUAL_EFFORT)[0]
        return sample_of_each(labels, most, np.random.default_rng(geometry.seed))

    rows = rows_for(clusterer.name)
    data: Any = geometry.space.take(rows) if clusterer.takes_metric else geometry.points[rows]
    route, k = grouping.route, int(labels.max()) + 1
    clear = route == "valleys" and not thin
    if route and not (
        clear and same_clusters(labels[rows], clusterer.labels(data, k, geometry.seed))
    ):
        clusterer, rows = Repeated(route, "euclidean", 1), rows_for(route)
        data = _reduced(geometry.blurred(geometry.points[rows]), k, route)
    resamples = _EFFORT.get(clusterer.name, _USUAL_EFFORT)[1]
    return stability(
        data, labels=labels[rows], clusterer=clusterer, n_resamples=resamples, rng=geometry.seed
    )


def _reduced(X: Floats, k: int, route: str) -> Floats:
    """Many columns are reduced once, not in each resample. Ties must stay, to be smoothed."""
    if X.shape[1] <= 4 * MOST_NARROW:
        return X
    with one_blas_thread():
        components = Components.of(X, max(MOST_NARROW + 1, k + 1))
    return X if route == "valleys" and components.coarseness > 0.1 else components.scores
