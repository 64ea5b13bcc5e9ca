"""Pairing clusters with classes, one to one, so that the pairs hold the most rows."""

import numpy as np

from clustervet.compute.parallel import checkpoint
from clustervet.measures.matching_kernels import match_rows
from clustervet.types import Array, Ints

_ROWS_PER_CALL = 64
_MOST_ROWS_FROM_SCRATCH = 1000


def matched_rows(rows: Ints, columns: Ints, counts: Ints) -> int:
    """The largest total of cells that share no row or column. Cells come in row-major order.

    SciPy's solvers take time in the square of the number of labels, even on sparse tables.
    """
    if len(counts) == 0:
        return 0
    height, width = int(rows[-1]) + 1, int(columns.max()) + 1
    starts = np.searchsorted(rows, np.arange(height + 1))
    best = np.maximum.reduceat(counts, starts[:-1])
    # No pairing beats every cluster taking its commonest class, so where that works it is best.
    wanted = np.flatnonzero(counts == best[rows])
    if len(wanted) == height and np.bincount(columns[wanted]).max() == 1:
        return int(best.sum())
    cell_of_row, row_of_column = np.full(height, -1), np.full(width, -1)
    if height > _MOST_ROWS_FROM_SCRATCH:
        held = wanted[_most_disjoint(rows[wanted], columns[wanted])]
        cell_of_row[rows[held]], row_of_column[columns[held]] = held, rows[held]
    prices, scratch = np.zeros(width, np.int64), np.full((3, width), -1)
    heap = np.empty((2, len(counts) + 1), np.int64)
    table, waiting = (starts, rows, columns, counts), np.flatnonzero(cell_of_row < 0)
    for first in range(0, len(waiting), _ROWS_PER_CALL):
        checkpoint()
        new = waiting[first : first + _ROWS_PER_CALL]
        match_rows(new, *table, cell_of_row, row_of_column, prices, scratch, heap)
    return int(counts[cell_of_row[cell_of_row >= 0]].sum())


def _most_disjoint(rows: Ints, columns: Ints) -> Array:
    """A largest set of cells that share no row or column, as a mask.

    It settles at once the ties among very many small clusters, which are slow one by one.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    graph = csr_array((np.ones(len(rows), bool), (rows, columns)))
    return np.asarray(maximum_bipartite_matching(graph, perm_type="column")[rows] == columns)
