"""Values as the text of table cells."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jinja2.utils import htmlsafe_json_dumps

from clustervet.measures.catalogue import MEASURES
from clustervet.render.blocks import Reading, TableColumn
from clustervet.types import Ints
from clustervet.wording import figure_text, short_name

if TYPE_CHECKING:
    from clustervet.analysis import Analysis, GapAnalysis

_MOST_COLUMNS = 20
_LONGEST_CELL = 48


def names(values: Iterable[Any]) -> list[str]:
    """Users' values on one line each, and empty where missing."""
    return ["" if pd.isna(value) is True else short_name(value, _LONGEST_CELL) for value in values]


def scores(values: Iterable[float], digits: int = 2) -> list[str]:
    return ["" if np.isnan(value) else figure_text(value, digits) for value in values]


def numbers(values: Iterable[Any], digits: int = 6) -> list[str]:
    """Numbers in users' own units: whole ones in full, others to so many significant digits."""
    return ["" if pd.isna(value) else _number(value, digits) for value in values]


def _number(value: float, digits: int) -> str:
    if isinstance(value, int):
        return str(value)
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def original(analysis: Analysis | GapAnalysis, rows: Ints, most_bytes: int) -> list[TableColumn]:
    """These rows' cells as they were read, for as many columns as fit in so many bytes.

    The page may be passed on, so columns that took no part in the analysis stay out of it.
    """
    data = analysis.data
    wanted = [column.name for column in [*data.columns, *data.describing][:_MOST_COLUMNS]]
    table = data.table.iloc[data.input_rows[rows]]
    found = [(str(name), table[name]) for name in wanted]
    if (truth := getattr(analysis, "truth", None)) is not None:
        name = getattr(analysis, "truth_name", None) or "class"
        found.insert(0, (name, pd.Series(np.asarray(truth)[rows])))
    columns = []
    for heading, (_, values) in zip(names(name for name, _ in found), found, strict=True):
        if values.dtype.kind in "iuf":
            column = TableColumn(heading, numbers(values.tolist()), "number")
        else:
            column = TableColumn(heading, names(values.tolist()))
        size = len(htmlsafe_json_dumps(column.cells))
        if size <= most_bytes:
            columns.append(column)
            most_bytes -= size
    return columns


def reading(name: str, value: float, aside: str = "") -> Reading:
    measure = MEASURES[name]
    how = f"{measure.reading} From {measure.range}"
    how += "." if measure.kind == "tendency" else f"; {measure.better} is better."
    return Reading(measure.title, figure_text(value, 3), how, aside)
