"""Filled cells, drawn again from similar rows: fills have no scatter, so they form thin sheets."""

import numpy as np

from clustervet.analysis.units.sample import Doubt, Units, alike, means, standard_centers
from clustervet.features.prepared import Prepared
from clustervet.types import Array, Floats, Ints
from clustervet.valleys.thresholds import MOST_LEVELS
from clustervet.valleys.views import smallest_group

# The complete rows are enough if they are this many, and this share of all.
_ENOUGH_ROWS, _ENOUGH_SHARE = 100, 0.6
# A donor may have filled cells of its own, which each round brings closer to measured ones.
_ROUNDS = 3
# A row's donor is one of this many most similar rows.
_SIMILAR = 10
# Rows that copied one donor would make a clump, so a copy moves by this share of the difference
# between two of the donor's neighbours.
_BLUR = 0.5
# A group's place in a column is a guess if this share of its cells there were filled.
_MOSTLY_FILLED = 0.5
_MOST_CANDIDATES, _ROWS_AT_ONCE = 2000, 512


def measured_units(X: Floats, unknown: Array, rng: np.random.Generator) -> Units:
    """The complete rows if they are enough, with any rows unlike them all. Otherwise every row."""
    complete = unknown.sum(axis=1) == 0
    units = Units(np.arange(len(X)), redrawn(X, unknown, rng))
    if complete.sum() < max(_ENOUGH_ROWS, _ENOUGH_SHARE * len(X)) or complete.all():
        return units
    # A whole group may lack a column.
    needy = np.flatnonzero(~complete)
    similar = _similar(units.points, needy, ~unknown[needy], rng)
    unlike = needy[complete[similar].sum(axis=1) == 0]
    complete[unlike] = len(unlike) >= smallest_group(len(X))
    return units.take(np.flatnonzero(complete))


def redrawn(X: Floats, unknown: Array, rng: np.random.Generator) -> Floats:
    """`X` with each row's `unknown` cells taken from one row that is like it in its known cells.

    This is a hot deck, which keeps the groups' shapes and a category's levels.
    """
    needy = np.flatnonzero(unknown.any(axis=1))
    if not len(needy) or len(X) <= _SIMILAR + 1:
        return X
    low, high = X.min(axis=0), X.max(axis=0)
    X, measured = X.copy(), np.zeros(X.shape[1], bool)
    for j in np.flatnonzero(unknown.any(axis=0) & ~unknown.all(axis=0)):
        levels = np.unique(X[~unknown[:, j], j])
        measured[j] = len(levels) > MOST_LEVELS
        if not measured[j]:
            X[:, j] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, X[:, j])]
    wanted = unknown[needy]
    for _ in range(_ROUNDS):
        similar = _similar(X, needy, ~wanted, rng)
        lacking = np.array([(unknown[rows] & wanted).sum(axis=1) for rows in similar.T])
        donors = similar[np.arange(len(needy)), lacking.argmin(axis=0)]
        X[needy] = np.where(wanted, X[donors], X[needy])
    first, second = _similar(X, donors, np.ones_like(wanted), rng).T[:2]
    blur = _BLUR * (X[first] - X[second])
    # Where similar rows mostly lack a cell too, their scatter is no guide, and the column's is.
    scarce = np.mean([unknown[rows] for rows in similar.T], axis=0)
    blur += scarce**2 * _scatter(X, unknown, rng) * rng.normal(size=blur.shape)
    X[needy] += blur * (wanted & measured)
    return X.clip(low, high, out=X)


def filled_borders(data: Prepared, units: Units, groups: Ints) -> Doubt | None:
    """Groups that differ only where one of them was mostly filled are made alike there."""
    if data.filled_cells is None:
        return None
    unknown = data.filled_cells[units.rows]
    guessed = means(unknown.astype(float), groups) > _MOSTLY_FILLED
    centers, spread = standard_centers(units.points, groups)
    points, rng = units.points.copy(), np.random.default_rng(0)
    for group in np.flatnonzero(guessed.any(axis=1)).tolist():
        close = alike(centers, group, guessed | guessed[group])
        if close.sum() > 1:
            rows, columns = close[groups], guessed[close].any(axis=0)
            drawn = rng.normal(np.median(points[rows], axis=0), spread, points[rows].shape)
            points[rows] = np.where(columns, drawn, points[rows])
    return None if (points == units.points).all() else Doubt(Units(units.rows, points), None)


def _similar(X: Floats, rows: Ints, known: Array, rng: np.random.Generator) -> Ints:
    """For each of `rows`, the others nearest in its `known` cells, in random order."""
    spread = X.std(axis=0)
    Z, found = (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1), []
    for top in range(0, len(rows), _ROWS_AT_ONCE):
        some, used = rows[top : top + _ROWS_AT_ONCE], known[top : top + _ROWS_AT_ONCE]
        others = rng.permutation(len(Z))[:_MOST_CANDIDATES]
        costs = used @ (Z[others] ** 2).T - 2 * (used * Z[some]) @ Z[others].T
        costs[some[:, None] == others] = np.inf
        found.append(others[np.argpartition(costs, _SIMILAR, axis=1)[:, :_SIMILAR]])
    return rng.permuted(np.vstack(found), axis=1)


def _scatter(X: Floats, unknown: Array, rng: np.random.Generator) -> Floats:
    """The typical difference between neighbours, in each column where both are known."""
    rows = rng.permutation(len(X))[:_ROWS_AT_ONCE]
    others = _similar(X, rows, ~unknown[rows], rng)[:, 0]
    both = ~(unknown[rows] | unknown[others])
    typical: Floats = (np.abs(X[rows] - X[others]) * both).sum(axis=0) / both.sum(axis=0).clip(1)
    return typical
