"""How far a sheet reaches, and what calamine does not report: scanned before it is loaded."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from clustervet.errors import InputError
from clustervet.files.limits import MAX_LINE, check_extent

# The row and column of a merged cell's first corner, and of its last.
Merged = tuple[tuple[int, int], tuple[int, int]]


@dataclass
class SheetScan:
    """Of one sheet: merged cells, hidden rows and columns, and formulas with no saved value."""

    merged: list[Merged] = field(default_factory=list)
    hidden_rows: int = 0
    hidden_columns: int = 0
    uncalculated: int = 0


# Cells that close at once hold only a style, and are not loaded.
_CELL = re.compile(rb"""[<:]c\s(?:[^>]*?\s)?r\s*=\s*["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>(?!</)""")
_ROW = re.compile(rb"""[<:]row\s(?:[^>]*?\s)?r\s*=\s*["'](\d+)["'][^>]*(?<!/)>""")
_ANY_CELL = re.compile(rb"[<:]c[\s/>]")
_HIDDEN = re.compile(rb"""[<:](row|col)\s([^>]*?\bhidden=["'](?:1|true)[^>]*)>""")
_SPAN = re.compile(rb"""\b(?:min|max)=["'](\d+)""")
# A formula that gives empty text has the type "str".
_FORMULA = re.compile(
    rb"""(t=["']str["'])?><(?:\w+:)?f\b[^>]*(?:/>|>[^<]*<[^>]*>)(?:<(?:\w+:)?v\b[^>]*>([^<]*))?<"""
)


def check_xlsx_sheet(archive: ZipFile, name: str) -> SheetScan:
    member, scan, values = _member(archive, name), SheetScan(), Counter[bytes]()
    letters: set[bytes] = set()
    rows: list[int] = []
    filled = 0
    for block in _whole_tags(archive, member):
        if cells := _CELL.findall(block):
            columns, numbers = zip(*cells, strict=True)
            letters.update(columns)
            distinct = list(map(int, set(numbers)))
            rows += min(distinct), max(distinct)
            filled += len(cells)
        for tag, attributes in _HIDDEN.findall(block) if b"hidden=" in block else ():
            if tag == b"row":
                scan.hidden_rows += 1
            elif span := list(map(int, _SPAN.findall(attributes))):
                scan.hidden_columns += max(span) - min(span) + 1
        if b"f>" in block:
            found = _FORMULA.findall(block)
            values.update(
                value if not text and value in (b"", b"0") else b"?" for text, value in found
            )
    # Libraries that cannot calculate save nothing, or 0 for every formula.
    scan.uncalculated = values[b""] + (0 if values[b"?"] else values[b"0"])
    if not filled:
        _check_unaddressed(archive, member, name)
        return scan
    positions = [_position(column) for column in letters]
    check_extent(name, max(rows) - min(rows) + 1, max(positions) - min(positions) + 1, filled)
    return scan


def _check_unaddressed(archive: ZipFile, member: str, name: str) -> None:
    """Some programs give cells no address: each then follows the one before."""
    height = width = filled = in_row = 0
    for block in _whole_tags(archive, member):
        parts = block.split(b"row>")
        for part in parts:
            in_row += len(_ANY_CELL.findall(part))
            width = max(width, in_row)
            in_row *= part is parts[-1]
        filled += block.count(b"v>") // 2 + block.count(b"is>") // 2
        height = max([height + len(parts) - 1, *map(int, _ROW.findall(block))])
    if filled:
        check_extent(name, height, width, filled)


def _member(archive: ZipFile, name: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    ids = {
        sheet.get("name"): value
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    target = targets[ids[name]]
    path = posixpath.normpath(target.lstrip("/") if "xl/" in target[:4] else f"xl/{target}")
    return {member.lower(): member for member in archive.namelist()}[path.lower()]


def _whole_tags(archive: ZipFile, member: str) -> Iterator[bytes]:
    rest = b""
    with archive.open(member) as stream:
        while block := stream.read(1 << 20):
            block, opening, rest = (rest + block).rpartition(b"<")
            rest = opening + rest
            if len(rest) > MAX_LINE:
                raise InputError("A cell is too long to be real. Save the workbook again.")
            yield block
    yield rest


def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))


def check_ods(archive: ZipFile) -> dict[str, SheetScan]:
    """All sheets of an ods file load together, and one cell may stand for a million repeats."""
    scan = _OdsScan()
    parser = expat.ParserCreate()
    parser.StartElementHandler = scan.start
    with archive.open("content.xml") as stream:
        parser.ParseFile(stream)
    return scan.sheets


class _OdsScan:
    def __init__(self) -> None:
        self.name = ""
        self.rows = self.column = self.width = self.filled = 0
        self.sheets: dict[str, SheetScan] = defaultdict(SheetScan)
        self.hidden = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.name, self.rows, self.width = attributes.get("table:name", ""), 0, 0
        elif tag == "table:table-row":
            self.rows += _count(attributes, "rows-repeated")
            self.column, self.hidden = 0, _is_hidden(attributes)
        elif tag == "table:table-column" and _is_hidden(attributes):
            self.sheets[self.name].hidden_columns += _count(attributes, "columns-repeated")
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            left = self.column
            self.column += _count(attributes, "columns-repeated")
            if any(key.startswith("office:") for key in attributes):
                self.sheets[self.name].hidden_rows += self.hidden
                self.hidden = False
                self.filled += 1
                self.width = max(self.width, self.column)
                check_extent(self.name, self.rows, self.width, self.filled)
                if (height := _count(attributes, "rows-spanned")) > 1:
                    top, right = self.rows - 1, left + _count(attributes, "columns-spanned") - 1
                    cells = (top, left), (top + height - 1, right)
                    self.sheets[self.name].merged.append(cells)
            elif "table:formula" in attributes:
                self.sheets[self.name].uncalculated += 1


def _is_hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("table:visibility") in ("collapse", "filter")


def _count(attributes: dict[str, str], what: str) -> int:
    count = attributes.get(f"table:number-{what}", "")
    return max(int(count[:18]), 1) if count.isdecimal() else 1
