"""The gap statistic: how much better do the rows cluster than tables with no groups?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clustervet.clustering.adapter import Clusterer, as_clusterer
from clustervet.clustering.methods import KMeans
from clustervet.errors import InputError
from clustervet.results import Result
from clustervet.selection.gap.curves import MemoryCurves
from clustervet.selection.gap.references import REFERENCES
from clustervet.selection.gap.rules import RULES, still_climbing
from clustervet.types import Axes, Floats, Ints, Json, MatrixLike, Method, Seed
from clustervet.validation import as_count, as_generator, as_matrix, check_choice, is_dask

if TYPE_CHECKING:
    from clustervet.selection.gap.dask_curves import DaskCurves


@dataclass(frozen=True, eq=False, repr=False)
class Gap(Result):
    """Gap curves. Arrays run over k = 1…k_max.

    wss: the data's within-cluster sum of squares.
    reference_wss: the same for each reference set, one to a row.
    reference, rule: the names of the kind of reference and of the rule that chooses `k`.
    rows: the number of rows in the data.
    """

    wss: Floats
    reference_wss: Floats
    reference: str
    rule: str
    rows: int
    _labels: Sequence[Callable[[], Ints]]

    @property
    def k_max(self) -> int:
        return len(self.wss)

    @cached_property
    def _logs(self) -> Floats:
        """ln WSS, the data's first. A WSS of 0 counts as a rounding error of the least other."""
        curves = np.vstack([self.wss, self.reference_wss])
        floor = np.log(curves[curves > 0].min() * 2.0**-52) if curves.any() else 0.0
        return np.log(curves, out=np.full(curves.shape, floor), where=curves > 0)

    @cached_property
    def _excess(self) -> Floats:
        return np.asarray(self._logs[1:] - self._logs[0])

    @cached_property
    def gap(self) -> Floats:
        """The mean of the references' ln WSS, minus the data's."""
        return np.asarray(self._excess.mean(axis=0))

    @cached_property
    def expected_log_wss(self) -> Floats:
        """The mean of the references' ln WSS."""
        return np.asarray(self._logs[0] + self.gap)

    @cached_property
    def sd(self) -> Floats:
        """The standard deviation of the references' ln WSS, with their number B as divisor."""
        return np.asarray(self._excess.std(axis=0))

    @cached_property
    def se(self) -> Floats:
        """sd·√(1 + 1/B)."""
        return np.asarray(self.sd * np.sqrt(1 + 1 / len(self.reference_wss)))

    @cached_property
    def _readable(self) -> int:
        """How much of the curve says anything: it ends where each distinct row is a cluster."""
        if self.wss.all():
            return self.k_max
        distinct = int(np.argmax(self.wss == 0)) + 1
        # A few tied rows make a WSS of 0 that is no sign of groups.
        return distinct if 2 * distinct <= self.rows else distinct - 1

    def pick(self, rule: str | None = None) -> int:
        """The k that a rule gives, as R's `maxSE` does, even on a curve that is still climbing."""
        rule = self.rule if rule is None else rule
        check_choice(rule, "rule", RULES)
        return RULES[rule](self.gap[: self._readable], self.se[: self._readable]) + 1

    @cached_property
    def clear(self) -> bool:
        """False if the curve is still climbing at its end."""
        k, end = self.pick(), self._readable
        return bool(self.wss[k - 1] == 0) or not still_climbing(k, self.gap[:end], self.se[:end])

    @property
    def k(self) -> int | None:
        """The number of groups; 1 means none. None if the curve gives no clear k."""
        return self.pick() if self.clear else None

    def labels_at(self, k: int) -> Ints:
        """The partition of the data behind `wss` at this k."""
        if as_count(k, "k") > self.k_max:
            raise InputError(f"The curve ends at k = {self.k_max}. Raise k_max to see k = {k}.")
        return self._labels[k - 1]()

    @cached_property
    def labels(self) -> Ints | None:
        """The partition at `k`, if that is clear."""
        return None if self.k is None else self.labels_at(self.k)

    def to_frame(self) -> pd.DataFrame:
        """The curves, with a row for each k."""
        curves = {name: getattr(self, name) for name in _CURVES}
        return pd.DataFrame(curves, index=pd.RangeIndex(1, self.k_max + 1, name="k"))

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("k", "clear", "reference", "rule", *_CURVES, "reference_wss")

    def plot(self, ax: Axes | None = None) -> Axes:
        from clustervet import plots

        return plots.gap(self.gap, self.sd, k=self.k, reference=self.reference, ax=ax)

    def __repr__(self) -> str:
        answer = f"k={self.k}" if self.clear else f"no clear k: still climbing at {self._readable}"
        return f"Gap({answer}, reference={self.reference!r}, rule={self.rule!r})"


_CURVES = ("wss", "expected_log_wss", "gap", "sd", "se")


def gap_statistic(
    X: MatrixLike,
    *,
    k_max: int = 10,
    n_refs: int = 25,
    n_init: int = 10,
    reference: str = "pca",
    rule: str = "global_se",
    clusterer: Method | None = None,
    rng: Seed = 0,
) -> Gap:
    """Gap(k) = mean of ln WSS*(k) over reference sets − ln WSS(k), and the k that it points to.

    From Tibshirani, Walther and Hastie (2001). The gap is near 0 for data with no groups, has no
    upper bound, and peaks at the number of compact groups.

    k_max: the last k tried; at most one less than the number of rows.
    reference: "pca" (uniform in the box of the principal axes), "uniform" (in the plain box) or
        "permutation" (each column shuffled).
    rule: "global_se", "first_se", "tibshirani", "global_max" or "first_max".
    clusterer: a method's name, an estimator or `f(X, k)`; by default k-means with `n_init` starts.

    `X` may be a Dask array or DataFrame.

    >>> rng = np.random.default_rng(1)
    >>> X = np.repeat([[0, 0], [8, 0], [0, 8]], 40, axis=0) + rng.normal(size=(120, 2))
    >>> gap_statistic(X).k
    3
    """
    check_choice(reference, "reference", REFERENCES)
    return gap_statistics(
        X,
        [reference],
        k_max=k_max,
        n_refs=n_refs,
        n_init=n_init,
        rule=rule,
        clusterer=clusterer,
        rng=rng,
    )[reference]


def gap_statistics(
    X: MatrixLike,
    references: Sequence[str] = ("permutation", "pca"),
    *,
    k_max: int = 10,
    n_refs: int = 25,
    n_init: int = 10,
    rule: str = "global_se",
    clusterer: Method | None = None,
    rng: Seed = 0,
) -> dict[str, Gap]:
    """`gap_statistic` for each of several references, with the data clustered only once."""
    references = [references] if isinstance(references, str) else references
    for reference in references:
        check_choice(reference, "reference", REFERENCES)
    check_choice(rule, "rule", RULES)
    k_max, n_refs = as_count(k_max, "k_max"), as_count(n_refs, "n_refs")
    method = as_clusterer(clusterer, n_init=n_init)
    method.require_k("The gap statistic")
    generator = as_generator(rng)
    curves = _curves_for(X, method)
    if curves.n < 2:
        raise InputError("The gap statistic needs at least 2 rows.")
    k_max = min(k_max, curves.n - 1)

    wss, labels = curves.observed(k_max, generator)
    entropy = int(generator.integers(2**63))
    gaps = {}
    for reference in dict.fromkeys(references):
        expected = curves.expected(reference, k_max, n_refs, entropy)
        if reference == "permutation":
            # Shuffling changes the total only by rounding.
            expected[:, 0] = wss[0]
        gaps[reference] = Gap(np.array(wss), expected, reference, rule, curves.n, labels)
    return gaps


def _curves_for(X: MatrixLike, method: Clusterer) -> "MemoryCurves | DaskCurves":
    if not is_dask(X):
        rows = as_matrix(X)
        return MemoryCurves(rows, len(rows), method)
    if not isinstance(method, KMeans):
        raise InputError(
            f"On Dask data the gap statistic runs k-means only, not {method.name}. "
            "Leave out the clusterer, or call .compute() on the data first."
        )
    from clustervet.selection.gap.dask_curves import DaskCurves

    return DaskCurves(X, method.n_init)
