"""Fill the templates."""

import re
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from clustervet.render.blocks import Block, Opening, Page

_OPTION = re.compile(r"(?<!\S)(--[a-z-]{3,20}(?: (?:use|describe|none|standard|robust|drop))?)\b")


def page_html(page: Page) -> str:
    """The whole report, with its styles, script and data inside."""
    return _templates().get_template("page.html").render(page=page)


def summary_html(opening: Opening, blocks: Sequence[Block]) -> str:
    """The verdict and a few blocks, as a fragment with no script that styles only itself."""
    return _templates().get_template("summary.html").render(opening=opening, blocks=blocks)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("clustervet.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["fields"] = vars
    environment.filters["options_as_code"] = _options_as_code
    return environment


def _options_as_code(text: str) -> Markup:
    """Set `--scale` apart, which also keeps a line from breaking inside it."""
    parts = _OPTION.split(text)
    code = Markup("<code>%s</code>")
    return Markup().join(code % part if i % 2 else part for i, part in enumerate(parts))
