"""The verdict, its few key figures, and what to distrust."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clustervet.presentation.scene import is_gap
from clustervet.render.blocks import Opening, Reading
from clustervet.wording import counted, figure_text, short_name

if TYPE_CHECKING:
    from clustervet.analysis import Analysis, GapAnalysis


def opening(analysis: Analysis | GapAnalysis, source: str | None) -> Opening:
    data, verdict = analysis.data, analysis.verdict
    subject = [
        "Gap statistic" if is_gap(analysis) else "Cluster report",
        short_name(source or "", 80),
        f"{counted(data.rows_used, 'row')}, {counted(len(data.used), 'column')} used",
    ]
    return Opening(
        " · ".join(filter(None, subject)),
        verdict.headline,
        verdict.sentences[1:],
        verdict.tone,
        _gap_tiles(analysis) if is_gap(analysis) else _tiles(analysis),
        [(finding.message, finding.remedy) for finding in analysis.findings],
    )


def _tiles(analysis: Analysis) -> list[Reading]:
    tiles = [_count(analysis), *_silhouette(analysis)]
    if analysis.stability is not None:
        weakest = analysis.stability.by_cluster["jaccard"].min()
        value = "≈ " * ("stability" in analysis.estimated) + figure_text(weakest)
        tiles.append(Reading("Stability", value, "weakest cluster; good from 0.75"))
    if analysis.agreement is not None:
        value = figure_text(analysis.agreement.adjusted_rand)
        tiles.append(Reading("Match with classes", value, "adjusted Rand; 0 is chance"))
    return tiles


def _count(analysis: Analysis) -> Reading:
    if analysis.is_segmentation:
        return Reading("Segments", str(analysis.k), "convenient parts, not groups")
    if analysis.method == "given":
        origin = f"given in {short_name(analysis.labels_name or 'the labels', 40)}"
    else:
        origin = "as asked" if "k" in analysis.options else "found in the data"
    return Reading("Clusters", f"{analysis.k:,}", origin)


def _silhouette(analysis: Analysis | GapAnalysis) -> list[Reading]:
    if analysis.silhouette is None:
        return []
    estimated = hasattr(analysis.silhouette, "interval")
    value = "≈ " * estimated + figure_text(analysis.silhouette.mean)
    return [Reading("Silhouette", value, "clear above 0.5, weak under 0.25")]


def _gap_tiles(analysis: GapAnalysis) -> list[Reading]:
    tiles = [
        Reading(f"k, {name} reference", str(gap.k), f"gap {figure_text(gap.gap[gap.k - 1])}")
        if gap.k
        else Reading(f"k, {name} reference", "unclear", "the curve is still climbing")
        for name, gap in analysis.gap.items()
    ]
    return tiles + _silhouette(analysis)
