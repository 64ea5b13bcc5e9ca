"""Weka's ARFF: names from the @attribute lines, then comma-separated rows."""

import csv
import re
from collections.abc import Iterable

from clustervet.errors import InputError
from clustervet.files.column_types import Marks
from clustervet.files.dialect import lines_of, open_text
from clustervet.files.grid import assemble, columns_of
from clustervet.files.layout import Layout
from clustervet.files.limits import check_columns
from clustervet.files.loaded import Loaded, held, with_style
from clustervet.files.source import Source

_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:(['"])(.*?)(?<!\\)\1|([^\s{]+))\s*(.*)""", re.IGNORECASE
)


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
                nominal += [len(names)] * attribute[4].startswith("{")
                names.append(attribute[3] or attribute[2].replace("\\", ""))
                check_columns(len(names))
        columns = columns_of(_rows(lines, len(names)))
    layout = Layout(names, start, [f"Read as {encoding} text in Weka's ARFF format."])
    loaded = assemble(layout, columns, held(columns), Marks("."), nominal=nominal)
    return with_style(loaded, ",", plain_utf8=True)


def _rows(lines: Iterable[tuple[int, str]], width: int) -> list[list[str]]:
    rows: list[list[str]] = []
    for number, line in lines:
        line = line.strip() if _is_content(line) else ""
        if line.startswith("{"):
            raise InputError(
                "Sparse ARFF is not read. Apply Weka's SparseToNonSparse filter first."
            )
        quote = re.search(r"""(?:^|[,\s])(['"])""", line)
        [row] = csv.reader(
            [line if "," in line else line.replace("\t", " ")],
            delimiter="," if "," in line or width == 1 else " ",
            quotechar=quote[1] if quote else "'",
            escapechar="\\",
            skipinitialspace=True,
        )
        if row and (len(row) < width or any(row[width:])):
            raise InputError(
                f"Line {number} has {len(row)} values for {width} attributes. Correct that line."
            )
        rows.append(row[:width])
    return rows
