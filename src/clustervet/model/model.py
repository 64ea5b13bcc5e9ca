"""The one route by which new rows get their clusters."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add, attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from clustervet.clustering.rules import AnyRule, Nearest
from clustervet.compute.blocks import Blocks, as_blocks
from clustervet.distances.coordinates import Coordinates
from clustervet.errors import InputError
from clustervet.features.embedding.distance_table import Landmarks
from clustervet.features.moments import Moments
from clustervet.features.recipe import ALL, Keep, Recipe, over_input_rows
from clustervet.features.values import as_text
from clustervet.files.output_columns import ASSIGNED_COLUMNS
from clustervet.model import archive
from clustervet.model.assignment import Assignment, of_one_type
from clustervet.model.census import Census, Counts, NewRows, count_below
from clustervet.model.confidence import chances
from clustervet.model.drift import Drift, drift_between
from clustervet.model.support import Support
from clustervet.types import Array, Floats, Ints, PerRow, TableLike
from clustervet.validation import is_dask
from clustervet.wording import counted

_COMPARED = "The model was made from a weighted sample. The new rows are compared with {}."


class AssignedBlock(NamedTuple):
    """`added` holds the columns that go beside the rows."""

    labels: Array
    confidence: Floats
    unusual: Array
    added: pd.DataFrame
    summary: NewRows


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What places new rows in the clusters of an analysis. Its `notes` tell of any rows in it.

    method: what made the clusters.
    clusters: their labels, in the rule's order.
    reproduced: the share of the table's own rows that the rule gives their label.
    temperature: the difference in the rule's costs that stands for odds of e to 1.
    support, cuts, census: what the table was like, to tell unusual rows and drift.
    population: the census under the table's survey weights, if it had any.
    """

    method: str
    clusters: list[str | bool | int | float]
    recipe: Recipe
    coordinates: Coordinates
    rule: AnyRule
    reproduced: float
    temperature: float
    support: Support
    cuts: Floats
    census: Census
    population: Census | None = None

    @property
    def columns(self) -> list[str]:
        """The columns that new rows must have."""
        origin = self.recipe.origin
        return self.recipe.names if origin is None else origin.columns

    @property
    def notes(self) -> list[str]:
        """What to know before passing the model on or relying on it."""
        # Rounded down, so that 100% is all.
        share = f"{np.floor(self.reproduced * 1000 + 1e-9) / 10:g}%"
        rows = counted(self.census.clusters.rows, "row")
        notes = [
            f"Of the {rows} that it was made from, the model puts {share} in the same cluster."
        ]
        if self.method == "pam" and self.coordinates.metric != "precomputed":
            medoids = counted(self.rule.k, "row")
            notes.append(f"It holds PAM's medoids: the columns used of {medoids} of the table.")
        if (landmarks := self.coordinates.landmarks) is not None:
            kept = counted(len(landmarks), "row")
            notes.append(f"It measures distances to {kept} of the table, and holds their features.")
        if isinstance(origin := self.recipe.origin, Landmarks):
            kept = counted(len(origin.names), "row")
            notes.append(f"It holds the names that head the matrix's columns, for {kept}.")
        return notes

    def assign(self, table: TableLike) -> Assignment:
        """Give each row its cluster, and say how sure that is and whether the table has drifted.

        Columns are matched by name. The rows may be on Dask, where they stay.

        >>> from clustervet import analyze
        >>> rng = np.random.default_rng(0)
        >>> X = np.repeat([[0, 0], [12, 0]], [60, 40], axis=0) + rng.normal(size=(100, 2))
        >>> new = analyze(X).model.assign([[1, 0], [12, 1], [12, 40]])
        >>> new.labels.tolist(), new.unusual.tolist()
        ([0, 1, 1], [False, False, True])
        """
        parts = self._in_blocks(table)
        assigned = parts.map(self.assign_block)
        summaries = assigned.map(attrgetter("summary")).gather()
        lengths = [summary.census.missing.rows for summary in summaries]

        def per_row(name: str, dtype: DTypeLike) -> PerRow:
            return assigned.map(attrgetter(name)).to_array(lengths, dtype)

        return Assignment(
            per_row("labels", self._labels.dtype),
            per_row("confidence", np.float64),
            per_row("unusual", bool),
            self.drift(reduce(add, summaries)),
            assigned.map(attrgetter("added")),
            parts,
        )

    def predict(self, table: TableLike) -> PerRow:
        """`assign(table).labels`, without the rest of its work."""
        parts = self._in_blocks(table)
        labels = parts.map(self._predict_block)
        if not labels.distributed:
            return np.asarray(labels.parts[0])
        return labels.to_array(parts.collect(len), self._labels.dtype)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `load_model` reads."""
        own = isinstance(self.rule, Nearest) and callable(self.rule.metric)
        if own or callable(self.coordinates.metric):
            raise InputError("A file cannot hold your own distance function. Name a metric.")
        archive.save(self, Model, path)

    def drift(self, new: NewRows) -> Drift:
        """With weights, new rows may be of the population, or be another sample like the first."""
        sample = drift_between(self.census, new, self.recipe, self._labels[:-1])
        if self.population is None:
            return sample
        whole = drift_between(self.population, new, self.recipe, self._labels[:-1])
        if len(whole.reasons) <= len(sample.reasons):
            return replace(whole, notes=(_COMPARED.format("the population that it stands for"),))
        nearer = "that sample unweighted, since they are more like it than like its population"
        return replace(sample, notes=(_COMPARED.format(nearer),))

    def assign_block(self, table: TableLike) -> AssignedBlock:
        """`assign` for one block of rows in memory."""
        recipe, part = self.recipe, self.recipe.match(table)
        moments = [Moments.of(column.read(part)) for column in recipe.columns]
        gaps = any(found.count < len(part) for found in moments)
        keep, unseen = recipe.rows_to_keep(part) if gaps else ALL, recipe.unseen(part)
        X = recipe.encode(part, keep)
        codes, confidence = np.full(len(part), -1), np.full(len(part), np.nan)
        codes[keep], sure = self._placed(part, keep, X)
        confidence[keep] = self._despite_gaps(sure, codes[keep], part, keep, X) if gaps else sure
        outside, unusual = self.support.outside(X), np.ones(len(part), bool)
        unusual[keep] = outside | (unseen.any(axis=1) | recipe.slipped(part))[keep]
        # A level with no place in an order reads as missing, but is unseen.
        missing = [
            len(part)
            - found.count
            - (int(own.sum()) if column.kind != "category" and column.levels else 0)
            for column, found, own in zip(recipe.columns, moments, unseen.T, strict=True)
        ]
        census = Census(
            Counts(len(X), np.bincount(codes[keep], minlength=self.rule.k)),
            Counts(len(X), np.array([outside.sum()])),
            count_below(X, self.cuts),
            Counts(len(part), np.array(missing)),
            Counts(len(part), np.array([np.count_nonzero(own) for own in unseen.T])),
            moments,
        )
        levels = Counter(
            (name, as_text(cell))
            for name, column, own in zip(recipe.names, recipe.columns, unseen.T, strict=True)
            if column.levels
            for cell in part[name][own].tolist()
        )
        clusters = pd.array(of_one_type(self._labels[:-1])).take(codes, allow_fill=True)
        columns = dict(zip(ASSIGNED_COLUMNS, (clusters, confidence, unusual), strict=True))
        added = pd.DataFrame(columns, part.index, copy=False)
        summary = NewRows(census, int(unusual.sum()), levels)
        return AssignedBlock(self._labels[codes], confidence, unusual, added, summary)

    def confidence_in(self, table: TableLike, keep: Keep, X: Floats, labels: Array) -> Floats:
        """The confidence in the table's own labels, which the rule may not give back."""
        if not len(labels):
            return np.empty(0)
        part = self.recipe.match(table)
        codes = pd.Index(self.clusters, tupleize_cols=False).get_indexer(labels)
        points = self.coordinates.of_rows(self.recipe.columns, part, keep, X)
        sure = self.rule.from_costs(points, self._chance_of, codes)
        return self._despite_gaps(sure, codes, part, keep, X)

    def _in_blocks(self, table: TableLike) -> Blocks:
        if not is_dask(table):
            return Blocks([table], False)
        if self.recipe.origin is None:
            # A missing column is refused here, and not by each worker.
            self.recipe.match(table)
        return as_blocks(table=table)[0]

    def _predict_block(self, table: TableLike) -> Array:
        part = self.recipe.match(table)
        keep, codes = self.recipe.rows_to_keep(part), np.full(len(part), -1)
        codes[keep] = self._placed(part, keep, self.recipe.encode(part, keep))[0]
        return np.asarray(self._labels[codes])

    def _placed(self, part: pd.DataFrame, keep: Keep, X: Floats) -> tuple[Ints, Floats]:
        """Each row's place among the clusters, and the confidence in it."""

        def with_confidence(costs: Floats) -> Floats:
            codes = costs.argmin(axis=1)
            return np.column_stack([codes, self._chance_of(costs, codes)])

        points = self.coordinates.of_rows(self.recipe.columns, part, keep, X)
        codes, confidence = self.rule.from_costs(points, with_confidence).T
        return codes.astype(np.int64), confidence

    def _chance_of(self, costs: Floats, codes: Ints) -> Floats:
        return chances(costs, self.temperature)[np.arange(len(codes)), codes]

    def _despite_gaps(
        self, sure: Floats, codes: Ints, part: pd.DataFrame, keep: Keep, X: Floats
    ) -> Floats:
        """A filled cell was made to suit one cluster, and must not vouch for it."""
        columns = self.recipe.columns
        seen = np.transpose([~np.isnan(column.read(part, keep)) for column in columns])
        gappy = ~seen.all(axis=1)
        seen = np.repeat(seen[gappy], [len(column.features) for column in columns], axis=1)
        sure[gappy] = np.minimum(sure[gappy], self.support.chance_of(codes[gappy], X[gappy], seen))
        return sure

    @cached_property
    def _labels(self) -> Array:
        """The clusters' labels, and last that of a row left out."""
        labels = np.asarray(pd.Series(self.clusters, dtype=object).infer_objects())
        return over_input_rows(np.arange(len(labels) + 1) < len(labels), labels)

    def __repr__(self) -> str:
        return f"Model(k={self.rule.k}, method={self.method!r}, columns={len(self.columns)})"


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote. The file is data only: nothing in it is run."""
    return archive.load(Model, path, _check)


def _check(model: Model) -> None:
    """The parts must fit together: they must be able to place a row."""
    recipe, rule = model.recipe, model.rule
    gapless = not isinstance(rule, Nearest) or set(np.diff(rule.owners, prepend=-1)) <= {0, 1}
    if not gapless or rule.k != len(model.clusters) or not model.temperature > 0:
        raise ValueError("its rule does not fit its clusters")
    if len(recipe.positions) != len(recipe.columns) or max(recipe.positions) >= recipe.width:
        raise ValueError("its columns do not fit their positions")
    cells = {
        n: c.levels[:1] or [c.center] for n, c in zip(recipe.names, recipe.columns, strict=True)
    }
    row = pd.DataFrame({name: list(own) for name, own in cells.items()})
    # Kernels trust the widths that they are given.
    features = sum(len(column.features) for column in recipe.columns)
    width = features if model.coordinates.limits is None else len(recipe.columns)
    turn, landmarks = model.coordinates.whitening, model.coordinates.landmarks
    square = turn is None or set(turn.shape) == {features}
    if landmarks is not None and model.coordinates.principal is not None:
        square, width = (
            landmarks.shape[1:] == (features,),
            model.coordinates.principal.axes.shape[1],
        )
    if not square or rule.width != width or model.support.centers.shape[1:] != (features,):
        raise ValueError("its arrays differ in width")
    support = model.support
    if support.scale.shape != (features,) or support.radii.shape != support.centers.shape[:1]:
        raise ValueError("its balls do not fit their centres")
    if model.cuts.ndim != 2 or len(model.cuts) != features:
        raise ValueError("its cuts do not fit its features")
    if recipe.origin is not None:
        recipe.origin.check()
    block = model.assign_block(row)
    model.drift(block.summary)
    if not np.isfinite(block.confidence).all():
        raise ValueError("it holds values that are not numbers")
