"""Text and tables for the terminal. Whatever comes from the user's file stays plain text."""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from typing import IO, Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

MOST_ROWS = 60
_WIDEST = 100
# Control characters, and marks that reverse the direction of what follows.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_RULED = box.Box("    \n    \n ── \n    \n ── \n ── \n    \n    \n")


def text(value: object, style: str = "") -> Text:
    if isinstance(value, Text):
        return value
    return Text(_UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(value)), style)


def name(value: object, most: int = 24) -> Text:
    """A label or a column's name. A long one loses its middle, since ends tell names apart."""
    whole = isinstance(value, float) and value.is_integer()
    plain = text(str(value).removesuffix(".0") if whole else value).plain
    tail = (most - 1) // 3
    return Text(plain if len(plain) <= most else f"{plain[: most - 1 - tail]}…{plain[-tail:]}")


def decimals(value: float | None, places: int = 3) -> str:
    if value is None or math.isnan(value):
        return ""
    if abs(value) >= 1e9:
        return f"{value:.3g}"
    return f"{value:z,.{places if abs(value) < 1000 else 0}f}"


def bar(share: float, width: int = 10, style: str = "cyan") -> Text:
    halves = round(2 * width * min(share, 1)) if share > 0 else 0
    full, half = ("━", "╸") if "utf" in str(sys.stdout.encoding).lower() else ("=", "")
    return Text(full * (halves // 2) + half * (halves % 2), style)


def table(
    headers: Sequence[Any],
    rows: Iterable[Sequence[Any]],
    *,
    left: Sequence[int] = (0,),
    wraps: int | None = None,
    total: Sequence[Any] | None = None,
) -> Table:
    """Columns are set right except those in `left`. Only the column `wraps` takes several lines."""
    grid = Table(box=_RULED, show_edge=False, padding=(0, 0, 0, 1), border_style="dim")
    for place, header in enumerate(headers):
        grid.add_column(
            text(header),
            justify="left" if place in left or place == wraps else "right",
            no_wrap=place != wraps,
            overflow="fold" if place == wraps else "ellipsis",
        )
    for row in rows:
        grid.add_row(*map(text, row))
    if total is not None:
        grid.add_section()
        grid.add_row(*map(text, total), style="bold")
    return grid


def bullets(items: Iterable[object], mark: str = "-", style: str = "dim") -> Table:
    grid = Table.grid(padding=(0, 0, 0, 1), pad_edge=True)
    grid.add_column(style=style)
    grid.add_column(overflow="fold")
    for item in items:
        grid.add_row(mark, text(item))
    return grid


def aside(sentence: str) -> Table:
    grid = Table.grid(padding=(0, 0, 0, 1), pad_edge=True)
    grid.add_column(overflow="fold")
    grid.add_row(text(sentence, "dim"))
    return grid


def section(title: str, *parts: RenderableType | None) -> Group:
    return Group("", text(title, "bold"), *(part for part in parts if part is not None))


def _console(file: IO[str]) -> Console:
    console = Console(file=file, markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDEST)
    return console


def width() -> int:
    return _console(sys.stdout).width


def show(parts: Iterable[RenderableType]) -> None:
    console = _console(sys.stdout)
    with console.capture() as captured:
        console.print(Group(*parts))
    print(re.sub(r" +$", "", captured.get(), flags=re.MULTILINE), end="", flush=True)


def tell(message: str, style: str = "") -> None:
    """One line on stderr."""
    _console(sys.stderr).print(text(message.replace("\n", " "), style), soft_wrap=True)
