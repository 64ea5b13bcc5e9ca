"""From a grid of cells to a table. Text files and workbooks share this."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.tables.cells import as_number, as_text
from clustervet.tables.column_types import Column, Marks, is_whole, text_column, type_columns
from clustervet.tables.footer import footer_length, refuse_second_table
from clustervet.tables.layout import Grid, Layout, find_layout
from clustervet.tables.limits import check_columns
from clustervet.validation import Array, Ints

# Given column positions, yields their cells as they were saved, some rows at a time.
Cells: TypeAlias = Callable[[Sequence[int]], Iterator[list[Array]]]

HEAD_ROWS = 200


class NoRows(InputError):
    def __str__(self) -> str:
        return "There are no rows of data. Check that this is the right file or sheet."


@dataclass(frozen=True, eq=False)
class Style:
    """How a text file was written, so that output can be written the same way."""

    separator: str = ","
    decimal: str = "."
    plain_utf8: bool = False
    is_text: bool = False


@dataclass(frozen=True, eq=False)
class Loaded:
    """A table, with what it takes to write its rows out again unchanged.

    `header`, `names` and `columns` describe the columns as saved, row names included.
    """

    table: pd.DataFrame
    header: list[Any]
    names: list[str]
    columns: list[Column]
    cells: Cells
    style: Style = field(default_factory=Style)

    def noting(self, *notes: str) -> "Loaded":
        self.table.attrs["notes"] = [*notes, *self.table.attrs.get("notes", [])]
        return self


def load_grid(grid: Grid, *, header: bool | None = None, decimal: str | None = None) -> Loaded:
    """Read a whole grid, in which an empty cell is ""."""
    check_columns(max(map(len, grid), default=0))
    top = next((place for place, row in enumerate(grid) if any(map(as_text, row))), 0)
    layout = find_layout(grid[: top + HEAD_ROWS], header)
    columns = columns_of(grid[layout.start :])
    return assemble(layout, columns, held(columns), Marks(decimal))


def columns_of(grid: Grid) -> list[Array]:
    cells = np.full((len(grid), max(map(len, grid), default=0)), "", dtype=object)
    for place, row in enumerate(grid):
        cells[place, : len(row)] = row
    return list(cells.T)


def held(columns: Sequence[Array]) -> Cells:
    return lambda wanted: iter([[columns[position] for position in wanted]])


def assemble(
    layout: Layout,
    body: Sequence[Array],
    cells: Cells,
    marks: Marks,
    *,
    nominal: Collection[int] = (),
    maybe_marked: Callable[[Ints], Array] | None = None,
) -> Loaded:
    """Make a table of the columns below the header: cells, or numbers that are parsed already.

    Parsed numbers do not tell an empty row from one of NA. `maybe_marked` does, for given rows.
    """
    kept = _filled_rows(body, maybe_marked)
    if not len(kept):
        raise NoRows
    header = [*(layout.header or []), *[""] * len(body)][: len(body)]
    used = [c for c in range(len(body)) if as_text(header[c]) or _has_content(body[c])]
    header = [header[c] for c in used]
    names = unique_names(as_text(cell) or f"V{c + 1}" for c, cell in enumerate(header))
    notes = [*layout.notes, *_renaming_notes(header, names)]
    if layout.header and len(repeats := _repeated_headers(header, [body[c] for c in used], kept)):
        notes.append(
            f"Skipped the header where it repeats, first in row {repeats[0] + layout.start + 1}."
        )
        kept = np.setdiff1d(kept, repeats, assume_unique=True)

    def typed_rows(kept: Ints) -> tuple[dict[str, Array], dict[str, Column], Marks]:
        raw = {name: _take(body[c], kept) for name, c in zip(names, used, strict=True)}
        return raw, *type_columns(raw, kept + layout.start + 1, marks)

    raw, typed, proven = typed_rows(kept)
    if length := footer_length(raw, typed, kept):
        first = next(filter(None, (as_text(column.item(-length)) for column in raw.values())))
        notes.append(
            f"Skipped totals or footnotes from row {kept[-length] + layout.start + 1} on, "
            f"starting with {first[:40]!r}."
        )
        kept = kept[:-length]
        raw, typed, proven = typed_rows(kept)
    typed |= {names[used.index(c)]: Column(text_column(_take(body[c], kept))) for c in nominal}
    refuse_second_table(raw, typed, kept + layout.start + 1)
    if proven.decimal == ",":
        notes.append("Numbers are read with a decimal comma.")
    table = pd.DataFrame({name: column.values for name, column in typed.items()}, copy=False)
    if layout.header and not as_text(header[0]) and _are_row_names(table):
        table = table.set_index(names[0]).rename_axis(None)
        notes.append("The first column has no name, and is taken as row names.")
    table.attrs["notes"] = notes + [note for column in typed.values() for note in column.notes]
    header = header if layout.header else list(names)
    originals = _kept_cells(cells, used, kept)
    return Loaded(
        table, header, names, list(typed.values()), originals, Style(decimal=proven.decimal)
    )


def unique_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with _2, _3, … after any that is taken or repeats an earlier one."""
    wanted, seen, unique = list(names), set(taken), []
    reserved, last = set(wanted), dict.fromkeys(wanted, 1)
    for name in wanted:
        free = name
        while free in seen or (free != name and free in reserved):
            last[name] += 1
            free = f"{name}_{last[name]}"
        seen.add(free)
        unique.append(free)
    return unique


def _renaming_notes(header: list[Any], names: list[str]) -> list[str]:
    renamed = [n for cell, n in zip(header, names, strict=True) if as_text(cell) not in ("", n)]
    listed = ", ".join(map(repr, renamed[:5])) + (", …" if len(renamed) > 5 else "")
    return [f"Repeated column names are numbered: {listed}."] if renamed else []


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
    return np.fromiter((isinstance(c, str) and not c.strip() for c in column), bool, len(column))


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
    return table.shape[1] > 1 and not measured and first.is_unique and not first.hasnans


def _kept_cells(cells: Cells, used: list[int], kept: Ints) -> Cells:
    def kept_cells(wanted: Sequence[int]) -> Iterator[list[Array]]:
        start = 0
        for chunk in cells([used[position] for position in wanted]):
            end = start + len(chunk[0])
            rows = kept[np.searchsorted(kept, start) : np.searchsorted(kept, end)] - start
            yield [_take(column, rows) for column in chunk]
            start = end

    return kept_cells


def stacked(parts: Sequence[Loaded]) -> Loaded:
    """One table from several with the same columns."""
    first = parts[0]
    table = pd.concat(
        [p.table for p in parts], ignore_index=len(first.names) == first.table.shape[1]
    )
    table.attrs["notes"] = list(dict.fromkeys(n for p in parts for n in p.table.attrs["notes"]))
    columns = [
        Column(
            _joined([piece.values for piece in pieces]),
            bare_numbers=all(piece.bare_numbers for piece in pieces),
            exact=all(piece.exact for piece in pieces),
        )
        for pieces in zip(*(part.columns for part in parts), strict=True)
    ]

    def cells(wanted: Sequence[int]) -> Iterator[list[Array]]:
        for part in parts:
            yield from part.cells(wanted)

    return replace(first, table=table, columns=columns, cells=cells)


def _joined(pieces: list[Any]) -> Any:
    joined = pd.concat(map(pd.Series, pieces))
    return joined.to_numpy() if isinstance(joined.dtype, np.dtype) else joined.array


def load_frame(frame: pd.DataFrame, saved: pd.DataFrame | None = None) -> Loaded:
    """Take a table whose format has types of its own. `saved` keeps types that `frame` widens."""
    if frame.empty:
        raise NoRows
    frame.columns = unique_names(str(name).strip() for name in frame.columns)
    saved = frame if saved is None else saved
    if not saved.index.equals(pd.RangeIndex(len(saved))) or any(saved.index.names):
        levels = [name or "" for name in saved.index.names]
        saved = saved.reset_index(names=levels, allow_duplicates=True)
    header = [str(name) for name in saved.columns]
    columns = [Column(saved.iloc[:, c].array, exact=True) for c in range(len(header))]

    def cells(wanted: Sequence[int]) -> Iterator[list[Array]]:
        for start in range(0, len(saved), 20_000):
            rows = saved.iloc[start : start + 20_000]
            yield [as_cells(rows.iloc[:, c]) for c in wanted]

    names = unique_names(name or "V1" for name in header)
    return Loaded(frame, header, names, columns, cells).noting()


def as_cells(column: pd.Series) -> Array:
    return np.where(column.isna(), "", column.astype(object).to_numpy())


def with_style(loaded: Loaded, separator: str, plain_utf8: bool) -> Loaded:
    return replace(loaded, style=Style(separator, loaded.style.decimal, plain_utf8, is_text=True))
