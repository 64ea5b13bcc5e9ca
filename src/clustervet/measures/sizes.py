"""Clusters that are a few stray rows and no group."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# What counts as a few grows with the table, but twenty rows can be a group in any.
_FEW, _ROOT_ROWS_PER_STRAY = (6, 20), 3
# Among clusters that are all small, none is stray.
_TIMES_LARGER = 10


def too_small(sizes: ArrayLike) -> NDArray[np.bool_]:
    """For each cluster, whether it is only a few rows beside one ten times as large.

    >>> too_small([435, 3, 2]).tolist(), too_small([400, 25]).tolist(), too_small([4, 3]).tolist()
    ([False, True, True], [False, False], [False, False])
    """
    sizes = np.asarray(sizes)
    largest = sizes.max(initial=0)
    few = np.clip(np.sqrt(largest) / _ROOT_ROWS_PER_STRAY, *_FEW)
    return np.asarray((sizes < few) & (sizes * _TIMES_LARGER <= largest))


def only_peels(sizes: ArrayLike) -> bool:
    """Whether clusters of these sizes are one group and some stray rows.

    >>> only_peels([439, 1]), only_peels([300, 139, 1]), only_peels([440])
    (True, False, False)
    """
    small = too_small(sizes)
    return bool(small.any() and np.count_nonzero(~small) == 1)
