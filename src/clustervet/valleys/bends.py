"""A straight line sees a valley in any bend of a ring or band. This tells bends from gaps."""

import numpy as np

from clustervet.distances.points import Points
from clustervet.types import Floats
from clustervet.valleys.smoothing import principal_axes
from clustervet.valleys.thresholds import (
    BELL_HOLLOWNESS,
    FAIR_EVIDENCE,
    LEAST_BENT,
    PRIOR_ROWS,
    STRONG_EVIDENCE,
    THINNING,
    WHITENED_THINNING,
)

_MOST_ROWS, _FEWEST_ROWS, _PROBES = 400, 12, 60


def runs_on(first: Floats, second: Floats, evidence: float) -> bool:
    """Whether one set runs on into the other, as two arcs of a ring do.

    The centre of an arc is hollow, and where two arcs meet the rows are as dense as anywhere.
    """
    if first.shape[1] == 1:
        return False
    first, second = _thinned(first, second)
    hollow = hollowness(first, second)
    if hollow < LEAST_BENT:
        return False
    excuse = np.sqrt(np.clip(evidence, FAIR_EVIDENCE, STRONG_EVIDENCE) / FAIR_EVIDENCE)
    if _thinning(first, second) * excuse > THINNING * hollow:
        return False
    # A column in large units can hide a plain gap between two solid groups.
    both = np.concatenate([first, second])
    variances, axes = principal_axes(both - both.mean(axis=0))
    evening = axes / np.sqrt(np.abs(variances) + 1e-12 * variances[0])
    first, second = first @ evening, second @ evening
    return _thinning(first, second) < WHITENED_THINNING * hollowness(first, second)


def hollowness(*sets: Floats) -> float:
    """The distance from a set's centre to its nearest rows, over that from a typical row.

    Of several sets, the hollowest counts.
    """
    ratios = []
    for rows in sets:
        near = max(4, len(rows) // 8)
        probes = np.vstack([rows.mean(axis=0), rows[:: 1 + len(rows) // _PROBES]])
        reach = np.sort(distances_between(probes, rows), axis=1)
        around = np.sort(reach[1:, 1 : near + 1].mean(axis=1))[len(reach) // 2 - 1]
        ratio = reach[0, :near].mean() / max(around, 1e-100)
        trust = len(rows) / (len(rows) + PRIOR_ROWS)
        ratios.append(trust * ratio + (1 - trust) * BELL_HOLLOWNESS)
    return float(max(ratios))


def distances_between(first: Floats, second: Floats) -> Floats:
    sources, targets = (Points(np.ascontiguousarray(rows), "euclidean") for rows in (first, second))
    return sources.distances(targets)


def _thinned(*sets: Floats) -> list[Floats]:
    """The same share of each set, as densities are compared, but enough of a small one."""
    step = 1 + sum(map(len, sets)) // _MOST_ROWS
    return [rows[:: min(step, max(len(rows) // _FEWEST_ROWS, 1))] for rows in sets]


def _thinning(first: Floats, second: Floats) -> float:
    """How many times farther apart rows lie at the easiest crossing than within the denser set."""
    both, count = np.concatenate([first, second]), len(first)
    distances = distances_between(both, both)
    near = max(4, int(np.sqrt(min(count, len(second)))))
    radii = np.partition(distances, near, axis=1)[:, near]
    crossings = np.maximum(
        distances[:count, count:], np.maximum(radii[:count, None], radii[count:])
    )
    inside = min(np.sort(part)[len(part) // 2] for part in (radii[:count], radii[count:]))
    return float(crossings.min() / max(inside, 1e-100))
