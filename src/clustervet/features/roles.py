"""Which columns form the clusters, which only describe them, and which are skipped."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass

from clustervet.errors import InputError
from clustervet.features.kinds import Kind
from clustervet.features.names import is_class_name, series_of, stem_of
from clustervet.features.recipe import Column
from clustervet.features.scaling import VERY_WIDE, WIDE
from clustervet.features.survey import MOST_TEXTS, Survey
from clustervet.wording import counted, listed, option

CATEGORIES = ("auto", "use", "describe")


@dataclass(frozen=True)
class Roles:
    used: list[Column]
    described: list[Column]
    skipped: dict[Hashable, str]
    notes: list[str]


def assign_roles(
    kinds: Mapping[Hashable, Kind],
    surveys: Mapping[Hashable, Survey],
    *,
    chosen: bool,
    categorical: Collection[Hashable],
    categories: str,
) -> Roles:
    """With `chosen`, the user has named these columns, so each is used if it can be."""
    fit, skipped = [], {}
    for name, kind in kinds.items():
        asked = chosen or name in categorical
        if kind.usable and (asked or kind.objection is None):
            fit.append(Column(name, kind.name, kind.levels))
        elif asked and kind.name not in ("constant", "empty"):
            raise InputError(
                f"Column {str(name)!r} cannot be a feature: {kind.objection}. Features are "
                f"numbers, or categories of up to {MOST_TEXTS:,} levels. Convert or ignore it."
            )
        else:
            skipped[name] = str(kind.objection)
    fit = _with_all_ratings(_with_whole_series(fit), surveys)
    discrete = [column for column in fit if column.kind != "measurement"]
    measured = [column for column in fit if column.kind == "measurement"]
    if not discrete:
        return Roles(fit, [], skipped, [])
    names = listed(column.name for column in discrete)
    outnumbered = categories == "auto" and not chosen and len(measured) > _count(discrete, surveys)
    if categories == "describe" or outnumbered:
        note = f"Categories only describe the clusters: {names}."
        if outnumbered:
            note += (
                f" Beside {counted(len(measured), 'measurement')} they would split the rows by "
                f"category alone; {option('categories', 'use')} makes them take part."
            )
        skipped |= {c.name: "a category: only describes the clusters" for c in discrete}
        return Roles(measured, discrete, skipped, [note])
    note = f"Categories take part in the clustering: {names}."
    if measured:
        note += f" {option('categories', 'describe')} leaves them out."
    return Roles(fit, [], skipped, [note])


def _count(discrete: list[Column], surveys: Mapping[Hashable, Survey]) -> int:
    """How many categories these are: the dummies city_Oslo, city_Rome, … make one."""
    dummies = defaultdict(list)
    for column in discrete:
        found, stem = surveys[column.name], stem_of(column.name)
        if stem and set(found.levels) in ({"0", "1"}, {"False", "True"}):
            dummies[stem].append(found.levels[max(found.levels)] / found.present)
    # Answers to a question that allows several add up to more than all the rows.
    exclusive = [shares for shares in dummies.values() if sum(shares) < 1 + 1e-9]
    return len(discrete) - sum(len(shares) - 1 for shares in exclusive)


def _with_all_ratings(columns: list[Column], surveys: Mapping[Hashable, Survey]) -> list[Column]:
    """Among ratings from 0 to 10, one whose answers happen to be few is a rating like the rest."""

    def is_rating(column: Column) -> bool:
        found = surveys[column.name]
        in_range = found.moments.low >= 0 and found.moments.high <= 10
        return in_range and found.whole and not column.levels and len(found.levels) > 3

    measured = [column for column in columns if column.kind == "measurement"]
    if 2 * sum(map(is_rating, measured)) <= len(measured):
        return columns
    # A code that stays low, such as a class from 1 to 5, is not on that scale.
    return [
        Column(column.name, "measurement")
        if is_rating(column)
        and surveys[column.name].moments.high > 5
        and not is_class_name(column.name)
        else column
        for column in columns
    ]


def _with_whole_series(columns: list[Column]) -> list[Column]:
    """Among many pixels, genes or counts, one that takes few values is a measurement too."""
    series = [None if column.levels else series_of(column.name) for column in columns]
    longest = max(Counter(filter(None, series)).values(), default=0)
    # Genes and words have names of their own: only their number shows them to be a series.
    if len(columns) >= VERY_WIDE and 2 * longest < len(columns):
        series = [None if c.levels or is_class_name(c.name) else "any" for c in columns]
    # V1, V2, … say that the file has no header, and its first or last column is often the class.
    elif set(series) - {None} == {"v"}:
        series[0] = series[-1] = None
    members = Counter(series)
    measured = Counter(s for s, c in zip(series, columns, strict=True) if c.kind == "measurement")
    return [
        Column(column.name, "measurement")
        if stem is not None and measured[stem] >= WIDE and 2 * measured[stem] > members[stem]
        else column
        for stem, column in zip(series, columns, strict=True)
    ]
