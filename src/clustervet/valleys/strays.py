"""Mislabelled rows. One of them on the far shore would bridge any gap."""

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Array, Floats, Ints
from clustervet.valleys.merging import rows_by_label
from clustervet.valleys.thresholds import AT_HOME, FEWEST_TESTED, VOTERS
from clustervet.valleys.views import leading_axes

# Strays that lie together vouch for one another until some have gone.
_PASSES = 3


def corrected(smooth: Floats, codes: Ints) -> Ints:
    """Rows among neighbours that their cluster seldom has take those neighbours' label.

    They are moved and not dropped, since that could make a valley.
    """
    if not smooth.size or len(codes) <= VOTERS:
        return codes
    neighbors, codes = nearest_neighbors(smooth @ leading_axes(smooth), VOTERS)[1], codes.copy()
    for _ in range(_PASSES):
        around = codes[neighbors]
        for code, rows in rows_by_label(codes).items():
            strays = rows[_are_strays(around[rows], code)]
            if len(rows) - len(strays) >= FEWEST_TESTED:
                codes[strays] = [np.bincount(votes).argmax() for votes in around[strays]]
    return codes


def _are_strays(around: Ints, code: int) -> Array:
    """What is usual is taken from the cluster's inner half: a small one may be half wrong."""
    own = (around == code).sum(axis=1)
    inner = own >= np.quantile(own, 0.5, method="higher")
    at_home = np.bincount(around[inner].ravel(), minlength=around.max() + 1)[around].sum(axis=1)
    strays: Array = at_home < AT_HOME * np.median(at_home[inner])
    return strays
