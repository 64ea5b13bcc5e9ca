"""Parquet files of any size, read and written again a batch of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from clustervet.atomic import replacing
from clustervet.compute.progress import track
from clustervet.errors import InputError
from clustervet.files.binary import (
    as_frame,
    open_parquet,
    reading_parquet,
    require_pyarrow,
    with_keys,
)
from clustervet.files.limits import check_columns
from clustervet.files.loaded import NoRows
from clustervet.files.output_columns import free_names
from clustervet.files.parquet_parts import Part
from clustervet.wording import listed

_CELLS_AT_ONCE = 2**21
# Each batch tries a dictionary for each column. For measurements, it should give up early.
_DICTIONARY_BYTES = 2**16


def stream_parquet(
    files: Sequence[Part], add: Callable[[pd.DataFrame], pd.DataFrame], output: Path | None
) -> None:
    """Call `add` on each batch, and write its rows as they are with the columns that it gives."""
    require_pyarrow()
    if output is None:
        for batch in _batches(files):
            add(as_frame(batch, split_blocks=True))
        return
    import pyarrow
    import pyarrow.parquet

    batches = (_beside(batch, add(as_frame(batch, split_blocks=True))) for batch in _batches(files))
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


def _batches(files: Sequence[Part]) -> Iterator[Any]:
    first, rows = None, 0
    for name, keys in files:
        with reading_parquet(name), open_parquet(name) as file:
            check_columns(file.metadata.num_columns)
            names = file.schema_arrow.names
            if names != (first := first or names):
                raise InputError(
                    f"{name} has other columns ({listed(names)}) than {files[0].file} "
                    f"({listed(first)}). Give one file, or several with the same columns."
                )
            size = max(_CELLS_AT_ONCE // max(len(names), 16), 1000)
            batches = (with_keys(batch, keys) for batch in file.iter_batches(size))
            yield from track(batches, "Assigning", -(-file.metadata.num_rows // size))
            rows += file.metadata.num_rows
    if not rows:
        raise NoRows
