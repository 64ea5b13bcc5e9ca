"""The pieces that the search found, judged once more in one another's company.

A borderline valley is likelier to be real if the two sides together are far wider than other
groups, and likelier to be luck, or a detail, if together they look just like one of them.
"""

from typing import NamedTuple

import numpy as np

from clustervet.measures.lines import Valley, hollowness
from clustervet.measures.merging import BELIEVED, merge
from clustervet.measures.separation import ACCEPTED, any_valley
from clustervet.selection.search import Piece
from clustervet.validation import Floats, Ints

# Distances between two centres, in standard deviations of the other groups along the same line,
# and the standard errors that each adds to the evidence. Halves of one group are 1.6 apart.
_DISTANCES = (0.7, 1.2, 2.2, 3.0, 3.6)
_ALLOWANCES = (-0.4, -1.2, -1.2, -0.4, 0.5)
# Added instead when the two sides together are about as large as another group.
_DETAIL = -3.0


class Reviewed(NamedTuple):
    """The groups, with the `evidence` between each two (infinite if too far apart to test)."""

    groups: list[Piece]
    evidence: Floats


class Company:
    """The spread of the solid pieces, as a yardstick for a valley elsewhere."""

    def __init__(self, X: Floats, pieces: list[Piece]) -> None:
        self._X = X
        self._solid = np.full(len(X), -1)
        self._offsets = np.zeros_like(X)
        for code, piece in enumerate(pieces):
            if hollowness(X[piece.rows]) < 1.1:
                self._solid[piece.rows] = code
                self._offsets[piece.rows] = X[piece.rows] - X[piece.rows].mean(axis=0)

    def allowance(self, first: Ints, second: Ints) -> float:
        others = self._solid >= 0
        others[first] = others[second] = False
        if not others.any():
            return 0.0
        line = self._X[first].mean(axis=0) - self._X[second].mean(axis=0)
        codes, offsets = self._solid[others], self._offsets[others]

        def typical(squares: Floats) -> float:
            variances = np.bincount(codes, squares)[codes] / np.bincount(codes)[codes]
            return max(float(np.median(variances)), 1e-300)

        together = self._X[np.concatenate([first, second])].var(axis=0).sum()
        if 0.3 < together / typical((offsets**2).sum(axis=1)) < 1.05:
            return _DETAIL
        distance = line @ line / np.sqrt(typical((offsets @ line) ** 2))
        return float(np.interp(distance, _DISTANCES, _ALLOWANCES))


def review(X: Floats, pieces: list[Piece]) -> Reviewed:
    """Make the doubted cuts that the company supports, and undo the cuts that it does not."""
    if len(pieces) == 1:
        return Reviewed(pieces, np.full((1, 1), np.inf))
    company = Company(X, pieces)
    cells: list[Piece] = []
    for piece in pieces:
        rest = np.setdiff1d(piece.rows, piece.part)
        doubt = piece.doubt and piece.doubt + company.allowance(piece.part, rest)
        if doubt >= BELIEVED:
            cells += [Piece.whole(rows, piece.island) for rows in (piece.part, rest)]
        else:
            cells.append(piece._replace(doubt=doubt))
    # Each merge changes the company.
    while len((reviewed := _merged(X, cells)).groups) < len(cells):
        cells = reviewed.groups
    return reviewed


def _merged(X: Floats, cells: list[Piece]) -> Reviewed:
    company, island = Company(X, cells), np.empty(len(X), np.int64)
    for cell in cells:
        island[cell.rows] = cell.island

    def judge(first: Ints, second: Ints, rivals: Floats) -> Valley:
        valley = any_valley(X, first, second, rivals)
        if island[first[0]] != island[second[0]]:
            return valley._replace(evidence=max(valley.evidence, BELIEVED))
        if valley.evidence < ACCEPTED:
            return valley
        return valley._replace(evidence=valley.evidence + company.allowance(first, second))

    merged = merge(X, dict(enumerate(cell.rows for cell in cells)), judge, 0, ACCEPTED)
    evidence = np.full((len(cells),) * 2, np.inf)
    for (a, b), valley in merged.valleys.items():
        evidence[a, b] = evidence[b, a] = valley.evidence
    groups = [
        cells[code] if len(rows) == len(cells[code].rows) else Piece.whole(rows, cells[code].island)
        for code, rows in merged.groups.items()
    ]
    return Reviewed(groups, evidence[np.ix_(list(merged.groups), list(merged.groups))])
