"""More columns from a second file, such as a sample sheet, joined by row name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.files.cells import cell_text
from clustervet.files.column_types import TypedColumn, is_whole
from clustervet.files.loaded import Loaded, unique_names, values_of
from clustervet.files.spelling import fold, loosely
from clustervet.types import Array, Ints
from clustervet.wording import counted, listed, option

# Numbers that name rows stand at the left, unless both files call their column alike.
_LEADING, _MOST_KEYS = 3, 20


class _Key(NamedTuple):
    """A column that may name the rows: its place among the saved columns, and its cells as text."""

    place: int
    name: str
    texts: pd.Series
    worded: bool


def annotated(loaded: Loaded, sheet: Loaded, source: str) -> tuple[Loaded, list[str]]:
    """`loaded` with the columns of `sheet` after its own, and the names that they got."""
    rows, key, notes = _matched(loaded, sheet, source)
    places = [c for c in range(len(sheet.names)) if c != key and cell_text(sheet.header[c])]
    if not places:
        raise InputError(
            f"{source} has names, but no column to add. Check that it is the right file."
        )
    wanted = [sheet.names[c] for c in places]
    names = unique_names(wanted, taken=loaded.names)
    notes[0] += f" It adds {listed(names)}."
    if renamed := [new for old, new in zip(wanted, names, strict=True) if old != new]:
        notes.append(
            f"The table has such columns already, so those of {source} are {listed(renamed)}."
        )
    columns = [_taken(sheet.columns[c], rows) for c in places]
    added = pd.DataFrame({n: c.values for n, c in zip(names, columns, strict=True)})
    table = pd.concat([loaded.table, added.set_axis(loaded.table.index)], axis=1)
    table.attrs["notes"] = [*loaded.table.attrs["notes"], *notes]
    saved = [
        np.concatenate([*parts, [""]])[rows] for parts in zip(*sheet.cells(places), strict=True)
    ]
    own = len(loaded.names)

    def cells(wanted: Sequence[int]) -> Iterator[list[Array]]:
        start, mine = 0, [c for c in wanted if c < own] or [0]
        for chunk in loaded.cells(mine):
            found, end = dict(zip(mine, chunk, strict=True)), start + len(chunk[0])
            yield [found[c] if c < own else saved[c - own][start:end] for c in wanted]
            start = end

    joined = replace(
        loaded,
        table=table,
        header=[*loaded.header, *names],
        names=[*loaded.names, *names],
        columns=[*loaded.columns, *columns],
        cells=cells,
        style=replace(loaded.style, plain_utf8=loaded.style.plain_utf8 and sheet.style.plain_utf8),
    )
    return joined, names


def lacks_header(loaded: Loaded, sheet: Loaded) -> bool:
    """Whether the sheet's first line, taken for a header, names a row that no other line does."""
    first, below = cell_text(sheet.header[0]), pd.Series(sheet.columns[0].values).map(cell_text)
    if not first or first in set(below):
        return False
    keys = [set(key.texts) for key in _keys(loaded, set()) if key.worded]
    return any(first in names and below.isin(names).any() for names in keys)


def _taken(column: TypedColumn, rows: Ints) -> TypedColumn:
    return replace(column, values=values_of(pd.Series(column.values).reindex(rows)))


def _matched(loaded: Loaded, sheet: Loaded, source: str) -> tuple[Ints, int | None, list[str]]:
    """Each row's row of the sheet or −1, the sheet's column of names, and notes."""
    shared = set(map(fold, loaded.names)) & set(map(fold, sheet.names))
    ours, theirs = _keys(loaded, shared), _keys(sheet, shared)
    # A few classes or cluster numbers match by chance. Names mostly differ.
    theirs = [key for key in theirs if 2 * key.texts.nunique() > key.texts.count()]
    pairs = [(a, b, _positions(a, b)) for a, b in product(ours, theirs) if _comparable(a, b)]
    pairs = [pair for pair in pairs if (pair[2] >= 0).any()]
    if not pairs:
        return _by_position(loaded, sheet, source, ours, theirs)
    own, other, rows = max(pairs, key=_credibility)
    _refuse_repeats(sheet, other, source)
    found = rows >= 0
    by = repr(other.name) if other.name else "row name"
    notes = [f"Joined {source} by {by}: {found.sum():,} of {counted(len(rows), 'row')} match."]
    if not found.all():
        names = listed(map(repr, own.texts[~found].fillna("")), 4)
        notes.append(f"No line in {source} for {counted(int((~found).sum()), 'row')}: {names}.")
    if len(spare := other.texts[~other.texts.isin(other.texts.iloc[rows[found]])].dropna()):
        names = listed(map(repr, spare), 4)
        notes.append(f"No row for {counted(len(spare), 'line')} of {source}: {names}.")
    return rows, other.place, notes


def _keys(loaded: Loaded, shared: set[str]) -> list[_Key]:
    keys: list[_Key] = []
    for place, (name, column) in enumerate(zip(loaded.names, loaded.columns, strict=True)):
        kind = column.values.dtype.kind
        if (
            place >= _LEADING
            and fold(name) not in shared
            and (kind != "O" or len(keys) > _MOST_KEYS)
        ):
            continue
        if kind != "f" or is_whole(pd.Series(column.values).to_numpy(float, na_value=np.nan)):
            cells = pd.Series(column.values).astype(object).map(cell_text, na_action="ignore")
            title = name if cell_text(loaded.header[place]) else ""
            keys.append(_Key(place, title, cells.astype(object), worded=kind not in "iuf"))
    return keys


def _comparable(ours: _Key, theirs: _Key) -> bool:
    """Any two columns of whole numbers share some, so numbers need more than that."""
    if theirs.worded or fold(ours.name) == fold(theirs.name):
        return True
    if _counts_rows(theirs) and set(ours.texts) != set(theirs.texts):
        return False
    return ours.place == theirs.place == 0 and (ours.worded or ours.texts.is_unique)


def _counts_rows(key: _Key) -> bool:
    """Unless told not to, pandas saves row numbers from 0, and R from 1."""
    if key.name or key.worded or key.texts.hasnans:
        return False
    numbers = np.sort(key.texts.to_numpy(float))
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _credibility(pair: tuple[_Key, _Key, Ints]) -> tuple[bool, bool, bool, int]:
    """Row numbers match whatever the order of the rows, so real names come first."""
    ours, theirs, rows = pair
    matched = len(np.unique(rows[rows >= 0]))
    most = 2 * matched > min(ours.texts.nunique(), theirs.texts.nunique())
    return most, theirs.worded, bool(theirs.name) and fold(ours.name) == fold(theirs.name), matched


def _positions(ours: _Key, theirs: _Key) -> Ints:
    """Names match as they are spelled or, where that leaves no doubt, loosely."""
    names = theirs.texts.dropna().drop_duplicates()
    rows: Ints = np.append(names.index, -1)[pd.Index(names).get_indexer(ours.texts)]
    left, spare = ours.texts[rows < 0].dropna(), names[~names.isin(ours.texts)]
    if len(left) and len(spare):
        loose = spare.map(loosely).drop_duplicates(keep=False)
        codes, distinct = pd.factorize(left)
        found = pd.Index(loose).get_indexer(distinct.map(loosely))
        rows[left.index] = np.append(loose.index, -1)[found][codes]
    return rows


def _refuse_repeats(sheet: Loaded, key: _Key, source: str) -> None:
    repeated = key.texts.duplicated(keep=False) & key.texts.notna()
    lines = sheet.table[repeated.to_numpy()].astype(str).set_axis(key.texts[repeated])
    different = lines.reset_index(allow_duplicates=True).drop_duplicates().iloc[:, 0]
    if different.duplicated().any():
        raise InputError(
            f"{source} has different lines for {different[different.duplicated()].iloc[0]!r}. "
            "Keep one line for each name."
        )


def _by_position(
    loaded: Loaded, sheet: Loaded, source: str, ours: list[_Key], theirs: list[_Key]
) -> tuple[Ints, None, list[str]]:
    """Labels are often saved bare, one to a line."""
    rows = len(loaded.table)
    named = [key for key in theirs if key.worded or key.place == 0]
    counters = [key for key in named if _counts_rows(key)]
    if len(sheet.table) == rows and named == counters:
        order = counters[0].texts.to_numpy(float).argsort() if counters else np.arange(rows)
        return order, None, [f"{source} names no rows, so is joined in their order."]
    if named == counters:
        raise InputError(
            f"{source} names no rows, and has {len(sheet.table):,} where the table has {rows:,}. "
            "Give both files a column of names."
        )
    ours = sorted(ours, key=lambda key: not key.worded)
    example = f"such as {ours[0].texts.iloc[0]!r}" if ours else "which have none"
    remedy = "Give both files a column of the same names."
    if 2 * named[0].texts.isin(loaded.names).sum() > len(sheet.table):
        remedy = f"They name its columns: add {option('transpose', True)}."
    raise InputError(
        f"The names in {source}, such as {named[0].texts.iloc[0]!r}, match none of the table's "
        f"rows, {example}. {remedy}"
    )
