"""Blocks as text and tables for the terminal. Whatever comes from the user's file stays text."""

import codecs
import errno
import json
import re
import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Literal

from rich import box, table
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.segment import Segment, Segments
from rich.text import Text

from clustervet.render import blocks
from clustervet.wording import short_name, short_names

if TYPE_CHECKING:
    from clustervet.types import Json

_WIDEST = 100
_LONGEST_NAME, _ROOM_FOR_NAMES = 24, 26
_SHORTEST_NAME, _NARROWEST_PROSE = 8, 22
_BAR = 10
# Control characters, and marks that reverse the direction of what follows.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_RULED = box.Box("    \n    \n ── \n    \n ── \n ── \n    \n    \n")
_SPELLED_OUT = "clustervet.spelled_out"
_IN_ASCII = {"∞": "inf", "√": "sqrt ", "Γ": "Gamma", "χ": "chi", "κ": "kappa", "±": "+/-", "×": "x"}
_IN_ASCII |= {"–": "-", "≈": "~", "≤": "<=", "≥": ">=", "²": "^2", "·": "*", "…": "~", "→": "->"}
_IN_ASCII |= {"▲": "^", "▼": "v"}
_SHADES = {-3: "bold magenta", -2: "magenta", 2: "yellow", 3: "bold yellow"}
_TONES = {"good": "bold green", "fair": "bold yellow", "poor": "bold"}


def show(description: blocks.Description | dict[str, "Json"]) -> None:
    """Blocks as text, or data as JSON."""
    if isinstance(description, dict):
        print(json.dumps(description, allow_nan=False, indent=2))
        return
    console = _console(sys.stdout)
    lines = console.render_lines(Group(*_parts(description, console.width)), pad=False)
    console.print(Segments(segment for line in lines for segment in _trimmed(line)), crop=False)


def _trimmed(line: list[Segment]) -> list[Segment]:
    length = cell_len("".join(segment.text for segment in line).rstrip(" "))
    return [*Segment.adjust_line_length(line, length), Segment.line()]


def tell(message: str, style: str = "") -> None:
    """One line on stderr."""
    _console(sys.stderr).print(_text(message.replace("\n", " "), style, sys.stderr), soft_wrap=True)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")  # Rich would exit with 1.


def _console(file: IO[str]) -> Console:
    console = _Console(file=file, markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDEST)
    return console


def _parts(description: blocks.Description, width: int) -> Iterator[RenderableType]:
    opening = description.opening
    yield _text(opening.headline, _TONES[opening.tone])
    yield from map(_text, opening.sentences)
    if opening.doubts:
        lines = (_text(f"{message} ") + _text(remedy, "dim") for message, remedy in opening.doubts)
        yield from ("", Text("What to distrust", "bold"), _hanging(lines, Text("!", "bold yellow")))
    for section in description.sections:
        yield from _block(blocks.Fold(section.title, section.blocks), width)


def _block(block: blocks.Block, width: int) -> Iterator[RenderableType]:
    """Tables and readings with a `folded` title are left out."""
    match block:
        case blocks.Fold(title, inside):
            if parts := [part for each in inside for part in _block(each, width)]:
                yield from ("", _text(title, "bold"), *parts)
        case blocks.Switch(views, shown):
            yield from (part for each in views[shown].blocks for part in _block(each, width))
        case blocks.Text(text, heading):
            yield from ("", _text(heading, "bold")) if heading else ()
            yield from _aside(text)
        case blocks.Bullets(lines):
            yield _hanging(map(_text, lines), Text("-", "dim"))
        case blocks.Picture(figures=blocks.Table() as figures):
            yield from _block(figures, width)
        case blocks.Table(folded=""):
            yield from _tables(block, width)
            yield from _aside(block.caption)
        case blocks.Readings(rows, folded=""):
            cells = [(row.title, row.value, row.aside, row.brief) for row in rows]
            yield _grid(([*map(_text, row[:3]), _text(row[3], "dim")] for row in cells), right=1)
        case blocks.Cards(cards):
            yield _grid([_name(card.cluster, _LONGEST_NAME), _traits(card)] for card in cards)


def _traits(card: blocks.Card) -> Text:
    traits = ", ".join(f"{trait} ({of})" if of else trait for trait, of in card.traits)
    typical = card.typical and f"Typical rows: {card.typical}"
    return _text(". ".join(filter(None, [traits, typical])))


def _text(value: str, style: str = "", file: IO[str] | None = None) -> Text:
    plain = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], value).replace("−", "-")
    encoding = getattr(file or sys.stdout, "encoding", None) or "utf-8"
    return Text(plain.encode(encoding, _SPELLED_OUT).decode(encoding), style)


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    """What stands for a sign that the output's code page lacks."""
    assert isinstance(error, UnicodeEncodeError)
    sign = error.object[error.start]
    bare = unicodedata.normalize("NFKD", sign).encode("ascii", "ignore").decode()
    return _IN_ASCII.get(sign) or bare or ascii(sign)[1:-1], error.start + 1


codecs.register_error(_SPELLED_OUT, _spelled_out)


def _name(value: str, most: int) -> Text:
    return Text(short_name(_text(value).plain, most))


def _tables(whole: blocks.Table, width: int) -> Iterator[RenderableType]:
    """A table too wide for the terminal goes on below, so that no figure is cut."""
    names = sum(column.style == "name" for column in whole.columns) or 1
    others = (_as_shown(column, 0) for column in whole.columns if column.style != "name")
    left = width + 1 - sum(map(_least_width, others)) - 2 * names
    most = min(_LONGEST_NAME, max(max(left, _ROOM_FOR_NAMES) // names, _SHORTEST_NAME))
    columns = [_as_shown(column, most) for column in whole.columns]
    parts = replace(whole, columns=columns).parts(list(map(_least_width, columns)), width + 1)
    for place, part in enumerate(parts):
        yield from [""] if place else []
        yield _table(part.columns, whole.marked_row)


def _as_shown(column: blocks.TableColumn, most: int) -> blocks.TableColumn:
    cells = [_text(cell).plain for cell in column.cells]
    if column.style == "name":
        cells = short_names(cells, most)
    if column.shades is not None:
        marks = {-1: _text("▼").plain, 0: " ", 1: _text("▲").plain}
        signs = ((step > 0) - (step < 0) for step in column.steps())
        cells = [f"{marks[sign]} {cell}".lstrip() for cell, sign in zip(cells, signs, strict=True)]
    return replace(column, heading=_text(column.heading).plain, cells=cells)


def _least_width(column: blocks.TableColumn) -> int:
    """With its padding. Prose wraps, and so does a cluster's name in a heading."""
    widest = max(map(cell_len, column.cells), default=0)
    pieces = [column.heading] if column.color is None else column.heading.split()
    words = min(max(map(cell_len, pieces), default=0), _LONGEST_NAME)
    text = max(min(widest, _NARROWEST_PROSE) if column.style == "prose" else widest, words)
    return text + 2 + (0 if column.bars is None else _BAR + 2)


def _table(columns: Sequence[blocks.TableColumn], marked_row: int | None) -> table.Table:
    grid = table.Table(box=_RULED, show_edge=False, padding=(0, 0, 0, 1), border_style="dim")
    shown = []
    for column in columns:
        prose, number = column.style == "prose", column.style == "number"
        room = _LONGEST_NAME if column.color is None else max(_least_width(column) - 2, 1)
        heading = "\n".join(textwrap.wrap(column.heading, room))
        justify: Literal["left", "right"] = "right" if number else "left"
        grid.add_column(Text(heading), justify=justify, no_wrap=not prose, overflow="fold")
        styles = (_SHADES.get(step, "") for step in column.steps())
        shown.append(list(map(Text, column.cells, styles)))
        if column.bars is not None:
            grid.add_column(no_wrap=True)
            shown.append(list(map(_bar, column.bars)))
    for place, row in enumerate(zip(*shown, strict=True)):
        grid.add_row(*row, style="bold" if place == marked_row else "")
    return grid


def _bar(share: float) -> Text:
    halves = round(2 * _BAR * min(share, 1)) if share > 0 else 0
    full, half = ("━", "╸") if "utf" in str(sys.stdout.encoding).lower() else ("=", "")
    return Text(full * (halves // 2) + half * (halves % 2), "cyan")


def _grid(rows: Iterable[Sequence[Text]], right: int | None = None, gap: int = 1) -> table.Table:
    """Only the last column takes several lines."""
    grid = table.Table.grid(padding=(0, gap, 0, 1), pad_edge=True, collapse_padding=False)
    for row in rows:
        grid.add_row(*row)
    for place, column in enumerate(grid.columns):
        column.no_wrap, column.overflow = place < len(grid.columns) - 1, "fold"
        column.justify = "right" if place == right else "left"
    return grid


def _hanging(lines: Iterable[Text], mark: Text) -> table.Table:
    return _grid(([mark, line] for line in lines), gap=0)


def _aside(sentence: str) -> list[table.Table]:
    return [_grid([[_text(sentence, "dim")]], gap=0)] if sentence else []
