"""Whether clusters and classes are related at all, and in which class it shows. Noise is aside."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clustervet.measures.contingency import Contingency, sum_by
from clustervet.measures.sizes import too_small
from clustervet.types import Array, Floats, Ints

# Cochran's (1954) rule for χ²: no cell expects under 1 row, and at most a fifth under 5.
_ENOUGH_EXPECTED, _MOST_SCARCE = 5, 0.2
# A table with up to 2,000 rows gets 999 shuffles or more.
_MOST_SHUFFLED_ROWS, _SHUFFLED_IN_ALL, _MOST_SHUFFLES = 2000, 2_000_000, 10_000


class Contrast(NamedTuple):
    """The class `name` is the share `low` of `low_cluster`, and `high` of `high_cluster`."""

    name: Hashable
    low: float
    low_cluster: Hashable
    high: float
    high_cluster: Hashable


@dataclass(frozen=True, eq=False)
class Association:
    """The non-empty cells of a table with no empty row or column, and its margins."""

    rows: Ints
    columns: Ints
    counts: Ints
    row_sums: Floats
    column_sums: Floats

    @classmethod
    def of(cls, rows: Ints, columns: Ints, counts: Ints) -> "Association":
        rows, columns = (np.unique(codes, return_inverse=True)[1] for codes in (rows, columns))
        sums = (np.bincount(codes, counts).astype(np.float64) for codes in (rows, columns))
        return cls(rows, columns, counts, *sums)

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_sums), len(self.column_sums)

    def chi_square(self) -> float:
        """Pearson's statistic. An empty cell adds what it expects."""
        expected = self.row_sums[self.rows] * self.column_sums[self.columns] / self.n
        in_empty = self.n - expected.sum() if len(expected) < math.prod(self.shape) else 0.0
        return float((np.square(self.counts - expected) / expected).sum() + max(in_empty, 0.0))

    def cramers_v(self) -> float:
        most = self.n * (min(self.shape) - 1)
        return min(math.sqrt(self.chi_square() / most), 1.0) if most > 0 else 0.0

    def p_value(self) -> float:
        if min(self.shape) < 2:
            return 1.0
        if self._meets_cochran():
            return self._chi_square_tail()
        bound = self._fullest_cell_bound()
        if self.n > _MOST_SHUFFLED_ROWS:
            # Pooling hides what only small groups show, which the bound sees. Two tries cost a 2.
            return min(2 * bound, 2 * self._pooled()._chi_square_tail(), 1.0)
        # Shuffles cannot show a chance as small as that.
        return bound if bound < 1 / _MOST_SHUFFLES else self._by_shuffling()

    def _meets_cochran(self) -> bool:
        if self.row_sums.min() * self.column_sums.min() < self.n:
            return False
        scarce = np.sort(self.column_sums).searchsorted(_ENOUGH_EXPECTED * self.n / self.row_sums)
        return bool(scarce.sum() <= _MOST_SCARCE * math.prod(self.shape))

    def _chi_square_tail(self) -> float:
        """For whole degrees of freedom it is a finite sum, which spares importing SciPy."""
        freedom, half = (self.shape[0] - 1) * (self.shape[1] - 1), self.chi_square() / 2
        if freedom == 0 or half == 0:
            return 1.0
        powers = np.arange(freedom % 2 / 2, freedom / 2).tolist()
        tail = sum(math.exp(j * math.log(half) - half - math.lgamma(j + 1)) for j in powers)
        return min(tail + freedom % 2 * math.erfc(math.sqrt(half)), 1.0)

    def _fullest_cell_bound(self) -> float:
        """At least the chance that any cell is as overfull as the fullest (Hoeffding 1963)."""
        sums = self.row_sums[self.rows], self.column_sums[self.columns]
        drawn, share = np.minimum(*sums), np.maximum(*sums) / self.n
        surprise = _surprise(self.counts, drawn, share)[self.counts > drawn * share]
        return math.prod(self.shape) * math.exp(-surprise.max(initial=0))

    def _by_shuffling(self) -> float:
        """The share of seeded shuffles of the classes, and the table itself, with as large a χ²."""
        rows, columns = self.rows.repeat(self.counts), self.columns.repeat(self.counts)
        dealt = np.tile(columns, (min(_SHUFFLED_IN_ALL // self.n, _MOST_SHUFFLES), 1))
        np.random.default_rng(0).permuted(dealt[1:], axis=1, out=dealt[1:])
        # Sorted, the rows of a cell are a run. χ² rises with Σ count² / (row sum · column sum).
        cells = np.sort(rows * self.shape[1] + dealt, axis=1)
        starts = np.flatnonzero(np.diff(cells, axis=1, prepend=-1))
        row, column = np.divmod(cells.ravel()[starts], self.shape[1])
        terms = np.diff(starts, append=cells.size) ** 2 / self.row_sums[row]
        scores = np.bincount(starts // self.n, terms / self.column_sums[column])
        return float(np.mean(scores >= scores[0] * (1 - 1e-12)))

    def _pooled(self) -> "Association":
        """Small groups joined, by their sizes alone, until every cell expects enough rows."""
        enough = _ENOUGH_EXPECTED * self.n
        rows, columns = (
            _pools(own, enough / max(other.min(), math.sqrt(enough)))
            for own, other in ((self.row_sums, self.column_sums), (self.column_sums, self.row_sums))
        )
        width = columns.max() + 1
        keys, cell = np.unique(rows[self.rows] * width + columns[self.columns], return_inverse=True)
        return Association.of(keys // width, keys % width, sum_by(cell, self.counts, len(keys)))


def _pools(sizes: Floats, least: float) -> Ints:
    """A pool for each group, smallest groups first, such that each pool has `least` rows."""
    pools, pool, filled = np.empty(len(sizes), np.int64), 0, 0.0
    order = np.argsort(sizes, kind="stable")
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        pools[group], filled = pool, filled + size
        if filled >= least:
            pool, filled = pool + 1, 0.0
    return np.minimum(pools, max(pool - 1, 0))


def _surprise(hits: Array, tries: Array, share: Floats) -> Floats:
    """The log of the likelihood ratio of `hits` in `tries` against a chance of `share` each."""
    sides = (hits, tries * share), (tries - hits, tries * (1 - share))
    return np.asarray(sum(seen * np.log(np.maximum(seen, 1) / due) for seen, due in sides))


def contrast(table: Contingency) -> Contrast | None:
    """The class with the largest likelihood ratio between clusters; in a tie, the rarer."""
    sizes = np.bincount(table.rows, table.counts)
    if len(sizes) < 2:
        return None
    # A stray row is all of one class, which says nothing.
    shown = ~too_small(sizes)
    shown |= shown.sum() < 2
    kept = shown[table.rows]
    rows, columns, counts = table.rows[kept], table.columns[kept], table.counts[kept]
    totals, n = np.bincount(columns, counts), counts.sum()
    if np.count_nonzero(totals) < 2:
        return None
    overall = totals / n
    in_empty = (np.bincount(columns, sizes[rows]) - n) * np.log1p(-overall)
    evidence = np.bincount(columns, _surprise(counts, sizes[rows], overall[columns])) + in_empty
    tied = np.flatnonzero((evidence >= evidence.max() - 1e-9 * n) & (totals > 0))
    chosen = tied[totals[tied].argmin()]
    shares = np.bincount(rows, counts * (columns == chosen), len(sizes)) / sizes
    # Of clusters with equal shares, the largest is named.
    order = np.flatnonzero(shown)[np.argsort(-sizes[shown], kind="stable")]
    low, high = order[shares[order].argmin()], order[shares[order].argmax()]
    (name,), clusters = table.classes[[chosen]].tolist(), table.clusters[[low, high]].tolist()
    return Contrast(name, float(shares[low]), clusters[0], float(shares[high]), clusters[1])
