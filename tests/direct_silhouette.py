"""The silhouette straight from its definition, in float64, and data to try it on."""

from types import SimpleNamespace

import numpy as np
from scipy.spatial.distance import cdist


def direct_silhouette(X, labels, metric="euclidean"):
    distances = np.array(X, float) if metric == "precomputed" else cdist(X, X, metric)
    np.fill_diagonal(distances, 0)
    names, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.column_stack([distances[:, codes == c].sum(axis=1) for c in range(len(names))])
    rows = np.arange(len(codes))
    a = sums[rows, codes] / np.maximum(sizes[codes] - 1, 1)
    means = sums / sizes
    means[rows, codes] = np.inf
    b = means.min(axis=1)
    defined = (sizes[codes] > 1) & (np.maximum(a, b) > 0)
    values = np.divide(b - a, np.maximum(a, b), out=np.zeros(len(a)), where=defined)
    return SimpleNamespace(values=values, a=a, b=b, neighbor=names[means.argmin(axis=1)])


def groups(rows, columns, k, seed=0, apart=3.0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(rows) % k)
    return rng.normal(size=(rows, columns)) + rng.normal(0, apart, (k, columns))[labels], labels
