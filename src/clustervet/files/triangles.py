"""Distance matrices in text whose lines differ in length: triangles, PHYLIP's, and R's print."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from clustervet.files.dialect import Dialect, lines_of, open_text
from clustervet.files.limits import check_shape
from clustervet.files.loaded import Loaded, load_frame, unique_names
from clustervet.files.source import Source

# So many lines that each gain a field, or lose one, are no accident.
_TELLING = 4

_Rows = list[list[str]]


def load_triangle(source: Source, dialect: Dialect) -> Loaded | None:
    """The full matrix, with an empty diagonal if the file has none. None for any other table."""
    with open_text(source, dialect.encoding) as text:
        lines = (line.rstrip(" \r\n") for line in lines_of(text) if line.strip())
        top = list(islice(lines, _TELLING))
        if len(top) < _TELLING:
            return None
        counted = top[0].strip().isdecimal() and len(top[0]) < 20 and _starts_phylip(top[1:])
        rows = [_fields(line, dialect) for line in top]
        steps = [len(below) - len(above) for above, below in pairwise(rows)]
        try:
            if counted and int(top[0]) >= _TELLING - 1:
                matrix = _of_phylip(source.name, int(top[0]), [*top[1:], *lines])
            elif set(steps) in ({1}, {-1}):
                matrix = _of_rows(source.name, rows + [_fields(line, dialect) for line in lines])
            elif top[0][0] == " " and steps[1:] == [1, 1] and rows[1][:-1] == rows[0][1:2]:
                matrix = _of_print(source.name, [*top, *lines])
            else:
                return None
        except _NoMatrix:
            return None
    return load_frame(matrix).noting(f"Read as a matrix between {len(matrix):,} rows.")


class _NoMatrix(Exception):
    """The file only starts like one."""


def _fields(line: str, dialect: Dialect) -> list[str]:
    cells = next(dialect.rows([line.removesuffix(dialect.separator)]), [])
    return [cell.strip() for cell in cells]


def _numbers(cells: list[str]) -> list[float]:
    try:
        return [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        raise _NoMatrix from None


def _is_number(cell: str) -> bool:
    try:
        return bool(_numbers([cell]))
    except _NoMatrix:
        return False


def _starts_phylip(lines: list[str]) -> bool:
    """A name, and after it numbers between spaces. One column of numbers has none of those."""
    return all(len(words := line.split()) > 1 and _is_number(words[-1]) for line in lines[1:])


def _of_phylip(source: str, size: int, lines: list[str]) -> pd.DataFrame:
    """A row may go on in indented lines, and its name may hold spaces."""
    rows: _Rows = []
    wrapped = len(lines) > size
    for line in lines:
        if wrapped and rows and line[0] in " \t":
            rows[-1] += line.split()
        else:
            rows.append(line.split())
    if len(rows) != size:
        raise _NoMatrix
    even = len(set(map(len, rows))) == 1
    for spans in islice(_shapes(size), 1 if even else None):
        cuts = [len(row) - len(span) for row, span in zip(rows, spans, strict=True)]
        if min(cuts) > 0 and not any(map(_is_number, rows[cuts.index(min(cuts))][1 : min(cuts)])):
            names = [" ".join(row[:cut]) for row, cut in zip(rows, cuts, strict=True)]
            cells = [row[cut:] for row, cut in zip(rows, cuts, strict=True)]
            return _square(source, names, spans, cells)
    raise _NoMatrix


def _shapes(size: int) -> Iterator[list[range]]:
    """The columns that each row fills: all; then either triangle, with its diagonal and without."""
    yield [range(size)] * size
    for diagonal in 1, 0:
        yield [range(row + diagonal) for row in range(size)]
        yield [range(row + 1 - diagonal, size) for row in range(size)]


def _of_rows(source: str, rows: _Rows) -> pd.DataFrame:
    """Lines with no header, each a field longer than the last, or shorter."""
    lower = len(rows[0]) < len(rows[1])
    if {len(below) - len(above) for above, below in pairwise(rows)} != {1 if lower else -1}:
        raise _NoMatrix
    named = not all(_is_number(row[0]) for row in rows if row)
    names, cells = [row[0] for row in rows if named], [row[named:] for row in rows]
    ends = {tuple(_numbers(row[-1:] if lower else row[:1])) for row in cells}
    if lower and not named and len(ends) > 1 and not _are_covariances(cells):
        # With no diagonal and no name, the first row is an empty line.
        cells = [[], *cells]
    # Cohorts that are followed for ever fewer months shrink too, and start at 100%.
    if not lower and ends != {(0,)} and not (named and not cells[-1]):
        raise _NoMatrix
    for spans in _shapes(len(cells)):
        if list(map(len, spans)) == list(map(len, cells)):
            return _square(source, names, spans, cells)
    raise _NoMatrix


def _are_covariances(lower: _Rows) -> bool:
    variances = np.array(_numbers([row[-1] for row in lower]))
    return all(
        (np.square(_numbers(row)) <= 1.001 * own * variances[: len(row)]).all()
        for row, own in zip(lower, variances, strict=True)
    )


def _of_print(source: str, lines: list[str]) -> pd.DataFrame:
    """R prints a `dist` some columns at a time, each lot under an indented line of names."""
    cells: dict[str, list[str]] = {lines[0].split()[0]: []}
    for line in lines:
        if line[0] != " ":
            name, *more = line.split()
            cells.setdefault(name, []).extend(more)
    if list(map(len, cells.values())) != list(range(len(cells))):
        raise _NoMatrix
    spans = [range(row) for row in range(len(cells))]
    return _square(source, list(cells), spans, list(cells.values()))


def _square(source: str, names: list[str], spans: list[range], cells: _Rows) -> pd.DataFrame:
    check_shape(source, len(cells), len(cells))
    matrix = np.full((len(cells), len(cells)), np.nan)
    for row, span, values in zip(matrix, spans, cells, strict=True):
        row[span.start : span.stop] = _numbers(values)
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    if not names:
        return pd.DataFrame(matrix, columns=[f"V{n + 1}" for n in range(len(matrix))])
    return pd.DataFrame(matrix, *[pd.Index(unique_names(names))] * 2)
