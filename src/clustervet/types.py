"""What the public calls take and give."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.extensions import ExtensionArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    # A stand-in, so that annotations resolve without the slow import.
    Axes = type("Axes", (), {})

# Model files are read by these, and what NumPy's own `NDArray` holds changes with its version.
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.int64]]
Json: TypeAlias = dict[str, "Json"] | list["Json"] | str | int | float | bool | None
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | np.random.RandomState | None

# Results with an entry for each row. For rows on Dask they are Dask's counterparts of these types,
# which a union would force every other caller to rule out.
PerRow: TypeAlias = Array
RowFrame: TypeAlias = pd.DataFrame


class Sparse(Protocol):
    """A SciPy sparse array or matrix."""

    def tocsr(self) -> "Sparse": ...

    def toarray(self) -> Array: ...


@runtime_checkable
class AnnDataLike(Protocol):
    """An AnnData: cells by genes in `X`, with the cells' columns and embeddings beside it."""

    @property
    def obs(self) -> object: ...

    @property
    def obsm(self) -> object: ...

    @property
    def X(self) -> object: ...


class DaskClient(Protocol):
    def nthreads(self) -> object: ...


@runtime_checkable
class Estimator(Protocol):
    """A scikit-learn clusterer."""

    def get_params(self, deep: bool = True) -> Mapping[str, object]: ...

    def fit(self, X: Floats) -> object: ...


# The tables and series of Polars, Arrow and Dask are `ArrayLike`.
MatrixLike: TypeAlias = ArrayLike | pd.DataFrame | Sparse | AnnDataLike
TableLike: TypeAlias = MatrixLike | Mapping[str, object]
LabelsLike: TypeAlias = ArrayLike | Sequence[Hashable] | pd.Series | ExtensionArray
ColumnNames: TypeAlias = Hashable | Iterable[Hashable]
Metric: TypeAlias = str | Callable[[Floats, Floats], float]
# A method's name, an estimator, or a function `f(X, k)` or `f(X)` that returns labels.
Method: TypeAlias = str | Estimator | Callable[..., object]
