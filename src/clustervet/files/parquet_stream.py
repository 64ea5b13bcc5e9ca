"""Parquet files of any size, read and written again a batch of rows at a time."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from clustervet.atomic import replacing
from clustervet.compute.progress import track
from clustervet.errors import InputError
from clustervet.files.binary import reading_parquet, require_pyarrow
from clustervet.files.limits import check_columns
from clustervet.files.loaded import NoRows
from clustervet.files.output_columns import free_names
from clustervet.wording import listed

_CELLS_AT_ONCE = 2**21
# Each batch tries a dictionary for each column. For measurements, it should give up early.
_DICTIONARY_BYTES = 2**16


def is_parquet_file(file: str) -> bool:
    """By both ends, since text can start with the same four letters."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return False
    with open(file, "rb") as stream:
        return stream.read(4) == b"PAR1" and bool(stream.seek(-4, 2)) and stream.read() == b"PAR1"


def stream_parquet(
    files: Sequence[str], add: Callable[[pd.DataFrame], pd.DataFrame], output: Path | None
) -> None:
    """Call `add` on each batch, and write its rows as they are with the columns that it gives."""
    require_pyarrow()
    if output is None:
        for batch in _batches(files):
            add(batch.to_pandas(split_blocks=True))
        return
    import pyarrow
    import pyarrow.parquet

    batches = (_beside(batch, add(batch.to_pandas(split_blocks=True))) for batch in _batches(files))
    try:
        first = next(batches)
        with (
            replacing(output) as path,
            pyarrow.parquet.ParquetWriter(
                path, first.schema, dictionary_pagesize_limit=_DICTIONARY_BYTES
            ) as writer,
            ThreadPoolExecutor(1) as background,
        ):
            # Each batch is written while the next is worked on.
            written = background.submit(writer.write_batch, first)
            for batch in batches:
                written.result()
                written = background.submit(writer.write_batch, batch.cast(first.schema))
            written.result()
    except pyarrow.ArrowException as error:
        raise InputError(
            f"One Parquet file cannot hold these rows ({error}). Write CSV or xlsx."
        ) from None


def _beside(batch: Any, added: pd.DataFrame) -> Any:
    import pyarrow

    for name, own in zip(free_names(added.columns, batch.schema.names), added, strict=True):
        batch = batch.append_column(name, pyarrow.array(added[own]))
    return batch


def _batches(files: Sequence[str]) -> Iterator[Any]:
    import pyarrow.parquet

    first, rows = None, 0
    for name in files:
        with reading_parquet(name), pyarrow.parquet.ParquetFile(name, pre_buffer=False) as file:
            check_columns(file.metadata.num_columns)
            names = file.schema_arrow.names
            if names != (first := first or names):
                raise InputError(
                    f"{name} has other columns ({listed(names)}) than {files[0]} "
                    f"({listed(first)}). Give one file, or several with the same columns."
                )
            size = max(_CELLS_AT_ONCE // max(len(names), 16), 1000)
            yield from track(
                file.iter_batches(size), "Assigning", -(-file.metadata.num_rows // size)
            )
            rows += file.metadata.num_rows
    if not rows:
        raise NoRows
