"""A rule that follows given labels and keeps none of their rows. Labels run from 0 with no gap."""

import numpy as np

from clustervet.clustering.numbering import largest_first
from clustervet.clustering.rules import AnyRule, Linear, Nearest
from clustervet.compute.parallel import checkpoint
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Array, Floats, Ints

# A cell is never cut into fewer rows, so that its centre gives none of them away.
FEWEST_IN_CELL = 3
# Each cell is a distance to measure for every new row.
_MOST_CELLS = 1024
# A row is safely placed if its squared distance to its own centre is under this share of that to
# a rival's. Cells are cut until then, which leaves room for new rows at the clusters' edges.
_SAFE = 0.25
# A linear rule that keeps less than this share of some cluster cannot follow its shape.
_LEAST_KEPT = 0.8


def fit_rule(X: Floats, labels: Ints) -> AnyRule:
    """For labels found in a sample: the linear rule, which ignores noise columns, if it will do."""
    linear = discriminant(X, labels)
    right = linear.assign(X) == labels
    kept = np.bincount(labels, right) / np.bincount(labels)
    if kept.min() == 1:
        return linear
    will_do = kept.min() >= _LEAST_KEPT and _neighbors_do_no_better(X, labels, ~right)
    return linear if will_do else prototypes(X, labels)


def _neighbors_do_no_better(X: Floats, labels: Ints, wrong: Array) -> bool:
    """Whether as many rows have a nearest neighbour in another cluster as a rule gets `wrong`."""
    # Mislabelled rows fail both ways, which spares the search among all.
    rows = np.flatnonzero(wrong)
    nearest = nearest_neighbors(X, 2, queries=X[rows])[1]
    others = np.where(nearest[:, 0] == rows, nearest[:, 1], nearest[:, 0])
    if (labels[others] != labels[rows]).all():
        return True
    return bool((labels[nearest_neighbors(X, 1)[1][:, 0]] != labels).sum() >= len(rows))


def closest_rule(X: Floats, labels: Ints) -> AnyRule:
    """For labels that are final: the simplest of the rules that give back the most of them."""
    rules: list[AnyRule] = [Nearest.of(centers_of(X, members(labels)))]
    if (rules[0].assign(X) == labels).all():
        return rules[0]
    if np.bincount(labels).min() > 1:
        rules.append(discriminant(X, labels))
    rules.append(prototypes(X, labels))
    return max(rules, key=lambda rule: int((rule.assign(X) == labels).sum()))


def numbered(rule: AnyRule, X: Floats) -> tuple[Ints, AnyRule]:
    """The rule's labels, and the rule itself, renumbered by falling size."""
    labels, order = largest_first(rule.assign(X), rule.k)
    return labels, rule.reordered(order)


def discriminant(X: Floats, labels: Ints) -> Linear:
    """Fisher's linear rule, slightly shrunken."""
    origin, sizes = X.mean(axis=0), np.bincount(labels)
    # Columns are put on one scale so that the shrinking treats them alike.
    scale = np.where((reach := np.abs(X - origin).max(axis=0)) > 0, reach, 1.0)
    rows = (X - origin) / scale
    centers = np.array([rows[cluster].mean(axis=0) for cluster in members(labels)])
    rows -= centers[labels]
    n, d = X.shape
    ridge = (0.01 + d / n) * (rows**2).mean(axis=0) + 1e-8
    if d > n:
        weights = (centers / ridge).T * (0.01 + d / n)
    else:
        weights = np.linalg.solve(rows.T @ rows / n + np.diag(ridge), centers.T)
    offsets = np.log(sizes) - 0.5 * (centers.T * weights).sum(axis=0)
    return Linear(origin, weights / scale[:, None], offsets)


def prototypes(X: Floats, labels: Ints) -> Nearest:
    """The centres of cells of each cluster, halved again and again where rows are misplaced."""
    cells = members(labels)
    while True:
        checkpoint()
        centers, owners = centers_of(X, cells), labels[[cell[0] for cell in cells]]
        if owners[-1] == 0:
            return Nearest(centers, owners)
        distances, nearest = nearest_neighbors(centers, min(len(cells), 8), queries=X)
        own = owners[nearest] == labels[:, None]
        home, away = (np.where(side, distances, np.inf).min(axis=1) for side in (own, ~own))
        # A misplaced row counts against its own cell and the one that took it.
        doubts = (home**2 > _SAFE * away**2) + 10.0 * ~own[:, 0]
        taken = np.bincount(nearest[:, 0], ~own[:, 0], len(cells))
        blame = 10 * taken + [doubts[cell].sum() for cell in cells]
        blame[[len(cell) < 2 * FEWEST_IN_CELL for cell in cells]] = 0
        room = min(int(np.count_nonzero(blame)), _MOST_CELLS - len(cells))
        if room <= 0:
            break
        cut = set(np.argsort(-blame, kind="stable")[:room].tolist())
        cells = [p for at, c in enumerate(cells) for p in (halves(X, c) if at in cut else [c])]
    # The centre of a few scattered rows can fall inside another cluster.
    gain = np.bincount(nearest[:, 0], own[:, 0], len(cells)) - taken
    useful = gain > 0
    useful[[cluster[gain[cluster].argmax()] for cluster in members(owners)]] = True
    return Nearest(centers[useful], owners[useful])


def members(labels: Ints) -> list[Ints]:
    """The rows of each cluster."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def centers_of(X: Floats, cells: list[Ints]) -> Floats:
    """The cells' means. A lone row's would be that row, so its nearest neighbour shares in it."""
    centers = np.array([X[cell].mean(axis=0) for cell in cells])
    if lone := [place for place, cell in enumerate(cells) if len(cell) == 1]:
        neighbors = X[nearest_neighbors(X, 2, queries=centers[lone])[1][:, 1]]
        centers[lone] += (neighbors - centers[lone]) / 3
    return centers


def halves(X: Floats, cell: Ints) -> list[Ints]:
    """The cell, cut at its centre across a line to its farthest rows."""
    offsets = X[cell] - X[cell].mean(axis=0)
    along = offsets @ offsets[np.einsum("ij,ij->i", offsets, offsets).argmax()]
    along = offsets @ (np.sign(along) @ offsets)
    below = np.clip(np.count_nonzero(along < 0), FEWEST_IN_CELL, len(cell) - FEWEST_IN_CELL)
    return np.split(cell[np.argsort(along, kind="stable")], [below])
