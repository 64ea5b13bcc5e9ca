"""One run of a command: read, analyse, save, show."""

import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from clustervet.cli import dask_cluster
from clustervet.cli.destinations import check_destinations
from clustervet.cli.interrupts import ended_by_ctrl_c
from clustervet.cli.options import Options
from clustervet.cli.waiting import compilation_note, progress_bars
from clustervet.compute.parallel import use_workers
from clustervet.errors import InputError
from clustervet.files.loaded import Loaded, NoRows, stacked
from clustervet.files.output_columns import OUTPUT_COLUMNS
from clustervet.files.read import load
from clustervet.files.write import check_fits, write_table
from clustervet.presentation.occasion import Occasion
from clustervet.render.terminal import show, tell
from clustervet.wording import counted, listed

_NAMES_ROW = re.compile(r"\b[Rr]ows? \d")
_COLUMN_LISTS = ("columns", "ignore", "categorical", "log", "labels")


def run(name: str, files: Sequence[str], options: Options, own: dict[str, Any], line: str) -> None:
    files = _expanded(files)
    check_destinations(files, options)
    streamed = name == "score" and options.scheduler is not None
    loaded = None
    with ExitStack() as stack:
        stack.enter_context(_threads(options.threads))
        with progress_bars() as working_on:
            if streamed:
                dask_cluster.check_streamable(files, options)
            else:
                with working_on("Reading"):
                    loaded = _load(files, options)
            stack.enter_context(dask_cluster.connected(options))
            table = loaded.table if loaded else dask_cluster.read_parquet(files)
            with compilation_note(), working_on("Analysing"):
                result = _analyse(name, table, options.analysing() | own)
                reading = table.attrs["notes"] if loaded else []
                shown = (
                    result.to_dict() if options.json else result.describe(Occasion(told=reading))
                )
            with compilation_note(), working_on("Saving"), ended_by_ctrl_c(at_once=False):
                saving = _save(result, loaded, options, line, Path(files[0]).name)
    if options.scheduler and not streamed:
        reading = [*reading, "The table was read on this machine; the cluster shared the work."]
    for note in reading:
        tell(f"Note: {note}", style="yellow")
    if options.json:
        print(json.dumps(shown, allow_nan=False, indent=2))
    else:
        show(shown)
    for note in saving:
        tell(note)


def _expanded(files: Sequence[str]) -> list[str]:
    """Windows shells leave patterns as they are, and a Parquet table is often a folder."""
    if not files:
        raise InputError("Name the file to read, before any option that takes several columns.")
    expanded: list[str] = []
    for file in files:
        pattern = os.path.join(glob.escape(file), "*.parquet") if os.path.isdir(file) else file
        expanded += [file] if os.path.isfile(file) else sorted(glob.glob(pattern)) or [file]
    return expanded


@contextmanager
def _threads(count: int | None) -> Iterator[None]:
    with ExitStack() as stack:
        if count is not None:
            stack.enter_context(use_workers(count))
            stack.enter_context(threadpool_limits(count))
        yield


def _load(files: Sequence[str], options: Options) -> Loaded:
    parts: list[Loaded] = []
    for file in files:
        try:
            parts.append(part := load(file, **options.reading()))
        except NoRows:
            continue
        except InputError as error:
            unnamed = len(files) > 1 and file not in str(error)
            raise (InputError(f"{file}: {error}") if unnamed else error) from None
        if len(files) > 1:
            notes = part.table.attrs["notes"]
            notes[:] = [f"{file}: {note}" if _NAMES_ROW.search(note) else note for note in notes]
        if part.names != parts[0].names:
            raise InputError(
                f"{file} has other columns ({listed(part.names)}) than {files[0]} "
                f"({listed(parts[0].names)}). Give one file, or several with the same columns."
            )
    if not parts:
        raise NoRows
    loaded = parts[0] if len(parts) == 1 else stacked(parts).noting(f"Read {len(parts)} files.")
    if options.output:
        check_fits(options.output, loaded, len(OUTPUT_COLUMNS))
    return loaded


def _analyse(name: str, table: Any, keywords: dict[str, Any]) -> Any:
    from clustervet.analysis import analyze, analyze_gap

    for key in _COLUMN_LISTS:
        if keywords.get(key):
            keywords[key] = [part for typed in keywords[key] for part in _split(typed, table)]
    return analyze_gap(table, **keywords) if name == "gap" else analyze(table, **keywords)


def _split(typed: str, table: Any) -> list[str]:
    """ "age,height" is two columns, unless a column has that name."""
    names = {str(name).casefold() for name in table.columns}
    return [typed] if typed.strip().casefold() in names else [*filter(None, typed.split(","))]


def _save(
    result: Any, loaded: Loaded | None, options: Options, line: str, source: str
) -> list[str]:
    notes = []
    if options.output:
        if loaded is None:
            dask_cluster.write_parquet(result.to_frame(with_table=True), options.output)
        else:
            profiles = getattr(result, "profiles", None)
            sheets = {"profiles": profiles.to_frame()} if profiles else {}
            notes += write_table(options.output, loaded, result.to_frame(), sheets)
        if "silhouette" in result.estimated:
            notes.append("Only the sampled rows have a silhouette. --exact gives every row one.")
        notes.append(f"Wrote {counted(result.data.rows, 'row')} to {options.output}")
    if options.report or options.plots:
        from clustervet import presentation

        if options.report:
            presentation.write_report(
                result, options.report, command=line, source=source, show_rows=options.show_rows
            )
            notes.append(f"Wrote the report to {options.report}")
        if options.plots:
            saved = presentation.save_plots(result, options.plots, format=options.plot_format)
            notes.append(f"Wrote {counted(len(saved), 'plot')} to {options.plots}")
    return notes
