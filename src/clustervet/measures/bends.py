"""A straight line sees a valley in any bend of a ring or band. This tells bends from gaps."""

import numpy as np

from clustervet.measures.smoothing import principal_axes
from clustervet.validation import Floats

# Hollowness is about this for a bell, 1 for an evenly filled disc, and more for an arc.
_BELL_HOLLOWNESS = 0.8
SOLID_HOLLOWNESS = 1.1
# Few rows say little, so they are averaged with a bell of this many.
_PRIOR_ROWS = 20
# Rises in density that show a gap: whatever the shapes, in solid sets, and after evening out.
_SURE_RISE, _SOLID_RISE, _EVENED_RISE = 5.5, 3.2, 4.0
# A strong valley excuses a smaller rise: the evidence counts within this range.
_WEIGHED_EVIDENCE = (3.7, 8.0)
_WEIGHED_RISE = 30
_MOST_ROWS, _PROBES = 300, 60


def runs_on(first: Floats, second: Floats, evidence: float) -> bool:
    """Whether one set runs on into the other, as two arcs of a ring do.

    In a bend the rows do not grow denser with the distance from the other set, and the centre of
    an arc is emptier than its rows' surroundings.
    """
    if first.shape[1] == 1:
        return False
    first, second = (rows[:: 1 + len(rows) // _MOST_ROWS] for rows in (first, second))
    rises = _rises(first, second)
    if min(rises) > _SURE_RISE:
        return False
    hollow = hollowness(first, second)
    weight = np.clip(evidence, *_WEIGHED_EVIDENCE) ** 1.5 / hollow**3
    if np.sqrt(rises[0] * rises[1]) * weight > _WEIGHED_RISE or min(rises) > _SOLID_RISE * hollow:
        return False
    # A column in large units can hide a plain gap between two solid groups.
    both = np.concatenate([first, second])
    variances, axes = principal_axes(both - both.mean(axis=0))
    evening = axes / np.sqrt(np.abs(variances) + 1e-12 * variances[0])
    first, second = first @ evening, second @ evening
    return min(_rises(first, second)) < _EVENED_RISE or hollowness(first, second) > SOLID_HOLLOWNESS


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
        trust = len(rows) / (len(rows) + _PRIOR_ROWS)
        ratios.append(trust * ratio + (1 - trust) * _BELL_HOLLOWNESS)
    return float(max(ratios))


def distances_between(first: Floats, second: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(first, second)
    return distances


def _rises(first: Floats, second: Floats) -> list[float]:
    """The density of the next two fifths of a set over that of the fifth nearest the other set."""
    across = distances_between(first, second)
    rises = []
    for distances in (across.min(axis=0), across.min(axis=1)):
        near, far = np.sort(distances)[[len(distances) // 5, len(distances) * 3 // 5]]
        rises.append(2 * near / (far - near) if far > near else np.inf)
    return rises
