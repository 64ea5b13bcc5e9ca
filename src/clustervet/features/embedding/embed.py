"""Whether an input holds its rows as points, and if so those points and what stands beside them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from clustervet.annotated import Annotated
from clustervet.errors import InputError
from clustervet.features.columns import as_table, find_columns, is_selector
from clustervet.features.embedding.distance_table import DistanceTable, Landmarks, find_distances
from clustervet.features.embedding.markers import Markers
from clustervet.features.embedding.reduction import Reduction
from clustervet.features.embedding.vectors import Vectors, vector_columns
from clustervet.features.principal import Principal, landmark_rows
from clustervet.types import ColumnNames, Floats, MatrixLike, Metric, RowFrame, TableLike
from clustervet.validation import as_annotated, as_sparse, is_dask
from clustervet.wording import counted, listed, option

Origin: TypeAlias = Vectors | Reduction | Landmarks

# A matrix with more columns than this is reduced, under the metrics that its components keep.
MOST_UNREDUCED = 200
_KEPT_BY_REDUCTION = ("auto", "euclidean", "sqeuclidean", "cosine")
_MOST_LANDMARKS = 1000


@dataclass(frozen=True, eq=False)
class Embedding:
    """The rows' `points`, and the `origin` that gives new rows theirs. `what` names them.

    given: the table as it came, or an AnnData's `obs`. Its `taken` columns made the points.
    of_cells: whether it is an AnnData's, whose many columns describe the clusters only if asked.
    measured: what to take distances from, if the points only stand for it.
    """

    points: Floats
    origin: Origin
    what: str
    given: pd.DataFrame
    taken: Sequence[Hashable] = ()
    of_cells: bool = False
    notes: Sequence[str] = ()
    markers: Markers | None = None
    measured: MatrixLike | None = None

    @property
    def of_distances(self) -> bool:
        return isinstance(self.origin, Landmarks)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The points as columns, and then those beside them."""
        points = pd.DataFrame(self.points, self.given.index, self.origin.coordinates, copy=False)
        table = pd.concat([points, self.given.drop(columns=list(self.taken))], axis=1)
        table.attrs = self.given.attrs
        return table


def embed(
    table: TableLike,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    metric: str = "auto",
    *,
    as_given: bool = False,
) -> "tuple[Embedding | RowFrame, ColumnNames]":
    """The input's embedding or, if it has none, its table and the columns to use of it.

    With `as_given`, distances are those of a sparse matrix itself, where given labels came from.
    """
    annotated = as_annotated(table)
    if annotated and annotated.of_cells:
        return _of_cells(annotated, columns, metric)
    if annotated and metric == "precomputed":
        raise InputError(
            "A sparse matrix, such as a neighbour graph, lacks most distances, and they would "
            "count as 0. Pass the rows themselves, or the full distance matrix."
        )
    whole = columns is None and (ignore is None or (annotated and len(annotated.obs.columns)))
    if annotated and whole and _is_reduced(annotated, "X", metric):
        return _reduced(annotated, "X", as_given), None
    frame = as_table(table)
    if is_dask(frame):
        return frame, columns
    wanted, ignored = find_columns(frame, columns), find_columns(frame, ignore)
    if metric != "precomputed" and (found := _of_lists(frame, wanted, ignored)) is not None:
        return found, None
    if metric in ("auto", "precomputed"):
        among = frame[wanted] if wanted else frame
        if matrix := find_distances(among, asked=metric == "precomputed"):
            if inside := [str(name) for name in ignored if name in matrix.columns]:
                raise InputError(
                    f"The table is a distance matrix, in which {inside[0]!r} is a row as well as "
                    "a column. To leave it out, delete both."
                )
            same = wanted and len(matrix.table) == len(frame)
            return of_distances(matrix._replace(table=frame) if same else matrix), None
    return frame, columns


def metric_for(source: "Embedding | RowFrame", metric: Metric) -> Metric:
    """The metric that "auto" stands for."""
    if isinstance(source, Embedding) and source.of_distances:
        return "precomputed"
    return "euclidean" if metric == "auto" else metric


def of_distances(found: DistanceTable) -> Embedding:
    distances, places = found.distances, landmark_rows(len(found.distances), _MOST_LANDMARKS)
    principal = Principal.of(distances[np.ix_(places, places)])
    names = tuple(str(found.columns[place]) for place in places)
    points = principal.place(distances[:, places])
    notes = [
        found.note,
        f"Valleys, pictures and methods that need coordinates use its {points.shape[1]} leading "
        "principal coordinates.",
    ]
    origin = Landmarks(len(distances), places, names, found.top, principal)
    taken = [name for name in found.columns if name in found.table.columns]
    what = "the distances between them"
    return Embedding(points, origin, what, found.table, taken, notes=notes, measured=distances)


def _of_lists(
    table: pd.DataFrame, wanted: list[Hashable], ignored: list[Hashable]
) -> Embedding | None:
    widths = vector_columns(table[wanted] if wanted else table.drop(columns=ignored))
    if not wanted:
        # Beside more measurements, a short list is one more column, and seldom the one meant.
        numbers = sum(dtype.kind in "iuf" for dtype in table.dtypes.drop(ignored))
        widths = {name: width for name, width in widths.items() if width > numbers}
    if not widths:
        return None
    if max(len(widths), len(wanted)) > 1:
        raise InputError(
            f"An embedding is clustered alone, and {listed(repr(str(name)) for name in widths)} "
            f"{'each hold' if len(widths) > 1 else 'holds'} one. Name only one column with "
            f"{option('columns')}."
        )
    ((name, width),) = widths.items()
    origin = Vectors(str(name), width)
    return Embedding(origin.points(table[[name]]), origin, _named(origin), table, [name])


def _named(origin: Vectors) -> str:
    return f"the {origin.width:,} dimensions of {origin.name}"


def _of_cells(
    cells: Annotated, columns: ColumnNames, metric: str
) -> "tuple[Embedding | RowFrame, ColumnNames]":
    names = [columns] if isinstance(columns, str) else columns
    names = [cells.usual] if names is None else list(names)  # type: ignore[arg-type]
    name = str(names[0])
    if metric == "precomputed":
        raise InputError("An AnnData holds cells, not distances. Pass the distance matrix itself.")
    known = pd.DataFrame(
        columns=cells.obs.columns.append(
            pd.Index([]) if cells.names is None else cells.names
        ).unique()
    )
    if len(names) > 1 or name in known or (is_selector(name) and name not in cells.obsm):
        names = find_columns(known, names)
        return as_table(cells.with_only(names)), names
    if name in cells.obsm:
        origin = Vectors(name, np.shape(cells.obsm[name])[1])
        found = Embedding(origin.points(cells), origin, _named(origin), cells.obs, of_cells=True)
    elif name != "X" or _is_reduced(cells, name, metric):
        found = _reduced(cells, name, False)
    else:
        return as_table(cells), cells.names
    X, genes = cells.expression
    if X is not None and genes is not None:
        found = replace(found, markers=Markers.of_genes(X, genes))
    return found, None


def _is_reduced(annotated: Annotated, layer: str, metric: str) -> bool:
    return np.shape(annotated.matrix(layer))[1] > MOST_UNREDUCED and metric in _KEPT_BY_REDUCTION


def _reduced(annotated: Annotated, layer: str, as_given: bool) -> Embedding:
    X = as_sparse(annotated.matrix(layer))
    origin = Reduction.fit(X, annotated.names, layer)
    points = origin.of_sparse(X, None)
    steps = ["counts are logged and weighted by their rarity"] if origin.logs else []
    if origin.directions:
        steps += ["the commonest columns are damped", "rows are scaled to length 1"]
    notes = [
        f"The {len(origin.used):,} columns that are filled in two rows or more are reduced to "
        f"{points.shape[1]} components by a truncated SVD"
        + (f"; {listed(steps)}." if steps else ".")
    ]
    if as_given:
        notes.append("The silhouette and the indices of pairs are those of the matrix as given.")
        points = np.nan_to_num(points)
    names = annotated.names
    names = pd.Index([f"V{n + 1}" for n in range(X.shape[1])]) if names is None else names
    return Embedding(
        points,
        origin,
        f"{counted(points.shape[1], 'component')} of {counted(X.shape[1], 'column')}",
        annotated.obs,
        of_cells=annotated.of_cells,
        notes=notes,
        markers=Markers(X, names),
        measured=X if as_given else None,
    )
