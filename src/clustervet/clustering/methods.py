"""The clustering methods that go by name."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from clustervet.clustering import pam
from clustervet.clustering.checks import check_row_limit
from clustervet.clustering.clusterer import Clusterer, Fitted
from clustervet.clustering.fitting import draw_chances, fit_partitions, nearest_centers
from clustervet.clustering.kmeans import kmeans
from clustervet.clustering.rules import Gaussians
from clustervet.compute.parallel import one_blas_thread
from clustervet.distances.space import Space, as_space
from clustervet.errors import InputError
from clustervet.types import Array, Floats, Ints, Seed
from clustervet.validation import as_matrix

_MIXTURE_STARTS = 3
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


class Pam(Clusterer):
    max_rows = pam.MAX_ROWS
    takes_metric = True
    runs_on_threads = True

    def data(self, X: Any) -> Space:
        space = as_space(X, self.metric)
        check_row_limit(self.name, space.n, self.max_rows)
        return space

    def count(self, data: Space) -> int:
        return data.n

    def take(self, data: Space, rows: Ints) -> Space:
        return data.take(rows)

    def fit(self, data: Space, k: Any, rng: np.random.Generator) -> Fitted:
        fit = pam.pam(data, k, rng=rng)
        return Fitted(
            fit.labels, lambda rows: rows.distances(data.take(fit.medoids)).argmin(axis=1)
        )


class Ward(Clusterer):
    max_rows = 20_000

    def fit(self, data: Floats, k: Any, rng: np.random.Generator) -> Fitted:
        return Fitted(self.sweep(data, [k], rng)[0])

    def sweep(self, data: Floats, ks: Sequence[int], rng: np.random.Generator) -> list[Array]:
        if len(data) == 1:
            return [np.zeros(1, np.int64) for _ in ks]
        linkage = ward_linkage(data)
        return [cut_linkage(linkage, k) for k in ks]


def ward_linkage(X: Any) -> Floats:
    """Ward's tree over all rows, as SciPy's linkage matrix."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import pdist

    rows = as_matrix(X)
    check_row_limit("ward", len(rows), Ward.max_rows)
    return np.asarray(linkage(pdist(rows), "ward"))


def cut_linkage(linkage: Floats, k: int) -> Ints:
    """The labels left by undoing the last k − 1 merges, except merges of equal rows."""
    from scipy.cluster.hierarchy import fcluster

    # Cut by the order of the merges: tied heights would give fewer than k clusters.
    ranked = linkage.copy()
    ranked[:, 2] = np.arange(1, len(linkage) + 1) * (linkage[:, 2] > 0)
    return np.asarray(fcluster(ranked, len(linkage) + 1.5 - k, "distance") - 1, np.int64)


class Mixture(Clusterer):
    def fit(self, data: Floats, k: Any, rng: np.random.Generator) -> Fitted:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        if data.shape[1] > _MIXTURE_COLUMNS:
            raise InputError(
                f"The gmm method takes at most {_MIXTURE_COLUMNS} columns, since its work grows "
                f"with their cube, and there are {data.shape[1]:,}. Use kmeans, or fewer columns."
            )
        if k == 1:
            return Fitted(np.zeros(len(data), np.int64))
        # The floor that scikit-learn puts under variances is absolute, so the units must not be.
        middle, unit = data.mean(axis=0), np.sqrt(data.var(axis=0).mean()) or 1
        model = GaussianMixture(k, n_init=_MIXTURE_STARTS, random_state=int(rng.integers(2**31)))
        quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with quiet, one_blas_thread():
            labels = model.fit_predict((data - middle) / unit)
        roots = model.precisions_cholesky_
        offsets = np.log(model.weights_) + np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        rule = Gaussians(middle + unit * model.means_, roots / unit, offsets)
        return Fitted(labels, rule.assign, rule)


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
    "ward": Ward,
    "gmm": Mixture,
    "hdbscan": Hdbscan,
}
