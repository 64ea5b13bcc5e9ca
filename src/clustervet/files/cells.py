"""What one cell holds: nothing, a missing marker, a number as people write them, or a word."""

import math
import re
import unicodedata
from typing import NamedTuple

import numpy as np

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
    | {"#N/A", "#NV", "#N/D", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
    | {"#SPILL!", "#CALC!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#ERROR!"}
    | {"#PYTHON!", "#GETTING_DATA", "#ÜBERLAUF!", "#KALK!", "#EPARS!", "#PROPAGATION!"}
    | {"#VALEUR!", "#NOMBRE!", "#NOM?", "#WERT!", "#BEZUG!", "#ZAHL!", "#¡VALOR!", "#¡DIV/0!"}
)
# Among words these can be real categories.
_MISSING_AMONG_NUMBERS = frozenset(
    {"-", "--", "–", "—", ".", "..", "none", "missing", "nd", "n.d.", "nil"}
    | {marker.casefold() for marker in MISSING}
)

BOUND = re.compile(r"\s*(?:(?P<below><=?|[≤≦⩽＜])|>=?|[≥≧⩾＞])\s*")
# Below a limit that the cell does not state.
UNDETECTED = re.compile(
    r"\s*(?:<\s*(?:l?lo[dq]|[mi]?dl|[rq]l|pql|lor)|b[dq]l|bl[dq]|blo[dq]"
    r"|below (?:lo[dq]|detection(?: limit)?)|not detected|non-?detect)\s*",
    re.IGNORECASE,
)

_SIMPLE = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:(?P<mark>[.,])(?![0-9]{3}$)[0-9]+)?")
_DECORATED = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>(?:[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|GBP|CHF) )?) ?"
    r"(?P<inner_sign>-?)(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)"
    r"(?:(?P<exponent>[eE][-+]?[0-9]+)|(?P<magnitude>(?:[kKMB]|bn)\b| [kKM](?=[€$£])))?"
    r"(?P<last_sign>-?)"
    r"(?P<unit> ?[%‰€$£¥]| ?°[CF]?|[kmμ]?g|[kcmμn]?m|m[lLs]| [^\W\d_]{1,12}(?:/\w{1,4})?)?"
)
_MAGNITUDES = {"": "", "K": "e3", "M": "e6", "B": "e9", "BN": "e9"}
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:[, ']\d{3})+|(?:,\d\d)+,\d{3}))(?:\.\d*)?")
_WITH_COMMA = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d+)?")
_NO_CENTS = re.compile(r"(?<=\d)(?:,--?|\.--)(?= ?€?$)")
# Marks of significance, as in a table of correlations.
_STARS = re.compile(r"(?<=\d)\*{1,3}$")
_TYPOGRAPHIC = str.maketrans("−–’", "--'")
_POINT_STYLE = str.maketrans("", "", ", '")
_COMMA_STYLE = str.maketrans(",", ".", ". '")


class Number(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma. None if it cannot be."""

    with_point: float | None
    with_comma: float | None
    unit: str = ""
    is_code: bool = False
    # "<" or ">" if the number is only a limit, as in <0.5.
    bound: str = ""
    # The K of 887.7K, which the value includes.
    magnitude: str = ""

    @property
    def value(self) -> float:
        """The value where the cell is not ambiguous."""
        return (self.with_comma if self.with_point is None else self.with_point) or 0.0

    @property
    def is_ambiguous(self) -> bool:
        return None not in self[:2] and self.with_point != self.with_comma


def cell_text(cell: object) -> str:
    """A cell as it reads, without the spaces around it."""
    if isinstance(cell, str):
        plain = cell if cell.isascii() else unicodedata.normalize("NFC", cell).replace("\xa0", " ")
        return plain.strip().strip("\0\ufeff\u200b ")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, np.ndarray):
        # NumPy's own text leaves out the middle of a long embedding.
        return f"[{', '.join(map(str, cell))}]"
    return "" if cell is None else str(cell)


def is_missing_number(text: str) -> bool:
    return text.casefold() in _MISSING_AMONG_NUMBERS


def is_code(cell: object) -> bool:
    """Digits that would not survive as a number: leading zeros, or more than a float keeps."""
    digits = cell.strip() if isinstance(cell, str) else ""
    return digits.isdigit() and (len(digits) > 15 or (len(digits) > 1 and digits[0] == "0"))


def as_number(cell: object) -> Number | None:
    """The number in a cell, or None.

    >>> as_number("1.234,5 €").value, as_number("(12)").value, as_number("1,234").is_ambiguous
    (1234.5, -12.0, True)
    >>> as_number("≤ 0,5").bound, as_number("≤ 0,5").value
    ('<', 0.5)
    """
    if not isinstance(cell, str):
        real = isinstance(cell, int | float) and not isinstance(cell, bool)
        return Number(cell, cell) if real and math.isfinite(cell) else None  # type: ignore[arg-type]
    if simple := _SIMPLE.fullmatch(cell):
        value, mark = float(cell.replace(",", ".")), simple["mark"]
        return Number(None if mark == "," else value, None if mark == "." else value)
    text = cell_text(cell)
    if (bound := BOUND.match(text)) and not BOUND.match(text, bound.end()):
        limit = as_number(text[bound.end() :])
        return limit and limit._replace(bound="<" if bound["below"] else ">")
    if not text.isascii():
        # Superscripts would fold into digits, and make 10² a hundred and two.
        if any(unicodedata.category(character) == "No" for character in text[:40]):
            return None
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHIC)
    text = _NO_CENTS.sub("", _STARS.sub("", text))
    bracketed = text.startswith("(") and text.endswith(")")
    parts = _DECORATED.fullmatch(text[1:-1] if bracketed else text) if len(text) < 400 else None
    return _from_parts(parts, bracketed) if parts else None


def in_one_column(numbers: list[Number | None]) -> list[Number | None]:
    """A B means billions beside a K, an M or a currency. Alone, 12B is a seat or a class."""
    found = {number.magnitude for number in numbers if number}
    if found - {""} != {"B"}:
        return numbers
    return [None if n and n.magnitude and not n.unit and n.value % 1e9 == 0 else n for n in numbers]


def _from_parts(parts: re.Match[str], bracketed: bool) -> Number | None:
    signs = ("-" if bracketed else "") + parts["sign"] + parts["inner_sign"] + parts["last_sign"]
    digits, exponent = parts["digits"], parts["exponent"] or ""
    magnitude = (parts["magnitude"] or "").strip().upper()
    power = exponent or _MAGNITUDES[magnitude]
    if len(signs) > 1:
        return None
    with_point = with_comma = None
    if _WITH_POINT.fullmatch(digits):
        with_point = float(signs + digits.translate(_POINT_STYLE) + power)
    if _WITH_COMMA.fullmatch(digits) and not (exponent and "." in digits):
        with_comma = float(signs + digits.translate(_COMMA_STYLE) + power)
    if exponent and "," in digits and with_comma is not None:
        with_point = None
    unit = (parts["currency"] + (parts["unit"] or "")).strip()
    number = Number(with_point, with_comma, unit, is_code(digits + power), magnitude=magnitude)
    readable = (with_point, with_comma) != (None, None) and math.isfinite(number.value)
    return number if readable else None
