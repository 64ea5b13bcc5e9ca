"""Whether rows keep apart from one another, as cells, trees and drawn points do."""

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Floats
from clustervet.valleys.thresholds import CLOSE, EVEN_PRECISION, FEWEST_TO_BE_SURE, SHARE_CLOSE

_NEIGHBORS, _PROBES = 16, 100
# In more columns, rows that do not fill them all have close neighbours, however they are spaced.
_COLUMNS = (2, 3)
# Among so few, a search takes longer to set up than measuring every pair does.
_FEW_ROWS = 200


def precision(first: Floats, second: Floats) -> float:
    """How many times more exact a count of these rows is than one of rows that fell at random."""
    if first.shape[1] not in _COLUMNS or len(first) + len(second) < FEWEST_TO_BE_SURE:
        return 1.0
    rows = np.concatenate([first, second])
    probes = rows[:: 1 + len(rows) // _PROBES]
    if len(rows) <= _FEW_ROWS:
        squares = sum(np.subtract.outer(*pair) ** 2 for pair in zip(probes.T, rows.T, strict=True))
        near = np.sqrt(np.sort(squares, axis=1)[:, : _NEIGHBORS + 1])
    else:
        near = nearest_neighbors(rows, _NEIGHBORS + 1, queries=probes)[0]
    # The ball out to the nearest row, in volumes per row. At random it is exponential.
    room = _NEIGHBORS * (near[:, 1] / np.maximum(near[:, -1], 1e-300)) ** rows.shape[1]
    return float(np.interp(np.mean(room < CLOSE), SHARE_CLOSE, (EVEN_PRECISION, 1)))
