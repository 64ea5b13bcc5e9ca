"""Long names made short, without two becoming one."""

from collections.abc import Iterable
from itertools import pairwise

from clustervet.wording import cut_short, short_name


def distinctly_short(values: Iterable[object], limit: int = 24) -> list[str]:
    """One-line names of at most `limit` characters. Those that differ still do.

    >>> distinctly_short(f"How happy are you with the {x} of our shop?" for x in ("size", "help"))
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
