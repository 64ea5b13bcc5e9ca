"""What was done to the data, and how to do it again."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from clustervet.explain.evidence import Evidence, GapEvidence, Run
from clustervet.features.prepared import Prepared
from clustervet.presentation import cells
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import Bullets, Code, Section, Table, TableColumn, Text
from clustervet.selection.gap import Gap
from clustervet.wording import counted, listed

# Text as `repr` quotes it, perhaps cut short. After "=" it is the value of a keyword, and after
# "numbers, in" a column's unit.
_QUOTED = re.compile(r"""(=|numbers, in )?(?<!\w)((['"])(?:\\.|(?!\3).)*\3?)""")
_METHODS = {
    "given": "came with the table",
    "valleys": "are divided where the rows thin out",
    "bells": "are the likeliest mixture of bell-shaped groups",
    "vote": "are what k-means and graphs of neighbouring rows agree on",
    "kmeans": "were made by k-means",
    "pam": "were made by PAM (k-medoids)",
    "ward": "were made by Ward's method",
    **{name: f"were made by {name} linkage" for name in ("complete", "average", "single")},
    "best": "are the best of several ways to divide the rows",
    "gmm": "were made by a Gaussian mixture",
    "hdbscan": "were made by HDBSCAN",
}


def sections(run: Run, method: list[str], scene: Scene) -> list[Section]:
    told = str if scene.occasion.show_rows else _withholding_cells(run.data)
    title, done = "What was done to the data", Bullets([*map(told, _steps(run, scene)), *method])
    if not scene.occasion.report:
        return [Section(title, [done])]
    frame = run.data.to_frame()
    if run.data.embedding is not None:
        frame = frame[frame["role"] != "used"]
    columns = [
        TableColumn("column", frame.index.tolist(), "prose"),
        cells.names("role", frame["role"]),
        TableColumn("treatment", list(map(told, frame["treatment"])), "prose"),
        cells.amounts("missing", frame["missing"].replace(0, np.nan)),
    ]
    seed = f"The seed is {run.seed}. The same table and seed give the same result."
    table = [Table(columns, folded="Column by column")] if len(frame) else []
    repeat = Code(scene.occasion.command or _python_call(run))
    return [
        Section(title, [done, *table], gist="the columns used, and how each was treated"),
        Section("To repeat this", [repeat, Text(seed)], gist="the settings and the seed"),
    ]


def _withholding_cells(data: Prepared) -> Callable[[str], str]:
    """Ends a note where it first quotes anything but a column's name."""
    allowed = {repr(str(name)) for name in data.table.columns}

    def told(note: str) -> str:
        quotes = (found for found in _QUOTED.finditer(note) if not found[1])
        first = next((found for found in quotes if found[2] not in allowed), None)
        return note if first is None else f"{note[: first.start()]}… (cells not shown)"

    return told


def _steps(run: Run, scene: Scene) -> Iterator[str]:
    data, rows = run.data, counted(run.data.rows, "row")
    rows = rows if data.rows_used == data.rows else f"{data.rows_used:,} of {rows}"
    used = f"{counted(len(data.used), 'column')}: {listed(data.used, 20)}"
    yield f"Used {rows} and {used if data.embedding is None else data.embedding.what}."
    for reason, columns in _by_reason(data.skipped).items():
        yield f"Did not cluster on {listed(columns, 10)}: {reason}."
    yield from (note for note in data.notes if note not in scene.occasion.told)
    if data.distributed:
        yield "The rows stayed on the Dask workers, so none is drawn or listed."
    elif scene.has_dots and len(scene.rows) < data.rows_used:
        yield (
            f"The scatter plots draw a random sample of {len(scene.rows):,} of the "
            f"{data.rows_used:,} rows, with small clusters topped up so that they show."
        )
    if run.estimated:
        yield f"Estimated from a sample of rows: {listed(map(cells.title, run.estimated))}."


def method(evidence: Evidence, gap: Gap | None) -> list[str]:
    made_by = evidence.route or ("kmeans" if evidence.method == "choose_k" else evidence.method)
    origin = _METHODS.get(made_by, f"were made by {made_by}")
    lines = [f"The clusters {origin}. The silhouette uses the {evidence.metric} distance."]
    if gap is not None and gap.rows < evidence.data.rows_used:
        lines.append(f"The gap and elbow curves are of a sample of {gap.rows:,} rows.")
    for reason, names in _by_reason(evidence.left_out).items():
        lines.append(f"Not computed: {listed(map(cells.title, names), 10)} ({reason}).")
    return lines


def _by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for thing, reason in reasons.items():
        grouped[reason].append(thing)
    return grouped


def _python_call(run: Run) -> str:
    options = {**run.options, "rng": run.seed}
    arguments = [
        f"{name}={_literal(value, run.data.rows) or name}" for name, value in options.items()
    ]
    if isinstance(run, GapEvidence):
        start = "from clustervet.analysis import analyze_gap\n\nresult = analyze_gap"
    else:
        start = "import clustervet as cv\n\nresult = cv.analyze"
    return f"{start}({', '.join(['table', *arguments])})"


def _literal(value: object, rows: int) -> str:
    """`value` as Python source, or nothing if it is data or a model: a name then stands for it."""
    if isinstance(value, np.generic):
        value = value.item()
    items = value if isinstance(value, list | tuple) and rows != len(value) <= 100 else [value]
    return repr(value) if all(isinstance(item, str | int | float | None) for item in items) else ""
