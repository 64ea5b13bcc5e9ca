"""Write the input rows again, as they were saved, with columns added."""

import csv
import gzip
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clustervet.atomic import replacing
from clustervet.errors import InputError
from clustervet.progress import track
from clustervet.tables.binary import require_pyarrow
from clustervet.tables.cells import as_number, as_text, is_code
from clustervet.tables.column_types import is_whole
from clustervet.tables.columns import free_output_names
from clustervet.tables.grid import Loaded, as_cells
from clustervet.tables.write_xlsx import check_fits_sheet, write_xlsx
from clustervet.validation import Array

_FORMATS = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".xlsx", ".parquet")
_FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]\s*\S")
_FORMULA_IN_LINES = re.compile(r"\n(?:[\t\r]|\s*(?:[+=@＝＋－＠]|-(?![\d.,]*+(?:[eE]-?\d+)?\n)))")
_PROGRESS_STEP = 2000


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
    sheets: Mapping[str, pd.DataFrame] | None = None,
) -> list[str]:
    """Write each row of `loaded` with its row of `added`, and return notes. xlsx gets `sheets`.

    `added` holds the output columns, in their order.
    """
    ending = output_format(path)
    check_fits(path, loaded, added.shape[1])
    names = free_output_names(loaded.names)[: added.shape[1]]
    notes = []
    if names != list(added.columns):
        notes.append(f"The input has such columns already, so the new ones are {', '.join(names)}.")
    added = added.set_axis(names, axis=1)
    with replacing(path) as temporary:
        if ending == ".parquet":
            _write_parquet(temporary, loaded, added)
        elif ending == ".xlsx":
            rows = _rows(loaded, added, lambda c, cells, part: _for_sheet(loaded, c, cells, part))
            write_xlsx(temporary, [*loaded.header, *names], rows, sheets or {})
        elif guarded := _write_text(temporary, ending, loaded, added):
            cells = "1 cell" if guarded == 1 else f"{guarded:,} cells"
            notes.append(
                f"Put ' before {cells} that a spreadsheet would run as a formula. "
                "xlsx and Parquet output keep such text as it is."
            )
    return notes


def _rows(
    loaded: Loaded, added: pd.DataFrame, convert: Callable[[int, Array, slice], Sequence[Any]]
) -> Iterator[tuple[Any, ...]]:
    """Each row's cells, converted by column; the added columns follow the saved ones."""

    def batches() -> Iterator[list[tuple[Any, ...]]]:
        batch: list[tuple[Any, ...]] = []
        start = 0
        for saved in loaded.cells(range(len(loaded.header))):
            for first in range(0, len(saved[0]), _PROGRESS_STEP):
                cells = [column[first : first + _PROGRESS_STEP] for column in saved]
                part = slice(start, start := start + len(cells[0]))
                cells += [as_cells(c) for _, c in added.iloc[part].items()]
                batch += zip(*(convert(c, v, part) for c, v in enumerate(cells)), strict=True)
                if len(batch) >= _PROGRESS_STEP:
                    yield batch[:_PROGRESS_STEP]
                    del batch[:_PROGRESS_STEP]
        if start != len(added):
            raise InputError("The input file changed during the run. Run the command again.")
        yield batch

    for batch in track(batches(), "Writing rows", len(added) // _PROGRESS_STEP + 1):
        yield from batch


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

    def texts(_column: int, cells: Array, _part: slice) -> list[str]:
        written = [cell if type(cell) is str else _spelled(cell, style.decimal) for cell in cells]
        suspect = _FORMULA_IN_LINES.search("\n".join(["", *written, ""]))
        return list(map(guard, written)) if suspect else written

    # Excel takes a file with no byte-order mark for its local code page.
    encoding = "utf-8" if style.plain_utf8 or _is_ascii(loaded) else "utf-8-sig"
    opener = gzip.open if ending.endswith(".gz") else open
    with opener(path, "wt", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(texts(0, np.array([*loaded.header, *added], dtype=object), slice(0)))
        writer.writerows(_rows(loaded, added, texts))
    return guarded


def _spelled(cell: object, decimal: str) -> str:
    return as_text(cell).replace(".", decimal) if isinstance(cell, float) else as_text(cell)


def _is_ascii(loaded: Loaded) -> bool:
    texts = (column.values for column in loaded.columns if column.values.dtype.kind == "O")
    return all(str(cell).isascii() for cells in [loaded.names, *texts] for cell in cells)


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
            texts = [(cell if isinstance(cell, str) else as_text(cell)) or None for cell in cells]
            values[position] = pd.array(texts, dtype="str")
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
