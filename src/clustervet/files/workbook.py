"""Sheets of xlsx, xls and ods workbooks, as grids of cells."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from clustervet.errors import InputError, unknown_name
from clustervet.files.cells import cell_text
from clustervet.files.extent import Merged, SheetScan, check_ods, check_xlsx_sheet
from clustervet.files.grid import load_grid
from clustervet.files.layout import Grid
from clustervet.files.limits import check_extent, check_unpacked
from clustervet.files.loaded import Loaded, NoRows
from clustervet.files.output_columns import ROWS_SHEET, earlier_output
from clustervet.files.source import Source
from clustervet.wording import counted, listed, option

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    ExpatError,
    KeyError,
    EOFError,
)


def load_workbook(
    source: Source, sheet: str | int | None, header: bool | None, decimal: str | None
) -> Loaded:
    scans: dict[str, SheetScan] = {}
    try:
        check_sheet = _check_archive(source)
        with source.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)

        def grid(name: str) -> Grid:
            scans[name] = check_sheet(book, name)
            return _grid(book, name, scans[name].merged)

        if sheet is None:
            name, loaded = _first_table(book, grid, header, decimal)
        else:
            name = _named(book.sheet_names, sheet)
            loaded = load_grid(grid(name), header=header, decimal=decimal)
    except NoRows:
        if count := sum(scan.uncalculated for scan in scans.values()):
            raise InputError(_on_formulas(count)) from None
        raise
    except PasswordError:
        raise InputError(f"{source.name} has a password. Save a copy without one.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again as xlsx or CSV."
        ) from None
    loaded.noting(*_on_scan(scans[name]))
    if sheet is None and len(book.sheet_names) > 1:
        others = ", ".join([repr(other) for other in book.sheet_names if other != name][:6])
        loaded.noting(f"Read sheet {name!r}. {option('sheet')} picks another: {others}.")
    return loaded


def sheets_of(source: Source) -> list[str]:
    """Nothing, for what is no sound workbook."""
    try:
        _check_archive(source)
        with source.open() as stream:
            return CalamineWorkbook.from_filelike(stream).sheet_names
    except (InputError, *_DAMAGE):
        return []


def _on_formulas(count: int) -> str:
    return (
        f"The workbook holds no calculated value for {counted(count, 'formula')}, as when a "
        "program wrote it. Open it in a spreadsheet and save it again."
    )


def _on_scan(scan: SheetScan) -> Iterator[str]:
    if scan.uncalculated:
        yield _on_formulas(scan.uncalculated)
    hidden = {"row": scan.hidden_rows, "column": scan.hidden_columns}
    if what := listed(counted(count, noun) for noun, count in hidden.items() if count):
        yield f"The sheet hides {what}. All are read: delete any that should not be."


def _check_archive(source: Source) -> Callable[[CalamineWorkbook, str], SheetScan]:
    """Check the workbook's size. What is returned checks and scans a sheet."""
    if source.start(2) != b"PK":
        return _check_xls_sheet
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), source.size)
        members = archive.namelist()
        if "content.xml" in members:
            scans = check_ods(archive)
            return lambda _, name: scans[name]
    if "xl/workbook.xml" not in members:
        raise InputError(
            f"{source.name} is a zip archive, but no xlsx or ods workbook. "
            "Unzip it and name the table inside, or save the table as xlsx or CSV."
        )

    def check_sheet(_: CalamineWorkbook, name: str) -> SheetScan:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            return check_xlsx_sheet(archive, name)

    return check_sheet


def _check_xls_sheet(book: CalamineWorkbook, name: str) -> SheetScan:
    """The format is small enough to load, but its cells as Python objects need not be."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.height:
        filled = sum(len(row) - row.count("") for row in sheet.iter_rows())
        check_extent(name, sheet.height, sheet.width, filled)
    return SheetScan()


def _grid(book: CalamineWorkbook, name: str, merged: list[Merged]) -> Grid:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or merged
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    for row in rows:
        if CellError in map(type, row):
            row[:] = [cell.value if isinstance(cell, CellError) else cell for cell in row]
    top, left = sheet.start or (0, 0)
    for (first, column), (last, end) in merged:
        if column == end and 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            _fill_down(rows[first - top : last - top + 1], column - left)
    # Empty rows above the table keep the row numbers of messages true.
    return [[]] * top + rows


def _fill_down(rows: list[list[Any]], column: int) -> None:
    """A cell merged over several rows, such as a group's name, is the value of each."""
    for row in rows[1:]:
        if row.count("") < len(row):
            row[column] = rows[0][column]


def _named(names: list[str], sheet: str | int) -> str:
    """A sheet by its name, or failing that by its number from 1."""
    wanted = str(sheet).strip().casefold()
    for name in names:
        if name.strip().casefold() == wanted:
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise unknown_name("sheet", sheet, names)


def _first_table(
    book: CalamineWorkbook, grid: Callable[[str], Grid], header: bool | None, decimal: str | None
) -> tuple[str, Loaded]:
    """The rows of our own output, or the first sizeable table of numbers, or the largest table."""
    cells = grid(ROWS_SHEET) if ROWS_SHEET in book.sheet_names[1:] else []
    if cells and earlier_output(cells[0]):
        return ROWS_SHEET, load_grid(cells, header=header, decimal=decimal)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    tables = []
    for sheet in sheets:
        cells = grid(sheet.name)
        filled = (row for row in cells if any(map(cell_text, row)))
        if next(filled, None) is None or next(filled, None) is None:
            continue
        loaded = load_grid(cells, header=header, decimal=decimal)
        table = loaded.table
        numbers = table.select_dtypes("number")
        # A list of variables may be numbered, and is still no table of numbers.
        measured = numbers.count()[(numbers.diff().iloc[1:] != 1).any()].sum()
        if measured >= len(table) >= 10:
            return sheet.name, loaded
        tables.append((sheet.name, loaded))
    if not tables:
        raise NoRows
    return max(tables, key=lambda named: named[1].table.count().sum())
