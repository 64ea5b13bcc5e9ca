"""From a clustering of prepared rows to the model that stands for it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clustervet.clustering.rule_fitting import closest_rule, members
from clustervet.clustering.rules import AnyRule, Rule
from clustervet.compute.blocks import Blocks
from clustervet.distances.coordinates import Coordinates
from clustervet.features.moments import Moments
from clustervet.features.prepared import Prepared
from clustervet.model.census import Census, Counts, count_below, cuts_of
from clustervet.model.confidence import fit_temperature
from clustervet.model.model import Model
from clustervet.model.population import population_of
from clustervet.model.support import Support
from clustervet.types import Array, Floats, Ints, PerRow
from clustervet.validation import as_labels

# A model is fitted to a sample of rows, in which each cluster has some, however small it is.
_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS, _FEWEST_PER_CLUSTER = 50_000, 10_000_000, 2_000, 40


@dataclass(frozen=True, eq=False)
class Placement:
    """The rows' `points` in some `coordinates`, and the method's own rule there, if it has one.

    That rule's clusters must be the labels' sorted values.
    """

    coordinates: Coordinates
    points: PerRow
    rule: AnyRule | None = None


def fit_model(
    data: Prepared, clusters: PerRow, method: str, placed: Placement, seed: int, set_aside: int
) -> Model:
    """`set_aside` more rows were outliers, and are not in `data`."""
    labels, points = data.in_blocks(clusters), data.in_blocks(placed.points)
    most = np.clip(_MOST_CELLS // len(data.features), _FEWEST_ROWS, _MOST_ROWS)
    least = max(_FEWEST_PER_CLUSTER // len(data.lengths), 2)
    seeds = Blocks([(seed, place) for place in range(len(data.lengths))], data.distributed)
    drawn = labels.collect(
        _draw, data.in_blocks(data.X), points, most / data.rows_used, least, seeds
    )
    known, X, sample, fair = map(np.concatenate, zip(*filter(None, drawn), strict=True))
    coded = as_labels(known)
    # The centre of a lone row is that row.
    usable = method == "pam" or np.bincount(coded.codes).min() > 1
    rule = placed.rule if placed.rule and usable else closest_rule(sample, coded.codes)
    counts, right = zip(*points.collect(_follow, labels, rule, coded.values), strict=True)
    # A code's step is 1 in its own units.
    steps = [(c.kind != "measurement") / c.spread for c in data.columns for _ in c.features]
    support = Support.fit(X, coded.codes, np.array(steps))
    cuts, drawn_rows = cuts_of(X[fair]), int(fair.sum())
    outliers = round(set_aside * drawn_rows / data.rows_used)
    census = Census(
        Counts(data.rows_used, np.sum(counts, axis=0)),
        Counts(drawn_rows + outliers, np.array([support.outside(X[fair]).sum() + outliers])),
        count_below(X[fair], cuts),
        Counts(data.rows, np.array([data.gaps[column.name] for column in data.columns])),
        Counts(data.rows, np.zeros(len(data.columns), np.int64)),
        # Without the lowest and highest, which are cells.
        [Moments(found.count, mean=found.mean, sd=found.sd) for found in data.moments],
    )
    # Noise is no bell: it surrounds the clusters, and would put their every row in doubt.
    judged = (coded.without_noise(-1).codes >= 0) | (coded.k <= 2)
    model = Model(
        method=method,
        clusters=pd.Series(coded.values).tolist(),
        recipe=data.recipe,
        coordinates=placed.coordinates,
        rule=rule,
        reproduced=sum(right) / data.rows_used,
        temperature=fit_temperature(rule, sample[judged], X[judged], coded.codes[judged]),
        support=support,
        cuts=cuts,
        census=census,
    )
    if data.weights is None:
        return model
    return replace(model, population=population_of(model, data.parts, data.weights, int(most)))


def _draw(
    labels: Array, X: Floats, points: Floats, share: float, least: int, seed: tuple[int, int]
) -> tuple[Array, Floats, Floats, Array] | None:
    """Some rows' labels, features and points in random order, and which make a fair sample."""
    if not len(labels):
        return None
    chances = np.random.default_rng(seed).random(len(labels))
    fair = chances < share
    chosen = fair.copy()
    for rows in members(as_labels(labels).codes):
        chosen[rows[:least]] |= fair[rows].sum() < least
    rows = np.flatnonzero(chosen)
    rows = rows[np.argsort(chances[rows])]
    return labels[rows], X[rows], points[rows], fair[rows]


def _follow(points: Floats, labels: Array, rule: Rule, names: Array) -> tuple[Ints, int]:
    """The rows that the rule gives each cluster, and how many it gives their own label."""
    codes = rule.assign(points.reshape(len(labels), rule.width))
    return np.bincount(codes, minlength=rule.k), int((names[codes] == labels).sum())
