"""The result in words: are there groups, how many, and how good is this clustering?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from clustervet.valleys.thresholds import FEWEST_TO_TELL
from clustervet.wording import counted, listed

if TYPE_CHECKING:
    from clustervet.analysis.geometry import AnySilhouette
    from clustervet.analysis.result import Analysis
    from clustervet.measures.agreement import Agreement
    from clustervet.selection.choice import Choice
    from clustervet.selection.gap import Gap

# The customary bands of the mean silhouette.
_SILHOUETTE_BANDS = (
    (0.7, "good", "are compact and far apart"),
    (0.5, "good", "are reasonably compact and apart"),
    (0.25, "fair", "lie close together, with rows in between"),
    (-2.0, "poor", "overlap heavily"),
)
_AGREEMENT_BANDS = (
    (0.995, "match {} all but exactly"),
    (0.8, "match {} closely"),
    (0.5, "match {} fairly well"),
    (0.2, "match {} in part"),
    (0.05, "are only loosely related to {}"),
    (-2.0, "match {} no better than chance"),
)


@dataclass(frozen=True)
class Verdict:
    """`detail` qualifies the `headline`, and `tone` is good, fair or poor.

    A sentence with nothing to say is empty.
    """

    headline: str
    detail: str
    quality: str
    agreement: str
    tone: str

    @property
    def sentences(self) -> list[str]:
        return list(filter(None, (self.headline, self.detail, self.quality, self.agreement)))

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def __str__(self) -> str:
        return " ".join(self.sentences)


def verdict_on(analysis: "Analysis") -> Verdict:
    separation = analysis.separation
    parts = "segments" if analysis.is_segmentation else "clusters"
    apart = separation is not None and separation.all_separated and not analysis.is_segmentation
    quality, tone = _quality(analysis.silhouette, parts, apart=apart)
    if analysis.scalings:
        quality += (
            f" That is on the numbers as given; standardised it is "
            f"{analysis.scalings['standard']:.2f}, and min-max scaled "
            f"{analysis.scalings['minmax']:.2f}."
        )
    return Verdict(
        *_headline(analysis),
        quality,
        _agreement(analysis.agreement, analysis.truth_name, parts),
        "fair" if tone == "good" and analysis.findings else tone,
    )


def _headline(analysis: "Analysis") -> tuple[str, str]:
    choice = analysis.choice
    if choice is None:
        return _given_headline(analysis), ""
    if choice.k == 1 and analysis.data.rows_used < FEWEST_TO_TELL:
        return "There are too few rows to tell whether there are groups.", _shown(analysis, choice)
    headline = f"There are {choice.k if choice.k > 1 else 'no'} distinct groups."
    return headline, ("The evidence is thin. " * choice.thin + _shown(analysis, choice)).strip()


def _shown(analysis: "Analysis", choice: "Choice") -> str:
    """How the clusters shown relate to the groups found."""
    shown = counted(analysis.k, "cluster")
    if analysis.is_segmentation:
        return f"Shown is a segmentation: the rows, cut into {analysis.k} convenient parts."
    if choice.k == 1:
        return f"The {shown} shown are a segmentation of one cloud of rows." * (analysis.k > 1)
    if analysis.k != choice.k:
        return f"The result shown has {shown}{', as asked' * ('k' in analysis.options)}."
    others = [k for k in choice.alternatives if k > 1]
    return f"Also credible: {listed(others)} groups." if others else ""


def _given_headline(analysis: "Analysis") -> str:
    shown, name = counted(analysis.k, "cluster"), analysis.labels_name
    if name is None:
        return f"The rows are split into {shown}, as asked."
    if analysis.comparison is None:
        opening = f"{'The labels hold' if name == 'labels' else f'{name!r} holds'} {shown}"
    else:
        count = len(analysis.comparison.table)
        opening = f"Of {count} clusterings, {name!r} ranks first. It holds {shown}"
    separation = analysis.separation
    if separation is not None and separation.all_separated:
        return f"{opening}, with a real valley between every two."
    if separation is not None and separation.joined:
        every = len(separation.joined) == analysis.k * (analysis.k - 1) // 2
        return f"{opening}, {'with no valley between them' if every else 'not all distinct'}."
    return f"{opening}."


def _quality(silhouette: "AnySilhouette | None", parts: str, *, apart: bool) -> tuple[str, str]:
    if silhouette is None:
        return "", "poor"
    tone, words = next(band[1:] for band in _SILHOUETTE_BANDS if silhouette.mean >= band[0])
    estimated = "estimated " if hasattr(silhouette, "interval") else ""
    measured = f"{estimated}mean silhouette {silhouette.mean:.2f}"
    if apart and tone != "good":
        return (
            f"The {parts} are distinct, but lie close for their size ({measured}).",
            "good" if tone == "fair" else "fair",
        )
    return f"The {parts} {words} ({measured}).", tone


def _agreement(agreement: "Agreement | None", name: str | None, parts: str) -> str:
    if agreement is None:
        return ""
    score = agreement.adjusted_rand
    words = next((words for least, words in _AGREEMENT_BANDS if score >= least), "")
    if not words:
        return ""
    if score == 1:
        words = "match {} exactly"
    classes = "the known classes" if name == "truth" else repr(name)
    return (
        f"The {parts} {words.format(classes)} (adjusted Rand {score:.2f}, "
        f"purity {agreement.purity:.1%})."
    )


def verdict_on_gaps(
    gaps: Mapping[str, "Gap"], deciding: str, silhouette: "AnySilhouette | None"
) -> Verdict:
    gap = gaps[deciding]
    if not gap.clear:
        headline = f"The gap statistic gives no clear k: it still climbs at k = {len(gap.gap)}."
    elif gap.k == 1:
        headline = "The gap statistic finds no distinct groups: k = 1."
    else:
        headline = f"The gap statistic chooses k = {gap.k}."
    answers = {
        name: f"k = {other.k}" if other.clear else "no clear k" for name, other in gaps.items()
    }
    agreed = len(set(answers.values())) == 1
    each = listed(f"{name} gives {answer}" for name, answer in answers.items())
    detail = "" if agreed else f"The references disagree: {each}."
    quality, tone = _quality(silhouette, "clusters", apart=False)
    tone = "poor" if not gap.clear else tone if agreed else "fair"
    return Verdict(headline, detail, quality, "", tone)
