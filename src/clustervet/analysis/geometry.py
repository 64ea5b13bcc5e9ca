"""The prepared rows under one distance, and their silhouette, exact or estimated by its cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clustervet.distances.coordinates import WHITENED, Coordinates
from clustervet.distances.space import Space, as_space, metric_name
from clustervet.explain.evidence import AnySilhouette
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import unfilled
from clustervet.measures.estimate import estimate_silhouette, silhouettes_if_cheap
from clustervet.measures.silhouette import silhouettes
from clustervet.selection.steps import Steps
from clustervet.types import Array, Floats, Ints, Metric, PerRow

EXACT_ROWS = 50_000
EXACT_ROWS_IF_COSTLY = 20_000
_FEW_FEATURES = 64
# Under these, a silhouette needs no pass over pairs of rows.
LINEAR_METRICS = ("sqeuclidean", "cosine", "correlation")
# Under these, k-means on `points` minimises the distance asked for.
KMEANS_METRICS = ("euclidean", *LINEAR_METRICS)


@dataclass(frozen=True, eq=False)
class Geometry:
    """`set_aside` marks the table's rows that are not in `data` because they are outliers."""

    data: Prepared
    metric: Metric
    exact: bool
    seed: int
    noise: object = "auto"
    set_aside: Array | None = None

    @property
    def name(self) -> str:
        return metric_name(self.metric)

    @property
    def exact_rows(self) -> int:
        """Up to this many rows, every pair of them is measured."""
        if self.name == "precomputed":
            return self.data.rows_used
        sparse = self.data.embedding is not None and self.data.embedding.measured is not None
        few = len(self.data.features) <= _FEW_FEATURES and not sparse
        cheap = self.name in KMEANS_METRICS and few
        return EXACT_ROWS if cheap else EXACT_ROWS_IF_COSTLY

    @property
    def all_pairs(self) -> bool:
        return self.exact or self.data.rows_used <= self.exact_rows

    @property
    def estimates(self) -> bool:
        """Whether a silhouette is estimated, unless its clusters make the exact one cheap."""
        return not self.all_pairs and self.name not in LINEAR_METRICS

    @cached_property
    def coordinates(self) -> Coordinates:
        if self.data.distributed:
            return Coordinates(self.name)
        if self.name == "gower":
            return Coordinates.for_gower(self.data)
        return Coordinates.fit(self.data.X, self.metric)

    @cached_property
    def points(self) -> PerRow:
        """The rows for whatever works on coordinates: k-means, `choose_k`, `separation`."""
        X: Any = self.data.X
        place = self.coordinates.of_features
        return X.map_blocks(place) if self.data.distributed else place(X)

    @cached_property
    def steps(self) -> Steps | None:
        """What ties and levels do to the `points`, where these no longer show the columns."""
        return Steps.of(self.data.X, self.coordinates, self.data.embedding)

    def blurred(self, points: Floats) -> Floats:
        """Some of the `points`, fit to look for valleys in."""
        return points if self.steps is None else self.steps.blurred(points)

    @cached_property
    def space(self) -> "Space | PerRow":
        """The rows for whatever works on distances."""
        data = self.data
        if self.name == "gower":
            return as_space(unfilled(data.table, data.keep.parts[0], data.columns), self.name)
        if data.embedding is not None and data.embedding.measured is not None:
            whole = as_space(data.embedding.measured, self.metric)
            return whole if data.rows_used == data.rows else whole.take(data.input_rows)
        return data.X if data.distributed else as_space(data.X, self.metric)

    @cached_property
    def medoid_coordinates(self) -> tuple[Coordinates, Floats]:
        """The coordinates in which `medoid_metric` is this distance, and the rows in them."""
        data, coordinates = self.data, Coordinates(self.name)
        if self.name == "gower":
            limits = [
                (np.nan, np.nan) if column.kind == "category" else (m.low, m.high - m.low or 1)
                for column, m in zip(data.columns, data.logged_moments, strict=True)
            ]
            coordinates = Coordinates(self.name, limits=np.transpose(limits))
        elif self.name in WHITENED:
            coordinates = self.coordinates
        return coordinates, coordinates.of_rows(
            data.columns, data.table, data.keep.parts[0], data.X
        )

    @property
    def medoid_metric(self) -> Metric:
        if self.name in (*KMEANS_METRICS, *WHITENED):
            return "sqeuclidean"
        return self.metric if callable(self.metric) else self.name

    def sample(self, most: int) -> Ints:
        """The positions of all the rows, or of `most` drawn at random, in order."""
        rows = self.data.rows_used
        if rows <= most:
            return np.arange(rows)
        return np.sort(np.random.default_rng(self.seed).choice(rows, most, replace=False))

    def score(self, labelings: Sequence[Any], rows: Any = None) -> list[AnySilhouette]:
        """The silhouette of each partition. On other `rows`, an estimate is only of the means."""
        metric, noise, seed = self.metric, self.noise, self.seed
        if not self.estimates:
            space = self.space if rows is None else rows
            return [*silhouettes(space, labelings, metric=metric, noise=noise)]
        if rows is None:
            return silhouettes_if_cheap(self.space, labelings, metric=metric, noise=noise, rng=seed)
        return [
            estimate_silhouette(rows, labels, metric=metric, noise=noise, rng=seed)
            for labels in labelings
        ]
