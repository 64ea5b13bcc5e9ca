"""Long names made short, without two becoming one."""

from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix

from clustervet.wording import cut_short, short_name


def distinctly_short(values: Iterable[object], limit: int = 24) -> list[str]:
    """One-line names of at most `limit` characters. Those that differ still do.

    >>> distinctly_short(f"How happy are you with the {x} of our shop?" for x in ("size", "help"))
    ['How happ…size of our sh…', 'How happ…help of our sh…']
    """
    names = [short_name(value, 10_000) for value in values]
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[name if len(name) <= limit else name[: limit - 4]].append(name)
    short: dict[str, str] = {}
    taken: set[str] = set()
    for group in alike.values():
        for name in group:
            text = _showing_difference(name, group, limit)
            copies = 1
            while text in taken:
                copies += 1
                text = f"{cut_short(name, limit - len(str(copies)) - 3)} ({copies})"
            taken.add(text)
            short[name] = text
    return [short[name] for name in names]


def _showing_difference(name: str, group: list[str], limit: int) -> str:
    """Its start, then the words at which it parts from the others."""
    if len(group) == 1:
        return short_name(name, limit)
    head = limit // 3
    room = limit - head - 1
    shared = len(commonprefix(group))  # noqa: RUF071 (these are not paths)
    start = max(name.rfind(" ", 0, shared) + 1, shared - room // 2, head)
    rest = name[min(start, len(name) - room) :]
    if sum(other[: start + room - 1] == name[: start + room - 1] for other in group) > 1:
        rest = short_name(rest, room)
    return f"{name[:head]}…{cut_short(rest, room)}"
