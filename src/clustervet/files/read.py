"""Read a table from any supported file. The content decides the format, not the name."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import pandas as pd

from clustervet.errors import InputError
from clustervet.files.arff import is_arff, load_arff
from clustervet.files.binary import load_npy, load_parquet
from clustervet.files.cells import cell_text
from clustervet.files.column_types import holds_text
from clustervet.files.delimited import load_delimited
from clustervet.files.dialect import find_encoding
from clustervet.files.loaded import Loaded, NoRows, stacked
from clustervet.files.matrices import HDF5_START, as_one_table, is_npz, load_h5ad, load_npz, turned
from clustervet.files.parquet_parts import parts_of
from clustervet.files.source import FileLike, Source, open_source
from clustervet.files.statistical import SIGNATURE_BYTES, load_statistical, statistical_format
from clustervet.files.transposed import transposed
from clustervet.files.workbook import load_workbook, sheets_of
from clustervet.wording import listed, option

_DECIMAL_MARKS = {".": ".", ",": ",", "point": ".", "comma": ",", None: None}
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NAMES_ROW = re.compile(r"\b[Rr]ows? \d")


def read_table(
    file: FileLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    transpose: bool = False,
) -> pd.DataFrame:
    """Read delimited text, xlsx, xls, ods, SPSS, Stata, SAS, ARFF, Parquet, .npy, .npz or .h5ad.

    `file` is a path, a folder of Parquet files, "-" for standard input, or an open file. Title
    rows, totals, missing markers and the way numbers are written are worked out from the content.
    Row names become the index, and `table.attrs["notes"]` says what was found. What can be read
    in two ways raises `InputError`; the options settle it.

    `sheet` is a name or a number from 1, `decimal` is "." or ",", and `header` says whether the
    table has a row of names. `transpose` makes each column a row, as for genes by samples.

    >>> from io import StringIO
    >>> read_table(StringIO("Trial 4\\n\\nheight;weight\\n1,82;77\\n1,65;NA\\n"))
       height  weight
    0    1.82    77.0
    1    1.65     NaN
    """
    how = ReadOptions(sheet, encoding, separator, decimal, header, transpose)
    return as_one_table(load(file, how))


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_table`."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    transpose: bool = False


def load(file: FileLike, how: ReadOptions = ReadOptions()) -> Loaded:
    """`read_table`, keeping what `write_table` needs to repeat the cells as they were saved."""
    if isinstance(file, str | os.PathLike):
        return load_several([os.fspath(file)], how)
    return _load_one(file, {}, how)


def load_several(paths: Sequence[str], how: ReadOptions) -> Loaded:
    """One table from files and Parquet folders with the same columns."""
    files = [part for path in paths for part in parts_of(path)]
    parts: list[Loaded] = []
    for file, keys in files:
        try:
            parts.append(part := _load_one(file, keys, how))
        except NoRows:
            continue
        except InputError as error:
            unnamed = len(files) > 1 and file not in str(error)
            raise (InputError(f"{file}: {error}") if unnamed else error) from None
        if len(files) > 1 and part.matrix is not None:
            raise InputError(f"{file} holds a matrix, which is read alone. Name one file.")
        if len(files) > 1:
            notes = part.table.attrs["notes"]
            name = os.path.basename(file)
            notes[:] = [f"{name}: {note}" if _NAMES_ROW.search(note) else note for note in notes]
        if list(part.table) != list(parts[0].table):
            raise InputError(
                f"{file} has other columns ({listed(part.names)}) than {files[0].file} "
                f"({listed(parts[0].names)}). Give one file, or several with the same columns."
            )
    if not parts:
        raise NoRows
    return parts[0] if len(parts) == 1 else stacked(parts).noting(f"Read {len(parts)} files.")


def sheet_names(file: FileLike) -> list[str]:
    """Those of a workbook. Any other file, and one that cannot be opened, has none."""
    try:
        source = open_source(file)
    except InputError:
        return []
    return sheets_of(source) if source.start(4) in _WORKBOOK_STARTS else []


def _load_one(file: FileLike, keys: Mapping[str, object], how: ReadOptions) -> Loaded:
    if how.decimal not in _DECIMAL_MARKS:
        raise InputError(f"The decimal mark is '.' or ',', not {how.decimal!r}.")
    how = replace(how, decimal=_DECIMAL_MARKS[how.decimal])
    loaded = _by_format(open_source(file), keys, how)
    if loaded.matrix is not None:
        return turned(loaded.matrix) if how.transpose else loaded
    if how.separator is None and (lines := _lines_in_one_column(loaded)):
        loaded = load_delimited(lines, "utf-8", None, how.decimal, how.header)
        loaded.noting("Each row was saved as one cell, and is split into columns.")
    return transposed(loaded, how.decimal) if how.transpose else loaded


def _lines_in_one_column(loaded: Loaded) -> Source | None:
    """What a spreadsheet makes of a CSV file whose separator it does not expect."""
    if len(loaded.header) > 1 or not holds_text(loaded.columns[0].values):
        return None
    top = [cell_text(loaded.header[0]), *loaded.columns[0].values[:20].dropna()]
    if not any(all(separator in line for line in top) for separator in ",;\t"):
        return None
    cells = chain(loaded.header, *(column for [column] in loaded.cells([0])))
    return open_source(io.StringIO("\n".join(map(cell_text, cells))))


def _by_format(source: Source, keys: Mapping[str, object], how: ReadOptions) -> Loaded:
    start = source.start(SIGNATURE_BYTES)
    if not start:
        raise InputError(f"{source.name} is empty. Check that it was saved or exported in full.")
    if start.startswith(HDF5_START):
        return load_h5ad(source)
    if is_npz(source):
        return load_npz(source)
    if start.startswith(_WORKBOOK_STARTS):
        return load_workbook(source, how.sheet, how.header, how.decimal)
    if how.sheet is not None:
        raise InputError(
            f"{source.name} is not a workbook, so it has no sheets. Drop {option('sheet')}."
        )
    if start.startswith(b"PAR1") and not start[4:8].decode("latin-1").isprintable():
        return load_parquet(source, keys)
    if start.startswith(b"\x93NUMPY"):
        return load_npy(source)
    if kind := statistical_format(start):
        return load_statistical(source, *kind, how.encoding)
    encoding = find_encoding(source, how.encoding)
    try:
        if is_arff(source, encoding):
            return load_arff(source, encoding)
        return load_delimited(source, encoding, how.separator, how.decimal, how.header)
    except UnicodeError:
        raise InputError(
            f"{source.name} is not {encoding} text throughout. Name its {option('encoding')}, "
            "such as cp1252, or save it as UTF-8."
        ) from None
