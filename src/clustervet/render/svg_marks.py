"""A chart's marks as SVG. Across, places are shares of the width, so that text keeps its size."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from io import BytesIO
from typing import Any
from unicodedata import east_asian_width

import numpy as np

from clustervet.plots import colors
from clustervet.plots.chart import MOST_CELLS, Areas, Cells, Guide, Label, Lines, Mark, Points
from clustervet.types import Floats

PIXELS_PER_POINT = 1.25
_INKS = {getattr(colors, n.upper()): n for n in ("ink", "paper", "neutral", "muted", "faint")}
_DASHES = {"solid": "", "dashed": ' stroke-dasharray="5 4"', "dotted": ' stroke-dasharray="1.5 3"'}
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
# In a square from −1 to 1.
MARKERS = {
    "o": "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
    "^": "M0-1 1 1H-1z",
    "s": "M-1-1H1V1H-1z",
    "D": "M0-1.4 1.4 0 0 1.4-1.4 0z",
    "v": "M0 1 1-1H-1z",
    "P": "M-.33-1h.66v.67H1v.66H.33V1h-.66V.33H-1v-.66h.67z",
    "X": "M-.5-1 0-.5.5-1 1-.5.5 0 1 .5.5 1 0 .5-.5 1-1 .5-.5 0-1-.5z",
}


@dataclass(frozen=True)
class Frame:
    """The part inside the axes: `height` pixels, from `top` pixels down."""

    x: tuple[float, float]
    y: tuple[float, float]
    top: float
    height: float

    def across(self, x: Any) -> Any:
        """In percent."""
        return 100 * (x - self.x[0]) / (self.x[1] - self.x[0])

    def down(self, y: Any) -> Any:
        return self.top + self.height * (self.y[1] - y) / (self.y[1] - self.y[0])


def text_width(text: str) -> float:
    """Pixels, a little over what most fonts take."""
    return sum(map(_letter_width, text))


@cache
def _letter_width(letter: str) -> float:
    if east_asian_width(letter) in "WF" or letter in "…mwMW%@":
        return 12
    if letter in " .,:;'ijlft":
        return 4.6
    return 10 if letter in "−=+<>±→←" else 9 if letter.isupper() else 7.7


def paint(color: str, part: str = "fill") -> str:
    """Attributes that give a colour, and let the dark theme change it."""
    if not color.startswith("#"):
        return f'{part}="{escape(color)}"'
    return f'class="{_INKS.get(color, "hue")}" color="{escape(color)}" {part}="currentColor"'


def mark_svg(mark: Mark, frame: Frame, name: str) -> str:
    """`name` is an id that nothing else in the page has."""
    match mark:
        case Points():
            return _points(mark, frame, name)
        case Lines(paths, shades, width, dash):
            look = f'fill="none" stroke-width="{PIXELS_PER_POINT * width:.2g}"{_DASHES[dash]}'
            return _stretched(frame, look, _paths(paths, shades, frame, "stroke"))
        case Areas(paths, shades, opacity):
            return _stretched(frame, f'fill-opacity="{opacity}"', _paths(paths, shades, frame))
        case Guide("x", at, color, dash):
            x, bottom = f"{frame.across(at):.2f}%", frame.top + frame.height
            ends = f'x1="{x}" x2="{x}" y1="{frame.top}" y2="{bottom:.0f}"'
            return f"<line {ends} {paint(color, 'stroke')}{_DASHES[dash]}/>"
        case Guide(_, at, color, dash):
            ends = f'x2="100%" y1="{frame.down(at):.1f}" y2="{frame.down(at):.1f}"'
            return f"<line {ends} {paint(color, 'stroke')}{_DASHES[dash]}/>"
        case Cells():
            return "".join(_cells(mark, frame)) if mark.strengths.size else ""
        case Label():
            return _label(mark, frame)
    raise TypeError(mark)


def _points(points: Points, frame: Frame, name: str) -> str:
    x, y = points.places[np.isfinite(points.places).all(axis=1)].T
    radius = PIXELS_PER_POINT * points.area**0.5 / 2
    # The cells of a notebook share their ids, so that one id must mean one shape.
    name += f"-{ord(points.marker)}-{100 * radius:.0f}"
    shape = f'<path id="{name}" d="{MARKERS[points.marker]}" transform="scale({radius:.2f})"/>'
    look = f'{paint(points.color)} fill-opacity="{points.opacity}"'
    if points.hollow:
        look = f'{paint(points.color, "stroke")} fill="none" stroke-width="{1.4 / radius:.2f}"'
    places = zip(frame.across(x).tolist(), frame.down(y).tolist(), strict=True)
    dots = "".join(f'<use href="#{name}" x="{x:.1f}%" y="{y:.1f}"/>' for x, y in places)
    return f"<defs>{shape}</defs><g {look}>{dots}</g>"


def _stretched(frame: Frame, look: str, shapes: Iterator[str]) -> str:
    """Shapes in thousandths of the width, cut off at the axes."""
    box = f"0 {frame.top} 1000 {frame.height:.0f}"
    return (
        f'<svg y="{frame.top}" width="100%" height="{frame.height:.0f}" viewBox="{box}" '
        f'preserveAspectRatio="none" {look}>{"".join(shapes)}</svg>'
    )


def _paths(
    paths: Sequence[Any], shades: str | Sequence[str], frame: Frame, part: str = "fill"
) -> Iterator[str]:
    by_color = defaultdict(list)
    for place, path in enumerate(paths):
        xy = np.asarray(path, float)
        runs = np.column_stack([10 * frame.across(xy[:, 0]), frame.down(xy[:, 1])])
        # A line breaks where a value is missing.
        commands, move = [], "M"
        for (x, y), known in zip(runs.tolist(), np.isfinite(runs).all(axis=1), strict=True):
            commands.append(f"{move}{x:.0f} {y:.1f}" if known else "")
            move = " " if known else "M"
        by_color[shades if isinstance(shades, str) else shades[place]].append("".join(commands))
    for color, lines in by_color.items():
        if part == "stroke":
            keep = 'vector-effect="non-scaling-stroke"'
            yield f'<path {paint(color, part)} {keep} d="{"".join(lines)}"/>'
        else:
            # In one path, outlines that cross could cancel out.
            yield f"<g {paint(color)}>" + "".join(f'<path d="{d}"/>' for d in lines) + "</g>"


def _cells(cells: Cells, frame: Frame) -> Iterator[str]:
    rows, columns = cells.strengths.shape
    xs, ys = frame.across(np.arange(columns + 1) - 0.5), frame.down(np.arange(rows + 1) - 0.5)
    width, height = xs[1] - xs[0], abs(ys[1] - ys[0])
    tops = np.minimum(ys[:-1], ys[1:])
    if rows * columns > MOST_CELLS:
        pixels = colors.as_rgba(cells.colors, cells.strengths)[np.argsort(tops)]
        yield (
            f'<image x="{xs[0]:.2f}%" y="{tops.min():.1f}" width="{width * columns:.2f}%" '
            f'height="{height * rows:.1f}" preserveAspectRatio="none" href="{_png(pixels)}"/>'
        )
    else:
        shades = np.broadcast_to(cells.colors, (rows, columns))
        gap = 1.5 if cells.texts else 0
        size = f'width="{width - gap / 4:.2f}%" height="{height - gap:.1f}"'
        for i, j in np.argwhere(cells.strengths > 0).tolist():
            look = f'{paint(shades[i, j])} opacity="{cells.strengths[i, j]:.2f}"'
            yield f'<rect x="{xs[j]:.2f}%" y="{tops[i]:.1f}" {size} {look}/>'
    if 0 < len(cells.texts) <= MOST_CELLS:
        yield '<g text-anchor="middle">'
        for (i, j), text in cells.texts.items():
            x, y = xs[j] + width / 2, tops[i] + height / 2 + 3.5
            yield f'<text x="{x:.2f}%" y="{y:.0f}">{escape(text)}</text>'
        yield "</g>"


def _png(pixels: Floats) -> str:
    from PIL import Image

    file = BytesIO()
    Image.fromarray(np.rint(255 * pixels).astype(np.uint8)).save(file, "png")
    return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"


def _label(label: Label, frame: Frame) -> str:
    dx, dy = np.multiply(label.offset, PIXELS_PER_POINT)
    y = (frame.top + 7 if label.y is None else frame.down(label.y)) - dy
    x, ground = f"{frame.across(label.x):.2f}%", ""
    if label.fill:
        width = 0.92 * text_width(label.text) + 6
        shift = dx - width * {"left": 0, "center": 0.5, "right": 1}[label.align]
        ground = (
            f'<rect x="{x}" y="{y - 7.5:.0f}" width="{width:.0f}" height="15" rx="3" '
            f'transform="translate({shift:.0f})" {paint(label.fill)}/>'
        )
    look = f'text-anchor="{_ANCHORS[label.align]}" {paint(label.color)} font-size="11"'
    look += ' font-weight="bold"' if label.bold else ""
    return f'{ground}<text x="{x}" dx="{dx:.0f}" y="{y + 4:.0f}" {look}>{escape(label.text)}</text>'
