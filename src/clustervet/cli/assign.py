"""One run of `assign`: place the rows of some files, write them, and say whether they drifted."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from clustervet.cli import dask_cluster
from clustervet.cli.destinations import check_destinations
from clustervet.cli.inputs import expanded_files, limited_threads, load_files
from clustervet.cli.interrupts import ended_by_ctrl_c
from clustervet.cli.options import TableOptions
from clustervet.cli.waiting import compilation_note, progress_bars
from clustervet.files.output_columns import ASSIGNED_COLUMNS
from clustervet.files.parquet_parts import Part, is_parquet_file, parts_of
from clustervet.files.parquet_stream import stream_parquet
from clustervet.files.write import output_format, write_table
from clustervet.model.census import NewRows
from clustervet.model.drift import Drift
from clustervet.model.model import Model, load_model
from clustervet.presentation.assigned import describe_drift
from clustervet.render.terminal import show, tell
from clustervet.wording import counted


def run_assign(model_file: str, files: Sequence[str], options: TableOptions) -> None:
    files, output = expanded_files(files), options.output
    check_destinations([model_file, *files], options)
    if options.scheduler is not None:
        dask_cluster.check_streamable(files, options)
    notes: list[str] = []
    with limited_threads(options.threads), progress_bars() as working_on, compilation_note():
        model = load_model(model_file)
        with dask_cluster.connected(options), ended_by_ctrl_c(at_once=output is None):
            if options.scheduler is not None:
                assigned = model.assign(dask_cluster.read_parquet(files))
                drift = assigned.drift
                if output:
                    dask_cluster.write_parquet(assigned.to_frame(with_table=True), output)
            elif parts := _streamable(files, options):
                drift = _streamed(model, parts, output)
            else:
                with working_on("Reading"):
                    loaded, _ = load_files(files, options, ASSIGNED_COLUMNS)
                assigned = model.assign(loaded.with_matrix(loaded.table))
                drift, notes = assigned.drift, list(loaded.table.attrs["notes"])
                notes += write_table(output, loaded, assigned.to_frame()) if output else []
    for note in notes:
        tell(f"Note: {note}", style="yellow")
    show(drift.summary() if options.json else describe_drift(drift))
    if output:
        tell(f"Wrote {counted(drift.rows, 'row')} to {output}")


def _streamable(files: Sequence[str], options: TableOptions) -> list[Part]:
    """The files, if they can go from Parquet to Parquet a batch at a time."""
    parts = [part for file in files for part in parts_of(file)]
    other = options.output and output_format(options.output) != ".parquet"
    whole = other or options.transpose or options.annotations
    return parts if not whole and all(is_parquet_file(part.file) for part in parts) else []


def _streamed(model: Model, files: Sequence[Part], output: Path | None) -> Drift:
    total: NewRows | None = None

    def add(rows: pd.DataFrame) -> pd.DataFrame:
        nonlocal total
        block = model.assign_block(rows)
        total = block.summary if total is None else total + block.summary
        return block.added

    stream_parquet(files, add, output)
    assert total is not None
    return model.drift(total)
