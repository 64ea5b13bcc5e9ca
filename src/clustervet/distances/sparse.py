"""Metrics on sparse rows, at a cost that follows the stored values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from clustervet.compute.compiled import inlined, kernel
from clustervet.distances.base import Space
from clustervet.types import Floats, Ints
from clustervet.validation import as_sparse

METRICS = ("euclidean", "sqeuclidean", "manhattan", "cosine")
# (where each row or column starts, positions, values), as in SciPy's compressed formats.
Compressed = tuple[Ints, Ints, Floats]


@dataclass(frozen=True, eq=False)
class SparsePoints(Space):
    """For the cosine, rows are scaled to length 1, and rows of zeros are 1 from all others."""

    has_self_distance = True

    @classmethod
    def of(cls, X: Any, metric: str) -> Self:
        from scipy.sparse import csr_array

        rows = as_sparse(X).copy()
        if metric == "cosine":
            rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), np.diff(rows.indptr))
        # Hashed features leave most columns empty.
        used, columns = np.unique(rows.indices, return_inverse=True)
        shape = rows.shape[0], max(1, len(used))
        return cls(csr_array((rows.data, columns, rows.indptr), shape), metric)

    @cached_property
    def _by_row(self) -> Compressed:
        return _compressed(self.data)

    @cached_property
    def _by_column(self) -> Compressed:
        return _compressed(self.data.tocsc())

    @cached_property
    def _norms(self) -> Floats:
        values = self.data.data
        terms = np.abs(values) if self.metric == "manhattan" else values**2
        rows = np.repeat(np.arange(self.n), np.diff(self.data.indptr))
        return np.bincount(rows, terms, self.n).astype(float)

    def distances(self, targets: Self) -> Floats:
        matrix = np.zeros((self.n, targets.n))
        rows = self._by_row, self._norms, targets._by_row, targets._norms
        _sum_differences(*rows, targets._by_column, self.metric == "manhattan", matrix)
        if self.metric == "euclidean":
            np.sqrt(matrix, out=matrix)
        elif self.metric == "cosine":
            matrix /= 2
            matrix[self._norms == 0] = 1
            matrix[:, targets._norms == 0] = 1
        return matrix


def _compressed(matrix: Any) -> Compressed:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data


@inlined
def _direct(sources: Compressed, i: int, targets: Compressed, j: int, manhattan: bool) -> float:
    """Walk two rows side by side."""
    p, p_end, q, q_end = sources[0][i], sources[0][i + 1], targets[0][j], targets[0][j + 1]
    total = 0.0
    while p < p_end or q < q_end:
        in_source = p < p_end and (q == q_end or sources[1][p] <= targets[1][q])
        in_target = q < q_end and (p == p_end or targets[1][q] <= sources[1][p])
        difference = (sources[2][p] if in_source else 0.0) - (targets[2][q] if in_target else 0.0)
        total += abs(difference) if manhattan else difference * difference
        p, q = p + in_source, q + in_target
    return total


@kernel
def _sum_differences(
    sources: Compressed,
    source_norms: Floats,
    targets: Compressed,
    target_norms: Floats,
    by_column: Compressed,
    manhattan: bool,
    out: Floats,
) -> None:
    """Both rows' norms, less what their shared columns save. Pairs that cancel are redone."""
    for i in range(len(out)):
        saved = out[i]
        for p in range(sources[0][i], sources[0][i + 1]):
            column, x = sources[1][p], sources[2][p]
            for q in range(by_column[0][column], by_column[0][column + 1]):
                y = by_column[2][q]
                saved[by_column[1][q]] += abs(x) + abs(y) - abs(x - y) if manhattan else 2 * x * y
        for j in range(len(saved)):
            norms = source_norms[i] + target_norms[j]
            saved[j] = norms - saved[j]
            if saved[j] < 1e-5 * norms:
                saved[j] = _direct(sources, i, targets, j, manhattan)
