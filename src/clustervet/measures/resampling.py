"""Refitting a clustering on parts of the rows: the bootstrap, and prediction strength."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clustervet.clustering.clusterer import Clusterer, Fitted
from clustervet.clustering.fitting import nearest_centers
from clustervet.measures.consensus import NOT_DRAWN, Memberships, followed_rows
from clustervet.types import Array, Floats, Ints
from clustervet.validation import as_labels

# Rows refitted, or cells matched, in one task: small resamples travel together.
_TASK_ROWS = 40_000


@dataclass(frozen=True, eq=False)
class Resampler:
    """`codes` are the labels under judgement, from 0, with −1 for noise."""

    method: Clusterer
    data: Any
    k: int | None
    codes: Ints
    entropy: int

    def _distribute(self, task: Callable[..., Any], count: int, label: str) -> Iterator[Any]:
        size = max(len(self.codes), (int(self.codes.max()) + 1) * (self.k or 1))
        together = max(1, _TASK_ROWS // size) if self.method.runs_on_threads else 1
        groups = [range(count)[start : start + together] for start in range(0, count, together)]
        return self.method.distribute(task, self, groups, label)

    def _fit(self, rows: Ints, rng: np.random.Generator) -> tuple[Any, Fitted]:
        part = self.method.take(self.data, rows)
        return part, self.method.fit(part, self.k and min(self.k, len(rows)), rng)

    @cached_property
    def _followed(self) -> Ints:
        return followed_rows(len(self.codes), self.entropy)

    def bootstrap(self, count: int) -> tuple[Floats, Floats, Memberships]:
        """Each cluster's Jaccard similarity in each resample, and each row's confidence."""
        jaccard, labels, tally = [], [], np.zeros((2, len(self.codes)))
        for figures, counts, found in self._distribute(Resampler._bootstrap, count, "Stability"):
            jaccard.append(figures)
            labels.append(found)
            tally += counts
        drawn, stayed = tally
        judged = (drawn > 0) & (self.codes >= 0)
        confidence = np.divide(stayed, drawn, np.full(len(drawn), np.nan), where=judged)
        return np.vstack(jaccard), confidence, Memberships(self._followed, np.vstack(labels))

    def _bootstrap(self, numbers: range) -> tuple[Floats, Array, Array]:
        n, clusters = len(self.codes), int(self.codes.max()) + 1
        rng = np.random.default_rng([self.entropy, 0, numbers.start])
        drawn, found = [], []
        for _ in numbers:
            # A row drawn twice counts once, as in fpc: copies would look like tight clusters.
            drawn.append(np.bincount(rng.integers(n, size=n)).nonzero()[0])
            found.append(self._fit(drawn[-1], rng)[1].labels)
        rows, samples = np.concatenate(drawn), np.arange(len(drawn)).repeat(list(map(len, drawn)))
        labels = np.concatenate(found)
        jaccard, stayed = _match(samples, self.codes[rows], clusters, labels)
        counts = np.array([np.bincount(rows, None, n), np.bincount(rows[stayed], None, n)])
        by_row = np.full((len(drawn), n), NOT_DRAWN, np.min_scalar_type(-int(labels.max()) - 2))
        by_row[samples, rows] = labels
        return jaccard, counts, by_row.take(self._followed, axis=1)

    def prediction_strength(self, splits: int) -> float:
        """The mean over random splits in halves, each half predicting the other."""
        strengths = self._distribute(Resampler._predict_halves, splits, "Prediction strength")
        return float(np.concatenate(list(strengths)).mean())

    def _predict_halves(self, numbers: range) -> list[float]:
        rng = np.random.default_rng([self.entropy, 1, numbers.start])
        strengths = []
        for _ in numbers:
            halves = np.array_split(rng.permutation(len(self.codes)), 2)
            fits = [self._fit(half, rng) for half in halves]
            for (train, trained), (test, tested) in (fits, fits[::-1]):
                strengths.append(_least_kept(tested.labels, _predict(trained, train, test)))
        return strengths


def _cells(first: Array, second: Array, height: int) -> tuple[Ints, Ints]:
    """The contingency table, with noise in row and column 0, and each row's flat place in it."""
    width = max(int(second.max()), 0) + 2
    places = first * np.int64(width) + (second + (width + 1))
    return np.bincount(places, minlength=(height + 1) * width).reshape(-1, width), places


def _match(samples: Ints, codes: Ints, clusters: int, found: Array) -> tuple[Floats, Array]:
    """Each cluster's best Jaccard similarity in each sample, and whether each row is in that match.

    For rows the match must be mutual: of two clusters that merged, only one lives on.
    """
    count = int(samples[-1]) + 1
    stacked, places = _cells(samples * (clusters + 1) + codes, found, count * (clusters + 1) - 1)
    tables = stacked.reshape(count, clusters + 1, -1)
    union = tables.sum(axis=2, keepdims=True) + tables.sum(axis=1, keepdims=True) - tables
    similarity = tables / np.maximum(union, 1)
    similarity[:, 0] = similarity[:, :, 0] = 0
    best = similarity.max(axis=2, keepdims=True)
    mutual = similarity == np.maximum(best, similarity.max(axis=1, keepdims=True))
    return best[:, 1:, 0], (mutual & (similarity > 0)).take(places)


def _predict(fit: Fitted, train: Any, rows: Any) -> Array:
    """The method's own labels for new rows, or else those of their nearest neighbours."""
    if fit.predict is None:
        return fit.labels[nearest_centers(rows, train)]
    found = np.asarray(fit.predict(rows))
    return found if found.dtype.kind == "i" else as_labels(found).codes


def _least_kept(found: Array, predicted: Array) -> float:
    """The least share, among the clusters found, of pairs that the prediction keeps together."""
    table = _cells(found, predicted, max(int(found.max()), 0) + 1)[0][1:].astype(float)
    sizes, together = table.sum(axis=1), table[:, 1:]
    if not sizes.any():
        return 0.0
    # A cluster of one row has no pair to lose, as in fpc.
    kept, sizes = (together * (together - 1)).sum(axis=1)[sizes > 1], sizes[sizes > 1]
    return float((kept / (sizes * (sizes - 1))).min(initial=1))
