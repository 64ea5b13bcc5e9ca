"""Blocks as a workbook's sheets: one for each named table, with the verdict on the first."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from clustervet.files.write_xlsx import LONGEST_TEXT, write_text
from clustervet.plots.colors import color_of
from clustervet.render.blocks import Description, Opening, Picture, Table, TableColumn
from clustervet.wording import cut_short

_FRONT = "Profiles"
_FIGURE = re.compile(r"(?P<sign>[<>≈+]?) ?[−-]?(?P<whole>\d[\d,]*)(?P<part>\.\d+)?(?P<unit>[%×]?)")
# By `TableColumn.steps`: purple below all rows, and brown above.
_SHADES = {-3: "#b9b1d8", -2: "#d5d1e8", -1: "#edebf5", 1: "#fbf0de", 2: "#f6dbb0", 3: "#edbd78"}
_INKS = {"good": "#17603a", "fair": "#7a4a00", "poor": "#1f2937"}
_MUTED, _RULE = "#555e6b", "#d9dde3"
# Widths are in characters of the normal size, and heights in points.
_NARROWEST, _WIDEST, _WIDEST_HEADING, _PROSE, _PORTRAIT, _LANDSCAPE = 9, 60, 18, 100, 110, 230
_NORMAL, _LINE, _TALLEST_ROW, _MOST_FROZEN = 11, 15, 409, 240


def add_sheets(book: Any, description: Description) -> None:
    """Add to an XlsxWriter workbook. Tables of one name share a sheet."""
    tables: dict[str, list[Table]] = {}
    for table in _named_tables(description):
        tables.setdefault(table.name, []).append(table)
    names = list(tables)
    front = names.index(_FRONT) if _FRONT in names else 0
    for name in names[front:] + names[:front]:
        opening = description.opening if name == names[front] else None
        _Sheet(book, name, tables[name]).fill(opening)


def _named_tables(description: Description) -> Iterator[Table]:
    for section in description.sections:
        for block in section.shown():
            table = block.figures if isinstance(block, Picture) else block
            if isinstance(table, Table) and table.name:
                yield table


def number_format(text: str) -> str | None:
    """The format that shows a number as `text` does. None if the text is not one figure.

    >>> number_format("1,234.5"), number_format("−12%"), number_format("3 of 4")
    ('#,##0.0', '0%', None)
    """
    if (figure := _FIGURE.fullmatch(text)) is None:
        return "0.00E+00" if re.fullmatch(r"[−-]?[\d.]+e[-−+]\d+", text) else None
    sign, whole, part, unit = figure.groups("")
    digits = ("#,##0" if "," in whole else "0") + re.sub(r"\d", "0", part)
    plain = digits + ('"×"' if unit == "×" else unit)
    if sign in ("<", ">"):
        # The cell holds the number itself, and shows the bound only while that is true.
        bound = float(whole.replace(",", "") + part) / (100 if unit == "%" else 1)
        return f'[{sign}{bound:.12f}]"{text}";{plain}'
    return {"≈": f'"≈ "{plain}', "+": f"+{plain};-{plain}"}.get(sign, plain)


def _width(column: TableColumn) -> int:
    heading = max([min(len(column.heading), _WIDEST_HEADING), *map(len, column.heading.split())])
    return min(max(heading, *map(len, column.cells), _NARROWEST) + 3, _WIDEST)


def _lines(text: str, width: float) -> int:
    """A unit of width holds a digit. Letters are narrower, which makes up for words that wrap."""
    return max(1, math.ceil(len(text) / (width - 1)))


class _Sheet:
    """Written from the top down, since the workbook keeps only one row in memory."""

    def __init__(self, book: Any, name: str, tables: Sequence[Table]) -> None:
        self.sheet, self.tables = book.add_worksheet(name), tables
        self.format = cache(lambda **style: book.add_format({"valign": "vcenter", **style}))
        self.row, self.height = 0, 0.0
        count = max(len(table.columns) for table in tables)
        self.widths = [
            max(_width(table.columns[place]) for table in tables if place < len(table.columns))
            for place in range(count)
        ]
        # Sentences need more room than a narrow table has.
        if (lacking := _PROSE - sum(self.widths)) > 0:
            self.widths.append(lacking)

    def fill(self, opening: Opening | None) -> None:
        self._set_up()
        if opening is not None:
            self._verdict(opening)
        for table in self.tables:
            self._headings(table.columns)
            if len(self.tables) == 1:
                self._hold_headings()
            self._body(table)
            self._paragraph(table.caption, font_color=_MUTED)
            self._next_row(1)
        if opening is not None and opening.doubts:
            self._paragraph("What to distrust", bold=True)
            for message, remedy in opening.doubts:
                self._paragraph(f"{message} {remedy}")

    def _verdict(self, opening: Opening) -> None:
        """The doubts are named here, as a long table puts their remedies out of sight."""
        said = " ".join(opening.sentences)
        doubts = " ".join(message for message, _ in opening.doubts if message not in said)
        self._paragraph(opening.subject, font_color=_MUTED)
        self._paragraph(opening.headline, 14, bold=True, font_color=_INKS[opening.tone])
        self._paragraph(said)
        self._paragraph(doubts, font_color=_INKS["fair"])
        self._next_row(0.5)

    def _set_up(self) -> None:
        sheet, total = self.sheet, sum(self.widths)
        for place, width in enumerate(self.widths):
            sheet.set_column(place, place, width)
        sheet.hide_gridlines(2)
        # A cluster called 1 is a name, and no number stored wrongly.
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        if total > _PORTRAIT:
            sheet.set_landscape()
        sheet.fit_to_pages(math.ceil(total / _LANDSCAPE), 0)
        sheet.set_margins(left=0.5, right=0.5)
        sheet.set_footer("&L&A&R&P / &N")

    def _hold_headings(self) -> None:
        """Keep them in view, unless what is frozen would fill a small screen."""
        self.sheet.freeze_panes(self.row if self.height <= _MOST_FROZEN else 0, 1)
        self.sheet.repeat_columns(0)
        self.sheet.repeat_rows(self.row - 1)

    def _next_row(self, lines: float) -> None:
        height = min(_LINE * lines + 2, _TALLEST_ROW)
        self.sheet.set_row(self.row, height)
        self.row, self.height = self.row + 1, self.height + height

    def _text(self, place: int, text: str, **style: object) -> None:
        cell_format = self.format(text_wrap=True, **style)
        write_text(self.sheet, self.row, place, cut_short(text, LONGEST_TEXT), cell_format)

    def _paragraph(self, text: str, size: int = _NORMAL, **style: object) -> None:
        """Across the first columns. Spreadsheets do not fit the height of merged cells."""
        if not text:
            return
        spans = range(1, len(self.widths) + 1)
        span = next(count for count in spans if sum(self.widths[:count]) >= _PROSE)
        if span > 1:
            self.sheet.merge_range(self.row, 0, self.row, span - 1, "", self.format())
        self._text(0, text, font_size=size, **style)
        scale = size / _NORMAL
        self._next_row(scale * _lines(text, sum(self.widths[:span]) / scale))

    def _headings(self, columns: Sequence[TableColumn]) -> None:
        for place, column in enumerate(columns):
            line: dict[str, object] = {"bottom": 1}
            if column.color is not None:
                line = {"bottom": 5, "bottom_color": color_of(column.color)}
            self._text(
                place, column.heading, bold=True, valign="bottom", **_aligned(column), **line
            )
        self._end_row([column.heading for column in columns])

    def _body(self, table: Table) -> None:
        steps = [column.steps() for column in table.columns]
        for row in range(len(table.columns[0].cells)):
            for place, column in enumerate(table.columns):
                style = {"bottom": 1, "bottom_color": _RULE, "bold": row == table.marked_row}
                style |= _aligned(column)
                if step := steps[place][row]:
                    style["bg_color"] = _SHADES[step]
                if column.colors is not None:
                    style |= {"left": 5, "left_color": color_of(column.colors[row]), "indent": 1}
                self._cell(place, column, row, style)
            self._end_row([column.cells[row] for column in table.columns])

    def _cell(self, place: int, column: TableColumn, row: int, style: dict[str, object]) -> None:
        text, value = column.cells[row], None if column.values is None else column.values[row]
        if value is not None and math.isfinite(value) and (shown := number_format(text)):
            self.sheet.write_number(self.row, place, value, self.format(num_format=shown, **style))
        else:
            self._text(place, text, **style)

    def _end_row(self, texts: Sequence[str]) -> None:
        self._next_row(max(map(_lines, texts, self.widths)))


def _aligned(column: TableColumn) -> dict[str, object]:
    return {"align": "right", "indent": 1} if column.style == "number" else {"align": "left"}
