"""Text files. The first rows give the layout; pandas' C parser then reads the rest."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.tables.cells import MISSING, as_number, as_text
from clustervet.tables.column_types import Marks, is_whole, type_columns
from clustervet.tables.dialect import SEPARATORS, Dialect, find_dialect, lines_of, open_text
from clustervet.tables.footer import is_footnote
from clustervet.tables.grid import HEAD_ROWS, Loaded, assemble, columns_of, held, with_style
from clustervet.tables.layout import Grid, Layout, find_layout
from clustervet.tables.limits import MAX_LINE, check_columns
from clustervet.tables.source import Source
from clustervet.validation import Array, Ints

# Up to this many bytes, every cell goes through our own, slower, reading of numbers.
SMALL_FILE = 200_000
_HEAD_CELLS = 10_000
_CHUNK_CELLS = 500_000
_MARKERS = sorted(MISSING | {f" {marker}" for marker in MISSING})


def load_delimited(
    source: Source, encoding: str, separator: str | None, decimal: str | None, header: bool | None
) -> Loaded:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    dialect = find_dialect(source, encoding, separator)
    head = _head(source, dialect)
    layout = _with_row_names(find_layout(head, header), head)
    rows = head[layout.start :]
    if not any(map(any, rows)):
        return assemble(layout, [], held([]), Marks())
    width, notes = _width(layout, rows)
    body = _Body(source, dialect, layout.start, width)
    marks = Marks(decimal, semicolons=dialect.separator == ";")
    if source.size <= SMALL_FILE:
        columns = body.texts(range(width))
        loaded = assemble(layout, columns, held(columns), marks)
    else:
        columns, marks = _parse_numbers(body, rows, marks)
        loaded = assemble(layout, columns, body.chunks, marks, maybe_marked=body.marked)
    if dialect.separator == " " and width > 1:
        _refuse_short_rows(body, columns)
    word = {mark: f"{word}s" for word, mark in SEPARATORS.items()}.get(dialect.separator)
    if (encoding, dialect.separator) != ("ascii", ","):
        notes.insert(0, f"Read as {encoding} text, separated by {word or repr(dialect.separator)}.")
    return with_style(loaded, dialect.separator, encoding in ("ascii", "utf-8")).noting(*notes)


def _head(source: Source, dialect: Dialect) -> list[list[str]]:
    head: list[list[str]] = []
    filled = cells = 0
    with open_text(source, dialect.encoding) as text:
        for row in islice(dialect.rows(lines_of(text)), 100 * HEAD_ROWS):
            check_columns(len(row))
            head.append(row)
            filled, cells = filled + any(row), cells + len(row)
            if filled >= HEAD_ROWS or (cells > _HEAD_CELLS and filled >= 12):
                break
    return head


def _with_row_names(layout: Layout, head: Grid) -> Layout:
    """R's write.table leaves the column of row names out of the header."""
    rows = [row for row in head[layout.start :] if any(row)]
    if not layout.header or {len(row) for row in rows} != {len(layout.header) + 1}:
        return layout
    if not any(as_text(row[-1]) for row in rows):
        return layout
    firsts = {row[0] for row in rows}
    measured = any((number := as_number(cell)) and number.value % 1 for cell in firsts)
    if len(firsts) < len(rows) or measured:
        raise InputError(
            f"The header has {len(layout.header)} names but the rows have {len(rows[0])} fields, "
            "and the first does not look like row names. Add the missing name."
        )
    return replace(layout, header=["", *layout.header])


def _width(layout: Layout, rows: Grid) -> tuple[int, list[str]]:
    """The number of fields. A row with more has shifted cells."""
    lengths = Counter(len(row) for row in rows if any(row))
    expected = len(layout.header) if layout.header else lengths.most_common(1)[0][0]
    short = []
    for number, row in enumerate(rows, layout.start + 1):
        if any(map(as_text, row[expected:])):
            raise _ragged(number, len(row), expected)
        if len(row) < expected and sum(map(bool, map(as_text, row))) > 1:
            short.append(number)
    notes = (
        [f"Row {short[0]} has too few fields; its last cells count as missing."] if short else []
    )
    return max(expected, *map(len, rows)), notes


def _refuse_short_rows(body: "_Body", columns: list[Array]) -> None:
    """Between spaces an empty cell cannot be seen, and the cells after it would shift left."""
    last = columns[-1]
    if last.dtype != object and not np.isnan(last).any():
        return
    first, last = body.texts([0, body.width - 1])
    for row in np.flatnonzero((first != "") & (last == "")):
        if not is_footnote(first[row]):
            fields = sum(cells[row] != "" for cells in body.texts(range(body.width)))
            raise _ragged(row + body.start + 1, fields, body.width)


def _ragged(row: object, found: object, expected: object) -> InputError:
    return InputError(
        f"Row {row} has {found} fields where the table has {expected}. Put quotes around text "
        "that holds the separator and NA in empty cells, or name the right --separator."
    )


@dataclass(frozen=True)
class _Body:
    """The rows below the header, as pandas reads them. Columns are named by position."""

    source: Source
    dialect: Dialect
    start: int
    width: int

    def read(self, **options: Any) -> pd.DataFrame:
        with self._parsing() as (file, common):
            return pd.read_csv(file, **common, **options)

    def texts(self, wanted: Sequence[int]) -> list[Array]:
        frame = self.read(dtype=object, na_filter=False, **self._selecting(wanted))
        return [self.checked(frame[column].to_numpy(), column) for column in wanted]

    def chunks(self, wanted: Sequence[int]) -> Iterator[list[Array]]:
        options = {"chunksize": 1 + _CHUNK_CELLS // self.width, **self._selecting(wanted)}
        with self._parsing() as (file, common):
            for frame in pd.read_csv(file, dtype=object, na_filter=False, **common, **options):
                yield [frame[column].to_numpy() for column in wanted]

    def marked(self, rows: Ints) -> Array:
        """Which of these rows hold anything at all."""
        wanted = set(rows.tolist())
        with open_text(self.source, self.dialect.encoding) as text:
            records = enumerate(islice(self._records(text), self.start, None))
            return np.array([bool(self._content(line)) for row, line in records if row in wanted])

    def checked(self, cells: Array, column: int) -> Array:
        """Refuse what the parser would let pass: rows lost in a quote, and shifted cells."""
        separator = self.dialect.separator
        if "\n" in "".join(cells) and self.width > 1:
            for row, cell in enumerate(cells, self.start + 1):
                inner = cell.split("\n")[1:-1] or [cell] * ("\n" in cell)
                whole_rows = all(line.count(separator) >= self.width - 1 for line in inner)
                if inner and whole_rows and self._looks_like_rows(cell):
                    raise _open_quote(row)
        return cells

    def _looks_like_rows(self, cell: str) -> bool:
        """Prose has a space after its commas, and few numbers between its spaces."""
        fields = cell.replace("\n", self.dialect.separator).split(self.dialect.separator)
        return sum(bool(as_number(field)) for field in fields) >= max(1, len(fields) / 4)

    def _content(self, record: str) -> str:
        return record.replace(self.dialect.separator, "").replace('"', "").strip()

    def _records(self, text: Any) -> Iterator[str]:
        if not any(b'"' in block for block in self.source.blocks()):
            return iter(text)
        return map("".join, self.dialect.rows(text))

    def _selecting(self, wanted: Sequence[int]) -> dict[str, Any]:
        # Told which columns to use, pandas stops counting each row's fields.
        return {"usecols": wanted} if len(wanted) < self.width else {}

    @contextmanager
    def _parsing(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        dialect = self.dialect
        common = {
            "sep": r"\s+" if dialect.separator == " " else dialect.separator,
            "skipinitialspace": dialect.spaced_quotes,
            "header": None,
            "names": range(self.width),
            "skip_blank_lines": False,
            "compression": None,
        }
        with open_text(self.source, dialect.encoding) as text, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            above: list[str] = []
            lines = (above.append(line) or line for line in lines_of(text))  # type: ignore[func-returns-value]
            list(islice(dialect.rows(lines), self.start))
            path = (
                self.source.plain_path
                if dialect.encoding in ("ascii", "utf-8", "utf-8-sig")
                else None
            )
            # Given a path, pandas reads on several threads, but it skips simple lines only.
            by_path = path and len(above) == self.start and all(_is_simple(line) for line in above)
            try:
                yield (path, common | {"skiprows": self.start}) if by_path else (text, common)
            except pd.errors.ParserError as error:
                raise self._explained(str(error), 0 if by_path else self.start) from None

    def _explained(self, message: str, offset: int) -> InputError:
        if counts := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", message):
            return _ragged(int(counts[2]) + offset, counts[3], counts[1])
        if quote := re.search(r"EOF inside string starting at row (\d+)", message):
            return _open_quote(int(quote[1]) + offset + 1)
        return InputError(f"The rows cannot be read ({message.strip()}). Save the file again.")


def _is_simple(line: str) -> bool:
    return line.endswith("\n") and line.count('"') % 2 == 0


def _open_quote(row: int) -> InputError:
    return InputError(
        f'A quote (") opens in row {row} and swallows the rows after it. Close or remove it.'
    )


def _parse_numbers(body: _Body, rows: Grid, marks: Marks) -> tuple[list[Array], Marks]:
    """Let pandas parse the columns that start as plain numbers, and keep what it got right."""
    head = columns_of(rows)
    plain: list[int] = []
    with suppress(InputError):
        typed, seen = type_columns(dict(enumerate(head)), np.arange(len(rows)), marks)  # type: ignore[arg-type]
        marks = replace(marks, seen=seen)
        mark = marks.given or ("," if seen == {","} else ".")
        other = "." if mark == "," else ","
        plain = [
            c for c, cells in enumerate(head) if typed[c].exact and other not in "".join(cells)
        ]  # type: ignore[index]
    if not plain:
        return body.texts(range(body.width)), marks
    texts = set(range(body.width)) - set(plain)
    frame = body.read(
        dtype=dict.fromkeys(texts, object) or None,
        decimal=mark,
        keep_default_na=False,
        na_values=dict.fromkeys(plain, _MARKERS) if texts else _MARKERS,
    )
    columns = [frame[column].to_numpy() for column in range(body.width)]
    settled = bool(marks.given or marks.seen)
    again = [c for c in plain if not _is_trusted(columns[c], settled or mark in "".join(head[c]))]
    for column in texts:
        body.checked(columns[column], column)
    for column, cells in zip(again, body.texts(again) if again else [], strict=True):
        columns[column] = cells
    return columns, marks


def _is_trusted(values: Array, mark_is_known: bool) -> bool:
    """Not with words, infinity or long identifiers, nor with marks that may part thousands."""
    if values.dtype.kind not in "if":
        return False
    largest = max(abs(float(np.fmin.reduce(values))), abs(float(np.fmax.reduce(values))))
    if largest >= 1e15 and (largest == np.inf or is_whole(values)):
        return False
    return mark_is_known or values.dtype.kind == "i" or is_whole(values)
