"""External measures, internal indices, neighbour search and the scikit-learn interface."""

import numpy as np
import pandas as pd
from harness import Case, blobs, close, in_r

import clustervet as cv


def label_pair(rows, k, convert=np.asarray):
    """Classes that equal the clusters in seven rows of ten."""
    rng = np.random.default_rng(0)
    labels = rng.integers(k, size=rows)
    truth = np.where(rng.random(rows) < 0.7, labels, rng.integers(k, size=rows))
    return convert(labels), convert(truth)


def as_text(labels):
    return pd.Series(np.array([f"cluster_{code}" for code in range(labels.max() + 1)])[labels])


def counting_measures(labels, truth):
    result = cv.agreement(labels, truth=truth)
    _ = result.entropy, result.purity, result.rand, result.jaccard
    return result.adjusted_rand


def ours(*names):
    return lambda *data: [getattr(cv.metrics, name)(*data) for name in names]


def scikit_learn(*names):
    def score(*data):
        from sklearn import metrics

        return [getattr(metrics, name)(*data) for name in names]

    return score


def genieclust(name):
    def score(*data):
        from genieclust import cluster_validity, compare_partitions

        return getattr(cluster_validity if "index" in name else compare_partitions, name)(*data)

    return score


def three_indices(X, labels):
    result = cv.indices(X, labels)
    return result.calinski_harabasz, result.dunn, result.hubert_gamma


def fpc_indices(X, labels):
    stats = "cluster.stats(dist(X), labels + 1, silhouette = FALSE, wgap = FALSE, sepindex = FALSE)"
    figures = f'unname(unlist({stats}[c("ch", "dunn", "pearsongamma")]))'
    return in_r(figures, setup="library(fpc)", X=X, labels=labels)


def our_neighbors(X, _):
    from clustervet.distances.neighbors import nearest_neighbors

    return nearest_neighbors(X, 10)[0]


def scikit_learn_neighbors(X, _):
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=10, n_jobs=-1).fit(X).kneighbors()[0]


def intelex_neighbors(X, _):
    from sklearnex.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[0]


def relatively_close(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-6, atol=0)


RAND = {"scikit-learn": scikit_learn("adjusted_rand_score")}
NEIGHBORS = {"scikit-learn": scikit_learn_neighbors, "intelex": intelex_neighbors}


def scoring(name, data, score, *, also=None):
    peers = {"scikit-learn": scikit_learn(score)} | (
        {"genieclust": genieclust(also)} if also else {}
    )
    return Case(name, data, ours(score), peers, agree=relatively_close)


CASES = [
    Case(
        "entropy, purity and pair counts, 10 million integer labels",
        lambda: label_pair(10_000_000, 10),
        counting_measures,
        RAND,
        target=30,
        agree=close(1e-9),
        work=("bytes", 160e6),
    ),
    Case(
        "the same, beside genieclust's adjusted Rand",
        lambda: label_pair(10_000_000, 10),
        counting_measures,
        {"genieclust": genieclust("adjusted_rand_score")},
    ),
    Case(
        "entropy, purity and pair counts, 1 million text labels",
        lambda: label_pair(1_000_000, 10, as_text),
        counting_measures,
        RAND,
    ),
    scoring(
        "adjusted Rand, 1 million rows, 1,000 clusters",
        lambda: label_pair(1_000_000, 1000),
        "adjusted_rand_score",
        also="adjusted_rand_score",
    ),
    scoring(
        "adjusted Rand, 100 rows",
        lambda: label_pair(100, 3),
        "adjusted_rand_score",
        also="adjusted_rand_score",
    ),
    scoring(
        "AMI, 100,000 rows, 100 clusters",
        lambda: label_pair(100_000, 100),
        "adjusted_mutual_info_score",
        also="adjusted_mi_score",
    ),
    scoring(
        "Calinski–Harabasz, 1,000,000 × 16",
        lambda: blobs(1_000_000, 16, 8),
        "calinski_harabasz_score",
        also="calinski_harabasz_index",
    ),
    scoring(
        "Calinski–Harabasz, 100 × 4",
        lambda: blobs(100, 4, 3),
        "calinski_harabasz_score",
        also="calinski_harabasz_index",
    ),
    scoring(
        "Davies–Bouldin, 10,000 × 1,536, 1,000 clusters",
        lambda: blobs(10_000, 1536, 1000),
        "davies_bouldin_score",
    ),
    Case(
        "Calinski–Harabasz, Dunn and Γ, 5,000 × 16",
        lambda: blobs(5000, 16, 8),
        three_indices,
        {"fpc": fpc_indices},
        agree=relatively_close,
    ),
    Case(
        "10 nearest neighbours, 200,000 × 2", lambda: blobs(200_000, 2, 8), our_neighbors, NEIGHBORS
    ),
    Case(
        "10 nearest neighbours, 10,000 × 768",
        lambda: blobs(10_000, 768, 8),
        our_neighbors,
        NEIGHBORS,
    ),
]
