"""The measures beyond the silhouette, each run where it can be, or named as left out."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.grouping import Grouping
from clustervet.clustering.adapter import Clusterer
from clustervet.explain.evidence import Candidate
from clustervet.measures.catalogue import INTERNAL
from clustervet.measures.hopkins import Hopkins, hopkins
from clustervet.measures.indices import indices
from clustervet.measures.silhouette import PairSummary
from clustervet.measures.stability import Stability, stability
from clustervet.selection.choice import Choice
from clustervet.valleys.separation import MAX_CLUSTERS, Separation, separation
from clustervet.valleys.views import rows_to_examine
from clustervet.wording import option

DENSITY_ROWS = 20_000
_HOPKINS_ROWS = 20_000
# Rows, and resamples, for stability: k-means refits in a fraction of the others' time.
_RESAMPLING = {"kmeans": (10_000, 50)}
_RESAMPLING_IF_SLOW = (2_000, 20)
_ON_DASK = "needs the rows in memory, and these are on Dask"


@dataclass
class Measured:
    indices: dict[str, float] = field(default_factory=dict)
    hopkins: Hopkins | None = None
    separation: Separation | None = None
    stability: Stability | None = None
    estimated: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def measure_all(
    geometry: Geometry,
    grouping: Grouping,
    shown: Candidate,
    choice: Choice | None,
    pairs: PairSummary | None,
) -> Measured:
    found, rows = Measured(), geometry.data.rows_used
    if geometry.estimates and shown.silhouette is not None:
        found.estimated.append("silhouette")
    if choice is not None and rows_to_examine(geometry.points) < rows:
        found.estimated.append("choice")
    if shown.k > MAX_CLUSTERS:
        too_many = f"there are more than {MAX_CLUSTERS} clusters"
        found.left_out |= dict.fromkeys(("profiles", "separation", "stability"), too_many)
    if geometry.data.distributed:
        names = (
            "choice",
            "indices",
            "hopkins",
            "separation",
            "stability",
            "outliers",
            "typical rows",
        )
        found.left_out |= dict.fromkeys(names, _ON_DASK)
        return found
    _add_hopkins(found, geometry)
    if shown.silhouette is None:
        lacking = ("silhouette", "indices", "separation", "stability", "profiles")
        found.left_out |= dict.fromkeys(lacking, "needs at least two clusters")
        return found
    _add_indices(found, geometry, shown, pairs)
    if shown.k <= MAX_CLUSTERS:
        known = choice.separation if choice and grouping.method == "choose_k" else None
        found.separation = known or separation(
            geometry.blurred(geometry.points),
            shown.clusters,
            noise=geometry.noise,
            rng=geometry.seed,
        )
        any_shape = grouping.method == "choose_k" and choice is not None and choice.k > 1
        _add_stability(found, geometry, grouping, shown, any_shape)
    return found


def _add_hopkins(found: Measured, geometry: Geometry) -> None:
    if geometry.data.rows_used < 10:
        found.left_out["hopkins"] = "needs at least 10 rows"
        return
    rows = geometry.sample(_HOPKINS_ROWS)
    found.hopkins = hopkins(geometry.points[rows], rng=geometry.seed)
    if len(rows) < geometry.data.rows_used:
        found.estimated.append("hopkins")


def _add_indices(
    found: Measured, geometry: Geometry, shown: Candidate, pairs: PairSummary | None
) -> None:
    if shown.k == geometry.data.rows_used:
        found.left_out["indices"] = "need more rows than clusters"
        return
    dense = geometry.exact or geometry.data.rows_used <= DENSITY_ROWS
    result = indices(
        geometry.points if geometry.name == "euclidean" else geometry.space,
        shown.clusters,
        noise=geometry.noise,
        pairs=pairs,
        linear_only=not dense,
    )
    found.indices = {name: getattr(result, name) for name in result.names}
    for name in INTERNAL[1:]:
        if name in found.indices:
            continue
        if geometry.name != "euclidean" and name in ("calinski_harabasz", "davies_bouldin", "dbcv"):
            found.left_out[name] = (
                "needs Euclidean distances or the rows themselves"
                if geometry.name == "precomputed"
                else "needs the Euclidean distance"
            )
        else:
            found.left_out[name] = f"is slow at this size; {option('exact', True)} adds it"


def _add_stability(
    found: Measured, geometry: Geometry, grouping: Grouping, shown: Candidate, any_shape: bool
) -> None:
    clusterer, total = grouping.clusterer, geometry.data.rows_used
    if clusterer is None:
        found.left_out["stability"] = "needs the method that made the labels"
        return
    most, resamples = _RESAMPLING.get(clusterer.name, _RESAMPLING_IF_SLOW)
    rows = geometry.sample(total if geometry.exact else most)
    labels, data = shown.clusters[rows], _rows_for(clusterer, geometry, rows)
    if len(rows) < 2 * shown.k or len(np.unique(labels[labels >= 0])) < shown.k:
        found.left_out["stability"] = "some clusters have too few rows to resample"
    elif any_shape and not _refits(clusterer, data, labels, geometry.seed):
        found.left_out["stability"] = (
            "is measured by refitting k-means, which cannot follow groups of these shapes"
        )
    else:
        found.stability = stability(
            data, labels=labels, clusterer=clusterer, n_resamples=resamples, rng=geometry.seed
        )
        if len(rows) < total:
            found.estimated.append("stability")


def _rows_for(clusterer: Clusterer, geometry: Geometry, rows: Any) -> Any:
    if clusterer.takes_metric:
        return geometry.space.take(rows)
    return geometry.points[rows]


def _refits(clusterer: Clusterer, data: Any, labels: Any, seed: int) -> bool:
    """Does the clusterer find each of these clusters again?"""
    k = int(labels.max()) + 1
    both = np.bincount(labels * k + clusterer.labels(data, k, seed), minlength=k * k).reshape(k, k)
    either = both.sum(axis=1)[:, None] + both.sum(axis=0) - both
    return bool((both / either).max(axis=1).min() >= 0.85)
