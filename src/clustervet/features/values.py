"""The cells of one column, read as numbers or as text."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from clustervet.files.spelling import fold, tidy
from clustervet.types import Floats, Ints

_NO_VALUE = ("", "?")
_GENOTYPE = re.compile(r"(([a-z])\2)+", re.IGNORECASE)


def holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def as_text(value: object) -> str:
    """Whole numbers are written alike, since one missing cell turns integers into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def read_texts(column: pd.Series) -> tuple[Ints, pd.Series]:
    """Codes into the column's distinct texts, in order of appearance. Missing cells get −1."""
    codes, distinct = pd.factorize(column)
    if not isinstance(distinct.dtype, pd.StringDtype):
        distinct = [as_text(value) for value in distinct.tolist()]
    texts = pd.Series(distinct, dtype="str")
    blank = texts.str.strip().isin(_NO_VALUE).to_numpy()
    if blank.any():
        codes = np.append(np.where(blank, -1, np.cumsum(~blank) - 1), -1)[codes]
        texts = texts[~blank]
    return codes, texts


def parse_numbers(texts: pd.Series) -> Floats:
    """The number that each text spells, or NaN, and a last NaN for the code −1."""
    parsed = pd.to_numeric(texts, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    return np.append(np.where(np.isfinite(parsed), parsed, np.nan), np.nan)


def read_numbers(column: pd.Series) -> Floats:
    """A fresh array of the column's numbers. Gaps, stray words and infinities become NaN."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind not in "biuf":
        codes, texts = read_texts(column)
        return parse_numbers(texts)[codes]
    numbers: Floats = column.to_numpy(np.float64, copy=True)
    numbers[np.isinf(numbers)] = np.nan
    return numbers


def usual_spellings(counts: Mapping[str, int], match_case: bool = False) -> dict[str, str]:
    """For each spelling, the commonest one of those that differ from it in case and spaces.

    Genotypes, such as AA, Aa and aa, keep their case.

    >>> usual_spellings({"Male": 9, " male": 1})
    {'Male': 'Male', ' male': 'Male'}
    """
    genotypes = all(_GENOTYPE.fullmatch(text.strip()) for text in counts)
    key = tidy if match_case or genotypes else fold
    usual: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        usual.setdefault(key(text), tidy(text))
    return {text: usual[key(text)] for text in counts}
