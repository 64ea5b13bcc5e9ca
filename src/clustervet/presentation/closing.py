"""What was done to the data, and how to do it again."""

from __future__ import annotations

from collections import defaultdict
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from clustervet.measures.catalogue import MEASURES
from clustervet.presentation import cells
from clustervet.presentation.scene import Scene, is_gap
from clustervet.render.blocks import Block, Bullets, Code, Section, Table, TableColumn, Text
from clustervet.wording import listed

if TYPE_CHECKING:
    from clustervet.analysis import Analysis, GapAnalysis

_METHODS = {
    "given": "came with the table",
    "choose_k": "are the groups found by the search for valleys",
    "kmeans": "were made by k-means",
    "pam": "were made by PAM (k-medoids)",
    "ward": "were made by Ward's method",
    "gmm": "were made by a Gaussian mixture",
    "hdbscan": "were made by HDBSCAN",
}


def sections(analysis: Analysis | GapAnalysis, scene: Scene, command: str | None) -> list[Section]:
    frame = analysis.data.to_frame()
    columns = [
        TableColumn("column", [str(name) for name in frame.index], "prose"),
        TableColumn("role", frame["role"].tolist()),
        TableColumn("treatment", frame["treatment"].tolist(), "prose"),
        TableColumn("missing", cells.numbers(frame["missing"].replace(0, np.nan)), "number"),
    ]
    done: list[Block] = [
        Bullets([*analysis.data.notes, _method(analysis), *_shortcuts(analysis, scene)]),
        Table(columns, folded=f"All {len(frame):,} columns" * (len(frame) > 20)),
    ]
    seed = f"The seed is {analysis.seed}. The same table and seed give the same result."
    repeat: list[Block] = [Code(command or _python_call(analysis)), Text(seed)]
    return [Section("What was done to the data", done), Section("To repeat this", repeat)]


def footer() -> str:
    return f"Made with clustervet {version('clustervet')}."


def _shortcuts(analysis: Analysis | GapAnalysis, scene: Scene) -> list[str]:
    """Where a sample stood in for all rows, and what was left out."""
    rows, lines = analysis.data.rows_used, []
    if analysis.data.distributed:
        lines.append("The rows stayed on the Dask workers, so none is drawn or listed.")
    elif len(scene.rows) < rows:
        lines.append(
            f"The scatter plots draw a random sample of {len(scene.rows):,} of the {rows:,} rows, "
            "with small clusters topped up so that they show."
        )
    if analysis.estimated:
        lines.append(f"Estimated from a sample of rows: {listed(map(_title, analysis.estimated))}.")
    if is_gap(analysis):
        return lines
    if analysis.gap is not None and analysis.gap_rows < rows:
        lines.append(f"The gap and elbow curves are of a sample of {analysis.gap_rows:,} rows.")
    by_reason = defaultdict(list)
    for name, reason in analysis.left_out.items():
        by_reason[reason].append(_title(name))
    return lines + [f"Left out {listed(names)}: {why}." for why, names in by_reason.items()]


def _title(name: str) -> str:
    return MEASURES[name].title if name in MEASURES else name.replace("choice", "the choice of k")


def _method(analysis: Analysis | GapAnalysis) -> str:
    if is_gap(analysis):
        gap = analysis.gap[analysis.deciding]
        return (
            f"The rows were clustered by k-means for k = 1 to {gap.k_max}. The {gap.reference} "
            f"reference decides k, by the rule {gap.rule}."
        )
    method = (
        "kmeans" if analysis.is_segmentation and analysis.method == "choose_k" else analysis.method
    )
    origin = _METHODS.get(method, f"were made by {method}")
    return f"The clusters {origin}. The silhouette's distance is {analysis.metric}."


def _python_call(analysis: Analysis | GapAnalysis) -> str:
    options = analysis.options | {"rng": analysis.seed}
    arguments = [f"{name}={_literal(value) or name}" for name, value in options.items()]
    if is_gap(analysis):
        start = "from clustervet.analysis import analyze_gap\n\nresult = analyze_gap"
    else:
        start = "import clustervet as cv\n\nresult = cv.analyze"
    return f"{start}({', '.join(['table', *arguments])})"


def _literal(value: object) -> str:
    """`value` as Python source, or nothing if it is data or a model: a name then stands for it."""
    if isinstance(value, np.generic):
        value = value.item()
    items = value if isinstance(value, list | tuple) and len(value) <= 100 else [value]
    return repr(value) if all(isinstance(item, str | int | float | None) for item in items) else ""
