"""The cells of one column, read as numbers or as text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustervet.files.cells import BOUND, UNDETECTED, Number, as_number, in_one_column
from clustervet.files.spelling import fold, tidy
from clustervet.types import Floats, Ints

_NO_VALUE = ("", "?")
# The ways to write 0 and 1, after `fold`.
YES_OR_NO = dict.fromkeys(("0", "no", "n", "false", "f", "non", "nein"), 0)
YES_OR_NO |= dict.fromkeys(("1", "yes", "y", "true", "t", "oui", "ja"), 1)
_GLANCE = 20
_GENOTYPE = re.compile(r"(([a-z])\2)+", re.IGNORECASE)


def holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def as_text(value: object) -> str:
    """Whole numbers are written alike, since one missing cell turns integers into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def read_texts(column: pd.Series, *, strict: bool = False) -> tuple[Ints, pd.Series]:
    """Codes into the column's distinct texts, in order of appearance. Missing cells get −1."""
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError):  # cells that cannot be hashed, such as lists
        if strict:
            raise
        codes, distinct = pd.factorize(column.astype(object).map(as_text, na_action="ignore"))
    if not isinstance(distinct.dtype, pd.StringDtype):
        distinct = [as_text(value) for value in distinct.tolist()]
    texts = pd.Series(distinct, dtype="str")
    blank = texts.str.strip().isin(_NO_VALUE).to_numpy()
    if blank.any():
        codes = np.append(np.where(blank, -1, np.cumsum(~blank) - 1), -1)[codes]
        texts = texts[~blank]
    return codes, texts


@dataclass(frozen=True)
class Reading:
    """How a column's cells become numbers. Its `codes` are missing.

    `censored` reads <0.5 as "half" its limit, as the "limit", or as "missing"; >100 is 100 unless
    it is missing. `limit` stands in where a cell such as <LOD states none.
    A number under the `floor` or over the `ceiling` is a slip, and missing too.
    """

    codes: tuple[float, ...] = ()
    censored: str = "missing"
    limit: float | None = None
    floor: float | None = None
    ceiling: float | None = None

    @property
    def bounded(self) -> bool:
        return self.floor is not None or self.ceiling is not None


PLAIN = Reading()


def parse_numbers(texts: pd.Series) -> Floats:
    """The number that each text spells, or NaN, and a last NaN for the code −1."""
    parsed = pd.to_numeric(texts, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    # A glance spares a column of names a look at each.
    if any(map(_with_unit, texts.iloc[np.flatnonzero(np.isnan(parsed))[:_GLANCE]].tolist())):
        found = in_one_column([_with_unit(text) for text in texts.tolist()])
        parsed = np.where(
            np.isnan(parsed), [each.value if each else np.nan for each in found], parsed
        )
    return np.append(np.where(np.isfinite(parsed), parsed, np.nan), np.nan)


def _with_unit(text: str) -> Number | None:
    """A number such as 25.8%, 20 kg, 5.2M or $1,200, if it can be read in only one way."""
    number = as_number(text)
    if number is None or not (number.unit or number.magnitude) or number.bound:
        return None
    plain = "," not in text and "€" not in text
    return number if plain or number.unit in ("$", "£") or not number.is_ambiguous else None


def mixes_units(texts: Iterable[str]) -> bool:
    """300 g is not more than 5 kg."""
    return len({number.unit for number in map(_with_unit, texts) if number} - {""}) > 1


def parse_censored(texts: pd.Series, numbers: Floats, reading: Reading) -> dict[int, float]:
    """By place, the values of the texts beyond a limit, among those that are no `numbers`."""
    values, places = {}, np.flatnonzero(np.isnan(numbers[:-1]))
    for place, text in zip(places.tolist(), texts.iloc[places].tolist(), strict=True):
        if BOUND.match(text) and (number := as_number(text)):
            limit, below = number.value, number.bound == "<"
        elif UNDETECTED.fullmatch(text):
            limit, below = np.nan if reading.limit is None else reading.limit, True
        else:
            continue
        values[place] = limit / 2 if below and limit > 0 and reading.censored == "half" else limit
    return values


def read_numbers(column: pd.Series, reading: Reading = PLAIN) -> Floats:
    """A fresh array of the column's numbers. Gaps, codes, stray words and infinities become NaN."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "biuf":
        numbers: Floats = column.to_numpy(np.float64, copy=True)
        numbers[np.isinf(numbers)] = np.nan
        return _without(numbers, reading)
    codes, texts = read_texts(column)
    numbers = _without(parse_numbers(texts), reading)
    if reading.censored != "missing":
        for place, value in parse_censored(texts, numbers, reading).items():
            numbers[place] = value
    return numbers[codes]


def _without(numbers: Floats, reading: Reading) -> Floats:
    for code in reading.codes:
        numbers[numbers == code] = np.nan
    if reading.bounded:
        low, high = reading.floor or -np.inf, reading.ceiling or np.inf
        numbers[(numbers < low) | (numbers > high)] = np.nan
    return numbers


def is_yes_or_no(texts: Iterable[str]) -> bool:
    """Are these all ways to say yes or no, and both? Letters such as F, N and T may be codes."""
    folded = set(map(fold, texts))
    letters = {text for text in folded if len(text) == 1 and text.isalpha()}
    paired = letters <= {"y", "n"} or letters <= {"t", "f"}
    return paired and {YES_OR_NO.get(text) for text in folded} == {0, 1}


def _yes_or_no(text: str) -> str:
    return str(YES_OR_NO[fold(text)])


def usual_spellings(counts: Mapping[str, int], match_case: bool = False) -> dict[str, str]:
    """For each spelling, the commonest one of those that differ from it in case and spaces.

    Genotypes, such as AA, Aa and aa, keep their case. Yes, Y and 1 are one spelling.

    >>> usual_spellings({"Male": 9, " male": 1})
    {'Male': 'Male', ' male': 'Male'}
    """
    genotypes = all(_GENOTYPE.fullmatch(text.strip()) for text in counts)
    key = tidy if match_case or genotypes else fold
    if not match_case and is_yes_or_no(counts):
        key = _yes_or_no
    usual: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        usual.setdefault(key(text), tidy(text))
    return {text: usual[key(text)] for text in counts}
