"""How a text file is written: its encoding, its separator, and its first rows."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from clustervet.errors import InputError
from clustervet.files.cells import as_number
from clustervet.files.limits import MAX_LINE, check_columns
from clustervet.files.source import BLOCK_BYTES, Source
from clustervet.wording import option

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}
# With more to choose from, such as KOI8-R, a few letters of these are misread.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
CODE_PAGES = ["cp1252", "cp1251", "cp866", "gb18030", "big5hkscs", "cp932", "euc_jis_2004"]
_DETECTED_BYTES = 64 * 1024**2
_LETTERS_ONLY = bytes.maketrans(bytes(range(64)), b" " * 64)
_OPEN_CELL = re.compile(r'(?<![^,;\t|])"(?:[^"]|"")*+$')
_CELL_END = re.compile(r'(?:[^"]|"")*+"(?![^,;\t|\r\n])')
_SNIFFED_LINES = 300
_FEWEST_TELLING_LINES = 10
_SNIFFED_CHARACTERS = 20_000


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str  # " " stands for any run of spaces and tabs
    spaced_quotes: bool = False

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        spaces = self.separator == " "
        if spaces:
            lines = (re.sub(r" +(?=[\r\n]*$)", "", line.replace("\t", " ")) for line in lines)
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=spaces or self.spaced_quotes
        )


def find_encoding(source: Source, given: str | None) -> str:
    """The codec's name."""
    if given:
        try:
            "".encode(given)
        except LookupError:
            raise InputError(f"Unknown encoding {given!r}. Try utf-8, utf-16 or cp1252.") from None
        return codecs.lookup(given).name
    # Most files are plain, which small blocks show without a copy of the whole.
    if all(_is_plain(block) for block in islice(source.blocks(), _DETECTED_BYTES // BLOCK_BYTES)):
        return "ascii"
    import chardet

    with source.open() as stream:
        text = _telling(stream.read(_DETECTED_BYTES) + stream.readline(MAX_LINE))
    found = chardet.detect(
        text,
        include_encodings=_ENCODINGS + CODE_PAGES,
        max_bytes=2 * _DETECTED_BYTES,
    )["encoding"]
    if found is None:
        raise InputError(
            f"{source.name} is not a table in a known format, or is damaged. Save it as CSV, xlsx "
            f"or Parquet; or, if it is text, name its {option('encoding')}."
        )
    return codecs.lookup(found).name


def _is_plain(content: bytes) -> bool:
    return content.isascii() and b"\0" not in content


def _telling(content: bytes) -> bytes:
    """The words that are not ASCII. Among a table's numbers, chardet would read José as Josй."""
    if b"\0" in content:  # UTF-16, or no text
        return content
    words = dict.fromkeys(content.translate(_LETTERS_ONLY).split())
    return b" ".join(word for word in words if not word.isascii())


def open_text(source: Source, encoding: str) -> io.TextIOWrapper:
    codec = "utf-8-sig" if encoding in ("ascii", "utf-8") else encoding
    return io.TextIOWrapper(source.open(), codec, newline="")


def is_hashed(line: str) -> bool:
    return line.lstrip(" \t").startswith("#")


def has_hashes(source: Source, encoding: str) -> bool:
    """Whether a line starts with #. NULs, at which pandas would cut cells, are refused."""
    hashed, last = False, "\n"
    with open_text(source, encoding) as text:
        for block in iter(partial(text.read, 1 << 18), ""):
            if "\0" in block:
                block, _, rest = block.partition("\0")
                # Some programs pad a file's end with them.
                if (rest + text.read()).strip("\0\r\n"):
                    raise InputError(
                        f"{source.name} is damaged: it has NUL bytes in its text, as a crash "
                        "or a broken download leaves. Export or copy it again."
                    )
            hashed = hashed or ("#" in block and bool(re.search(r"[\r\n][ \t]*#", last + block)))
            last = block[-1:]
    return hashed


def lines_of(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise InputError(
                f"A line is longer than the limit of {MAX_LINE:,} characters. "
                "Check that the file is a table with one row to a line."
            )
        yield line


def find_dialect(source: Source, encoding: str, separator: str | None) -> Dialect:
    lines = _first_lines(source, encoding, hashed=False)
    if len(lines) < 2:  # The rows are numbered #1, #2, …
        lines = _first_lines(source, encoding, hashed=True)
    if lines and re.match(r'\s*(<[!?a-zA-Z][^,;\t]*>|[\[{]\s*[\[{"]|[\[{]\s*$|%PDF)', lines[0]):
        raise InputError(
            f"{source.name} holds HTML, XML, JSON or PDF, not a table. Save it as CSV or xlsx."
        )
    separator = _sniff(lines) if separator is None else SEPARATORS.get(separator, separator)
    separator = "\t" if separator == r"\t" else separator
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(f"The separator is one character, or one of: {', '.join(SEPARATORS)}.")
    return Dialect(encoding, separator, any(f'{separator} "' in line for line in lines))


def _first_lines(source: Source, encoding: str, *, hashed: bool) -> list[str]:
    lines, size = [], 0
    with open_text(source, encoding) as text:
        wanted = (line for line in lines_of(text) if hashed or not is_hashed(line))
        for line in islice(filter(str.strip, _unbroken(wanted)), _SNIFFED_LINES):
            lines.append(line.rstrip("\r\n\0") + "\n")
            check_columns(max(map(line.count, ",;\t")) + 1)
            size += len(line)
            if size > _SNIFFED_CHARACTERS and len(lines) > 3:
                break
    return lines


def _unbroken(lines: Iterator[str]) -> Iterator[str]:
    """With a word for each quoted cell of several lines, whose inner lines would pass for rows."""
    for line in lines:
        while line.count('"') % 2 and (opening := _OPEN_CELL.search(line)):
            inner = []
            for later in islice(lines, _SNIFFED_LINES):
                inner.append(later)
                if later.count('"') % 2 or _CELL_END.match(later):
                    break
            if not inner or not (closing := _CELL_END.match(inner[-1])):
                yield from (line, *inner)
                line = ""
            else:
                line = f'{line[: opening.start()]}"text"{inner[-1][closing.end() :]}'
        yield line


def _sniff(lines: list[str]) -> str:
    # Titles follow no rule, so the lower rows speak for the file.
    lower = lines[len(lines) // 2 :][:30] if len(lines) > 20 else lines
    sniffed = _only_even(lines[:1] + lower) or _likeliest(lower)
    one_name = len(lines) > 1 and not re.search("[,;\t]", lines[0]) and not as_number(lines[0])
    if one_name and all(map(as_number, lines[1:])) and not re.search(r"\d\s+\d", "|".join(lines)):
        return ";" if "," in "".join(lines) else ","
    return _keeping_numbers_whole(sniffed, lines, lower)


def _only_even(lines: list[str]) -> str | None:
    """Most files leave the sniffer nothing to decide, and it takes long to import."""
    even = [each for each in SEPARATORS.values() if _parts_evenly(lines, each)]
    clear = len(even) == 1 and even != [" "] and len(lines) >= _FEWEST_TELLING_LINES
    return even[0] if clear else None


def _likeliest(lines: list[str]) -> str:
    from clevercsv import Detector

    dialect = Detector().detect("".join(lines), delimiters=SEPARATORS.values()) if lines else None
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _keeping_numbers_whole(sniffed: str, lines: list[str], lower: list[str]) -> str:
    """To the sniffer, decimal commas and padding look like separators. Numbers tell them apart."""
    digits = _digits_in_numbers(lower, sniffed)
    for other in ";\t" if sniffed in ", " else "":
        if _parts_evenly(lower, other) and _digits_in_numbers(lower, other) >= max(digits, 1):
            return other
    if not _parts_evenly(lines, " "):
        return sniffed
    gain = _digits_in_numbers(lower, " ") - digits
    return (
        " " if gain > 0 or (gain == 0 < digits and not _parts_evenly(lines, sniffed)) else sniffed
    )


def _parts_evenly(lines: list[str], separator: str) -> bool:
    lengths = set(map(len, Dialect("", separator).rows(lines)))
    return len(lengths) == 1 < max(lengths)


def _digits_in_numbers(lines: list[str], separator: str) -> int:
    cells = (cell for row in Dialect("", separator).rows(lines) for cell in row)
    return sum(map("".join(filter(as_number, cells)).count, "0123456789"))
