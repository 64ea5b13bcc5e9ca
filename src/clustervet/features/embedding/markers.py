"""Columns too many to profile, such as genes or words, of which each cluster's few are shown."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from clustervet.types import Floats, Ints
from clustervet.validation import as_sparse, holds_counts, is_sparse

# Counts of genes are shown as ln(1 + counts per so many), as Scanpy and Seurat do.
_COUNTS_PER_CELL = 10_000
# Expression that never passes this has been logged already.
_LARGEST_LOG = 20
_ROWS_AT_ONCE = 2048
_FEWEST_ROWS = 3
# A word that this many different texts share gives none of them away.
_FEWEST_TEXTS = 5
# Numbers and addresses, and names: words with a capital that begin no sentence, or follow a title.
_PERSONAL = re.compile(
    r"(?<!\S)\S*?(?:[@\d]|://|www\.)\S*|(?:(?<=[^\s.!?] )|(?<=[DM]r\. )|(?<=Ms\. )|(?<=Mrs\. ))"
    r"[A-ZÀ-Þ][a-zß-ÿ]\S*"
)


def is_word(name: str) -> bool:
    """Whether a marker is a word of a text, whose mean is the share of the rows that have it."""
    return name.startswith("“")


class Means(NamedTuple):
    """Clusters × columns: the means of the values, their squares, being non-zero, and amounts.

    `amounts` are the values without their logs, and NaN in a column that runs below 0.
    `holders` counts each column's non-zero rows.
    """

    values: Floats
    squares: Floats
    nonzero: Floats
    amounts: Floats
    holders: Floats


@dataclass(frozen=True, eq=False)
class Markers:
    """`matrix` has a row for each of the table's, and a column for each of `names`.

    With `by_depth` it holds counts of genes, which are read as shares of their cell's total.
    What is read is `logged` if it is ln(1 + an amount).
    """

    matrix: Any
    names: pd.Index
    by_depth: bool = False
    logged: bool = False

    @classmethod
    def of_genes(cls, X: Any, names: pd.Index) -> Self:
        genes = cls(X.tocsr() if is_sparse(X) else X, names)
        counts = holds_counts(first := genes.of_rows(slice(_ROWS_AT_ONCE)))
        logged = counts or bool(first.data.max(initial=0) <= _LARGEST_LOG)
        return replace(genes, by_depth=counts, logged=logged)

    @classmethod
    def of_texts(cls, columns: pd.DataFrame, *, discreet: bool) -> Self | None:
        """Whether each row's texts have each word, but for the commonest English ones.

        If `discreet`, only words that many texts share, and no number, address or name.
        """
        cells = columns.astype(object).where(columns.notna(), "").map(str).to_numpy()
        codes, texts = pd.factorize(np.array([" ".join(row) for row in cells], object))
        if discreet:
            if len(texts) < _FEWEST_TEXTS:
                return None
            texts = [_PERSONAL.sub(" ", text) for text in texts]
        from sklearn.feature_extraction.text import CountVectorizer

        fewest = _FEWEST_TEXTS if discreet else 1
        counter = CountVectorizer(binary=True, min_df=fewest, stop_words="english")
        try:
            X = as_sparse(counter.fit_transform(texts))[codes]
        except ValueError:
            return None
        common = np.flatnonzero(np.asarray(X.sum(axis=0)) >= _FEWEST_ROWS)
        return cls(
            X[:, common], pd.Index([f"“{w}”" for w in counter.get_feature_names_out()[common]])
        )

    def means(self, codes: Ints, weights: Floats, k: int) -> Means:
        """The matrix's rows have these `weights` and `codes`, where `k` is no cluster."""
        from scipy.sparse import csc_array

        rows, shape = np.flatnonzero((codes < k) & (weights > 0)), (k, self.matrix.shape[0])
        codes, weights = codes[rows], weights[rows]
        members = csc_array((weights / np.bincount(codes, weights)[codes], (codes, rows)), shape)
        means, width = np.zeros((4, k, len(self.names))), len(self.names)
        holders, signed = np.zeros(width), np.zeros(width, bool)
        for top in range(0, shape[1], _ROWS_AT_ONCE):
            span = slice(top, top + _ROWS_AT_ONCE)
            some, band = members[:, span].tocsr(), self.of_rows(span)
            values = band.data
            holders += np.bincount(band.indices, minlength=width)
            signed[band.indices[values < 0]] = True
            amounts = np.expm1(values.clip(max=700)) if self.logged else values
            for mean, cells in zip(
                means, (values, values**2, np.ones(len(values)), amounts), strict=True
            ):
                band.data = cells
                mean += (some @ band).toarray()
        return Means(means[0], means[1], means[2], np.where(signed, np.nan, means[3]), holders)

    def of_rows(self, wanted: Ints | slice) -> Any:
        """Some rows at a time, since all the genes may only just fit in memory."""
        from scipy.sparse import csr_array

        rows = self.matrix[wanted]
        band = csr_array(rows if is_sparse(rows) else np.asarray(rows), dtype=np.float64, copy=True)
        band.data[~np.isfinite(band.data)] = 0
        band.eliminate_zeros()
        if self.by_depth:
            depths = band.sum(axis=1).repeat(np.diff(band.indptr))
            band.data = np.log1p(band.data * _COUNTS_PER_CELL / depths)
        return band
