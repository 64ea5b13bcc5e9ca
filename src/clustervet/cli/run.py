"""One run of a command: read, analyse, save, show."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clustervet.cli import dask_cluster
from clustervet.cli.destinations import check_destinations
from clustervet.cli.inputs import expanded_files, limited_threads, load_files
from clustervet.cli.interrupts import ended_by_ctrl_c
from clustervet.cli.options import Options
from clustervet.cli.waiting import compilation_note, progress_bars
from clustervet.files.loaded import Loaded
from clustervet.files.output_columns import OUTLIER_COLUMN, OUTPUT_COLUMNS
from clustervet.files.spelling import fold
from clustervet.presentation.occasion import Occasion
from clustervet.render.terminal import show, tell
from clustervet.validation import is_dask
from clustervet.wording import counted

if TYPE_CHECKING:
    from clustervet.analysis import Analysis, GapAnalysis

_COLUMN_LISTS = ("columns", "ignore", "describe", "categorical", "log", "labels")


def run(name: str, files: Sequence[str], options: Options, own: dict[str, Any], line: str) -> None:
    files = expanded_files(files)
    check_destinations(files, options)
    streamed = name == "score" and options.scheduler is not None
    loaded, joined = None, list[str]()
    with ExitStack() as stack:
        stack.enter_context(limited_threads(options.threads))
        with progress_bars() as working_on, compilation_note():
            if streamed:
                dask_cluster.check_streamable(files, options)
            else:
                with working_on("Reading"):
                    loaded, joined = load_files(files, options, (*OUTPUT_COLUMNS, OUTLIER_COLUMN))
            stack.enter_context(dask_cluster.connected(options))
            table = loaded.table if loaded else dask_cluster.read_parquet(files)
            with working_on("Analysing"):
                result = _analyse(name, table, options.analysing() | own, joined, loaded)
                reading = table.attrs["notes"] if loaded else []
                shown = (
                    result.to_dict() if options.json else result.describe(Occasion(told=reading))
                )
            with working_on("Saving"), ended_by_ctrl_c(at_once=False):
                saving = _save(result, loaded, options, line, Path(files[0]).name)
    if options.scheduler and not streamed:
        reading = [*reading, "The table was read on this machine; the cluster shared the work."]
    for note in reading:
        tell(f"Note: {note}", style="yellow")
    show(shown)
    for note in saving:
        tell(note)


def _analyse(
    name: str, table: Any, keywords: dict[str, Any], annotations: list[str], loaded: Loaded | None
) -> "Analysis | GapAnalysis":
    from clustervet.analysis import analyze, analyze_gap
    from clustervet.features.columns import find_columns

    for key in _COLUMN_LISTS:
        if keywords.get(key):
            keywords[key] = [part for typed in keywords[key] for part in _split(typed, table)]
    table = _with_index_levels(
        table, [keywords.get("truth"), keywords["weights"], *keywords.get("labels", [])]
    )
    if loaded and loaded.matrix is not None:
        table = loaded.with_matrix(table)
    elif annotations:
        keys = "columns", "describe", "categorical", "log"
        asked = [find_columns(table, keywords[key]) for key in keys]
        idle = [name for name in annotations if not any(name in named for named in asked)]
        keywords["ignore"] = [*(keywords["ignore"] or []), *idle]
    return analyze_gap(table, **keywords) if name == "gap" else analyze(table, **keywords)


def _with_index_levels(table: Any, wanted: list[str | None]) -> Any:
    """pandas saves labels in the index as readily as in a column."""
    names = {fold(name) for name in wanted if name} - {fold(str(name)) for name in table.columns}
    if is_dask(table):
        return table.reset_index() if fold(str(table.index.name)) in names else table
    levels = [level for level in table.index.names if fold(str(level)) in names]
    return table.reset_index(levels) if levels else table


def _split(typed: str, table: Any) -> list[str]:
    """ "age,height" is two columns, unless a column has that name."""
    names = {str(name).casefold() for name in table.columns}
    return [typed] if typed.strip().casefold() in names else [*filter(None, typed.split(","))]


def _save(
    result: "Analysis | GapAnalysis",
    loaded: Loaded | None,
    options: Options,
    line: str,
    source: str,
) -> list[str]:
    notes = []
    if options.output:
        if loaded is None:
            dask_cluster.write_parquet(result.to_frame(with_table=True), options.output)
        else:
            notes += result.write_rows(options.output, loaded, source)
        notes += result.notes_on_rows()
        notes.append(f"Wrote {counted(result.data.rows, 'row')} to {options.output}")
    if options.save:
        result.model.save(options.save)
        notes.append(" ".join([f"Saved the model to {options.save}.", *result.model.notes]))
    if options.report or options.plots:
        from clustervet import presentation

        if options.report:
            presentation.write_report(
                result, options.report, command=line, source=source, show_rows=options.show_rows
            )
            notes.append(f"Wrote the report to {options.report}")
        if options.plots:
            saved = presentation.save_plots(
                result, options.plots, format=options.plot_format, show_rows=options.show_rows
            )
            notes.append(f"Wrote {counted(len(saved), 'plot')} to {options.plots}")
    return notes
