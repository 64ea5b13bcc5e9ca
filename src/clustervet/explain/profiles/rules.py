"""A short rule for each cluster: a few conditions that hold for its rows, and for few others.

A beam search for the best F1, less a price for each condition and each digit. A tree's leaves
would need more conditions, since they must share out all the rows at once.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from clustervet.explain.profiles.conditions import Cuts, Levels, subject
from clustervet.explain.profiles.members import Members
from clustervet.explain.profiles.sums import ratio
from clustervet.features.recipe import Column
from clustervet.types import Array, Floats, Ints

MOST_CONDITIONS = 4
# What F1 must gain to be worth one more condition.
_PER_CONDITION = 0.015
_BEAM = 3


class _Condition(NamedTuple):
    subject: int
    holds: Array
    cost: float


class _Rule(NamedTuple):
    score: float
    conditions: tuple[_Condition, ...]


class Found(NamedTuple):
    """A `DataFrame.query` expression, or "" for none, and the columns that it names."""

    text: str
    columns: list[Column]


def find_rules(rows: Members, columns: Sequence[Sequence[Column]]) -> list[Found]:
    """For each cluster, a rule in its own choice of `columns`."""
    by_name = {column.name: column for own in columns for column in own}
    subject_of = cache(lambda name: subject(by_name[name], rows))
    rules = []
    for cluster, own in enumerate(columns):
        usable = [(c, found) for c in own if (found := subject_of(c.name)) is not None]
        subjects = [found for _, found in usable]
        best = _Search(subjects, rows.codes == cluster, rows.weights).best()
        # A column's two bounds stand together, the lower first.
        first = [condition.subject for condition in best].index
        best.sort(key=lambda condition: (first(condition.subject), bool(condition.holds[0])))
        text = " and ".join(subjects[each.subject].spell(each.holds) for each in best)
        rules.append(Found(text, [usable[place][0] for place in {each.subject for each in best}]))
    return rules


def measure(rows: Members, rule: Found, cluster: int) -> Floats:
    """The rule's precision and coverage, from the very query that a user would run."""
    if not rule.text:
        return np.full(2, np.nan)
    frame = rows.frame[[column.name for column in rule.columns]].reset_index(drop=True)
    found = frame.query(rule.text, engine="python", local_dict={}, global_dict={}).index.to_numpy()
    own = rows.weights * (rows.codes == cluster)
    return ratio(own[found].sum(), np.array([rows.weights[found].sum(), own.sum()]))


def _price(conditions: tuple[_Condition, ...]) -> float:
    return sum(each.cost + _PER_CONDITION for each in conditions)


class _Search:
    def __init__(self, subjects: list[Cuts | Levels], inside: Array, weights: Floats) -> None:
        self.subjects, self.weights, self.size = subjects, weights, float(weights[inside].sum())
        self.inside = inside
        # Twice the bin, and 1 more for the cluster's own rows: one count then gives both.
        self.keys = [2 * each.bins + inside for each in subjects]
        self.widths = [
            len(each.literals) + 1 if isinstance(each, Levels) else len(each.firsts) + 2
            for each in subjects
        ]

    def best(self) -> list[_Condition]:
        if not self.size:
            return []
        beam = [best := self._scored(())]
        for _ in range(MOST_CONDITIONS):
            longer = [
                found
                for rule in beam
                for found in self._extended(rule.conditions)
                if found.score > rule.score - _PER_CONDITION / 2
            ]
            # The same conditions come about in several orders.
            distinct = {round(rule.score, 9): rule for rule in reversed(longer)}
            beam = [self._refitted(distinct[score]) for score in sorted(distinct)[::-1][:_BEAM]]
            best = max([best, *beam], key=lambda rule: rule.score)
            if best.score > 1 - _PER_CONDITION * (len(best.conditions) + 1):
                break
        return list(best.conditions)

    def _refitted(self, rule: _Rule) -> _Rule:
        """Earlier thresholds were chosen without the later conditions, and are often too tight."""
        for place, condition in enumerate(rule.conditions[:-1]):
            others = rule.conditions[:place] + rule.conditions[place + 1 :]
            for found in self._extended(others, [condition.subject]):
                if found.score > rule.score:
                    again = (*others[:place], found.conditions[-1], *others[place:])
                    rule = _Rule(found.score, again)
        # Or a later condition has made one needless.
        fewer = combinations(rule.conditions, len(rule.conditions) - 1)
        return max(rule, *map(self._scored, fewer), key=lambda each: each.score)

    def _fitting(self, conditions: tuple[_Condition, ...]) -> Ints:
        rows = np.arange(len(self.weights))
        for each in conditions:
            rows = rows[each.holds[self.subjects[each.subject].bins[rows]]]
        return rows

    def _scored(self, conditions: tuple[_Condition, ...]) -> _Rule:
        rows = self._fitting(conditions)
        weights = self.weights[rows]
        f1 = 2 * weights[self.inside[rows]].sum() / (weights.sum() + self.size)
        return _Rule(f1 - _price(conditions), conditions)

    def _extended(
        self, conditions: tuple[_Condition, ...], among: Sequence[int] | None = None
    ) -> list[_Rule]:
        """These conditions with the best further one, for each column."""
        rows, price = self._fitting(conditions), _price(conditions) + _PER_CONDITION
        weights, rules = self.weights[rows], []
        for place in range(len(self.subjects)) if among is None else among:
            counts = np.bincount(self.keys[place][rows], weights, 2 * self.widths[place])
            inside, everyone = counts[1::2], counts[::2] + counts[1::2]
            holds, costs = self.subjects[place].offer(inside, everyone)
            if len(costs):
                scores = 2 * (holds @ inside) / (holds @ everyone + self.size) - costs
                top = scores.round(12).argmax()
                added = _Condition(place, holds[top] > 0, costs[top])
                rules.append(_Rule(scores[top] - price, (*conditions, added)))
        return rules
