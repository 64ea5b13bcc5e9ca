"""Tables and the names of their columns."""

import os
import sys
from collections.abc import Hashable, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from clustervet.compute.blocks import frame_of_array
from clustervet.errors import InputError, unknown_name
from clustervet.files.binary import as_frame
from clustervet.files.spelling import fold
from clustervet.types import Array, ColumnNames, RowFrame, TableLike
from clustervet.validation import (
    as_annotated,
    as_dense,
    column_names,
    is_dask,
    is_dask_frame,
    is_string_view,
    without_views,
)
from clustervet.wording import listed


@runtime_checkable
class _HoldsArray(Protocol):
    def __array__(self) -> Array: ...


def as_table(table: TableLike) -> RowFrame:
    """`table` as a pandas or Dask DataFrame. The columns of an array are V1, V2, …"""
    if isinstance(table, str | bytes | os.PathLike):
        raise InputError("The table is a file name. Read it first: clustervet.read_table(path).")
    frame = _as_dask_frame(table) if is_dask(table) else _as_frame(table)
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        raise InputError(
            f"Several columns are named {names[names.duplicated()][0]!r}. Rename all but one."
        )
    return frame


def _as_dask_frame(table: Any) -> RowFrame:
    if is_dask_frame(table):
        return table if table.ndim == 2 else table.to_frame()
    rows = table[:, None] if table.ndim == 1 else table
    return frame_of_array(rows, _numbered(rows.shape[1]))


def _as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        # Later changes to the caller's table must not reach ours. pandas 3 copies only then.
        frame = table.set_axis(table.columns, axis=1)
        for place in np.flatnonzero(list(map(is_string_view, frame.dtypes))):
            frame.isetitem(place, without_views(frame.iloc[:, place].array))
        return frame
    if _is_of(table, "polars", "DataFrame", "LazyFrame"):
        return _from_polars(table.lazy().collect())
    if annotated := as_annotated(table):
        X = as_dense(annotated.matrix("X"))
        names = _numbered(X.shape[1]) if annotated.names is None else annotated.names
        return pd.concat([pd.DataFrame(X, annotated.obs.index, names), annotated.obs], axis=1)
    if _is_of(table, "polars", "Series"):
        return _from_polars(table.to_frame(table.name or "V1"))
    if _is_of(table, "pyarrow", "Table", "RecordBatch"):
        return as_frame(table)
    if isinstance(table, _HoldsArray) and not isinstance(table, Mapping | pd.Series | np.ndarray):
        table = np.asarray(table)
    try:
        frame = pd.DataFrame(table, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The table must be a DataFrame, or rows of equal length ({error})."
        ) from None
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = _numbered(frame.shape[1])
    return frame


def _is_of(value: object, package: str, *classes: str) -> bool:
    """`isinstance` for an optional package, which is loaded if it made the value."""
    module = sys.modules.get(package)
    return module is not None and isinstance(value, tuple(vars(module)[name] for name in classes))


def _from_polars(table: Any) -> pd.DataFrame:
    """Column by column, since Polars' own `to_pandas` needs pyarrow."""
    columns = {}
    for column in table.get_columns():
        values = column.to_list() if _is_of(column.dtype, "polars", "Struct") else column.to_numpy()
        if _is_of(column.dtype, "polars", "Array"):
            values = np.fromiter(values, object, len(values))
        if _is_of(column.dtype, "polars", "Enum"):
            values = pd.Categorical(values, column.dtype.categories.to_list(), ordered=True)
        columns[column.name] = values
    return pd.DataFrame(columns, copy=False)


def names_its_columns(table: TableLike) -> bool:
    """Whether `as_table` takes its names from the table, as it does not from an array."""
    return list(as_table(table).columns[:1]) != ["V1"] or column_names(table) is not None


def _numbered(count: int) -> list[str]:
    return [f"V{number}" for number in range(1, count + 1)]


def find_column(table: RowFrame, name: Hashable, *, last: bool = True) -> Hashable:
    """The column that `name` means, whatever its case and spaces. `last` is the last column.

    >>> find_column(pd.DataFrame(columns=["Age ", "Class"]), "age")
    'Age '
    """
    if isinstance(name, str) and name in table.columns and table.columns.nlevels == 1:
        return name
    known: list[Hashable] = list(table.columns)
    for key in (str, lambda text: fold(str(text)), lambda text: "".join(fold(str(text)).split())):
        found = [column for column in known if key(column) == key(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{name!r} could be the column {found[0]!r} or {found[1]!r}. Type it exactly."
            )
    if last and fold(str(name)) == "last" and known:
        return known[-1]
    raise unknown_name("column", name, known)


def find_columns(table: RowFrame, names: ColumnNames) -> list[Hashable]:
    """The columns meant by one name, several, or None. Q1:Q25 is a range, and Q* a pattern."""
    if names is None:
        return []
    several = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return list(dict.fromkeys(column for name in several for column in _meant(table, name)))


def _meant(table: RowFrame, name: Hashable) -> list[Hashable]:
    """A column's own name wins over what else its signs may mean."""
    try:
        return [find_column(table, name)]
    except InputError:
        if not is_selector(name):
            raise
    text = str(name)
    known: list[Hashable] = list(table.columns)
    if "*" in text or "?" in text:
        # Names often hold brackets, so these stand for themselves.
        pattern = fold(text).replace("[", "[[]")
        if found := [column for column in known if fnmatchcase(fold(str(column)), pattern)]:
            return found
        if ":" not in text:
            raise InputError(f"No column matches {text!r}. They are {listed(known, 20)}.")
    cuts = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == ":"]
    spelled = {fold(str(column)) for column in known}
    first, last = max(cuts, key=lambda ends: sum(fold(end) in spelled for end in ends))
    start = known.index(find_column(table, first)) if first else 0
    end = known.index(find_column(table, last)) if last else len(known) - 1
    return known[min(start, end) : max(start, end) + 1]


def is_selector(name: Hashable) -> bool:
    return isinstance(name, str) and any(sign in name for sign in "*?:")
