"""Small pieces of the sentences that tell users about their table."""

from collections.abc import Iterable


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
