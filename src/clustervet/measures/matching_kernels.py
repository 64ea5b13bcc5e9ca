"""The Hungarian method on a sparse table, by shortest augmenting paths."""

from clustervet.compute.compiled import inlined, kernel
from clustervet.types import Ints


@inlined
def _push(heap: Ints, size: int, key: int, item: int) -> None:
    at = size + 1
    while at > 1 and heap[0, at // 2] > key:
        heap[0, at], heap[1, at] = heap[0, at // 2], heap[1, at // 2]
        at //= 2
    heap[0, at], heap[1, at] = key, item


@inlined
def _drop_least(heap: Ints, size: int) -> None:
    key, item, at = heap[0, size], heap[1, size], 1
    while 2 * at < size:
        child = 2 * at + (2 * at + 1 < size and heap[0, 2 * at + 1] < heap[0, 2 * at])
        if heap[0, child] >= key:
            break
        heap[0, at], heap[1, at] = heap[0, child], heap[1, child]
        at = child
    heap[0, at], heap[1, at] = key, item


@kernel
def match_rows(
    new_rows: Ints,
    starts: Ints,
    rows: Ints,
    columns: Ints,
    counts: Ints,
    cell_of_row: Ints,
    row_of_column: Ints,
    prices: Ints,
    scratch: Ints,
    heap: Ints,
) -> None:
    """Add the new rows to a heaviest matching.

    A row holds the column with the most count − price. A new row starts a chain of rows moving
    on, which ends at a free column or with one row going without; Dijkstra's search finds the
    chain that loses least. It touches only the columns it reaches, and resets only those.
    """
    loss, reached_by, touched = scratch[0], scratch[1], scratch[2]
    for new in new_rows:
        size = n_touched = 0
        # `least` is the loss of the best ending so far, at `end_column` or else `end_row`.
        row, base, least, end_row, end_column = new, 0, 0, new, -1
        while True:
            if base < least:
                least, end_row, end_column = base, row, -1
            for cell in range(starts[row], starts[row + 1]):
                column = columns[cell]
                through = base - counts[cell] + prices[column]
                if through >= least or (reached_by[column] >= 0 and through >= loss[column]):
                    continue
                if reached_by[column] < 0:
                    touched[n_touched] = column
                    n_touched += 1
                loss[column], reached_by[column] = through, cell
                if row_of_column[column] < 0:
                    least, end_column = through, column
                else:
                    _push(heap, size, through, column)
                    size += 1
            while size > 0 and heap[0, 1] > loss[heap[1, 1]]:
                _drop_least(heap, size)
                size -= 1
            if size == 0 or heap[0, 1] >= least:
                break
            level, column = heap[0, 1], heap[1, 1]
            _drop_least(heap, size)
            size -= 1
            row = row_of_column[column]
            base = level + counts[cell_of_row[row]] - prices[column]
        column = end_column
        if column < 0 and end_row != new:
            column = columns[cell_of_row[end_row]]
            cell_of_row[end_row] = -1
        while column >= 0:
            cell = reached_by[column]
            row = rows[cell]
            previous = cell_of_row[row]
            cell_of_row[row], row_of_column[column] = cell, row
            column = columns[previous] if previous >= 0 else -1
        for position in range(n_touched):
            column = touched[position]
            prices[column] += least - loss[column] if loss[column] < least else 0
            reached_by[column] = -1
