"""Shortest paths through a set of rows."""

import numpy as np

from clustervet.compute.compiled import inlined, kernel
from clustervet.types import Array, Floats


@inlined
def _cost(step: float, stride: float) -> float:
    """A step longer than a stride costs its cube, so that paths jump only where they must."""
    return step * max(step / stride, 1.0) ** 2


def walk(distances: Floats, stride: float, first_steps: Floats, lengths: Floats) -> None:
    """Dijkstra's method, from outside the rows, which `first_steps` reach with these `lengths`.

    `lengths` ends with those of the cheapest paths.
    """
    rows = len(lengths)
    _walk(distances, stride, first_steps, lengths, np.empty(rows), np.zeros(rows, bool))


@kernel
def _walk(
    distances: Floats,
    stride: float,
    first_steps: Floats,
    lengths: Floats,
    costs: Floats,
    done: Array,
) -> None:
    row = 0
    for other in range(len(costs)):
        costs[other] = _cost(first_steps[other], stride)
        row = other if costs[other] < costs[row] else row
    for _ in range(len(costs) - 1):
        done[row] = True
        cheapest, following = np.inf, row
        for other in range(len(costs)):
            if not done[other]:
                step = distances[row, other]
                cost = costs[row] + _cost(step, stride)
                if cost < costs[other]:
                    costs[other], lengths[other] = cost, lengths[row] + step
                if costs[other] < cheapest:
                    cheapest, following = costs[other], other
        row = following
