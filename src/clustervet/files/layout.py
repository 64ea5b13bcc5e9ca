"""Where the table starts in a grid of cells: title rows, the header, a row of units."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from statistics import median_high
from typing import Any, TypeAlias

from clustervet.files.cells import as_number, cell_text, is_missing_number
from clustervet.wording import option

Grid: TypeAlias = Sequence[Sequence[Any]]

_UNIT = re.compile(
    r"[(\[{].*[)\]}]|[%‰€$£#]|°.?|[kmcnµμ]?[gmlL][23²³]?|[mµμ]?s|min|h|\S{1,6}/\S{1,4}"
    r"|(?i:units?|years?|days?|count|usd|eur|gbp|bpm|mmhg|ppm|kcal|[km]?pa|k?hz)"
)
_RULE = re.compile(r"[-–—=:+]+")
# Orange's files give each column's type and role in two rows under the names.
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "text", "time"}
_ORANGE_ROLES = {"c", "m", "i", "w", "class", "meta", "ignore", "weight"}
_GAP_IN_PREAMBLE = 12


@dataclass(frozen=True, eq=False)
class Layout:
    """The header's cells, or None if there is none, and the position of the first data row."""

    header: list[Any] | None
    start: int
    notes: list[str] = field(default_factory=list)


class _Head:
    """The first rows of a grid, with the columns that hold numbers further down."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.texts = [
            {column: text for column, cell in enumerate(row) if (text := cell_text(cell))}
            for row in grid
        ]
        self.filled = [row for row, texts in enumerate(self.texts) if texts]
        self.lower = self.filled[len(self.filled) // 2 :][:30]
        self.width = median_high(len(self.texts[row]) for row in self.lower)
        self.used = {column for row in self.lower for column in self.texts[row]}
        votes: Counter[int] = Counter()
        self.units: defaultdict[int, set[str]] = defaultdict(set)
        for row in self.lower:
            for column, text in self.texts[row].items():
                if number := as_number(text):
                    votes[column] += 1
                    self.units[column].add(number.magnitude + number.unit)
                elif not is_missing_number(text):
                    votes[column] -= 1
        self.numeric = sorted(column for column, vote in votes.items() if vote > 0)

    def number(self, row: int, column: int) -> float | None:
        """Above bare numbers, "24 h", "400nm" or "5M" is a name."""
        number = as_number(self.texts[row].get(column, ""))
        if number is None:
            return None
        lettered = (number.magnitude + number.unit)[-1:].isalpha()
        return None if lettered and self.units[column] == {""} else number.value

    def numbers(self, row: int) -> list[float]:
        found = (self.number(row, column) for column in self.numeric)
        return [number for number in found if number is not None]

    def words(self, row: int) -> list[str]:
        """The row's words in columns of numbers."""
        texts = (self.texts[row].get(c, "") for c in self.numeric if self.number(row, c) is None)
        return [text for text in texts if not is_missing_number(text) and not _RULE.fullmatch(text)]

    def is_wide(self, row: int) -> bool:
        texts = self.texts[row]
        under_row_names = len(texts) == self.width - 1 and min(self.used) not in texts
        return bool(texts) and (len(texts) > self.width / 2 or under_row_names)

    def is_wordy(self, row: int) -> bool:
        return len(self.words(row)) > len(self.numbers(row))

    def is_data(self, row: int) -> bool:
        return self.is_wide(row) and bool(self.numbers(row)) and not self.is_wordy(row)

    def recurs(self, row: int) -> float:
        """The share of the row's cells outside columns of numbers that occur again below."""
        texts = self.texts[row].keys() - self.numeric
        below = [other for other in self.texts[row + 1 :] if other != self.texts[row]]
        again = [any(other.get(c) == self.texts[row][c] for other in below) for c in texts]
        return sum(again) / max(1, len(again))


def find_layout(grid: Grid, header: bool | None = None) -> Layout:
    """Lay out the first rows of a grid. `header` settles whether there is a header."""
    if not any(cell_text(cell) for row in grid for cell in row):
        return Layout(None, len(grid))
    head = _Head(grid)
    wide = [row for row in head.filled if head.is_wide(row)]
    if header is not False and (length := _question_rows(head, top := wide[0])):
        rows = _rows_from(top + 1, length)
        note = f"Skipped {rows} below the header: the survey's questions, not answers."
        return Layout(list(grid[top]), top + 1 + length, [*_title_notes(head, top), note])
    first = _first_data_row(head)
    if first is None:
        names = wide[0] if header or head.recurs(wide[0]) <= 0.5 else None
        first = wide[0]
    else:
        names = _header_row(head, first, [row for row in wide if row < first], bool(header))
    if names is None or header is False:
        start = _top_of_data(head, first) if names is None else names
        notes = ["No header row was found, so the columns are named V1, V2, …"]
        return Layout(None, start, _title_notes(head, start) + notes * (header is None))
    start, notes = names + 1, _title_notes(head, names)
    if header is None and names == first and head.numbers(names):
        remedy = option("header", False)
        notes.append(f"Row {start} is taken as the header; {remedy} makes it a row of data.")
    cells = list(grid[names])
    if start < first and _continues_names(head, start):
        cells = _joined_names(cells, grid[start])
        notes.append(f"Rows {start} and {start + 1} together name the columns.")
        start += 1
    elif start < first and (length := _subheader_length(head, start)):
        notes.append(
            f"Skipped {_rows_from(start, length)} below the header: units or types, not values."
        )
        start += length
    return Layout(cells, start, notes)


def _rows_from(row: int, length: int) -> str:
    return f"row {row + 1}" if length == 1 else f"rows {row + 1} and {row + 2}"


def _question_rows(head: _Head, top: int) -> int:
    """Under the short names, survey tools put each question in full. Qualtrics adds its own ids."""
    if top + 2 >= len(head.texts):
        return 0
    names, questions, third = head.texts[top : top + 3]
    if third and all(text.startswith('{"ImportId"') for text in third.values()):
        return 2
    if names.keys() != questions.keys() or head.numbers(top + 1) or head.numbers(top):
        return 0
    pairs = [(names[c], questions[c]) for c in names if names[c] != questions[c]]
    spaced = sum(name.casefold() == text.casefold().replace(" ", "") for name, text in pairs)
    asked = [
        c for c in head.numeric if " " not in names.get(c, " ") and questions[c].count(" ") > 1
    ]
    return int(spaced > 1 or len(asked) > max(1, len(head.numeric) / 2))


def _continues_names(head: _Head, row: int) -> bool:
    """A name merged over several columns leaves gaps, and the row below names each of them."""
    words, gaps = head.words(row), set(head.numeric) - head.texts[row - 1].keys()
    names_gaps = bool(gaps) and gaps <= head.texts[row].keys()
    return names_gaps and not head.numbers(row) and len(set(words)) > 1


def _joined_names(upper: Sequence[Any], lower: Sequence[Any]) -> list[str]:
    names, group = [], ""
    for above, below in zip_longest(map(cell_text, upper), map(cell_text, lower), fillvalue=""):
        group = above or (group if below else "")
        names.append(group if below == group else f"{group} {below}".strip())
    return names


def _subheader_length(head: _Head, row: int) -> int:
    texts, below = set(head.texts[row].values()), set(head.texts[row + 1].values())
    if set() < set(head.words(row)) <= _ORANGE_TYPES and below <= _ORANGE_ROLES:
        return 2
    is_rule = bool(texts) and all(map(_RULE.fullmatch, texts))
    return int(is_rule or _is_units(head, row))


def _first_data_row(head: _Head) -> int | None:
    """The first row of numbers, past export details such as "Rows, 300" and an empty row."""
    first = next((row for row in head.filled if head.is_data(row)), None)
    if first is None or len(head.numbers(first)) == len(head.texts[first]):
        return first
    for before, row in pairwise(head.filled):
        if row > first + _GAP_IN_PREAMBLE or row >= head.lower[0]:
            break
        opens_block = first <= before < row - 1 and head.is_wide(row) and head.is_wordy(row)
        if opens_block and head.texts[row] not in head.texts[:row] and not head.recurs(row):
            return next(
                (later for later in head.filled if later > row and head.is_data(later)), first
            )
    return first


def _header_row(head: _Head, first: int, above: list[int], required: bool) -> int | None:
    wordy = [row for row in above if head.is_wordy(row)]
    is_named = any(len(head.words(row)) >= len(head.numbers(first)) for row in wordy[-2:])
    if not is_named and _is_numbered_header(head, first):
        return first
    if wordy:
        return max(wordy, key=lambda row: (*_fitness(head, row), row))
    # Row names have no name above them, and may be the only column of numbers.
    if above and not head.numbers(top := above[0]) and not head.recurs(top):
        is_short = len(head.grid[top]) < len(head.grid[first])
        if required or is_short or (head.numeric[0] == 0 and not cell_text(head.grid[top][0])):
            return top
    names_half = len(head.words(first)) == len(head.numbers(first)) and not head.recurs(first)
    return first if required or names_half else None


def _fitness(head: _Head, row: int) -> tuple[bool, bool, int, bool]:
    """Names differ from each other and from the values, and sit above the columns in use."""
    texts = head.texts[row]
    inside = {text for column, text in texts.items() if column in head.used}
    overhang = len(texts.keys() - head.used)
    under_header = row > 0 and head.is_wide(row - 1) and head.is_wordy(row - 1)
    is_units = under_header and _subheader_length(head, row)
    # A lone word under a full header is a stray in the first row; under "Exported:" it is a name.
    is_stray = under_header and len(head.words(row)) == 1 and ":" not in str(head.grid[row - 1][0])
    size = len(inside) - (overhang > len(inside) / 2)
    return not is_units, head.recurs(row) <= 0.5, size, not is_stray


def _is_units(head: _Head, row: int) -> bool:
    # A name merged over both rows is in both.
    words = [word for word in head.words(row) if word not in head.texts[row - 1].values()]
    units = sum(bool(_UNIT.fullmatch(word)) for word in words)
    all_words = len(words) == len(head.numeric) > 2 and len(set(words)) > 1
    narrower = head.texts[row].keys() < head.texts[row - 1].keys() & head.used
    return not head.numbers(row) and (units > len(words) / 2 or (all_words and narrower))


def _is_numbered_header(head: _Head, row: int) -> bool:
    """Whether the row's numbers are names: years, 0, 1, 2, …, or a long run such as wavelengths."""
    numbers = head.numbers(row)
    below = [head.numbers(other) for other in head.lower if other > row]
    if not numbers or not below or head.recurs(row):
        return False
    if _names_samples(head, row, below):
        return True
    if not _is_ordered(numbers):
        return False
    if len(numbers) > 1 and _are_years(numbers):
        return not any(_are_years(other) for other in below)
    if sum(map(_is_ordered, below)) > len(below) / 2 and len(numbers) > 3:
        return False
    if numbers[0] in (0, 1) and all(b - a == 1 for a, b in pairwise(numbers)):
        columns = [c for c in head.numeric if as_number(head.texts[row].get(c, ""))]
        under = [as_number(head.texts[other].get(c, "")) for other in head.lower for c in columns]
        fractions = sum(bool(number and number.value % 1) for number in under) > 0.8 * len(under)
        typed_whole = not any("." in text for text in head.texts[row].values())
        spread = len({number for other in below for number in other}) > 20
        unlikely = len(numbers) > (2 if spread else 4) and numbers not in below
        corner = min(head.used) not in head.texts[row] and spread
        return typed_whole and len(numbers) > 1 and (fractions or unlikely or corner)
    return len(numbers) >= (3 if head.words(row) else 10)


def _names_samples(head: _Head, row: int, below: list[list[float]]) -> bool:
    """A label, then doses or sample numbers: whole and all different, above fractions."""
    numbers, under = head.numbers(row), [number for other in below for number in other]
    if len(set(numbers)) < max(3, len(numbers)) or any(number % 1 for number in numbers):
        return False
    labelled = 0 not in head.numeric and not re.search(r"\d", head.texts[row].get(0, ""))
    typed_whole = all(head.texts[row].get(column, "").isdecimal() for column in head.numeric)
    fractions = sum(bool(number % 1) for number in under)
    return labelled and typed_whole and fractions > max(20, 0.93 * len(under))


def _is_ordered(numbers: list[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers)) or all(a > b for a, b in pairwise(numbers))


def _are_years(numbers: list[float]) -> bool:
    return all(1800 <= number <= 2100 and number % 1 == 0 for number in numbers)


def _top_of_data(head: _Head, first: int) -> int:
    """With no header, rows with many gaps may come before the first full one."""
    while first and head.texts[first - 1] and not head.words(first - 1):
        only_gaps = all(map(is_missing_number, head.texts[first - 1].values()))
        if not (head.is_wide(first - 1) or head.numbers(first - 1) or only_gaps):
            break
        first -= 1
    return first


def _title_notes(head: _Head, end: int) -> list[str]:
    titles = [row for row in head.filled if row < end]
    if not titles:
        return []
    text = " ".join(head.texts[titles[0]].values())
    rows = "1 title row" if len(titles) == 1 else f"{len(titles)} title rows"
    return [f"Skipped {rows} above the table, starting with {text[:40]!r}."]
