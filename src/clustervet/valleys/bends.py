"""A straight line sees a valley in any bend of a ring or band. This tells bends from gaps."""

import numpy as np

from clustervet.distances.points import Points
from clustervet.types import Floats
from clustervet.valleys.bend_kernels import walk
from clustervet.valleys.lines import valley_along
from clustervet.valleys.smoothing import principal_axes
from clustervet.valleys.spacing import precision
from clustervet.valleys.thresholds import (
    BELL_HOLLOWNESS,
    BORDER_SLACK,
    LEAST_BENT,
    NEEDED_ALONG_PATHS,
    PRIOR_ROWS,
    THINNING,
)
from clustervet.valleys.valley import Valley

_MOST_ROWS, _MOST_WALKED, _FEWEST_ROWS, _PROBES = 400, 600, 12, 60
# A stride reaches this many rows.
_IN_STRIDE = 10


def runs_on(first: Floats, second: Floats) -> bool:
    """Whether one set runs on into the other, as two arcs of a ring do.

    The centre of an arc is hollow, no gap lies between two arcs, and a walk from one to the other
    passes rows at a steady rate. At a neck it passes few.
    """
    if first.shape[1] == 1:
        return False
    some = _thinned(_MOST_ROWS, first, second)
    hollow, exact = hollowness(*some), precision(first, second)
    # Evenly spaced rows are no bell, though their spacing makes them seem less hollow.
    if (hollow < LEAST_BENT and exact == 1) or _is_gap(some, hollow):
        return False
    if path_valley(first, second).evidence * exact >= np.interp(hollow, *NEEDED_ALONG_PATHS):
        return False
    # A column in large units can hide a plain gap between two solid groups.
    both = np.concatenate(some)
    variances, axes = principal_axes(both - both.mean(axis=0))
    even = [rows @ (axes / np.sqrt(np.abs(variances) + 1e-12 * variances[0])) for rows in some]
    return not _is_gap(even, hollowness(*even))


def _is_gap(sets: list[Floats], hollow: float) -> bool:
    variances = [principal_axes(rows - rows.mean(axis=0))[0] for rows in sets]
    dimensions = max(v.sum() ** 2 / max(float(v @ v), 1e-300) for v in variances)
    return bool(_thinning(*sets) > np.interp(dimensions, *THINNING) * hollow)


def path_valley(first: Floats, second: Floats) -> Valley:
    """The valley between two sets, with each row placed by the length of its path to the border."""
    sets = _thinned(_MOST_WALKED, first, second)
    across, within = distances_between(*sets), [distances_between(rows, rows) for rows in sets]
    near = min(_IN_STRIDE, min(map(len, sets)) - 1)
    reach = (np.sort(own[:: 1 + len(own) // _PROBES], axis=1)[:, near] for own in within)
    stride = float(max(*map(np.median, reach), 1e-100))
    positions = []
    for side, own, steps in zip((-1, 1), within, (across.min(1), across.min(0)), strict=True):
        lengths = steps - steps.min() / 2 - BORDER_SLACK * stride
        walk(own, stride, steps, lengths)
        positions.append(side * lengths)
    return valley_along(np.concatenate(positions), len(sets[0]))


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


def _thinned(most: int, *sets: Floats) -> list[Floats]:
    """The same share of each set, as densities are compared, but enough of a small one."""
    step = 1 + sum(map(len, sets)) // most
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
