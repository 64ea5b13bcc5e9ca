"""The table with the clusters across the top: in short, and with every column."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from clustervet.explain.profiles.phrases import marked_places, telling_levels
from clustervet.explain.profiles.result import ALL_ROWS
from clustervet.features.embedding.markers import is_word
from clustervet.features.values import as_text
from clustervet.presentation import cells
from clustervet.presentation.profiles.shown import Shown, as_amounts, as_shares
from clustervet.render.blocks import Table, TableColumn
from clustervet.types import Floats
from clustervet.wording import counted

# The short table has so many columns, or fewer where many clusters make it go on below.
_COLUMNS, _COLUMNS_OF_MANY, _MANY = 8, 5, 12
_LEVELS = 3
# With more clusters, suggested names would make the page's headings many lines tall.
_MOST_NAMED = 6
# With more clusters, the terminal has no room left for the share explained.
_BESIDE_EXPLAINED = 5
# So many standard deviations get the deepest shade.
_DEEPEST = 2.0
# The short table gives a median that lies this many standard deviations from its mean.
_SKEWED = 0.25


class _Line(NamedTuple):
    """The figures are each cluster's, and then all rows'."""

    title: str
    values: Floats
    texts: list[str]
    shades: Floats | None = None
    explained: float = np.nan


def tables(shown: Shown) -> list[Table]:
    profiles, places = shown.profiles, defaultdict(list)
    for place in profiles.ranked:
        places[profiles.traits[place][0]].append(place)
    leading = _leading(shown, list(places))
    short = [line for name in leading for line in _lines(shown, places[name], brief=True)]
    full: list[_Line] = []
    for count, name in enumerate(places):
        if len(full) * len(shown.places) > shown.room:
            title = f"The first {count:,} of {len(places):,} columns, with medians"
            break
        full += _lines(shown, places[name], brief=False)
    else:
        title = f"All {counted(len(places), 'column')}, with medians"
        title = "All markers and other columns" if profiles.panel else title
    more = ""
    # Words are no columns of the table, and have a list of their own.
    every = {name for name in places if not is_word(name)} | set(leading)
    if len(leading) < len(every):
        more = f" Shown: {len(leading)} of {len(every):,} columns"
        more += "." if shown.on_page else "; the report and the workbook have the rest."
    offer = shown.on_page and len(shown.places) <= _MOST_NAMED
    first = _table(shown, short, named=offer, more=more)
    whole = _table(shown, full, named=offer or not shown.on_page, name="Profiles", folded=title)
    return [first, whole] if full or not shown.on_page else [first]


def _by_markers(shown: Shown) -> bool:
    profiles = shown.profiles
    return bool(profiles.panel & profiles.forming if profiles.formed.any() else profiles.panel)


def _leading(shown: Shown, ranked: list[str]) -> list[str]:
    """The columns that drive the clusters most, or in a wide table each cluster's best markers."""
    profiles, most = shown.profiles, _COLUMNS if len(shown.places) <= _MANY else _COLUMNS_OF_MANY
    marks = [
        [profiles.traits[place][0] for place in marked_places(profiles, row, only_forming=True)]
        for row in shown.places
    ]
    if _by_markers(shown):
        marks = [
            profiles.markers.get(label) or own
            for label, own in zip(shown.labels, marks, strict=True)
        ]
        turns = [name for turn in zip_longest(*marks) for name in turn if name in ranked]
        chosen = list(dict.fromkeys(turns))[: most if len(marks) > _MANY else max(most, len(marks))]
        by_cluster = dict.fromkeys(name for own in marks for name in own if name in chosen)
        return list(by_cluster) or ranked[:most]
    forming = [name for name in ranked if name in profiles.forming]
    # A small cluster's own trait explains little of all the rows.
    firsts = {own[0] for own in marks if own}
    chosen = sorted(forming, key=lambda name: name not in firsts)[:most]
    return [name for name in forming if name in chosen]


def _lines(shown: Shown, places: list[int], *, brief: bool) -> Iterator[_Line]:
    """One column's: its mean and median, or its levels' shares."""
    profiles = shown.profiles
    name, level = profiles.traits[places[0]]
    explained = profiles.explained[name]
    if level is not None and brief:
        places = telling_levels(profiles, places)[:_LEVELS]
    for place in sorted(places):
        values = np.append(profiles.values[:, place], profiles.overall[place])
        shades = (profiles.deviations[:, place] / _DEEPEST).clip(-1, 1)
        if level is not None or is_word(name):
            title = name if level is None else f"{name} = {profiles.traits[place][1]}"
            yield _Line(title, values, as_shares(values), shades, explained)
            explained = np.nan
            continue
        medians = profiles.medians(name)
        yield _Line(
            name if brief else f"{name}, mean", values, as_amounts(values), shades, explained
        )
        if medians is None or np.isnan(medians).all():
            continue
        if not brief or abs(medians[-1] - values[-1]) > _SKEWED * profiles.spread[place]:
            yield _Line(f"{name}, median", medians, as_amounts(medians, values))


def _sizes(shown: Shown) -> list[_Line]:
    profiles = shown.profiles
    rows, shares = np.append(profiles.rows, profiles.rows.sum()), np.append(shown.shares, 1)
    sizes = np.where(np.isnan(shares), np.nan, np.append(profiles.sizes, profiles.sizes.sum()))
    counts = _Line("rows", rows.astype(np.float64), [f"{count:,}" for count in rows.tolist()])
    if profiles.weights is None:
        return [counts, _Line("share of rows", shares, as_shares(shares))]
    return [
        counts._replace(title="rows, unweighted"),
        _Line("weighted size", sizes, as_amounts(sizes)),
        _Line("weighted share", shares, as_shares(shares)),
    ]


def _table(
    shown: Shown,
    traits: list[_Line],
    *,
    named: bool,
    more: str = "",
    name: str = "",
    folded: str = "",
) -> Table:
    profiles, lines = shown.profiles, [*_sizes(shown), *traits]

    def column(heading: str, place: int) -> TableColumn:
        shades = [0.0 if each.shades is None else float(each.shades[place]) for each in lines]
        return TableColumn(
            heading,
            [line.texts[place] for line in lines],
            color=None if place < 0 else shown.hue_of[profiles.labels[place]],
            shades=None if place < 0 else shades,
            values=[float(line.values[place]) for line in lines],
        )

    columns = [TableColumn(shown.noun, [line.title for line in lines], "prose")]
    for place, label in zip(shown.places, shown.labels, strict=True):
        offered = f": {profiles.names[label]}" if named and traits and not shown.named else ""
        columns.append(column(as_text(label) + offered, place))
    columns.append(column(ALL_ROWS, -1))
    caption = shown.rest
    if traits:
        order = (
            f"Each {shown.noun}'s markers come in turn"
            if _by_markers(shown) and not name
            else f"The columns that drive the {shown.noun}s most come first"
        )
        caption += (
            "Means and shares in the table's own units, marked where they lie well above or below "
            f"those of all rows. {order}.{more}"
        )
        if name or shown.on_page or len(shown.places) <= _BESIDE_EXPLAINED:
            columns.append(cells.shares("explained", [line.explained for line in lines]))
            caption += (
                f" Explained: how much of the column's variation the {shown.noun}s account for."
            )
        if any(np.isnan(line.values[shown.places]).any() for line in traits):
            caption += " A blank has too few rows behind it to show."
        if any(line.title.endswith(", median") for line in traits):
            caption += shown.estimated("medians", "Medians are")
    return Table(columns, (caption + shown.weighted).strip(), name=name, folded=folded)
