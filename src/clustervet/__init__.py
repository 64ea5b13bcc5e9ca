"""Does this table have groups, how many, and how good is this clustering?"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clustervet import metrics as metrics
    from clustervet.analysis import Analysis as Analysis
    from clustervet.analysis import analyze as analyze
    from clustervet.clustering.hierarchy import Hierarchy as Hierarchy
    from clustervet.clustering.hierarchy import hierarchy as hierarchy
    from clustervet.clustering.kmeans import KMeansResult as KMeansResult
    from clustervet.clustering.kmeans import kmeans as kmeans
    from clustervet.clustering.pam import PamResult as PamResult
    from clustervet.clustering.pam import pam as pam
    from clustervet.compute.parallel import use_workers as use_workers
    from clustervet.errors import InputError as InputError
    from clustervet.estimators import AutoCluster as AutoCluster
    from clustervet.estimators import AutoKMeans as AutoKMeans
    from clustervet.files.read import read_table as read_table
    from clustervet.measures.agreement import Agreement as Agreement
    from clustervet.measures.agreement import agreement as agreement
    from clustervet.measures.compare import Comparison as Comparison
    from clustervet.measures.compare import compare as compare
    from clustervet.measures.estimate import SilhouetteEstimate as SilhouetteEstimate
    from clustervet.measures.estimate import estimate_silhouette as estimate_silhouette
    from clustervet.measures.hopkins import Hopkins as Hopkins
    from clustervet.measures.hopkins import hopkins as hopkins
    from clustervet.measures.indices import Indices as Indices
    from clustervet.measures.indices import indices as indices
    from clustervet.measures.silhouette import Silhouette as Silhouette
    from clustervet.measures.silhouette import silhouette as silhouette
    from clustervet.measures.stability import Stability as Stability
    from clustervet.measures.stability import stability as stability
    from clustervet.migration import migrate_pickle as migrate_pickle
    from clustervet.model.assignment import Assignment as Assignment
    from clustervet.model.drift import Drift as Drift
    from clustervet.model.model import Model as Model
    from clustervet.model.model import load_model as load_model
    from clustervet.scorers import Scorer as Scorer
    from clustervet.selection.choice import Choice as Choice
    from clustervet.selection.choice import choose_k as choose_k
    from clustervet.selection.gap import Gap as Gap
    from clustervet.selection.gap import gap_statistic as gap_statistic
    from clustervet.selection.gap.references import shuffle_columns as shuffle_columns
    from clustervet.valleys.separation import Separation as Separation
    from clustervet.valleys.separation import separation as separation

# Names load on first use: Numba, pandas and scikit-learn take a second to import.
_HOMES = {
    "Analysis": "analysis",
    "analyze": "analysis",
    "Hierarchy": "clustering.hierarchy",
    "hierarchy": "clustering.hierarchy",
    "KMeansResult": "clustering.kmeans",
    "kmeans": "clustering.kmeans",
    "PamResult": "clustering.pam",
    "pam": "clustering.pam",
    "InputError": "errors",
    "AutoCluster": "estimators",
    "AutoKMeans": "estimators",
    "Scorer": "scorers",
    "Agreement": "measures.agreement",
    "agreement": "measures.agreement",
    "Comparison": "measures.compare",
    "compare": "measures.compare",
    "SilhouetteEstimate": "measures.estimate",
    "estimate_silhouette": "measures.estimate",
    "Hopkins": "measures.hopkins",
    "hopkins": "measures.hopkins",
    "Indices": "measures.indices",
    "indices": "measures.indices",
    "Separation": "valleys.separation",
    "separation": "valleys.separation",
    "Silhouette": "measures.silhouette",
    "silhouette": "measures.silhouette",
    "Stability": "measures.stability",
    "stability": "measures.stability",
    "use_workers": "compute.parallel",
    "migrate_pickle": "migration",
    "Assignment": "model.assignment",
    "Drift": "model.drift",
    "Model": "model.model",
    "load_model": "model.model",
    "Choice": "selection.choice",
    "choose_k": "selection.choice",
    "Gap": "selection.gap",
    "gap_statistic": "selection.gap",
    "shuffle_columns": "selection.gap.references",
    "read_table": "files.read",
}
_MODULES = ("metrics", "plots", "presentation")
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES]


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return import_module(f"clustervet.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("clustervet")
    if name not in _HOMES:
        raise AttributeError(f"module 'clustervet' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"clustervet.{_HOMES[name]}"), name)
    return value
