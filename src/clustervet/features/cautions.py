"""What in the prepared features may mislead: a class among them, a ruling column, wild rows."""

from collections.abc import Container, Hashable, Iterable, Iterator, Mapping

from clustervet.features.far_cells import Measured, without_far_cells
from clustervet.features.logs import in_logs
from clustervet.features.moments import Moments
from clustervet.features.names import is_amount_name, is_class_name
from clustervet.features.recipe import Column
from clustervet.features.sample import Rows
from clustervet.features.survey import Survey
from clustervet.finding import Finding
from clustervet.wording import listed, option

_MISSING_CODES = {99, 999, 9999, 99999, -9, -99, -999, -9999}
# A remedy that names more columns than this is not worth typing.
_MOST_NAMED = 10
_CURES = {"log": "take logs", "missing_codes": "read those cells as missing"}


def class_among_features(
    used: list[Column], surveys: Mapping[Hashable, Survey], names: list[Hashable]
) -> Iterator[Finding]:
    """Of `names`, the columns looked at, the class is one named so, or else the last."""
    suspects = [name for name in names if is_class_name(name) and _few_levels(surveys[name])]
    # The last answer of a questionnaire is like the one before it, and no class.
    if not suspects and len(used) > 1 and not _one_question_type(used[-3:], surveys):
        suspects = [name for name in names[-1:] if not _counts_something(name, surveys[name])]
    for column in used if len(used) > 1 else []:
        if column.name in suspects and _few_levels(surveys[column.name]):
            name, last = str(column.name), "last " if column.name == names[-1] else ""
            yield Finding(
                "class_as_feature",
                f"The {last}column {name!r} looks like a class or an outcome, yet helped to "
                "form the clusters.",
                f"If it is one, name it with {option('truth', name)}, or leave it out with "
                f"{option('ignore', name)}.",
                {"truth": name},
            )


def _few_levels(found: Survey) -> bool:
    return found.whole and 1 < len(found.levels) <= min(20, found.present / 3)


def _counts_something(name: Hashable, found: Survey) -> bool:
    """Many classes are numbered from 0 or 1, with none left out."""
    low, span = found.moments.low, found.moments.high - found.moments.low + 1
    many = found.storage == "number" and len(found.levels) > 3
    return is_amount_name(name) or (many and (len(found.levels) < span or low not in (0, 1)))


def _one_question_type(columns: list[Column], surveys: Mapping[Hashable, Survey]) -> bool:
    *before, last = (set(surveys[column.name].levels) for column in columns)
    return all(2 * len(last & levels) > len(last | levels) for levels in before)


def many_filled(
    filled: Mapping[str, int], rows: int, columns: int, ignored: list[Hashable]
) -> Iterator[Finding]:
    if thin := [name for name, count in filled.items() if 4 * count > rows]:
        shares = listed(f"{name!r} ({filled[name] / rows:.0%})" for name in thin)
        message = f"Many values had to be estimated, so add nothing of their own: {shares}."
        if len(thin) < min(columns - 1, _MOST_NAMED):
            names = [*map(str, ignored), *thin]
            remedy = f"Leave such columns out with {option('ignore', names)}."
            yield Finding("many_filled", message, remedy, {"ignore": names})
        else:
            remedy = (
                f"Compare with {option('metric', 'gower')}, which skips gaps and scales by itself."
            )
            yield Finding("many_filled", message, remedy, {"metric": "gower", "scale": "auto"})


def on_features(
    rows: Rows,
    measured: list[Measured],
    surveys: Mapping[Hashable, Survey],
    scale: str,
    *,
    alike: bool,
    coded: bool,
    logged: list[Hashable],
) -> Iterator[Finding]:
    """Among columns that are `alike` in scale, a wide spread is the data's own shape.

    A table may be `coded` unless the user has said which numbers mean "missing". Logs were asked
    for of the `logged` columns.
    """
    columns = [each.column for each in measured]
    variances = [_variance(c, whole, surveys[c.name]) for c, whole, _ in measured]
    if not alike and scale not in ("standard", "sample"):
        yield from _ruling_column(columns, variances)
    kept = {
        c.name: code for c in columns if coded and (code := _missing_code(surveys[c.name].moments))
    }
    if kept:
        codes = _with_codes(columns, kept.values())
        where = listed(f"{code:g} in {str(name)!r}" for name, code in kept.items())
        yield Finding(
            "missing_code",
            f"What may be a code for a missing value was used as a number, and outweighs the "
            f"other values: {where}.",
            f"If it is one, say so with {option('missing_codes', codes)}.",
            {"missing_codes": codes},
        )
    yield from _extreme_rows(rows, measured, variances, kept, logged)


def _with_codes(columns: list[Column], values: Iterable[float]) -> list[float]:
    """These values, and the codes that are read as missing already."""
    codes = sorted({*values, *(code for column in columns for code in column.reading.codes)})
    return [int(code) if code == int(code) else code for code in codes]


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
            f"The column {str(columns[place].name)!r} outweighs all the others: it holds "
            f"{min(share, 0.99):.0%} of the variance{' or more' if share > 0.99 else ''}.",
            f"{option('scale', 'standard')} gives every column an equal say.",
            {"scale": "standard"},
        )


def _extreme_rows(
    rows: Rows,
    measured: list[Measured],
    variances: list[float],
    told: Container[Hashable],
    logged: list[Hashable],
) -> Iterator[Finding]:
    total = sum(variances)
    wild = [
        each
        for each, variance in zip(measured, variances, strict=True)
        if each.column.kind == "measurement"
        and each.column.name not in told
        and _held_by_few(each.whole)
        and variance >= total / len(variances) / 2
        # Among hundreds of sparse columns, each is held by a few rows and none decides much.
        and (variance >= total / 50 or each.whole.reach**2 > 0.9 * each.whole.count)
    ]
    if wild:
        wild.sort(key=lambda each: -each.whole.reach)
        names = listed(repr(str(each.column.name)) for each in wild)
        cure = _cure(rows, wild, measured, logged)
        ways = [f", or {_CURES[key]} with {option(key, value)}" for key, value in cure.items()]
        yield Finding(
            "extreme_rows",
            f"A few extreme rows outweigh the rest in {names}: the furthest lies "
            f"{wild[0].whole.reach:.0f} standard deviations from the mean.",
            f"Check them for errors, and correct or remove them{''.join(ways)}.",
            cure or None,
        )


def _held_by_few(found: Moments) -> bool:
    """count / kurtosis is about the number of rows that hold a column's variance."""
    return found.kurtosis > 15 and found.count / found.kurtosis <= max(5, found.count / 100)


def _cure(
    rows: Rows, wild: list[Measured], measured: list[Measured], logged: list[Hashable]
) -> dict[str, object]:
    """A setting that is known to tame these columns, if there is one."""
    columns = [each.column for each in wild]
    if len(wild) > _MOST_NAMED or any(c.log_offset is not None or c.period for c in columns):
        return {}
    amounts = [each._replace(body=each.whole) for each in wild if each.whole.low >= 0]
    if len(amounts) == len(wild) and not any(_held_by_few(e.whole) for e in in_logs(rows, amounts)):
        return {"log": [*map(str, logged), *(str(column.name) for column in columns)]}
    # The far cells can be named if they are the ends of their columns, and in no other's range.
    bodies = without_far_cells(rows, columns, [each.whole for each in wild])
    far: list[float] = []
    for each, body in zip(wild, bodies, strict=True):
        ends = {each.whole.low, each.whole.high} - {body.low, body.high}
        if not ends or len(ends) < each.whole.count - body.count:
            return {}
        far += ends
    others = [each.whole for each in measured if each not in wild]
    if any(other.low <= value <= other.high for value in far for other in others + bodies):
        return {}
    return {"missing_codes": _with_codes([each.column for each in measured], far)}
