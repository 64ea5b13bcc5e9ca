"""Rows in and below a table that are no part of it: totals, footnotes, and another table."""

import re
from collections.abc import Mapping

import numpy as np

from clustervet.errors import InputError
from clustervet.files.cells import as_number, cell_text, is_missing_number
from clustervet.files.column_types import TypedColumn, holds_text
from clustervet.types import Array, Ints

_TOTAL = (
    r"(?:sub|sous)?-?total[es]?|totaux|sum|(?:zwischen|gesamt)?summe|somme|suma|(?:ins)?gesamt"
    r"|(?:gesamt)?ergebnis|ensemble|overall"
)
_SUMMARY = re.compile(
    rf"(?:grand )?(?:{_TOTAL}|mean|average|avg|moyenne|mittelwert|durchschnitt|m[eé]diane?"
    r"|min(?:imum)?|max(?:imum)?|sd|std|(?:st|std|standard)\.? ?dev(?:iation)?|variance|varianz"
    r"|[eé]cart[- ]type|standardabweichung|count|anzahl)(?: général)?[.:]?",
    re.IGNORECASE,
)
_NAMES_TOTAL = re.compile(rf"\b(?:{_TOTAL})\b", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[#*©†]|```|(?:sources?|notes?|quelle)\s?:|\(\d+ rows", re.IGNORECASE)
_MOST_ROWS = 8
# Totals between rows come from spreadsheets, and looking for them reads every label.
_MOST_ROWS_WITH_TOTALS = 100_000


def is_footnote(text: str) -> bool:
    return bool(_FOOTNOTE.match(text))


def footer_length(cells: Mapping[str, Array], typed: Mapping[str, TypedColumn], rows: Ints) -> int:
    """How many of the last rows are totals or footnotes. `rows` skip where a row was empty."""
    numeric = {name: c.values for name, c in typed.items() if c.values.dtype.kind in "if"}
    length = 0
    for place in range(len(rows) - 1, max(2, len(rows) - 1 - _MOST_ROWS), -1):
        texts = {name: cell_text(column.item(place)) for name, column in cells.items()}
        texts = {name: text for name, text in texts.items() if not is_missing_number(text)}
        words = {name: text for name, text in texts.items() if not as_number(text)}
        apart = rows[place] > rows[place - 1] + 1
        if len(texts) == len(words) == 1 < len(cells) and next(iter(cells)) in words:
            [(name, text)] = words.items()
            is_sentence = " " in text and (name in numeric or (apart and len(text) > 25))
            ends = is_footnote(text) or is_sentence
        else:
            ends = _is_summary(words, numeric, cells, place, apart)
        if ends:
            length = len(rows) - place
        elif not any(_SUMMARY.fullmatch(word) for word in words.values()):
            break
    return length


def _is_summary(
    words: dict[str, str],
    numeric: dict[str, Array],
    cells: Mapping[str, Array],
    place: int,
    apart: bool,
) -> bool:
    labels = [name for name, word in words.items() if _SUMMARY.fullmatch(word)]
    filled = [values for values in numeric.values() if values[place] == values[place]]
    if not labels:
        sums = (_sums_up(values, place, 1e-9, averaged=False) for values in filled)
        return len(filled) > 1 and all(sums)
    # Total is also a company, and Max a person: the word alone is not enough.
    if (cells[labels[0]][:place] == cells[labels[0]][place]).any():
        return False
    matches = sum(_sums_up(values, place, 0.005, averaged=True) for values in filled)
    return labels[0] in numeric or bool(apart) or matches >= max(1, len(filled) / 2)


def _sums_up(values: Array, place: int, tolerance: float, *, averaged: bool) -> bool:
    above = values[:place]
    total, count = np.nansum(above, dtype=np.float64), np.count_nonzero(above == above)
    if count < 3 or total == 0 or (not averaged and np.count_nonzero(above) < 3):
        return False
    summaries = [total, total / count] if averaged else [total]
    return bool(np.isclose(summaries, values[place], rtol=tolerance, atol=0).any())


def inner_totals(typed: Mapping[str, TypedColumn]) -> Ints:
    """Rows called a total that add up the rows since the last, the rows below, or all others."""
    numeric = [column.values for column in typed.values() if column.values.dtype.kind in "if"]
    if not numeric or len(numeric[0]) > _MOST_ROWS_WITH_TOTALS:
        return np.arange(0)
    texts = [column.values for column in typed.values() if holds_text(column.values)]
    called = np.zeros(len(numeric[0]), dtype=bool)
    for labels in texts[:2]:
        called |= labels.isin(list(filter(_NAMES_TOTAL.search, labels.unique().dropna().tolist())))
    places = np.flatnonzero(called)
    if not len(places):
        return places
    matches, filled = np.zeros(len(places)), np.zeros(len(places))
    for values in numeric:
        own, others = values[places], np.nan_to_num(values.astype(np.float64))
        others[places] = 0
        running = np.cumsum(others)
        between = np.diff(running[places], prepend=0, append=running[-1])
        sums = np.array([between[:-1], between[1:], np.full(len(places), running[-1])])
        telling = (own == own) & (own != 0)
        matches += telling & np.isclose(sums, own, rtol=1e-3, atol=0).any(axis=0)
        filled += telling
    # Where "total" is a category, a few of its rows add up by chance.
    return places if (matches >= np.maximum(filled / 2, min(2, len(numeric)))).all() else places[:0]


def refuse_second_table(
    cells: Mapping[str, Array], typed: Mapping[str, TypedColumn], rows: Ints
) -> None:
    """After an empty row, words across all the columns of numbers are another table's header."""
    numeric = [name for name, column in typed.items() if column.values.dtype.kind in "if"]
    if len(numeric) < 2 or rows[-1] - rows[0] < len(rows):
        return
    places = np.flatnonzero(np.diff(rows[:-1]) > 1) + 1
    for name in numeric:
        places = places[np.isnan(typed[name].values[places])]
    for place in places:
        if not any(is_missing_number(cell_text(cells[name].item(place))) for name in numeric):
            raise InputError(
                f"A second table starts in row {rows[place]}. Give each its own file or sheet."
            )
