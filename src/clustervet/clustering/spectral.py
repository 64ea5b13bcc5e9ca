"""The graph of rows that share neighbours, and its slowest modes, in which groups are points."""

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Floats

# Every row gets this share of the usual degree more, so that no mode is spent on a few loners.
_EVENING = 0.05
_MOST_DENSE_ROWS = 300


def slowest_modes(X: Floats, neighbors: int, count: int) -> Floats:
    """The leading `count` eigenvectors of the normalised graph, as columns.

    A link between neighbours weighs the Jaccard similarity of their neighbourhoods.
    """
    from scipy import sparse
    from scipy.sparse.linalg import eigsh

    n = len(X)
    near = np.column_stack([np.arange(n), nearest_neighbors(X, neighbors)[1]])
    links = sparse.csr_array((np.ones(near.size), near.ravel(), np.arange(n + 1) * (neighbors + 1)))
    links.resize(n, n)
    graph = sparse.csr_array((links @ links.T) * ((links + links.T) > 0))
    graph.data /= 2 * (neighbors + 1) - graph.data
    graph.setdiag(0)
    degrees = graph.sum(axis=1)
    scales = sparse.diags_array((degrees + _EVENING * degrees.mean()) ** -0.5)
    graph = scales @ graph @ scales
    if n <= max(_MOST_DENSE_ROWS, 3 * count):
        modes = np.linalg.eigh(graph.toarray())[1][:, -count:]
    else:
        modes = eigsh(graph, count, which="LA", tol=1e-3, v0=np.cos(np.arange(n)))[1]
    return np.asarray(modes[:, ::-1])


def directions(X: Floats) -> Floats:
    """The rows at length 1."""
    return np.ascontiguousarray(X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-300))
