"""What was done to the data, and how to do it again."""

from __future__ import annotations

from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from clustervet.presentation import cells
from clustervet.presentation.scene import Scene, is_gap
from clustervet.report.blocks import Block, Bullets, Code, Column, Section, Table, Text
from clustervet.tables.wording import listed

if TYPE_CHECKING:
    from clustervet.analysis import Analysis, GapAnalysis


def sections(analysis: Analysis | GapAnalysis, scene: Scene, command: str | None) -> list[Section]:
    frame = analysis.data.to_frame()
    columns = [
        Column("column", [str(name) for name in frame.index], "prose"),
        Column("role", frame["role"].tolist()),
        Column("treatment", frame["treatment"].tolist(), "prose"),
        Column("missing", cells.numbers(frame["missing"].replace(0, np.nan)), "number"),
    ]
    done: list[Block] = [
        Bullets([*analysis.data.notes, *_shortcuts(analysis, scene)]),
        Table(columns, folded=f"All {len(frame):,} columns" * (len(frame) > 20)),
    ]
    if analysis.seed is None:
        seed = "No whole number was given as the seed, so a new run may differ."
    else:
        seed = f"The seed is {analysis.seed}. The same table and seed give the same result."
    repeat = [Code(command or _python_call(analysis)), Text(seed)]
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
    if is_gap(analysis):
        return lines
    if analysis.estimated:
        lines.append(f"Estimated from a sample of rows: {listed(analysis.estimated)}.")
    if analysis.gap is not None and analysis.gap_rows < rows:
        lines.append(f"The gap and elbow curves are of a sample of {analysis.gap_rows:,} rows.")
    return lines + [f"Left out, {what}: {why}" for what, why in analysis.left_out.items()]


def _python_call(analysis: Analysis | GapAnalysis) -> str:
    options = dict(analysis.options) | ({} if analysis.seed is None else {"rng": analysis.seed})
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
