"""The partitions around the one found: coarser by merging groups, finer by cutting them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clustervet.measures.silhouette import silhouettes
from clustervet.selection.groups import Groups
from clustervet.selection.proposals import numbered_anew, overlaps, resized
from clustervet.selection.sample import sample_of_each
from clustervet.types import Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.search import Piece, labels_of
from clustervet.valleys.thresholds import (
    CLEAR,
    FAMILY_PEAK,
    FAMILY_SILHOUETTE,
    FAMILY_STEP,
    SUSPECTED,
    SUSPECTED_AMONG_GROUPS,
)

_MOST_FINER = 2
_FEWEST_FAMILIES, _MOST_FAMILIES, _SCORED_ROWS = 2, 20, 1000


class Alternative(NamedTuple):
    """A partition, the evidence for its weakest valley, and whether it is a credible answer."""

    labels: Ints
    evidence: float
    credible: bool


def partitions_by_k(groups: Groups) -> dict[int, Alternative]:
    """The partition found, and those around it, by their k."""
    labels = labels_of(groups.pieces)
    by_k = _finer(labels, groups.pieces)
    if 0 < len(groups.unreviewed) - len(groups.pieces) <= _MOST_FINER:
        by_k[len(groups.unreviewed)] = Alternative(
            labels_of(groups.unreviewed), groups.weakest, True
        )
    return by_k | _coarser(groups.smooth, labels, groups.evidence)


def families(smooth: Floats, labels: Ints) -> dict[int, Alternative]:
    """A partition that valleys did not make, and those down to k = 1, near pairs merged first."""
    by_k = _coarser(smooth, labels, np.full((int(labels.max()) + 1,) * 2, np.inf))
    return {k: partition._replace(evidence=np.nan) for k, partition in by_k.items()}


def _coarser(smooth: Floats, labels: Ints, evidence: Floats) -> dict[int, Alternative]:
    """This partition and those down to k = 1: doubtful valleys close first, then near pairs."""
    k = len(evidence)
    centers = np.array([smooth[labels == code].mean(axis=0) for code in range(k)])
    apart = distances_between(centers, centers)
    order = np.where(evidence < CLEAR, evidence - CLEAR, apart)
    family = np.arange(k)
    by_k, credible, spanned = {}, True, np.inf
    for count in range(k, 1, -1):
        across = family[:, None] != family
        a, b = divmod(int(np.where(across, order, np.inf).argmin()), k)
        credible = credible or apart[a, b] >= FAMILY_STEP * spanned
        codes = np.unique(family, return_inverse=True)[1]
        by_k[count] = Alternative(codes[labels], float(evidence[across].min()), bool(credible))
        family[family == family[b]] = family[a]
        credible, spanned = evidence[a, b] < CLEAR, apart[a, b]
    return by_k | {1: Alternative(np.zeros_like(labels), np.nan, bool(credible))}


def best_families(smooth: Floats, labels: Ints) -> Ints | None:
    """The unions of the groups at which the silhouette peaks, if it rivals their own.

    In many columns all distances are alike, so no step in them shows such families.
    """
    k = int(labels.max()) + 1
    if k < 3 * _FEWEST_FAMILIES:
        return None
    rows = sample_of_each(labels, _SCORED_ROWS, np.random.default_rng(0))
    X, some = smooth[rows], numbered_anew(labels[rows])
    if some.max() + 1 < k:
        return None
    counts = range(_FEWEST_FAMILIES, min(k // 2, _MOST_FAMILIES) + 2)
    unions = [resized(X, some, count) for count in counts]
    *widths, own = (found.mean for found in silhouettes(X, [*unions, some]))
    peaks = [
        at
        for at, (width, following) in enumerate(pairwise(widths))
        if width >= max(widths[max(at - 1, 0)], following)
        and width >= (FAMILY_SILHOUETTE if at and width >= FAMILY_PEAK * following else 1) * own > 0
    ]
    if not peaks:
        return None
    best = max(peaks, key=widths.__getitem__)
    found: Ints = overlaps(some, unions[best]).argmax(axis=1)[labels]
    return found


def _finer(labels: Ints, groups: list[Piece]) -> dict[int, Alternative]:
    """Up to two more cuts, of those that came nearest to being believed."""
    by_k = {}
    credible = SUSPECTED if len(groups) == 1 else SUSPECTED_AMONG_GROUPS
    doubted = sorted((group for group in groups if group.doubt > 0), key=lambda group: -group.doubt)
    for k, group in enumerate(doubted[:_MOST_FINER], len(groups) + 1):
        labels = labels.copy()
        labels[group.part] = k - 1
        by_k[k] = Alternative(labels, group.doubt, group.doubt >= credible)
    return by_k
