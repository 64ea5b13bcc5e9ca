"""Text files. The first rows give the layout; pandas' C parser then reads the rest."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, pairwise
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
    layout = _with_row_names(find_layout(_uncommented(head), header), head)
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
        plain, marks = _plain_columns(rows, marks)
        body = replace(body, decimal=marks.decimal)
        columns = _parse_numbers(body, plain, bool(marks.given or marks.seen))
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


def _uncommented(head: list[list[str]]) -> list[list[str]]:
    """NumPy's savetxt writes the header as a comment: "# x y", one field more between spaces."""
    for row, below in pairwise(head):
        if not row or not row[0].startswith("#"):
            break
        if row[0] == "#" and len(row) == len(below) + 1:
            del row[0]
        elif row[0].startswith("# ") and len(row) == len(below):
            row[0] = row[0] if " of " in row[0] else row[0][2:]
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
    decimal: str = "."

    def read(self, texts: Collection[int]) -> list[Array]:
        """Every column: those in `texts` as their cells, the others as pandas sees fit."""
        with self._parsing(texts) as (file, options):
            frame = pd.read_csv(file, **options)
        columns = [frame[column].to_numpy() for column in range(self.width)]
        for column in texts:
            self._check_quotes(columns[column])
        return columns

    def texts(self, wanted: Sequence[int]) -> list[Array]:
        columns = self.read(wanted)
        return [columns[column] for column in wanted]

    def chunks(self, wanted: Sequence[int]) -> Iterator[list[Array]]:
        with self._parsing(wanted) as (file, options):
            for frame in pd.read_csv(file, chunksize=1 + _CHUNK_CELLS // self.width, **options):
                yield [frame[column].to_numpy() for column in wanted]

    def marked(self, rows: Ints) -> Array:
        """Which of these rows hold anything at all."""
        wanted = set(rows.tolist())
        with open_text(self.source, self.dialect.encoding) as text:
            records = enumerate(islice(self._records(text), self.start, None))
            return np.array([bool(self._content(line)) for row, line in records if row in wanted])

    def _check_quotes(self, cells: Array) -> None:
        """Two stray quotes make one cell of all the rows between them."""
        if self.width == 1 or "\n" not in "".join(cells):
            return
        for row, cell in enumerate(cells, self.start + 1):
            inner = cell.split("\n")[1:-1] or [cell] * ("\n" in cell)
            whole_rows = all(line.count(self.dialect.separator) >= self.width - 1 for line in inner)
            if inner and whole_rows and self._looks_like_rows(cell):
                raise _open_quote(row)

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

    @contextmanager
    def _parsing(self, texts: Collection[int]) -> Iterator[tuple[Any, dict[str, Any]]]:
        dialect = self.dialect
        common = {
            "sep": r"\s+" if dialect.separator == " " else dialect.separator,
            "skipinitialspace": dialect.spaced_quotes,
            "header": None,
            "names": range(self.width),
            "skip_blank_lines": False,
            "compression": None,
            "decimal": self.decimal,
            "keep_default_na": False,
            "na_values": _MARKERS,
        }
        if texts:
            numbers = set(range(self.width)) - set(texts)
            common["dtype"] = dict.fromkeys(texts, object)
            common["na_values"] = dict.fromkeys(numbers, _MARKERS)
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


def _plain_columns(rows: Grid, marks: Marks) -> tuple[dict[int, bool], Marks]:
    """The columns that start as plain numbers, each with whether it has a decimal mark."""
    head = {str(column): cells for column, cells in enumerate(columns_of(rows))}
    try:
        typed, marks = type_columns(head, np.arange(len(rows)), marks)
    except InputError:
        return {}, marks
    other = "." if marks.decimal == "," else ","
    joined = {int(column): "".join(cells) for column, cells in head.items() if typed[column].exact}
    return {c: marks.decimal in text for c, text in joined.items() if other not in text}, marks


def _parse_numbers(body: _Body, plain: dict[int, bool], mark_is_known: bool) -> list[Array]:
    """Let pandas parse the plain columns, and read as cells any that it may have got wrong."""
    texts = [column for column in range(body.width) if column not in plain]
    columns = body.read(texts)
    again = [
        c for c, marked in plain.items() if not _is_trusted(columns[c], mark_is_known or marked)
    ]
    if again:
        del columns
        return body.read(texts + again)
    return columns


def _is_trusted(values: Array, mark_is_known: bool) -> bool:
    """Not with words, infinity or long identifiers, nor with marks that may part thousands."""
    if values.dtype.kind not in "if":
        return False
    largest = max(abs(float(np.fmin.reduce(values))), abs(float(np.fmax.reduce(values))))
    if largest >= 1e15 and (largest == np.inf or is_whole(values)):
        return False
    return mark_is_known or values.dtype.kind == "i" or is_whole(values)
