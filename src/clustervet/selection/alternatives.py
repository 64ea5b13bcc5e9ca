"""The partitions around the one found: coarser by merging groups, finer by cutting them."""

from typing import NamedTuple

import numpy as np

from clustervet.selection.groups import Groups
from clustervet.types import Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.search import Piece, labels_of
from clustervet.valleys.thresholds import (
    CLEAR,
    FAMILY_STEP,
    FEWEST_TESTED,
    SHORT_FAMILY_STEP,
    SUSPECTED,
    SUSPECTED_AMONG_GROUPS,
)

_MOST_FINER = 2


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
    by_k, credible, spans = {}, True, list[float]()
    for count in range(k, 1, -1):
        across = family[:, None] != family
        a, b = divmod(int(np.where(across, order, np.inf).argmin()), k)
        credible = credible or _is_a_step(apart[a, b], spans)
        codes = np.unique(family, return_inverse=True)[1]
        by_k[count] = Alternative(codes[labels], float(evidence[across].min()), bool(credible))
        family[family == family[b]] = family[a]
        credible = evidence[a, b] < CLEAR
        spans.append(apart[a, b])
    return by_k | {1: Alternative(np.zeros_like(labels), np.nan, bool(credible))}


def _is_a_step(span: float, earlier: list[float]) -> bool:
    """In many columns distances are all alike, so a short step beyond their range is one too."""
    step = span / max(earlier[-1], 1e-300)
    alike = len(earlier) >= FEWEST_TESTED and step * min(earlier) >= max(earlier)
    return bool(step >= (SHORT_FAMILY_STEP if alike else FAMILY_STEP))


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
