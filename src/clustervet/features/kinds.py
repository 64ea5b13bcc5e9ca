"""What kind of column is this? Decided from its name and its survey."""

import math
import re
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass

from clustervet.features import names
from clustervet.features.scaling import WIDE
from clustervet.features.survey import Survey
from clustervet.features.values import YES_OR_NO, is_yes_or_no, mixes_units
from clustervet.files.spelling import fold

FREE_TEXT = "free text"
HANDFUL = 7
MOST_LEVELS = 50
_CALENDAR = {"month": 12, "day": 31}


_MONTH = r"(jan|feb|fév|mar|apr|avr|ma[iy]|jun|jui|jul|aug|aoû|sep|oct|nov|d[eé]c)[^\W\d]*\.?"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|[+-]\d\d:?\d\d)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|(19|20)\d\d-(0\d|1[012])"
    rf"|(\d\d?[- /]?)?{_MONTH}[- /,]*\d{{2,4}}|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}"
)
_DATE = re.compile(rf"({_DAY})([t ,]+{_TIME})?|{_TIME}")
_WRITTEN_NUMBER = re.compile(r"[-+]?[$€£]? ?\d[\d., ']*( ?[%$€£])?")
_SYMBOL = re.compile(r"[A-Z][A-Za-z]{1,2}\d+")
_PADDED_CODE = re.compile(r"0\d+")

# Answers whose order is common knowledge. Those that share a place are separated by a slash.
_SCALES = (
    "strongly disagree, disagree, somewhat disagree/slightly disagree, "
    "neutral/undecided/neither agree nor disagree, somewhat agree/slightly agree, agree, "
    "strongly agree",
    "very dissatisfied/very unsatisfied, dissatisfied/unsatisfied, somewhat dissatisfied, "
    "neutral/neither satisfied nor dissatisfied, somewhat satisfied, satisfied, very satisfied",
    "never, rarely/seldom, sometimes/occasionally, often/frequently, very often/usually, always",
    "very low, low, medium/moderate, high, very high",
    "extra small/xs, small/s, medium/m, large/l, extra large/xl, xxl",
    "very poor, poor, fair, average, good, very good, excellent",
)
_PLACES = [
    {answer: place for place, same in enumerate(scale.split(", ")) for answer in same.split("/")}
    for scale in _SCALES
]


@dataclass(frozen=True)
class Kind:
    """`name` is measurement, ordinal, category or what else the column is.

    `levels` are those of a category, or of an ordinal written in words, in order.
    `objection` says why the column is no feature, unless the user asks for it.
    """

    name: str
    levels: tuple[str, ...] = ()
    objection: str | None = None

    @property
    def usable(self) -> bool:
        return self.name in ("measurement", "ordinal", "category")


def kinds_of(
    surveys: Mapping[Hashable, Survey], rows: int, categorical: Collection[Hashable]
) -> dict[Hashable, Kind]:
    def telling(name: Hashable) -> Hashable:
        # Among many numbers, a name such as ID2 is that of a gene.
        gene = len(surveys) >= WIDE and surveys[name].storage == "number"
        return "" if gene and _SYMBOL.fullmatch(str(name)) and names.names_a_code(name) else name

    return {n: _kind_of(telling(n), s, rows, n in categorical) for n, s in surveys.items()}


def _kind_of(name: Hashable, found: Survey, rows: int, categorical: bool) -> Kind:
    if found.present == 0 or (found.storage == "number" and not found.moments.count):
        return Kind("empty", objection="empty")
    if found.storage == "date":
        return Kind("date", objection="dates")
    if found.storage == "object":
        return Kind("other", objection="holds lists or other objects")
    if not categorical and is_numeric(found):
        kind = _numeric_kind(name, found)
    else:
        kind = _text_kind(name, found)
    # No and Yes are 0 and 1.
    if kind.name == "category" and len(kind.levels) == 2 and not categorical:
        levels = sorted(kind.levels, key=lambda level: YES_OR_NO.get(fold(level), 0))
        kind = Kind("ordinal", tuple(levels), kind.objection)
    few = 1 < len(found.levels) <= found.present / 3 and found.whole
    if kind.objection is None and few and names.is_clustering_name(name):
        return Kind(kind.name, kind.levels, "an earlier clustering")
    if kind.objection is None and 2 * found.present < rows:
        missing = f"mostly missing ({rows - found.present:,} of {rows:,} cells)"
        return Kind(kind.name, kind.levels, missing)
    return kind


def is_numeric(found: Survey) -> bool:
    """Are these numbers, with a few stray words at most?"""
    if found.storage != "text":
        return found.storage == "number"
    worded = found.moments.count < found.present and is_yes_or_no(found.counts or ())
    if found.censored or worded:
        return False
    numbers = found.moments.count
    strays = found.present - numbers
    if _share(_PADDED_CODE, found.examples) > 0.05 or mixes_units(found.examples):
        return False
    if strays <= 2:
        return numbers >= 3 * strays
    # Among a few codes, a word that comes back is one more code, as in 0, 1, 2, "3+".
    if found.counts is not None and len(found.counts) <= HANDFUL + 1:
        return strays <= 0.01 * found.present
    words = sum(not _WRITTEN_NUMBER.fullmatch(text.strip()) for text in found.examples)
    written = _share(_WRITTEN_NUMBER, [text for _, text in found.strays]) > 0.5
    return strays <= 0.1 * found.present or (not written and words <= 5 and numbers > strays)


def _numeric_kind(name: Hashable, found: Survey) -> Kind:
    moments = found.moments
    if moments.low == moments.high:
        return Kind("constant", objection="constant")
    if moments.low > 1000 and names.is_date_name(name):
        return Kind("measurement", objection="dates")
    if not found.whole:
        return Kind("measurement")
    distinct = math.inf if found.counts is None else len(found.counts) - len(found.strays)
    most = math.inf if names.is_class_name(name) and found.counts else HANDFUL
    if distinct <= most and moments.count >= 3 * distinct:
        # The numbers of stores or postal districts have no order.
        unordered = names.names_a_code(name) and distinct > 2
        return Kind("category", tuple(found.levels)) if unordered else Kind("ordinal")
    # Days 3, 7 and 14 of an experiment were ordinal above; these run through the calendar.
    last = _CALENDAR.get(fold(str(name)))
    if last and moments.low == 1 and last - 1 <= moments.high <= last:
        return Kind("measurement", objection="dates")
    return Kind("measurement", objection=_numbering(name, found))


def _numbering(name: Hashable, found: Survey) -> str | None:
    """Why these whole numbers only tell rows apart, if they do."""
    moments, succession = found.moments, found.succession
    count, span = moments.count, moments.high - moments.low + 1
    # Serial numbers spread evenly over their range (kurtosis 1.8), and measurements seldom do.
    even = 1.5 < moments.kurtosis < 2.2
    if names.names_a_code(name) or (
        names.is_identifier_name(name) and even and found.counts is None
    ):
        return "identifier"
    if succession is None or count < 5:
        return None
    # A short run must start like a counter or a year: heights may run from 58 to 72.
    if count < 30 and moments.low % 100 > 1 and moments.low < 1000:
        return None
    if count < 10:
        counts_rows = succession.steps_of_one == count - 1 and not names.is_coordinate(name)
        return "identifier (a row counter)" if counts_rows else None
    # Each of n consecutive numbers once, in any order, has exactly this variance.
    shuffled = span == count and math.isclose(12 * moments.sd**2, count**2 - 1, rel_tol=1e-9)
    counts_up = succession.steps_of_one >= 0.8 * (count - 1)
    # An axis of a grid counts up too, again and again.
    if shuffled or (counts_up and (span >= count or not names.is_coordinate(name))):
        return "identifier (a row counter)"
    if count < 30 or not even:
        return None
    if succession.rises == count - 1 and span <= 20 * count:
        return "identifier (a row counter with gaps)"
    if moments.low >= 1e7 and moments.high < 10 ** len(str(int(moments.low))):
        return "identifier or date (long numbers of one length)"
    return None


def _text_kind(name: Hashable, found: Survey) -> Kind:
    levels = found.levels
    if len(levels) == 1:
        return Kind("constant", objection="constant")
    if found.storage == "ordered" and levels:
        seen = (found.spellings[text] for text in found.order if text in found.spellings)
        return Kind("ordinal", tuple(dict.fromkeys(seen)))
    if ordered := _in_known_order(list(levels)):
        return Kind("ordinal", ordered)
    objection = _text_objection(name, found, len(levels) or found.present)
    return Kind("category" if levels else "text", tuple(levels), objection)


def _in_known_order(levels: list[str]) -> tuple[str, ...]:
    for places in _PLACES:
        if len(levels) > 2 and all(fold(level) in places for level in levels):
            return tuple(sorted(levels, key=lambda level: places[fold(level)]))
    return ()


def _text_objection(name: Hashable, found: Survey, distinct: int) -> str | None:
    texts = found.examples
    if _share(_DATE, texts) >= 0.8:
        return "dates"
    many = distinct > MOST_LEVELS or (distinct > 5 and 2 * distinct > found.present)
    length = sum(len(text.split()) for text in texts) / max(len(texts), 1)
    if (names.is_remark_name(name) and length >= 2) or (length >= 5 and (many or distinct > 12)):
        return FREE_TEXT
    if distinct > HANDFUL and names.is_identifier_name(name):
        return "identifier"
    if many and _share(_WRITTEN_NUMBER, texts) >= 0.9 and found.strays:
        return f"numbers written as text, such as {found.strays[0][1]!r}: convert them"
    if (distinct == found.present > 2 and found.counts) or (many and names.holds_names(name)):
        return "identifier (names)"
    if many and 2 * distinct <= found.present:
        return f"too many levels for a category ({distinct})"
    if many:
        return "identifier or names"
    return None


def _share(pattern: re.Pattern[str], texts: list[str]) -> float:
    return sum(bool(pattern.fullmatch(fold(text))) for text in texts) / max(len(texts), 1)
