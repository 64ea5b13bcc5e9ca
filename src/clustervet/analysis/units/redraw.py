"""Filled cells, drawn again from similar rows: a fill has no scatter, so filled rows form sheets."""

import numpy as np

from clustervet.types import Array, Floats, Ints
from clustervet.valleys.thresholds import MOST_LEVELS

# A donor may have filled cells of its own, which each round brings closer to measured ones.
_ROUNDS = 3
# A row's donor is one of this many most similar rows.
_DONORS = 8
# Rows that copied one donor would make a clump, so a copy moves by this share of the difference
# between two of the donor's neighbours.
_BLUR = 0.5
# What a cell that both rows lack adds to their squared distance, in variances of its column.
_LACKING = 0.3
_MOST_CANDIDATES, _ROWS_AT_ONCE = 2000, 512


def redrawn(X: Floats, unknown: Array, rng: np.random.Generator) -> Floats:
    """`X` with each row's `unknown` cells taken from one row that is like it in its known cells.

    This is a hot deck (Andridge and Little, 2010). It keeps shapes, and the levels of a category.
    """
    needy = np.flatnonzero(unknown.any(axis=1))
    if not len(needy) or len(X) <= _DONORS + 1:
        return X
    origin, spread = X.mean(axis=0), X.std(axis=0)
    spread[spread == 0] = 1
    X, blur = X.copy(), np.zeros(X.shape[1])
    for j in np.flatnonzero(unknown.any(axis=0) & ~unknown.all(axis=0)):
        known = X[~unknown[:, j], j]
        levels = np.unique(known)
        if len(levels) > MOST_LEVELS:
            blur[j] = _BLUR
        else:
            X[:, j] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, X[:, j])]
    for rounds_left in reversed(range(_ROUNDS)):
        Z = (X - origin) / spread
        donors = _similar(Z, needy, unknown, rng)[:, 0]
        drawn = X[donors]
        if not rounds_left:
            near = _similar(Z, donors, np.zeros_like(unknown), rng)
            drawn += blur * (X[near[:, 0]] - X[near[:, 1]])
        X[needy] = np.where(unknown[needy], drawn, X[needy])
    return X


def _similar(Z: Floats, rows: Ints, unknown: Array, rng: np.random.Generator) -> Ints:
    """For each of `rows`, the others nearest in its known cells, in random order.

    Those that lack the same cells count as farther.
    """
    found = []
    for some in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
        others = rng.permutation(len(Z))[:_MOST_CANDIDATES]
        known, theirs = ~unknown[some], Z[others]
        costs = known @ (theirs**2).T - 2 * (known * Z[some]) @ theirs.T
        costs += _LACKING * (1.0 - known) @ unknown[others].T
        costs[some[:, None] == others] = np.inf
        found.append(others[np.argpartition(costs, _DONORS, axis=1)[:, :_DONORS]])
    return rng.permuted(np.vstack(found), axis=1)
