"""Text files. The first rows give the layout; pandas' C parser then reads the rest."""

import csv
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np

from clustervet.errors import InputError
from clustervet.files.cells import as_number, cell_text
from clustervet.files.column_types import Marks, is_whole, type_columns
from clustervet.files.comments import without_comments
from clustervet.files.dialect import (
    CODE_PAGES,
    SEPARATORS,
    Dialect,
    find_dialect,
    has_hashes,
    lines_of,
    open_text,
)
from clustervet.files.footer import is_footnote
from clustervet.files.grid import HEAD_ROWS, assemble, columns_of
from clustervet.files.layout import Grid, Layout, find_layout
from clustervet.files.limits import MAX_LINE, check_columns
from clustervet.files.loaded import Loaded, held, with_style
from clustervet.files.source import Source
from clustervet.files.text_body import Body, ragged
from clustervet.files.triangles import load_triangle
from clustervet.types import Array
from clustervet.wording import option

# Up to this many bytes, every cell goes through our own, slower, reading of numbers.
SMALL_FILE = 200_000
_HEAD_CELLS = 10_000


def load_delimited(
    source: Source, encoding: str, separator: str | None, decimal: str | None, header: bool | None
) -> Loaded:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    hashed = has_hashes(source, encoding)
    dialect = find_dialect(source, encoding, separator)
    uncommented, skipped = without_comments(source, dialect) if hashed else (None, [])
    if uncommented:
        source, dialect = uncommented, replace(dialect, encoding="utf-8")
    if not header and (triangle := load_triangle(source, dialect)):
        return triangle.noting(*skipped)
    head = _head(source, dialect)
    layout = _with_row_names(find_layout(head, header), head)
    rows = head[layout.start :]
    if not any(map(any, rows)):
        return assemble(layout, [], held([]), Marks())
    width, notes = _width(layout, rows)
    if header is None and dialect.separator == ",":
        _refuse_split_decimals(layout, head)
    body = Body(source, dialect, layout.start, width)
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
    notes[:0] = skipped
    if (encoding, dialect.separator) != ("ascii", ","):
        note = f"Read as {encoding} text, separated by {word or repr(dialect.separator)}."
        remedy = f" If letters look wrong, name the {option('encoding')}."
        notes.insert(0, note + remedy if encoding in CODE_PAGES else note)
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
    if not any(cell_text(row[-1]) for row in rows):
        return layout
    firsts = {row[0] for row in rows}
    measured = any((number := as_number(cell)) and number.value % 1 for cell in firsts)
    if len(firsts) < len(rows) or measured:
        raise InputError(
            f"The header has {len(layout.header)} names but the rows have {len(rows[0])} fields, "
            "and the first does not look like row names. Add the missing name."
        )
    return replace(layout, header=["", *layout.header])


def _refuse_split_decimals(layout: Layout, head: Grid) -> None:
    """Decimal commas between commas leave the header too short, so that it looks like a title."""
    names = head[layout.start - 1] if layout.start and not layout.header else []
    first = head[layout.start]
    fits = 1 < len(names) < len(first) <= 2 * len(names) and all(names)
    if fits and not any("." in cell for cell in first):
        raise InputError(
            f"Row {layout.start} has {len(names)} names but the rows have {len(first)} fields. If "
            "numbers have decimal commas, save with semicolons; if it is a title, add "
            f"{option('header', False)}."
        )


def _width(layout: Layout, rows: Grid) -> tuple[int, list[str]]:
    """The number of fields. A row with more has shifted cells."""
    lengths = Counter(len(row) for row in rows if any(row))
    expected = len(layout.header) if layout.header else lengths.most_common(1)[0][0]
    short = []
    for number, row in enumerate(rows, layout.start + 1):
        if any(map(cell_text, row[expected:])):
            raise ragged(number, len(row), expected)
        if len(row) < expected and sum(map(bool, map(cell_text, row))) > 1:
            short.append(number)
    notes = (
        [f"Row {short[0]} has too few fields; its last cells count as missing."] if short else []
    )
    return max(expected, *map(len, rows)), notes


def _refuse_short_rows(body: Body, columns: list[Array]) -> None:
    """Between spaces an empty cell cannot be seen, and the cells after it would shift left."""
    last = columns[-1]
    if last.dtype != object and not np.isnan(last).any():
        return
    first, last = body.texts([0, body.width - 1])
    for row in np.flatnonzero((first != "") & (last == "")):
        if not is_footnote(first[row]):
            fields = sum(cells[row] != "" for cells in body.texts(range(body.width)))
            raise ragged(row + body.start + 1, fields, body.width)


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


def _parse_numbers(body: Body, plain: dict[int, bool], mark_is_known: bool) -> list[Array]:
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
