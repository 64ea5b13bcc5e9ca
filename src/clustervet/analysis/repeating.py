"""Stability: the method that made the clusters, repeated on resampled rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.grouping import Grouping
from clustervet.clustering.clusterer import Clusterer, Fitted
from clustervet.clustering.methods import Agglomerative
from clustervet.compute.parallel import one_blas_thread
from clustervet.distances.space import Space, as_space
from clustervet.marks import STABLE_JACCARD
from clustervet.measures.stability import Stability, stability
from clustervet.selection.components import MOST_NARROW, Components
from clustervet.selection.partition import Repeated
from clustervet.selection.proposals import same_clusters
from clustervet.selection.sample import sample_of_each
from clustervet.types import Array, Floats, Ints

# The most rows, and the resamples. k-means refits in a fraction of the others' time.
_EFFORT = {
    "kmeans": (10_000, 50),
    "valleys": (1_500, 10),
    "vote": (2_000, 10),
    "bells": (2_000, 10),
}
_USUAL_EFFORT = 2_000, 20
# A resample must keep rows enough of the smallest cluster for the method to find it.
_FEWEST_OF_EACH = 60
# Among more groups, some valley is always thin.
_FEW_GROUPS = 8
# So many groups make each refit slow, and this many rows of each show whether it comes back.
_ROWS_PER_GROUP = 200


@dataclass(frozen=True, eq=False)
class SharedTrees(Clusterer):
    """A linkage on rows given by their positions, which grows one tree for all the `ks`.

    Its resamples are the same for every k, so each is clustered only the first time.
    """

    linkage: Clusterer
    space: Space
    ks: list[int]
    _cuts: dict[bytes, list[Array]] = field(default_factory=dict)

    runs_on_threads = Agglomerative.runs_on_threads

    @classmethod
    def of(cls, geometry: Geometry, groupings: Iterable[Grouping]) -> dict[str, Self]:
        shared: dict[str, Self] = {}
        for each in groupings:
            if each.tree is not None and each.clusterer is not None:
                space = as_space(geometry.space, geometry.metric)
                new = cls(each.method, "euclidean", 1, each.clusterer, space, [])
                shared.setdefault(each.method, new).ks.append(each.k)
        return shared

    def data(self, X: Ints) -> Ints:
        return X

    def fit(self, data: Ints, k: int | None, rng: np.random.Generator) -> Fitted:
        if k not in self.ks:
            return self.linkage.fit(self.space.take(data), k, rng)
        if (key := data.tobytes()) not in self._cuts:
            self._cuts[key] = self.linkage.sweep(self.space.take(data), self.ks, rng)
        return Fitted(self._cuts[key][self.ks.index(k)])


def stability_of(
    geometry: Geometry, grouping: Grouping, clusterer: Clusterer, thin: bool
) -> Stability:
    """Where valleys are clear, a quicker method that finds the same clusters stands in."""
    labels, route = np.asarray(grouping.clusters), grouping.route
    k, methods = int(labels.max()) + 1, [clusterer]
    if route is not None:
        clear = route == "valleys" and (k > _FEW_GROUPS or not thin)
        methods = [clusterer, Repeated("cells", "euclidean", 1)] if clear else []
        methods.append(Repeated(route, "euclidean", 1))
    for method in methods:
        most, resamples = _EFFORT.get(method.name, _USUAL_EFFORT)
        if route is not None and k > _FEW_GROUPS and not geometry.exact:
            most, resamples = min(most, _ROWS_PER_GROUP * k), min(resamples, _USUAL_EFFORT[1])
        rng = np.random.default_rng(geometry.seed)
        rows = sample_of_each(labels, len(labels) if geometry.exact else most, rng, _FEWEST_OF_EACH)
        data: Any = rows
        if not isinstance(method, SharedTrees):
            data = geometry.space.take(rows) if method.takes_metric else geometry.points[rows]
        if route is not None:
            data = _reduced(
                geometry.blurred(data) if method.name == "valleys" else data, k, method.name
            )
        last = method is methods[-1]
        if last or same_clusters(labels[rows], method.labels(data, k, rng)):
            found = stability(
                data,
                labels=grouping.labels[rows],
                noise=-1,
                clusterer=method,
                n_resamples=resamples,
                rng=geometry.seed,
            )
            # A stand-in may waver where the search would not, and few groups are quick to check.
            if last or k > _FEW_GROUPS or found.jaccard.min() >= STABLE_JACCARD:
                break
    return found


def _reduced(X: Floats, k: int, method: str) -> Floats:
    """Many columns are reduced once, not in each resample. Ties must stay, to be smoothed."""
    if X.shape[1] <= 4 * MOST_NARROW:
        return X
    with one_blas_thread():
        components = Components.of(X, max(MOST_NARROW + 1, k + 1))
    return X if method == "valleys" and components.coarseness > 0.1 else components.scores
