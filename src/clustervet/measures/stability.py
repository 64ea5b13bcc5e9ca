"""Would the same clusters appear in another sample of the rows?"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clustervet.clustering.adapter import Clusterer, as_clusterer
from clustervet.errors import InputError
from clustervet.marks import DISSOLVED_JACCARD, STABLE_JACCARD
from clustervet.measures.consensus import Memberships
from clustervet.measures.resampling import Resampler
from clustervet.results import Result
from clustervet.types import (
    Array,
    Axes,
    Floats,
    Ints,
    Json,
    LabelsLike,
    MatrixLike,
    Method,
    Metric,
    Seed,
)
from clustervet.validation import (
    Labels,
    as_count,
    as_generator,
    as_label_array,
    as_labels,
    check_aligned,
    row_index,
)

_ROWS_IN_PICTURE = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Result):
    """How well clusters survive resampling.

    labels: the clustering that was judged.
    clusters, sizes: its distinct labels, without noise, and their numbers of rows.
    resample_jaccard: each cluster's (columns) best Jaccard similarity in each resample (rows).
    confidence: for each row, the share of its resamples in which it stayed with its cluster.
        NaN for noise.
    """

    labels: Array
    clusters: Array
    sizes: Ints
    resample_jaccard: Floats
    confidence: Floats
    _resampler: Resampler
    _memberships: Memberships
    _index: pd.Index | None

    @property
    def k(self) -> int:
        return len(self.clusters)

    @cached_property
    def jaccard(self) -> Floats:
        """Each cluster's mean Jaccard similarity, from 0 to 1."""
        return np.asarray(self.resample_jaccard.mean(axis=0))

    @property
    def mean(self) -> float:
        """The mean of `jaccard` over the clusters."""
        return float(self.jaccard.mean())

    @cached_property
    def prediction_strength(self) -> float:
        """From 0 to 1; above 0.8 supports this k. Computed on first use, since it refits."""
        return self._resampler.prediction_strength(-(-len(self.resample_jaccard) // 2))

    @cached_property
    def consensus(self) -> Floats:
        """For each two `consensus_rows`, the share of their resamples that put them together.

        Only resamples that hold both count (Monti and others, 2003). NaN if there was none.
        """
        return self._memberships.consensus()

    @property
    def consensus_rows(self) -> Ints:
        """The positions of all the rows or, past 5,000, of a random 5,000."""
        return self._memberships.rows

    @cached_property
    def pac(self) -> float:
        """The proportion of ambiguous pairs: those with a `consensus` above 0.1 and below 0.9.

        From 0 to 1; lower is better (Șenbabaoğlu and others, 2014).
        """
        return self._memberships.pac()

    @cached_property
    def by_cluster(self) -> pd.DataFrame:
        """`size`, `jaccard`, and the shares of resamples that `dissolved` or `recovered` it."""
        figures = {
            "size": self.sizes,
            "jaccard": self.jaccard,
            "dissolved": (self.resample_jaccard <= DISSOLVED_JACCARD).mean(axis=0),
            "recovered": (self.resample_jaccard > STABLE_JACCARD).mean(axis=0),
        }
        return pd.DataFrame(figures, index=pd.Index(self.clusters, name="cluster"))

    def to_frame(self) -> pd.DataFrame:
        """Each row's cluster and confidence."""
        return pd.DataFrame({"cluster": self.labels, "confidence": self.confidence}, self._index)

    def _summary_frame(self) -> pd.DataFrame:
        return self.by_cluster

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("k", "mean", "prediction_strength", "pac", "by_cluster")

    def plot(self, ax: Axes | None = None) -> Axes:
        from clustervet import plots

        return plots.stability(self.jaccard, self.clusters, ax=ax)

    def plot_consensus(self, ax: Axes | None = None) -> Axes:
        """The consensus matrix in cluster order, each cluster's surest rows first."""
        from clustervet import plots
        from clustervet.plots.rows import some_rows

        rows = self.consensus_rows
        # The picture averages bands of rows, which more rows would hardly change.
        places = some_rows(len(rows), _ROWS_IN_PICTURE)
        shown = self._memberships.take(
            places[(-self.confidence[rows[places]]).argsort(stable=True)]
        )
        groups = Labels(self._resampler.codes[shown.rows], self.clusters)
        return plots.consensus(shown.consensus(), groups, ax=ax)

    def __repr__(self) -> str:
        return f"Stability(k={self.k}, mean={self.mean:.3f}, weakest={self.jaccard.min():.3f})"


def stability(
    X: MatrixLike,
    k: int | None = None,
    *,
    labels: LabelsLike | None = None,
    clusterer: Method | Clusterer | None = None,
    metric: Metric = "euclidean",
    n_resamples: int = 100,
    n_init: int = 10,
    noise: object = "auto",
    rng: Seed = 0,
) -> Stability:
    """Cluster bootstrap samples of the rows, and see which clusters come back.

    A cluster's Jaccard similarity is |A ∩ B| / |A ∪ B| with its best match B in a sample,
    averaged over the samples (Hennig, 2007). It runs from 0 to 1: above 0.85 is highly stable,
    under 0.6 is not to be trusted. `prediction_strength` is Tibshirani and Walther's (2005).

    labels: a clustering to judge, instead of the clusterer's own. k is then its number of clusters.
    clusterer: a method's name, an estimator or `f(X, k)`; by default k-means with `n_init` starts.
    metric: the distance, for "pam" and the linkages.

    >>> rng = np.random.default_rng(1)
    >>> X = np.repeat([[0, 0], [20, 0], [0, 20]], 40, axis=0) + rng.normal(size=(120, 2))
    >>> result = stability(X, 3)
    >>> result.jaccard.tolist(), result.prediction_strength, result.pac
    ([1.0, 1.0, 1.0], 1.0, 0.0)
    """
    n_resamples = as_count(n_resamples, "n_resamples")
    if k is not None and np.ndim(k) > 0:
        raise InputError("k must be a number. To judge a clustering, write labels=labels.")
    method = as_clusterer(clusterer, metric=metric, n_init=n_init)
    data, generator = method.data(X), as_generator(rng)
    rows = method.count(data)
    if labels is None:
        labels, noise = method.labels(data, k, generator), -1
    else:
        check_aligned(X=X if row_index(X) is not None else range(rows), labels=labels)
    judged = as_labels(labels).without_noise(noise)
    if judged.k == 0:
        raise InputError("Every row is noise, so there is no cluster to judge.")
    k = method.checked_k(judged.k if k is None else k, rows)
    if rows < 4:
        raise InputError(f"Stability needs at least 4 rows to resample, not {rows}.")

    resampler = Resampler(method, data, k, judged.codes, int(generator.integers(2**63)))
    jaccard, confidence, memberships = resampler.bootstrap(n_resamples)
    sizes = np.bincount(judged.codes + 1)[1:]
    given = np.array(as_label_array(labels))
    return Stability(
        given, judged.values, sizes, jaccard, confidence, resampler, memberships, row_index(X)
    )
