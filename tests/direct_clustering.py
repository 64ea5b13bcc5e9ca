"""Plain definitions, and tables, for the tests of k-means, PAM, the gap statistic and stability."""

import numpy as np
from scipy.spatial.distance import cdist


def groups(rows=300, columns=2, k=3, *, apart=12.0, seed=0):
    """Unit Gaussian groups on a line in a random direction, sorted by group, and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) * k // rows
    direction = rng.normal(size=columns)
    centers = np.outer(np.arange(k), apart * direction / np.linalg.norm(direction))
    return centers[labels] + rng.normal(size=(rows, columns)), labels


def wss(X, labels):
    clusters = [np.asarray(X, float)[labels == label] for label in np.unique(labels)]
    return sum(len(rows) * (rows - rows[0]).var(axis=0).sum() for rows in clusters)


def same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


def best_transfer(X, labels):
    """The most that moving one row to another cluster would lower the WSS."""
    sizes = np.bincount(labels)
    squares = cdist(X, [X[labels == c].mean(axis=0) for c in range(len(sizes))], "sqeuclidean")
    rows = np.arange(len(X))
    saving = squares[rows, labels] * (sizes / np.maximum(sizes - 1, 1))[labels]
    price = squares * sizes / (sizes + 1)
    price[rows, labels] = np.inf
    return (saving - price.min(axis=1)).max()


def best_swap_cost(distances, medoids):
    """The least mean distance after swapping one medoid for any row."""
    kept = [
        distances[:, np.delete(medoids, m)].min(axis=1, initial=np.inf) for m in range(len(medoids))
    ]
    return min(np.minimum(distances, others[:, None]).mean(axis=0).min() for others in kept)
