"""What in the prepared features may mislead: a class among them, a ruling column, wild rows."""

from collections.abc import Container, Hashable, Iterator, Mapping
from typing import NamedTuple

from clustervet.features.moments import Moments
from clustervet.features.names import is_class_name
from clustervet.features.recipe import Column
from clustervet.features.survey import Survey
from clustervet.wording import listed, option

_MISSING_CODES = {99, 999, 9999, 99999, -9, -99, -999, -9999}


class Finding(NamedTuple):
    """Something to distrust: a short name for programs, what is wrong, and what to do."""

    code: str
    message: str
    remedy: str


def class_among_features(
    used: list[Column], surveys: Mapping[Hashable, Survey], names: list[Hashable]
) -> Iterator[Finding]:
    """Of `names`, the columns looked at, the class is one named so, or else the last."""
    suspects = [name for name in names if is_class_name(name) and _few_levels(surveys[name])]
    # The last answer of a questionnaire is like the one before it, and no class.
    if not suspects and len(used) > 1 and not _one_question_type(used[-3:], surveys):
        suspects = names[-1:]
    for column in used if len(used) > 1 else []:
        if column.name in suspects and _few_levels(surveys[column.name]):
            name, last = str(column.name), "last " if column.name == names[-1] else ""
            yield Finding(
                "class_as_feature",
                f"The {last}column {name!r} looks like a class, and is being used as a feature.",
                f"If it is one, name it with {option('truth', name)}, or leave it out with "
                f"{option('ignore', name)}.",
            )


def _few_levels(found: Survey) -> bool:
    return found.whole and 1 < len(found.levels) <= min(20, found.present / 3)


def _one_question_type(columns: list[Column], surveys: Mapping[Hashable, Survey]) -> bool:
    *before, last = (set(surveys[column.name].levels) for column in columns)
    return all(2 * len(last & levels) > len(last | levels) for levels in before)


def many_filled(filled: Mapping[str, int], rows: int) -> Iterator[Finding]:
    if thin := [f"{name!r} ({n / rows:.0%})" for name, n in filled.items() if 4 * n > rows]:
        yield Finding(
            "many_filled",
            f"Many cells are filled in, which makes their rows look alike: {listed(thin)}.",
            f"Leave such columns out with {option('ignore')}, or use {option('metric', 'gower')}, "
            "which skips gaps.",
        )


def on_features(
    columns: list[Column],
    moments: list[Moments],
    surveys: Mapping[Hashable, Survey],
    scale: str,
    *,
    alike: bool,
) -> Iterator[Finding]:
    """Among columns that are `alike` in scale, a wide spread is the data's own shape."""
    variances = [
        _variance(column, found, surveys[column.name])
        for column, found in zip(columns, moments, strict=True)
    ]
    if not alike and scale != "standard":
        yield from _ruling_column(columns, variances)
    coded = {c.name: code for c in columns if (code := _missing_code(surveys[c.name].moments))}
    if coded:
        where = listed(f"{code:g} in {str(name)!r}" for name, code in coded.items())
        yield Finding(
            "missing_code",
            f"What looks like a code for a missing cell is used as a number, and decides the "
            f"distances: {where}.",
            "If it is one, blank those cells.",
        )
    yield from _extreme_rows(columns, moments, variances, coded)


def _missing_code(found: Moments) -> float | None:
    """A value such as −999 that some rows hold, with all the others close together far from it."""
    end, skew = found.high if found.skew > 0 else found.low, abs(found.skew)
    # In a column of just two values, the rarer lies this many standard deviations out.
    two_values = skew / 2 + (1 + skew**2 / 4) ** 0.5
    apart = skew > 1 and 1 + 1e-9 < found.reach / two_values < 1.05
    return end if apart and end in _MISSING_CODES else None


def _variance(column: Column, moments: Moments, found: Survey) -> float:
    """The column's part in the total variance of the features."""
    if column.kind == "category":
        return 1 - sum((count / found.present) ** 2 for count in found.levels.values())
    spread = moments.sd / column.spread
    return spread * spread


def _ruling_column(columns: list[Column], variances: list[float]) -> Iterator[Finding]:
    total = sum(variances)
    if len(columns) < 2 or not total:
        return
    share, place = max((variance / total, place) for place, variance in enumerate(variances))
    if share > max(0.6, min(0.9, 2 / len(columns))):
        yield Finding(
            "dominant_column",
            f"The column {str(columns[place].name)!r} decides the distances: it holds "
            f"{min(share, 0.99):.0%} of the variance{' or more' if share > 0.99 else ''}.",
            f"{option('scale', 'standard')} gives every column an equal say.",
        )


def _extreme_rows(
    columns: list[Column], moments: list[Moments], variances: list[float], told: Container[Hashable]
) -> Iterator[Finding]:
    """count / kurtosis is about the number of rows that hold a column's variance."""
    total = sum(variances)
    wild = [
        (found.reach, column.name)
        for column, found, variance in zip(columns, moments, variances, strict=True)
        if column.kind == "measurement"
        and column.name not in told
        and found.kurtosis > 15
        and found.count / found.kurtosis <= max(5, found.count / 100)
        and variance >= total / len(variances) / 2
        # Among hundreds of sparse columns, each is held by a few rows and none decides much.
        and (variance >= total / 50 or found.reach**2 > 0.9 * found.count)
    ]
    if wild:
        wild.sort(key=lambda pair: -pair[0])
        yield Finding(
            "extreme_rows",
            f"A few extreme rows decide the distances in {listed(repr(str(n)) for _, n in wild)}: "
            f"the furthest lies {wild[0][0]:.0f} standard deviations from the mean.",
            f"Check them for errors and remove them, or take logs with {option('log')}.",
        )
