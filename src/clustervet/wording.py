"""Small pieces of the sentences that tell users about their table."""

import math
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import takewhile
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
    """The values as one-line names of at most `limit` characters, kept distinct where possible."""
    names = [_one_line(value) for value in values]
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    start = max(len(list(shared)) - 1, 0)
    ways = (
        [cut_short(name, limit) for name in names],
        [_elided(name, limit) for name in names],
        [cut_short(f"…{name[start:]}" if start else name, limit) for name in names],
    )
    return max(ways, key=lambda short: len(set(short)))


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
