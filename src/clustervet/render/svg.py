"""matplotlib's SVG, made small and fit to stand many times in one page."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

_NAMESPACE = re.compile(r"\{.*\}")
_LONG_DECIMAL = re.compile(r"-?\d+\.\d{2,}(?![\de])")
_PADDED_COMMAND = re.compile(r"\s*([MLCQz])\s*")
# Attributes that mean the same on a group as on each of its members.
_SHARED = ("clip-path", "fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width")


@dataclass(frozen=True)
class Svg:
    """Markup in which users' text is escaped, and the width in points that it was drawn at."""

    markup: str
    width: float


def inline_svg(document: bytes, description: str) -> Svg:
    root = ElementTree.fromstring(document)
    for element in root.iter():
        element.tag = _NAMESPACE.sub("", element.tag)
        element.attrib = _plain_attributes(element)
        element.tail = None
        if element.tag != "text":
            element.text = None
    for parent in list(root.iter()):
        # A style sheet inside an inline picture would apply to the whole page.
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]
        if parent.tag == "g":
            _hoist_shared(parent)
    box = root.attrib["viewBox"]
    root.attrib = {"viewBox": box, "role": "img", "aria-label": description}
    root.set("stroke-linejoin", "round")
    return Svg(ElementTree.tostring(root, encoding="unicode"), float(box.split()[2]))


def _plain_attributes(element: ElementTree.Element) -> dict[str, str]:
    attributes = {_NAMESPACE.sub("", name): value for name, value in element.attrib.items()}
    for declaration in filter(None, attributes.pop("style", "").split(";")):
        name, value = declaration.split(":", 1)
        attributes[name.strip()] = value.strip()
    # Text takes the page's font, and groups' ids (`axes_1`) would repeat from picture to picture.
    attributes.pop("font-family", None)
    if element.tag == "g":
        attributes.pop("id", None)
    if "id" not in attributes:
        for name in {"d", "x", "y"} & attributes.keys():
            rounded = _LONG_DECIMAL.sub(lambda number: f"{float(number[0]):.1f}", attributes[name])
            attributes[name] = _PADDED_COMMAND.sub(r"\1", rounded)
    return attributes


def _hoist_shared(group: ElementTree.Element) -> None:
    for name in _SHARED:
        values = {child.get(name) for child in group}
        if len(group) > 1 and len(values) == 1 and (value := values.pop()) is not None:
            group.set(name, value)
            for child in group:
                del child.attrib[name]
