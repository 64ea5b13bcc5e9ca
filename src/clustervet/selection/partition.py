"""The best partition into a given number of clusters, and each route to one as a `Clusterer`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clustervet.clustering.clusterer import Clusterer, Fitted
from clustervet.clustering.kmeans import kmeans
from clustervet.clustering.mixtures import SHAPES
from clustervet.clustering.rule_fitting import fit_rule, numbered
from clustervet.clustering.rules import AnyRule, Nearest
from clustervet.compute.parallel import one_blas_thread
from clustervet.selection.choice import Choice
from clustervet.selection.components import Components
from clustervet.selection.groups import search_groups
from clustervet.selection.proposals import (
    Mixtures,
    Voters,
    likeness,
    numbered_anew,
    overlaps,
    resized,
)
from clustervet.selection.sample import Route, Sample, sample_of_each
from clustervet.types import Floats, Ints
from clustervet.valleys.dips import most_rows
from clustervet.valleys.search import labels_of

# With fewer rows to a cluster, or more clusters, nothing does better than k-means.
_ROWS_PER_CLUSTER, _MOST_CLUSTERS = 10, 200
# In a cloud this coarse, bells part the levels of a column. In any, they must gain this much merit.
_COARSE, _LEAST_GAIN = 0.15, 10.0
_FEWEST_AXES = 6


class Best(NamedTuple):
    """Every row's label, the `rule` that gives it, and the `route` to that."""

    labels: Ints
    rule: AnyRule
    route: Route


def best_partition(X: Floats, choice: Choice, k: int, seed: int) -> Best | None:
    """k clusters of the rows that `choice` was made on. None if k-means will do as well."""
    rng = np.random.default_rng(seed)
    is_level = choice.k > 1 and k in choice.levels
    known = choice.levels[k] if is_level else choice.labels
    rows = sample_of_each(known, most_rows(k), rng)
    rows = rows[~choice.outliers[rows]]
    found: tuple[AnyRule, Route] | None
    with one_blas_thread():
        if is_level:
            found = fit_rule(X[rows], numbered_anew(known[rows])), choice.route
        elif (found := _regrouped(X[rows], numbered_anew(known[rows]), k, rng)) is None:
            return None
    best = Best(*numbered(found[0], X), found[1])
    return best if best.rule.k == k else None


def _regrouped(
    X: Floats, groups: Ints, k: int, rng: np.random.Generator
) -> tuple[AnyRule, Route] | None:
    """Groups that keep to themselves are only joined or divided. None leaves it to k-means."""
    found = int(groups.max()) + 1
    if not 1 < k <= max(found, min(len(X) // _ROWS_PER_CLUSTER, _MOST_CLUSTERS)):
        return None
    components = Components.of(X, max(_FEWEST_AXES, k + 1))
    scores = components.scores
    if found == 1 and (components.coarseness > _COARSE or not scores.any()):
        return None
    sample, start = Sample(components, scores, groups), resized(scores, groups, k)

    def following(labels: Ints, route: Route) -> tuple[AnyRule, Route]:
        return components.lifted(fit_rule(scores, numbered_anew(labels))), route

    if k == found or (k < found and sample.untouched):
        return following(start, "valleys")
    if components.wide:
        voters = Voters(components, k, rng)
        rivals: dict[Route, Ints] = {"vote": voters.vote(k), "valleys": start}
        agreed = {
            route: sum(likeness(labels, other) for other in (*voters.ballots(k), start))
            for route, labels in rivals.items()
        }
        if agreed["vote"] >= agreed["valleys"] and not sample.cuts_across(rivals["vote"]):
            return following(rivals["vote"], "vote")
        return following(start, "valleys") if found > 1 else None
    mixtures = Mixtures(components, rng)
    fits = [fit for fit in mixtures.fits(k, start) if not sample.cuts_across(fit.labels)]
    if found == 1 and fits:
        cloud = max(mixtures.bells.fit(groups, shape).merit() for shape in SHAPES)
        fits = fits if max(fit.merit() for fit in fits) >= cloud + _LEAST_GAIN else []
    if fits:
        return components.lifted(fits[0].rule), "bells"
    return following(start, "valleys") if sample.untouched else None


@dataclass(frozen=True, eq=False)
class Repeated(Clusterer):
    """The route that made a partition, to be taken again on other rows. Its `name` is the route.

    "cells" is the search for valleys without its tests: k-means cells, joined nearest first.
    """

    def fit(self, data: Floats, k: int | None, rng: np.random.Generator) -> Fitted:
        assert k is not None
        with one_blas_thread():
            rule = self._rule(data, k, rng) or Nearest.of(kmeans(data, k, rng=rng).centers)
        return Fitted(rule.assign(data), rule.assign, rule)

    def _rule(self, X: Floats, k: int, rng: np.random.Generator) -> AnyRule | None:
        if self.name == "valleys":
            groups = search_groups(X, rng)
            labels = labels_of(groups.pieces)
            if len(groups.pieces) == k:
                return fit_rule(groups.rows, labels)
            best = _regrouped(groups.rows, labels, k, rng)
            return None if best is None else best[0]
        if self.name == "cells":
            cells = kmeans(X, min(2 * k, len(X)), n_init=3, rng=rng)
            joined = resized(X, cells.labels, min(k, cells.k), ward=False)
            return Nearest.of(cells.centers, overlaps(cells.labels, joined).argmax(axis=1))
        if len(X) < 2 * max(k, _FEWEST_AXES) or (X[0] == X).all():
            return None
        components = Components.of(X, max(_FEWEST_AXES, k + 1))
        if self.name == "vote":
            labels = numbered_anew(Voters(components, k, rng).vote(k))
            return components.lifted(fit_rule(components.scores, labels))
        fits = Mixtures(components, rng).fits(k)
        return components.lifted(fits[0].rule) if fits else None
