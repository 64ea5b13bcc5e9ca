"""Small pieces of the sentences that tell users about their table."""

import math
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import TypeAlias

# Spells a setting from its keyword and value. The value is None where only the name is wanted.
Speller: TypeAlias = Callable[[str, object], str]


def as_keyword(keyword: str, value: object) -> str:
    return f"{keyword}={'' if value is None else repr(value)}"


def as_flag(keyword: str, value: object) -> str:
    flag = "-k" if keyword == "k" else f"--{'no-' if value is False else ''}{keyword}"
    values = [] if isinstance(value, bool | None) else value if isinstance(value, list) else [value]
    return shlex.join([flag.replace("_", "-"), *map(str, values)])


_speller: ContextVar[Speller] = ContextVar("speller", default=as_keyword)


@contextmanager
def speaking(speller: Speller) -> Iterator[None]:
    """Sentences made in this block spell settings so."""
    token = _speller.set(speller)
    try:
        yield
    finally:
        _speller.reset(token)


def speaking_in_options() -> AbstractContextManager[None]:
    """Sentences made in this block name the command's options, and not Python's keywords."""
    return speaking(as_flag)


def option(keyword: str, value: object = None) -> str:
    """A setting, spelled as the user would type it.

    >>> option("scale", "standard"), option("ignore"), option("match_case", True)
    ("scale='standard'", 'ignore=', 'match_case=True')
    >>> with speaking_in_options():
    ...     option("ignore", ["max HR", "age"]), option("k"), option("match_case", True)
    ("--ignore 'max HR' age", '-k', '--match-case')
    """
    return _speller.get()(keyword, value)


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """
    >>> listed("abc"), listed("abcde", most=2)
    ('a, b and c', 'a, b and 3 more')
    """
    texts = [str(item) for item in items]
    if len(texts) > most + 1:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def figure(value: float) -> str:
    """About three significant digits, written out in full where that is short.

    >>> figure(12345.6), figure(0.012345), figure(54.0)
    ('12,346', '0.0123', '54')
    """
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def short_names(values: Iterable[object], limit: int = 24) -> list[str]:
    """One-line names of at most `limit` characters. Those that differ still do.

    >>> short_names(f"How happy are you with the {x} of our shop?" for x in ("size", "help"))
    ['How happ…size of our sh…', 'How happ…help of our sh…']
    """
    names = [short_name(value, 10_000) for value in values]
    # How many letters each shares with the name that starts most like it.
    shared = dict.fromkeys(names, 0)
    for one, other in pairwise(sorted(shared)):
        same = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
        shared[other] = len(one) if same is None else same
        shared[one] = max(shared[one], shared[other])
    short = {name: name for name in shared if len(name) <= limit}
    taken = set(short)
    for name in [name for name in shared if name not in short]:
        text, copies = _from_where_it_differs(name, shared[name], limit), 1
        while text in taken:
            copies += 1
            text = f"{cut_short(name, limit - len(str(copies)) - 3)} ({copies})"
        taken.add(text)
        short[name] = text
    return [short[name] for name in names]


def _from_where_it_differs(name: str, shared: int, limit: int) -> str:
    if shared < limit // 2:
        return short_name(name, limit)
    head = limit // 3
    room = limit - head - 1
    start = max(name.rfind(" ", 0, shared) + 1, shared - room // 2, head)
    return f"{name[:head]}…{cut_short(name[min(start, len(name) - room) :], room)}"


def short_name(value: object, limit: int) -> str:
    return _elided(_one_line(value), limit)


def _one_line(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "".join(letter if letter.isprintable() else " " for letter in str(value))


def cut_short(name: str, limit: int) -> str:
    return name if len(name) <= limit else name[: limit - 1].rstrip() + "…"


def _elided(name: str, limit: int) -> str:
    tail = (limit - 1) // 2
    return name if len(name) <= limit else f"{name[: limit - 1 - tail]}…{name[-tail:]}"


def figure_text(value: float, digits: int = 2) -> str:
    """A measure's value, with a true minus sign."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if abs(value) >= 1e7:
        return f"{value:.3g}".replace("-", "−")
    return f"{value:z,.{0 if abs(value) >= 1000 else digits}f}".replace("-", "−")


def count_text(count: float) -> str:
    """A number of rows, which weights can make fractional."""
    return figure_text(count, 0 if float(count).is_integer() else 1)


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
