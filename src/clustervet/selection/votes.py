"""Groups in many columns: unlike methods vote at each k, and the most credible vote must dip."""

from collections.abc import Iterable

import numpy as np

from clustervet.clustering.rule_fitting import fit_rule
from clustervet.measures.silhouette import silhouettes
from clustervet.selection.proposals import Voters
from clustervet.selection.sample import Level, Rivals, Sample, numbered_anew
from clustervet.types import Ints
from clustervet.valleys.dips import pooled
from clustervet.valleys.thresholds import (
    NO_DIP,
    OVERLAPPING,
)

# Beside the share of neighbours at home: what the methods' agreement, the silhouette as a share of
# the best, and the entropy of the sizes add to a partition's credit.
_AGREEMENT, _SILHOUETTE, _DETAIL = 0.35, 0.2, 0.075
# Credit is an estimate, so the distinct groups start ahead by the first over √rows. Another level
# may trail the answer by the second.
_HEAD_START, _MOST_BEHIND = 1.2, 0.15
# Each k tried is about this many times the last, and so far apart are two levels.
_STEP = 1.25
_FEWEST_TRIED, _MOST_TRIED, _ROWS_PER_GROUP = 16, 200, 10
_MOST_JUDGED = 6


class _Election:
    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        self._sample, self._X = sample, sample.components.scores
        wanted = int(np.clip(2 * sample.found, _FEWEST_TRIED, _MOST_TRIED))
        self.most = min(wanted, len(self._X) // _ROWS_PER_GROUP)
        self._voters = Voters(sample.components, self.most, rng)
        self.votes: dict[int, Ints] = {}
        self._marks: dict[int, tuple[float, float]] = {}

    def hold(self, ks: Iterable[int]) -> None:
        """Vote at each new k. The distinct groups are entered as k = 0."""
        new = {k: self._voters.vote(k) for k in sorted({*ks} - {*self.votes}) if 1 < k <= self.most}
        if not self.votes:
            new[0] = self._sample.groups
        new = {k: numbered_anew(labels) for k, labels in new.items() if np.ptp(labels)}
        self.votes |= new
        for (k, labels), width in zip(
            new.items(), silhouettes(self._X, [*new.values()]), strict=True
        ):
            shares = np.bincount(labels) / len(labels)
            agreement = self._voters.agreement(k or min(self._sample.found, self.most))
            mark = self._sample.at_home(labels) + _AGREEMENT * agreement
            self._marks[k] = mark - _DETAIL * float(shares @ np.log(shares)), width.mean

    def credit(self, k: int) -> float:
        mark, width = self._marks[k]
        widest = max(0.01, *(width for _, width in self._marks.values()))
        return mark + _SILHOUETTE * width / widest + (0 if k else _HEAD_START / len(self._X) ** 0.5)

    def ranking(self) -> list[int]:
        return sorted(self.votes, key=self.credit, reverse=True)


def by_vote(sample: Sample, rng: np.random.Generator) -> Rivals:
    election, found = _Election(sample, rng), sample.found
    election.hold([*range(2, 8), *(round(8 * _STEP**step) for step in range(16)), election.most])
    if not (voted := [k for k in election.ranking() if k]):
        return Rivals()
    reach = max(round(voted[0] * (_STEP - 1) / 2), 1)
    election.hold(voted[0] + np.unique(np.linspace(-reach, reach, 5).round().astype(int)))
    better, others, taken = None, list[Level](), list[int]()
    for k in election.ranking():
        size = k or found
        if taken and election.credit(k) < election.credit(taken[0]) - _MOST_BEHIND:
            break
        if k and any(1 / _STEP < size / (other or found) < _STEP for other in taken):
            continue
        if len(taken) == _MOST_JUDGED or (found == 1 and not taken and k != election.ranking()[0]):
            break
        if k == 0:
            taken.append(k)
        elif (judged := _judged(sample, election.votes[k])) is not None:
            level, divides = judged
            if not taken and (not sample.untouched or (divides and k > found)):
                better = level
            elif taken or abs(np.log(k / found)) >= np.log(_STEP):
                others.append(level)
            else:
                continue
            taken.append(k)
    return Rivals(better, tuple(others))


def _judged(sample: Sample, labels: Ints) -> tuple[Level, bool] | None:
    """The vote, less its borders with no dip, if the rest pass; and if it `divides` the groups."""
    borders = sample.borders(labels)
    margin = pooled(borders.all) - OVERLAPPING
    if labels.max() >= sample.found:
        margin = min(margin, pooled(borders.within) - sample.needed)
    if margin < 0:
        return None
    family, merged = np.arange(labels.max() + 1), set[int]()
    for (a, b), dip in sorted(borders.all.items(), key=lambda border: border[1]):
        if dip <= NO_DIP and not {a, b} & merged:
            family[b], merged = a, merged | {a, b}
    rule = fit_rule(sample.components.scores, numbered_anew(family[labels]))
    return Level(sample.components.lifted(rule), "vote", margin), borders.divides
