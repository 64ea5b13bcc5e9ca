"""Write the input rows again, as they were saved, with columns added."""

import csv
import gzip
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clustervet.atomic import replacing
from clustervet.compute.progress import track
from clustervet.errors import InputError
from clustervet.files.binary import require_pyarrow
from clustervet.files.cells import as_number, cell_text, is_code
from clustervet.files.column_types import is_whole, text_array
from clustervet.files.loaded import Loaded, as_cells
from clustervet.files.output_columns import free_names
from clustervet.files.write_xlsx import Front, check_fits_sheet, write_xlsx
from clustervet.types import Array

_FORMATS = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".xlsx", ".parquet")
_FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]\s*\S")
_FORMULA_IN_LINES = re.compile(r"\n(?:[\t\r]|\s*(?:[+=@＝＋－＠]|-(?![\d.,]*+(?:[eE]-?\d+)?\n)))")
_BATCH_ROWS = 2000


def output_format(path: str | os.PathLike[str]) -> str:
    """The ending of `path`, if it names a format that can be written here."""
    ending = next((end for end in _FORMATS if os.fspath(path).lower().endswith(end)), None)
    if ending is None:
        raise InputError(
            f"Cannot tell which format to write {os.fspath(path)!r} in. "
            "End its name with .csv, .tsv, .xlsx or .parquet."
        )
    if ending == ".parquet":
        require_pyarrow()
    return ending


def check_fits(path: str | os.PathLike[str], loaded: Loaded, added: int) -> None:
    if output_format(path) == ".xlsx":
        check_fits_sheet(len(loaded.table), len(loaded.header) + added)


def write_table(
    path: str | os.PathLike[str],
    loaded: Loaded,
    added: pd.DataFrame,
    *,
    front: Front | None = None,
) -> list[str]:
    """Write each row of `loaded` with its row of `added`, and return notes. xlsx gets `front`."""
    ending = output_format(path)
    check_fits(path, loaded, added.shape[1])
    names = free_names(added.columns, loaded.names)
    notes = []
    if names != list(added.columns):
        notes.append(f"The input has such columns already, so the new ones are {', '.join(names)}.")
    added = added.set_axis(names, axis=1)
    with replacing(path) as temporary:
        if ending == ".parquet":
            _write_parquet(temporary, loaded, added)
        elif ending == ".xlsx":
            write_xlsx(temporary, [*loaded.header, *names], _sheet_rows(loaded, added), front)
        elif guarded := _write_text(temporary, ending, loaded, added):
            cells = "1 cell" if guarded == 1 else f"{guarded:,} cells"
            notes.append(
                f"Put ' before {cells} that a spreadsheet would run as a formula. "
                "xlsx and Parquet output keep such text as it is."
            )
    return notes


def _batches(loaded: Loaded, added: pd.DataFrame) -> Iterator[tuple[slice, list[Array]]]:
    """Some rows at a time, as the saved columns and then the added ones."""
    chunks = loaded.cells(range(len(loaded.header)))
    held = [np.empty(0, dtype=object)] * len(loaded.header)
    starts = range(0, len(added), _BATCH_ROWS)
    for start in track(starts, "Writing rows", len(starts)):
        part = slice(start, start + _BATCH_ROWS)
        new = [as_cells(column) for _, column in added.iloc[part].items()]
        size = len(new[0])
        while len(held[0]) < size:
            if (chunk := next(chunks, None)) is None:
                raise InputError("The input file changed during the run. Run the command again.")
            held = [np.concatenate(pair) for pair in zip(held, chunk, strict=True)]
        yield part, [*(column[:size] for column in held), *new]
        held = [column[size:] for column in held]


def _write_text(path: Path, ending: str, loaded: Loaded, added: pd.DataFrame) -> int:
    """Write in the input's own style, and return how many cells were guarded."""
    style, guarded = loaded.style, 0
    semicolons = style.separator == ";" or style.decimal == ","
    separator = "\t" if ".tsv" in ending else ";" if semicolons else ","

    def guard(text: str) -> str:
        nonlocal guarded
        if not _FORMULA.match(text) or as_number(text):
            return text
        guarded += 1
        return f"'{text}"

    def fields(cells: Array, only_numbers: bool = False) -> list[str]:
        """Most columns need no work cell by cell."""
        texts = _spelled(cells, style.decimal)
        if not only_numbers and _FORMULA_IN_LINES.search("\n".join(["", *texts, ""])):
            return list(map(guard, texts))
        return texts

    # Excel takes a file with no byte-order mark for its local code page.
    encoding = "utf-8" if style.plain_utf8 or _is_ascii(loaded) else "utf-8-sig"
    opener: Any = partial(gzip.open, compresslevel=3) if ending.endswith(".gz") else open
    with opener(path, "wt", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(fields(np.array([*loaded.header, *added], dtype=object)))
        numeric = [column.exact and column.values.dtype.kind in "if" for column in loaded.columns]
        numeric += [dtype.kind in "if" for dtype in added.dtypes]
        for _, columns in _batches(loaded, added):
            writer.writerows(zip(*map(fields, columns, numeric), strict=True))
    return guarded


def _spelled(cells: Array, decimal: str) -> list[str]:
    kind, listed = pd.api.types.infer_dtype(cells, skipna=False), cells.tolist()
    if kind in ("string", "integer"):
        return list(listed if kind == "string" else map(str, listed))
    return [
        repr(cell).removesuffix(".0").replace(".", decimal)
        if type(cell) is float
        else cell
        if isinstance(cell, str)
        else cell_text(cell)
        for cell in listed
    ]


def _is_ascii(loaded: Loaded) -> bool:
    texts = (column.values for column in loaded.columns if column.values.dtype.kind == "O")
    return all(str(cell).isascii() for cells in [loaded.names, *texts] for cell in cells)


def _sheet_rows(loaded: Loaded, added: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    for part, columns in _batches(loaded, added):
        converted = (_for_sheet(loaded, c, cells, part) for c, cells in enumerate(columns))
        yield from zip(*converted, strict=True)


def _for_sheet(loaded: Loaded, column: int, cells: Array, part: slice) -> Sequence[Any]:
    """A text file's numbers become numbers. A workbook's cells stay what they were."""
    typed = loaded.columns[column] if column < len(loaded.columns) else None
    if typed is None or not loaded.style.is_text or not typed.bare_numbers:
        return cells.tolist()  # type: ignore[no-any-return]
    pairs = zip(cells, typed.values[part].tolist(), strict=True)
    return [cell if number != number or is_code(cell) else number for cell, number in pairs]


def _write_parquet(path: Path, loaded: Loaded, added: pd.DataFrame) -> None:
    import pyarrow

    values = [column.values for column in loaded.columns]
    doubtful = [c for c, column in enumerate(loaded.columns) if _needs_cells(loaded, column)]
    chunks = list(loaded.cells(doubtful)) if doubtful else []
    for position, parts in zip(doubtful, zip(*chunks, strict=True), strict=True):
        cells = np.concatenate(parts)
        if not loaded.columns[position].exact or any(map(is_code, cells)):
            texts = [(cell if isinstance(cell, str) else cell_text(cell)) or None for cell in cells]
            values[position] = text_array(texts)
    saved = dict(zip(loaded.names, values, strict=True))
    frame = pd.DataFrame(saved | {name: column.array for name, column in added.items()}, copy=False)
    try:
        frame.to_parquet(path, index=False)
    except pyarrow.ArrowException as error:
        raise InputError(f"Parquet cannot hold these rows ({error}). Write CSV or xlsx.") from None


def _needs_cells(loaded: Loaded, column: Any) -> bool:
    """Whole numbers from a large text file may hide leading zeros beyond its first rows."""
    if not column.exact:
        return True
    return loaded.style.is_text and is_whole(column.values)
