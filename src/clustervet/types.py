"""What the public calls take and give."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    import dask.array
    import dask.dataframe
    import scipy.sparse

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Json: TypeAlias = "dict[str, Json] | list[Json] | str | int | float | bool | None"
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | np.random.RandomState | None

# Results with an entry for each row stay on Dask if the rows were there.
PerRow: TypeAlias = "Array | dask.array.Array"
RowFrame: TypeAlias = "pd.DataFrame | dask.dataframe.DataFrame"

# Polars frames and series are `ArrayLike`.
MatrixLike: TypeAlias = "ArrayLike | RowFrame | dask.array.Array | scipy.sparse.sparray"
TableLike: TypeAlias = "MatrixLike | Mapping[str, object]"
LabelsLike: TypeAlias = "ArrayLike | Sequence[Hashable] | pd.Series | dask.dataframe.Series"
ColumnNames: TypeAlias = Hashable | Iterable[Hashable]
Metric: TypeAlias = str | Callable[[Floats, Floats], float]


class Estimator(Protocol):
    """A scikit-learn clusterer."""

    def get_params(self, deep: bool = True) -> dict[str, object]: ...

    def fit(self, X: Floats) -> object: ...


# A method's name, an estimator, or a function `f(X, k)` or `f(X)` that returns labels.
Method: TypeAlias = str | Estimator | Callable[..., object]
