"""Blocks as a page, or as a notebook's cell."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from importlib.resources import files
from itertools import count
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from clustervet.plots.colors import color_of
from clustervet.plots.easel import chart_of
from clustervet.render.blocks import Description, Picture, Table, TableColumn
from clustervet.render.svg import chart_svg
from clustervet.render.svg_marks import MARKERS, paint
from clustervet.wording import short_name, short_names

_OPTION = re.compile(r"(?<!\S)(--[a-z-]{3,20}(?: (?:use|describe|none|standard|robust|drop))?)\b")
_LONGEST_NAME = 48
# Pixels. A picture that needs no more takes half the page's width.
_HALF_WIDTH = 480
# Characters across a sheet of paper, and the fewest that wrapped text is given.
_PRINTED_WIDTH, _NARROWEST_TEXT = 104, 20
_ASSETS = {"css": ("blocks.css", "page.css"), "js": ("rows.js", "dots.js", "page.js")}


def page_html(description: Description) -> str:
    """The whole report, with its styles, script and data inside."""
    parts = {kind: Markup(asset(kind)) for kind in _ASSETS}
    return _filled("page.html", description, **parts)


def body_html(description: Description) -> str:
    """The report's `<main>`, with no inline style or handler. It needs both kinds of `asset`.

    After putting it in a page, call `clustervet.setUp()`.
    """
    return _filled("body.html", description)


def summary_html(description: Description) -> str:
    """The verdict and the clusters, as a fragment with no script that styles only itself."""
    return _filled("summary.html", description)


@cache
def asset(kind: str) -> str:
    """The page's "css" or "js"."""
    folder = files("clustervet.render") / "templates"
    return "\n".join((folder / name).read_text("utf-8") for name in _ASSETS[kind])


def _figure(picture: Picture, number: int) -> str:
    """One picture. No two in a page may have the same `number`."""
    chart = chart_of(picture.drawing)
    charts = [chart] if chart.twin is None else [chart, chart.twin]
    panels = [chart_svg(each, f"p{number}-{side}") for side, each in enumerate(charts)]
    dots = None
    if picture.dots is not None:
        x, y = panels[0].frame.across(picture.dots[:, 0]), panels[0].frame.down(picture.dots[:, 1])
        dots = {"x": np.round(x, 1).tolist(), "y": np.round(y, 1).tolist()}
    half = chart.width < 7 and sum(panel.width for panel in panels) <= _HALF_WIDTH
    template = environment().get_template("figure.html")
    return template.render(picture=picture, panels=panels, dots=dots, half=half)


def _filled(template: str, page: Description, **more: object) -> str:
    numbers = count(1)

    def figure(block: Picture) -> Markup:
        return Markup(_figure(block, next(numbers)))

    filling = {"page": page, "figure": figure, "version": version("clustervet"), **more}
    return environment().get_template(template).render(filling)


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader("clustervet.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    made.globals |= {"swatch": _swatch, "color_of": color_of}
    made.filters |= {
        "options_as_code": _options_as_code,
        "name": partial(short_name, limit=_LONGEST_NAME),
        "names": partial(short_names, limit=_LONGEST_NAME),
        "shortened": _shortened,
        "on_paper": _on_paper,
        "as_data": _as_data,
        "lines": _lines,
    }
    return made


def _swatch(color: str, marker: str = "o", opacity: float = 1, hollow: bool = False) -> Markup:
    look = f'{paint(color, "stroke")} fill="none" stroke-width=".4"' if hollow else paint(color)
    look += f' opacity="{opacity}"' if opacity < 1 else ""
    box = 'class="swatch" viewBox="-1.3 -1.3 2.6 2.6" width="12" height="12" aria-hidden="true"'
    return Markup(f'<svg {box}><path d="{MARKERS[marker]}" {look}/></svg>')


def _shortened(table: Table) -> Table:
    headings = short_names((column.heading for column in table.columns), _LONGEST_NAME)
    columns = [
        replace(column, heading=heading, cells=_short_cells(column))
        for column, heading in zip(table.columns, headings, strict=True)
    ]
    return replace(table, columns=columns)


def _short_cells(column: TableColumn) -> Sequence[str]:
    return short_names(column.cells, _LONGEST_NAME) if column.style == "name" else column.cells


def _lines(table: Table) -> list[Markup]:
    """Each row's cells. A template would take ten times as long over a wide table."""
    columns = []
    for column in table.columns:
        cells = []
        for row, (cell, step) in enumerate(zip(column.cells, column.steps(), strict=True)):
            kind = column.style if len(cell) <= _NARROWEST_TEXT else f"{column.style} long"
            kind = f"{'above' if step > 0 else 'below'} by{abs(step)}" if step else kind
            start = "<td>" if kind == "number" else f'<td class="{kind}">'
            dot = "" if column.colors is None else _swatch(color_of(column.colors[row]))
            cells.append(f"{start}{dot}{Markup.escape(cell)}</td>")
        columns.append(cells)
    return [Markup("".join(line)) for line in zip(*columns, strict=True)]


def _on_paper(table: Table) -> list[Table]:
    """Paper does not scroll, so a wide table goes on below."""
    widths = []
    for column in table.columns:
        cells = max(map(len, column.cells), default=0) + 2 * (column.shades is not None)
        cells = cells if column.style == "number" else min(cells, _NARROWEST_TEXT) + 2
        heading = max(map(len, column.heading.split()), default=0) + 2 * (column.color is not None)
        widths.append(max(cells, 1.1 * heading) + 2)
    return table.parts(widths, _PRINTED_WIDTH)


def _as_data(columns: Sequence[TableColumn]) -> list[dict[str, Any]]:
    """For the script. A column of clusters names each once, and gives `codes` for its cells."""
    found = []
    headings = short_names((column.heading for column in columns), _LONGEST_NAME)
    for column, heading in zip(columns, headings, strict=True):
        data: dict[str, Any] = {"heading": heading, "style": column.style}
        if column.colors is None:
            data["cells"] = list(column.cells)
        else:
            pairs = list(zip(column.colors, column.cells, strict=True))
            levels = sorted(set(pairs), key=lambda pair: (pair[0] < 0, pair))
            codes = {pair: code for code, pair in enumerate(levels)}
            data["codes"] = [codes[pair] for pair in pairs]
            data["names"] = short_names((name for _, name in levels), _LONGEST_NAME)
            data["colors"] = [color_of(place) for place, _ in levels]
        found.append(data)
    return found


def _options_as_code(text: str) -> Markup:
    """Set an option apart, which also keeps a line from breaking inside it."""
    parts = _OPTION.split(text)
    code = Markup("<code>%s</code>")
    return Markup().join(code % part if i % 2 else part for i, part in enumerate(parts))
