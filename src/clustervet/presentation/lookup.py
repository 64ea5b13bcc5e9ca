"""Any rows of a table, found by number or name."""

import numpy as np
import pandas as pd

from clustervet.features.prepared import Prepared
from clustervet.features.values import as_text
from clustervet.files.spelling import fold
from clustervet.presentation import cells
from clustervet.render.blocks import Table, TableColumn
from clustervet.types import Ints
from clustervet.wording import counted

_MOST_ROWS, _MOST_COLUMNS = 20, 40


def found_rows(data: Prepared, added: pd.DataFrame, query: str) -> Table:
    """`added` are the result's columns for each row of the table."""
    names = _names(data)
    found = _matching(names, data.rows, fold(query.strip()))
    rows = found[:_MOST_ROWS]
    results, own = added.iloc[rows], data.table.iloc[rows, :_MOST_COLUMNS]
    columns = [
        TableColumn("row", [str(row + 1) for row in rows]),
        *([] if names is None else [cells.names("name", names.iloc[rows])]),
        cells.names("cluster", results["cluster"].astype(object).fillna("none")),
        *(cells.scores(name, results[name], 2) for name in ("silhouette", "confidence")),
        cells.names("next nearest", results["neighbor"].astype(object).fillna("")),
    ]
    if data.embedding is None:
        columns += [cells.as_given(str(name), values) for name, values in own.items()]
    caption = f"Found {counted(len(found), 'row')} of {data.rows:,}"
    caption += f"; these are the first {len(rows)}." if len(rows) < len(found) else "."
    return Table(columns, f"{caption} A row's number is its place in the table, from 1.")


def _names(data: Prepared) -> pd.Series | None:
    assert data.row_names is not None
    if np.array_equal(data.row_names, np.arange(1, data.rows + 1)):
        return None
    return pd.Series(data.row_names).map(as_text)


def _matching(names: pd.Series | None, rows: int, wanted: str) -> Ints:
    """The row of that number and those of that name, or else those with it in their names."""
    digits = wanted.replace(",", "")
    found = [int(digits) - 1] if digits.isdecimal() and 0 < float(digits) <= rows else []
    if names is not None:
        folded = names.map(fold)
        found += np.flatnonzero(folded == wanted).tolist()
        if not found and not digits.isdecimal():
            found = np.flatnonzero(folded.str.contains(wanted, regex=False)).tolist()
    return np.array(list(dict.fromkeys(found)), np.int64)
