"""What a description of a result is made of. Every string is shown as text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Literal, TypeAlias

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from clustervet.types import Floats

# A plot function with its data bound: it lacks only `ax=`.
Drawing: TypeAlias = Callable[..., "Axes"]
Tone: TypeAlias = Literal["good", "fair", "poor"]
_SHADE_STEPS = (0.15, 0.4, 0.7)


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

    color: the place among all clusters of the one in the heading.
    colors: the same for each cell.
    bars: the cells' values from 0 to 1.
    shades: how far each cell is below (to −1) or above (to 1) all rows. NaN or 0 is unmarked.
    values: the numbers behind the cells, for a workbook. NaN or None where there is none.
    """

    heading: str
    cells: Sequence[str]
    style: Literal["name", "prose", "number"] = "number"
    colors: Sequence[int] | None = None
    bars: Sequence[float] | None = None
    color: int | None = None
    shades: Sequence[float] | None = None
    values: Sequence[float | None] | None = None

    def steps(self) -> list[int]:
        """The shades as whole steps from −3 to 3. Every face marks the same cells."""
        shades = [0.0] * len(self.cells) if self.shades is None else self.shades
        return [sum(int(s >= at) - int(s <= -at) for at in _SHADE_STEPS) for s in shades]


@dataclass(frozen=True)
class Table:
    """With a `name`, it is a workbook's sheet.

    With `folded`, that is its closed title on the page, and the terminal leaves it out.
    """

    kind: ClassVar[str] = "table"
    columns: Sequence[TableColumn]
    caption: str = ""
    folded: str = ""
    marked_row: int | None = None
    name: str = ""

    def parts(self, widths: Sequence[float], room: float) -> list["Table"]:
        """The table cut into as few as fit in `room`, each led by the columns that name its rows.

        Only the last keeps the caption.
        """
        lead = next((i for i, c in enumerate(self.columns[1:3], 1) if c.style == "number"), 1)

        def cut(room: float) -> list[list[int]]:
            groups: list[list[int]] = [[]]
            for place in range(lead, len(self.columns)):
                if groups[-1] and sum(widths[i] for i in (*range(lead), *groups[-1], place)) > room:
                    groups.append([])
                groups[-1].append(place)
            return groups

        groups = cut(room)
        # Even parts read better than full ones and a remnant.
        while (
            len(groups) > 1 and room > 0 and len(narrower := cut(room := room - 2)) == len(groups)
        ):
            groups = narrower
        return [
            replace(
                self,
                columns=[*self.columns[:lead], *(self.columns[i] for i in group)],
                caption=self.caption if group is groups[-1] else "",
            )
            for group in groups
        ]


@dataclass(frozen=True)
class Rows:
    """The list of `Description.rows`, to search and sort, under one partition.

    `columns` start with the rows' clusters. `first` stands in on paper, or with no script.
    """

    kind: ClassVar[str] = "rows"
    columns: Sequence[TableColumn]
    caption: str
    first: Table


@dataclass(frozen=True)
class Picture:
    """A plot not yet drawn. `name` names its file, and `figures` stand in where it cannot be.

    `dots` are where a scatter puts the first of `Description.rows`, which its view must list.
    """

    kind: ClassVar[str] = "picture"
    name: str
    drawing: Drawing
    caption: str
    figures: Table | None = None
    dots: "Floats | None" = None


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
    noun: str = "cluster"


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


@dataclass(frozen=True)
class Fold:
    """Blocks under a heading that the page's reader opens. The terminal and print show them.

    `gist` is a few words of what is inside, shown beside the closed heading.
    """

    kind: ClassVar[str] = "fold"
    title: str
    blocks: Sequence["Block"]
    gist: str = ""


Block: TypeAlias = Text | Bullets | Code | Picture | Table | Rows | Readings | Cards | Switch | Fold


def unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    """The blocks inside every fold, and inside the view that each switch shows first."""
    for block in blocks:
        if isinstance(block, Switch):
            yield from unfolded(block.views[block.shown].blocks)
        else:
            yield from unfolded(block.blocks) if isinstance(block, Fold) else [block]


@dataclass(frozen=True)
class Section:
    """A notebook shows only the `main` ones, and the page folds the others, beside their `gist`."""

    title: str
    blocks: Sequence[Block]
    main: bool = False
    gist: str = ""

    def shown(self) -> Iterator[Block]:
        """The blocks as they first appear, with every fold open."""
        return unfolded(self.blocks)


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
    """`rows` are those that a report holds: their numbers, names (or none), then any cells."""

    opening: Opening
    sections: Sequence[Section]
    rows: Sequence[TableColumn] = field(default_factory=list)
