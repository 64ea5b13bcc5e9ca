"""The cluster × class table, kept as its non-empty cells. Every external measure comes from it."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from clustervet.compute.parallel import each, thread_count
from clustervet.measures.contingency_kernels import count_cells, extent, list_cells
from clustervet.types import Array, Ints
from clustervet.validation import as_label_array, as_labels, check_aligned, is_integer_array

# Rows are widened to int64 a cache-sized block at a time.
_BLOCK = 1 << 15
_ROWS_PER_THREAD = 1 << 18
_MOST_DENSE_CELLS = 1 << 24


class Contingency(NamedTuple):
    """`counts[i]` rows are in `clusters[rows[i]]` and `classes[columns[i]]`, in row-major order.

    A cluster none of whose rows has a class is listed but has no cell.
    """

    clusters: Array
    classes: Array
    rows: Ints
    columns: Ints
    counts: Ints
    unclassified: int = 0


def cross_tabulate(labels: Any, truth: Any) -> Contingency:
    """Count the rows of each cluster and class. Rows with no class are left out."""
    first, second = as_label_array(labels), as_label_array(truth, name="truth")
    if first is not labels or len(first) != len(second):
        check_aligned(labels=labels, truth=truth)
    integers = is_integer_array(first) and is_integer_array(second)
    if integers and (table := _count_dense(first, second)):
        return table
    clusters = as_labels(first)
    classes = as_labels(second, name="truth", allow_missing=True)
    if table := _count_dense(clusters.codes, classes.codes):
        rows, columns, counts = table.rows, table.classes[table.columns], table.counts
    else:
        keys = clusters.codes * (classes.k + 1) + (classes.codes + 1)
        keys, counts = np.unique(keys, return_counts=True)
        rows, columns = np.divmod(keys, classes.k + 1)
        columns -= 1
    known = columns >= 0
    cells = rows[known], columns[known], counts[known]
    return Contingency(clusters.values, classes.values, *cells, int(counts[~known].sum()))


def merge_tables(tables: Sequence[Contingency]) -> Contingency:
    """The table of all the rows, from the tables of their parts."""
    tables = [table for table in tables if len(table.clusters)] or tables[:1]
    if len(tables) == 1:
        return tables[0]
    clusters, rows = _recode([(table.clusters, table.rows) for table in tables])
    classes, columns = _recode([(table.classes, table.columns) for table in tables])
    keys, cell = np.unique(rows * len(classes) + columns, return_inverse=True)
    counts = sum_by(cell, np.concatenate([table.counts for table in tables]), len(keys))
    rows, columns = np.divmod(keys, len(classes))
    unclassified = sum(table.unclassified for table in tables)
    return Contingency(clusters, classes, rows, columns, counts, unclassified)


def sum_by(groups: Ints, counts: Ints, length: int) -> Ints:
    """The total count of each group. Exact below 2⁵³ rows."""
    return np.bincount(groups, counts, length).astype(np.int64)


def _recode(parts: list[tuple[Array, Ints]]) -> tuple[Array, Ints]:
    """The union of the parts' values, and all their codes as codes into it."""
    listed = [values for values, _ in parts if len(values)] or [parts[0][0]]
    # NumPy would join numbers and text as text.
    mixed = len({values.dtype.kind for values in listed}) > 1
    union = as_labels(np.concatenate(listed, dtype=object if mixed else None))
    starts = np.cumsum([0] + [len(values) for values, _ in parts[:-1]])
    codes = [codes + start for (_, codes), start in zip(parts, starts, strict=True)]
    return union.values, union.codes[np.concatenate(codes)]


def _count_dense(first: Array, second: Array) -> Contingency | None:
    """Count integers in a table indexed by their values, unless it would be mostly empty."""
    n = len(first)
    if n == 0:
        return None
    # A sample nearly always shows the range, which saves reading the labels twice.
    for step in (n // 1021, 1) if n > _BLOCK else (1,):
        first_low, first_high = _extent(first[::step])
        second_low, second_high = _extent(second[::step])
        shape = first_high - first_low + 1, second_high - second_low + 1
        if shape[0] * shape[1] > min(4 * n + 1024, _MOST_DENSE_CELLS):
            return None
        if (table := _count_in_blocks(first, second, first_low, second_low, shape)) is not None:
            cells = np.empty((3, min(n, table.size) + 1), np.int64)
            used = np.zeros((3, max(shape)), np.int64)
            length, height, width = list_cells(table, cells, used)
            values = used[0, :height] + first_low, used[1, :width] + second_low
            return Contingency(*values, cells[0, :length], cells[1, :length], cells[2, :length])
    return None


def _extent(values: Array) -> tuple[int, int]:
    if len(values) > _BLOCK:
        return int(values.min()), int(values.max())
    return extent(_widened(values))


def _widened(values: Array) -> Ints:
    """As the kernels are compiled for: int64, contiguous and writable."""
    return values.astype(np.int64, copy=not values.flags.carray)


def _count_in_blocks(
    first: Array, second: Array, first_low: int, second_low: int, shape: tuple[int, int]
) -> Ints | None:
    def count(starts: range) -> Ints | None:
        table = np.zeros(shape, np.int64)
        for start in starts:
            block = slice(start, start + _BLOCK)
            pair = _widened(first[block]), _widened(second[block])
            if not count_cells(*pair, first_low, second_low, table):
                return None
        return table

    starts = range(0, len(first), _BLOCK)
    most = len(first) // max(_ROWS_PER_THREAD, 2 * shape[0] * shape[1])
    if most < 2:
        return count(starts)
    # Counts are exact, so here the cut may depend on the threads.
    threads = min(most, thread_count())
    tables = each(count, [starts[thread::threads] for thread in range(threads)])
    counted = [table for table in tables if table is not None]
    return reduce(np.add, counted) if len(counted) == threads else None
