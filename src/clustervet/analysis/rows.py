"""The per-row results, laid out over all the rows of the input."""

from typing import Any

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks, no_rows
from clustervet.explain.evidence import AnySilhouette, Candidate
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import ALL, Keep, over_input_rows
from clustervet.files.output_columns import OUTPUT_COLUMNS, with_added
from clustervet.model.assignment import of_one_type
from clustervet.model.model import Model
from clustervet.types import Array, Floats, Ints, RowFrame

# The silhouette, a, b and neighbour of a block's kept rows.
Scores = tuple[Array, Array, Array, Array]


def input_labels(data: Prepared, clusters: Array) -> Array:
    if data.rows_used == data.rows:
        return clusters
    blocks = data.keep.map(over_input_rows, data.in_blocks(clusters))
    lengths = data.parts.collect(len)
    return blocks.to_array(lengths, over_input_rows(np.zeros(0, bool), _none_of(clusters)).dtype)


def _none_of(array: Any) -> Array:
    return np.empty(0, array.dtype)


def output_columns(shown: Candidate, model: Model, *, with_table: bool) -> RowFrame:
    """The columns that are added to the rows, with the table's index."""
    data, clusters = shown.data, shown.clusters
    scores = _scores(data, shown.silhouette)
    labels = data.in_blocks(clusters)
    confidence = data.parts.map(model.confidence_in, data.keep, data.in_blocks(data.X), labels)
    frames = data.parts.map(_block_output, data.keep, labels, confidence, scores, with_table)
    return frames.to_frame(
        _block_output(no_rows(data.table), ALL, _none_of(clusters), np.empty(0), None, with_table)
    )


def _scores(data: Prepared, silhouette: AnySilhouette | None) -> Blocks | None:
    if silhouette is None:
        return None
    fields = (silhouette.values, silhouette.a, silhouette.b, silhouette.neighbor)
    first, *others = (data.in_blocks(field) for field in fields)
    return first.map(lambda *arrays: arrays, *others)


def _block_output(
    part: pd.DataFrame,
    keep: Keep,
    clusters: Array,
    confidence: Floats,
    scores: Scores | None,
    with_table: bool,
) -> pd.DataFrame:
    kept = np.arange(len(part))[keep]
    *figures, neighbor = scores or (*[np.empty(0)] * 3, clusters[:0])
    scored = kept if scores else kept[:0]
    # Noise has no neighbour, so its place may hold anything.
    clustered = ~np.isnan(figures[0])
    added = [
        _placed(clusters, kept, len(part)),
        *(_placed(values, scored, len(part)) for values in figures),
        _placed(neighbor[clustered].astype(clusters.dtype), scored[clustered], len(part)),
        _placed(confidence, kept, len(part)),
    ]
    frame = pd.DataFrame(dict(zip(OUTPUT_COLUMNS, added, strict=True)), part.index, copy=False)
    return with_added(part, frame) if with_table else frame


def _placed(values: Array, rows: Ints, length: int) -> Any:
    """`values` at these rows, and missing elsewhere. Integers stay integers."""
    source = np.full(length, -1)
    source[rows] = np.arange(len(rows))
    array = pd.array(values, dtype="Int64") if values.dtype.kind in "iu" else of_one_type(values)
    return pd.api.extensions.take(array, source, allow_fill=True)
