"""The measures beyond the silhouette, each run where it can be, or named as left out."""

from dataclasses import dataclass, field, replace

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.grouping import Grouping
from clustervet.analysis.repeating import stability_of
from clustervet.analysis.shared import once
from clustervet.explain.evidence import Candidate
from clustervet.measures.catalogue import INTERNAL
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.measures.hopkins import Hopkins, hopkins
from clustervet.measures.indices import indices
from clustervet.measures.silhouette import PairSummary
from clustervet.measures.stability import Stability
from clustervet.selection.choice import Choice
from clustervet.valleys.separation import MAX_CLUSTERS, Separation, separation
from clustervet.valleys.views import rows_to_examine
from clustervet.wording import option

DENSITY_ROWS = 20_000
_HOPKINS_ROWS = 20_000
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
    if isinstance(shown.silhouette, SilhouetteEstimate):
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
        if known is not None and grouping.names is not None:
            known = replace(known, clusters=shown.silhouette.by_cluster.index.to_numpy())
        found.separation = known or separation(
            geometry.blurred(geometry.points),
            shown.clusters,
            noise=geometry.noise,
            rng=geometry.seed,
        )
        _add_stability(found, geometry, grouping, shown, choice is not None and choice.thin)
    return found


def _add_hopkins(found: Measured, geometry: Geometry) -> None:
    if geometry.data.rows_used < 10:
        found.left_out["hopkins"] = "needs at least 10 rows"
        return
    rows = geometry.sample(_HOPKINS_ROWS)
    found.hopkins = once(
        geometry, "hopkins", lambda: hopkins(geometry.points[rows], rng=geometry.seed)
    )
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
    found: Measured, geometry: Geometry, grouping: Grouping, shown: Candidate, thin: bool
) -> None:
    if grouping.clusterer is None:
        found.left_out["stability"] = "needs the method that made the labels"
    elif geometry.data.rows_used < max(2 * shown.k, 4):
        found.left_out["stability"] = "there are too few rows to resample"
    else:
        found.stability = stability_of(geometry, grouping, grouping.clusterer, thin)
        if len(found.stability.labels) < geometry.data.rows_used:
            found.estimated.append("stability")
