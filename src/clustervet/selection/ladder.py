"""The partitions around the one found: coarser by merging groups, finer by cutting them."""

from typing import NamedTuple

import numpy as np

from clustervet.measures.bends import distances_between
from clustervet.measures.merging import CLEAR, SUSPECTED
from clustervet.selection.review import review
from clustervet.selection.search import Piece, find_pieces
from clustervet.validation import Floats, Ints

# Groups form families if the next merge spans this many times the distance of the last.
_FAMILY_STEP = 2.0
# Where there are groups, one more is less of a surprise than the first two, and needs less.
_SUSPECTED_AMONG_GROUPS = 1.8


class Rung(NamedTuple):
    """A partition, the evidence for its weakest valley, and whether it is a credible answer."""

    labels: Ints
    evidence: float
    credible: bool


def climb(land: Floats, rng: np.random.Generator) -> tuple[int, dict[int, Rung]]:
    """The number of groups, and the partitions around it by their k."""
    pieces, weakest = find_pieces(land, rng)
    groups, evidence = review(land, pieces, rng)
    labels = _labels(groups)
    rungs = _finer(labels, groups)
    if len(pieces) > len(groups):
        rungs[len(pieces)] = Rung(_labels(pieces), weakest, True)
    return len(groups), rungs | _coarser(land, labels, evidence)


def _labels(pieces: list[Piece]) -> Ints:
    labels = np.empty(sum(len(piece.rows) for piece in pieces), np.int64)
    for code, piece in enumerate(pieces):
        labels[piece.rows] = code
    return labels


def _coarser(land: Floats, labels: Ints, evidence: Floats) -> dict[int, Rung]:
    """This partition and those down to k = 1: doubtful valleys close first, then near pairs."""
    k = len(evidence)
    centers = np.array([land[labels == code].mean(axis=0) for code in range(k)])
    apart = distances_between(centers, centers)
    order = np.where(evidence < CLEAR, evidence - CLEAR, apart)
    family = np.arange(k)
    rungs, credible, spanned = {}, True, np.inf
    for count in range(k, 1, -1):
        across = family[:, None] != family
        a, b = divmod(int(np.where(across, order, np.inf).argmin()), k)
        credible = credible or apart[a, b] >= _FAMILY_STEP * spanned
        codes = np.unique(family, return_inverse=True)[1]
        rungs[count] = Rung(codes[labels], float(evidence[across].min()), bool(credible))
        family[family == family[b]] = family[a]
        credible, spanned = evidence[a, b] < CLEAR, apart[a, b]
    return rungs | {1: Rung(np.zeros_like(labels), np.nan, bool(credible))}


def _finer(labels: Ints, groups: list[Piece]) -> dict[int, Rung]:
    """Up to two more cuts, of those that came nearest to being believed."""
    rungs = {}
    credible = SUSPECTED if len(groups) == 1 else _SUSPECTED_AMONG_GROUPS
    doubted = sorted((group for group in groups if group.doubt > 0), key=lambda group: -group.doubt)
    for k, group in enumerate(doubted[:2], len(groups) + 1):
        labels = labels.copy()
        labels[group.part] = k - 1
        rungs[k] = Rung(labels, group.doubt, group.doubt >= credible)
    return rungs
