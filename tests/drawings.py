"""Every plot, ready to draw, for any number of clusters and rows and any length of name."""

from functools import cache, partial

import numpy as np
from scipy.cluster import hierarchy

from clustervet import plots

LONG = "Clientèle à $5^{ ou $10 très fidèle depuis longtemps n° %02d"


@cache
def drawings(k, n, pattern):
    rng = np.random.default_rng(k)
    codes = rng.choice(k, n, p=rng.dirichlet(np.ones(k)))
    codes[:k] = range(k)
    width = 2 if k == 2 else 5
    centers = 5 * rng.normal(size=(k, width))
    X = centers[codes] + rng.normal(size=(n, width))
    names = np.array([pattern % i for i in range(k)], dtype=object)
    columns = [pattern % j for j in range(width)]
    ks = np.arange(1, k + 5)
    wss = 5000 / np.minimum(ks, k) ** 1.5 / ks**0.3
    tree = hierarchy.linkage(X[:500], "ward")
    cuts = [hierarchy.fcluster(tree, j, "maxclust") for j in ks]
    counts = rng.integers(n // k, size=(k, k))
    depth, shares = rng.random((k, k)), rng.random(k)
    return {
        "clusters": partial(plots.clusters, X, names[codes], columns=columns, centers=centers),
        "shuffled": partial(plots.shuffled, X, rng.permuted(X, axis=0), columns=columns),
        "silhouette": partial(plots.silhouette, 1 - 1.4 * rng.beta(3, 5, n), names[codes]),
        "curve": partial(plots.curve, ks, 1 / ks, name="support", k=k, alternatives=[1]),
        "elbow": partial(plots.elbow, wss, k=k),
        "gap": partial(plots.gap, -np.log(wss * ks), 0.1 / ks, k=k, reference="permutation"),
        "log_wss": partial(plots.log_wss, wss, np.log(wss[0] / ks), k=k),
        "contingency": partial(
            plots.contingency, counts, names, names, entropy=shares, purity=shares
        ),
        "profiles": partial(plots.profiles, centers / 5, names, columns),
        "stability": partial(plots.stability, shares, names),
        "separation": partial(plots.separation, depth, depth > 0.3, names, name="depth"),
        "splits": partial(plots.splits, cuts, k=k),
        "dendrogram": partial(plots.dendrogram, tree, labels=cuts[k - 1]),
        "heat_map": partial(plots.heat_map, X, names[codes], columns=columns),
        "consensus": partial(plots.consensus, codes[:300, None] == codes[:300], names[codes[:300]]),
        "measures": partial(plots.measures, columns, 10.0 ** np.arange(width)),
        "ranking": partial(plots.ranking, names, shares - 0.2, measure="silhouette"),
        "sizes": partial(plots.sizes, np.bincount(codes), names),
    }
