"""The prepared rows under one distance, and their silhouette, exact or estimated by size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clustervet.distances.space import Space, as_space, metric_name
from clustervet.explain.evidence import AnySilhouette
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import Column, Keep, unfilled
from clustervet.measures.estimate import estimate_silhouette
from clustervet.measures.silhouette import silhouettes
from clustervet.types import Floats, Ints, Metric

EXACT_ROWS = 100_000
EXACT_ROWS_IF_COSTLY = 20_000
_FEW_FEATURES = 64
# Under these, a silhouette needs no pass over pairs of rows.
LINEAR_METRICS = ("sqeuclidean", "cosine", "correlation")
# Under these, k-means on `points` minimises the distance asked for.
KMEANS_METRICS = ("euclidean", *LINEAR_METRICS)


@dataclass(frozen=True, eq=False)
class Geometry:
    data: Prepared
    metric: Metric
    exact: bool
    seed: int
    noise: object = "auto"

    @property
    def name(self) -> str:
        return metric_name(self.metric)

    @property
    def exact_rows(self) -> int:
        """Up to this many rows, every pair of them is measured."""
        cheap = self.name in KMEANS_METRICS and len(self.data.features) <= _FEW_FEATURES
        return EXACT_ROWS if cheap else EXACT_ROWS_IF_COSTLY

    @property
    def all_pairs(self) -> bool:
        return self.exact or self.data.rows_used <= self.exact_rows

    @property
    def estimates(self) -> bool:
        return not self.all_pairs and self.name not in LINEAR_METRICS

    @cached_property
    def points(self) -> Any:
        """The rows for whatever works on coordinates: k-means, `choose_k`, `separation`."""
        X = self.data.X
        return self.place(X) if isinstance(X, np.ndarray) else X.map_blocks(_as_points, self.name)

    def place(self, X: Floats) -> Floats:
        return _as_points(X, self.name)

    @cached_property
    def space(self) -> Any:
        """The rows for whatever works on distances."""
        return self.data.X if self.data.distributed else as_space(self._own_rows(), self.metric)

    def sample(self, most: int) -> Ints:
        """The positions of all the rows, or of `most` drawn at random, in order."""
        rows = self.data.rows_used
        if rows <= most:
            return np.arange(rows)
        return np.sort(np.random.default_rng(self.seed).choice(rows, most, replace=False))

    def _own_rows(self) -> Any:
        data = self.data
        if self.name == "gower":
            return unfilled(data.table, data.keep.parts[0], data.columns)
        return data.X

    def with_new_rows(self, table: pd.DataFrame, keep: Keep, columns: list[Column]) -> Space:
        """A space of the prepared rows, followed by these."""
        own = self._own_rows()
        if self.name != "gower":
            return as_space(np.vstack([own, self.data.recipe.encode(table, keep)]), self.metric)
        new = unfilled(table, keep, columns).set_axis(own.columns, axis=1)
        # Clipping keeps Gower's ranges, and takes the same amount off a row's every distance.
        for name in own.select_dtypes("number"):
            new[name] = new[name].clip(own[name].min(), own[name].max())
        return as_space(pd.concat([own, new], ignore_index=True), "gower")

    def score(self, labelings: Sequence[Any], rows: Any = None) -> list[AnySilhouette]:
        """The silhouette of each partition, on these `rows` if not on the prepared ones."""
        rows = self.space if rows is None else rows
        if not self.estimates:
            return [*silhouettes(rows, labelings, metric=self.metric, noise=self.noise)]
        return [
            estimate_silhouette(rows, labels, metric=self.metric, noise=self.noise, rng=self.seed)
            for labels in labelings
        ]


def _as_points(X: Floats, metric: str) -> Floats:
    if metric not in ("cosine", "correlation"):
        return X
    if metric == "correlation":
        X = X - X.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", X, X))
    directions: Floats = X / np.where(lengths, lengths, 1)[:, None]
    return directions
