"""Making the clusters."""

from dataclasses import dataclass

import numpy as np

from clustervet.analysis.geometry import KMEANS_METRICS, Geometry
from clustervet.analysis.search import Search
from clustervet.clustering.adapter import Clusterer, as_clusterer
from clustervet.clustering.checks import check_row_limit
from clustervet.clustering.kmeans import kmeans
from clustervet.clustering.methods import cut_linkage, ward_linkage
from clustervet.clustering.numbering import largest_first
from clustervet.clustering.pam import pam
from clustervet.clustering.rule_fitting import numbered
from clustervet.clustering.rules import AnyRule, Nearest
from clustervet.distances.coordinates import Coordinates
from clustervet.errors import InputError
from clustervet.model.fitting import Placement, fit_model
from clustervet.model.model import Model
from clustervet.selection.partition import best_partition
from clustervet.selection.sample import Route
from clustervet.types import Floats, Ints, Method, PerRow
from clustervet.validation import as_generator
from clustervet.wording import option


@dataclass(frozen=True, eq=False)
class Grouping:
    """The `clusters` of the prepared rows, and what made them. Given labels have no clusterer.

    `rule` is the method's own, if it has one. PAM's works in the geometry's `medoid_coordinates`.
    `route` is set where the clusters are the search's, or the best it can do for a given k.
    """

    method: str
    clusters: PerRow
    clusterer: Clusterer | None = None
    rule: AnyRule | None = None
    linkage: Floats | None = None
    route: Route | None = None

    def model(self, geometry: Geometry) -> Model:
        if self.method == "pam" and geometry.name != "precomputed":
            placed = Placement(*geometry.medoid_coordinates, self.rule)
        elif self.method == "given" and geometry.coordinates.landmarks is not None:
            # Landmarks are rows, which a model holds only if it must.
            placed = Placement(Coordinates(geometry.name), geometry.data.X)
        else:
            placed = Placement(geometry.coordinates, geometry.points, self.rule)
        aside = 0 if geometry.set_aside is None else int(geometry.set_aside.sum())
        return fit_model(geometry.data, self.clusters, self.method, placed, geometry.seed, aside)


def clusterer_for(method: Method, geometry: Geometry, k: int | None) -> Clusterer:
    """Settled, and held against the table's size, before any long work."""
    # The search, and any method for a distance matrix, work in the metric's coordinates.
    in_coordinates = geometry.name in (*KMEANS_METRICS, "precomputed")
    if is_auto(method):
        in_coordinates = k is None or geometry.name in KMEANS_METRICS
        method = "kmeans" if in_coordinates else "pam"
    clusterer = as_clusterer(method)
    if clusterer.takes_metric or not in_coordinates:
        clusterer = as_clusterer(method, metric=geometry.metric)
    if k is not None and not clusterer.takes_k:
        raise InputError(
            f"{clusterer.name} finds the number of clusters itself. Leave out {option('k')}."
        )
    if geometry.data.distributed and (k is None or clusterer.name != "kmeans"):
        raise InputError(
            "On Dask, analyze can judge given labels or run k-means with a given k. Choosing k "
            "and the other methods need the rows in memory: call .compute() on a sample first."
        )
    if geometry.name not in KMEANS_METRICS and not geometry.data.distributed:
        geometry.space  # noqa: B018  (an unknown metric is refused before the search)
    check_row_limit(clusterer.name, geometry.data.rows_used, clusterer.max_rows)
    clusterer.checked_k(k or 1, geometry.data.rows_used)
    return clusterer


def is_auto(method: Method) -> bool:
    return method is None or (isinstance(method, str) and method == "auto")


def cluster(
    geometry: Geometry, clusterer: Clusterer, auto: bool, k: int | None, found: Search | None
) -> Grouping:
    """With no k, the method's own or the search's. Left to choose, the search's best clusters."""
    if found is None:
        assert k is not None
        return fit(geometry, clusterer, k)
    choice = found.choice
    labels = choice.labels if choice.segmentation is None else choice.segmentation
    if auto and (k is None or k == choice.k > 1):
        route = choice.route if choice.k > 1 else None
        return Grouping("choose_k", labels, as_clusterer("kmeans"), choice.rule, route=route)
    k = k or clusterer.own_k() or int(labels.max()) + 1
    # With no groups to follow, PAM keeps closer to its distance than bells in coordinates would.
    searched = auto and k > 1 and (clusterer.name == "kmeans" or choice.k > 1)
    if searched and (best := best_partition(geometry.points, choice, k, geometry.seed)):
        return Grouping("best", best.labels, as_clusterer("kmeans"), best.rule, route=best.route)
    return fit(geometry, clusterer, k)


def fit(geometry: Geometry, clusterer: Clusterer, k: int) -> Grouping:
    name, seed = clusterer.name, geometry.seed
    if name == "kmeans":
        means = kmeans(geometry.points, k, rng=seed)
        return Grouping(name, means.labels, clusterer, Nearest.of(means.centers))
    if name == "pam" and geometry.name == "precomputed":
        return Grouping(name, pam(geometry.space, k, rng=seed).labels, clusterer)
    if name == "pam":
        points, medoids = geometry.medoid_coordinates[1], pam(geometry.space, k, rng=seed).medoids
        labels, rule = numbered(Nearest.of(points[medoids], None, geometry.medoid_metric), points)
        # A tie goes to the lower number, so renumbering can move a row of a discrete table.
        while not np.array_equal(labels, rule.assign(points)):
            labels, rule = numbered(rule, points)
        return Grouping(name, labels, clusterer, rule)
    if name == "ward":
        linkage = ward_linkage(geometry.points)
        return Grouping(name, cut(linkage, k), clusterer, linkage=linkage)
    fitted = clusterer.fit(clusterer.data(geometry.points), k, as_generator(seed))
    labels, order = largest_first(fitted.labels, int(fitted.labels.max()) + 1)
    return Grouping(name, labels, clusterer, fitted.rule and fitted.rule.reordered(order))


def cut(linkage: Floats, k: int) -> Ints:
    return largest_first(cut_linkage(linkage, k), k)[0]
