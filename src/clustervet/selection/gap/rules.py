"""Reading k from a gap curve. The rules are those of R's `cluster::maxSE`."""

from collections.abc import Callable

import numpy as np

from clustervet.types import Array, Floats


def _first(holds: Array) -> int:
    """The first position at which a test of neighbours holds, or else the last position."""
    return int(np.argmax(np.append(holds, True)))


def _first_max(gap: Floats, se: Floats) -> int:
    return _first(gap[:-1] >= gap[1:])


def _within_se(peak: int, gap: Floats, se: Floats) -> int:
    return _first(gap[:peak] >= gap[peak] - se[peak])


# Each gives a position on the curve, which is k − 1.
RULES: dict[str, Callable[[Floats, Floats], int]] = {
    "global_se": lambda gap, se: _within_se(int(gap.argmax()), gap, se),
    "first_se": lambda gap, se: _within_se(_first_max(gap, se), gap, se),
    "tibshirani": lambda gap, se: _first(gap[:-1] >= gap[1:] - se[1:]),
    "global_max": lambda gap, se: int(gap.argmax()),
    "first_max": _first_max,
}


def still_climbing(k: int, gap: Floats, se: Floats) -> bool:
    """Whether the curve rises from k all the way to its end, by more than noise above k = 1."""
    return bool((np.diff(gap[k - 1 :]) > 0).all() and gap[-1] - se[-1] > gap[0])
