"""The known classes and the columns that only describe: rates, means and tests by cluster."""

import numpy as np
import pandas as pd

from clustervet.explain.profiles.phrases import telling_of_two
from clustervet.presentation.profiles.portraits import times
from clustervet.presentation.profiles.shown import Shown, as_amounts, as_shares
from clustervet.render.blocks import Block, Fold, Table, TableColumn, Text
from clustervet.wording import counted, listed

_ALARM, _SMALLEST = 0.05, 0.001
_LINES, _FIGURES_OF_LINE = 16, 6


def blocks(shown: Shown) -> list[Block]:
    every = shown.profiles.described
    every = every[every["cluster"].isin(shown.labels)].reset_index(drop=True)
    if every.empty:
        return []
    every, title = every[~_mirrors(every)], f"Columns that did not form the {shown.noun}s"
    found = counted(int((every["p_value"] < _ALARM).sum()), "clear difference")
    if shown.on_page:
        table = _table(shown, every, shown.room / _FIGURES_OF_LINE)
        return [Fold(title, [table], f"{listed(every['column'].unique(), 3)}: {found}")]
    whole = _table(shown, every, np.inf, "Described", "All of them")
    return [Text(heading=title), _table(shown, every, _LINES), whole]


def _mirrors(frame: pd.DataFrame) -> pd.Series:
    """The lines of a level that only mirrors the other of two."""
    mirrors = pd.Series(False, frame.index)
    for _, own in frame.dropna(subset="level").groupby("column", sort=False):
        shares = own.groupby("level", sort=False)["overall"].first()
        if len(shares) == 2 and np.isclose(shares.sum(), 1):
            told = shares.index[telling_of_two(shares.index, shares.to_numpy())]
            mirrors[own.index] = own["level"] != told
    return mirrors


def _clearest(every: pd.DataFrame, most: int) -> pd.DataFrame:
    """Whole columns: the first, then the clearest. Of many levels, those a cluster is rich in."""
    columns = every.groupby("column", sort=False)
    rich = (every["lift"] > 1) & (every["p_value"] < _ALARM)
    wanted = rich | (columns["level"].transform("nunique") < 2)
    # The first holds the known classes, if there are any.
    strength = columns["p_value"].transform("min").where(columns.ngroup() > 0, -1)
    keys = every["p_value"], columns.ngroup(), strength, ~wanted
    order = np.lexsort(keys)[: min(most, wanted.sum() or most)]
    last = every["column"].iloc[order[-1]]
    chosen = every.iloc[np.sort(order)]
    cut = (chosen["column"] == last).sum() < (wanted & (every["column"] == last)).sum()
    return chosen[chosen["column"] != last] if cut and chosen["column"].nunique() > 1 else chosen


def _table(
    shown: Shown, every: pd.DataFrame, most: float, name: str = "", folded: str = ""
) -> Table:
    some, left_out = every, ""
    if len(every) > most:
        some = _clearest(every, int(most))
        left_out = f"Shown: {len(some):,} of {len(every):,} comparisons. "
    figures = ["value", "low", "high", "overall"]
    texts = np.empty((len(some), len(figures)), object)
    titles = [
        c if v is None else f"{c} = {v}" for c, v in zip(some["column"], some["level"], strict=True)
    ]
    for own in some.groupby(np.array(titles), sort=False).indices.values():
        values = some[figures].to_numpy(np.float64)[own]
        is_rate, flat = some["level"].iloc[own[0]] is not None, values.ravel()
        written = as_shares(flat) if is_rate else as_amounts(flat, values[:, [0, 3]])
        texts[own] = np.reshape(written, values.shape)
    clear = (some["p_value"] < _ALARM) * np.sign(some["value"] - some["overall"]) / 2
    # In a short table a title stands once, above its clusters.
    again = [
        not name and title == before for title, before in zip(titles, ["", *titles], strict=False)
    ]
    spans = [f"{low} to {high}" if low else "" for _, low, high, _ in texts]
    columns = [
        TableColumn(
            "column", ["" if same else t for t, same in zip(titles, again, strict=True)], "prose"
        ),
        shown.clusters(some["cluster"]),
        TableColumn(
            "value", list(texts[:, 0]), shades=clear.tolist(), values=some["value"].tolist()
        ),
        TableColumn("95% interval", spans),
        TableColumn("all rows", list(texts[:, 3]), values=some["overall"].tolist()),
        TableColumn("lift", list(map(times, some["lift"])), values=some["lift"].tolist()),
        TableColumn("p", list(map(_p_text, some["p_value"])), values=some["p_value"].tolist()),
    ]
    columns = [column for column in columns if any(column.cells)]
    return Table(columns, left_out + _caption(shown), name=name, folded=folded)


def _p_text(p: float) -> str:
    return "" if np.isnan(p) else f"<{_SMALLEST}" if p < _SMALLEST else f"{p:.3f}"


def _caption(shown: Shown) -> str:
    caption = (
        f"Lift is the {shown.noun}'s rate or mean over that of all rows. "
        f"A p under {_ALARM}, marked, says that it differs from all other rows by more "
        "than chance, allowing for the number of tests (Holm)."
    )
    if untested := shown.profiles.untested:
        reasons = listed((f"{name}, which {reason}" for name, reason in untested.items()), 3)
        caption += f" A test could be circular for {reasons}."
    if shown.weighted:
        caption += f"{shown.weighted} Intervals and tests allow for the unequal weights."
    return caption
