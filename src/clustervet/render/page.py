"""Blocks as a page, or as a notebook's cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from itertools import count
from typing import ClassVar

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from clustervet.compute.progress import track
from clustervet.plots.colors import color_of
from clustervet.plots.export import render
from clustervet.render.blocks import Block, Description, Picture, Readings, Switch, Table
from clustervet.render.svg import Svg, inline_svg
from clustervet.wording import short_name

_OPTION = re.compile(r"(?<!\S)(--[a-z-]{3,20}(?: (?:use|describe|none|standard|robust|drop))?)\b")
_LONGEST_NAME = 48
# Points. A narrower picture takes half the page's width.
_HALF_WIDTH = 440
_COLUMNS_BESIDE = 4
_name = partial(short_name, limit=_LONGEST_NAME)


@dataclass(frozen=True)
class _Figure:
    """A drawn picture. Its `dots` are in thousandths of its width and height."""

    kind: ClassVar[str] = "figure"
    picture: Picture
    svg: Svg
    dots: dict[str, object] | None


def page_html(description: Description) -> str:
    """The whole report, with its styles, script and data inside."""
    cells = [(_name(column.heading), list(map(_name, column.cells))) for column in description.rows]
    return _filled("page.html", description, rows=cells, version=version("clustervet"))


def summary_html(description: Description) -> str:
    """The verdict and the clusters, as a fragment with no script that styles only itself."""
    return _filled("summary.html", description)


def _filled(template: str, description: Description, **more: object) -> str:
    lay_out = partial(_laid_out, numbers=count(1))
    return _templates(template).render(page=description, lay_out=lay_out, **more)


def _laid_out(blocks: Sequence[Block], numbers: "count[int]") -> list[tuple[object, bool]]:
    """The blocks, drawn, and whether each takes half the width: figures fill in beside pictures."""
    placed: list[tuple[object, bool]] = []
    room = False
    for block in blocks:
        if isinstance(block, Picture):
            figure = _drawn(block, next(numbers))
            placed.append((figure, half := figure.svg.width < _HALF_WIDTH))
            room = half and not room
            continue
        narrow = isinstance(block, Table) and len(block.columns) <= _COLUMNS_BESIDE
        placed.append((block, room and (narrow or isinstance(block, Readings))))
        room = False
    return placed


def _drawn(picture: Picture, number: int) -> _Figure:
    file, ax = render(picture.drawing, "svg", salt=str(number))
    svg = inline_svg(file, ax.get_title("left") or picture.name)
    if (dots := picture.dots) is None:
        return _Figure(picture, svg, None)
    x, y = (ax.transData - ax.figure.transSubfigure).transform(dots.places).T
    x, y = np.rint(1000 * np.array([x, 1 - y])).astype(int).tolist()
    facts = {"cluster": dots.cluster, "names": list(map(_name, dots.names))}
    return _Figure(picture, svg, {"x": x, "y": y, **facts, "silhouette": dots.silhouette})


def _tracked(switch: Switch) -> object:
    return track(switch.views, "Drawing", len(switch.views))


@cache
def _templates(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("clustervet.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"options_as_code": _options_as_code, "color": color_of}
    environment.filters |= {"name": _name, "tracked": _tracked}
    return environment.get_template(name)


def _options_as_code(text: str) -> Markup:
    """Set an option apart, which also keeps a line from breaking inside it."""
    parts = _OPTION.split(text)
    code = Markup("<code>%s</code>")
    return Markup().join(code % part if i % 2 else part for i, part in enumerate(parts))
