"""What a page is made of. Every string is shown as text, except a picture's `svg`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import ClassVar, TypeAlias

from clustervet.render.svg import Svg


@dataclass(frozen=True)
class Text:
    """A paragraph, under a heading if it has one."""

    kind: ClassVar[str] = "text"
    text: str = ""
    heading: str = ""


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar[str] = "bullets"
    lines: Sequence[str]


@dataclass(frozen=True)
class Code:
    kind: ClassVar[str] = "code"
    text: str


@dataclass(frozen=True)
class Dots:
    """A picture's points, one per row of `Page.rows`, in thousandths of its width and height.

    Each point's `cluster` is a position in `names`.
    """

    x: list[int]
    y: list[int]
    cluster: list[int]
    names: list[str]
    silhouette: list[str]


@dataclass(frozen=True)
class Picture:
    kind: ClassVar[str] = "picture"
    name: str
    svg: Svg
    caption: str
    points: Dots | None = None

    @property
    def half(self) -> bool:
        """Whether it takes half the page's width."""
        return self.svg.width < 440


def leaves_room(pictures: Sequence[Picture]) -> bool:
    """Whether half the page stays free beside the last of these pictures."""
    return len(list(takewhile(lambda picture: picture.half, reversed(pictures)))) % 2 == 1


@dataclass(frozen=True)
class TableColumn:
    """`style` is "text", "number" (right-aligned, sorted by value) or "prose" (wraps)."""

    heading: str
    cells: Sequence[str]
    style: str = "text"
    colors: Sequence[str] | None = None


@dataclass(frozen=True)
class Table:
    """With `search`, the reader can sort and filter it. With `folded`, that is its closed title."""

    kind: ClassVar[str] = "table"
    columns: Sequence[TableColumn]
    caption: str = ""
    search: bool = False
    folded: str = ""
    marked_row: int | None = None
    beside_picture: bool = False


@dataclass(frozen=True)
class Reading:
    """A measure's value, with the line that says how to read it."""

    title: str
    value: str
    reading: str
    aside: str = ""


@dataclass(frozen=True)
class Readings:
    kind: ClassVar[str] = "readings"
    rows: Sequence[Reading]
    folded: str = ""
    beside_picture: bool = False


@dataclass(frozen=True)
class Card:
    title: str
    color: str
    size: str
    traits: Sequence[tuple[str, str]]
    typical: str


@dataclass(frozen=True)
class Cards:
    kind: ClassVar[str] = "cards"
    cards: Sequence[Card]
    folded: str = ""


@dataclass(frozen=True)
class View:
    name: str
    blocks: Sequence["Block"]
    tag: str = ""


@dataclass(frozen=True)
class Switch:
    """Views of which the reader sees one at a time, first the one at `shown`."""

    kind: ClassVar[str] = "switch"
    label: str
    views: Sequence[View]
    shown: int


Block: TypeAlias = Text | Bullets | Code | Picture | Table | Readings | Cards | Switch


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Rows:
    """The rows behind the points, as text. `cells` has one list per column."""

    names: list[str] = field(default_factory=list)
    cells: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Opening:
    """The verdict. `tone` is "good", "fair" or "poor"; `doubts` pair a message with its remedy."""

    subject: str
    headline: str
    sentences: Sequence[str]
    tone: str
    tiles: Sequence[Reading]
    doubts: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Page:
    opening: Opening
    sections: Sequence[Section]
    rows: Rows
    footer: str
