"""Hierarchies, their cophenetic correlation, and the consensus matrix."""

import numpy as np
from harness import Case, blobs

import clustervet as cv


def linkage_case(rows, columns, linkage):
    def with_fastcluster(X):
        import fastcluster

        return fastcluster.linkage(X, linkage)[:, 2]

    def with_vectors(X):
        import fastcluster

        return fastcluster.linkage_vector(X, linkage)[:, 2]

    peers = {"fastcluster": with_fastcluster} if rows <= 20_000 else {}
    if linkage in ("ward", "single"):
        peers["fastcluster, vectors"] = with_vectors
    return Case(
        f"hierarchy, {linkage}, {rows:,} × {columns}",
        lambda: (blobs(rows, columns, 8, spread=3.0)[0],),
        lambda X: cv.hierarchy(X, linkage=linkage).heights,
        peers,
    )


def cophenetic_case(rows, columns):
    def with_scipy(X):
        from scipy.cluster.hierarchy import cophenet, linkage
        from scipy.spatial.distance import pdist

        distances = pdist(X)
        return cophenet(linkage(distances, "ward"), distances)[0]

    return Case(
        f"hierarchy and cophenetic correlation, {rows:,} × {columns}",
        lambda: (blobs(rows, columns, 8, spread=3.0)[0],),
        lambda X: cv.hierarchy(X).cophenetic,
        {"SciPy": with_scipy},
    )


def consensus_case(rows, columns, k):
    def with_scikit_learn(X):
        from sklearn.cluster import KMeans

        rng, (drawn, members) = np.random.default_rng(0), np.zeros((2, 100, k, rows), np.float32)
        for sample in range(100):
            chosen = np.unique(rng.integers(rows, size=rows))
            labels = KMeans(k, n_init=10, random_state=0).fit_predict(X[chosen])
            drawn[sample, 0, chosen] = members[sample, labels, chosen] = 1
        drawn, members = drawn[:, 0], members.reshape(-1, rows)
        return (members.T @ members / (drawn.T @ drawn)).mean()

    return Case(
        f"consensus, {rows:,} × {columns}, k = {k}, 100 resamples, 10 starts",
        lambda: (blobs(rows, columns, k, spread=2.0)[0],),
        lambda X: cv.stability(X, k).consensus.mean(),
        {"scikit-learn": with_scikit_learn},
        agree=lambda ours, theirs: abs(ours - theirs) < 0.01,
    )


CASES = [
    *(
        linkage_case(rows, 10, linkage)
        for rows in (1_000, 10_000)
        for linkage in ("ward", "complete", "average", "single")
    ),
    linkage_case(5_000, 500, "ward"),
    linkage_case(50_000, 10, "ward"),
    linkage_case(50_000, 10, "single"),
    cophenetic_case(10_000, 10),
    consensus_case(1_000, 10, 5),
]
