"""Which pairs of clusters are distinct, which overlap, and which are one group cut in two."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from clustervet.clustering.kmeans import kmeans
from clustervet.compute.progress import track
from clustervet.errors import InputError
from clustervet.results import Result, plain
from clustervet.types import Array, Axes, Floats, Ints, Json, LabelsLike, MatrixLike, Seed
from clustervet.validation import Labels, as_generator, as_labels, as_matrix, check_aligned
from clustervet.valleys.dips import parts_that_dip
from clustervet.valleys.judging import any_valley, line_valley
from clustervet.valleys.merging import Judge, Merged, merge, rows_by_label
from clustervet.valleys.outliers import far_rows
from clustervet.valleys.priors import GroupPrior, few_rows
from clustervet.valleys.smoothing import informative_rows
from clustervet.valleys.strays import corrected
from clustervet.valleys.thresholds import (
    ACCEPTED,
    CLEAR,
    FEWEST_TESTED,
    FEWEST_TO_BE_SURE,
    MOST_REDRAWN,
    SMALLEST_GROUP,
    SURE_IF_GIVEN,
    SUSPECTED_AMONG_GROUPS,
)
from clustervet.valleys.valley import Valley
from clustervet.valleys.views import rows_to_examine, smoothed_components

MAX_CLUSTERS = 200
_FEWEST_SAMPLED = 50


@dataclass(frozen=True, eq=False, repr=False)
class Separation(Result):
    """The valley between each pair of `clusters`, as square matrices in that order.

    `depth` runs from 0 (no valley) to 1 (an empty gap), and `evidence` is in standard errors.
    Both are NaN on the diagonal and for clusters of under five rows, which are not `tested`.
    A pair is `separated` by a valley, or `overlapping`: it touches, but is more than one group.
    """

    clusters: Array
    separated: Array
    depth: Floats
    evidence: Floats
    overlapping: Array
    _merged: tuple[Ints, ...] = ()

    @property
    def tested(self) -> Array:
        tested: Array = ~np.isnan(self.depth)
        return tested

    @property
    def joined(self) -> list[tuple[Hashable, Hashable]]:
        """The pairs with no support of either kind: one group cut in two."""
        return self._pairs(self.tested & ~self.separated & ~self.overlapping)

    @property
    def touching(self) -> list[tuple[Hashable, Hashable]]:
        """The pairs that are `overlapping`."""
        return self._pairs(self.overlapping)

    def _pairs(self, marked: Array) -> list[tuple[Hashable, Hashable]]:
        names = self.clusters.tolist()
        return [(names[first], names[second]) for first, second in np.argwhere(np.triu(marked))]

    @property
    def groups(self) -> list[list[Hashable]]:
        """The sets of two or more clusters that are really one group.

        Clusters are merged nearest first, and each union is tested afresh. So a cluster too small
        to tell from either of two groups does not join them, as it would in a chain of `joined`.
        """
        return [self.clusters[codes].tolist() for codes in self._merged]

    @property
    def all_separated(self) -> bool:
        return bool(self.separated[np.triu_indices(len(self.clusters), 1)].all())

    def to_frame(self) -> pd.DataFrame:
        """One row per pair of clusters. Its `kind` is distinct, overlapping, none or too_few."""
        marks = [self.separated, self.overlapping, self.tested]
        kinds = np.select(marks, ["distinct", "overlapping", "none"], "too_few")
        pairs = np.triu_indices(len(self.clusters), 1)
        return pd.DataFrame(
            {
                "first": self.clusters[pairs[0]],
                "second": self.clusters[pairs[1]],
                "kind": kinds[pairs],
                "separated": self.separated[pairs],
                "depth": self.depth[pairs],
                "evidence": self.evidence[pairs],
            }
        )

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("all_separated", "touching", "joined", "groups") | {
            "pairs": plain(self.to_frame())
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        from clustervet import plots

        return plots.separation(
            self.depth,
            self.separated,
            self.clusters,
            overlapping=self.overlapping,
            name="depth of the valley",
            ax=ax,
        )

    def __repr__(self) -> str:
        k = len(self.clusters)
        pairs = k * (k - 1) // 2
        return (
            f"Separation({self.separated.sum() // 2} of {pairs} pairs have a valley between them)"
        )


def separation(
    X: MatrixLike, labels: LabelsLike, *, noise: object = "auto", rng: Seed = 0
) -> Separation:
    """For each pair of clusters: does a real valley lie between them, or are they one group?

    A pair is separated if the rows thin out along a straight line from one to the other, or in a
    moat of any shape, by at least 2.5 standard errors. Clusters that are linked through others,
    like the first and third slices of one cloud, are not. Neither are those that differ only in a
    discrete column or two. The other pairs overlap if their borders, taken together, are thinner
    than one cloud's inside. A few rows that lie among another cluster's count as its rows. Large
    tables are sampled, cluster by cluster.

    >>> X = np.random.default_rng(0).normal(size=(300, 2))
    >>> X[200:] += 9
    >>> labels = np.where(X[:, 0] < 0, "left", np.where(X[:, 0] < 4.5, "right", "far"))
    >>> separation(X, labels).joined
    [('left', 'right')]
    """
    check_aligned(X=X, labels=labels)
    matrix, coded = as_matrix(X), as_labels(labels).without_noise(noise)
    if coded.k < 2:
        raise InputError(
            "Separation compares clusters, but labels has fewer than two. "
            "To ask whether there are groups at all, call choose_k()."
        )
    if coded.k > MAX_CLUSTERS:
        raise InputError(
            f"Separation tests every pair of up to {MAX_CLUSTERS} clusters, but labels has "
            f"{coded.k}. Pass the rows of the clusters that matter most."
        )
    rows = _sample(coded.codes, rows_to_examine(matrix), as_generator(rng))
    rows = rows[informative_rows(matrix[rows])]
    codes = coded.codes[rows]
    rows = rows[~far_rows(matrix[rows], codes) | (np.bincount(codes)[codes] < SMALLEST_GROUP)]
    smooth = smoothed_components(matrix[rows])
    return separation_in(smooth, Labels(corrected(smooth, coded.codes[rows]), coded.values))


def _sample(codes: Ints, most: int, rng: np.random.Generator) -> Ints:
    """The same share of each cluster, as densities are compared, but enough of the small ones."""
    sizes = np.bincount(codes + 1)[1:]
    if sizes.sum() <= most:
        return np.flatnonzero(codes >= 0)
    shares = np.maximum(most / sizes.sum(), _FEWEST_SAMPLED / sizes)
    return np.flatnonzero((codes >= 0) & (rng.random(len(codes)) < shares[codes]))


def separation_in(
    smooth: Floats, labels: Labels, *, found_by: Literal["valleys", "dips"] | None = None
) -> Separation:
    """`separation` of rows that are sampled and smoothed.

    Borders that the search `found_by` one of its tests have had their luck allowed for already.
    """
    cells = {
        c: rows for c, rows in rows_by_label(labels.codes).items() if len(rows) >= FEWEST_TESTED
    }
    depth, evidence = np.full((2, labels.k, labels.k), np.nan)
    codes = np.array(list(cells))
    centers = np.array([smooth[rows].mean(axis=0) for rows in cells.values()])
    judge = _remembering(partial(_valley_near_border, smooth))
    for a, b in track(combinations(cells, 2), "Valleys", len(cells) * (len(cells) - 1) // 2):
        valley = judge(cells[a], cells[b], centers[(codes != a) & (codes != b)])
        depth[a, b] = depth[b, a] = valley.depth
        evidence[a, b] = evidence[b, a] = valley.evidence
    group, between = np.arange(labels.k), evidence.copy()
    if (evidence < (ACCEPTED if found_by else SURE_IF_GIVEN)).any():
        merged = merge(smooth, cells, judge, FEWEST_TESTED, ACCEPTED)
        if found_by is None:
            merged = _without_lucky_cuts(smooth, merged, judge)
        unions, between = merged.groups, np.full_like(evidence, np.inf)
        for code, rows in unions.items():
            group[labels.codes[rows]] = code
        for (a, b), valley in merged.valleys.items():
            between[a, b] = between[b, a] = valley.evidence
        # A small cluster cannot show a valley that the rest of its group shows plainly.
        for a, b in np.argwhere(np.triu((evidence < ACCEPTED) & (group[:, None] != group))):
            if min(len(cells[a]), len(cells[b])) < FEWEST_TO_BE_SURE:
                valley = judge(unions[group[a]], unions[group[b]], centers[:0])
                if valley.evidence >= CLEAR:
                    depth[[a, b], [b, a]], evidence[[a, b], [b, a]] = valley.depth, valley.evidence
    united, supported = group[:, None] == group, found_by == "dips"
    parts = np.arange(labels.k) if supported else group
    if len(np.unique(group)) < labels.k and not supported:
        shallow = united | (between[np.ix_(group, group)] < CLEAR)
        parts = parts_that_dip(smooth, labels.codes, group, shallow)
    one = parts[:, None] == parts
    overlapping = (evidence < ACCEPTED) & ~one & (supported | united)
    linked = one & (evidence >= ACCEPTED)
    depth[linked] = evidence[linked] = 0.0
    sets = tuple(codes for codes in rows_by_label(parts).values() if len(codes) > 1)
    return Separation(labels.values, evidence >= ACCEPTED, depth, evidence, overlapping, sets)


def _without_lucky_cuts(smooth: Floats, merged: Merged, judge: Judge) -> Merged:
    """A clusterer draws its borders in chance gaps, as the search does, so they get its review."""
    while len(merged.groups) > 1 and merged.weakest < SURE_IF_GIVEN:
        prior, count = GroupPrior(smooth, list(merged.groups.values())), len(merged.groups)

        def doubting(
            first: Ints, second: Ints, rivals: Floats, prior: GroupPrior = prior
        ) -> Valley:
            valley = judge(first, second, rivals)
            if not ACCEPTED <= valley.evidence < SURE_IF_GIVEN or valley.test == "moat":
                return valley
            doubts = {"few rows": few_rows(first, second), **prior.adjustments(first, second)}
            return valley.adjusted("likeness", min(sum(doubts.values()), 0))

        if len((again := merge(smooth, merged.groups, doubting, 0, ACCEPTED)).groups) == count:
            break
        merged = again
    return merged


def _valley_near_border(smooth: Floats, first: Ints, second: Ints, rivals: Floats) -> Valley:
    """A border drawn just beside a valley blurs it, so a doubtful one is redrawn by k-means."""
    valley = any_valley(smooth, first, second, rivals)
    if not SUSPECTED_AMONG_GROUPS <= valley.evidence < ACCEPTED:
        return valley
    rows = np.concatenate([first, second])
    sides = kmeans(smooth[rows], 2, n_init=4, rng=0).labels == 0
    moved = (sides != (np.arange(len(rows)) < len(first))).sum()
    if min(moved, len(rows) - moved) > MOST_REDRAWN * min(len(first), len(second)):
        return valley
    redrawn = line_valley(smooth, smooth, rows[sides], rows[~sides], rivals)
    return redrawn if redrawn.evidence >= ACCEPTED else valley


def _remembering(judge: Judge) -> Judge:
    """Merging only ever appends rows to a set, so its first row and its size identify it."""
    known: dict[tuple[int, ...], Valley] = {}

    def remembered(first: Ints, second: Ints, rivals: Floats) -> Valley:
        key = (first[0], len(first), second[0], len(second))
        if key not in known:
            known[key] = judge(first, second, rivals)
        return known[key]

    return remembered
