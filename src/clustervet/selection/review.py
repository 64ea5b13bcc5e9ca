"""The pieces that the search found, judged once more in one another's company.

A borderline valley is likelier to be real if each side looks like one of the other groups, and
likelier to be luck, or a detail, if the two sides together do.
"""

from typing import NamedTuple

import numpy as np

from clustervet.clustering.kmeans import kmeans
from clustervet.measures.bends import SOLID_HOLLOWNESS, hollowness
from clustervet.measures.lines import Valley
from clustervet.measures.merging import BELIEVED, merge, open_valley
from clustervet.measures.separation import ACCEPTED, any_valley
from clustervet.measures.views import smallest_group
from clustervet.selection.search import Piece
from clustervet.validation import Floats, Ints

# Distances between two centres, in standard deviations of the other groups along the same line,
# and the standard errors that each adds to the evidence. Halves of one group are 1.6 apart.
_DISTANCES = (0.7, 1.2, 2.2, 3.0, 3.6)
_ALLOWANCES = (-0.4, -1.2, -1.2, -0.4, 0.5)
# Added instead when the two sides together, or when each of them, is as large as another group.
_DETAIL, _TWINS = -3.0, 1.5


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
            if hollowness(X[piece.rows]) < SOLID_HOLLOWNESS:
                self._solid[piece.rows] = code
                self._offsets[piece.rows] = X[piece.rows] - X[piece.rows].mean(axis=0)

    def allowance(self, first: Ints, second: Ints) -> float:
        """The standard errors to add to the evidence for a valley between two sets of rows."""
        others = self._solid >= 0
        others[first] = others[second] = False
        if not others.any():
            return 0.0
        codes, offsets = self._solid[others], self._offsets[others]

        def typical(squares: Floats) -> float:
            variances = np.bincount(codes, squares)[codes] / np.bincount(codes)[codes]
            return max(float(np.median(variances)), 1e-300)

        sides = self._X[first], self._X[second]
        size = typical((offsets**2).sum(axis=1))
        if 0.3 < np.concatenate(sides).var(axis=0).sum() / size < 1.05:
            return _DETAIL
        line = sides[0].mean(axis=0) - sides[1].mean(axis=0)
        distance = line @ line / np.sqrt(typical((offsets @ line) ** 2))
        # Even the halves of an evenly filled bar are 3.46 of their own deviations apart.
        own_distance = (
            line @ line / np.sqrt(max(np.mean([(s @ line).var() for s in sides]), 1e-300))
        )
        alike = all(len(s) >= 20 and 0.75 < s.var(axis=0).sum() / size < 1.35 for s in sides)
        if alike and distance > 3.2 and own_distance > 3.6:
            return _TWINS
        return float(np.interp(distance, _DISTANCES, _ALLOWANCES))


def review(X: Floats, pieces: list[Piece], rng: np.random.Generator) -> Reviewed:
    """Make the doubted cuts that the company supports, and undo the cuts that it does not."""
    if len(pieces) == 1:
        return Reviewed(pieces, np.full((1, 1), np.inf))
    company = Company(X, pieces)
    cells = [cell for piece in pieces for cell in _cut(X, piece, company, rng)]
    # Each merge changes the company.
    while len((reviewed := _merged(X, cells)).groups) < len(cells):
        cells = reviewed.groups
    return reviewed


def _cut(X: Floats, piece: Piece, company: Company, rng: np.random.Generator) -> list[Piece]:
    """The piece or its two sides, trying the search's best cut and that of k-means."""
    cuts = [(piece.doubt, piece.part)]
    halves = kmeans(X[piece.rows], 2, n_init=4, rng=rng).labels
    large, small = piece.rows[halves == 0], piece.rows[halves == 1]
    if len(small) >= smallest_group(len(X)):
        cuts.append((open_valley(X, X, large, small).evidence, small))
    weighed = [
        (doubt + company.allowance(part, np.setdiff1d(piece.rows, part)), part)
        for doubt, part in cuts
        if doubt > 1
    ]
    doubt, part = max(weighed, key=lambda cut: cut[0], default=cuts[0])
    if doubt < BELIEVED:
        return [piece._replace(doubt=doubt, part=part)]
    return [Piece.whole(rows, piece.island) for rows in (part, np.setdiff1d(piece.rows, part))]


def _merged(X: Floats, cells: list[Piece]) -> Reviewed:
    """Cells of one island are merged where no valley is left. This also mends a clipped group."""
    company, island = Company(X, cells), np.empty(len(X), np.int64)
    for cell in cells:
        island[cell.rows] = cell.island

    def judge(first: Ints, second: Ints) -> Valley:
        valley = any_valley(X, first, second)
        if island[first[0]] != island[second[0]]:
            return valley._replace(evidence=max(valley.evidence, BELIEVED))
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
