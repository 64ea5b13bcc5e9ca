"""Formats that carry their own types: Parquet and NumPy's .npy."""

import decimal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.files.limits import check_columns, check_shape
from clustervet.files.loaded import Loaded, load_frame
from clustervet.files.source import Source


def require_pyarrow() -> None:
    if find_spec("pyarrow") is None:
        raise InputError("Parquet needs pyarrow. Install it with: python -m pip install pyarrow")


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError) as error:
        if isinstance(error, MemoryError):
            raise
        raise InputError(
            f"{name} is a damaged Parquet file ({error}). Write or download it again."
        ) from None


def open_parquet(file: object) -> Any:
    import pyarrow.parquet

    # Spark's timestamps reach the year 9999, and nanoseconds would wrap round in 2262.
    return pyarrow.parquet.ParquetFile(file, pre_buffer=False, coerce_int96_timestamp_unit="us")


def with_keys(rows: Any, keys: Mapping[str, Any]) -> Any:
    """An Arrow table or batch, with a column for each key of its folder that it lacks."""
    import pyarrow

    for name, value in keys.items():
        if name not in rows.schema.names:
            rows = rows.append_column(name, pyarrow.repeat(value, rows.num_rows))
    return rows


def as_frame(rows: Any, **options: bool) -> pd.DataFrame:
    """Python's times have no nanoseconds, so those stay Arrow's."""
    import pyarrow

    fine = pyarrow.time64("ns")
    return rows.to_pandas(types_mapper={fine: pd.ArrowDtype(fine)}.get, **options)


def load_parquet(source: Source, keys: Mapping[str, Any]) -> Loaded:
    require_pyarrow()
    import pyarrow

    with reading_parquet(source.name):
        with source.open() as stream:
            file = open_parquet(source.plain_path or stream)
            check_shape(source.name, file.metadata.num_rows, file.metadata.num_columns)
            arrow = with_keys(file.read(), keys)
        frame = as_frame(arrow)
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        # No column holds it: pandas only noted where this part began.
        frame.index = pd.RangeIndex(len(frame))
    # NumPy has no missing integers and no decimals; output keeps both as they were.
    saved = frame.copy(deep=False)
    for position, (name, column) in enumerate(frame.items()):
        stored = arrow.column(name) if arrow.column_names.count(name) == 1 else None
        if stored is not None and pyarrow.types.is_integer(stored.type) and stored.null_count:
            saved.isetitem(position, pd.arrays.ArrowExtensionArray(stored))
        elif column.dtype == object and isinstance(_first(column), decimal.Decimal):
            frame.isetitem(position, column.astype(np.float64))
    # Arrow's allocator would keep twice the table's size for itself.
    arrow = stored = None
    file.close()
    pyarrow.default_memory_pool().release_unused()
    return load_frame(frame, saved)


def _first(column: pd.Series) -> object:
    return next(iter(column.dropna()), None)


def load_npy(source: Source) -> Loaded:
    try:
        with source.open() as stream:
            # Mapped, a file too short for the shape that it claims costs no memory.
            path = source.plain_path
            array = np.load(path or stream, mmap_mode="r" if path else None, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{source.name} cannot be read as an array of numbers ({error}). "
            "Save a numeric array with numpy.save."
        ) from None
    if array.ndim not in ((1,) if array.dtype.names else (1, 2)):
        raise InputError(f"{source.name} has shape {array.shape}. Reshape it to rows by columns.")
    check_columns(array.shape[1] if array.ndim == 2 else len(array.dtype.names or ()))
    frame = pd.DataFrame(np.array(array, dtype=array.dtype.newbyteorder("=")), copy=False)
    if not array.dtype.names:
        frame.columns = [f"V{column + 1}" for column in range(frame.shape[1])]
    return load_frame(frame)
