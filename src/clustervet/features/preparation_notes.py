"""The sentences that tell what was done to a table."""

from collections.abc import Hashable, Iterator, Mapping

from clustervet.features.far_cells import Measured
from clustervet.features.kinds import Kind
from clustervet.features.moments import Moments
from clustervet.features.recipe import Column
from clustervet.features.scaling import has_rare_level
from clustervet.features.survey import Survey
from clustervet.features.values import Reading
from clustervet.wording import counted, listed, option

_SCALINGS = {
    "standard": "Numbers are standardised to mean 0 and standard deviation 1",
    "sample": "Numbers are standardised with the sample standard deviation (divisor n − 1)",
    "minmax": "Numbers are scaled to run from 0 to 1",
    "robust": "Numbers are centred on their median and divided by their interquartile range",
    "none": "Numbers are left unscaled",
}
_CENSORED = {
    "half": "half of it if below, and the limit itself if above",
    "limit": "that limit",
    "missing": "missing",
}


def on_file(attrs: Mapping[Hashable, object], unread: list[Hashable]) -> list[str]:
    """What reading the file noted, but not of the `unread` columns, whose cells it may quote."""
    notes, about = attrs.get("notes"), tuple(f"Column {str(name)!r}" for name in unread)
    if not isinstance(notes, list):
        return []
    return [
        note for note in notes if isinstance(note, str) and not any(map(note.__contains__, about))
    ]


def on_cells(columns: list[Column], surveys: Mapping[Hashable, Survey]) -> Iterator[str]:
    """Stray words among numbers, and spellings that were taken as one."""
    for column in columns:
        found = surveys[column.name]
        if column.levels:
            yield from on_spellings(column.name, found.spellings)
        elif found.strays:
            strays = found.present - found.moments.count
            shown = ", ".join(f"{text!r:.40} in row {row + 1}" for row, text in found.strays)
            yield (
                f"Column {str(column.name)!r} holds numbers, so {counted(strays, 'other cell')} "
                f"read as missing: {shown}{', …' if strays > len(found.strays) else '.'}"
            )


def on_spellings(name: Hashable, spellings: Mapping[str, str]) -> Iterator[str]:
    if len(set(spellings.values())) < len(spellings):
        changed = (f"{text!r} as {usual!r}" for text, usual in spellings.items() if text != usual)
        apart = option("match_case", True)
        yield (
            f"In {str(name)!r}, read {listed(changed, 3)}. To keep capitals and small letters "
            f"apart, use {apart}."
        )


def on_readings(
    surveys: Mapping[Hashable, Survey],
    readings: Mapping[Hashable, Reading],
    kinds: Mapping[Hashable, Kind],
) -> Iterator[str]:
    """Codes and limits, also in columns that they leave too empty to use."""
    read = [
        name
        for name in readings
        if not (kinds[name].objection or "").startswith(("identifier", "dates"))
    ]
    if coded := [name for name in read if surveys[name].coded and not readings[name].bounded]:
        where = listed(
            f"{listed(map(_code, readings[name].codes))} in {str(name)!r} "
            f"({counted(surveys[name].coded, 'cell')})"
            for name in coded
        )
        keep = option("missing_codes", "none")
        yield f"Read as codes for a missing cell: {where}. {keep} keeps them as numbers."
    if slipped := [name for name in read if readings[name].bounded]:
        where = listed(
            f"{_shut_out(readings[name])} in {str(name)!r} ({counted(surveys[name].coded, 'cell')})"
            for name in slipped
        )
        yield (
            f"Read as missing, since they look like another unit or a slipped decimal point: "
            f"{where}. {option('missing_codes', 'none')} keeps them as numbers."
        )
    limited = [name for name in read if surveys[name].censored]
    for way in dict.fromkeys(readings[name].censored for name in limited):
        where = listed(
            f"{surveys[name].censored:,} in {str(name)!r}, "
            f"such as {surveys[name].first_censored!r:.40}"
            for name in limited
            if readings[name].censored == way
        )
        how = _CENSORED[way]
        yield f"Cells beyond a limit are read as {how}: {where}. {option('censored')} changes that."


def _shut_out(reading: Reading) -> str:
    limits = {"under": reading.floor, "over": reading.ceiling}
    beyond = [f"values {side} {_code(limit)}" for side, limit in limits.items() if limit]
    return listed([*beyond, *(f"the code {_code(code)}" for code in reading.codes)])


def _code(code: float) -> str:
    """Single precision adds digits to 999.9."""
    return f"{code:.7g}" if code % 1 else f"{code:.0f}"


def on_angles(columns: list[Column]) -> Iterator[str]:
    for column in columns:
        if column.period:
            end = column.origin + column.period
            yield (
                f"Column {str(column.name)!r} wraps around: {end:.3g} lies next to "
                f"{column.origin:.3g}. Its circle is opened at {column.cut:.3g}, "
                "where the fewest rows are."
            )


def on_features(
    measured: list[Measured], raw: list[Moments], scale: str, why: str, auto: bool
) -> Iterator[str]:
    columns = [each.column for each in measured]
    unmeasured = auto and all(column.kind == "category" or column.is_flag for column in columns)
    if any(column.kind == "category" for column in columns):
        yield "Any two values of a category count as equally different (one-hot coding)."
    if flags := [column.name for column in columns if column.is_flag and column.levels]:
        yield f"Columns with two values are read as 0 and 1: {listed(flags)}."
    if ordered := [c.name for c in columns if c.kind == "ordinal" and not c.is_flag]:
        yield (
            f"These codes or ratings are read as running from low to high: {listed(ordered)}. "
            f"If one has no such order, name it in {option('categorical')}."
        )
    if logged := [column for column in columns if column.log_offset is not None]:
        names = (f"{c.name} + {c.log_offset:g}" if c.log_offset else c.name for c in logged)
        yield f"Put on a log scale, so that the largest values do not dominate: {listed(names)}."
    pairs = zip(columns, raw, strict=True)
    if signed := [c.name for c, found in pairs if c.log_offset is not None and found.low < 0]:
        yield f"Negative amounts have no log, so count as the smallest amount in {listed(signed)}."
    if not unmeasured and any(column.kind != "category" for column in columns):
        yield f"{_SCALINGS[scale]}{why}."
    if far := [each.column.name for each in measured if each.body.count < each.whole.count]:
        yield (
            f"A few extreme values of {listed(far)} were ignored in working out the scale, but "
            "are still in the data."
        )
    rare = [each.column.name for each in measured if has_rare_level(each.column, each.body)]
    if rare and auto and not unmeasured and scale == "standard":
        yield f"So that a rare value does not become a cluster, less weight goes to {listed(rare)}."


def on_gaps(filled: Mapping[str, int], left_out: int, missing: str) -> Iterator[str]:
    if filled:
        where = listed(f"{name} ({count:,})" for name, count in filled.items())
        cells = counted(sum(filled.values()), "missing cell")
        if missing == "keep":
            yield f"Gower's distance skips {cells} pair by pair: {where}."
        elif missing == "median":
            yield f"Filled {cells} with the column's median or commonest value: {where}."
        else:
            yield f"Filled {cells} with estimates from the row's other values: {where}."
    if left_out:
        cause = "a missing cell" if missing == "drop" else "most values missing"
        yield f"Left out {counted(left_out, 'row')} with {cause}, unlabelled in the output."


def on_unlabelled(rows: int) -> Iterator[str]:
    if rows:
        yield f"Left out {counted(rows, 'row')} with no label."
