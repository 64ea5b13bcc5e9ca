"""The one description of a result, as blocks, and the files made from it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Protocol

from clustervet.atomic import replacing
from clustervet.compute.progress import track
from clustervet.errors import InputError
from clustervet.explain.evidence import Candidate, Evidence, GapEvidence
from clustervet.explain.verdict import Verdict
from clustervet.finding import Finding
from clustervet.presentation import closing, clusters, gap_curves, opening, segments, support
from clustervet.presentation.occasion import Occasion
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import Description, Picture
from clustervet.selection.gap import Gap
from clustervet.validation import check_choice


class Describable(Protocol):
    def describe(self, occasion: Occasion) -> Description: ...


def describe(
    evidence: Evidence,
    verdict: Verdict,
    findings: Sequence[Finding],
    candidates: list[Candidate],
    gap: Gap | None,
    occasion: Occasion,
) -> Description:
    several = occasion.switch or evidence.method == "given"
    offered = clusters.offered(evidence, candidates) if several else [evidence.shown]
    scene = Scene(evidence, offered, occasion)
    sections = [
        support.ranking(evidence),
        clusters.section(evidence, offered, scene),
        segments.section(evidence),
        support.quality(evidence),
        support.how_many(evidence, candidates, gap, scene),
        *closing.sections(evidence, closing.method(evidence, gap), scene),
    ]
    top = opening.opening(evidence, verdict, findings, occasion)
    return Description(top, [s for s in sections if s.blocks], scene.held_columns)


def describe_gap(evidence: GapEvidence, verdict: Verdict, occasion: Occasion) -> Description:
    scene = Scene(evidence, [evidence.shown], occasion)
    sections = [
        *gap_curves.sections(evidence, scene),
        *closing.sections(evidence, [gap_curves.method(evidence)], scene),
    ]
    top = opening.opening(evidence, verdict, evidence.data.cautions, occasion)
    return Description(top, sections, scene.held_columns)


def write_report(
    result: Describable,
    path: str | PathLike[str],
    *,
    command: str | None = None,
    source: str | None = None,
    show_rows: bool = False,
) -> None:
    """Write the report as one HTML file. The keywords are those of `Occasion`."""
    from clustervet.render.page import page_html

    occasion = Occasion(report=True, show_rows=show_rows, command=command, source=source)
    with replacing(path) as temporary:
        page = page_html(result.describe(occasion))
        temporary.write_text(page, encoding="utf-8", errors="replace")


def notebook_html(result: Describable) -> str:
    from clustervet.render.page import summary_html

    return summary_html(result.describe(Occasion()))


def save_plots(
    analysis: Describable,
    folder: str | PathLike[str],
    *,
    format: str = "png",
    show_rows: bool = False,
) -> list[Path]:
    """Save every plot of the analysis in `folder`, as "png" or "svg". Returns the files.

    With `show_rows`, the dendrogram and the heat map name their rows.
    """
    from clustervet.plots.export import FORMATS, render

    check_choice(format, "plot format", FORMATS)
    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {str(folder)!r}: {error.strerror}. Choose another place."
        ) from None
    sections = analysis.describe(Occasion(report=True, show_rows=show_rows)).sections
    blocks = (block for section in sections for block in section.shown())
    plots = {folder / f"{b.name}.{format}": b.drawing for b in blocks if isinstance(b, Picture)}
    for path, drawing in track(plots.items(), "Drawing", len(plots)):
        with replacing(path) as temporary:
            temporary.write_bytes(render(drawing, format)[0])
    return list(plots)
