"""From columns of cells to columns of numbers, dates or text."""

import datetime
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.files.cells import (
    MISSING,
    UNDETECTED,
    Number,
    as_number,
    cell_text,
    in_one_column,
    is_missing_number,
)
from clustervet.types import Array, Ints
from clustervet.wording import option

_FEW_VALUES = 10
_FEW_BANDS = 7
_GLANCE = 300
_DURATION = re.compile(r"(?:(\d{1,5}) days?,? )?(\d{1,5}):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_DURATION_NAME = re.compile(r"dur[aéem]|dauer|elapsed|spent|taken|length|wait|\blap|runtime", re.I)


@dataclass(frozen=True, eq=False)
class Marks:
    """What is known of the decimal mark, apart from the cells at hand."""

    given: str | None = None
    seen: frozenset[str] = frozenset()
    # Semicolons are the separator of countries where 1.234 is over a thousand.
    semicolons: bool = False

    @property
    def decimal(self) -> str:
        return self.given or ("," if self.seen == {","} else ".")


@dataclass(frozen=True, eq=False)
class TypedColumn:
    values: Any
    notes: list[str] = field(default_factory=list)
    # Numbers with no unit taken off them.
    bare_numbers: bool = False
    # The values say all that the cells said.
    exact: bool = False


@dataclass(frozen=True, eq=False)
class _Numbers:
    """A numeric column as `codes` into its distinct cells, before the decimal mark is settled."""

    codes: Ints
    cells: list[Any]
    numbers: list[Number | None]
    strays: list[int]
    unit: str

    def marks(self) -> set[str]:
        found = [number for number in self.numbers if number and None in number[:2]]
        return {"," if number.with_point is None else "." for number in found}


def type_columns(
    columns: Mapping[str, Array], rows: Ints, marks: Marks
) -> tuple[dict[str, TypedColumn], Marks]:
    """Type each column, and add the decimal marks that the cells prove. `rows` are for messages."""
    found = {name: _recognise(name, cells) for name, cells in columns.items()}
    own = {name: column.marks() for name, column in found.items() if isinstance(column, _Numbers)}
    seen = marks.seen.union(*own.values())
    typed = {
        name: _settle(name, column, rows, marks, frozenset(own[name]) or seen)
        if isinstance(column, _Numbers)
        else column
        for name, column in found.items()
    }
    return typed, replace(marks, seen=seen)


def text_column(cells: Array) -> Any:
    codes, distinct = _distinct(cells)
    texts = [None if (text := cell_text(cell)) in MISSING else text for cell in distinct]
    return text_array(texts).take(codes)


def text_array(texts: Iterable[str | None]) -> Any:
    """Text as this pandas holds it by default: as objects before pandas 3."""
    return pd.Series([np.nan if text is None else text for text in texts], dtype=str).array


def holds_text(values: Any) -> bool:
    kind: str = pd.api.types.infer_dtype(pd.Series(values, copy=False))
    return kind == "string"


def _distinct(cells: Array) -> tuple[Ints, list[Any]]:
    if pd.api.types.infer_dtype(cells, skipna=False) != "string":
        # True equals 1, and would be counted as the same cell.
        cells = np.array([cell_text(c) if isinstance(c, bool) else c for c in cells], dtype=object)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return codes, distinct.tolist()


def _recognise(name: str, cells: Array) -> TypedColumn | _Numbers:
    if cells.dtype != object:
        return TypedColumn(whole_if_possible(cells), bare_numbers=True, exact=True)
    filled = cells[cells != ""]
    kind = pd.api.types.infer_dtype(filled, skipna=False)
    if kind in ("floating", "integer", "mixed-integer-float", "empty"):
        numbers = np.where(cells == "", np.nan, cells).astype(np.float64)
        return TypedColumn(whole_if_possible(numbers), bare_numbers=True, exact=True)
    if all(isinstance(cell, datetime.date) for cell in filled):
        moments = np.array([cell or None for cell in cells], "datetime64[us]")
        return TypedColumn(pd.array(moments), exact=True)
    glance = filled[:: max(1, len(filled) // _GLANCE)]
    if _are_durations(name, glance) and _are_durations(name, filled):
        spans = [_as_duration(cell) for cell in cells]
        note = f"Column {name!r} is read as durations, which count in seconds."
        return TypedColumn(pd.to_timedelta(spans).array, [note], exact=kind == "timedelta")
    words = sum(not as_number(cell) and _is_word(cell_text(cell)) for cell in glance)
    return (
        TypedColumn(text_column(cells))
        if words > 0.7 * len(glance)
        else _count_numbers(name, cells)
    )


def _as_duration(cell: object) -> datetime.timedelta | None:
    if isinstance(cell, datetime.timedelta):
        return cell
    if parts := _DURATION.fullmatch(cell_text(cell)):
        days, hours, minutes, seconds = (float(part or 0) for part in parts.groups())
        return datetime.timedelta(days, seconds, minutes=minutes, hours=hours)
    return None


def _are_durations(name: str, cells: Array) -> bool:
    """1:30:00 may be a time of day, unless its format, its name or a 25:00:00 says otherwise."""
    proven = bool(_DURATION_NAME.search(name))
    for cell in cells:
        if (span := _as_duration(cell)) is None and not is_missing_number(cell_text(cell)):
            return False
        long = span is not None and span > datetime.timedelta(1)
        proven = proven or long or span is cell or "day" in cell_text(cell)
    return proven and any(_as_duration(cell) is not None for cell in cells)


def _is_word(text: str) -> bool:
    return not is_missing_number(text) and not UNDETECTED.fullmatch(text)


def _count_numbers(name: str, cells: Array) -> TypedColumn | _Numbers:
    codes, distinct = _distinct(cells)
    counts = np.bincount(codes)
    numbers = in_one_column([as_number(cell) for cell in distinct])
    if any(number.is_code for number in numbers if number) and _all_whole(numbers):
        note = f"Column {name!r} is kept as text: it has leading zeros or over 15 digits."
        return TypedColumn(text_column(cells), [note])
    # Beside few other values, "<18" names a band, and is best kept as it was written.
    if len(distinct) <= min(_FEW_BANDS, len(cells) / 3) and any(n and n.bound for n in numbers):
        return TypedColumn(text_column(cells))
    unit = _keep_commonest_unit(numbers, counts)
    others = [place for place, number in enumerate(numbers) if number is None]
    # "3+" or "None" beside 1 and 2 is one more category, and "n/k" among measurements is not.
    varied = len(distinct) - len(others) > _FEW_VALUES
    words = {place: cell_text(distinct[place]) for place in others}
    strays = [
        place
        for place, word in words.items()
        if _is_word(word) or (word.casefold() == "none" and not varied)
    ]
    numeric, stray = len(cells) - counts[others].sum(), counts[strays].sum()
    tolerated = stray <= 1 or (varied and (stray <= numeric / 9 or len(strays) <= 2))
    if numeric > stray and tolerated:
        return _Numbers(codes, distinct, numbers, strays, unit)
    notes = []
    if varied:
        example = cell_text(distinct[strays[0]])
        notes.append(
            f"Column {name!r} is read as text: {stray:,} of its cells are not numbers, "
            f"such as {example!r:.60}."
        )
    return TypedColumn(text_column(cells), notes)


def _all_whole(numbers: list[Number | None]) -> bool:
    return all(number.with_point == number.with_comma for number in numbers if number)


def _keep_commonest_unit(numbers: list[Number | None], counts: Ints) -> str:
    """Cells in another unit stop being numbers: 300 g is not more than 5 kg."""
    units: dict[str, int] = {}
    for number, count in zip(numbers, counts.tolist(), strict=True):
        if number and (number.unit or not number.bound):
            units[number.unit] = units.get(number.unit, 0) + count
    named = set(units) - {""}
    if len(named) == 1 and set(*named) & set("$€£¥₹"):
        return named.pop()
    unit = max(units, key=units.__getitem__, default="")
    # A limit is often written without its unit.
    numbers[:] = [
        number if number and (number.unit == unit or (number.bound and not number.unit)) else None
        for number in numbers
    ]
    return unit


def _settle(
    name: str, column: _Numbers, rows: Ints, marks: Marks, seen: frozenset[str]
) -> TypedColumn:
    notes = []
    doubtful = [place for place, n in enumerate(column.numbers) if n and n.is_ambiguous]
    mark = marks.given or (next(iter(seen)) if len(seen) == 1 else None)
    if doubtful:
        example = cell_text(column.cells[doubtful[0]])
        if mark is None and (seen or not _points_are_decimal(column, doubtful, marks)):
            with_point, with_comma = map(cell_text, (column.numbers[doubtful[0]] or ())[:2])
            raise InputError(
                f"Column {name!r} has {example!r} in row {rows[column.codes == doubtful[0]][0]}, "
                f"which can mean {with_point} or {with_comma}. Name the decimal mark: "
                f"{option('decimal', '.')} for {with_point}, "
                f"or {option('decimal', ',')} for {with_comma}."
            )
        if (mark or ".") not in example and not marks.given:
            notes.append(f"Column {name!r}: {example!r} is read as thousands.")
    distinct = np.array([_value(number, mark) for number in column.numbers])
    if column.unit:
        notes.append(f"Column {name!r} is read as numbers, in {column.unit!r}.")
    short = next(
        (c for c, n in zip(column.cells, column.numbers, strict=True) if n and n.magnitude), None
    )
    if short:
        value = distinct[column.cells.index(short)]
        notes.append(f"Column {name!r} is read as numbers: {short!r} is {cell_text(value)}.")
    if column.strays:
        notes.append(_stray_note(name, column, rows))
    if limits := _limits(column, distinct):
        texts = [
            limits.get(place, cell_text(value)) or None for place, value in enumerate(distinct)
        ]
        return TypedColumn(text_array(texts).take(column.codes), notes)
    bare = not column.unit and not short
    values = whole_if_possible(distinct[column.codes])
    return TypedColumn(values, notes, bare, exact=bare and not column.strays)


def _limits(column: _Numbers, values: Array) -> dict[int, str]:
    """Cells such as <0.5 have no one value. They stay text, with a decimal point and no unit."""
    limits = {}
    for place, (cell, number) in enumerate(zip(column.cells, column.numbers, strict=True)):
        if number and number.bound:
            limits[place] = number.bound + cell_text(values[place])
        elif not number and UNDETECTED.fullmatch(cell_text(cell)):
            limits[place] = cell_text(cell)
    return limits


def _points_are_decimal(column: _Numbers, doubtful: list[int], marks: Marks) -> bool:
    """1.234 is taken at face value, except between semicolons or beside the likes of 875."""
    if marks.semicolons or any("," in column.cells[place] for place in doubtful):
        return False
    return not any(n and not n.is_ambiguous and 100 <= abs(n.value) < 1000 for n in column.numbers)


def _value(number: Number | None, mark: str | None) -> float:
    if number is None:
        return np.nan
    return number.with_comma if mark == "," and number.with_comma is not None else number.value


def _stray_note(name: str, column: _Numbers, rows: Ints) -> str:
    places = np.flatnonzero(np.isin(column.codes, column.strays))
    listed = ", ".join(
        f"{cell_text(column.cells[column.codes[place]])!r:.60} in row {rows[place]}"
        for place in places[:5]
    )
    more = f" and {len(places) - 5:,} more" if len(places) > 5 else ""
    return f"Column {name!r} holds numbers, so this counts as missing: {listed}{more}."


def is_whole(values: Array) -> bool:
    """Whether no value has a fraction. Missing ones do not count."""
    return not any((part != np.floor(part))[part == part].any() for part in (values[:100], values))


def whole_if_possible(values: Array) -> Array:
    whole = values.dtype.kind == "f" and is_whole(values) and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if whole else values
