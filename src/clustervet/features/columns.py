"""Tables and the names of their columns."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from clustervet.errors import InputError, unknown_name
from clustervet.files.spelling import fold
from clustervet.types import TableLike
from clustervet.validation import column_names, is_dask, is_sparse


def as_table(table: Any) -> Any:
    """`table` as a pandas or Dask DataFrame. The columns of an array are V1, V2, …"""
    if isinstance(table, str | bytes) or hasattr(table, "__fspath__"):
        raise InputError("The table is a file name. Read it first: clustervet.read_table(path).")
    frame = _as_dask_frame(table) if is_dask(table) else _as_frame(table)
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        raise InputError(
            f"Several columns are named {names[names.duplicated()][0]!r}. Rename all but one."
        )
    return frame


def _as_dask_frame(table: Any) -> Any:
    if hasattr(table, "divisions"):
        return table if table.ndim == 2 else table.to_frame()
    import dask.dataframe

    rows = table[:, None] if table.ndim == 1 else table
    return dask.dataframe.from_dask_array(rows, columns=_numbered(rows.shape[1]))


def _as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        # Shares the cells until the caller changes theirs, which must not change our results.
        return table.copy(deep=False)
    if type(table).__module__.startswith("polars") and hasattr(table, "lazy"):
        return _from_polars(table.lazy().collect())
    if is_sparse(table):
        table = table.toarray()
    elif hasattr(table, "to_pandas") and hasattr(table, "column_names"):
        return table.to_pandas()
    elif not isinstance(table, Mapping | pd.Series | np.ndarray) and hasattr(table, "__array__"):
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


def _from_polars(table: Any) -> pd.DataFrame:
    """Column by column, since Polars' own `to_pandas` needs pyarrow."""
    columns = {}
    for column in table.get_columns():
        values = column.to_list() if column.dtype.is_nested() else column.to_numpy()
        if hasattr(column.dtype, "categories") and str(column.dtype).startswith("Enum"):
            values = pd.Categorical(values, column.dtype.categories.to_list(), ordered=True)
        columns[column.name] = values
    return pd.DataFrame(columns, copy=False)


def names_its_columns(table: TableLike) -> bool:
    """Whether `as_table` takes its names from the table, as it does not from an array."""
    return list(as_table(table).columns[:1]) != ["V1"] or column_names(table) is not None


def _numbered(count: int) -> list[str]:
    return [f"V{number}" for number in range(1, count + 1)]


def find_column(table: Any, name: Hashable, *, last: bool = True) -> Any:
    """The column that `name` means, whatever its case and spaces. `last` is the last column.

    >>> find_column(pd.DataFrame(columns=["Age ", "Class"]), "age")
    'Age '
    """
    if isinstance(name, str) and name in table.columns and table.columns.nlevels == 1:
        return name
    known = list(table.columns)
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


def find_columns(table: Any, names: Any) -> list[Any]:
    """The columns meant by one name, several, or None."""
    if names is None:
        return []
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return list(dict.fromkeys(find_column(table, name) for name in (names if several else [names])))
