"""The two steps of a round of Borůvka's method."""

from clustervet.compute.compiled import inlined, kernel
from clustervet.types import Floats, Ints


@kernel
def offer_edges(
    rows: Ints, groups: Ints, costs: Floats, found: Ints, floor: Floats, best: Floats, ends: Ints
) -> None:
    """Offer each row's first candidate outside its group as that group's `best` way out.

    `floor` gets the least that any way out from the row can cost.
    """
    for row in rows:
        group = groups[row]
        for at in range(costs.shape[1]):
            other = found[row, at]
            floor[row] = costs[row, at] if costs[row, at] > floor[row] else floor[row]
            if other < 0:
                break
            if groups[other] != group:
                if costs[row, at] < best[group]:
                    best[group], ends[group, 0], ends[group, 1] = costs[row, at], row, other
                break


@inlined
def root_of(parents: Ints, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def join_groups(ends: Ints, groups: Ints, edges: Ints, count: int) -> int:
    """Add to the `count` edges those `ends` that close no cycle. A group is named by its root."""
    for at in range(len(ends)):
        first, second = root_of(groups, ends[at, 0]), root_of(groups, ends[at, 1])
        if first != second:
            groups[first] = second
            edges[count, 0], edges[count, 1] = ends[at, 0], ends[at, 1]
            count += 1
    for row in range(len(groups)):
        groups[row] = root_of(groups, row)
    return count
