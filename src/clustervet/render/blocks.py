"""What a description of a result is made of. Every string is shown as text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, TypeAlias

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from clustervet.types import Floats

# A plot function with its data bound: it lacks only `ax=`.
Drawing: TypeAlias = Callable[..., "Axes"]
Tone: TypeAlias = Literal["good", "fair", "poor"]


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
class TableColumn:
    """A "name" is shortened to fit, "prose" wraps, and a "number" is set right.

    `colors` are the cells' places among the clusters, and `bars` their values from 0 to 1.
    """

    heading: str
    cells: Sequence[str]
    style: Literal["name", "prose", "number"] = "number"
    colors: Sequence[int] | None = None
    bars: Sequence[float] | None = None


@dataclass(frozen=True)
class Table:
    """With `search`, the reader can sort and filter it. With `folded`, that is its closed title."""

    kind: ClassVar[str] = "table"
    columns: Sequence[TableColumn]
    caption: str = ""
    search: bool = False
    folded: str = ""
    marked_row: int | None = None


@dataclass(frozen=True)
class Dots:
    """A scatter's points, one per row of `Description.rows`. `cluster` is a position in `names`."""

    places: "Floats"
    cluster: list[int]
    names: list[str]
    silhouette: list[str]


@dataclass(frozen=True)
class Picture:
    """A plot not yet drawn. `name` names its file, and `figures` stand in where it cannot be."""

    kind: ClassVar[str] = "picture"
    name: str
    drawing: Drawing
    caption: str
    figures: Table | None = None
    dots: Dots | None = None


@dataclass(frozen=True)
class Reading:
    """A measure's value, and how to read it: in full, and in a few words."""

    title: str
    value: str
    reading: str
    brief: str = ""
    aside: str = ""


@dataclass(frozen=True)
class Readings:
    kind: ClassVar[str] = "readings"
    rows: Sequence[Reading]
    folded: str = ""


@dataclass(frozen=True)
class Card:
    """`color` is the cluster's place among all."""

    cluster: str
    color: int
    size: str
    traits: Sequence[tuple[str, str]]
    typical: str


@dataclass(frozen=True)
class Cards:
    kind: ClassVar[str] = "cards"
    cards: Sequence[Card]


@dataclass(frozen=True)
class View:
    name: str
    blocks: Sequence["Block"]
    tag: str = ""


@dataclass(frozen=True)
class Switch:
    """Views of which the reader sees one at a time, first the one at `shown`."""

    kind: ClassVar[str] = "switch"
    views: Sequence[View]
    shown: int


Block: TypeAlias = Text | Bullets | Code | Picture | Table | Readings | Cards | Switch


@dataclass(frozen=True)
class Section:
    """A notebook shows only the `main` ones."""

    title: str
    blocks: Sequence[Block]
    main: bool = False

    def shown(self) -> Iterator[Block]:
        """The blocks as they first appear."""
        for block in self.blocks:
            yield from block.views[block.shown].blocks if isinstance(block, Switch) else [block]


@dataclass(frozen=True)
class Opening:
    """The verdict. `doubts` pair a message with its remedy; `assurance` stands if there is none."""

    subject: str
    headline: str
    sentences: Sequence[str]
    tone: Tone
    tiles: Sequence[Reading] = ()
    doubts: Sequence[tuple[str, str]] = ()
    assurance: str = ""
    disclosure: str = ""


@dataclass(frozen=True)
class Description:
    """`rows` are those behind the dots: their names, then any of their cells."""

    opening: Opening
    sections: Sequence[Section]
    rows: Sequence[TableColumn] = field(default_factory=list)
