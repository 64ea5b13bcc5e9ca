"""Lines of a text file that start with #, and are no rows."""

import re
from collections import Counter
from itertools import islice

from clustervet.files.cells import MISSING, as_number
from clustervet.files.dialect import Dialect, is_hashed, open_text
from clustervet.files.source import Source
from clustervet.wording import counted

_HASHED_LINE = re.compile(r"\n([ \t]*#.*)")
_PLAIN_LINE = re.compile(r"\n[ \t]*[^#\s]")
# "#3" and "#ff0000" may be cells. "# of children" may be a name.
_SPACED = re.compile(r"^\s*#(?:#+| (?!of )|$)")
_PLAIN_ROWS = 20


def without_comments(source: Source, dialect: Dialect) -> tuple[Source | None, list[str]]:
    """The text in UTF-8 with its comments made empty lines, so that rows keep their numbers.

    A header that was written as a comment, as NumPy's savetxt does, stays. None if nothing changes.
    """
    with open_text(source, dialect.encoding) as lines:
        lines.reconfigure(newline=None)
        text = "\n" + lines.read()
        lines.seek(0)
        plain = (line for line in lines if line.strip() and not is_hashed(line))
        first = _cells(next(plain, ""), dialect)
        rows = [_cells(line, dialect) for line in islice(plain, _PLAIN_ROWS)]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else None
    numbered = sum(bool(as_number(row[0])) for row in rows if row) > len(rows) / 2
    numeric = [
        c for c in range(1, width or 0) if all(as_number("".join(row[c : c + 1])) for row in rows)
    ]
    top = plain_line.start() if (plain_line := _PLAIN_LINE.search(text)) else len(text)
    # Where most of the table's lines start with #, it numbers them.
    mostly = 2 * text.count("\n#", top) > text.count("\n", top)

    def is_row(line: str, on_top: bool) -> bool:
        cells = _cells(line, dialect)
        cell_like = (mostly and not on_top) or not (numbered or _SPACED.match(line))
        # QIIME's "#q2:types" has a word for each column, where the rows have numbers.
        wordy = (
            numeric
            and not on_top
            and all(
                cells[c] and not as_number(cells[c]) and cells[c] not in MISSING
                for c in numeric
                if c < len(cells)
            )
        )
        return (cell_like and not wordy and width in (None, len(cells))) or cells[0] in MISSING

    pieces: list[str] = []
    done = seen = quotes = skipped = 0
    for found in _HASHED_LINE.finditer(text):
        line, on_top = found[1], found.start() < top
        quotes, seen = quotes + text.count('"', seen, found.start()), found.end()
        if quotes % 2 or is_row(line, on_top):
            quotes += line.count('"')
            continue
        names = _as_header(line, dialect, width) if on_top and any(map(as_number, first)) else ""
        pieces += text[done : found.start(1)], names
        done, skipped = found.end(), skipped + (not names)
    if not pieces:
        return None, []
    content = "".join([*pieces, text[done:]])[1:].encode()
    notes = [f"Skipped {counted(skipped, 'comment line')} starting with #."] if skipped else []
    return Source(source.name, content, len(content)), notes


def _cells(line: str, dialect: Dialect) -> list[str]:
    return next(dialect.rows([line]))


def _as_header(line: str, dialect: Dialect, width: int | None) -> str:
    """The line if it has a name for each column, else nothing. Years and doses may be names."""
    names = _SPACED.sub("", line) if _SPACED.match(line) else line
    if len(_cells(line, dialect)) == width != len(_cells(names, dialect)):
        names = line  # Between spaces, the # heads a column.
    cells = _cells(names, dialect)
    numbers = [number.value for cell in cells if (number := as_number(cell))]
    series = not numbers or (len(numbers) > 1 and numbers == sorted(set(numbers)))
    fits = (
        len(cells) == width
        and re.search(r"\w", names)
        and not as_number(names.lstrip("# ").split(dialect.separator)[0])
    )
    return names if fits and series else ""
