"""No distinct groups, whatever the valleys: left-overs, and those spanning others."""

import numpy as np

from clustervet.types import Floats, Ints
from clustervet.valleys.bends import distances_between, hollowness
from clustervet.valleys.scatter import clumps_of_scatter
from clustervet.valleys.search import Piece, labels_of
from clustervet.valleys.thresholds import (
    FEWEST_TESTED,
    LOOSE,
    MOST_LEFT_OVER,
    NEGATIVE_SILHOUETTE,
    SOLID_HOLLOWNESS,
)
from clustervet.valleys.views import leading_axes

_MOST_PROBES, _FEWEST_PROBES = 800, 12


def without_catch_alls(smooth: Floats, pieces: list[Piece]) -> dict[int, Piece]:
    """The pieces that stand, by their places in `pieces`, with the rows of those that do not.

    Clumps of scatter and loose left-overs are shared out among the nearest pieces. A loose piece
    too large for that takes in the piece that it spans. So does one that holds together, such as a
    band, but only if the whole partition has a negative silhouette.
    """
    X, labels = smooth @ leading_axes(smooth), labels_of(pieces)
    left_over = clumps_of_scatter(X, labels)
    for code in _spanning(X, pieces)[0]:
        rows = pieces[code].rows
        left_over[code] |= len(rows) <= MOST_LEFT_OVER * len(X) and _is_loose(X, rows)
    kept = dict(enumerate(pieces))
    if left_over.any() and not left_over.all():
        codes, rows = np.flatnonzero(~left_over).tolist(), np.flatnonzero(left_over[labels])
        centers = np.array([np.median(X[pieces[code].rows], axis=0) for code in codes])
        homes = distances_between(X[rows], centers).argmin(axis=1)
        kept = {code: _joined(pieces[code], rows[homes == at]) for at, code in enumerate(codes)}
    while len(kept) > 1:
        rivals, overall = _spanning(X, list(kept.values()))
        codes = list(kept)
        for wide, rival in ((codes[a], codes[b]) for a, b in rivals.items()):
            rows = kept[wide].rows
            if overall < 0 or (len(rows) > MOST_LEFT_OVER * len(X) and _is_loose(X, rows)):
                kept[wide] = _joined(kept[wide], kept.pop(rival).rows)
                break
        else:
            break
    return kept


def _spanning(X: Floats, pieces: list[Piece]) -> tuple[dict[int, int], float]:
    """Each solid piece of negative silhouette, worst first, with its rival; and the mean of all."""
    most = max(_MOST_PROBES // len(pieces), _FEWEST_PROBES)
    means, rivals = _silhouettes([X[p.rows[:: 1 + len(p.rows) // most]] for p in pieces])
    negative = np.argsort(means)[: (means < NEGATIVE_SILHOUETTE).sum()].tolist()
    solid = [code for code in negative if hollowness(X[pieces[code].rows]) < SOLID_HOLLOWNESS]
    overall = np.average(means, weights=[len(piece.rows) for piece in pieces])
    return {code: int(rivals[code]) for code in solid}, float(overall)


def _silhouettes(clusters: list[Floats]) -> tuple[Floats, Ints]:
    """Each cluster's mean silhouette, and the other cluster that is nearest to its rows."""
    everyone, sizes = np.vstack(clusters), np.array([len(rows) for rows in clusters])
    means, rivals = np.empty(len(sizes)), np.empty(len(sizes), np.int64)
    for code, rows in enumerate(clusters):
        sums = np.add.reduceat(distances_between(rows, everyone), np.cumsum(sizes) - sizes, axis=1)
        own, away = sums[:, code] / max(len(rows) - 1, 1), sums / sizes
        away[:, code] = np.inf
        nearest = away.min(axis=1)
        means[code] = np.mean((nearest - own) / np.maximum(np.maximum(nearest, own), 1e-300))
        rivals[code] = away.mean(axis=0).argmin()
    return means, rivals


def _is_loose(X: Floats, rows: Ints) -> bool:
    """Whether other pieces' rows are about as near to these as their own neighbours are."""
    distances = distances_between(X[rows[:: 1 + len(rows) // 100]], X)
    own = np.sort(distances[:, rows], axis=1)[:, min(FEWEST_TESTED, len(rows) - 1)]
    return bool(np.median(own > LOOSE * np.delete(distances, rows, axis=1).min(axis=1)))


def _joined(piece: Piece, rows: Ints) -> Piece:
    return Piece.whole(np.concatenate([piece.rows, rows]), piece.island) if len(rows) else piece
