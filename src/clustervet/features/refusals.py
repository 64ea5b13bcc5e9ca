"""Tables that cannot be made into features, each with the cause and the remedy."""

from collections.abc import Hashable, Mapping

from clustervet.errors import InputError
from clustervet.features.moments import Moments
from clustervet.features.recipe import Column
from clustervet.wording import listed, option

MOST_ONE_HOT_CELLS = 500_000_000


def require_features(used: list[Column], unused: Mapping[Hashable, str]) -> None:
    if not used:
        reasons = listed((f"{str(name)!r} ({reason})" for name, reason in unused.items()), 8)
        raise InputError(
            f"No column is left to measure distances with. Skipped: {reasons or 'none'}. "
            f"Name the columns to use with {option('columns')}."
        )


def require_room(used: list[Column], rows_at_once: int) -> None:
    levels = {str(column.name): len(column.levels) for column in used if column.kind == "category"}
    if rows_at_once * sum(levels.values()) > MOST_ONE_HOT_CELLS:
        raise InputError(
            f"One-hot coding {sum(levels.values()):,} levels of {rows_at_once:,} rows would pass "
            f"the limit of {MOST_ONE_HOT_CELLS:,} cells. Use {option('categories', 'describe')}, "
            "or leave out "
            f"{max(levels, key=levels.__getitem__)!r}, which has the most levels."
        )


def require_rows(used: list[Column], moments: list[Moments], kept: int, rows: int) -> None:
    if kept < 2:
        raise InputError(
            f"Only {kept} of {rows:,} rows can take part: the others have missing cells or labels. "
            f"Use {option('missing', 'fill')}, or leave out the emptiest columns with "
            f"{option('ignore')}."
        )
    for column, found in zip(used, moments, strict=True):
        if not found.count:
            raise InputError(
                f"Column {str(column.name)!r} is empty in the rows that take part. "
                f"Leave it out with {option('ignore')}."
            )
    if all(found.low == found.high for found in moments):
        raise InputError(
            f"The {kept:,} rows that can take part are all the same, so there is nothing to "
            f"cluster. Use more columns, or keep more rows with {option('missing', 'fill')}."
        )


def missing_error(gappy: list[Column], gaps: Mapping[Hashable, int]) -> InputError:
    where = listed(f"{str(column.name)!r} ({gaps[column.name]:,})" for column in gappy)
    return InputError(
        f"Cells are missing in {where}. Use {option('missing', 'fill')} to fill them, or "
        f"{option('missing', 'drop')} to leave out their rows."
    )
