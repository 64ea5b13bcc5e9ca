"""Read a table from any supported file. The content decides the format, not the name."""

import io
from itertools import chain

import pandas as pd

from clustervet.errors import InputError
from clustervet.files.arff import is_arff, load_arff
from clustervet.files.binary import load_npy, load_parquet
from clustervet.files.cells import cell_text
from clustervet.files.column_types import holds_text
from clustervet.files.delimited import load_delimited
from clustervet.files.dialect import find_encoding
from clustervet.files.loaded import Loaded
from clustervet.files.source import FileLike, Source, open_source
from clustervet.files.workbook import load_workbook
from clustervet.wording import option

_DECIMAL_MARKS = {".": ".", ",": ",", "point": ".", "comma": ",", None: None}


def read_table(
    file: FileLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> pd.DataFrame:
    """Read CSV and other delimited text, xlsx, xls, ods, ARFF, Parquet or .npy, gzipped or not.

    `file` is a path, "-" for standard input, or an open file. Title rows, totals, missing
    markers and the way numbers are written are worked out from the content. Row names become
    the index, and `table.attrs["notes"]` says what was found. What can be read in two ways
    raises `InputError`; the options settle it.

    `sheet` is a name or a number from 1, `decimal` is "." or ",", and `header` says whether the
    table has a row of names.

    >>> from io import StringIO
    >>> read_table(StringIO("Trial 4\\n\\nheight;weight\\n1,82;77\\n1,65;NA\\n"))
       height  weight
    0    1.82    77.0
    1    1.65     NaN
    """
    return load(
        file, sheet=sheet, encoding=encoding, separator=separator, decimal=decimal, header=header
    ).table


def load(
    file: FileLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> Loaded:
    """`read_table`, keeping what `write_table` needs to repeat the cells as they were saved."""
    if decimal not in _DECIMAL_MARKS:
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    decimal = _DECIMAL_MARKS[decimal]
    loaded = _load(open_source(file), sheet, encoding, separator, decimal, header)
    if separator is None and (lines := _lines_in_one_column(loaded)):
        split = load_delimited(lines, "utf-8", None, decimal, header)
        return split.noting("Each row was saved as one cell, and is split into columns.")
    return loaded


def _lines_in_one_column(loaded: Loaded) -> Source | None:
    """What a spreadsheet makes of a CSV file whose separator it does not expect."""
    if len(loaded.header) > 1 or not holds_text(loaded.columns[0].values):
        return None
    top = [cell_text(loaded.header[0]), *loaded.columns[0].values[:20].dropna()]
    if not any(all(separator in line for line in top) for separator in ",;\t"):
        return None
    cells = chain(loaded.header, *(column for [column] in loaded.cells([0])))
    return open_source(io.StringIO("\n".join(map(cell_text, cells))))


def _load(
    source: Source,
    sheet: str | int | None,
    encoding: str | None,
    separator: str | None,
    decimal: str | None,
    header: bool | None,
) -> Loaded:
    start = source.start(8)
    if not start:
        raise InputError(f"{source.name} is empty. Check that it was saved or exported in full.")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return load_workbook(source, sheet, header, decimal)
    if sheet is not None:
        raise InputError(
            f"{source.name} is not a workbook, so it has no sheets. Drop {option('sheet')}."
        )
    if start.startswith(b"PAR1") and not start[4:].decode("latin-1").isprintable():
        return load_parquet(source)
    if start.startswith(b"\x93NUMPY"):
        return load_npy(source)
    return _load_text(source, find_encoding(source, encoding), separator, decimal, header)


def _load_text(
    source: Source, encoding: str, separator: str | None, decimal: str | None, header: bool | None
) -> Loaded:
    try:
        if is_arff(source, encoding):
            return load_arff(source, encoding)
        return load_delimited(source, encoding, separator, decimal, header)
    except UnicodeError:
        raise InputError(
            f"{source.name} is not {encoding} text throughout. Name its {option('encoding')}, "
            "such as cp1252, or save it as UTF-8."
        ) from None
