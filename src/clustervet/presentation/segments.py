"""Which clustering: every combination of k and method that was asked for, or a few other k."""

from collections.abc import Hashable
from math import isnan

import pandas as pd

from clustervet.explain.evidence import Evidence
from clustervet.marks import STABLE_JACCARD
from clustervet.measures.compare import Comparison
from clustervet.presentation import cells
from clustervet.render.blocks import Block, Bullets, Section, Table, TableColumn, Text
from clustervet.selection.segments import RESAMPLED_ROWS, SMALLEST_SHARE, STABLE_CUT
from clustervet.wording import listed, option

# By column of the table: its heading, its decimals, and what it means.
_COLUMNS = {
    "silhouette": ("silhouette", 3, ""),
    "stability": (
        "stability",
        2,
        "Stability: how much of the weakest cluster is found again in other samples of the rows; "
        f"good from {STABLE_JACCARD}.",
    ),
    "smallest": ("smallest", 0, "Smallest: the smallest cluster's share of the rows."),
    "coverage": ("placed", 0, "Placed: the share of rows not called noise."),
    "supported_borders": (
        "real borders",
        0,
        "Real borders: of the k − 1 that part k clusters, those where the rows thin out.",
    ),
    "match_with_groups": ("match groups", 2, "the groups found in the data"),
    "other_methods": ("match others", 2, "the other methods at the same k"),
    "adjusted_rand": ("match classes", 2, "the known classes, which have no say in the choice"),
    "bic": ("BIC", 0, "BIC compares the mixtures with one another; lower is better."),
}
_MATCHES = ("match_with_groups", "other_methods", "adjusted_rand")


def recommendation(comparison: Comparison) -> Section:
    table = comparison.table
    # Runs of rising k are easier to read than an order of merit.
    order = {name: place for place, name in enumerate(comparison.labelings)}
    table = table.sort_index(key=lambda names: names.map(order))
    if (table["coverage"] == 1).all():
        table = table.drop(columns="coverage")
    columns, caption = _figures(table)
    lead = [cells.names("method", table["method"]), cells.names("k", table["k"])]
    best = table.index.tolist().index(comparison.best)
    blocks: list[Block] = [
        Text(f"Recommended: {comparison.best}. {comparison.reason}"),
        Table(
            [*lead, cells.counts("rank", table["rank"]), *columns],
            caption,
            marked_row=best,
            name="Comparison",
        ),
    ]
    by_reason: dict[str, list[Hashable]] = {}
    for name, why in comparison.not_run.items():
        by_reason.setdefault(why, []).append(f"({name})" if "," in name else name)
    if by_reason:
        blocks.append(Bullets([f"Left out {listed(n)}. {why}" for why, n in by_reason.items()]))
    return Section("Which clustering?", blocks, main=True)


def _figures(table: pd.DataFrame) -> tuple[list[TableColumn], str]:
    """The columns that the table has, and what they mean."""
    present = {name: about for name, about in _COLUMNS.items() if name in table}
    columns = []
    for name, (heading, digits, _) in present.items():
        if name == "supported_borders":
            pairs = zip(table[name], table["k"], strict=True)
            texts = ["" if isnan(count) else f"{count:.0f} of {k - 1}" for count, k in pairs]
            columns.append(TableColumn(heading, texts))
        elif name in ("smallest", "coverage"):
            # A segment of 4.6% is too small, and must not read as 5%.
            texts = [f"{share:.1%}" for share in table[name]]
            columns.append(TableColumn(heading, texts, values=table[name].tolist()))
        else:
            columns.append(cells.scores(heading, table[name], digits))
    said = [about[2] for name, about in present.items() if name not in _MATCHES]
    matches = [f"with {about[2]}" for n, about in present.items() if n in _MATCHES]
    if matches:
        said.append(f"A match is adjusted Rand, where 1 is exact: {'; '.join(matches)}.")
    return columns, " ".join(filter(None, said))


def section(evidence: Evidence) -> Section:
    """The short form: what is known already, or is quick to measure."""
    title = "How many segments?" if evidence.is_segmentation else "Other numbers of clusters"
    others = evidence.other_ks
    if others is None or evidence.choice is None or len(others.table) < 2:
        return Section(title, [])
    table, choice = others.table, evidence.choice
    notes = dict.fromkeys(choice.alternatives, "also credible") | {choice.k: "the groups found"}
    said = ["The silhouette favours few, round clusters, so the highest need not be the answer."]
    stability: list[TableColumn] = []
    cuts = choice.evidence.dropna(subset="smallest") if choice.k == 1 else table[:0]
    if evidence.is_segmentation and evidence.method == "choose_k" and len(cuts) > 1:
        table = table.reindex(cuts.index).assign(smallest=cuts["smallest"])
        notes, said = _readings(cuts), _why_these_segments(cuts)
        stability = [cells.scores("stability", cuts["stability"], 2)]
    columns, caption = _figures(table)
    if others.rows < evidence.data.rows_used:
        caption += f" The other k are measured on a sample of {others.rows:,} rows."
    columns = [
        cells.counts("k", table.index),
        *stability,
        *columns,
        TableColumn("", [notes.get(k, "") for k in table.index], "prose"),
    ]
    more = f"For a full comparison, give several k, as in {_several()}."
    marked = table.index.tolist().index(evidence.k) if evidence.k in table.index else None
    shown = Table(columns, " ".join([*said, caption, more]), marked_row=marked, name="Comparison")
    gist = f"k from {table.index[0]} to {table.index[-1]}"
    return Section(title, [shown], gist=gist)


def _several() -> str:
    return "-k 3-7" if option("k") == "-k" else option("k", range(3, 8))


def _readings(cuts: pd.DataFrame) -> dict[int, str]:
    return {
        k: "a segment is too small"
        if smallest < SMALLEST_SHARE
        else ("stable" if stability >= STABLE_CUT else "unstable")
        for k, smallest, stability in zip(
            cuts.index, cuts["smallest"], cuts["stability"], strict=True
        )
    }


def _why_these_segments(cuts: pd.DataFrame) -> list[str]:
    sized = f"with at least {SMALLEST_SHARE:.0%} of the rows in every segment"
    return [
        f"Shown is the largest number of segments that are stable, {sized}."
        if "stable" in _readings(cuts).values()
        else f"No division {sized} is stable. Shown is the simplest of those that come nearest.",
        "Stability: how much of the weakest segment is found again in other samples of at most "
        f"{RESAMPLED_ROWS:,} rows; good from {STABLE_CUT}.",
    ]
