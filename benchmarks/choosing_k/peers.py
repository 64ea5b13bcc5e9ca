"""The established methods. Each answers with labels, −1 for noise, or None where it fails.

They are untuned. A peer's library is imported only if its answer is not in the cache.
"""

import hashlib
import re
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import HDBSCAN, KMeans, SpectralClustering
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph

# The R methods are slow, so all peers see the first rows of larger (shuffled) generated tables.
MOST_ROWS = 1500
# The default of UMAP and of scanpy.
NEIGHBORS = 15


def answer(name, X, true_k, cache):
    """A search goes to 10, or just past the true k where that is larger."""
    k = true_k if name in TOLD_K else max(10, true_k + 2)
    # As float32, so that a change in the last digits of the features keeps the answers.
    digest = hashlib.sha256(X.astype(np.float32).tobytes()).hexdigest()[:16]
    path = cache / f"{digest}-{re.sub(r'[^A-Za-z]+', '_', name)}-{k}.npy"
    if not path.exists():
        try:
            with warnings.catch_warnings(action="ignore"):
                labels = (CHOOSING | TOLD_K)[name](X, k)
        except ValueError as error:
            labels = None
            print(f"{name} fails on {X.shape[0]} × {X.shape[1]}: {error}", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        np.save(path, np.array([] if labels is None else labels, np.int32))
    labels = np.load(path)
    return labels if len(labels) else None


def in_r(method, X, k_max):
    with tempfile.TemporaryDirectory() as folder:
        rows, labels = Path(folder, "rows.csv"), Path(folder, "labels.txt")
        np.savetxt(rows, X, delimiter=",")
        script = Path(__file__).with_name("peers.R")
        subprocess.run(["Rscript", script, method, rows, labels, str(k_max)], check=True)
        return [int(label) for label in labels.read_text().split()] or None


def hdbscan(X, _):
    """Clusters of at least 5% of the rows, which is right far more often than the defaults."""
    return _or_one(HDBSCAN(max(5, len(X) // 20), min_samples=5, copy=True).fit_predict(X))


def best_silhouette(X, k_max):
    ks, distances = range(2, min(k_max, len(np.unique(X, axis=0)) - 1) + 1), pairwise_distances(X)
    score = partial(silhouette_score, distances, metric="precomputed")
    return max((kmeans(X, k) for k in ks), key=score, default=None)


def leiden(X, _):
    """The best modularity in the graph of nearest neighbours."""
    import igraph
    import leidenalg

    edges = np.transpose(kneighbors_graph(X, NEIGHBORS).nonzero())
    graph = igraph.Graph(len(X), edges.tolist()).simplify()
    return leidenalg.find_partition(graph, leidenalg.ModularityVertexPartition, seed=0).membership


def umap_hdbscan(X, _):
    """In five dimensions, packed tight. A cluster has at least 10 rows, and 1% of them."""
    from umap import UMAP

    layout = UMAP(NEIGHBORS, 5, min_dist=0.0, random_state=0).fit_transform(X)
    return _or_one(HDBSCAN(max(10, len(X) // 100), copy=True).fit_predict(layout))


def evoc(X, _):
    """It measures angles, as befits embeddings, and needs four columns: zeros make them up."""
    from evoc import EVoC

    X = np.pad(X, [(0, 0), (0, max(4 - X.shape[1], 0))]).astype(np.float32)
    return _or_one(EVoC(random_state=0).fit_predict(X))


def kmeans(X, k):
    return KMeans(k, n_init=10, random_state=0).fit_predict(X)


def mixture(X, k):
    return GaussianMixture(k, covariance_type="tied", n_init=3, random_state=0).fit_predict(X)


def spectral(X, k):
    return SpectralClustering(k, affinity="nearest_neighbors", random_state=0).fit_predict(X)


def _or_one(labels):
    """Fewer than two clusters mean that there are no groups."""
    return labels if labels.max() > 0 else np.zeros(len(labels), int)


CHOOSING = {
    "clusGap": partial(in_r, "clusGap"),
    "mclust": partial(in_r, "mclust"),
    "prediction strength": partial(in_r, "strength"),
    "HDBSCAN": hdbscan,
    "best silhouette": best_silhouette,
    "Leiden": leiden,
    "UMAP + HDBSCAN": umap_hdbscan,
    "EVoC": evoc,
}
TOLD_K = {"k-means": kmeans, "shared-covariance mixture": mixture, "spectral": spectral}
