"""The list in which a report's reader finds any row that it holds."""

from dataclasses import replace

import numpy as np

from clustervet.explain.evidence import AnySilhouette, Candidate
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.plots.colors import hues
from clustervet.presentation import cells
from clustervet.presentation.scene import Scene, coded
from clustervet.render.blocks import Block, Fold, Rows, Table, TableColumn
from clustervet.types import Ints
from clustervet.wording import counted

_PRINTED = 12
_MEANING = "A row's number is its place in the table, from 1, not counting the headings."


def blocks(partition: Candidate, scene: Scene) -> list[Block]:
    if not scene.has_dots:
        return []
    fit, total = _fit(partition, scene.held, scene.noun), scene.run.data.rows
    holding = f"all {counted(total, 'row')}"
    if len(scene.held) < scene.run.data.rows_used:
        holding = f"{len(scene.held):,} of the {total:,} rows: those drawn, and the worst fits"
    elif len(scene.held) < total:
        holding = f"the {len(scene.held):,} rows that were used, of {total:,}"
    caption, first = f"{_MEANING} This page holds {holding}.", np.arange(len(scene.held))[:_PRINTED]
    lead = f"The first {counted(len(first), 'row')}"
    if (silhouette := partition.silhouette) is not None:
        first = np.argsort(np.array(fit[1].values, float), kind="stable")[:_PRINTED]
        lead = f"The {len(first)} rows that fit their {scene.noun} least"
        scored, negative = (~np.isnan(silhouette.values)).sum(), (silhouette.values < 0).sum()
        caption += (
            f" A silhouette below 0 means nearer to the next one than to its own: {negative:,} "
            f"of {counted(int(scored), 'row')}.{estimate_note(silhouette)}"
        )
    number, name, *own = scene.held_columns
    columns = [_picked(column, first) for column in (number, name, *fit, *own) if column.cells]
    rows = Rows(fit, caption, Table(columns, f"{lead}, whatever was searched for. {caption}"))
    ways = f"number{', name' if name.cells else ''} or {scene.noun}"
    return [Fold("The rows", [rows], f"find any by its {ways}; those that fit least come first")]


def estimate_note(silhouette: AnySilhouette) -> str:
    error = silhouette.row_error if isinstance(silhouette, SilhouetteEstimate) else 0
    if error == 0:
        return ""
    return (
        " Each row's silhouette is estimated: 19 in 20 are within "
        f"±{max(error, 0.001):.3f} of the exact value."
    )


def _fit(partition: Candidate, rows: Ints, noun: str) -> list[TableColumn]:
    """Each row's cluster and, if there are several, its silhouette and the next nearest."""
    groups = coded(partition)
    names = np.array([*cells.names("", groups.values).cells, "none"], object)
    codes, hue = groups.codes[rows], hues(groups.values)
    cluster = TableColumn(noun, names[codes].tolist(), "name", hue[codes].tolist())
    if (silhouette := partition.silhouette) is None:
        return [cluster]
    places = np.full(partition.data.rows_used, -1)
    places[partition.scored_rows()] = np.arange(len(silhouette.values))
    places = places[rows]
    scores = np.where(places < 0, np.nan, silhouette.values[places])
    nearest = silhouette.by_cluster.index.get_indexer(np.asarray(silhouette.neighbor)[places])
    nearest[np.isnan(scores)], names[-1] = -1, ""
    neighbor = TableColumn("next nearest", names[nearest].tolist(), "name", hue[nearest].tolist())
    return [cluster, cells.scores("silhouette", scores), neighbor]


def _picked(column: TableColumn, rows: Ints) -> TableColumn:
    colors = None if column.colors is None else [column.colors[row] for row in rows]
    return replace(column, cells=[column.cells[row] for row in rows], colors=colors, values=None)
