"""The pieces that the search found, judged once more with the other pieces as a prior."""

from functools import partial
from typing import NamedTuple

import numpy as np

from clustervet.clustering.kmeans import kmeans
from clustervet.types import Floats
from clustervet.valleys.catch_all import without_catch_alls
from clustervet.valleys.judging import among_groups, line_valley, with_prior
from clustervet.valleys.merging import merge, rows_by_label
from clustervet.valleys.priors import GroupPrior
from clustervet.valleys.search import Piece, labels_of
from clustervet.valleys.sheets import sheets
from clustervet.valleys.thresholds import ACCEPTED, BELIEVED, HINT
from clustervet.valleys.valley import Valley
from clustervet.valleys.views import smallest_group


class Reviewed(NamedTuple):
    """The groups, with the `evidence` between each two (infinite if too far apart to test)."""

    groups: list[Piece]
    evidence: Floats


def review(X: Floats, measured: Floats, pieces: list[Piece], rng: np.random.Generator) -> Reviewed:
    """Undo the cuts that the prior does not support. `X` is the `measured` rows, smoothed."""
    if len(pieces) == 1:
        return Reviewed(pieces, np.full((1, 1), np.inf))
    prior = GroupPrior(X, [piece.rows for piece in pieces])
    smallest = smallest_group(len(X), len(pieces))
    cells = [_doubted(X, piece, prior, smallest, rng) for piece in pieces]
    # Each merge changes the prior.
    while len((reviewed := _merged(X, cells)).groups) < len(cells):
        cells = reviewed.groups
    if len(cells) == 1:
        return reviewed
    reviewed = _with_sheets_whole(X, reviewed)
    kept = without_catch_alls(X, measured, reviewed.groups)
    return Reviewed(list(kept.values()), reviewed.evidence[np.ix_(list(kept), list(kept))])


def _with_sheets_whole(X: Floats, reviewed: Reviewed) -> Reviewed:
    pieces = reviewed.groups
    islands = np.array([piece.island for piece in pieces])
    families = list(rows_by_label(sheets(X, labels_of(pieces), islands)).values())
    if len(families) == len(pieces):
        return reviewed
    groups = [
        Piece.whole(np.concatenate([pieces[code].rows for code in codes]), islands[codes[0]])
        if len(codes) > 1
        else pieces[codes[0]]
        for codes in families
    ]
    evidence = np.array(
        [[reviewed.evidence[np.ix_(a, b)].min() for a in families] for b in families]
    )
    np.fill_diagonal(evidence, np.inf)
    return Reviewed(groups, evidence)


def _doubted(
    X: Floats, piece: Piece, prior: GroupPrior, smallest: int, rng: np.random.Generator
) -> Piece:
    """The piece with its likeliest cut, the search's or that of k-means, for the alternatives."""
    cuts = [(Valley("line", piece.doubt), piece.part)]
    halves = kmeans(X[piece.rows], 2, n_init=4, rng=rng).labels
    large, small = piece.rows[halves == 0], piece.rows[halves == 1]
    if len(small) >= smallest:
        cuts.append((line_valley(X, X, large, small, X[:0]), small))
    weighed = [
        (with_prior(valley, part, np.setdiff1d(piece.rows, part), prior).evidence, part)
        for valley, part in cuts
        if valley.evidence > HINT
    ]
    doubt, part = max(weighed, key=lambda cut: cut[0], default=(piece.doubt, piece.part))
    return piece._replace(doubt=min(doubt, BELIEVED), part=part)


def _merged(X: Floats, cells: list[Piece]) -> Reviewed:
    """Cells are merged where no valley is left. This also mends a clipped group."""
    prior = GroupPrior(X, [cell.rows for cell in cells])
    island = np.empty(len(X), np.int64)
    for cell in cells:
        island[cell.rows] = cell.island
    judge = partial(among_groups, X, prior=prior, islands=island)
    merged = merge(X, dict(enumerate(cell.rows for cell in cells)), judge, 0, ACCEPTED)
    evidence = np.full((len(cells),) * 2, np.inf)
    for (a, b), valley in merged.valleys.items():
        evidence[a, b] = evidence[b, a] = valley.evidence
    groups = [
        cells[code] if len(rows) == len(cells[code].rows) else Piece.whole(rows, cells[code].island)
        for code, rows in merged.groups.items()
    ]
    return Reviewed(groups, evidence[np.ix_(list(merged.groups), list(merged.groups))])
