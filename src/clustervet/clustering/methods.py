"""The clustering methods that go by name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clustervet.clustering import pam
from clustervet.clustering.checks import check_row_limit
from clustervet.clustering.clusterer import Clusterer, Fitted
from clustervet.clustering.fitting import draw_chances, fit_partitions, nearest_centers
from clustervet.clustering.gaussian_mixture import fit_gaussians
from clustervet.clustering.hierarchy import hierarchy
from clustervet.clustering.kmeans import kmeans
from clustervet.clustering.linkages import LINKAGES, check_size, row_limit
from clustervet.distances.space import Space, as_space, metric_name
from clustervet.errors import InputError
from clustervet.types import Array, Floats, Ints, Seed

_DISTANCES_AT_ONCE = 2**22
_MIXTURE_COLUMNS = 500


class KMeans(Clusterer):
    runs_on_threads = True

    def fit(self, data: Floats, k: Any, rng: np.random.Generator) -> Fitted:
        (fit,) = fit_partitions(data, [k], draw_chances(rng, self.n_init, k))
        (used,) = fit.sizes.nonzero()
        return Fitted(fit.labels, lambda rows: used[nearest_centers(rows, fit.centers[used])])

    def labels(self, X: Any, k: int | None = None, rng: Seed = 0) -> Ints:
        rows = self.data(X)
        return kmeans(rows, self.checked_k(k, len(rows)) or 1, n_init=self.n_init, rng=rng).labels


class OnDistances(Clusterer):
    """A method that needs only the distances between rows."""

    takes_metric = True

    def data(self, X: Any) -> Space:
        space = as_space(X, self.metric)
        check_row_limit(self.name, space.n, self.max_rows)
        return space

    def count(self, data: Space) -> int:
        return data.n

    def take(self, data: Space, rows: Ints) -> Space:
        return data.take(rows)


class Pam(OnDistances):
    max_rows = pam.MAX_ROWS
    runs_on_threads = True

    def fit(self, data: Space, k: Any, rng: np.random.Generator) -> Fitted:
        fit = pam.pam(data, k, rng=rng)
        return Fitted(fit.labels, lambda rows: _nearest_rows(rows, data.take(fit.medoids)))


class Agglomerative(OnDistances):
    """The linkage of its `name`. Like the other methods, it never parts equal rows."""

    @property
    def max_rows(self) -> int:
        return row_limit(self.name, metric_name(self.metric))

    def data(self, X: Any) -> Space:
        space = as_space(X, self.metric)
        check_size(space, self.name)
        return space

    def fit(self, data: Space, k: Any, rng: np.random.Generator) -> Fitted:
        (labels,) = self.sweep(data, [k], rng)
        return Fitted(labels, lambda rows: labels[_nearest_rows(rows, data)])

    def sweep(self, data: Any, ks: Sequence[int], rng: np.random.Generator) -> list[Array]:
        tree = hierarchy(data, linkage=self.name)
        return [tree.cut(min(k, tree.k_at(0))) for k in ks]


def _nearest_rows(rows: Space, targets: Space) -> Ints:
    step = max(1, _DISTANCES_AT_ONCE // targets.n)
    parts = (rows.take(slice(top, top + step)) for top in range(0, rows.n, step))
    return np.concatenate([part.distances(targets).argmin(axis=1) for part in parts])


class Mixture(Clusterer):
    runs_on_threads = True

    def fit(self, data: Floats, k: Any, rng: np.random.Generator) -> Fitted:
        if data.shape[1] > _MIXTURE_COLUMNS:
            raise InputError(
                f"The gmm method takes at most {_MIXTURE_COLUMNS} columns, since its work grows "
                f"with their cube, and there are {data.shape[1]:,}. Use kmeans, or fewer columns."
            )
        if k == 1:
            return Fitted(np.zeros(len(data), np.int64))
        rule = fit_gaussians(data, k, rng)
        return Fitted(rule.assign(data), rule.assign, rule)


class Hdbscan(Clusterer):
    max_rows = 50_000

    @property
    def takes_k(self) -> bool:
        return False

    def fit(self, data: Floats, k: Any, rng: np.random.Generator) -> Fitted:
        from sklearn.cluster import HDBSCAN

        if len(data) < 5:
            return Fitted(np.full(len(data), -1))
        model = HDBSCAN(min_cluster_size=max(5, len(data) // 20), min_samples=5, copy=True)
        return Fitted(model.fit_predict(data))


METHODS: dict[str, type[Clusterer]] = {
    "kmeans": KMeans,
    "pam": Pam,
    **dict.fromkeys(LINKAGES, Agglomerative),
    "gmm": Mixture,
    "hdbscan": Hdbscan,
}
