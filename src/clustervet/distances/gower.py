"""Gower's distance, for tables with mixed columns and missing cells."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from clustervet.compute.compiled import kernel
from clustervet.distances.base import Space
from clustervet.errors import InputError
from clustervet.features.columns import as_table
from clustervet.types import Floats
from clustervet.validation import is_polars, is_sparse


@dataclass(frozen=True, eq=False)
class Gower(Space):
    """The mean, over the columns that both rows have, of a difference between 0 and 1.

    Numbers, dates and ordered categories are scaled by their range. Other columns become whole
    codes, so that min(|x − y|, 1) serves every column.
    """

    @classmethod
    def of(cls, X: Any) -> Self:
        table = _as_frame(X)
        if table.empty:
            raise InputError("X is empty: Gower's distance needs rows and columns.")
        return cls(np.column_stack([_encode(column) for _, column in table.items()]), "gower")

    def distances(self, targets: Self) -> Floats:
        matrix = np.zeros((self.n, targets.n))
        _mean_differences(self.data, targets.data.T.copy(), matrix, np.empty(targets.n))
        if np.isnan(matrix.sum()):
            raise InputError(
                "Some rows have no filled column in common, so Gower's distance between them is "
                "undefined. Leave out the rows with the most missing cells."
            )
        return matrix


def _as_frame(X: Any) -> pd.DataFrame:
    if is_sparse(X):
        raise InputError("Gower's distance takes a table, not a sparse matrix. Use .toarray().")
    if is_polars(X):
        X = as_table(X)
    try:
        return pd.DataFrame(X).infer_objects()
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a table of rows and columns ({error}).") from None


def _encode(column: pd.Series) -> Floats:
    kind = column.dtype.kind
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        values = column.cat.codes.to_numpy(float)
    elif kind in "mM":
        values = (column - column.min()).dt.total_seconds().to_numpy(float)
    elif kind in "iuf" or pd.api.types.infer_dtype(column) in _NUMBERS:
        values = pd.to_numeric(column).to_numpy(float, na_value=np.nan)
    else:
        return np.where(column.isna(), np.nan, pd.factorize(column)[0])
    if np.isinf(values).any():
        raise InputError(f"Column {column.name!r} holds infinity. Make such cells missing.")
    values = np.where(column.isna(), np.nan, values)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    scaled: Floats = (values - low) / (high - low or 1)
    return scaled


_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


@kernel
def _mean_differences(sources: Floats, targets: Floats, out: Floats, shared: Floats) -> None:
    """`targets` is transposed, so that the inner loop runs on vectors."""
    for source in range(len(sources)):
        totals = out[source]
        for target in range(len(shared)):
            shared[target] = 0
        for column in range(len(targets)):
            value, others = sources[source, column], targets[column]
            for target in range(len(shared)):
                difference = abs(value - others[target])
                known = difference >= 0
                totals[target] += min(difference, 1.0) if known else 0.0
                shared[target] += 1.0 if known else 0.0
        for target in range(len(shared)):
            totals[target] /= shared[target]
