"""From a grid of cells to a table. Text files and workbooks share this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from clustervet.files.cells import as_number, cell_text
from clustervet.files.column_types import Marks, TypedColumn, is_whole, text_array, type_columns
from clustervet.files.footer import footer_length, inner_totals, refuse_second_table
from clustervet.files.layout import Grid, Layout, find_layout
from clustervet.files.limits import check_columns
from clustervet.files.loaded import Cells, Loaded, NoRows, Style, held, unique_names
from clustervet.types import Array, Ints
from clustervet.wording import listed

HEAD_ROWS = 200


def load_grid(grid: Grid, *, header: bool | None = None, decimal: str | None = None) -> Loaded:
    """Read a whole grid, in which an empty cell is ""."""
    check_columns(max(map(len, grid), default=0))
    top = next((place for place, row in enumerate(grid) if any(map(cell_text, row))), 0)
    layout = find_layout(grid[: top + HEAD_ROWS], header)
    columns = columns_of(grid[layout.start :])
    return assemble(layout, columns, held(columns), Marks(decimal))


def columns_of(grid: Grid) -> list[Array]:
    cells = np.full((len(grid), max(map(len, grid), default=0)), "", dtype=object)
    for place, row in enumerate(grid):
        cells[place, : len(row)] = row
    return list(cells.T)


def assemble(
    layout: Layout,
    body: Sequence[Array],
    cells: Cells,
    marks: Marks,
    *,
    nominal: Mapping[int, Array] | None = None,
    maybe_marked: Callable[[Ints], Array] | None = None,
) -> Loaded:
    """Make a table of the columns below the header: cells, or numbers that are parsed already.

    `nominal` has the cells of columns whose levels are declared, with "" where one is missing.
    Parsed numbers do not tell an empty row from one of NA. `maybe_marked` does, for given rows.
    """
    kept = _filled_rows(body, maybe_marked)
    if not len(kept):
        raise NoRows
    header = [*(layout.header or []), *[""] * len(body)][: len(body)]
    used = [c for c in range(len(body)) if cell_text(header[c]) or _has_content(body[c])]
    header = [header[c] for c in used]
    names = _column_names(header)
    notes = [*layout.notes, *_renaming_notes(header, names)]
    if layout.header and len(repeats := _repeated_headers(header, [body[c] for c in used], kept)):
        notes.append(
            f"Skipped the header where it repeats, first in row {repeats[0] + layout.start + 1}."
        )
        kept = np.setdiff1d(kept, repeats, assume_unique=True)

    def typed_rows(kept: Ints) -> tuple[dict[str, Array], dict[str, TypedColumn], Marks]:
        raw = {name: _take(body[c], kept) for name, c in zip(names, used, strict=True)}
        return raw, *type_columns(raw, kept + layout.start + 1, marks)

    raw, typed, proven = typed_rows(kept)
    if length := footer_length(raw, typed, kept):
        first = next(filter(None, (cell_text(column.item(-length)) for column in raw.values())))
        notes.append(
            f"Skipped totals or footnotes from row {kept[-length] + layout.start + 1} on, "
            f"starting with {first[:40]!r}."
        )
        kept = kept[:-length]
        raw, typed, proven = typed_rows(kept)
    if len(totals := inner_totals(typed)):
        where = listed(kept[totals] + layout.start + 1)
        notes.append(f"Skipped the totals in row{'s' if len(totals) > 1 else ''} {where}.")
        kept = np.delete(kept, totals)
        raw, typed, proven = typed_rows(kept)
    for c, levels in (nominal or {}).items():
        typed[names[used.index(c)]] = TypedColumn(text_array(cell or None for cell in levels[kept]))
    refuse_second_table(raw, typed, kept + layout.start + 1)
    if proven.decimal == ",":
        notes.append("Numbers are read with a decimal comma.")
    table = pd.DataFrame({name: column.values for name, column in typed.items()}, copy=False)
    if layout.header and not cell_text(header[0]) and _are_row_names(table):
        table = table.set_index(names[0]).rename_axis(None)
        notes.append("The first column has no name, and is taken as row names.")
    table.attrs["notes"] = notes + [note for column in typed.values() for note in column.notes]
    header = header if layout.header else list(names)
    originals = _kept_cells(cells, used, kept)
    return Loaded(
        table, header, names, list(typed.values()), originals, Style(decimal=proven.decimal)
    )


def _column_names(header: list[Any]) -> list[str]:
    """A column with no name is V1, V2, … by its place, unless another is really called that."""
    texts = list(map(cell_text, header))
    given = unique_names(filter(None, texts))
    made = unique_names((f"V{c + 1}" for c, text in enumerate(texts) if not text), taken=given)
    sources = iter(made), iter(given)
    return [next(sources[bool(text)]) for text in texts]


def _renaming_notes(header: list[Any], names: list[str]) -> list[str]:
    renamed = [n for cell, n in zip(header, names, strict=True) if cell_text(cell) not in ("", n)]
    return [f"Repeated column names are numbered: {listed(map(repr, renamed))}."] if renamed else []


def _repeated_headers(header: list[Any], body: list[Array], rows: Ints) -> Ints:
    """Files that were joined end to end keep each one's header."""
    if len(body) < 2 or any(column.dtype != object for column in body):
        return rows[:0]
    rows = rows[1:]
    for name, column in zip(header, body, strict=True):
        rows = rows[column[rows] == name]
    return rows[:0] if all(map(as_number, header)) else rows


def _is_empty(column: Array) -> Array:
    if column.dtype != object:
        return np.asarray(column != column)
    return np.fromiter(
        (isinstance(c, str) and not c.strip().strip("\0") for c in column), bool, len(column)
    )


def _has_content(column: Array) -> bool:
    return not (_is_empty(column[:50]).all() and _is_empty(column).all())


def _filled_rows(body: Sequence[Array], maybe_marked: Callable[[Ints], Array] | None) -> Ints:
    rows = np.arange(len(body[0]) if body else 0)
    empty = rows
    for column in sorted(body, key=lambda column: column.dtype == object):
        empty = empty[_is_empty(_take(column, empty))]
    if len(empty) and maybe_marked:
        empty = empty[~maybe_marked(empty)]
    return np.delete(rows, empty) if len(empty) else rows


def _take(column: Array, rows: Ints) -> Array:
    """`rows` ascend, so if they end where they would with no gap, no copy is needed."""
    return column[: len(rows)] if len(rows) and rows[-1] == len(rows) - 1 else column[rows]


def _are_row_names(table: pd.DataFrame) -> bool:
    first = table.iloc[:, 0]
    measured = first.dtype.kind == "f" and not is_whole(first.to_numpy())
    # Tables that were joined end to end each count their rows from the start.
    counts_up = first.dtype.kind == "i" and (first.diff() == 1).mean() > 0.8
    names_rows = counts_up or (first.is_unique and not first.hasnans)
    return table.shape[1] > 1 and not measured and names_rows


def _kept_cells(cells: Cells, used: list[int], kept: Ints) -> Cells:
    def kept_cells(wanted: Sequence[int]) -> Iterator[list[Array]]:
        start = 0
        for chunk in cells([used[position] for position in wanted]):
            end = start + len(chunk[0])
            rows = kept[np.searchsorted(kept, start) : np.searchsorted(kept, end)] - start
            yield [_take(column, rows) for column in chunk]
            start = end

    return kept_cells
