"""What a rule may say of one column, spelled as `DataFrame.query` takes it."""

import keyword
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.explain.profiles.members import Members
from clustervet.explain.profiles.round_numbers import hopeful_gaps, roundest
from clustervet.features.recipe import Column
from clustervet.features.values import Reading, read_numbers
from clustervet.types import Array, Floats, Ints

# A column is cut in about twice this many places.
_STRETCHES = 48
_MOST_LEVELS, _MOST_LISTED = 200, 4
# What a rule's score, from 0 to 1, must gain to be worth one more digit, or one more level.
_PER_DIGIT, _PER_LEVEL = 0.008, 0.005
# Numbers among text: thousands' commas go, and the first number that is left is read.
_NUMBER_IN_TEXT = (
    ".astype('str').str.replace(',', '').str.extract('(-?[0-9]*[.]?[0-9]+)', expand=False)"
    ".astype('float')"
)
_PER_EXTRACTION = 0.04
_AGREEING = 0.9
_PLAIN_WORDS = re.compile(r"(?![Ii]nf$)[A-Za-z]\w*( [A-Za-z]\w*)*", re.ASCII)


class Options(NamedTuple):
    """Conditions on a column: for each, the bins that it holds and the cost of reading it."""

    holds: Floats
    costs: Floats


@dataclass(frozen=True, eq=False)
class Cuts:
    """`operand` gives numbers. Each row's bin counts the cuts below it; a gap's is the last.

    A cut is written as `firsts`, which lies above it, or as `lasts`, which lies below.
    """

    operand: str
    bins: Ints
    firsts: Floats
    lasts: Floats
    # The digits that each of the two takes.
    digits: Floats
    options: Options
    # For each option, the cut that its rows lie above, and the one below. −1 is none.
    ends: Ints

    def offer(self, inside: Floats, everyone: Floats) -> Options:
        return self.options

    def spell(self, holds: Array) -> str:
        above, below = self.ends[(self.options.holds == holds).all(axis=1).argmax()].tolist()
        sides = []
        if above >= 0:
            rounder = self.digits[1, above] < self.digits[0, above]
            sides.append(
                f"> {_number(self.lasts[above])}"
                if rounder
                else f">= {_number(self.firsts[above])}"
            )
        if below >= 0:
            rounder = self.digits[0, below] < self.digits[1, below]
            sides.append(
                f"< {_number(self.firsts[below])}"
                if rounder
                else f"<= {_number(self.lasts[below])}"
            )
        either = " or ".join(f"{self.operand} {side}" for side in sides)
        return either if len(sides) == 1 else f"({either})"


@dataclass(frozen=True, eq=False)
class Levels:
    """`operand` gives the `literals`. The last bin is for gaps, and values too rare to quote."""

    operand: str
    bins: Ints
    literals: list[str]

    def offer(self, inside: Floats, everyone: Floats) -> Options:
        """The few levels that are richest in the cluster's rows, or all but the few poorest."""
        order = np.argsort(-inside[:-1] / everyone[:-1].clip(1e-300), kind="stable")
        order = order[everyone[order] > 0]
        counts = np.arange(1, min(len(order), _MOST_LISTED) + 1)
        holds = np.zeros((2, len(counts), len(everyone)))
        holds[0][:, order] = np.arange(len(order)) < counts[:, None]
        holds[1][:, order[::-1]] = np.arange(len(order)) < counts[:, None]
        holds[1] = 1 - holds[1]
        costs = _PER_LEVEL * np.concatenate([counts - 1, counts - 0.5])
        return Options(holds.reshape(-1, len(everyone)), costs.astype(np.float64))

    def spell(self, holds: Array) -> str:
        listed = [
            text for text, held in zip(self.literals, holds, strict=False) if held != holds[-1]
        ]
        if len(listed) == 1:
            return f"{self.operand} {'!=' if holds[-1] else '=='} {listed[0]}"
        return f"{self.operand} {'not in' if holds[-1] else 'in'} [{', '.join(listed)}]"


def subject(column: Column, rows: Members) -> Cuts | Levels | None:
    """The column as a rule can speak of it. None where pandas cannot, as of a name with a tab."""
    frame = rows.frame[[column.name]]
    cells, name = frame.iloc[:, 0], _quoted(column.name)
    if not _can_be_named(column.name):
        return None
    # Numbers that stand for a few levels keep their order, unless they are a category's codes.
    ordered = column.kind != "category" and cells.dtype.kind in "iuf" and len(column.levels) != 2
    if column.levels and not ordered:
        return _levels(name, frame)
    # As in a query, a code for "missing" is its number, and <5 is 5.
    meant = read_numbers(cells, Reading(censored="limit"))
    known = ~np.isnan(meant)
    for operand in _as_numbers(name, cells, rows.complete):
        if (found := cells if operand == name else _evaluated(frame, operand)) is None:
            continue
        values = found.to_numpy(np.float64, na_value=np.nan)
        if np.isclose(values, meant).sum() >= _AGREEING * known.sum():
            return _cuts(operand, values, wraps=bool(column.period))
    return None if column.kind == "measurement" else _levels(name, frame)


def _quoted(name: Hashable) -> str:
    text = str(name)
    bare = text.isidentifier() and not keyword.iskeyword(text)
    return text if bare else "`" + text.replace("`", "``") + "`"


@lru_cache(maxsize=4096, typed=True)
def _can_be_named(name: Hashable) -> bool:
    # Asking pandas takes two milliseconds a column, and it takes any plain words but "inf".
    if isinstance(name, str) and _PLAIN_WORDS.fullmatch(name):
        return True
    # Twice, since pandas 2 pairs up the quotation marks of two names.
    test = f"{_quoted(name)}.isna() & {_quoted(name)}.isna()"
    return _evaluated(pd.DataFrame({name: [0]}), test) is not None


def _evaluated(frame: pd.DataFrame, operand: str) -> pd.Series | None:
    try:
        found = frame.eval(operand, engine="python", local_dict={}, global_dict={})
    except Exception:  # pandas has no one error for a name or a conversion that it cannot take
        return None
    return found if isinstance(found, pd.Series) else None


def _as_numbers(name: str, cells: pd.Series, complete: bool) -> Iterator[str]:
    if cells.dtype.kind in "biuf":
        yield name
    elif cells.dtype.kind == "m":
        yield f"{name}.dt.total_seconds()"
    else:
        # A word in a row that was not sampled would make the short ones fail.
        short = ("", ".str.strip('<>$€£%')") if complete else ()
        yield from (f"{name}{cleaning}.astype('float')" for cleaning in short)
        yield name + _NUMBER_IN_TEXT


def _levels(name: str, frame: pd.DataFrame) -> Levels | None:
    cells = frame.iloc[:, 0]
    codes, distinct = pd.factorize(cells)
    values = distinct.tolist()
    if not all(isinstance(value, str | int | float) for value in values):
        name += ".astype('str')"
        codes, distinct = pd.factorize(cells.astype("str").where(codes >= 0))
        values = distinct.tolist()
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    common = [
        place
        for place in np.flatnonzero(counts >= FEWEST_IN_CELL)
        if values[place] not in (np.inf, -np.inf)
    ]
    if not 0 < len(common) <= _MOST_LEVELS:
        return None
    common.sort(key=lambda place: str(values[place]))
    bins = np.full(len(values) + 1, len(common))
    bins[common] = np.arange(len(common))
    return Levels(name, bins[codes], [_literal(values[place]) for place in common])


def _literal(value: str | float) -> str:
    if isinstance(value, str):
        # Some versions of pandas take a backtick for the start of a name, even between quotes.
        return repr(str(value)).replace("`", "\\x60")
    return _number(value) if isinstance(value, float) else str(value)


def _number(value: float) -> str:
    return str(int(value)) if value % 1 == 0 and abs(value) < 1e15 else f"{value:.15g}"


def _cuts(operand: str, values: Floats, *, wraps: bool) -> Cuts | None:
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) < 2:
        return None
    lower, upper = distinct[:-1], distinct[1:]
    stretch = np.cumsum(counts)[:-1] * _STRETCHES // counts.sum()
    many = len(lower) > 2 * _STRETCHES
    if many:
        hopeful = hopeful_gaps(lower, upper, stretch)
        lower, upper, stretch = lower[hopeful], upper[hopeful], stretch[hopeful]
    (firsts, first_steps), (lasts, last_steps) = roundest(lower, upper), roundest(-upper, -lower)
    steps = np.array([first_steps, last_steps])
    # In each stretch of the rows: the roundest cut, and the one in the widest gap.
    ends_stretch = np.diff(stretch, append=_STRETCHES + 1) > 0
    best = (
        np.lexsort((merit, stretch))[ends_stretch] for merit in (steps.max(axis=0), upper - lower)
    )
    kept = np.union1d(*best) if many else np.arange(len(lower))
    spread = np.ptp(np.quantile(distinct, [0.1, 0.9]))
    digits = np.log10(spread / steps[:, kept]).clip(0)
    bins = np.where(np.isnan(values), len(kept) + 1, np.searchsorted(lower[kept], values))

    cuts, none = np.arange(len(kept)), np.full(len(kept), -1)
    ends = np.concatenate([[cuts, none], [none, cuts]], axis=1)
    if wraps:
        ends = np.concatenate([ends, np.tril_indices(len(kept), -1)], axis=1)
    above, below, places = ends[0, :, None], ends[1, :, None], np.arange(len(kept) + 2)
    holds = ((above >= 0) & (places > above) | (places <= below)) & (places <= len(kept))
    costs = _PER_DIGIT * np.append(digits.min(axis=0), 0)[ends].sum(axis=0)
    costs += _PER_EXTRACTION * operand.endswith(_NUMBER_IN_TEXT)
    options = Options(holds.astype(np.float64), costs)
    return Cuts(operand, bins, firsts[kept], 0 - lasts[kept], digits, options, ends.T)
