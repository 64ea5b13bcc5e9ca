"""One face for the built-in methods, scikit-learn estimators and plain functions."""

import inspect
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from clustervet.clustering.clusterer import Clusterer, Fitted
from clustervet.clustering.methods import METHODS
from clustervet.distances.space import metric_name
from clustervet.errors import InputError
from clustervet.types import Estimator, Floats, Ints
from clustervet.validation import as_count, as_labels, check_choice

__all__ = ["METHODS", "Clusterer", "as_clusterer"]

# The names that estimators give their number of clusters, the surest first.
_K_PARAMETERS = ("n_clusters", "k", "n_components")


def as_clusterer(
    clusterer: Any = None, *, metric: Any = "euclidean", n_init: int = 10
) -> Clusterer:
    """A method's name, an estimator or a function `f(X, k)` as a `Clusterer`. None is k-means.

    `n_init` is the number of k-means starts. Only pam and the linkages take any metric.

    >>> as_clusterer("ward").labels([[0], [1], [2], [8], [9]], 2).tolist()
    [0, 0, 0, 1, 1]
    """
    if isinstance(clusterer, Clusterer):
        return clusterer
    n_init = as_count(n_init, "n_init")
    clusterer = "kmeans" if clusterer is None else clusterer
    adapted: Clusterer
    if isinstance(clusterer, str):
        name = clusterer.strip().lower().replace("-", "")
        check_choice(name, "method", METHODS)
        adapted = METHODS[name](name, metric, n_init)
    elif isinstance(clusterer, type):
        raise InputError(f"Pass an estimator, not its class: write {clusterer.__name__}().")
    elif isinstance(clusterer, Estimator):
        adapted = _Estimator(type(clusterer).__name__, metric, n_init, clusterer)
    elif callable(clusterer):
        adapted = _Function(getattr(clusterer, "__name__", "function"), metric, n_init, clusterer)
    else:
        raise InputError(
            f"A clusterer is one of {', '.join(METHODS)}, a scikit-learn estimator, or a "
            f"function f(X, k) that returns labels, not {clusterer!r:.60}."
        )
    if not adapted.takes_metric and metric_name(metric) != "euclidean":
        raise InputError(
            f"The {adapted.name} method cannot use the {metric_name(metric)} distance. "
            "Use the pam method or a linkage such as average, which take any."
        )
    return adapted


@runtime_checkable
class _Labelling(Protocol):
    def fit_predict(self, X: Floats) -> object: ...


@runtime_checkable
class Predicting(Protocol):
    def predict(self, X: Floats) -> object: ...


def _last_step(estimator: Any) -> tuple[Any, str]:
    """The estimator that clusters, and the prefix of its parameters in any pipelines around it."""
    from sklearn.pipeline import Pipeline

    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return estimator, prefix


@dataclass(frozen=True, eq=False)
class _Estimator(Clusterer):
    estimator: Any = None

    def _k_parameter(self) -> str | None:
        # In a pipeline only the last step counts: PCA has n_components too.
        final, prefix = _last_step(self.estimator)
        known = final.get_params(deep=False)
        return next((prefix + name for name in _K_PARAMETERS if name in known), None)

    @property
    def takes_k(self) -> bool:
        return self._k_parameter() is not None

    def own_k(self) -> int | None:
        parameter = self._k_parameter()
        return None if parameter is None else self.estimator.get_params()[parameter]

    def fit(self, data: Any, k: int | None, rng: np.random.Generator) -> Fitted:
        from sklearn.base import clone

        model = clone(self.estimator)
        settings: dict[str, Any] = {
            name: int(rng.integers(2**31))
            for name, value in model.get_params().items()
            if name.endswith("random_state") and value is None
        }
        if k is not None and (parameter := self._k_parameter()):
            settings[parameter] = k
        model.set_params(**settings)
        final, _ = _last_step(model)
        # A copy, since some estimators work in place.
        if isinstance(final, _Labelling):
            found = model.fit_predict(data.copy())
        elif (found := getattr(model.fit(data.copy()), "labels_", None)) is None:
            raise InputError(f"{self.name} gives no labels. Pass an estimator that clusters.")
        predict = model.predict if isinstance(final, Predicting) else None
        return Fitted(_as_codes(found, len(data), self.name), predict)


@dataclass(frozen=True, eq=False)
class _Function(Clusterer):
    function: Any = None

    @property
    def takes_k(self) -> bool:
        try:
            inspect.signature(self.function).bind("X", "k")
        except TypeError:
            return False
        return True

    def fit(self, data: Any, k: int | None, rng: np.random.Generator) -> Fitted:
        found = self.function(data.copy(), *([k] if self.takes_k else []))
        return Fitted(_as_codes(getattr(found, "labels", found), len(data), self.name))


def _as_codes(found: Any, rows: int, name: str) -> Ints:
    labels = as_labels(found, name=f"The result of {name}")
    if len(labels.codes) != rows:
        raise InputError(
            f"{name} returned {len(labels.codes)} labels for {rows} rows. It must label each row."
        )
    # A −1 on its own is noise too: a density method may find no cluster in a resample.
    return labels.without_noise(-1 if labels.values.tolist() == [-1] else "auto").codes
