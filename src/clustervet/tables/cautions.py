"""What in the prepared features may mislead: a class among them, a ruling column, wild rows."""

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from clustervet.tables.encoding import Column
from clustervet.tables.kinds import is_class_name
from clustervet.tables.moments import Moments
from clustervet.tables.survey import Survey
from clustervet.tables.wording import listed


class Finding(NamedTuple):
    """Something to distrust: a short name for programs, what is wrong, and what to do."""

    code: str
    message: str
    remedy: str


def class_among_features(
    used: list[Column], surveys: Mapping[Hashable, Survey], last: Hashable
) -> Iterator[Finding]:
    """`last` is the table's last column, or None when the classes are known to be elsewhere."""
    kinds = {column.kind for column in used if column.name != last}
    for column in used:
        counts = surveys[column.name].counts
        if counts is None or len(used) < 2 or not surveys[column.name].whole:
            continue
        few = 3 * len(counts) <= surveys[column.name].present and len(counts) <= 20
        # The last answer of a questionnaire is like all the others, and no class.
        alike = kinds == {column.kind} and _same_range(used, surveys)
        if few and ((column.name == last and not alike) or (last and is_class_name(column.name))):
            name = str(column.name)
            yield Finding(
                "class_as_feature",
                f"{'The last column' if column.name == last else 'The column'} {name!r} looks "
                "like a class, and is being used as a feature.",
                f"If it is one, name it with --truth {name!r}, or leave it out with --ignore.",
            )


def _same_range(used: list[Column], surveys: Mapping[Hashable, Survey]) -> bool:
    found = [surveys[column.name] for column in used]
    return len({(s.moments.high, frozenset(s.examples)) for s in found}) <= max(1, len(used) // 4)


def ruling_column(columns: list[Column], variances: list[float], scale: str) -> Iterator[Finding]:
    total = sum(variances)
    if len(columns) < 2 or not total:
        return
    share, place = max((variance / total, place) for place, variance in enumerate(variances))
    if share > max(0.6, min(0.9, 2 / len(columns))):
        yield Finding(
            "dominant_column",
            f"The column {str(columns[place].name)!r} decides the distances: it holds "
            f"{min(share, 0.99):.0%} of the variance{' or more' if share > 0.99 else ''}.",
            "--scale standard gives every column an equal say."
            if scale != "standard"
            else "Leave it out with --ignore if that is not what you want.",
        )


def extreme_rows(
    columns: list[Column], moments: list[Moments], variances: list[float]
) -> Iterator[Finding]:
    """count / kurtosis is about the number of rows that hold a column's variance."""
    typical = sum(variances) / len(variances)
    wild = [
        (found.reach, column.name)
        for column, found, variance in zip(columns, moments, variances, strict=True)
        if column.kind == "measurement"
        and found.kurtosis > 15
        and found.count / found.kurtosis <= max(5, found.count / 100)
        and variance >= typical / 2
    ]
    if wild:
        wild.sort(key=lambda pair: -pair[0])
        yield Finding(
            "extreme_rows",
            f"A few extreme rows decide the distances in {listed(repr(str(n)) for _, n in wild)}: "
            f"the furthest lies {wild[0][0]:.0f} standard deviations from the mean.",
            "Check them for errors and remove them, or take logs with --log.",
        )
