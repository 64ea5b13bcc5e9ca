"""Pairing clusters with classes, one to one, so that the pairs hold the most rows."""

import numpy as np

from clustervet.measures.matching_kernels import match_rows
from clustervet.parallel import checkpoint
from clustervet.validation import Ints

_ROWS_PER_CALL = 64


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
    wanted = columns[counts == best[rows]]
    if len(wanted) == height and np.bincount(wanted).max() == 1:
        return int(best.sum())
    cell_of_row, row_of_column = np.full(height, -1), np.full(width, -1)
    prices, scratch = np.zeros(width, np.int64), np.full((3, width), -1)
    heap = np.empty((2, len(counts) + 1), np.int64)
    table = starts, rows, columns, counts
    for first in range(0, height, _ROWS_PER_CALL):
        checkpoint()
        last = min(first + _ROWS_PER_CALL, height)
        match_rows(first, last, *table, cell_of_row, row_of_column, prices, scratch, heap)
    return int(counts[cell_of_row[cell_of_row >= 0]].sum())
