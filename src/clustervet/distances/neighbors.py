"""Exact nearest neighbours by Euclidean distance, in memory linear in the rows."""

import numpy as np

from clustervet.compute.parallel import each
from clustervet.distances.neighbors_panels import Panels
from clustervet.distances.neighbors_tree import Tree
from clustervet.errors import InputError
from clustervet.types import Floats, Ints

_TRIAL_QUERIES = 32
# Opening a node of the tree takes about as long as screening this many rows.
_ROWS_PER_NODE = 120
# Beyond these a tree costs more to build than it is likely to save.
_MOST_TREE_COLUMNS = 64
_FEWEST_TREE_QUERIES = 2048
# Panels compare groups as float32.
_MOST_PANEL_ROWS = 1 << 24
_PRODUCTS_PER_TASK = 1 << 32


class NeighborSearch:
    """Searches among `points`, by a tree if a trial shows that it prunes well, else by panels.

    `k` is about how many rows each query will want, and `n_queries` how many will come, if not one
    per row. `order` is the order in which the rows are best searched for.
    """

    def __init__(self, points: Floats, k: int, *, n_queries: int | None = None) -> None:
        self.points = points
        self._index = _best_index(points, k, n_queries or len(points))
        self.order = self._index.order

    def cheapest(
        self,
        k: int,
        rows: Ints,
        groups: Ints,
        *,
        floors: Floats | None = None,
        limits: Floats | None = None,
        tie: float = 0.0,
        label: str | None = None,
    ) -> tuple[Floats, Ints]:
        """For each of `rows`, the costs and positions of the k cheapest rows of other groups.

        A pair costs max(d², both `floors`) + `tie`·d². Only the best of each group is sure to be
        found: a row's search may stop at its group's entry in `limits`, or at what the row before
        it found for that group. Places left open hold −1 and the cost at which it stopped.
        """
        floors = np.zeros(len(self.points)) if floors is None else floors
        search = self._index.searcher(groups, floors, tie)
        costs, found = _open_places(len(rows), k)
        if limits is not None:
            costs[:] = limits[groups[rows], None]

        def run(part: slice) -> None:
            some = rows[part]
            search(self.points[some], groups[some], floors[some], costs[part], found[part])

        each(run, self._tasks(len(rows)), label=label)
        return costs, found

    def around(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        """The squared distances and positions of the k rows nearest to each new point."""
        n = len(self.points)
        search = self._index.searcher(np.zeros(n, np.int64), np.zeros(n), 0.0)
        costs, found = _open_places(len(queries), k)
        no_group, no_floor = np.full(len(queries), -1), np.zeros(len(queries))

        def run(part: slice) -> None:
            search(queries[part], no_group[part], no_floor[part], costs[part], found[part])

        each(run, self._tasks(len(queries)))
        return costs, found

    def _tasks(self, count: int) -> list[slice]:
        most = 2048 if isinstance(self._index, Tree) else 256
        size = min(max(_PRODUCTS_PER_TASK // self.points.size, 32), most)
        return [slice(start, start + size) for start in range(0, count, size)]


def nearest_neighbors(X: Floats, k: int, *, queries: Floats | None = None) -> tuple[Floats, Ints]:
    """Distances to, and positions of, the k rows nearest to each row of `X`, or of `queries`.

    Nearest first, and equally near rows by position. A row is not its own neighbour.

    >>> nearest_neighbors(np.array([[0.0], [1.0], [5.0]]), 1)[1].ravel()
    array([1, 0, 1])
    """
    if not 1 <= k <= len(X) - (queries is None):
        raise InputError(f"Cannot find {k} neighbours among {len(X)} rows. Ask for fewer.")
    search = NeighborSearch(X, k, n_queries=len(X if queries is None else queries))
    if queries is not None:
        squared, found = search.around(np.ascontiguousarray(queries), k)
        return np.sqrt(squared), found
    squared, found = search.cheapest(k, search.order, np.arange(len(X)), label="Neighbours")
    place = np.empty(len(X), np.int64)
    place[search.order] = np.arange(len(X))
    return np.sqrt(squared, out=squared).take(place, axis=0), found.take(place, axis=0)


def _open_places(count: int, k: int) -> tuple[Floats, Ints]:
    return np.full((count, k), np.inf), np.full((count, k), -1)


def _best_index(points: Floats, k: int, n_queries: int) -> Tree | Panels:
    n, columns = points.shape
    if n * n_queries * columns < 1 << 21 or n >= _MOST_PANEL_ROWS:
        return Tree(points)
    if columns > _MOST_TREE_COLUMNS or n_queries < min(n, _FEWEST_TREE_QUERIES):
        return Panels(points)
    tree = Tree(points)
    if columns <= 4:
        return tree
    trial = np.unique(np.arange(_TRIAL_QUERIES) * n // _TRIAL_QUERIES)
    search = tree.searcher(np.arange(n), np.zeros(n), 0.0)
    opened = search(points[trial], trial, np.zeros(len(trial)), *_open_places(len(trial), k))
    return tree if opened * _ROWS_PER_NODE < n * len(trial) else Panels(points)
