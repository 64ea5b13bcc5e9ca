"""Internal indices: how compact and how far apart clusters are, judged from the data alone."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clustervet.distances.space import Space, as_space
from clustervet.errors import InputError
from clustervet.measures import density
from clustervet.measures.catalogue import MEASURES
from clustervet.measures.centroids import Scatter, coordinates, scatter_in
from clustervet.measures.silhouette import PairSummary, silhouette_and_pairs
from clustervet.results import Result
from clustervet.types import (
    Axes,
    Ints,
    Json,
    LabelsLike,
    MatrixLike,
    Metric,
)
from clustervet.validation import as_labels, check_aligned, row_index

_LINEAR = ("calinski_harabasz", "davies_bouldin")
_FROM_PAIRS = ("dunn", "hubert_gamma")


@dataclass(frozen=True, eq=False, repr=False)
class Indices(Result):
    """The internal indices. Those that take quadratic time are worked out when first read.

    `names` are the ones that `to_frame`, `to_dict` and `plot` show. Indices that need
    centres are NaN but for Euclidean distances, also precomputed ones. DBCV needs the rows too.
    """

    names: tuple[str, ...]
    k: int
    coverage: float
    _n_rows: int
    _space: Space
    _codes: Ints
    _scatter: Scatter | None
    _known_pairs: PairSummary | None

    @property
    def calinski_harabasz(self) -> float:
        """(between / (k − 1)) / (WSS / (n − k)), from 0 up (Caliński and Harabasz 1974)."""
        return self._scatter.calinski_harabasz() if self._scatter else math.nan

    @cached_property
    def davies_bouldin(self) -> float:
        """Mean over clusters of the largest (sᵢ + sⱼ) / ‖cᵢ − cⱼ‖ (Davies and Bouldin 1979).

        c is a cluster's centre and s its rows' mean distance to it. From 0 up; lower is better.
        """
        return self._scatter.davies_bouldin() if self._scatter else math.nan

    @property
    def dunn(self) -> float:
        """The least distance between clusters over the largest within one (Dunn 1974)."""
        return self._pairs.dunn

    @property
    def hubert_gamma(self) -> float:
        """Correlation, over pairs of rows, of distance with being in different clusters."""
        return self._pairs.hubert_gamma

    @cached_property
    def connectivity(self) -> float:
        """Σ 1/j over each row's j-th neighbour, j ≤ 10, in another cluster (Handl et al. 2005)."""
        return density.connectivity(self._space, self._codes)

    @cached_property
    def dbcv(self) -> float:
        """Density-based validity, from −1 to 1; noise rows score 0 (Moulavi et al. 2014)."""
        points = coordinates(self._space)
        return math.nan if points is None else density.dbcv(points, self._codes, self._n_rows)

    @cached_property
    def _pairs(self) -> PairSummary:
        return self._known_pairs or silhouette_and_pairs(self._space, self._codes, noise=None)[1]

    def to_frame(self) -> pd.DataFrame:
        """A row per index: its `value`, its `range` and which is `better`."""
        rows = [(getattr(self, n), MEASURES[n].range, MEASURES[n].better) for n in self.names]
        index = pd.Index(self.names, name="measure")
        return pd.DataFrame(rows, index, ["value", "range", "better"])

    def to_dict(self) -> dict[str, Json]:
        return self._attributes(*self.names, "k", "coverage")

    def plot(self, ax: Axes | None = None) -> Axes:
        """One bar per index, each on its own scale."""
        from clustervet import plots

        shown = [MEASURES[name] for name in self.names]
        return plots.measures(
            [measure.title for measure in shown],
            [getattr(self, name) for name in self.names],
            ranges=[(measure.low, measure.high) for measure in shown],
            higher_is_better=[measure.better == "higher" for measure in shown],
            ax=ax,
        )

    def __repr__(self) -> str:
        # Printing a result must not start quadratic work.
        ready = {*_LINEAR, *vars(self), *(_FROM_PAIRS if "_pairs" in vars(self) else ())}
        figures = [f"{n}={getattr(self, n):.4g}" if n in ready else f"{n}=…" for n in self.names]
        return f"Indices({', '.join(figures)})"


def indices(
    X: MatrixLike,
    labels: LabelsLike,
    *,
    metric: Metric = "euclidean",
    noise: object = "auto",
    pairs: PairSummary | None = None,
    linear_only: bool = False,
) -> Indices:
    """Calinski–Harabasz, Davies–Bouldin, Dunn, Hubert's Γ, connectivity and DBCV.

    The first two take linear time. The others are worked out when first read, so a million rows
    cost nothing until asked; `linear_only` also keeps them out of tables and plots. Dunn and Γ
    share one pass over the distances, or take `pairs` from the pass that `silhouette_and_pairs`
    made. `Indices` gives each formula, range and paper. Noise rows are left out.

    >>> result = indices([[0], [1], [5], [7]], ["a", "a", "b", "b"])
    >>> round(result.calinski_harabasz, 1), round(result.dunn, 1)
    (24.2, 2.0)
    """
    space, coded = as_space(X, metric), as_labels(labels).without_noise(noise)
    check_aligned(X=range(space.n) if row_index(X) is None else X, labels=labels)
    kept = np.flatnonzero(coded.codes >= 0)
    if coded.k < 2:
        raise InputError(
            f"The indices need at least two clusters, but the labels hold {coded.k}, noise aside. "
            "To ask whether there are groups at all, call choose_k()."
        )
    if coded.k == len(kept):
        raise InputError("Every row is a cluster of its own. Give cluster labels, not row names.")
    names: tuple[str, ...] = (*_FROM_PAIRS, "connectivity")
    n = space.n
    if (spread := scatter_in(space, coded)) is not None:
        names = (*_LINEAR, *names, *(["dbcv"] if space.metric == "euclidean" else []))
    if linear_only:
        names = tuple(name for name in names if name in _LINEAR or (pairs and name in _FROM_PAIRS))
    if not linear_only or len(kept) < n:
        # A copy, since the caller may change X before the other indices are read.
        space = space.take(kept)
    return Indices(names, coded.k, len(kept) / n, n, space, coded.codes[kept], spread, pairs)
