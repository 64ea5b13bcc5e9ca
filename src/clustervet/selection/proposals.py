"""The best partition into k: the likeliest mixture of bells, or the vote of unlike methods."""

from functools import cached_property
from itertools import combinations

import numpy as np

from clustervet.clustering.kmeans import kmeans
from clustervet.clustering.mixtures import Bells, Mixture
from clustervet.clustering.rule_fitting import members
from clustervet.clustering.spectral import directions, slowest_modes
from clustervet.measures.agreement import agreement
from clustervet.selection.components import Components
from clustervet.types import Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.smoothing import principal_axes
from clustervet.valleys.thresholds import SMALLEST_GROUP

_STARTS = 3
_SAME_JACCARD = 0.9
# Averaged with the shared shape, a bell's own has about half the freedom that its entries suggest.
_SHAPE_CAUTION = 0.5
# The graphs' numbers of neighbours, and the rows that each needs to a neighbour.
_NEIGHBORS, _ROWS_PER_NEIGHBOR = (12, 30), (12, 6)
# The mean distance from the centre, in deviations, within a bell; and what luck adds, over √rows.
_BELL_FLATNESS, _FLAT_BY_LUCK = np.sqrt(2 / np.pi), 0.35


class Mixtures:
    """Mixtures of every shape, from starts that fail in unlike ways."""

    def __init__(self, components: Components, rng: np.random.Generator) -> None:
        self._X, self._rng = components.scores, rng
        self.bells = Bells(components.scores, components.floor)
        self._even = self._X / np.sqrt(self._X.var(axis=0) + components.floor.diagonal() + 1e-300)

    def fits(self, k: int, start: Ints | None = None) -> list[Mixture]:
        """The fits of k bells in which each keeps some rows, best first."""
        fit = self.bells.fit
        plain, turned, even = (
            kmeans(view, k, n_init=_STARTS, rng=self._rng).labels
            for view in (self._X, directions(self._X), self._even)
        )
        starts = [plain] if start is None else [plain, start]
        alike = [fit(each, shape) for each in starts for shape in ("round", "shared")]
        alike.append(fit(even, "shared"))
        fits = alike + [fit(each, "own") for each in (*starts, turned, alike[-1].labels)]
        fewest = min(SMALLEST_GROUP, len(self._X) // (4 * k) + 1)
        whole = [each for each in fits if np.bincount(each.labels, minlength=k).min() >= fewest]
        return sorted(whole, key=lambda each: -each.merit(_SHAPE_CAUTION))


class Voters:
    """Four methods that fail in unlike ways: k-means on rows and on directions, and two graphs."""

    def __init__(self, components: Components, most: int, rng: np.random.Generator) -> None:
        self._X, self._most, self._rng = components.scores, most, rng
        self._ballots: dict[int, list[Ints]] = {}

    @cached_property
    def _modes(self) -> list[Floats]:
        views, n = (self._X, directions(self._X)), len(self._X)
        return [
            slowest_modes(view, max(min(near, n // rows), 2), self._most)
            for view, near, rows in zip(views, _NEIGHBORS, _ROWS_PER_NEIGHBOR, strict=True)
        ]

    def ballots(self, k: int) -> list[Ints]:
        if k not in self._ballots:
            views = self._X, directions(self._X), *(directions(m[:, :k]) for m in self._modes)
            self._ballots[k] = [kmeans(v, k, n_init=_STARTS, rng=self._rng).labels for v in views]
        return self._ballots[k]

    def agreement(self, k: int) -> float:
        """The mean adjusted Rand between the methods."""
        return float(np.mean([likeness(*pair) for pair in combinations(self.ballots(k), 2)]))

    def typical(self, k: int) -> Ints:
        """The ballot that agrees most with the others."""
        ballots = self.ballots(k)
        return max(ballots, key=lambda one: sum(likeness(one, other) for other in ballots))

    def vote(self, k: int) -> Ints:
        """k-means on the rows' memberships in every ballot, from the typical one."""
        ballots, labels = self.ballots(k), self.typical(k)
        for _ in range(10):
            sizes = np.maximum(np.bincount(labels, minlength=k), 1)
            shares = [overlaps(ballot, labels, k) / sizes for ballot in ballots]
            scores = sum(
                s[b] - (s**2).sum(axis=0) / 2 for s, b in zip(shares, ballots, strict=True)
            )
            moved = np.argmax(scores, axis=1)
            if (moved == labels).all() or len(np.unique(moved)) < labels.max() + 1:
                break
            labels = moved
        return labels


def resized(X: Floats, labels: Ints, k: int, *, ward: bool = True) -> Ints:
    """The flattest clusters are divided, or whole ones joined, until there are k.

    They are joined by Ward's rule, or else nearest first.
    """
    for _ in range(k - int(labels.max()) - 1):
        labels = split_flattest(X, labels)
    sizes = np.bincount(labels).astype(float)
    centers = np.array([X[rows].mean(axis=0) for rows in members(labels)])
    family = np.arange(len(sizes))
    for _ in range(len(sizes) - k):
        alive = np.unique(family)
        squares = distances_between(centers[alive], centers[alive]) ** 2
        losses = squares / (1 / sizes[alive, None] + 1 / sizes[alive]) if ward else squares
        np.fill_diagonal(losses, np.inf)
        a, b = alive[list(divmod(int(losses.argmin()), len(alive)))]
        centers[a] = np.average(centers[[a, b]], axis=0, weights=sizes[[a, b]])
        sizes[a] += sizes[b]
        family[family == b] = a
    return numbered_anew(family[labels])


def split_flattest(X: Floats, labels: Ints) -> Ints:
    """One more cluster, cut from the one most surely flatter than a bell, or else the longest."""
    best, beyond = (0.0, 0.0), labels[:0]
    for rows in members(labels):
        if len(rows) < 2 or not np.ptp(X[rows], axis=0).any():
            continue
        centered = X[rows] - X[rows].mean(axis=0)
        along = centered @ principal_axes(centered)[1][:, 0]
        flatness = np.abs(along).mean() / max(along.std(), 1e-300)
        excess = (flatness - _BELL_FLATNESS) * np.sqrt(len(rows)) - _FLAT_BY_LUCK
        claim = max(excess, 0), float(along @ along)
        if claim > best and 0 < (along > 0).sum() < len(rows):
            best, beyond = claim, rows[along > 0]
    labels = labels.copy()
    labels[beyond] = labels.max() + 1
    return labels


def overlaps(first: Ints, second: Ints, width: int = 0) -> Ints:
    """The contingency table of two partitions that are numbered from 0."""
    width = max(width, int(second.max()) + 1)
    cells = np.bincount(first * width + second, minlength=(int(first.max()) + 1) * width)
    return cells.reshape(-1, width)


def same_clusters(labels: Ints, found: Ints) -> bool:
    """Whether each cluster of `labels` comes back, but for a few rows."""
    both = overlaps(labels, found)
    either = both.sum(axis=1)[:, None] + both.sum(axis=0) - both
    return bool((both / np.maximum(either, 1)).max(axis=1).min() >= _SAME_JACCARD)


def likeness(first: Ints, second: Ints) -> float:
    return agreement(first, truth=second).adjusted_rand


def numbered_anew(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
