"""Making the clusters."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clustervet.analysis.geometry import KMEANS_METRICS, Geometry
from clustervet.analysis.naming import named
from clustervet.analysis.search import Search
from clustervet.clustering.adapter import Clusterer, as_clusterer
from clustervet.clustering.checks import check_row_limit
from clustervet.clustering.hierarchy import Hierarchy, hierarchy
from clustervet.clustering.kmeans import kmeans
from clustervet.clustering.linkages import LINKAGES, check_size
from clustervet.clustering.numbering import largest_first
from clustervet.clustering.pam import pam
from clustervet.clustering.rule_fitting import numbered
from clustervet.clustering.rules import AnyRule, Nearest
from clustervet.distances.coordinates import Coordinates
from clustervet.distances.space import as_space
from clustervet.errors import InputError
from clustervet.model.fitting import Placement, fit_model
from clustervet.model.model import Model
from clustervet.selection.partition import best_partition
from clustervet.selection.sample import Route
from clustervet.types import Array, Ints, Method, PerRow
from clustervet.validation import as_generator
from clustervet.wording import option


@dataclass(frozen=True, eq=False)
class Grouping:
    """The `clusters` of the prepared rows, and what made them. Given labels have no clusterer.

    `rule` is the method's own, if it has one. PAM's works in the geometry's `medoid_coordinates`.
    `route` is set where the clusters are the search's, or the best it can do for a given k.
    `tree` is what a linkage's clusters were cut from. `names` are the user's, in order.
    """

    method: str
    clusters: PerRow
    clusterer: Clusterer | None = None
    rule: AnyRule | None = None
    tree: Hierarchy | None = None
    route: Route | None = None
    names: list[str] | None = None

    @cached_property
    def k(self) -> int:
        """Of clusters that were made here, and so are numbered from 0."""
        return int(self.clusters.max()) + 1

    @cached_property
    def labels(self) -> PerRow:
        """The `clusters` as users see them."""
        if self.names is None:
            return self.clusters
        return named(self.clusters, np.arange(self.k), self.names)

    def model(self, geometry: Geometry) -> Model:
        if self.method == "pam" and geometry.name != "precomputed":
            placed = Placement(*geometry.medoid_coordinates, self.rule)
        elif self.method == "given" and geometry.coordinates.landmarks is not None:
            # Landmarks are rows, which a model holds only if it must.
            placed = Placement(Coordinates(geometry.name), geometry.data.X)
        else:
            placed = Placement(geometry.coordinates, geometry.points, self.rule)
        aside = 0 if geometry.set_aside is None else int(geometry.set_aside.sum())
        return fit_model(geometry.data, self.labels, self.method, placed, geometry.seed, aside)


def clusterer_for(method: Method, geometry: Geometry, k: int | None) -> Clusterer:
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
    if clusterer.name in LINKAGES:
        check_size(as_space(geometry.space, geometry.metric), clusterer.name)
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
    if k is None and clusterer.name in LINKAGES:
        tree = grown(geometry, clusterer.name)
        clusters = _cut_past(tree, int(labels.max()) + 1, choice.outliers)
        return Grouping(clusterer.name, clusters, clusterer, tree=tree)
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
    if name in LINKAGES:
        tree = grown(geometry, name)
        return Grouping(name, cut(tree, k), clusterer, tree=tree)
    fitted = clusterer.fit(clusterer.data(geometry.points), k, as_generator(seed))
    labels, order = largest_first(fitted.labels, int(fitted.labels.max()) + 1)
    return Grouping(name, labels, clusterer, fitted.rule and fitted.rule.reordered(order))


def grown(geometry: Geometry, linkage: str) -> Hierarchy:
    tree, data = hierarchy(geometry.space, linkage=linkage, metric=geometry.metric), geometry.data
    return replace(tree, names=pd.Index(data.name_rows(np.arange(data.rows_used))))


def cut(tree: Hierarchy, k: int) -> Ints:
    """Like the other methods, it never parts equal rows."""
    return tree.cut(min(k, tree.k_at(0)))


def _cut_past(tree: Hierarchy, groups: int, outliers: Array) -> Ints:
    """Into so many groups, and any branches above them that hold nothing but outliers."""
    k = groups
    while True:
        labels = cut(tree, k)
        wanted = groups + int(labels.max()) + 1 - len(np.unique(labels[~outliers]))
        if wanted <= k:
            return labels
        k = wanted


def cut_by_height(geometry: Geometry, clusterer: Clusterer, height: float) -> Grouping:
    tree = grown(geometry, clusterer.name)
    if tree.k_at(height) == tree.n:
        raise InputError(
            f"At a height of {height:g} every row is alone: the {tree.linkage} tree's merges run "
            f"from {tree.heights[0]:.3g} to {tree.heights[-1]:.3g}. Cut it higher."
        )
    return Grouping(clusterer.name, tree.cut(height=height), clusterer, tree=tree)
