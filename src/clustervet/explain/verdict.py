"""The result in words: are there groups, how many, and how good is this clustering?"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.explain.evidence import AnySilhouette, Evidence, GapEvidence
from clustervet.explain.headline import headline_on, is_asked, part_noun
from clustervet.features.values import as_text
from clustervet.finding import Finding
from clustervet.marks import CLEAR_SILHOUETTE, STRONG_SILHOUETTE, WEAK_SILHOUETTE
from clustervet.measures.agreement import Agreement
from clustervet.measures.association import Contrast
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.render.blocks import Tone
from clustervet.selection.choice import Choice
from clustervet.types import Json
from clustervet.valleys.separation import Separation
from clustervet.wording import counted, listed, percent

_SILHOUETTE_BANDS: tuple[tuple[float, Tone, str], ...] = (
    (STRONG_SILHOUETTE, "good", "are compact and far apart"),
    (CLEAR_SILHOUETTE, "good", "are reasonably compact and apart"),
    (WEAK_SILHOUETTE, "fair", "lie close together, with rows in between"),
    (-2.0, "poor", "overlap heavily"),
)
# By adjusted Rand. Under the last, clusters can still be related to the classes.
_MATCHES = (
    (1.0, "exactly"),
    (0.995, "all but exactly"),
    (0.8, "closely"),
    (0.5, "fairly well"),
    (0.2, "in part"),
)
# The p-values under which clusters and classes are, and may be, related.
_RELATED, _MAYBE_RELATED = 0.01, 0.05
_FEW_ROWS_WITH_CLASS = 30
_MOST_PAIRS_NAMED = 3
# From this many features, noise lengthens every distance alike, which lowers the silhouette.
_MANY_DIMENSIONS = 25
# It does not take it to 0.
_LEAST_EXCUSED = 0.01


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
    parts = f"{part_noun(evidence)}s"
    quality, tone = _quality(evidence, parts)
    if evidence.scalings:
        quality += (
            f" That is on the numbers as given. It is {evidence.scalings['standard']:.2f} with the "
            f"columns standardised, and {evidence.scalings['minmax']:.2f} with each scaled from "
            "0 to 1."
        )
    return Verdict(
        headline_on(evidence),
        " ".join(_details(evidence)),
        quality,
        "" if evidence.agreement is None else _agreement(evidence, evidence.agreement, parts),
        "fair" if tone == "good" and findings else tone,
    )


def _details(evidence: Evidence) -> Iterator[str]:
    if evidence.doubts:
        yield evidence.doubts[0].message
    if evidence.choice is not None:
        yield from evidence.choice.caveats
        if not is_asked(evidence):
            yield from _shown(evidence, evidence.choice)
    if evidence.separation is not None and part_noun(evidence) == "cluster":
        yield from _touching(evidence.separation)
    if count := evidence.outlier_count:
        verb = "is an outlier" if count == 1 else "are outliers"
        yield f"{counted(count, 'row')} {verb}, far from the rest."


def _touching(separation: Separation) -> Iterator[str]:
    """Which pairs overlap, where only some do and they are few enough to name."""
    pairs, k = separation.touching, len(separation.clusters)
    if not 0 < len(pairs) < comb(k, 2):
        return
    if len(pairs) > _MOST_PAIRS_NAMED:
        yield f"Of the {comb(k, 2):,} pairs of clusters, {len(pairs):,} overlap."
    else:
        named = "; ".join(listed(map(as_text, pair)) for pair in pairs)
        yield f"These clusters overlap: {named}."


def _shown(evidence: Evidence, choice: Choice) -> Iterator[str]:
    """How the clusters shown relate to the groups found, unless they are those."""
    shown = counted(evidence.k, "cluster")
    if evidence.is_segmentation:
        yield f"What follows is a segmentation: the rows, cut into {evidence.k} convenient parts."
    elif evidence.hierarchy is not None and evidence.k > choice.k and not evidence.swept:
        yield f"The tree is cut into {shown}, since outliers have branches of their own."
    elif evidence.k != choice.k:
        yield f"The result shown has {shown}{', as asked' if evidence.k_asked else ''}."


def _quality(evidence: Evidence, parts: str) -> tuple[str, Tone]:
    """The silhouette is read in the light of the rest: alone, it can say the opposite."""
    if evidence.silhouette is None:
        return "", "poor"
    measured, (tone, words) = _measured(evidence.silhouette), _band(evidence.silhouette)
    choice = evidence.choice
    no_groups = (
        evidence.none_apart if choice is None else choice.found == 1 and not evidence.too_few
    )
    found = evidence.method == "choose_k" and not no_groups and not evidence.is_segmentation
    if evidence.only_peels:
        return f"The {measured} reflects a few stray rows, and says nothing about groups.", "poor"
    if evidence.distorted:
        return f"The {measured} is distorted by the outliers.", "fair"
    if no_groups and tone == "good":
        return f"The {parts} are compact ({measured}), but that does not make them groups.", "fair"
    touch = evidence.separation is not None and bool(evidence.separation.touching)
    if not no_groups and (found or evidence.all_supported) and tone != "good":
        dimensions = len(evidence.data.features)
        if dimensions >= _MANY_DIMENSIONS and evidence.silhouette.mean >= _LEAST_EXCUSED:
            return (
                f"The {parts} are spread out ({measured}), which is usual even for real groups in "
                f"{dimensions:,} dimensions."
            ), "fair" if touch else "good"
        if touch:
            return f"The {parts} lie close, with rows that could be in either ({measured}).", "fair"
        close = "close together" if tone == "fair" else "not compact"
        words = f"{'seem' if choice and choice.thin else 'are'} distinct, but {close}"
        tone = "good" if tone == "fair" else "fair"
    elif touch and tone == "good":
        words = "are reasonably compact"
    return f"The {parts} {words} ({measured}).", tone


def _measured(silhouette: AnySilhouette) -> str:
    estimated = "estimated " if isinstance(silhouette, SilhouetteEstimate) else ""
    return f"{estimated}mean silhouette {silhouette.mean:.2f}"


def _band(silhouette: AnySilhouette) -> tuple[Tone, str]:
    return next(band[1:] for band in _SILHOUETTE_BANDS if silhouette.mean >= band[0])


def _agreement(evidence: Evidence, agreement: Agreement, parts: str) -> str:
    classes = "the known classes" if evidence.truth_name == "truth" else repr(evidence.truth_name)
    rand, p, contrast = agreement.adjusted_rand, agreement.p_value, agreement.contrast
    match = next((words for least, words in _MATCHES if rand >= least), None)
    figures = f"adjusted Rand {rand:z.2f}, purity {agreement.purity:.1%}"
    if contrast is None:
        sentence = f"With one class or one cluster, there is nothing to compare with {classes}."
    elif match and p < _MAYBE_RELATED:
        sentence = f"The {parts} match {classes} {match} ({figures})."
    elif p < _MAYBE_RELATED:
        sentence = (
            f"The {parts} {'are' if p < _RELATED else 'may be'} related to {classes}"
            f"{_shares(evidence, agreement, contrast)} ({_p(p)}). They are not the same grouping "
            f"({figures})."
        )
    else:
        sentence = f"The {parts} show no sure relation to {classes} ({_p(p)}, {figures})."
    rows = agreement.n + agreement.unclassified
    if agreement.n < _FEW_ROWS_WITH_CLASS or agreement.n < 0.9 * rows:
        among = f" of {rows:,} that have a class" if agreement.unclassified else ""
        sentence += f" That rests on only {counted(agreement.n, 'row')}{among}."
    return sentence


def _shares(evidence: Evidence, agreement: Agreement, contrast: Contrast) -> str:
    """Nothing, where they would tell the class of a row or two."""
    ends = [contrast.low_cluster, contrast.high_cluster]
    holders = agreement.class_sizes[agreement.table.classes.tolist().index(contrast.name)]
    if min(holders, *agreement.by_cluster["size"].loc[ends]) < FEWEST_IN_CELL:
        return ""
    low, high = (f"{part_noun(evidence)} {as_text(label)}" for label in ends)
    return (
        f": {'' if evidence.data.weights is None else 'before weighting, '}the share of "
        f"{as_text(contrast.name)!r} runs from {percent(contrast.low)} in {low} to "
        f"{percent(contrast.high)} in {high}"
    )


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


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
    detail = "" if agreed else f"The answer depends on the reference: {each}."
    if evidence.silhouette is None:
        return Verdict(headline, detail, "", "", "poor" if agreed or not gap.clear else "fair")
    tone, words = _band(evidence.silhouette)
    quality = f"The clusters {words} ({_measured(evidence.silhouette)})."
    return Verdict(headline, detail, quality, "", tone if agreed else "fair")
