"""How large a file may be. Past a limit it is refused before memory is spent on it."""

from clustervet.errors import InputError

MAX_COLUMNS = 100_000
MAX_LINE = 16_000_000  # characters
MAX_UNPACKED = 2 * 1024**3  # bytes of a gzip file, a workbook or standard input
MAX_SHEET_CELLS = 50_000_000  # rows × columns from a sheet's first filled cell to its last
MAX_ARRAY_CELLS = 1_000_000_000  # rows × columns of a Parquet, SPSS, Stata or SAS file

# Real tables pack 3 to 100 times, and fill more than a twentieth of their extent.
_ANY_PACKING, _MAX_PACKING = 256 * 1024**2, 300
_ANY_FILLING, _MAX_EMPTINESS = 4_000_000, 20


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"The table has {count:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Keep fewer columns, or transpose it if each column is one of the things to cluster."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    check_columns(columns)
    if rows * columns > MAX_ARRAY_CELLS:
        raise InputError(
            f"{name} has more than the limit of {MAX_ARRAY_CELLS:,} cells. The command streams "
            "Parquet files of any size with `assign`, or `score --scheduler`."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    limit = min(MAX_UNPACKED, max(_ANY_PACKING, _MAX_PACKING * packed))
    if unpacked > limit:
        raise InputError(
            f"The data unpacks to more than {limit // 1024**2:,} MB, the limit for its size. "
            "Save the table as a plain CSV or Parquet file."
        )


def check_extent(sheet: str, rows: int, columns: int, filled: int) -> None:
    """A sheet is loaded as one rectangle, so a single far-off cell can ask for gigabytes."""
    if rows * columns > min(MAX_SHEET_CELLS, max(_ANY_FILLING, _MAX_EMPTINESS * filled)):
        raise InputError(
            f"Sheet {sheet!r} spans {rows:,} rows by {columns:,} columns with {filled:,} cells "
            "filled, which is past the limit. Delete any stray cells far from the table "
            "(Ctrl+End goes to the last), or save the table as CSV."
        )
