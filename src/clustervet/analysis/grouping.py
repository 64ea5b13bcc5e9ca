"""Making the clusters, and placing new rows in them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustervet.analysis.geometry import KMEANS_METRICS, Geometry
from clustervet.analysis.rows import over_input_rows
from clustervet.clustering.adapter import Clusterer, as_clusterer
from clustervet.clustering.checks import check_row_limit
from clustervet.clustering.kmeans import kmeans
from clustervet.clustering.methods import cut_linkage, ward_linkage
from clustervet.clustering.numbering import largest_first
from clustervet.clustering.pam import pam
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.errors import InputError
from clustervet.selection.choice import Choice
from clustervet.types import Array, Floats, Ints
from clustervet.validation import as_generator

_DISTANCES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Grouping:
    """The `clusters` of the prepared rows, and what made them. Given labels have no clusterer.

    New rows go where `assign` sends their points; without it, with the nearest of the `medoids`;
    and without those, with the nearest row.
    """

    method: str
    clusters: Any
    clusterer: Clusterer | None = None
    assign: Callable[[Floats], Array] | None = None
    medoids: Ints | None = None
    linkage: Floats | None = None

    def predict(self, geometry: Geometry, table: Any) -> Array:
        if geometry.data.distributed and self.assign is None:
            raise InputError("predict needs the labelled rows in memory, and these are on Dask.")
        recipe = geometry.data.recipe
        frame, columns = recipe.match(table), recipe.columns
        keep = recipe.rows_to_keep(frame)
        points = geometry.place(recipe.encode(frame, keep))
        if not len(points):
            labels = np.empty(0, self.clusters.dtype)
        elif self.assign is not None:
            labels = self.assign(points)
        elif self.medoids is None and geometry.name in KMEANS_METRICS:
            labels = self.clusters[nearest_neighbors(geometry.points, 1, queries=points)[1][:, 0]]
        else:
            space, own = geometry.with_new_rows(frame, keep, columns), geometry.data.rows_used
            known = np.arange(own) if self.medoids is None else self.medoids
            step = max(1, _DISTANCES_AT_ONCE // len(known))
            bands = np.split(np.arange(own, space.n), range(step, len(points), step))
            nearest = [space.between(band, known).argmin(axis=1) for band in bands]
            labels = self.clusters[known[np.concatenate(nearest)]]
        return over_input_rows(keep, labels)


def clusterer_for(method: Any, geometry: Geometry, k: int | None) -> Clusterer:
    """Settled, and held against the table's size, before any long work."""
    if is_auto(method):
        method = "kmeans" if geometry.name in KMEANS_METRICS else "pam"
    clusterer = as_clusterer(method)
    if clusterer.takes_metric or geometry.name not in KMEANS_METRICS:
        clusterer = as_clusterer(method, metric=geometry.metric)
    if k is not None and not clusterer.takes_k:
        raise InputError(f"{clusterer.name} finds the number of clusters itself. Leave out k.")
    if geometry.data.distributed and (k is None or clusterer.name != "kmeans"):
        raise InputError(
            "On Dask, analyze can judge given labels or run k-means with a given k. Choosing k "
            "and the other methods need the rows in memory: call .compute() on a sample first."
        )
    check_row_limit(clusterer.name, geometry.data.rows_used, clusterer.max_rows)
    clusterer.checked_k(k or 1, geometry.data.rows_used)
    return clusterer


def is_auto(method: Any) -> bool:
    return method is None or (isinstance(method, str) and method == "auto")


def shown_by(choice: Choice) -> Ints:
    """The groups or, where there are none, the segments."""
    return choice.labels if choice.segmentation is None else choice.segmentation


def from_choice(choice: Choice) -> Grouping:
    return Grouping("choose_k", shown_by(choice), as_clusterer("kmeans"), choice.predict)


def fit(geometry: Geometry, clusterer: Clusterer, k: int) -> Grouping:
    name, seed = clusterer.name, geometry.seed
    if name == "kmeans":
        means = kmeans(geometry.points, k, rng=seed)
        return Grouping(name, means.labels, clusterer, means.predict)
    if name == "pam":
        medoids = pam(geometry.space, k, rng=seed)
        return Grouping(name, medoids.labels, clusterer, medoids=medoids.medoids)
    if name == "ward":
        linkage = ward_linkage(geometry.points)
        return Grouping(name, cut(linkage, k), clusterer, linkage=linkage)
    fitted = clusterer.fit(clusterer.data(geometry.points), k, as_generator(seed))
    labels, _ = largest_first(fitted.labels, int(fitted.labels.max()) + 1)
    if fitted.predict is None:
        return Grouping(name, labels, clusterer)
    own = np.asarray(fitted.predict(geometry.points))
    numbers = dict(zip(own.tolist(), labels.tolist(), strict=True))
    return Grouping(name, labels, clusterer, _Renumbered(fitted.predict, numbers))


def cut(linkage: Floats, k: int) -> Ints:
    return largest_first(cut_linkage(linkage, k), k)[0]


@dataclass(frozen=True)
class _Renumbered:
    """A method's own `predict`, in our numbering. A cluster that got no row gives −1."""

    predict: Callable[[Floats], Any]
    numbers: dict[Any, int]

    def __call__(self, points: Floats) -> Ints:
        own = np.asarray(self.predict(points)).tolist()
        return np.array([self.numbers.get(label, -1) for label in own], np.int64)
