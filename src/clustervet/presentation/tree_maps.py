"""The heat map of the rows, and their consensus."""

from typing import Any

import numpy as np

from clustervet.clustering.hierarchy import Hierarchy
from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.explain.evidence import Candidate
from clustervet.features.prepared import Prepared
from clustervet.measures.consensus import AMBIGUOUS
from clustervet.measures.stability import Stability
from clustervet.plots.bands import MOST_NAMES
from clustervet.presentation import cells
from clustervet.presentation.scene import Scene, coded, feature_titles
from clustervet.render.blocks import Block, Picture, Reading, Readings
from clustervet.types import Ints
from clustervet.validation import Labels
from clustervet.wording import figure_text, percent

_FEWEST_IN_BAND = 5


def pooled(scene: Scene) -> int:
    """The fewest rows that a picture may sum up, so that it discloses none of them."""
    return 1 if scene.occasion.show_rows else _FEWEST_IN_BAND


def heat_map(candidate: Candidate, tree: Hierarchy | None, scene: Scene) -> list[Block]:
    data, groups, least = candidate.data, coded(candidate), pooled(scene)
    # The coordinates of an embedding mean nothing to a reader; the columns behind them do.
    markers = None if data.embedding is None else data.embedding.markers
    if data.embedding is not None and markers is None:
        return []
    rows = scene.rows
    sizes = np.bincount(groups.codes[rows] + 1, minlength=groups.k + 1)[1:]
    if np.count_nonzero(sizes >= least) < 2:
        return []

    def drawing(ax: Any) -> Any:
        if markers is None:
            X, titles = _features(data, rows, scene.occasion.show_rows)
        else:
            X, titles = markers.of_rows(data.input_rows[rows]), list(markers.names)
        return cells.plot(
            "heat_map",
            X,
            Labels(groups.codes[rows], groups.values),
            columns=titles,
            names=scene.name_rows(rows) if least == 1 and len(rows) <= MOST_NAMES else None,
            order=None if tree is None else tree.order.argsort()[rows].argsort(),
            pooled=least,
        )(ax)

    caption = (
        "Brown is above a column's mean and purple below. A cluster whose rows are alike shows as "
        "even blocks of colour."
    )
    if least > 1 or len(rows) > MOST_NAMES:
        caption += " Each line is the mean of several rows of one cluster, which evens them out."
    if sizes.min() < least:
        caption += f" Clusters of under {least} rows are left out."
    if len(rows) < data.rows_used:
        caption += f" It rests on a sample of {len(rows):,} rows."
    if tree is not None:
        caption += " The order is the dendrogram's."
    return [Picture("heat-map", drawing, caption)]


def _features(data: Prepared, rows: Ints, show_rows: bool) -> tuple[Any, list[str]]:
    X, titles = data.X[rows], feature_titles(data)
    if show_rows:
        return X, titles
    # A level that only a row or two have would tell their cells.
    kept = np.flatnonzero(np.count_nonzero(X.min(axis=0) < X, axis=0) >= FEWEST_IN_CELL)
    if not len(kept):
        return np.zeros((len(rows), 1)), ["none to show"]
    return X[:, kept], [titles[at] for at in kept]


def consensus(stability: Stability, rows: int) -> list[Block]:
    followed = len(stability.consensus_rows)
    caption = (
        f"How often two rows land in the same cluster, over {len(stability.resample_jaccard)} "
        "samples of the rows. Solid squares on a blank ground are stable clusters; half-tones are "
        "rows that change company. Stable clusters need not be separate groups."
    )
    low, high = map(percent, AMBIGUOUS)
    reading = (
        f"The share of pairs of rows that are together in more than {low} but less than {high} of "
        "the samples that hold both. From 0 to 1; lower is better."
    )
    aside = f"of {followed:,} sampled rows" if followed < rows else ""
    pac = Reading("Ambiguous pairs (PAC)", figure_text(stability.pac, 3), reading, "", aside)
    return [Picture("consensus", stability.plot_consensus, caption), Readings([pac])]
