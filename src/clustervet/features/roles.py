"""Which columns form the clusters, which only describe them, and which are skipped."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from clustervet.errors import InputError
from clustervet.features import bookkeeping, names
from clustervet.features.association import cramers_v, crosstab
from clustervet.features.kinds import Kind
from clustervet.features.recipe import Column
from clustervet.features.restated import MOST_COLUMNS, restated
from clustervet.features.sample import Rows
from clustervet.features.scaling import VERY_WIDE, WIDE, overlap
from clustervet.features.survey import MOST_TEXTS, Survey
from clustervet.features.values import PLAIN, Reading
from clustervet.wording import counted, listed, option

CATEGORIES = ("auto", "use", "describe")
BY_WORDS = "free text, whose words only describe the clusters"
# This many questions on one scale are a questionnaire, and this many related categories a pattern.
_SEVERAL = 3
_WHOLE = re.compile(r"\s*[-+]?[0-9]+(\.0*)?\s*")
_RELATED = 0.3  # Cramér's V
# Classes are of like sizes, which gives a kurtosis under this, while counts trail off.
_EVEN = 2
# This many columns of small, mostly zero numbers are counts, and no list of symptoms.
_TOO_MANY_QUESTIONS = 100

Surveys = Mapping[Hashable, Survey]


@dataclass(frozen=True)
class Roles:
    used: list[Column]
    described: list[Column]
    skipped: dict[Hashable, str]
    notes: list[str]
    # The described columns that restate others, and which.
    repeats: dict[Hashable, str]


def assign_roles(
    rows: Rows,
    kinds: Mapping[Hashable, Kind],
    surveys: Surveys,
    readings: Mapping[Hashable, Reading],
    *,
    chosen: bool,
    categorical: Collection[Hashable],
    categories: str,
    judged: Sequence[Hashable] | None,
) -> Roles:
    """With `chosen`, the user has named these columns, so each is used if it can be.

    `judged` names the given labels, if there are any. Their space is not ours to thin out.
    """
    fit, skipped, notes = [], {}, []
    metadata = bookkeeping.metadata(kinds, surveys)
    for name, kind in kinds.items():
        asked, objection = chosen or name in categorical, kind.objection or metadata.get(name)
        if kind.usable and (asked or objection is None):
            fit.append(_column(name, kind, surveys[name], readings.get(name, PLAIN)))
        elif asked and kind.name not in ("constant", "empty"):
            raise InputError(
                f"Column {str(name)!r} cannot be a feature: {objection}. Features are "
                f"numbers, or categories of up to {MOST_TEXTS:,} levels. Convert or ignore it."
            )
        else:
            skipped[name] = str(objection)
    fit = _with_whole_panel(fit, surveys)
    repeats: dict[Hashable, str] = {}
    if not chosen:
        free = [column for column in fit if column.name not in categorical]
        others = bookkeeping.labellings(rows, free, surveys, judged)
        skipped |= dict.fromkeys(others, bookkeeping.LABELLING)
        free = [column for column in free if column.name not in skipped]
        if judged is None and 1 < len(free) <= MOST_COLUMNS:
            panel = len(free) >= WIDE and overlap([surveys[c.name].moments for c in free])
            repeats = restated(free, rows.sample(free), panel=panel)
    if repeats:
        notes.append(
            "These columns repeat what others say, so were set aside rather than counted twice: "
            f"{listed(repeats)}. To cluster on them too, list every column that you want in "
            f"{option('columns')}."
        )
    aside = dict(repeats)
    left = [column for column in fit if column.name not in skipped and column.name not in repeats]
    how = "use" if chosen and categories == "auto" else categories
    idle, note = _idle_categories(rows, left, surveys, how, given=judged is not None)
    aside |= {column.name: "a category, used only to describe the clusters" for column in idle}
    used = [column for column in left if column.name not in aside]
    described = [column for column in fit if column.name in aside]
    return Roles(used, described, skipped | aside, notes + note, repeats)


def describing(
    kinds: Mapping[Hashable, Kind],
    surveys: Surveys,
    readings: Mapping[Hashable, Reading],
    asked: Collection[Hashable],
) -> Roles:
    """The roles of columns that may only describe. Free text, if `asked`, does so by its words."""
    described, skipped = [], {}
    for name, kind in kinds.items():
        text = surveys[name].storage == "text" and kind.objection is not None
        if kind.usable and (kind.objection is None or (name in asked and not text)):
            described.append(_column(name, kind, surveys[name], readings.get(name, PLAIN)))
            skipped[name] = "used only to describe the clusters"
        else:
            worded = (
                name in asked and text and kind.name != "constant" and kind.objection != "dates"
            )
            skipped[name] = BY_WORDS if worded else str(kind.objection)
    return Roles([], described, skipped, [], {})


def _column(name: Hashable, kind: Kind, found: Survey, reading: Reading) -> Column:
    if kind.levels:
        places = tuple(map(float, range(len(kind.levels))))
        return Column(name, kind.name, kind.levels, reading=reading, steps=places)
    numbers = filter(_WHOLE.fullmatch, found.counts or ()) if found.whole else ()
    steps = sorted(set(map(float, numbers)))
    return Column(name, kind.name, reading=reading, steps=tuple(steps))


def _idle_categories(
    rows: Rows, columns: list[Column], surveys: Surveys, how: str, *, given: bool
) -> tuple[list[Column], list[str]]:
    """The categories that only describe, and the notes that say so."""
    discrete = [column for column in columns if column.kind != "measurement"]
    amounts = _amounts(columns, surveys, given)
    codes = [column for column in discrete if column.name not in amounts]
    measured, numbers = len(columns) - len(discrete), len(columns) - len(codes)
    count = _count(codes, surveys)
    # A lone category has nothing to agree with, so it could only split the rows by its levels.
    lone = count == 1 <= numbers and (len(codes) > 1 or codes[0].kind == "category")
    outnumbered = lone or measured > count + len(amounts) or numbers > 2 * count
    idle = codes if how == "describe" else []
    if how == "auto" and outnumbered:
        related = _related(rows, codes) if count >= _SEVERAL and len(codes) <= MOST_COLUMNS else []
        idle = [column for column in codes if column not in related]
    notes = []
    if idle and how == "auto":
        notes.append(
            f"Beside {counted(numbers, 'measurement')}, categories tend to split the rows all by "
            f"themselves. To cluster on them too, use {option('categories', 'use')}."
        )
    if len(idle) < len(codes):
        active = listed(column.name for column in codes if not idle or column not in idle)
        leave = f" To leave them out, use {option('categories', 'describe')}." if numbers else ""
        notes.append(f"These categories helped to form the clusters: {active}.{leave}")
    return idle, notes


def _amounts(columns: list[Column], surveys: Surveys, given: bool) -> set[Hashable]:
    """The ordered columns of few values that count or rate something, and are no codes."""

    def top(column: Column) -> float | str:
        return column.levels[-1].casefold() if column.levels else surveys[column.name].moments.high

    ordered = [c for c in columns if c.kind == "ordinal" and len(surveys[c.name].levels) > 2]
    tops = Counter(map(top, ordered))
    in_words = sum(bool(column.levels) for column in ordered)
    # A file with no header often starts or ends with its class.
    ends = [c.name for c in columns[:1] + columns[-1:] if names.series_of(c.name) == "v"]
    amounts = set()
    for column in ordered:
        found = surveys[column.name]
        levels, span = len(found.levels), found.moments.high - found.moments.low + 1
        if column.levels:
            amount = in_words >= _SEVERAL
        elif names.is_amount_name(column.name):
            amount = True
        elif names.is_category_name(column.name):
            amount = False
        elif tops[top(column)] >= _SEVERAL or found.moments.low not in (0, 1) or span > levels:
            amount = True
        else:
            # Numbers from 0 or 1 up may be a code, and beside given labels most likely are.
            a_class = column.name in ends and found.moments.kurtosis < _EVEN
            amount = levels > 3 and not given and not a_class
        if amount:
            amounts.add(column.name)
    return amounts


def _count(discrete: list[Column], surveys: Surveys) -> int:
    """How many categories these are: the dummies city_Oslo, city_Rome, … make one."""
    dummies = defaultdict(list)
    for column in discrete:
        found, stem = surveys[column.name], names.stem_of(column.name)
        if stem and column.kind == "ordinal" and len(found.levels) == 2:
            dummies[stem].append(
                found.levels[max(column.levels[1:] or found.levels)] / found.present
            )
    # Answers to a question that allows several add up to more than all the rows.
    exclusive = [shares for shares in dummies.values() if sum(shares) < 1 + 1e-9]
    return len(discrete) - sum(len(shares) - 1 for shares in exclusive)


def _related(rows: Rows, codes: list[Column]) -> list[Column]:
    """The categories that each go with several others, as they do when groups lie behind them."""
    sample, partners = rows.sample(codes), defaultdict(set)
    for first, second in combinations(range(len(codes)), 2):
        table = crosstab(sample[:, first], sample[:, second])
        dummies = table.shape == (2, 2) and not table[1, 1]
        if not dummies and cramers_v(table) >= _RELATED:
            partners[first].add(second)
            partners[second].add(first)
    linked = {place for place, others in partners.items() if len(others) >= _SEVERAL - 1}
    return [codes[place] for place in sorted(linked)] if len(linked) >= _SEVERAL else []


def _with_whole_panel(columns: list[Column], surveys: Surveys) -> list[Column]:
    """Among many pixels, genes or counts, one that takes few values is a measurement too."""
    numeric = [column for column in columns if not column.levels]
    found = [surveys[column.name] for column in numeric]
    counts = sum(each.whole and each.moments.low == 0 and each.moments.high > 2 for each in found)
    # In a table of nothing but whole numbers, the larger counts need not reach down to 0.
    of_counts = counts > len(numeric) / (4 if all(each.whole for each in found) else 2)
    measured = sum(column.kind == "measurement" for column in numeric)
    # Most words and genes are seldom seen, and never often enough to pass for a measurement.
    seldom = sum(each.moments.low == 0 and each.moments.skew > 1 for each in found)
    no_ratings = measured > 2 or (of_counts and len(numeric) >= _TOO_MANY_QUESTIONS)
    mostly = 2 * measured > len(numeric) or (no_ratings and 2 * seldom > len(numeric))
    if len(numeric) < (WIDE if of_counts else VERY_WIDE) or not mostly:
        return columns

    def is_class(column: Column) -> bool:
        found, stem = surveys[column.name].moments, names.series_of(column.name)
        at_an_end = column in (columns[0], columns[-1]) and stem in (None, "v")
        return names.is_class_name(column.name) or (at_an_end and found.kurtosis < _EVEN)

    return [
        replace(c, kind="measurement")
        if c.kind == "ordinal" and not c.levels and not is_class(c)
        else c
        for c in columns
    ]
