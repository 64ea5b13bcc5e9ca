"""Columns too many to profile, such as genes or words, of which each cluster's few are shown."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from clustervet.types import Floats, Ints
from clustervet.validation import as_sparse, holds_counts, is_sparse

MARKERS_PER_CLUSTER = 10
# Counts of genes are shown as ln(1 + counts per so many), as Scanpy and Seurat do.
_COUNTS_PER_CELL = 10_000
# A marker's mean lies this many standard errors above the overall one, as chance seldom makes it.
_SURE = 4.0
_ROWS_AT_ONCE = 2048


def is_word(name: str) -> bool:
    """Whether a marker is a word of a text, whose mean is the share of the rows that have it."""
    return name.startswith("“")


class Marked(NamedTuple):
    """The `names` that mark some cluster, their figures, and each cluster's `own`, best first."""

    names: list[str]
    values: Floats
    overall: Floats
    spread: Floats
    own: list[list[str]]


@dataclass(frozen=True, eq=False)
class Markers:
    """`matrix` has a row for each of the table's, and a column for each of `names`.

    With `by_depth` it holds counts of genes, which are read as shares of their cell's total.
    """

    matrix: Any
    names: pd.Index
    by_depth: bool = False

    @classmethod
    def of_genes(cls, X: Any, names: pd.Index) -> Self:
        genes = cls(X.tocsr() if is_sparse(X) else X, names)
        return replace(genes, by_depth=holds_counts(genes._band(0)))

    @classmethod
    def of_texts(cls, texts: pd.Series) -> Self | None:
        """Whether each text has each word, but for the commonest English ones."""
        from sklearn.feature_extraction.text import CountVectorizer

        counter = CountVectorizer(binary=True, min_df=3, stop_words="english")
        try:
            X = counter.fit_transform(texts.astype(object).fillna("").map(str))
        except ValueError:
            return None
        return cls(as_sparse(X), pd.Index([f"“{w}”" for w in counter.get_feature_names_out()]))

    def of_clusters(self, rows: Ints, codes: Ints, k: int) -> Marked:
        """The `rows` of the table have these `codes`, where `k` is no cluster."""
        from scipy.sparse import csc_array

        inside, shape = codes < k, (k, self.matrix.shape[0])
        members = csc_array((np.ones(inside.sum()), (codes[inside], rows[inside])), shape)
        sizes, sums, squares = members.sum(axis=1)[:, None], np.zeros((k, len(self.names))), 0.0
        for top in range(0, shape[1], _ROWS_AT_ONCE):
            some, band = members[:, top : top + _ROWS_AT_ONCE], self._band(top)
            sums += (some.tocsr() @ band).toarray()
            squares += some.sum(axis=0) @ band.power(2) / sizes.sum()
        overall = sums.sum(axis=0) / sizes.sum()
        spread = np.sqrt((squares - overall**2).clip(0))
        effects = (sums / sizes - overall) / np.where(spread > 1e-6 * abs(overall), spread, np.inf)
        sure = effects >= _SURE * np.sqrt(1 / sizes - 1 / sizes.sum())
        best = np.argsort(-effects, axis=1, kind="stable")[:, :MARKERS_PER_CLUSTER]
        own = [places[marks[places]] for places, marks in zip(best, sure, strict=True)]
        shown = pd.unique(np.concatenate(own))
        names = [[str(name) for name in self.names[places]] for places in (shown, *own)]
        return Marked(names[0], sums[:, shown] / sizes, overall[shown], spread[shown], names[1:])

    def _band(self, top: int) -> Any:
        """Some rows at a time, since all the genes may only just fit in memory."""
        from scipy.sparse import csr_array

        rows = self.matrix[top : top + _ROWS_AT_ONCE]
        band = csr_array(rows if is_sparse(rows) else np.asarray(rows), dtype=np.float64, copy=True)
        band.data[~np.isfinite(band.data)] = 0
        band.eliminate_zeros()
        if self.by_depth:
            depths = band.sum(axis=1).repeat(np.diff(band.indptr))
            band.data = np.log1p(band.data * _COUNTS_PER_CELL / depths)
        return band
