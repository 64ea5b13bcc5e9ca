"""Opening an `Analysis` that version 0.1 pickled.

Its classes are gone, so each object is read as a bare record of its attributes. The table, the
decisions on its columns and the clusters are taken from those, and judged again.
"""

import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clustervet.analysis import Analysis
from clustervet.analysis.candidates import candidate
from clustervet.analysis.geometry import KMEANS_METRICS, Geometry
from clustervet.analysis.grouping import Grouping
from clustervet.analysis.judging import judge, judge_given
from clustervet.analysis.search import Search
from clustervet.clustering.adapter import as_clusterer
from clustervet.clustering.hierarchy import Hierarchy
from clustervet.clustering.rules import AnyRule, Linear, Nearest
from clustervet.compute.blocks import Blocks
from clustervet.distances.coordinates import Coordinates
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.distances.space import as_space
from clustervet.errors import InputError
from clustervet.explain.evidence import Classes
from clustervet.features.moments import Moments
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import Column, Keep
from clustervet.finding import Finding
from clustervet.measures.compare import Comparison
from clustervet.model.model import Model
from clustervet.selection.choice import Choice
from clustervet.selection.segments import Cut
from clustervet.types import Array, Floats, Ints


def migrate_pickle(path: str | os.PathLike[str]) -> Analysis:
    """A result that clustervet 0.1 pickled, with the same labels, silhouettes and predictions.

    Like `pickle.load`, this runs code that the file names: open only files that you trust.
    """
    name = repr(os.fspath(path))
    try:
        with Path(path).expanduser().open("rb") as stream:
            old = _Unpickler(stream).load()
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(
            f"Cannot read {name} as a pickle ({error}). Those of 0.1 need pandas 3.1 or later."
        ) from None
    if type(old).__name__ != "Analysis" or "grouping" not in vars(old):
        raise InputError(f"{name} holds no result of analyze() that clustervet 0.1 pickled.")
    if old.data.parts.distributed:
        raise InputError(f"{name} holds Dask's tasks and not the rows. Analyse the table again.")
    return _analysis(old)


class _Record:
    """Stands for any of our classes or functions. A method that was pickled keeps its owner."""

    def __new__(cls, *items: object) -> "_Record":
        record = super().__new__(cls)
        vars(record)["_items"] = items
        return record

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return partial(getattr, self, name)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "clustervet":
            return type(name.split(".")[-1], (_Record,), {})
        return super().find_class(module, name)


def _as(kind: Any, old: Any, **changes: object) -> Any:
    """Today's dataclass, with the attributes that it shares with the record."""
    shared = {field.name for field in fields(kind)} & set(vars(old))
    return kind(**{name: vars(old)[name] for name in shared} | changes)


def _analysis(old: Any) -> Analysis:
    data, clusters, options = _prepared(old.data), old.grouping.clusters, old.options
    noise = old._geometry.noise
    if isinstance(noise, str) and noise == "auto":
        noise = -1 if (clusters == 0).any() else None
    geometry = _as(Geometry, old._geometry, data=data, noise=noise)
    classes = None if old.truth is None else Classes(old.truth_name, old.truth)
    if old.choice is not None:
        choice = _choice(old.choice)
        grouping = _grouping(old.grouping, geometry, choice)
        result = judge(geometry, grouping, Search(choice), classes, options)
    else:
        result = judge_given(geometry, {old.labels_name: clusters}, classes, options)
        result = result if old.comparison is None else _with_ranking(result, geometry, old)
    model = {field.name: getattr(result.model, field.name) for field in fields(Model)}
    vars(result)["model"] = _AsPickled(**model, label=_labeller(old, geometry, result))
    return result


def _prepared(old: Any) -> Prepared:
    lists = dict.fromkeys(["columns", "describing", "profiled"], Column)
    kinds = {**lists, "moments": Moments, "logged_moments": Moments}
    changes = {name: [_as(kind, each) for each in vars(old)[name]] for name, kind in kinds.items()}
    blocks = {name: _as(Blocks, vars(old)[name]) for name in ("parts", "keep")}
    cautions = [Finding(*finding._items) for finding in old.cautions]
    data: Prepared = _as(Prepared, old, cautions=cautions, **changes, **blocks)
    return data


def _choice(old: Any) -> Choice:
    rule, numbers = old._rule, old._numbers
    today: AnyRule
    if type(rule).__name__ == "Discriminant":
        today = _as(Linear, rule)
    else:
        today = Nearest.of(rule.anchors, rule.labels)
    order = np.argsort(numbers)[np.count_nonzero(numbers < 0) :]
    outliers = np.zeros(len(old.labels), bool)
    cuts = {k: Cut(mean, np.nan) for k, mean in old._stabilities.items()}
    choice: Choice = _as(
        Choice, old, found=old._found, outliers=outliers, rule=today.reordered(order), _cuts=cuts
    )
    return choice


def _grouping(old: Any, geometry: Geometry, choice: Choice) -> Grouping:
    own, metric = vars(old.clusterer), old.clusterer.metric
    clusterer = as_clusterer(own.get("estimator", own.get("function", own["name"])), metric=metric)
    rule: AnyRule | None = None
    if old.method == "kmeans":
        rule = Nearest.of(old.assign.args[0].centers)
    elif old.medoids is not None:
        points = geometry.medoid_coordinates[1]
        rule = Nearest.of(points[old.medoids], None, geometry.medoid_metric)
    elif old.method == "choose_k" and (choice.k == 1 or isinstance(choice.rule, Linear)):
        rule = choice.rule
    route = choice.route if old.method == "choose_k" and choice.k > 1 else None
    tree = None
    if old.linkage is not None:
        tree = Hierarchy(old.linkage, "ward", "euclidean", as_space(geometry.points))
    return Grouping(old.method, old.clusters, clusterer, rule, tree, route)


def _with_ranking(result: Analysis, geometry: Geometry, old: Any) -> Analysis:
    others, geometry = old._scored[1:], replace(geometry, noise=old._geometry.noise)
    widths = geometry.score([each.clusters for each in others])
    scored = [result.shown] + [
        candidate(geometry, each.clusters, silhouette, result.shown.classes, name=each.name)
        for each, silhouette in zip(others, widths, strict=True)
    ]
    comparison = _as(
        Comparison,
        old.comparison,
        silhouettes={each.name: each.silhouette for each in scored},
        agreements={each.name: each.agreement for each in scored if each.agreement},
    )
    return replace(result, comparison=comparison, _scored=scored)


# From matched rows, those of them that are kept and their features, to their labels.
_Labeller = Callable[[pd.DataFrame, Keep, Floats], Array]


@dataclass(frozen=True, eq=False, repr=False)
class _AsPickled(Model):
    """Labels rows as 0.1 did, often by the table's own rows. It is saved as today's rule alone."""

    label: _Labeller | None = None

    def _placed(self, part: pd.DataFrame, keep: Keep, X: Floats) -> tuple[Ints, Floats]:
        own, confidence = super()._placed(part, keep, X)
        if self.label is None or not len(X):
            return own, confidence
        codes = pd.Index(self.clusters, tupleize_cols=False).get_indexer(self.label(part, keep, X))
        return codes, np.where(codes == own, confidence, 1 - confidence)


def _labeller(old: Any, geometry: Geometry, result: Analysis) -> _Labeller | None:
    """None where the method's own rule is kept."""
    if old.grouping.medoids is not None:
        return None
    if result.choice is not None and result.method == "choose_k":
        return partial(_by_function, geometry, result.choice.predict, None)
    if old.grouping.assign is None:
        return partial(_by_nearest_row, geometry, result.clusters)
    if result.method == "kmeans":
        return partial(
            _by_function, geometry, Nearest.of(old.grouping.assign.args[0].centers).assign, None
        )
    return partial(_by_function, geometry, old.grouping.assign.predict, old.grouping.assign.numbers)


def _by_function(
    geometry: Geometry,
    predict: Callable[[Floats], Any],
    numbers: dict[object, int] | None,
    _part: pd.DataFrame,
    _keep: Keep,
    X: Floats,
) -> Array:
    own = np.asarray(predict(Coordinates(geometry.name).of_features(X)))
    return own if numbers is None else np.array([numbers.get(label, -1) for label in own.tolist()])


def _by_nearest_row(
    geometry: Geometry, clusters: Array, part: pd.DataFrame, keep: Keep, X: Floats
) -> Array:
    coordinates, rows = geometry.medoid_coordinates
    new = coordinates.of_rows(geometry.data.recipe.columns, part, keep, X)
    if geometry.name in KMEANS_METRICS:
        return clusters[nearest_neighbors(rows, 1, queries=new)[1][:, 0]]
    return clusters[Nearest.of(rows, None, geometry.medoid_metric).assign(new)]
