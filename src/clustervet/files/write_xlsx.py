"""Rows to an xlsx workbook, with text kept as text and numbers to their last digit."""

import datetime
import math
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from clustervet.errors import InputError
from clustervet.files.cells import cell_text
from clustervet.files.output_columns import ROWS_SHEET

# Adds, to an XlsxWriter workbook, the sheets that come before the rows.
Front: TypeAlias = Callable[[Any], None]

_MOST_ROWS, _MOST_COLUMNS, LONGEST_TEXT = 1_048_576, 16_384, 32_767
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    pd.Timestamp: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
    pd.Timedelta: "[h]:mm:ss",
}


class _EveryDigit(float):
    """XlsxWriter asks for 16 digits, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()


def check_fits_sheet(rows: int, columns: int) -> None:
    if rows >= _MOST_ROWS or columns > _MOST_COLUMNS:
        raise InputError(
            f"A sheet holds {_MOST_ROWS - 1:,} rows by {_MOST_COLUMNS:,} columns, and the output "
            f"has {rows:,} by {columns:,}. Write .csv or .parquet."
        )


def write_xlsx(
    path: Path,
    header: Sequence[Any],
    rows: Iterable[Sequence[Any]],
    front: Front | None,
) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    formats: dict[Any, Any] = {
        kind: book.add_format({"num_format": text}) for kind, text in _TIME_FORMATS.items()
    }
    formats["header"] = book.add_format({"bold": True})
    try:
        if front is not None:
            front(book)
        _fill(book.add_worksheet(ROWS_SHEET), header, rows, formats)
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    finally:
        for sheet in book.worksheets():
            sheet.row_data_fh.close()


def _fill(
    sheet: Any, header: Sequence[Any], rows: Iterable[Sequence[Any]], formats: dict[Any, Any]
) -> None:
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.set_row(0, None, formats["header"])
    for column, name in enumerate(header):
        sheet.set_column(column, column, min(max(len(str(name)) + 4, 12), 40))
    for row, cells in enumerate(chain([header], rows)):
        for column, cell in enumerate(cells):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif _is_sheet_number(cell):
                sheet.write_number(row, column, _EveryDigit(cell))
            elif type(cell) in formats and _is_sheet_time(cell):
                sheet.write_datetime(row, column, cell, formats[type(cell)])
            elif text := cell if isinstance(cell, str) else cell_text(cell):
                write_text(sheet, row, column, text)
    sheet.autofilter(0, 0, row, len(header) - 1)


def _is_sheet_number(cell: object) -> bool:
    if isinstance(cell, float):
        return math.isfinite(cell)
    if isinstance(cell, Decimal):
        return Decimal(f"{float(cell):.15g}") == cell
    # Spreadsheets show 15 digits of an identifier, and zeros for the rest.
    return isinstance(cell, int) and abs(cell) < 10**15


def _is_sheet_time(cell: object) -> bool:
    """Sheets have no time zones, nothing finer than a millisecond, and no days before 1900."""
    finer = getattr(cell, "microsecond", 0) % 1000 or getattr(cell, "nanosecond", 0)
    return not getattr(cell, "tzinfo", None) and not finer and getattr(cell, "year", 1901) > 1900


def write_text(sheet: Any, row: int, column: int, text: str, *cell_format: Any) -> None:
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"Row {row + 1} has a text longer than the {LONGEST_TEXT:,} characters that a "
            "sheet's cell holds. Write .csv or .parquet."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would pass this on as its own markup for formatted text.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *cell_format)
    else:
        sheet.write_string(row, column, text, *cell_format)
