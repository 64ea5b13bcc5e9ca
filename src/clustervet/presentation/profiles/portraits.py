"""Each cluster by itself: its traits, its name and rule, and its markers."""

import numpy as np

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.explain.profiles.phrases import against_other, marked_places, parting_place
from clustervet.features.embedding.markers import is_word
from clustervet.features.values import as_text
from clustervet.presentation import cells
from clustervet.presentation.profiles.shown import Shown
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import Block, Card, Cards, Fold, Table, TableColumn, Text
from clustervet.wording import counted, figure_text, percent

_HIDDEN = "too few rows to describe"
# The terminal has about this many markers in all, and at least one for each cluster.
_MARKER_LINES = 18
_FIGURES_OF_MARKER = 5


def cards(shown: Shown, scene: Scene) -> Cards:
    profiles, found = shown.profiles, []
    for place, label in zip(shown.places, shown.labels, strict=True):
        rows, central = int(profiles.rows[place]), profiles.central.get(label)
        typical = ", ".join(scene.name_rows(central)) if central else ""
        size = counted(rows, "row")
        if not np.isnan(share := shown.shares[place]):
            size += f", {percent(share)}{'' if profiles.weights is None else ' weighted'}"
        found.append(
            Card(as_text(label), shown.hue_of[label], size, _traits(shown, place), typical)
        )
    return Cards(found, shown.noun)


def _traits(shown: Shown, place: int) -> list[tuple[str, str]]:
    """With two clusters, what sets one apart from all rows also parts it from the other."""
    profiles = shown.profiles
    if not profiles.traits:
        return []
    unmarked = profiles.unmarked if profiles.rows[place] >= FEWEST_IN_CELL else _HIDDEN
    traits = profiles.marked[profiles.labels[place]] or [(unmarked, "")]
    other = profiles.nearest[place]
    parting = against_other(profiles, place, other)
    if parting is None or parting in traits or len(profiles.labels) == 2:
        return traits
    # A trait that has just been named only gains the nearest cluster's figure.
    named, trait = marked_places(profiles, place), parting_place(profiles, place, other)
    if trait is None or trait not in named:
        return [*traits, parting]
    them = f"{shown.noun} {as_text(profiles.labels[other])}"
    theirs = f"; {parting.figures.split(' vs ')[1]} in {them}"
    return [
        (w, of + theirs if at == named.index(trait) else of) for at, (w, of) in enumerate(traits)
    ]


def rules(shown: Shown) -> list[Block]:
    profiles = shown.profiles
    if not profiles.traits:
        return []
    found, columns = profiles.rules.iloc[shown.places], [shown.clusters(shown.labels)]
    if not shown.named:
        names = [profiles.names[label] for label in shown.labels]
        columns.append(TableColumn("suggested name", names, "prose"))
    # The cards do not reach a workbook.
    words = [
        ", ".join(f"{trait} ({of})" if of else trait for trait, of in _traits(shown, place))
        for place in shown.places
    ]
    described = TableColumn("what sets it apart", words, "prose")
    sheet: list[Block] = (
        [Table([*columns, described], folded="In words", name="Rules")] if not shown.on_page else []
    )
    if not found["rule"].any():
        return sheet if shown.named else [Text(heading="Names"), Table(columns), *sheet]
    figures = [
        TableColumn("rule", [rule or "none found" for rule in found["rule"]], "prose"),
        cells.shares("precision", found["precision"]),
        cells.shares("coverage", found["coverage"]),
    ]
    caption = (
        f"Precision: of the rows that fit the rule, the share in this {shown.noun}. Coverage: of "
        "its rows, the share that fit the rule. A row may fit several rules, or none."
        + shown.estimated("rules", "Both are estimated")
        + shown.weighted
    )
    heading = "A rule for each" if shown.named else "A name and a rule for each"
    return [Text(heading=heading), Table([*columns, *figures], caption, name="Rules"), *sheet]


def markers(shown: Shown) -> list[Block]:
    every = shown.profiles.marker_table
    every = every[every["cluster"].isin(shown.labels)]
    if every.empty:
        return []
    ranks, k = every.groupby("cluster", sort=False).cumcount(), len(shown.places)
    words = all(map(is_word, every["marker"]))
    title = "Distinctive words" if words else "Markers"
    caption = (
        "The share of the cluster's rows, and of all other rows, whose text has the word. Fold "
        "change is the ratio of the two."
        if words
        else "Fold change is the cluster's mean amount over that of all other rows, with any log "
        "of gene expression undone. Non-zero is the share of rows with a value other than 0."
    )
    caption += shown.estimated("words", "Words are counted") + shown.weighted

    def table(each: float, name: str = "", folded: str = "") -> Table:
        some = every[ranks < max(each, 1)]
        folds = some["fold_change"].tolist()
        means = [
            cells.amounts("mean", some["mean"], 3),
            cells.amounts("elsewhere", some["mean_elsewhere"], 3),
        ]
        columns = [
            shown.clusters(some["cluster"]),
            cells.names("word" if words else "marker", some["marker"]),
            *([] if words else means),
            TableColumn(
                "fold change",
                list(map(times, folds)),
                values=[f if np.isfinite(f) else None for f in folds],
            ),
            cells.shares("in cluster" if words else "non-zero", some["nonzero"]),
            cells.shares("elsewhere", some["nonzero_elsewhere"]),
        ]
        return Table(columns, caption, name=name, folded=folded)

    if shown.on_page:
        gist = counted(len(every), "word" if words else "marker")
        return [Fold(title, [table(shown.room // (k * _FIGURES_OF_MARKER))], gist)]
    whole = table(np.inf, "Markers", "All of them")
    return [Text(heading=title), table(min(_MARKER_LINES // k, 5)), whole]


def times(ratio: float) -> str:
    """
    >>> times(1.234), times(45.6), times(np.inf), times(np.nan)
    ('1.23×', '46×', 'only here', '')
    """
    if not np.isfinite(ratio):
        return "" if np.isnan(ratio) else "only here"
    return f"{figure_text(ratio, 2 if ratio < 10 else 0)}×"
