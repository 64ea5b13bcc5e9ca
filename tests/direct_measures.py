"""The measures straight from their definitions, on full distance matrices."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist


def groups(rng, rows, columns, k, spread=4.0):
    labels = rng.integers(k, size=rows)
    labels[: 2 * k] = np.arange(2 * k) // 2
    return rng.normal(size=(rows, columns)) + spread * rng.normal(size=(k, columns))[labels], labels


def pairs(labels, truth):
    """f11, f10, f01 and f00."""
    both = combinations(zip(labels, truth, strict=True), 2)
    kinds = [(a[1] == b[1], a[0] == b[0]) for a, b in both]
    return tuple(kinds.count(kind) for kind in [(1, 1), (1, 0), (0, 1), (0, 0)])


def neighbors(D, k):
    apart = D + np.diag(np.full(len(D), np.inf))
    return np.argsort(apart, axis=1, kind="stable")[:, :k]


def spanning_tree(D, core):
    """Kruskal's method on mutual reachability, with ties going to the nearer pair."""
    first, second = np.triu_indices(len(D), 1)
    reach = np.maximum(D[first, second], np.maximum(core[first], core[second]))
    group, edges = np.arange(len(D)), []
    for at in np.lexsort((D[first, second], reach)):
        if group[first[at]] != group[second[at]]:
            group[group == group[first[at]]] = group[second[at]]
            edges.append((first[at], second[at], reach[at]))
    return edges


def prim_tree(D, core):
    """Prim's method on mutual reachability, from the densest row, with ties to the first found."""
    reach = np.maximum(D, np.maximum.outer(core, core))
    first, *outside = np.argsort(core, kind="stable")
    inside, edges = [first], []
    while outside:
        between = reach[np.ix_(outside, inside)]
        new, old = np.unravel_index(between.argmin(), between.shape)
        edges.append((inside[old], outside[new], between[new, old]))
        inside.append(outside.pop(new))
    return edges


def dunn_and_gamma(D, labels):
    upper = np.triu_indices(len(D), 1)
    distances, apart = D[upper], (labels[:, None] != labels)[upper]
    return distances[apart].min() / distances[~apart].max(), np.corrcoef(distances, apart)[0, 1]


def connectivity(D, labels):
    nearest = neighbors(D, min(10, len(D) - 1))
    return sum(
        1 / place
        for row, others in enumerate(nearest)
        for place, other in enumerate(others, 1)
        if labels[other] != labels[row]
    )


def dbcv(X, labels):
    """Label −1 is noise."""
    D, d = cdist(X, X), X.shape[1]
    core, inner, sparseness = np.zeros(len(X)), {}, {}
    for label in set(labels) - {-1}:
        rows = np.flatnonzero(labels == label)
        if len(rows) < 2:
            continue
        for row in rows:
            logs = [-d * np.log(D[row, other]) for other in rows if D[row, other] > 0]
            if logs:
                core[row] = np.exp(-(np.logaddexp.reduce(logs) - np.log(len(rows) - 1)) / d)
        edges = prim_tree(D[np.ix_(rows, rows)], core[rows])
        degree = np.bincount([end for edge in edges for end in edge[:2]])
        inside = [length for a, b, length in edges if degree[a] > 1 and degree[b] > 1]
        sparseness[label] = max(inside or [length for *_, length in edges])
        inner[label] = rows[degree > 1] if degree.max() > 1 else rows
    reach = np.maximum(D, np.maximum.outer(core, core))
    total = 0.0
    for label, rows in inner.items():
        gap = min(reach[np.ix_(rows, inner[other])].min() for other in inner if other != label)
        total += np.mean(labels == label) * (gap - sparseness[label]) / max(gap, sparseness[label])
    return total
