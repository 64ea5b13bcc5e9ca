"""Groups in many columns: unlike methods vote at each k, and the most credible vote must dip."""

from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from clustervet.clustering.rule_fitting import fit_rule
from clustervet.measures.silhouette import silhouettes
from clustervet.selection.proposals import Voters, numbered_anew
from clustervet.selection.sample import Level, Rivals, Sample, has_catch_all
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
_HEAD_START, _MOST_BEHIND = 1.2, 0.12
# Each k tried is about this many times the last. Two levels' logarithms of k differ by the second.
_STEP, _APART = 1.25, 0.18
_FEWEST_TRIED, _MOST_TRIED, _ROWS_PER_GROUP = 16, 200, 10
_MOST_JUDGED = 6


class _Marks(NamedTuple):
    """Neighbours at home and the methods' agreement; the entropy of the sizes; the silhouette."""

    soundness: float
    detail: float
    width: float


class _Election:
    """The vote at each k that was held. The distinct groups stand as k = 0."""

    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        self._sample, self._X = sample, sample.components.scores
        wanted = int(np.clip(2 * sample.found, _FEWEST_TRIED, _MOST_TRIED))
        self.most = min(wanted, len(self._X) // _ROWS_PER_GROUP)
        self._voters = Voters(sample.components, self.most, rng)
        self.votes: dict[int, Ints] = {}
        self._marks: dict[int, _Marks] = {}
        self._enter({0: sample.groups})

    def hold(self, ks: Iterable[int]) -> None:
        # Groups that keep to themselves may be divided, and are joined only whole, as families.
        fewest = self._sample.found if self._sample.untouched else 1
        new = sorted({k for k in ks if fewest < k <= self.most} - {*self.votes})
        self._enter({k: numbered_anew(self._voters.vote(k)) for k in new})

    def _enter(self, votes: dict[int, Ints]) -> None:
        votes = {k: labels for k, labels in votes.items() if labels.any()}
        for k, found in zip(votes, silhouettes(self._X, [*votes.values()]), strict=True):
            if k and has_catch_all(found):
                continue
            self.votes[k] = votes[k]
            shares = np.bincount(votes[k]) / len(self._X)
            agreement = self._voters.agreement(k or min(self._sample.found, self.most))
            soundness = self._sample.at_home(votes[k]) + _AGREEMENT * agreement
            self._marks[k] = _Marks(soundness, -float(shares @ np.log(shares)), found.mean)

    def credit(self, k: int, most_detail: float = np.inf) -> float:
        soundness, detail, width = self._marks[k]
        widest = max(0.01, *(marks.width for marks in self._marks.values()))
        head_start = 0 if k else _HEAD_START / len(self._X) ** 0.5
        return (
            soundness
            + _DETAIL * min(detail, most_detail)
            + _SILHOUETTE * width / widest
            + head_start
        )

    def ranking(self) -> list[int]:
        return sorted(self.votes, key=self.credit, reverse=True)

    def levels_beside(self, answer: int) -> list[int]:
        """The other k that come near it in credit, with no level blamed for being coarser."""
        behind = {
            k: self.credit(answer, self._marks[k].detail) - self.credit(k)
            for k in self.votes
            if k and k != answer
        }
        return sorted((k for k in behind if behind[k] <= _MOST_BEHIND), key=behind.__getitem__)


def by_vote(sample: Sample, rng: np.random.Generator) -> Rivals:
    election, found = _Election(sample, rng), sample.found
    election.hold(
        [*range(2, 8), *(round(8 * _STEP**step) for step in range(16)), election.most, found + 1]
    )
    if not (leader := next(filter(None, election.ranking()), 0)):
        return Rivals()
    reach = max(round(leader * (_STEP - 1) / 2), 1)
    election.hold((leader + np.linspace(-reach, reach, 5).round().astype(int)).tolist())
    better, answer = None, 0
    # In one cloud, one of many votes passes by luck.
    for k in takewhile(bool, election.ranking()[: _MOST_JUDGED if found > 1 else 1]):
        level, divides = _judged(sample, election.votes[k])
        if level is not None and (not sample.untouched or (divides and k > found)):
            better, answer = level, k
            break
    if better is None and found == 1:
        return Rivals()
    others, sizes = [], [answer or found]
    for k in election.levels_beside(answer):
        if len(sizes) <= _MOST_JUDGED and all(abs(np.log(k / size)) > _APART for size in sizes):
            others.append(_judged(sample, election.votes[k])[0])
            sizes.append(k)
    return Rivals(better, tuple(filter(None, others)))


def _judged(sample: Sample, labels: Ints) -> tuple[Level | None, bool]:
    """The vote, less its borders with no dip, if the rest pass; and if it `divides` the groups."""
    borders = sample.borders(labels)
    margin = pooled(borders.all) - OVERLAPPING
    if labels.max() >= sample.found:
        margin = min(margin, pooled(borders.within) - sample.needed)
    if margin < 0:
        return None, borders.divides
    family, merged = np.arange(labels.max() + 1), set[int]()
    for (a, b), dip in sorted(borders.all.items(), key=lambda border: border[1]):
        if dip <= NO_DIP and not {a, b} & merged:
            family[b], merged = a, merged | {a, b}
    rule = fit_rule(sample.components.scores, numbered_anew(family[labels]))
    return Level(sample.components.lifted(rule), "vote", margin), borders.divides
