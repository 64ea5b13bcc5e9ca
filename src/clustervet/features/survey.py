"""What each column holds: one small summary per block of rows, merged in order.

Nothing in a merged survey depends on where the blocks were cut.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.compute.parallel import checkpoint
from clustervet.features.moments import Moments
from clustervet.features.recipe import Keep, count_kept
from clustervet.features.values import (
    PLAIN,
    Reading,
    as_text,
    holds_numbers,
    parse_censored,
    parse_numbers,
    read_numbers,
    read_texts,
    usual_spellings,
)
from clustervet.types import Array, Floats

MOST_TEXTS = 1000
MOST_CODES = 30
_EXAMPLES = 200
_STRAYS = 3


@dataclass(frozen=True)
class Succession:
    """How the numbers of a column follow each other. Row counters rise in steps of one."""

    first: float
    last: float
    rises: int
    steps_of_one: int


@dataclass(frozen=True)
class Survey:
    """`counts` are the rows per distinct cell, or None when there are too many to keep."""

    storage: str  # number, text, category, ordered, date or object
    present: int
    counts: dict[str, int] | None = None
    examples: list[str] = field(default_factory=list)
    moments: Moments = field(default_factory=Moments)
    whole: bool = True
    succession: Succession | None = None
    strays: list[tuple[int, str]] = field(default_factory=list)
    order: tuple[str, ...] = ()
    match_case: bool = False
    # Cells such as <0.5, and the first of them; and cells that hold a code for "missing".
    censored: int = 0
    first_censored: str = ""
    coded: int = 0

    @cached_property
    def spellings(self) -> dict[str, str]:
        return usual_spellings(self.counts or {}, self.match_case)

    @cached_property
    def levels(self) -> dict[str, int]:
        """The rows of each level, in alphabetical order. Empty if there are too many."""
        levels: Counter[str] = Counter()
        for text, rows in (self.counts or {}).items():
            levels[self.spellings[text]] += rows
        return dict(sorted(levels.items()))


def survey(
    parts: Blocks, names: Sequence[Hashable], categorical: Collection[Hashable], given: Blocks
) -> tuple[dict[Hashable, Survey], list[int], int]:
    """In one pass: each named column's survey, the rows per block, and how many are `given`."""
    found = parts.collect(_survey_block, list(names), set(categorical), given)
    lengths = [length for length, _, _ in found]
    starts = [0, *accumulate(lengths)]
    surveys = {
        name: _merged([columns[place] for _, _, columns in found], starts, name in categorical)
        for place, name in enumerate(names)
    }
    return surveys, lengths, sum(offered for _, offered, _ in found)


def as_read(
    parts: Blocks, surveys: Mapping[Hashable, Survey], readings: Mapping[Hashable, Reading]
) -> dict[Hashable, Survey]:
    """The surveys, made again where codes or limits change a column's numbers."""
    changed = {
        name: reading
        for name, reading in readings.items()
        if surveys[name].censored
        or reading.bounded
        or any(surveys[name].moments.low <= c <= surveys[name].moments.high for c in reading.codes)
    }
    blocks = parts.collect(_survey_as_read, changed) if changed else []
    again = dict(surveys)
    for place, (name, reading) in enumerate(changed.items()):
        before, found = surveys[name], _merged([block[place] for block in blocks], [], False)
        strays = before.present - before.moments.count - before.censored
        valued = 0 if reading.censored == "missing" else before.censored
        again[name] = replace(
            found,
            present=found.present + strays,
            strays=before.strays,
            censored=before.censored,
            first_censored=before.first_censored,
            coded=before.moments.count + valued - found.present,
        )
    return again


def _survey_as_read(part: pd.DataFrame, readings: dict[Hashable, Reading]) -> list[Survey]:
    return [
        _survey_numbers(pd.Series(read_numbers(part[name], reading)), MOST_CODES)
        for name, reading in readings.items()
    ]


def _survey_block(
    part: pd.DataFrame, names: list[Hashable], categorical: set[Hashable], given: Keep
) -> tuple[int, int, list[Survey]]:
    surveys = [_survey_column(part[name], name in categorical) for name in names]
    return len(part), count_kept(part, given), surveys


def _survey_column(column: pd.Series, categorical: bool) -> Survey:
    checkpoint()
    if holds_numbers(column) or column.dtype.kind == "m":
        return _survey_numbers(column, _most_counts("number", categorical))
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return Survey("date", int(column.count()))
    try:
        return _survey_texts(column)
    except (TypeError, NotImplementedError):  # cells that cannot be hashed, such as lists
        return Survey("object", int(column.count()))


def _most_counts(storage: str, categorical: bool) -> int:
    return MOST_CODES if storage == "number" and not categorical else MOST_TEXTS


def _survey_numbers(column: pd.Series, most: int) -> Survey:
    numbers = read_numbers(column)
    missing = np.isnan(numbers)
    strays, present = [], len(numbers)
    if missing.any():
        given = column.notna().to_numpy()
        rows = np.flatnonzero(missing & given)[:_STRAYS]
        strays, present = [(int(row), str(column.iloc[row])) for row in rows], int(given.sum())
        numbers = numbers[~missing]
    counts = None
    # A glance at the first rows spares a measurement the sort.
    if len(set(numbers[: 2 * most].tolist())) <= most:
        distinct, rows = np.unique(numbers, return_counts=True)
        if len(distinct) <= most:
            counts = dict(zip(map(as_text, distinct.tolist()), rows.tolist(), strict=True))
    return _with_numbers(Survey("number", present, counts, strays=strays), numbers)


def _survey_texts(column: pd.Series) -> Survey:
    codes, texts = read_texts(column, strict=True)
    present = codes >= 0
    counts: Counter[str] | None = None
    if len(texts) <= MOST_TEXTS:
        counts = Counter()
        for text, rows in zip(texts.tolist(), np.bincount(codes[present]).tolist(), strict=True):
            counts[text] += rows
    found = Survey("text", int(present.sum()), counts, texts.iloc[:_EXAMPLES].tolist())
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return replace(found, storage="ordered", order=tuple(map(as_text, column.cat.categories)))
    if isinstance(column.dtype, pd.CategoricalDtype):
        return replace(found, storage="category")
    parsed = parse_numbers(texts)
    numbers = parsed[codes]
    missing: Array = np.isnan(numbers)
    # Words by the million are names, and not worth a look each.
    worth_it = len(texts) <= MOST_TEXTS or not missing.all()
    if worth_it and (places := list(parse_censored(texts, parsed, PLAIN))):
        censored = np.isin(codes, places)
        found = replace(found, censored=int(censored.sum()), first_censored=texts.iloc[places[0]])
        present &= ~censored
    first = np.flatnonzero(missing & present)[:_STRAYS]
    strays = [(int(row), str(texts.iloc[codes[row]])) for row in first]
    return _with_numbers(replace(found, strays=strays), numbers[~missing])


def _with_numbers(found: Survey, numbers: Floats) -> Survey:
    if not len(numbers):
        return found
    whole = numbers[0].is_integer() and bool((numbers == np.rint(numbers)).all())
    succession = None
    if whole:
        steps = np.diff(numbers)
        rises, ones = np.count_nonzero(steps > 0), np.count_nonzero(steps == 1)
        succession = Succession(numbers[0], numbers[-1], int(rises), int(ones))
    return replace(found, moments=Moments.of(numbers), whole=whole, succession=succession)


def _merged(blocks: list[Survey], starts: list[int], categorical: bool) -> Survey:
    if len(blocks) == 1:
        return blocks[0]
    filled = [block for block in blocks if block.present] or blocks[:1]
    storage = next((block.storage for block in filled if block.storage != "number"), "number")
    whole = all(block.whole for block in filled)
    strays = [
        (start + row, text)
        for block, start in zip(blocks, starts, strict=False)
        for row, text in block.strays
    ]
    return Survey(
        storage,
        sum(block.present for block in filled),
        _merged_counts(filled, _most_counts(storage, categorical)),
        list(dict.fromkeys(text for block in filled for text in block.examples))[:_EXAMPLES],
        Moments.merged([block.moments for block in filled]),
        whole,
        _joined([block.succession for block in filled if block.succession]) if whole else None,
        strays[:_STRAYS],
        tuple(dict.fromkeys(level for block in filled for level in block.order)),
        censored=sum(block.censored for block in filled),
        first_censored=next((block.first_censored for block in filled if block.censored), ""),
    )


def _merged_counts(blocks: list[Survey], most: int) -> dict[str, int] | None:
    counts: Counter[str] = Counter()
    for block in blocks:
        counts.update(block.counts)
        if block.counts is None or len(counts) > most:
            return None
    return counts


def _joined(runs: list[Succession]) -> Succession | None:
    if not runs:
        return None
    seams = [after.first - before.last for before, after in pairwise(runs)]
    return Succession(
        runs[0].first,
        runs[-1].last,
        sum(run.rises for run in runs) + sum(bool(step > 0) for step in seams),
        sum(run.steps_of_one for run in runs) + seams.count(1),
    )
