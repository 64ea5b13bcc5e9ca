"""Any rows under any metric, as the coordinates that the search works in."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clustervet.distances.coordinates import Coordinates
from clustervet.distances.space import metric_name
from clustervet.features.columns import as_table
from clustervet.features.embedding.embed import Embedding, Origin, embed
from clustervet.features.prepare import prepare
from clustervet.features.recipe import Recipe
from clustervet.selection.steps import Steps
from clustervet.types import Floats, MatrixLike, Metric
from clustervet.validation import as_annotated, as_matrix, as_new_rows, column_names, refuse_dask

# Rows with a filled cell are no evidence, unless they are more than this share.
_MOST_FILLED = 0.5


@dataclass(frozen=True, eq=False)
class Placing:
    """The way from new rows to their features, of this `width`, and on to the `coordinates`."""

    reading: Origin | Recipe | list[str] | None
    width: int
    coordinates: Coordinates

    def __call__(self, X: MatrixLike) -> Floats:
        if isinstance(self.reading, Recipe):
            features = self.reading.encode(self.reading.match(X))
        elif isinstance(self.reading, list | None):
            features = as_new_rows(X, self.reading, self.width)
        else:
            features = np.nan_to_num(self.reading.points(X))
        return self.coordinates.of_features(features)


class InMetric(NamedTuple):
    """The rows' `points`, and the `units` that count as evidence, if they are not those."""

    points: Floats
    units: Floats | None
    placing: Placing


def in_metric(X: MatrixLike, metric: Metric) -> InMetric:
    refuse_dask(X)
    name = metric_name(metric)
    if name == "gower":
        return _under_gower(X)
    source = embed(X, metric=name)[0] if name == "precomputed" or as_annotated(X) else None
    embedding = source if isinstance(source, Embedding) else None
    features = as_matrix(X) if embedding is None else np.nan_to_num(embedding.points)
    coordinates = Coordinates.fit(features, metric)
    points, steps = coordinates.of_features(features), Steps.of(features, coordinates, embedding)
    units = None if steps is None else steps.blurred(points)
    if embedding is not None and (empty := np.isnan(embedding.points[:, 0])).any():
        units = (points if units is None else units)[~empty]
    reading = column_names(X) if embedding is None else embedding.origin
    return InMetric(points, units, Placing(reading, features.shape[1], coordinates))


def _under_gower(X: MatrixLike) -> InMetric:
    table = as_table(X)
    data = prepare(table, columns=list(table.columns), missing_codes="none", gower=True)
    recipe, part = data.recipe, data.recipe.match(table)
    placing = Placing(recipe, len(data.features), Coordinates.for_gower(data))
    points = placing(table)
    filled = np.any([np.isnan(column.read(part)) for column in recipe.columns], axis=0)
    return InMetric(points, points[~filled] if 0 < filled.mean() <= _MOST_FILLED else None, placing)
