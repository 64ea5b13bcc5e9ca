"""The sentences that tell what was done to a table."""

from collections.abc import Hashable, Iterator, Mapping

from clustervet.features.recipe import Column
from clustervet.features.survey import Survey
from clustervet.wording import counted, listed, option

_SCALINGS = {
    "standard": "Numbers are standardised to mean 0 and standard deviation 1",
    "minmax": "Numbers are scaled to run from 0 to 1",
    "robust": "Numbers are centred on their median and divided by their interquartile range",
    "none": "Numbers are left unscaled",
}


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
        yield f"In {str(name)!r}, read {listed(changed, 3)}; {apart} keeps cases apart."


def on_features(columns: list[Column], scale: str, why: str, rare: list[Hashable]) -> Iterator[str]:
    if any(column.kind == "category" for column in columns):
        yield "Named categories are one-hot coded, so that a mismatch counts √2."
    if ordered := [column.name for column in columns if column.kind == "ordinal"]:
        drop = option("categorical")
        yield f"Codes and ratings keep their order: {listed(ordered)}. {drop} drops it."
    if logged := [column for column in columns if column.log_offset is not None]:
        names = (f"{c.name} + {c.log_offset:g}" if c.log_offset else c.name for c in logged)
        yield f"Logs are taken of {listed(names)}."
    if any(column.kind != "category" for column in columns):
        yield f"{_SCALINGS[scale]}{why}."
    if rare:
        yield f"To keep a rare level from becoming a cluster, less weight goes to {listed(rare)}."


def on_gaps(filled: Mapping[str, int], left_out: int, missing: str) -> Iterator[str]:
    if filled:
        where = listed(f"{name} ({count:,})" for name, count in filled.items())
        cells = counted(sum(filled.values()), "missing cell")
        if missing == "keep":
            yield f"Gower's distance skips {cells} pair by pair: {where}."
        else:
            yield f"Filled {cells} with the column's median or commonest level: {where}."
    if left_out:
        cause = "a missing cell" if missing == "drop" else "most features missing"
        yield f"Left out {counted(left_out, 'row')} with {cause}, unlabelled in the output."


def on_unlabelled(rows: int) -> Iterator[str]:
    if rows:
        yield f"Left out {counted(rows, 'row')} with no label."
