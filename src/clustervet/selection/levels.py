"""Credible partitions, made to nest: each group of a finer level lies within one coarser group."""

import numpy as np

from clustervet.clustering.numbering import largest_first
from clustervet.clustering.rule_fitting import fit_rule, members
from clustervet.clustering.rules import AnyRule
from clustervet.selection.proposals import likeness, overlaps
from clustervet.types import Floats, Ints
from clustervet.valleys.thresholds import SAME_LEVEL

MOST_LEVELS = 5
# Nesting may change a partition no more than this, in adjusted Rand, or its evidence is another's.
_LEAST_KEPT = 0.6
# A family with more than this share of the rows only says that a few others lie far away.
_MOSTLY_ONE = 0.95


class Ladder:
    """The levels of the rows `X`, and of the examined `rows`, beginning with the answer's."""

    def __init__(self, X: Floats, labels: Ints, rows: Floats, examined: Ints) -> None:
        self._X, self._rows = X, rows
        k = int(labels.max()) + 1
        self.levels, self.examined = {k: labels}, {k: examined}

    def offer(self, wanted: Ints, rule: AnyRule | None = None) -> int | None:
        """Fit a partition of the examined rows between the levels around it, and give its k.

        None if it adds nothing.
        """
        count = len(np.unique(wanted))
        if len(self.levels) == MOST_LEVELS or count in self.levels:
            return None
        finer = min((k for k in self.levels if k > count), default=None)
        coarser = max((k for k in self.levels if k < count), default=None)
        parents = np.zeros_like(wanted) if coarser is None else self.examined[coarser]
        if finer is None:
            rule = rule or fit_rule(self._rows, wanted)
            homes = overlaps(wanted, parents).argmax(axis=1)
            homes[np.bincount(wanted) == 0] = -1
            examined = _divided(self._rows, parents, rule, homes)
        else:
            unions = _unions(self.examined[finer], finer, wanted, parents)
            examined = unions[self.examined[finer]]
        if np.bincount(examined).max() > _MOSTLY_ONE * len(examined) and finer is not None:
            return None
        if likeness(examined, wanted) < _LEAST_KEPT or not self._differs(examined):
            return None
        if finer is None:
            assert rule is not None
            labels = _divided(self._X, self.levels[max(self.levels)], rule, homes)
        else:
            labels = unions[self.levels[finer]]
        size = int(max(labels.max(), examined.max())) + 1
        labels, order = largest_first(labels, size)
        if (k := len(order)) in self.levels or k < 2:
            return None
        numbers = np.zeros(size, np.int64)
        numbers[order] = np.arange(k)
        self.levels[k], self.examined[k] = labels, numbers[examined]
        return k

    def _differs(self, labels: Ints) -> bool:
        return all(likeness(labels, other) <= SAME_LEVEL for other in self.examined.values())


def _unions(parts: Ints, count: int, wanted: Ints, parents: Ints) -> Ints:
    """For each part, the wanted cluster that most of it is in, kept within its parent."""
    places = [np.zeros(count, np.int64) for _ in range(2)]
    for place, labels in zip(places, (wanted, parents), strict=True):
        place[: parts.max() + 1] = overlaps(parts, labels).argmax(axis=1)
    return np.unique(np.transpose(places), axis=0, return_inverse=True)[1].ravel()


def _divided(X: Floats, parents: Ints, rule: AnyRule, homes: Ints) -> Ints:
    """Each row joins the best of the rule's clusters that are at home in its parent."""
    labels = len(homes) + parents
    for parent, rows in enumerate(members(parents)):
        children = np.flatnonzero(homes == parent)
        if len(children) > 1 and len(rows):
            labels[rows] = children[rule.reordered(children).assign(X[rows])]
    return labels
