"""Two exact searches for each query's cheapest rows outside its own group.

A row costs max(d², the query's floor, the row's floor) + `tie`·d², so one search serves nearest
neighbours and mutual reachability. Each query keeps its `costs` and `found` rows in order, equal
costs by row. They come in holding the most that is of interest, and −1.
"""

from typing import Any

from numba.cpython.unsafe.numbers import trailing_zeros

from clustervet.compute.compiled import inlined, kernel
from clustervet.compute.simd import (
    bits,
    broadcast,
    fma,
    lanes,
    load,
    maximum,
    splat,
    store,
    total,
)
from clustervet.types import Array, Floats, Ints


@inlined
def _beats_last(cost: float, row: int, costs: Floats, found: Ints, query: int) -> bool:
    last = costs.shape[1] - 1
    return bool(
        (cost < costs[query, last]) | ((cost == costs[query, last]) & (row < found[query, last]))
    )


@inlined
def _insert(cost: float, row: int, costs: Floats, found: Ints, query: int) -> None:
    at = costs.shape[1] - 1
    while at > 0 and (
        (cost < costs[query, at - 1])
        | ((cost == costs[query, at - 1]) & (row < found[query, at - 1]))
    ):
        costs[query, at], found[query, at] = costs[query, at - 1], found[query, at - 1]
        at -= 1
    costs[query, at], found[query, at] = cost, row


@inlined
def _cost(squared: float, floor: float, other_floor: float, tie: float) -> float:
    floor = floor if floor > other_floor else other_floor
    return (squared if squared > floor else floor) + tie * squared


@kernel
def search_tree(
    queries: Floats,
    query_groups: Ints,
    query_floors: Floats,
    boxes: Floats,
    leaves: Floats,
    rows: Ints,
    groups: Ints,
    floors: Floats,
    tie: float,
    costs: Floats,
    found: Ints,
    stack: Ints,
    bounds: Floats,
    slot_costs: Floats,
) -> int:
    """Walk a k-d tree, nearer child first. Returns how many nodes it opened.

    Node i has children 2i and 2i + 1. `rows`, `groups` and `floors` describe the nodes (least row,
    common group or −2, least floor) and then the leaves' slots. A query needs nothing dearer
    than the best of the query before it, if both are of one group.
    """
    n_leaves, columns, width = leaves.shape
    last, opened = costs.shape[1] - 1, 0
    for query in range(len(queries)):
        group, floor = query_groups[query], query_floors[query]
        if query > 0 and group >= 0 and group == query_groups[query - 1]:
            for at in range(last + 1):
                costs[query, at] = costs[query - 1, 0]
        stack[0], bounds[0], depth = 1, floor, 1
        while depth > 0:
            depth -= 1
            node = stack[depth]
            if groups[node] == group or not _beats_last(
                bounds[depth], rows[node], costs, found, query
            ):
                continue
            opened += 1
            if node < n_leaves:
                left = right = 0.0
                for column in range(columns):
                    x = queries[query, column]
                    gap = min(max(x, boxes[node, column, 0]), boxes[node, column, 1]) - x
                    left += gap * gap
                    gap = min(max(x, boxes[node, column, 2]), boxes[node, column, 3]) - x
                    right += gap * gap
                left = _cost(left, floor, floors[2 * node], tie)
                right = _cost(right, floor, floors[2 * node + 1], tie)
                near = (right < left) | ((right == left) & (rows[2 * node + 1] < rows[2 * node]))
                stack[depth], bounds[depth] = 2 * node + 1 - near, max(left, right)
                stack[depth + 1], bounds[depth + 1] = 2 * node + near, min(left, right)
                depth += 2
                continue
            first_slot, beyond = 2 * n_leaves + (node - n_leaves) * width, 0
            for lane in range(0, width, lanes(leaves)):
                # Unfused, like the boxes' sums, so that rounding never lifts a bound over a cost.
                squared = splat(leaves, 0)
                for column in range(columns):
                    gaps = load(leaves, ((node - n_leaves) * columns + column) * width + lane)
                    gaps -= broadcast(queries, query * columns + column)
                    squared += gaps * gaps
                least = maximum(load(floors, first_slot + lane), splat(leaves, floor))
                cost = maximum(squared, least) + splat(leaves, tie) * squared
                store(slot_costs, lane, cost)
                beyond |= bits(cost > splat(leaves, costs[query, last])) << lane
            within = ~beyond & ((1 << width) - 1)
            while within:
                lane = trailing_zeros(within)
                within &= within - 1
                slot, price = first_slot + lane, slot_costs[lane]
                if groups[slot] != group and _beats_last(price, rows[slot], costs, found, query):
                    _insert(price, rows[slot], costs, found, query)
    return opened


@inlined
def _add_products(sums: Any, factor: Any, a: Any, b: Any, c: Any) -> Any:
    return fma(factor, a, sums[0]), fma(factor, b, sums[1]), fma(factor, c, sums[2])


@inlined
def _store_three(scratch: Array, at: int, sums: Any) -> None:
    step = lanes(scratch)
    store(scratch, 3 * at * step, sums[0])
    store(scratch, (3 * at + 1) * step, sums[1])
    store(scratch, (3 * at + 2) * step, sums[2])


@kernel
def search_panels(
    queries: Floats,
    query_groups: Ints,
    query_floors: Floats,
    rough_queries: Array,
    rough_norms: Floats,
    points: Floats,
    panels: Array,
    traits: Array,
    rows: Ints,
    floors: Floats,
    scale: float,
    tie: float,
    costs: Floats,
    found: Ints,
    scratch: Array,
) -> None:
    """Screen every row by float32 products, and measure exactly the few that might be kept.

    A panel is three vectors of rows, column by column; four queries meet it at a time. `traits`
    holds its rows' squared norms, groups and floors. Norms are shrunk by the worst rounding
    error, so that norm + norm − 2·product never exceeds `scale` times the true squared distance.
    """
    n_panels, columns, width = panels.shape
    step, last, padded = lanes(panels), costs.shape[1] - 1, points.shape[1]
    for panel in range(n_panels):
        at = 3 * panel * width
        norms = load(traits, at), load(traits, at + step), load(traits, at + 2 * step)
        for first in range(0, len(queries), 4):
            s0 = s1 = s2 = s3 = norms
            for column in range(columns):
                p, q = (panel * columns + column) * width, first * columns + column
                a, b, c = load(panels, p), load(panels, p + step), load(panels, p + 2 * step)
                s0 = _add_products(s0, broadcast(rough_queries, q), a, b, c)
                s1 = _add_products(s1, broadcast(rough_queries, q + columns), a, b, c)
                s2 = _add_products(s2, broadcast(rough_queries, q + 2 * columns), a, b, c)
                s3 = _add_products(s3, broadcast(rough_queries, q + 3 * columns), a, b, c)
            _store_three(scratch, 0, s0)
            _store_three(scratch, 1, s1)
            _store_three(scratch, 2, s2)
            _store_three(scratch, 3, s3)
            for query in range(first, min(first + 4, len(queries))):
                most = costs[query, last] * scale + 1e-30
                reach, within = splat(panels, most - rough_norms[query]), 0
                for lane in range(0, 3 * step, step):
                    within |= bits(load(scratch, (query - first) * width + lane) < reach) << lane
                if within == 0:
                    continue
                group, ceiling = splat(panels, query_groups[query]), splat(panels, most)
                for lane in range(0, 3 * step, step):
                    own = bits(load(traits, at + width + lane) == group)
                    within &= ~((own | bits(load(traits, at + 2 * width + lane) > ceiling)) << lane)
                while within:
                    row = rows[panel * width + trailing_zeros(within)]
                    within &= within - 1
                    if not _beats_last(query_floors[query], row, costs, found, query):
                        continue
                    squared = splat(points, 0)
                    for column in range(0, padded, lanes(points)):
                        gaps = load(points, row * padded + column)
                        gaps -= load(queries, query * padded + column)
                        squared += gaps * gaps
                    cost = _cost(total(squared), query_floors[query], floors[row], tie)
                    if _beats_last(cost, row, costs, found, query):
                        _insert(cost, row, costs, found, query)
