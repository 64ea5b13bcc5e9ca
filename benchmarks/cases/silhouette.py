"""The exact silhouette. Every row's value is compared where the peer gives it."""

import time
from functools import partial

import numpy as np
import pandas as pd
from harness import Case, Timed, blobs, close, in_r

import clustervet as cv


def ours(X, labels, metric="euclidean"):
    return cv.silhouette(X, labels, metric=metric).values


def scikit_learn(X, labels, metric="euclidean"):
    from sklearn.metrics import silhouette_samples

    return silhouette_samples(X, labels, metric=metric)


def genieclust(X, labels):
    from genieclust.cluster_validity import silhouette_index

    return silhouette_index(X, labels)


def r_cluster(X, labels):
    call = "silhouette(as.integer(labels), dist(X))[, 3]"
    return in_r(call, setup="library(cluster)", X=X, labels=labels + 1)


def same(tolerance):
    return lambda a, b: close(tolerance)(np.mean(a) if np.ndim(b) == 0 else a, b)


def euclidean(rows, columns, k, target=1.0, note="", **shape):
    peers = {"scikit-learn": scikit_learn}
    # Both take minutes on wide tables, and R holds every distance.
    if rows**2 * columns < 1e10:
        peers["genieclust"] = genieclust
    if rows <= 1000:
        peers["R cluster"] = r_cluster
    pairs = rows**2 / 2
    work = [("flop32", 2 * pairs * columns), ("sqrt32", pairs)] if rows > 1000 else ()
    name = f"silhouette, {rows:,} × {columns:,}, k = {k:,}{note}"
    data = partial(blobs, rows, columns, k, **shape)
    return Case(name, data, ours, peers, target, same(1e-6), work)


def a_tenth_times_100(X, labels):
    """All rows would take minutes. The answer is the first rows', from the definition."""
    from scipy.spatial.distance import cdist
    from sklearn.metrics import silhouette_samples

    start = time.perf_counter()
    silhouette_samples(X[: len(X) // 10], labels[: len(X) // 10])
    seconds = 100 * (time.perf_counter() - start)
    sums = np.array([np.bincount(labels, cdist([row], X)[0]) for row in X[:500]])
    own, sizes = (np.arange(500), labels[:500]), np.bincount(labels)
    a = sums[own] / (sizes[labels[:500]] - 1)
    sums[own] = np.inf
    b = (sums / sizes).min(axis=1)
    return Timed(seconds, (b - a) / np.maximum(a, b))


def large(columns, k, target, note="", **shape):
    return Case(
        f"silhouette, 200,000 × {columns}, k = {k}{note}",
        partial(blobs, 200_000, columns, k, **shape),
        ours,
        {"scikit-learn (a tenth of the rows, times 100)": a_tenth_times_100},
        target,
        lambda mine, first: close(1e-6)(mine[: len(first)], first),
    )


def by_metric(name, data, metric, target=1.0, tolerance=1e-6):
    peers = {"scikit-learn": partial(scikit_learn, metric=metric)}
    mine = partial(ours, metric=metric)
    return Case(f"silhouette, {name}", data, mine, peers, target, same(tolerance))


def frame_of_float32():
    X, labels = blobs(10_000, 16, 8)
    return pd.DataFrame(X.astype("f4")), pd.Series(labels).map("cluster_{}".format)


def documents():
    from scipy import sparse

    X = sparse.random_array((10_000, 20_000), density=0.003, format="csr", rng=0)
    return sparse.csr_matrix(X), np.arange(10_000) % 20


def distance_matrix():
    from scipy.spatial.distance import cdist

    X, labels = blobs(10_000, 4, 8)
    return cdist(X, X), labels


def mixed_table():
    X, labels = blobs(5000, 13, 4, spread=5)
    X[:, 7:] = np.digitize(X[:, 7:], [-5, 0, 5])
    X[np.random.default_rng(0).random(X.shape) < 0.01] = np.nan
    return X, pd.DataFrame(X).astype(dict.fromkeys(range(7, 13), "category")), labels


def r_daisy(X, _, labels):
    setup = "library(cluster); table <- data.frame(X); table[8:13] <- lapply(table[8:13], factor)"
    call = 'silhouette(as.integer(labels), daisy(table, "gower"))[, 3]'
    return in_r(call, setup=setup.replace("factor", "\\(x) factor(x, 0:3)"), X=X, labels=labels + 1)


def nine_partitions():
    """Nearest-centre partitions that cut across each other, as k-means gives on weak groups."""
    from scipy.cluster.vq import kmeans2

    X, _ = blobs(20_000, 16, 5, spread=4)
    return X, [kmeans2(X, k, minit="++", rng=k)[1] for k in range(2, 11)]


def ours_nine(X, partitions):
    from clustervet.measures.silhouette import silhouettes

    return [result.values for result in silhouettes(X, partitions)]


CASES = [
    euclidean(20_000, 2, 8, 30),
    euclidean(20_000, 16, 8, 20),
    euclidean(20_000, 128, 8, 10),
    euclidean(10_000, 768, 8, 2.5),
    large(2, 12, 300, ", touching", spread=1.5),
    large(16, 20, 120),
    large(16, 20, 120, ", touching", spread=6),
    by_metric("20,000 × 16, Manhattan", partial(blobs, 20_000, 16, 8), "manhattan", 100),
    by_metric("20,000 × 16, cosine", partial(blobs, 20_000, 16, 8), "cosine", 100),
    Case(
        "silhouettes of nine partitions, 20,000 × 16",
        nine_partitions,
        ours_nine,
        {"scikit-learn": lambda X, partitions: [scikit_learn(X, each) for each in partitions]},
        100,
    ),
    Case(
        "silhouette, 5,000 × 13, Gower",
        mixed_table,
        lambda _, table, labels: ours(table, labels, "gower"),
        {"R daisy": r_daisy},
        10,
    ),
    euclidean(100, 2, 3),
    euclidean(100, 1536, 3),
    euclidean(10_000, 1536, 2),
    euclidean(10_000, 16, 1000),
    euclidean(10_000, 16, 30, note=", lopsided", lopsided=True),
    # scikit-learn computes in float32 here, so its own values are less exact.
    by_metric("10,000 × 16, float32 frame, text labels", frame_of_float32, "euclidean", 1, 1e-5),
    by_metric("10,000 × 20,000, sparse", documents, "euclidean"),
    by_metric("10,000 × 20,000, sparse, cosine", documents, "cosine"),
    by_metric("10,000 rows, precomputed", distance_matrix, "precomputed"),
    by_metric("10,000 × 16, Chebyshev", partial(blobs, 10_000, 16, 8), "chebyshev"),
]
