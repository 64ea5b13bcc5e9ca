"""How closely columns of a sample go together."""

from collections.abc import Sequence

import numpy as np

from clustervet.types import Array, Floats

_NEIGHBOUR_ROWS = 1000
# Fewer rows than this can be each other's neighbours by chance.
_FEWEST_APART = 4


def crosstab(first: Floats, second: Floats) -> Floats:
    """The rows for each pair of values, of those that have both."""
    both = ~np.isnan(first + second)
    (_, rows), (_, columns) = (np.unique(v[both], return_inverse=True) for v in (first, second))
    table = np.zeros((rows.max(initial=0) + 1, columns.max(initial=0) + 1))
    np.add.at(table, (rows, columns), 1)
    return table


def cramers_v(table: Floats) -> float:
    """From 0 for unrelated categories to 1, less three standard errors of what chance gives."""
    if min(table.shape) < 2:
        return 0.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    excess = ((table - expected) ** 2 / expected).sum() - freedom - 3 * (2 * freedom) ** 0.5
    return float(max(excess, 0) / table.sum() / (min(table.shape) - 1)) ** 0.5  # type: ignore[no-any-return]


def told_by_neighbours(X: Floats, labelings: Sequence[Array]) -> list[float]:
    """Cohen's κ between each row's label and that of its nearest row in the standardised `X`."""
    every = slice(None, None, -(-len(X) // _NEIGHBOUR_ROWS))
    X = X[every]
    seen = ~np.isnan(X)
    X = (np.nan_to_num(X) - np.nansum(X, axis=0) / np.maximum(seen.sum(axis=0), 1)) * seen
    X /= np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)  # so that no square vanishes
    X /= np.where((spread := X.std(axis=0)) > 0, spread, 1)
    # Ties are broken at random: in a sorted file, the first of equal rows would share the label.
    X += np.random.default_rng(0).normal(0, 1e-4, X.shape)
    squares = (X**2).sum(axis=1) - 2 * X @ X.T
    np.fill_diagonal(squares, np.inf)
    nearest = squares.argmin(axis=1)
    kappas = []
    for labels in labelings:
        _, codes, sizes = np.unique(labels[every], return_inverse=True, return_counts=True)
        chance = ((sizes / len(X)) ** 2).sum()
        enough = len(X) - sizes.max() >= _FEWEST_APART
        kappas.append(((codes == codes[nearest]).mean() - chance) / (1 - chance) if enough else 0.0)
    return kappas
