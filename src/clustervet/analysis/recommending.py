"""Which of several clusterings to use, and why. The known classes have no say here.

The silhouette only settles ties: alone, it favours two clusters, or one and a few far rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import isnan

import numpy as np

from clustervet.marks import STABLE_JACCARD
from clustervet.measures.agreement import agreement
from clustervet.measures.sizes import only_peels, too_small
from clustervet.selection.choice import Choice
from clustervet.selection.segments import SMALLEST_SHARE
from clustervet.types import Ints
from clustervet.valleys.thresholds import FEWEST_TO_TELL
from clustervet.wording import figure_text, option, percent

# From this adjusted Rand, a clustering follows the groups.
_FOLLOWS = 0.8
# Figures this close are taken as equal. Where nothing is stable, stabilities vary more.
_TIE, _TIE_IF_UNSTABLE = 0.02, 0.1


@dataclass(frozen=True, eq=False)
class Trial:
    """One clustering's figures. `stability` is its weakest cluster's. NaN is not measured."""

    name: str
    labels: Ints
    sizes: Ints
    silhouette: float
    stability: float
    supported_borders: float

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def smallest(self) -> float:
        return float(self.sizes.min() / len(self.labels))

    @property
    def coverage(self) -> float:
        return float(self.sizes.sum() / len(self.labels))


@dataclass(frozen=True)
class Recommendation:
    """The trials, best first, and by name each one's adjusted Rand with the groups, if any."""

    ranked: list[Trial]
    reason: str
    matches: dict[str, float]


# A figure of which more is better, and how far from the best still counts as equal.
_Criterion = tuple[Callable[[Trial], float], float]
_NO_PEEL: _Criterion = (lambda t: not only_peels(t.sizes), 0)
_TIE_BREAKS: list[_Criterion] = [
    (lambda t: t.stability, _TIE),
    # As in `compare`, a row called noise earns the worst that a row can.
    (lambda t: t.coverage * (t.silhouette + 1), 0),
]


def recommend(trials: Sequence[Trial], choice: Choice) -> Recommendation:
    if choice.k == 1:
        cut = choice.segmentation
        ranked = _ranked(trials, _as_segments(2 if cut is None else int(cut.max()) + 1))
        return Recommendation(ranked, _why_segments(ranked, choice), {})
    # The most credible number of groups that is among those tried.
    tried = {trial.k for trial in trials}
    k = next((k for k in choice.levels if k in tried), choice.k)
    match = partial(agreement, truth=choice.levels[k], noise=None)
    matches = {trial.name: match(trial.labels).adjusted_rand for trial in trials}
    criteria: list[_Criterion] = [
        (lambda t: t.k == k and matches[t.name] >= _FOLLOWS, 0),
        _NO_PEEL,
        (lambda t: matches[t.name] >= _FOLLOWS, 0),
        (lambda t: t.k == k, 0),
        (lambda t: t.k == k or not too_small(t.sizes).any(), 0),
        (lambda t: matches[t.name], _TIE),
    ]
    ranked = _ranked(trials, criteria)
    return Recommendation(ranked, _why_groups(ranked, matches, k, choice), matches)


def _as_segments(suggested: int) -> list[_Criterion]:
    """Given rows enough any cut is stable, so the search's own number of segments is the aim."""
    return [
        _NO_PEEL,
        (lambda t: t.smallest >= SMALLEST_SHARE, 0),
        (lambda t: t.stability >= STABLE_JACCARD, 0),
        (lambda t: 1 if t.stability >= STABLE_JACCARD else t.stability, _TIE_IF_UNSTABLE),
        (lambda t: -abs(t.k - suggested) if t.stability >= STABLE_JACCARD else -t.k, 0),
    ]


def _ranked(trials: Sequence[Trial], criteria: list[_Criterion]) -> list[Trial]:
    """Each criterion in turn narrows the field. The winner leaves, and the rest go again."""
    left, ranked = list(trials), []
    while field := left:
        for figure, tie in (*criteria, *_TIE_BREAKS):
            values = np.nan_to_num([figure(trial) for trial in field], nan=-1).astype(float)
            field = [field[at] for at in np.flatnonzero(values >= values.max() - tie)]
        ranked.append(field[0])
        left = [trial for trial in left if trial is not field[0]]
    return ranked


def _why_groups(ranked: list[Trial], matches: dict[str, float], k: int, choice: Choice) -> str:
    best = ranked[0]
    groups = f"the {k} groups in the data"
    if k != choice.k:
        groups = f"{k} groups that the data also supports, beside its best answer of {choice.k}"
    match = f"adjusted Rand {figure_text(matches[best.name])}, where 1 is exact"
    if matches[best.name] < _FOLLOWS:
        said = [f"It is the best of those tried, but it does not follow {groups} ({match})."]
    elif best.k == k:
        said = [f"It finds {groups} ({match})."]
    else:
        said = [f"It has {best.k} clusters, but they largely follow {groups} ({match})."]
    also = list[str]()
    if matches[best.name] < _FOLLOWS or best.k != k:
        said.append(f"To see those groups, leave out {option('k')} and {option('method')}.")
    elif alike := [t for t in ranked[1:] if t.k == k and matches[t.name] >= _FOLLOWS]:
        also = [f"The same groups are found by {alike[0].name}."]
    return " ".join([*said, *_on_stability(best), *also, *_on_silhouette(ranked)])


def _why_segments(ranked: list[Trial], choice: Choice) -> str:
    best = ranked[0]
    sized = f"at least {SMALLEST_SHARE:.0%} of the rows in every segment"
    basis = "No groups were found, so no k is the true one"
    if choice.found > 1:
        basis = f"{option('k_max', 1)} leaves no groups to follow"
    elif choice.too_few or choice.rows_examined < FEWEST_TO_TELL:
        basis = "There is too little data to tell the true k"
    said = [f"{basis}: this is only a practical choice."]
    if best.smallest < SMALLEST_SHARE:
        said.append(f"None of those tried has {sized}; its smallest has {percent(best.smallest)}.")
    elif best.stability >= STABLE_JACCARD:
        rivals = [t for t in ranked[1:] if t.smallest >= SMALLEST_SHARE]
        others = sum(t.stability >= STABLE_JACCARD for t in rivals)
        said.append(
            f"{others + 1} of those tried are stable with {sized}. Of these, none is nearer to the "
            f"number of segments suggested without {option('k')}, but another may suit you as well."
            if others
            else f"It is the only one tried that is stable with {sized}."
        )
    elif not isnan(best.stability):
        said.append(f"None with {sized} is stable. It is the simplest of those that come nearest.")
    return " ".join([*said, *_on_stability(best)])


def _on_stability(trial: Trial) -> list[str]:
    if isnan(trial.stability):
        return ["Its stability could not be measured."]
    figure = f"stability {figure_text(trial.stability)}; good from {STABLE_JACCARD}"
    if trial.stability >= STABLE_JACCARD:
        return [f"Each of its clusters is found again in other samples of the rows ({figure})."]
    return [f"Its weakest cluster changes from one sample of the rows to another ({figure})."]


def _on_silhouette(ranked: list[Trial]) -> list[str]:
    """Readers look for the highest silhouette, so say why it lost."""
    best, top = ranked[0], max(ranked, key=lambda trial: trial.silhouette)
    if top.silhouette - best.silhouette < _TIE:
        return []
    if only_peels(top.sizes):
        return [f"The silhouette is highest for {top.name}, which only splits off a few rows."]
    why = "leaves out noise" if top.coverage < 1 else "rewards compact clusters, groups or not"
    return [f"The silhouette is highest for {top.name}, but that measure {why}."]
