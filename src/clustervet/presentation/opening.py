"""The verdict, its few key figures, and what to distrust."""

from collections.abc import Iterator, Sequence

from clustervet.explain.evidence import Evidence, GapEvidence
from clustervet.explain.headline import part_noun, why_so_many
from clustervet.explain.verdict import Verdict
from clustervet.finding import Finding
from clustervet.marks import CLEAR_SILHOUETTE, STABLE_JACCARD, WEAK_SILHOUETTE
from clustervet.presentation import cells
from clustervet.presentation.occasion import Occasion
from clustervet.render.blocks import Opening, Reading
from clustervet.wording import counted, figure_text, listed, short_name

_CHECKS = ("choice", "silhouette", "separation", "stability", "profiles", "outliers")
_DISCLOSURES = {
    False: "This page holds summaries and row numbers, and no row's name or cells.",
    True: "This page holds rows' names and cells. Take care whom you send it to.",
}


def opening(
    run: Evidence | GapEvidence, verdict: Verdict, findings: Sequence[Finding], occasion: Occasion
) -> Opening:
    embedding, columns = run.data.embedding, counted(len(run.data.used), "column")
    used = f"{columns} used" if embedding is None else embedding.what
    subject = [
        "Gap statistic" if isinstance(run, GapEvidence) else "Cluster report",
        short_name(occasion.source or "", 80),
        f"{counted(run.data.rows_used, 'row')}, {used}",
    ]
    return Opening(
        " · ".join(filter(None, subject)),
        verdict.headline,
        verdict.sentences[1:],
        verdict.tone,
        list(_tiles(run)),
        [(finding.message, finding.remedy) for finding in findings],
        _assurance(run),
        _DISCLOSURES[occasion.show_rows] if occasion.report else "",
    )


def _assurance(run: Evidence | GapEvidence) -> str:
    """What can be said when there is no finding."""
    if isinstance(run, GapEvidence):
        return "The columns raised no warning. The gap statistic does not check the clusters."
    skipped = [cells.title(name) for name in _CHECKS if name in run.left_out]
    if run.separation is not None and run.separation.tested.sum() < run.k * (run.k - 1):
        skipped.append("the borders of the smallest clusters")
    if skipped:
        return f"The checks that ran found nothing. Not checked: {listed(skipped)}."
    return "None of the checks raised a warning."


def _tiles(run: Evidence | GapEvidence) -> Iterator[Reading]:
    def value(name: str, figure: float) -> str:
        return f"≈ {figure_text(figure)}" if name in run.estimated else figure_text(figure)

    yield from _gap_counts(run) if isinstance(run, GapEvidence) else [_count(run)]
    if run.silhouette is not None:
        marks = f"how far apart: clear above {CLEAR_SILHOUETTE}, weak under {WEAK_SILHOUETTE}"
        yield Reading("Silhouette", value("silhouette", run.silhouette.mean), marks)
    if isinstance(run, Evidence) and run.stability is not None:
        weakest = value("stability", run.stability.jaccard.min())
        yield Reading("Stability", weakest, f"of the least stable; good from {STABLE_JACCARD}")
    if run.shown.agreement is not None:
        match = figure_text(run.shown.agreement.adjusted_rand)
        yield Reading("Match with classes", match, "adjusted Rand: 0 is chance, 1 is exact")


def _count(evidence: Evidence) -> Reading:
    if evidence.method == "given":
        origin = f"given in {short_name(evidence.labels_name or 'the labels', 40)}"
    else:
        origin = why_so_many(evidence)
    return Reading(f"{part_noun(evidence).capitalize()}s", f"{evidence.k:,}", origin)


def _gap_counts(evidence: GapEvidence) -> list[Reading]:
    return [
        Reading(f"k, {name} reference", str(gap.k), f"gap {figure_text(gap.gap[gap.k - 1])}")
        if gap.k
        else Reading(f"k, {name} reference", "unclear", "the curve is still climbing")
        for name, gap in evidence.gap.items()
    ]
