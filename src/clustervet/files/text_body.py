"""The rows of a text file below its header, through pandas' C parser."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.files.cells import MISSING, as_number
from clustervet.files.dialect import Dialect, lines_of, open_text
from clustervet.files.source import Source
from clustervet.types import Array, Ints
from clustervet.wording import option

_CHUNK_CELLS = 500_000
# Before 3.1, pandas gets a number's last digits wrong unless it is asked not to.
_EVERY_DIGIT = {"float_precision": "round_trip"} if pd.__version__[:3] < "3.1" else {}
_MARKERS = sorted(MISSING | {f" {marker}" for marker in MISSING})


def ragged(row: object, found: object, expected: object) -> InputError:
    return InputError(
        f"Row {row} has {found} fields where the table has {expected}. Put quotes around text "
        f"that holds the separator and NA in empty cells, or name the right {option('separator')}."
    )


@dataclass(frozen=True)
class Body:
    """The rows below the header, as pandas reads them. Columns are named by position."""

    source: Source
    dialect: Dialect
    start: int
    width: int
    decimal: str = "."

    def read(self, texts: Collection[int]) -> list[Array]:
        """Every column: those in `texts` as their cells, the others as pandas sees fit."""
        with self._parsing(texts) as (file, options):
            frame = pd.read_csv(file, **options)
        columns = [frame[column].to_numpy() for column in range(self.width)]
        for column in texts:
            self._check_quotes(columns[column])
        return columns

    def texts(self, wanted: Sequence[int]) -> list[Array]:
        columns = self.read(wanted)
        return [columns[column] for column in wanted]

    def chunks(self, wanted: Sequence[int]) -> Iterator[list[Array]]:
        with self._parsing(wanted) as (file, options):
            for frame in pd.read_csv(file, chunksize=1 + _CHUNK_CELLS // self.width, **options):
                yield [frame[column].to_numpy() for column in wanted]

    def marked(self, rows: Ints) -> Array:
        """Which of these rows hold anything at all."""
        wanted = set(rows.tolist())
        with open_text(self.source, self.dialect.encoding) as text:
            records = enumerate(islice(self._records(text), self.start, None))
            return np.array([bool(self._content(line)) for row, line in records if row in wanted])

    def _check_quotes(self, cells: Array) -> None:
        """Two stray quotes make one cell of all the rows between them."""
        if self.width == 1 or "\n" not in "".join(cells):
            return
        for row, cell in enumerate(cells, self.start + 1):
            inner = cell.split("\n")[1:-1] or [cell] * ("\n" in cell)
            whole_rows = all(line.count(self.dialect.separator) >= self.width - 1 for line in inner)
            if inner and whole_rows and self._looks_like_rows(cell):
                raise _open_quote(row)

    def _looks_like_rows(self, cell: str) -> bool:
        """Prose has a space after its commas, and few numbers between its spaces."""
        fields = cell.replace("\n", self.dialect.separator).split(self.dialect.separator)
        return sum(bool(as_number(field)) for field in fields) >= max(1, len(fields) / 4)

    def _content(self, record: str) -> str:
        return record.replace(self.dialect.separator, "").replace('"', "").strip().strip("\0")

    def _records(self, text: Iterable[str]) -> Iterator[str]:
        if not any(b'"' in block for block in self.source.blocks()):
            return iter(text)
        return map("".join, self.dialect.rows(text))

    @contextmanager
    def _parsing(self, texts: Collection[int]) -> Iterator[tuple[Any, dict[str, Any]]]:
        dialect = self.dialect
        common: dict[str, Any] = {
            "sep": r"\s+" if dialect.separator == " " else dialect.separator,
            "skipinitialspace": dialect.spaced_quotes,
            "header": None,
            "names": range(self.width),
            "skip_blank_lines": False,
            "compression": None,
            "decimal": self.decimal,
            "keep_default_na": False,
            "na_values": _MARKERS,
            **_EVERY_DIGIT,
        }
        if texts:
            numbers = set(range(self.width)) - set(texts)
            common["dtype"] = dict.fromkeys(texts, object)
            common["na_values"] = dict.fromkeys(numbers, _MARKERS)
        with open_text(self.source, dialect.encoding) as text, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            above: list[str] = []
            lines = (above.append(line) or line for line in lines_of(text))  # type: ignore[func-returns-value]
            list(islice(dialect.rows(lines), self.start))
            path = (
                self.source.plain_path
                if dialect.encoding in ("ascii", "utf-8", "utf-8-sig")
                else None
            )
            # Given a path, pandas reads on several threads, but it skips simple lines only.
            by_path = path and len(above) == self.start and all(_is_simple(line) for line in above)
            try:
                yield (path, common | {"skiprows": self.start}) if by_path else (text, common)
            except pd.errors.ParserError as error:
                raise self._explained(str(error), 0 if by_path else self.start) from None

    def _explained(self, message: str, offset: int) -> InputError:
        if counts := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", message):
            return ragged(int(counts[2]) + offset, counts[3], counts[1])
        if quote := re.search(r"EOF inside string starting at row (\d+)", message):
            return _open_quote(int(quote[1]) + offset + 1)
        return InputError(f"The rows cannot be read ({message.strip()}). Save the file again.")


def _is_simple(line: str) -> bool:
    return line.endswith("\n") and line.count('"') % 2 == 0


def _open_quote(row: int) -> InputError:
    return InputError(
        f'A quote (") opens in row {row} and swallows the rows after it. Close or remove it.'
    )
