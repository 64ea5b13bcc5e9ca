"""The indices that follow neighbours, and so accept clusters of any shape."""

import numpy as np

from clustervet.compute.parallel import checkpoint, each, one_blas_thread
from clustervet.compute.progress import track
from clustervet.distances.neighbors import NeighborSearch, nearest_neighbors
from clustervet.distances.space import Space, as_space
from clustervet.measures.centroids import coordinates
from clustervet.measures.density_kernels import grow_tree, sum_inverse_powers
from clustervet.types import Floats, Ints

_NEIGHBORS = 10
_CELLS_PER_TASK = 1 << 18
_PRODUCTS_PER_CALL = 1 << 26


def connectivity(space: Space, codes: Ints) -> float:
    """Σ 1/j over every row's j-th neighbour, j ≤ 10, that is in another cluster."""
    count = min(_NEIGHBORS, len(codes) - 1)
    points = coordinates(space)
    neighbors = (
        _neighbors_in(space, count) if points is None else nearest_neighbors(points, count)[1]
    )
    strangers = np.count_nonzero(codes[neighbors] != codes[:, None], axis=0)
    return float(strangers @ (1 / np.arange(1, count + 1)))


def _neighbors_in(space: Space, count: int) -> Ints:
    everyone = np.arange(space.n)

    def nearest(rows: Ints) -> Ints:
        distances = space.between(rows, everyone)
        distances[np.arange(len(rows)), rows] = np.inf
        radius = np.partition(distances, count - 1)[:, count - 1, None]
        row, other = np.nonzero(distances <= radius)
        in_order = other[np.lexsort((distances[row, other], row))]
        starts = row.searchsorted(np.arange(len(rows)))
        return np.asarray(in_order[starts[:, None] + np.arange(count)])

    with one_blas_thread():
        return np.concatenate(each(nearest, _strips(space.n), label="Neighbours"))


def dbcv(X: Floats, codes: Ints, n_rows: int) -> float:
    """The size-weighted mean of (separation − sparseness) / the larger, over `n_rows`.

    A one-row cluster has no density, and counts as noise.
    """
    sizes = np.bincount(codes)
    members = np.split(codes.argsort(kind="stable"), sizes.cumsum()[:-1])
    members = [rows for rows in members if len(rows) > 1]
    if len(members) < 2:
        return float("nan")
    sparseness, inner_rows, inner_cores = np.empty(len(members)), [], []
    for cluster, rows in enumerate(track(members, "DBCV", len(members))):
        core = _core_distances(X[rows])
        # The tree has many ties. Taking the densest rows first frees it from the rows' order.
        by_density = core.argsort(kind="stable")
        rows, core = rows[by_density], core[by_density]
        first, second, lengths = _prim_tree(X[rows], core)
        # The tree's leaves are the cluster's fringe, and are ignored where anything else is left.
        inner = np.bincount(np.concatenate([first, second])) > 1
        inner_lengths = lengths[inner[first] & inner[second]]
        sparseness[cluster] = (inner_lengths if len(inner_lengths) else lengths).max()
        inner |= not inner.any()
        inner_rows.append(rows[inner])
        inner_cores.append(core[inner])
    counts = np.array([len(rows) for rows in inner_rows])
    separation = _separation(X[np.concatenate(inner_rows)], np.concatenate(inner_cores), counts)
    larger = np.maximum(separation, sparseness)
    validity = (separation - sparseness) / np.where(larger > 0, larger, 1)
    return float(validity @ sizes[sizes > 1]) / n_rows


def _core_distances(points: Floats) -> Floats:
    """(mean of distance^−d over the other rows)^(−1/d). Duplicates add nothing to the sum."""
    (n, columns), space = points.shape, as_space(points)
    everyone = np.arange(n)

    def core(rows: Ints) -> Floats:
        distances = space.between(rows, everyone)
        nearest, sums = (
            distances.min(axis=1, where=distances > 0, initial=np.inf),
            np.empty(len(rows)),
        )
        # Relative to the nearest row, powers of hundreds neither overflow nor all vanish.
        sum_inverse_powers(distances, nearest, columns, sums)
        return np.where(sums > 0, nearest * (np.maximum(sums, 1) / (n - 1)) ** (-1 / columns), 0)

    with one_blas_thread():
        return np.concatenate(each(core, _strips(n)))


def _prim_tree(points: Floats, core: Floats) -> tuple[Ints, Ints, Floats]:
    """The ends and lengths of the edges of a minimum spanning tree, grown from the first row."""
    n, floors, newest = len(points), core**2, 0
    outside, costs, links = np.arange(1, n), np.full(n, np.inf), np.zeros(n, np.int64)
    steps = max(_PRODUCTS_PER_CALL // points.size, 1)
    for start in range(0, n - 1, steps):
        checkpoint()
        count = min(steps, n - 1 - start)
        newest = grow_tree(points, floors, newest, outside[start:], count, costs, links)
    return np.arange(1, n), links[1:], np.sqrt(costs[1:])


def _separation(points: Floats, core: Floats, counts: Ints) -> Floats:
    """Each cluster's least mutual reachability to any other. Rows come cluster by cluster."""
    groups = np.repeat(np.arange(len(counts)), counts)
    costs, _ = NeighborSearch(points, 1).cheapest(1, np.arange(len(points)), groups, floors=core**2)
    return np.sqrt(np.minimum.reduceat(costs[:, 0], counts.cumsum() - counts))


def _strips(n: int) -> list[Ints]:
    height = max(_CELLS_PER_TASK // n, 16)
    return [np.arange(start, min(start + height, n)) for start in range(0, n, height)]
