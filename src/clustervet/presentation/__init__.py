"""An analysis as a report, as picture files, or as a notebook cell. Nothing is judged here.

Analyses call these functions, so their classes are imported for typing only.
"""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from clustervet.atomic import replacing
from clustervet.compute.progress import track
from clustervet.errors import InputError
from clustervet.plots.export import FORMATS, render
from clustervet.presentation import closing, clusters, evidence, opening, pictures
from clustervet.presentation.scene import Scene, is_gap
from clustervet.render.blocks import Block, Page, Section
from clustervet.render.page import page_html, summary_html
from clustervet.validation import check_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from clustervet.analysis import Analysis, GapAnalysis


def write_report(
    analysis: Analysis | GapAnalysis,
    path: str | PathLike[str],
    *,
    command: str | None = None,
    source: str | None = None,
) -> None:
    """Write the report as one HTML file.

    `command` is the shell line that repeats the analysis; without it the report gives the Python
    call. `source` is the name of the table's file.
    """
    with replacing(path) as temporary:
        sections: list[Section]
        if is_gap(analysis):
            scene = Scene(analysis)
            sections = evidence.gap_sections(analysis, scene)
        else:
            offered = clusters.offered(analysis)
            scene = Scene(analysis, offered)
            sections = evidence.sections(analysis, offered, scene)
        page = Page(
            opening.opening(analysis, source),
            [s for s in sections if s.blocks] + closing.sections(analysis, scene, command),
            scene.rows_as_text(),
            closing.footer(),
        )
        temporary.write_text(page_html(page), encoding="utf-8", errors="replace")


def save_plots(
    analysis: Analysis | GapAnalysis, folder: str | PathLike[str], *, format: str = "png"
) -> list[Path]:
    """Save every plot of the analysis in `folder`, as "png" or "svg". Returns the files."""
    check_choice(format, "plot format", FORMATS)
    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {str(folder)!r}: {error.strerror}. Choose another place."
        ) from None
    plots = pictures.all_plots(analysis, Scene(analysis))
    paths = [Path(folder, f"{plot.name}.{format}") for plot in plots]
    for plot, path in track(zip(plots, paths, strict=True), "Drawing", len(plots)):
        with replacing(path) as temporary:
            temporary.write_bytes(render(plot.drawing, format)[0])
    return paths


def plot_analysis(analysis: Analysis | GapAnalysis, ax: Axes | None = None) -> Axes:
    """The clusters as a scatter plot, or their silhouettes where the rows are distributed."""
    return pictures.first_look(analysis, Scene(analysis))[0].drawing(ax=ax)


def notebook_html(analysis: Analysis | GapAnalysis) -> str:
    """The verdict with its main pictures. It starts none of the report's further computations."""
    scene = Scene(analysis)
    plots = pictures.first_look(analysis, scene)
    blocks: list[Block]
    if is_gap(analysis):
        blocks = [*scene.pictures([*pictures.gap_curves(analysis), *plots])]
    else:
        blocks = [*scene.pictures(plots), *clusters.cards(analysis)]
        blocks += scene.pictures(pictures.classes(analysis) or pictures.profiles(analysis))
    return summary_html(opening.opening(analysis, None), blocks)
