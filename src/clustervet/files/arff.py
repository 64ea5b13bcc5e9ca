"""Weka's ARFF: names from the @attribute lines, then rows, split as Weka's tokenizer does."""

import re
from collections.abc import Iterable

import numpy as np

from clustervet.errors import InputError
from clustervet.files.column_types import Marks
from clustervet.files.dialect import lines_of, open_text
from clustervet.files.grid import assemble, columns_of
from clustervet.files.layout import Layout
from clustervet.files.limits import check_columns
from clustervet.files.loaded import Loaded, held, with_style
from clustervet.files.source import Source

_QUOTED = r"""'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
# Commas and spaces both part values. Files that Weka would refuse have spaces in bare values.
_BY_COMMAS = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_TOKEN = re.compile(rf"{_QUOTED}|%.*|\{{[^}}]*\}}|[^\s,%{{]+")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}


def _is_content(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("%")


def is_arff(source: Source, encoding: str) -> bool:
    with open_text(source, encoding) as text:
        return (
            next(filter(_is_content, lines_of(text)), "").lower().lstrip().startswith("@relation")
        )


def load_arff(source: Source, encoding: str) -> Loaded:
    names: list[str] = []
    nominal: list[int] = []
    with open_text(source, encoding) as text:
        lines = enumerate(lines_of(text), 1)
        start = 0
        for start, line in lines:  # noqa: B007
            if line.lower().lstrip().startswith("@data"):
                break
            if attribute := _ATTRIBUTE.match(line.strip()):
                if attribute[2].startswith("{"):
                    nominal.append(len(names))
                names.append(_unquoted(attribute[1]))
                check_columns(len(names))
        rows, weighted = _rows(lines, len(names))
    tokens = columns_of(rows)
    columns = [np.array([_unquoted(token) for token in column], object) for column in tokens]
    # Only a bare ? is missing: NA and '?' may be levels.
    levels = {c: np.where(tokens[c] == "?", "", columns[c]) for c in nominal if tokens}
    notes = [f"Read as {encoding} text in Weka's ARFF format."]
    if weighted:
        notes.append("The rows' weights are not used: each row counts once.")
    loaded = assemble(
        Layout(names, start, notes), columns, held(columns), Marks("."), nominal=levels
    )
    return with_style(loaded, ",", plain_utf8=True)


def _rows(lines: Iterable[tuple[int, str]], width: int) -> tuple[list[list[str]], bool]:
    """Each line's values, still in their quotes, and whether any line has a weight."""
    rows, weighted = [], False
    for number, line in lines:
        row = _TOKEN.findall(line := line.strip())
        if row and row[0].startswith("{"):
            raise InputError(
                "Sparse ARFF is not read. Apply Weka's SparseToNonSparse filter first."
            )
        if row and row[-1].startswith("%"):
            line = line.removesuffix(row.pop())
        if row and row[-1].startswith("{"):
            line, weighted = line.rpartition(row.pop())[0], True
        if row and len(row) != width and "," in line:
            row = [value.strip() for value in _BY_COMMAS.findall(line)]
        if row and (len(row) < width or any(row[width:])):
            raise InputError(
                f"Line {number} has {len(row)} values for {width} attributes. Correct that line."
            )
        rows.append(row[:width])
    return rows, weighted


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
