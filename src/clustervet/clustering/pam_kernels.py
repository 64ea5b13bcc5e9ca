"""The steps of PAM on one block of distances: all rows against some candidate medoids."""

import numpy as np

from clustervet.clustering.masked import load_first
from clustervet.compute.compiled import kernel
from clustervet.compute.simd import lanes, load, minimum, splat, store
from clustervet.types import Floats, Ints

# A swap must gain more than rounding can explain.
_WORTH_SWAPPING = 1 - 1e-12


@kernel
def _price(block: Floats, nearest: Ints, closest: Floats, costs: Floats) -> None:
    """Price every swap in one pass, as FasterPAM does.

    `costs[-1]` gets the cost with each candidate added, and `costs[m]` what removing medoid m
    then adds. Only m's own rows pay that: they go to the candidate or to their second medoid.
    """
    count, step, width = block.shape[1], lanes(costs), costs.shape[1]
    for at in range(0, costs.size, step):
        store(costs, at, splat(costs, 0))
    for row in range(len(block)):
        first, second = splat(costs, closest[row, 0]), splat(costs, closest[row, 1])
        own, shared = nearest[row] * width, (len(costs) - 1) * width
        for at in range(0, count, step):
            distance = load_first(block, row * count + at, count - at)
            kept = minimum(distance, first)
            store(costs, shared + at, load(costs, shared + at) + kept)
            store(costs, own + at, load(costs, own + at) + (minimum(distance, second) - kept))


@kernel
def _install(
    block: Floats, candidate: int, medoid: int, to_medoids: Floats, nearest: Ints, closest: Floats
) -> None:
    """Make a candidate this medoid, and update the two least distances of the rows it touches."""
    for row in range(len(block)):
        before = to_medoids[row, medoid]
        distance = to_medoids[row, medoid] = block[row, candidate]
        if before <= closest[row, 1] or distance <= closest[row, 1]:
            first = second = np.inf
            for other in range(to_medoids.shape[1]):
                distance = to_medoids[row, other]
                if distance < first:
                    nearest[row], first, second = other, distance, first
                elif distance < second:
                    second = distance
            closest[row, 0], closest[row, 1] = first, second


@kernel
def improve(
    block: Floats,
    candidates: Ints,
    medoids: Ints,
    to_medoids: Floats,
    nearest: Ints,
    closest: Floats,
    costs: Floats,
    most_steps: int,
) -> int:
    """Take the best step among the candidates, again and again. Returns the number of steps.

    A step adds a medoid while one is missing (−1), and otherwise swaps one.
    """
    k = len(medoids)
    for step in range(most_steps):
        _price(block, nearest, closest, costs)
        missing, least = 0, 0.0
        while missing < k and medoids[missing] >= 0:
            missing += 1
        for row in range(len(block)):
            least += closest[row, 0] * _WORTH_SWAPPING
        chosen, replaced = -1, missing
        if missing < k:
            least = np.inf
            for candidate in range(len(candidates)):
                if costs[k, candidate] < least:
                    chosen, least = candidate, costs[k, candidate]
        else:
            for medoid in range(k):
                for candidate in range(len(candidates)):
                    cost = costs[k, candidate] + costs[medoid, candidate]
                    if cost < least:
                        chosen, replaced, least = candidate, medoid, cost
        if chosen < 0:
            return step
        medoids[replaced] = candidates[chosen]
        _install(block, chosen, replaced, to_medoids, nearest, closest)
    return most_steps
