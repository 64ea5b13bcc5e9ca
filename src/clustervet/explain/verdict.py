"""The result in words: are there groups, how many, and how good is this clustering?"""

from dataclasses import dataclass

from clustervet.explain.evidence import AnySilhouette, Evidence, GapEvidence
from clustervet.explain.findings import Finding
from clustervet.marks import CLEAR_SILHOUETTE, STRONG_SILHOUETTE, WEAK_SILHOUETTE
from clustervet.measures.agreement import Agreement
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.render.blocks import Tone
from clustervet.selection.choice import Choice
from clustervet.types import Json
from clustervet.wording import counted, listed

_SILHOUETTE_BANDS: tuple[tuple[float, Tone, str], ...] = (
    (STRONG_SILHOUETTE, "good", "are compact and far apart"),
    (CLEAR_SILHOUETTE, "good", "are reasonably compact and apart"),
    (WEAK_SILHOUETTE, "fair", "lie close together, with rows in between"),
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
    tone: Tone

    @property
    def sentences(self) -> list[str]:
        return list(filter(None, (self.headline, self.detail, self.quality, self.agreement)))

    def to_dict(self) -> dict[str, Json]:
        return dict(vars(self))

    def __str__(self) -> str:
        return " ".join(self.sentences)


def verdict_on(evidence: Evidence, findings: list[Finding]) -> Verdict:
    parts = "segments" if evidence.is_segmentation else "clusters"
    apart = evidence.all_apart and not evidence.is_segmentation
    quality, tone = _quality(evidence.silhouette, parts, apart=apart)
    if evidence.scalings:
        quality += (
            f" That is on the numbers as given; standardised it is "
            f"{evidence.scalings['standard']:.2f}, and min-max scaled "
            f"{evidence.scalings['minmax']:.2f}."
        )
    return Verdict(
        *_headline(evidence),
        quality,
        _agreement(evidence.agreement, evidence.truth_name, parts),
        "fair" if tone == "good" and findings else tone,
    )


def _headline(evidence: Evidence) -> tuple[str, str]:
    choice = evidence.choice
    if choice is None:
        return _given_headline(evidence), ""
    return f"{choice.answer}.", " ".join([*_shown(evidence, choice), *choice.caveats])


def _shown(evidence: Evidence, choice: Choice) -> list[str]:
    """How the clusters shown relate to the groups found, unless they are those."""
    shown = counted(evidence.k, "cluster")
    if evidence.is_segmentation:
        return [f"Shown is a segmentation: the rows, cut into {evidence.k} convenient parts."]
    if evidence.k == choice.k:
        return []
    if choice.k == 1:
        return [f"The {shown} shown are a segmentation of one cloud of rows."]
    return [f"The result shown has {shown}{', as asked' if 'k' in evidence.options else ''}."]


def _given_headline(evidence: Evidence) -> str:
    shown, name = counted(evidence.k, "cluster"), evidence.labels_name
    if name is None:
        return f"The rows are split into {shown}, as asked."
    if evidence.comparison is None:
        opening = f"{'The labels hold' if name == 'labels' else f'{name!r} holds'} {shown}"
    else:
        count = len(evidence.comparison.table)
        opening = f"Of {count} clusterings, {name!r} ranks first. It holds {shown}"
    separation = evidence.separation
    if separation is not None and separation.all_separated:
        return f"{opening}, with a real valley between every two."
    if separation is not None and separation.joined:
        every = len(separation.joined) == evidence.k * (evidence.k - 1) // 2
        return f"{opening}, {'with no valley between them' if every else 'not all distinct'}."
    return f"{opening}."


def _quality(silhouette: AnySilhouette | None, parts: str, *, apart: bool) -> tuple[str, Tone]:
    if silhouette is None:
        return "", "poor"
    tone, words = next(band[1:] for band in _SILHOUETTE_BANDS if silhouette.mean >= band[0])
    estimated = "estimated " if isinstance(silhouette, SilhouetteEstimate) else ""
    measured = f"{estimated}mean silhouette {silhouette.mean:.2f}"
    if apart and tone != "good":
        return (
            f"The {parts} are distinct, but lie close for their size ({measured}).",
            "good" if tone == "fair" else "fair",
        )
    return f"The {parts} {words} ({measured}).", tone


def _agreement(agreement: Agreement | None, name: str | None, parts: str) -> str:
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


def verdict_on_gaps(evidence: GapEvidence) -> Verdict:
    gaps, gap = evidence.gap, evidence.gap[evidence.deciding]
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
    quality, tone = _quality(evidence.silhouette, "clusters", apart=False)
    tone = "poor" if not gap.clear else tone if agreed else "fair"
    return Verdict(headline, detail, quality, "", tone)
