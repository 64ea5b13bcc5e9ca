"""A table that has been read, with the cells that it was read from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from clustervet.annotated import Annotated
from clustervet.errors import InputError
from clustervet.files.column_types import TypedColumn, holds_text, text_column
from clustervet.types import Array

# Given column positions, yields their cells as they were saved, some rows at a time.
Cells: TypeAlias = Callable[[Sequence[int]], Iterator[list[Array]]]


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
    columns: list[TypedColumn]
    cells: Cells
    style: Style = field(default_factory=Style)
    matrix: Annotated | None = None

    def with_matrix(self, table: pd.DataFrame) -> "pd.DataFrame | Annotated":
        """What to analyse: our `table`, perhaps rearranged, and the `matrix` that it annotates."""
        return table if self.matrix is None else replace(self.matrix, obs=table)

    def noting(self, *notes: str) -> "Loaded":
        self.table.attrs["notes"] = [*notes, *self.table.attrs.get("notes", [])]
        return self


def held(columns: Sequence[Array]) -> Cells:
    return lambda wanted: iter([[columns[position] for position in wanted]])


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


def stacked(parts: Sequence[Loaded]) -> Loaded:
    """One table from several with the same columns."""
    if len({len(part.names) for part in parts}) > 1:
        parts = [_without_row_names(part) for part in parts]
    first = parts[0]
    table = pd.concat(
        [p.table for p in parts], ignore_index=len(first.names) == first.table.shape[1]
    )
    for name in table:
        if len({holds_text(part.table[name]) for part in parts}) > 1:
            table[name] = _joined([part.table[name] for part in parts])
    table.attrs["notes"] = list(dict.fromkeys(n for p in parts for n in p.table.attrs["notes"]))
    columns = [
        TypedColumn(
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


def _without_row_names(part: Loaded) -> Loaded:
    own = len(part.names) - part.table.shape[1]

    def cells(wanted: Sequence[int]) -> Iterator[list[Array]]:
        return part.cells([position + own for position in wanted])

    return Loaded(
        part.table, part.header[own:], part.names[own:], part.columns[own:], cells, part.style
    )


def _joined(pieces: list[Any]) -> Any:
    """A label can be a number in one file and text in the next. It is then text in all."""
    series = [pd.Series(piece) for piece in pieces]
    if any(map(holds_text, series)):
        series = [
            piece if holds_text(piece) else pd.Series(text_column(as_cells(piece)))
            for piece in series
        ]
    return values_of(pd.concat(series))


def values_of(column: pd.Series) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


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
    columns = [TypedColumn(saved.iloc[:, c].array, exact=True) for c in range(len(header))]

    def cells(wanted: Sequence[int]) -> Iterator[list[Array]]:
        for start in range(0, len(saved), 20_000):
            rows = saved.iloc[start : start + 20_000]
            yield [as_cells(rows.iloc[:, c]) for c in wanted]

    names = unique_names(name or "V1" for name in header)
    return Loaded(frame, header, names, columns, cells).noting()


def as_cells(column: pd.Series) -> Array:
    return np.where(column.isna(), "", np.fromiter(column.tolist(), object, len(column)))


def with_style(loaded: Loaded, separator: str, plain_utf8: bool) -> Loaded:
    return replace(loaded, style=Style(separator, loaded.style.decimal, plain_utf8, is_text=True))
