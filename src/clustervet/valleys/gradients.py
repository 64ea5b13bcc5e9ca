"""Stretches of one gradient or cycle. In many noisy columns, its bends pass for valleys."""

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Floats
from clustervet.valleys.extent import evenly
from clustervet.valleys.smoothing import principal_axes
from clustervet.valleys.thresholds import (
    AT_THE_ENDS,
    EVEN_FLATNESS,
    FEWEST_TO_TELL,
    FEWEST_VEILING,
    LONG,
    RUNNING_ON,
    VOTERS,
)

_MOST_ROWS = 1000


def end_to_end(first: Floats, second: Floats) -> bool:
    """Whether both sets are long and evenly filled, and neighbours link their ends.

    They must do so nearly as often as they link the two halves of either set.
    """
    if first.shape[1] < FEWEST_VEILING or min(len(first), len(second)) < FEWEST_TO_TELL:
        return False
    along = []
    for rows in (first, second):
        centered = rows - rows.mean(axis=0)
        variances, axes = principal_axes(centered)
        if variances[0] <= LONG * variances[1]:
            return False
        along.append(centered @ axes[:, 0] / np.sqrt(variances[0]))
    places = np.concatenate(along)
    if np.abs(places).mean() < EVEN_FLATNESS:
        return False
    some = evenly(np.arange(len(places)), _MOST_ROWS)
    near = nearest_neighbors(np.vstack([first, second])[some], VOTERS)[1]
    sides, places = some >= len(first), places[some]
    across = sides[near] != sides[:, None]
    halving = ~across & ((places[near] > 0) != (places[:, None] > 0))
    if not across.any() or across.sum() < RUNNING_ON * halving.sum() / 2:
        return False
    return bool(np.average(np.abs(places), weights=across.sum(axis=1)) > AT_THE_ENDS)
