"""Whether new rows still look like those that a model was made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from clustervet.features.embedding.reduction import Reduction
from clustervet.features.moments import Moments
from clustervet.features.recipe import Column, Recipe
from clustervet.features.values import as_text
from clustervet.model.census import Census, Counts, NewRows
from clustervet.results import plain
from clustervet.types import Array, Floats, Json
from clustervet.wording import counted, figure, listed, percent

# The chance of a false alarm that each kind of check may spend. Together they stay under 5%.
# Unusual and unseen rows count only if there are more, which halves what they spend.
_ALPHA = {"clusters": 0.005, "unusual": 0.04, "below": 0.015, "missing": 0.003, "unseen": 0.005}
# In many rows any difference is certain, so it must also be this large, as Cohen's h: from 50% to
# 60%, from 1% to 4%, or a shift of a quarter of a standard deviation.
_LEAST_EFFECT = 0.2
_MOST_TOLD = 8


@dataclass(frozen=True, eq=False, repr=False)
class Drift:
    """How the new rows differ from those that the model saw, beyond what chance explains.

    rows: how many there are, those too empty to assign included.
    reasons: a sentence for each thing that moved.
    shares: by cluster, its `rows`, its share `now` and `before`, and whether that `moved`.
    shifted: the columns whose values or missing cells moved.
    new_levels: by column, the levels that the model never saw, however few their rows.
    unusual: the share of the rows that are marked as unusual.
    notes: what to bear in mind in reading the rest.
    """

    rows: int
    reasons: list[str]
    shares: pd.DataFrame
    shifted: list[str]
    new_levels: dict[str, list[str]]
    unusual: float
    notes: tuple[str, ...] = ()

    @property
    def drifted(self) -> bool:
        return bool(self.reasons)

    @property
    def rows_assigned(self) -> int:
        return int(self.shares["rows"].sum())

    def summary(self) -> dict[str, Json]:
        """That of the assignment as a whole."""
        return {"rows": self.rows, "rows_assigned": self.rows_assigned, "drift": self.to_dict()}

    def to_dict(self) -> dict[str, Json]:
        names = "drifted reasons shares shifted new_levels unusual notes"
        return {name: plain(getattr(self, name)) for name in names.split()}

    def __repr__(self) -> str:
        return "\n  ".join([f"Drift(drifted={self.drifted})", *self.reasons, *self.notes])


def drift_between(before: Census, new: NewRows, recipe: Recipe, clusters: Array) -> Drift:
    now = new.census
    sureness = {n: _moved(getattr(before, n), getattr(now, n), a) for n, a in _ALPHA.items()}
    if isinstance(recipe.origin, Reduction):
        # Components fit the table's own noise, so any new rows spread less along them.
        sureness["below"][:] = 0
    new_levels: dict[str, list[str]] = {}
    for (name, level), _ in new.levels.most_common():
        new_levels.setdefault(name, []).append(level)
    by_column = dict(_on_columns(before, now, sureness, recipe, new_levels))
    reasons = [sentence for sentences in by_column.values() for sentence in sentences]
    if len(reasons) > _MOST_TOLD:
        reasons[_MOST_TOLD:] = [f"In all, {counted(len(by_column), 'column')} changed."]
    if sureness["unusual"][0] > 0:
        share = _now_and_before(now.unusual.shares[0], before.unusual.shares[0])
        reasons.append(f"More rows are unlike any that the model was made from: {share}.")
    shares = {"rows": now.clusters.counts, "now": now.clusters.shares}
    shares |= {"before": before.clusters.shares, "moved": sureness["clusters"] != 0}
    if shares["moved"].any():
        most = np.abs(sureness["clusters"]).argmax()
        share = _now_and_before(shares["now"][most], shares["before"][most])
        name = as_text(clusters[most])
        reasons.append(f"The clusters' shares have moved: cluster {name} holds {share}.")
    frame = pd.DataFrame(shares, pd.Index(clusters, name="cluster", tupleize_cols=False))
    return Drift(
        now.missing.rows,
        reasons,
        frame,
        list(by_column),
        new_levels,
        new.marked / max(now.missing.rows, 1),
    )


def _moved(before: Counts, now: Counts, alpha: float) -> Floats:
    """For each condition, the standard errors by which its share rose, or 0 unless it surely moved.

    This is a G-test of two shares with Yates' correction, and Bonferroni's for the conditions.
    """
    if not before.rows or not now.rows:
        return np.zeros(now.counts.shape)
    rows = np.array([before.rows, now.rows])
    pooled = ((before.counts + now.counts) / rows.sum())[..., None]
    expected = np.concatenate([pooled * rows, (1 - pooled) * rows], axis=-1)
    excess = now.counts - expected[..., 1]
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    observed = expected + excess[..., None] * [-1, 1, 1, -1]
    ratios = np.divide(observed, expected, out=np.ones_like(observed), where=observed > 0)
    errors = np.sqrt(2 * np.abs((observed * np.log(ratios)).sum(axis=-1)))
    effect = 2 * np.abs(np.arcsin(np.sqrt(now.shares)) - np.arcsin(np.sqrt(before.shares)))
    sure = errors > -NormalDist().inv_cdf(alpha / 2 / errors.size)
    return np.where(sure & (effect >= _LEAST_EFFECT), np.sign(excess) * errors, 0)


def _on_columns(
    before: Census,
    now: Census,
    sureness: dict[str, Floats],
    recipe: Recipe,
    new_levels: dict[str, list[str]],
) -> Iterator[tuple[str, list[str]]]:
    """The columns that moved, each with what did."""
    stop = 0
    for place, (name, column) in enumerate(zip(recipe.names, recipe.columns, strict=True)):
        start, stop, told = stop, stop + len(column.features), []
        if sureness["unseen"][place] > 0:
            what = "amounts too low for its logs"
            if name in new_levels:
                what = f"values that the model never saw ({listed(map(repr, new_levels[name]), 3)})"
            told.append(f"{name!r} has {what} in {percent(now.unseen.shares[place])} of the rows.")
        if sureness["missing"][place]:
            share = _now_and_before(now.missing.shares[place], before.missing.shares[place])
            told.append(f"{name!r} is missing, or cannot be read, in {share}.")
        moves = np.abs(sureness["below"][start:stop])
        # Unseen and filled cells move a column's features by themselves.
        if moves.any() and not told:
            level, cut = np.unravel_index(moves.argmax(), moves.shape)
            above = tuple(1 - each.below.shares[start + level, cut] for each in (now, before))
            moments = now.moments[place], before.moments[place]
            told.append(f"{name!r} has shifted{_how(column, int(level), above, moments)}.")
        if told:
            yield name, told


def _how(column: Column, level: int, above: tuple[float, ...], moments: tuple[Moments, ...]) -> str:
    """`above` is the share of rows above the cut that moved most. Both are for now, then before."""
    if column.kind == "category":
        return f": it is {column.levels[level]!r} in {_now_and_before(*above)}"
    if column.levels:
        return f" towards {column.levels[-1 if above[0] > above[1] else 0]!r}"
    figures = (f"{figure(each.mean)} (sd {figure(each.sd)})" for each in moments)
    return ": its mean is {}, and was {}".format(*figures)


def _now_and_before(now: float, before: float) -> str:
    return f"{percent(now)} of the rows, against {percent(before)} before"
