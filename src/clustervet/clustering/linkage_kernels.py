"""Merges by the nearest-neighbour chain, from centres or from stored distances.

The chain steps from a cluster to its nearest until two are each other's, and merges those. Ties go
as in SciPy: to the cluster before in the chain, or else to the first.
"""

import numpy as np

from clustervet.compute.compiled import inlined, kernel
from clustervet.compute.simd import bits, fma, lanes, load, splat, store
from clustervet.distances.spanning_kernels import root_of
from clustervet.types import Floats, Ints

# Clusters in one tile of `centres`, which is tiles × columns × TILE. Two of the widest vectors.
TILE = 16
WARD, COMPLETE, AVERAGE, SINGLE = range(4)


@inlined
def _turns_back(chain: Ints, length: int, best: int) -> bool:
    """Rounding can send the chain back by more than one step, which must end it too."""
    back = False
    for at in range(length - 1):
        back |= chain[at] == best
    return back


@inlined
def _nearest(centres: Floats, shares: Floats, own: int, rival: int, costs: Floats) -> int:
    """The cluster whose merge with `own` costs least: of equals `rival`, or else the first.

    The cost is left in `costs[-1]`.
    """
    columns, share = centres.shape[1], shares[own]
    point = centres[own // TILE, :, own % TILE]
    best, least = rival, np.inf
    if rival >= 0:
        least = costs[-1]
    step = lanes(costs)
    for tile in range(len(centres)):
        for lane in range(0, TILE, 2 * step):
            first, at = tile * TILE + lane, tile * columns * TILE + lane
            low, high = splat(costs, 0), splat(costs, 0)
            for column in range(columns):
                x = splat(costs, point[column])
                near = load(centres, at + column * TILE) - x
                far = load(centres, at + column * TILE + step) - x
                low, high = fma(near, near, low), fma(far, far, high)
            # Most clusters are ruled out without a division, and a NaN share rules out the dead.
            bound, mine = splat(costs, least * (1 + 1e-12)), splat(costs, share)
            if bits(low < bound * (load(shares, first) + mine)) or bits(
                high < bound * (load(shares, first + step) + mine)
            ):
                store(costs, 0, low)
                store(costs, step, high)
                for other in range(first, first + 2 * step):
                    cost = costs[other - first] / (shares[other] + share)
                    if cost < least and other != own:
                        best, least = other, cost
    costs[-1] = least
    return best


@kernel
def merge_centres(
    centres: Floats,
    sizes: Floats,
    shares: Floats,
    chain: Ints,
    links: Floats,
    length: int,
    ends: Ints,
    gains: Floats,
    costs: Floats,
) -> int:
    """Make `len(ends)` of Ward's merges, and return the chain's new length.

    `shares` are 1 / `sizes`, and NaN where there is no cluster. `links` holds the cost of each
    step of the chain. `gains` gets what each merge adds to the sum of squares.
    """
    for merge in range(len(ends)):
        if length == 0:
            chain[0], length = 0, 1
            while not shares[chain[0]] > 0:
                chain[0] += 1
        while True:
            own, rival = chain[length - 1], chain[length - 2] if length > 1 else -1
            costs[-1] = links[length - 1]
            best = _nearest(centres, shares, own, rival, costs)
            if _turns_back(chain, length, best):
                break
            chain[length], links[length] = best, costs[-1]
            length += 1
        length -= 2
        gone, kept = (own, rival) if own < rival else (rival, own)
        ends[merge, 0], ends[merge, 1], gains[merge] = gone, kept, links[length + 1]
        sizes[kept] += sizes[gone]
        shares[gone], shares[kept] = np.nan, 1 / sizes[kept]
        for column in range(centres.shape[1]):
            here = centres[kept // TILE, column, kept % TILE]
            apart = centres[gone // TILE, column, gone % TILE] - here
            centres[kept // TILE, column, kept % TILE] = here + apart * sizes[gone] / sizes[kept]
    return length


@inlined
def _to_merged(linkage: int, first: float, second: float, own: float, merge: Floats) -> float:
    """Lance and Williams' distance from a cluster of `own` rows to the union of two others.

    `merge` holds the distance between those two, and their sizes.
    """
    apart, left, right = merge[0], merge[1], merge[2]
    if linkage == COMPLETE:
        return first if first > second else second
    if linkage == SINGLE:
        return first if first < second else second
    if linkage == AVERAGE:
        return float((left * first + right * second) / (left + right))
    share = 1 / (left + right + own)
    squares = (own + left) * share * first * first + (own + right) * share * second * second
    squares -= own * share * apart * apart
    return float(np.sqrt(squares)) if squares > 0 else 0.0


@kernel
def merge_stored(
    linkage: int,
    distances: Floats,
    sizes: Floats,
    seen: Ints,
    chain: Ints,
    length: int,
    ends: Ints,
    merges: Floats,
    start: int,
    stop: int,
) -> int:
    """Make the merges from `start` to `stop`, and return the chain's new length.

    `distances` is square but for padding, and infinite where there is no other cluster. Writing
    down a column would miss the cache at every step, so a row catches up with the merges that it
    has not `seen` only when it is read.
    """
    width = distances.shape[1]
    for merge in range(start, stop):
        if length == 0:
            chain[0], length = 0, 1
            while sizes[chain[0]] == 0:
                chain[0] += 1
        while True:
            for at in range(length - 2 if length > 1 else 0, length):
                row, size = distances[chain[at]], sizes[chain[at]]
                for past in range(seen[chain[at]], merge):
                    gone, kept = ends[past, 0], ends[past, 1]
                    row[kept] = _to_merged(linkage, row[gone], row[kept], size, merges[past])
                    row[gone] = np.inf
                seen[chain[at]] = merge
            own = chain[length - 1]
            best = rival = chain[length - 2] if length > 1 else own
            least = distances[own, rival]
            for first in range(0, width, lanes(merges)):
                if bits(load(distances, own * width + first) < splat(merges, least)):
                    for other in range(first, first + lanes(merges)):
                        if distances[own, other] < least:
                            best, least = other, distances[own, other]
            if _turns_back(chain, length, best):
                break
            chain[length] = best
            length += 1
        length -= 2
        gone, kept = (own, rival) if own < rival else (rival, own)
        ends[merge, 0], ends[merge, 1], made = gone, kept, merges[merge]
        made[0], made[1], made[2] = distances[own, rival], sizes[gone], sizes[kept]
        row, lost = distances[kept], distances[gone]
        for other in range(len(sizes)):
            row[other] = _to_merged(linkage, lost[other], row[other], sizes[other], made)
        row[gone] = row[kept] = np.inf
        sizes[gone], sizes[kept], seen[kept] = 0, made[1] + made[2], merge + 1
    return length


@kernel
def number_merges(ends: Ints, parents: Ints, matrix: Floats) -> None:
    """Fill in the branches and size of each merge, given a row from each of its two sides."""
    n = len(ends) + 1
    for merge in range(n - 1):
        left, right = root_of(parents, ends[merge, 0]), root_of(parents, ends[merge, 1])
        left, right = (left, right) if left < right else (right, left)
        parents[left] = parents[right] = n + merge
        matrix[merge, 0], matrix[merge, 1] = left, right
        matrix[merge, 3] = (matrix[left - n, 3] if left >= n else 1.0) + (
            matrix[right - n, 3] if right >= n else 1.0
        )
