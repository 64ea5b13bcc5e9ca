"""Counting pairs of labels, and the sum behind expected mutual information."""

import numpy as np

from clustervet.compute.compiled import kernel
from clustervet.types import Floats, Ints


@kernel
def extent(values: Ints) -> tuple[int, int]:
    low = high = values[0]
    for i in range(len(values)):
        low = values[i] if values[i] < low else low
        high = values[i] if values[i] > high else high
    return low, high


@kernel
def count_cells(first: Ints, second: Ints, first_low: int, second_low: int, table: Ints) -> bool:
    """Add each pair to the table, whose corner is at the two lows. False if one falls outside."""
    height, width = np.uint64(table.shape[0]), np.uint64(table.shape[1])
    for i in range(len(first)):
        # Unsigned, one comparison checks both ends.
        row, column = np.uint64(first[i] - first_low), np.uint64(second[i] - second_low)
        if row >= height or column >= width:
            return False
        table[row, column] += 1
    return True


@kernel
def list_cells(table: Ints, cells: Ints, used: Ints) -> tuple[int, int, int]:
    """Write the row, column and count of each non-empty cell, numbering only used rows and columns.

    `used` gets the used rows, the used columns and scratch. Returns the three lengths.
    """
    n_cells = n_rows = n_columns = 0
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            used[2, column] |= table[row, column]
    for column in range(table.shape[1]):
        is_used = used[2, column] > 0
        used[1, n_columns], used[2, column] = column, n_columns
        n_columns += is_used
    for row in range(table.shape[0]):
        before = n_cells
        for column in range(table.shape[1]):
            # Written always and kept only if filled, since a branch here is often mispredicted.
            cells[1, n_cells], cells[2, n_cells] = used[2, column], table[row, column]
            n_cells += table[row, column] > 0
        for cell in range(before, n_cells):
            cells[0, cell] = n_rows
        used[0, n_rows] = row
        n_rows += n_cells > before
    return n_cells, n_rows, n_columns


@kernel
def expected_cell_information(size: float, others: Floats, repeats: Floats, n: float) -> float:
    """Σ over the other groups of E[m·ln(n·m / (size·other))], m being their random overlap.

    m is hypergeometric. Its odds follow by recurrence outwards from the mode until they vanish,
    which needs no factorials and about 17 standard deviations of terms in place of `size`.
    """
    total = 0.0
    for j in range(len(others)):
        other = others[j]
        mean, outside = size * other / n, n - size - other
        mode = np.floor((size + 1) * (other + 1) / (n + 2))
        mass = terms = 0.0
        m, odds = mode, 1.0
        while odds > 1e-18:
            mass += odds
            terms += odds * m * np.log(m / mean) if m > 0 else 0.0
            odds *= (size - m) * (other - m) / ((m + 1) * (outside + m + 1))
            m += 1
        m, odds = mode, 1.0
        while odds > 1e-18 and m > 0:
            odds *= m * (outside + m) / ((size - m + 1) * (other - m + 1))
            m -= 1
            mass += odds
            terms += odds * m * np.log(m / mean) if m > 0 else 0.0
        total += repeats[j] * terms / mass
    return total
