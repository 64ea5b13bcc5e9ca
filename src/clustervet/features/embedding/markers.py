"""Columns too many to profile, such as genes or words, of which each cluster's few are shown."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from clustervet.types import Floats, Ints
from clustervet.validation import as_sparse, holds_counts

MARKERS_PER_CLUSTER = 10
# Counts of genes are shown as ln(1 + counts per so many), as Scanpy and Seurat do.
_COUNTS_PER_CELL = 10_000
# A marker's mean lies this many standard errors above the overall one, as chance seldom makes it.
_SURE = 4.0


class Marked(NamedTuple):
    """The `names` that mark some cluster, their figures, and each cluster's `own`, best first."""

    names: list[str]
    values: Floats
    overall: Floats
    spread: Floats
    own: list[list[str]]


@dataclass(frozen=True, eq=False)
class Markers:
    """`matrix` is sparse, with a row for each of the table's and a column for each of `names`."""

    matrix: Any
    names: pd.Index

    @classmethod
    def of_genes(cls, X: Any, names: pd.Index) -> Self:
        X = as_sparse(X)
        if holds_counts(X):
            X = X.copy()
            X.data = np.log1p(X.data * _COUNTS_PER_CELL / X.sum(axis=1).repeat(np.diff(X.indptr)))
        return cls(X, names)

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
        X, inside = self.matrix, codes < k
        members = type(X)((np.ones(inside.sum()), (codes[inside], rows[inside])), (k, X.shape[0]))
        sizes, sums = members.sum(axis=1)[:, None], (members @ X).toarray()
        overall = sums.sum(axis=0) / sizes.sum()
        squares = members.sum(axis=0) @ X.power(2) / sizes.sum()
        spread = np.sqrt((squares - overall**2).clip(0))
        effects = (sums / sizes - overall) / np.where(spread > 1e-6 * abs(overall), spread, np.inf)
        sure = effects >= _SURE * np.sqrt(1 / sizes - 1 / sizes.sum())
        best = np.argsort(-effects, axis=1, kind="stable")[:, :MARKERS_PER_CLUSTER]
        own = [places[marks[places]] for places, marks in zip(best, sure, strict=True)]
        shown = pd.unique(np.concatenate(own))
        names = [[str(name) for name in self.names[places]] for places in (shown, *own)]
        return Marked(names[0], sums[:, shown] / sizes, overall[shown], spread[shown], names[1:])
