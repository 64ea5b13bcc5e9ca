"""Pieces that are no group, whatever the valleys: their rows lie nearer to other pieces."""

import numpy as np

from clustervet.types import Floats, Ints
from clustervet.valleys.bends import distances_between, hollowness
from clustervet.valleys.extent import evenly
from clustervet.valleys.merging import rows_by_label
from clustervet.valleys.search import Piece, labels_of
from clustervet.valleys.thresholds import (
    CLEAR_SILHOUETTE,
    FEWEST_TESTED,
    LEAST_CORE,
    LEAST_SILHOUETTE,
    LOOSE,
    MOST_LEFT_OVER,
    SILHOUETTE_SLACK,
    SMALLEST_GROUP,
    SOLID_HOLLOWNESS,
)
from clustervet.valleys.views import leading_axes

_MOST_PROBES, _FEWEST_PROBES, _MOST_PROBES_IN_ALL = 500, 40, 2500


def without_catch_alls(smooth: Floats, measured: Floats, pieces: list[Piece]) -> dict[int, Piece]:
    """The pieces that stand, by their places in `pieces`, with the rows of those that do not.

    A catch-all first gives up the rows that are nearer to another centre, and if that does not mend
    it, the rest. One too large to share out takes in the piece that it spans. Silhouettes are those
    of the `measured` rows, as a report will show them.
    """
    X, labels = smooth @ leading_axes(smooth), labels_of(pieces)
    trimmed: set[int] = set()
    while (found := _catch_all(X, measured, clusters := rows_by_label(labels))) is not None:
        (code, rival), codes = found, np.array(list(clusters))
        rows = clusters[code]
        if len(rows) > MOST_LEFT_OVER * len(X) or len(codes) == 2:
            labels[clusters[rival]] = code
            continue
        centers = np.array([np.median(X[own], axis=0) for own in clusters.values()])
        distances = distances_between(X[rows], centers)
        core = (codes[distances.argmin(axis=1)] == code).sum()
        if code in trimmed or core < max(LEAST_CORE * len(rows), 2 * SMALLEST_GROUP):
            distances[:, codes == code] = np.inf
            # Those that take these rows may need trimming again.
            trimmed.clear()
        labels[rows] = codes[distances.argmin(axis=1)]
        trimmed.add(code)
    return {code: _with_rows(pieces[code], rows) for code, rows in clusters.items()}


def _catch_all(X: Floats, measured: Floats, clusters: dict[int, Ints]) -> tuple[int, int] | None:
    """The cluster of the worst silhouette that its shape does not excuse, and its rival.

    Rings and bands are not loose. Of the two, only rings are excused in a negative partition.
    """
    if len(clusters) < 2:
        return None
    codes, sets = list(clusters), list(clusters.values())
    most = max(_MOST_PROBES // len(sets), min(_FEWEST_PROBES, _MOST_PROBES_IN_ALL // len(sets)))
    probes = [evenly(rows, max(most, SMALLEST_GROUP)) for rows in sets]
    means, rivals = _silhouettes([measured[rows] for rows in probes])
    unexcused = np.zeros(len(sets), bool)
    if X.shape[1] < measured.shape[1] and means.min() < LEAST_SILHOUETTE:
        # Noisy columns excuse one that is clear on the leading axes, not one that is as poor there.
        leading = _silhouettes([X[rows] for rows in probes])[0]
        clear, unexcused = leading >= CLEAR_SILHOUETTE, (means < 0) & (leading < SILHOUETTE_SLACK)
        means[clear] = np.maximum(means[clear], LEAST_SILHOUETTE)
    overall = np.average(means, weights=[len(rows) for rows in sets])
    least = np.clip(overall - SILHOUETTE_SLACK, -SILHOUETTE_SLACK, LEAST_SILHOUETTE)
    for at in np.argsort(means):
        trails, rows = means[at] < least, sets[at]
        solid = trails and overall < 0 and hollowness(X[rows]) < SOLID_HOLLOWNESS
        if solid or ((trails or unexcused[at]) and _is_loose(X, rows)):
            return codes[at], codes[rivals[at]]
    return None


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


def _with_rows(piece: Piece, rows: Ints) -> Piece:
    return piece if np.array_equal(rows, np.sort(piece.rows)) else Piece.whole(rows, piece.island)
