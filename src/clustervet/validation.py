"""Checks at the door. Kernels see one dtype and layout, so that each compiles once."""

import re
import sys
from array import array as packed
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from clustervet.annotated import Annotated
from clustervet.errors import InputError, unknown_name
from clustervet.types import AnnDataLike, Array, Floats, Ints, MatrixLike, Seed
from clustervet.wording import listed

# Four gigabytes, as float64.
_MOST_DENSE_CELLS = 2**29
_GRAPH_ROWS = 32
# As Python, NumPy, PyTorch and PostgreSQL print one. NumPy 2 wraps each of a list's numbers.
PRINTED_LIST = re.compile(r"(?:array\(|tensor\()?[\[{]\[?([^\[\]{}]*)\]?[\]}](?:[^\[\]]*\))?")
_AROUND_NUMBERS = re.compile(r"np\.\w+\(|\)")


def _is_from(value: object, library: str, *classes: str) -> bool:
    """`isinstance`, without importing the library: until it is imported it has no instances."""
    if library not in sys.modules:
        return False
    # Another thread may be halfway through the import.
    known = vars(sys.modules[library])
    return isinstance(value, tuple(known[name] for name in classes if name in known))


def is_sparse(X: object) -> TypeGuard[Any]:
    return _is_from(X, "scipy.sparse", "sparray", "spmatrix")


def is_dask(X: object) -> bool:
    return _is_from(X, "dask.base", "DaskMethodsMixin")


def is_dask_array(X: object) -> bool:
    return _is_from(X, "dask.array", "Array")


def is_dask_frame(X: object) -> bool:
    """Whether `X` is a Dask DataFrame or Series."""
    return _is_from(X, "dask.dataframe", "DataFrame", "Series")


def is_polars(X: object) -> bool:
    """Whether `X` is a Polars table, eager or lazy."""
    return _is_from(X, "polars", "DataFrame", "LazyFrame")


def is_arrow(X: object) -> bool:
    return _is_from(X, "pyarrow", "Table", "RecordBatch")


def is_dask_client(workers: object) -> bool:
    return _is_from(workers, "distributed", "Client")


def refuse_dask(X: object) -> None:
    if is_dask(X):
        raise InputError(
            "This cannot run on Dask data, and will not gather the rows on one machine. "
            "Call .compute() on the data, or on a sample of it, first."
        )


def is_anndata(X: object) -> TypeGuard[Any]:
    return not isinstance(X, np.ndarray | pd.DataFrame | list) and isinstance(X, AnnDataLike)


def as_annotated(X: object) -> Annotated | None:
    """An AnnData, a sparse matrix, or a DataFrame of mostly sparse columns; else None."""
    if isinstance(X, Annotated):
        return X
    if is_anndata(X):
        return Annotated.of_anndata(X)
    if is_sparse(X) and X.ndim == 2:
        return Annotated(pd.DataFrame(index=pd.RangeIndex(X.shape[0])), X)
    if not isinstance(X, pd.DataFrame):
        return None
    sparse = np.array([isinstance(d, pd.SparseDtype) and d.kind in "biuf" for d in X.dtypes], bool)
    if 2 * sparse.sum() <= len(sparse):
        return None
    from scipy.sparse import csc_array

    columns = [column.array for (_, column), own in zip(X.items(), sparse, strict=True) if own]
    rows = np.concatenate([column.sp_index.indices for column in columns])
    starts = np.cumsum([0, *(column.npoints for column in columns)])
    values = np.concatenate([column.sp_values for column in columns])
    matrix = csc_array((values, rows, starts), (len(X), len(columns)))
    return Annotated(X.loc[:, ~sparse], matrix, X.columns[sparse])


def usual_matrix(X: Any) -> Any:
    """Of an AnnData, `obsm["X_pca"]` or else `X`. Anything else is returned as it is."""
    cells = as_annotated(X) if is_anndata(X) else None
    return X if cells is None else cells.matrix(cells.usual)


def as_sparse(X: Any) -> Any:
    """Finite float64 rows as a CSR array with no stored zeros. It may share its cells with `X`."""
    from scipy.sparse import csr_array

    rows = csr_array(X if is_sparse(X) else as_matrix(X, allow_empty=True), dtype=np.float64)
    if not rows.has_canonical_format or not rows.data.all():
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    if not np.isfinite(rows.data).all():
        raise InputError("X holds NaN or infinity. Drop or fill such cells.")
    return rows


def holds_counts(rows: Any) -> bool:
    """Whether the stored cells of a sparse matrix are all positive whole numbers."""
    return bool((rows.data > 0).all() and (rows.data == np.rint(rows.data)).all())


def as_dense(X: Any) -> Array:
    if not is_sparse(X):
        return np.asarray(X)
    if np.prod(X.shape, dtype=float) > _MOST_DENSE_CELLS:
        raise InputError(
            f"This needs dense rows, and a sparse matrix of {X.shape[0]:,} by {X.shape[-1]:,} is "
            "too large for that. analyze() and choose_k() reduce it first, under the Euclidean "
            "and cosine distances."
        )
    return np.asarray(X.toarray())


def as_vector(cell: object) -> Array | None:
    """A list of numbers, also as the text that CSV holds it in. None if the cell is no such thing.

    A batch of one, as a model returns for one text, is that one.

    >>> as_vector("[1, 2.5]").tolist(), as_vector(["a", "b"]), as_vector("[draft]")
    ([1.0, 2.5], None, None)
    """
    try:
        if isinstance(cell, str) and (printed := PRINTED_LIST.fullmatch(cell)):
            numbers = _AROUND_NUMBERS.sub(" ", printed[1]) if "(" in printed[1] else printed[1]
            return np.array(numbers.replace(",", " ").split(), np.float64)
        if isinstance(cell, list | tuple | np.ndarray):
            vector = np.asarray(cell[0] if len(cell) == 1 and np.ndim(cell[0]) else cell)
            vector = vector.astype(np.float64) if vector.dtype == object else vector
            return vector if vector.ndim == 1 and vector.dtype.kind in "biuf" else None
    except (TypeError, ValueError):
        pass
    return None


def stacked_vectors(cells: Array, name: str, width: int) -> Floats:
    """Lists of `width` numbers as rows. A missing or empty one is a row of NaN."""
    rows = np.full((len(cells), width), np.nan)
    for row, cell in enumerate(cells):
        vector = as_vector(cell)
        if vector is not None and len(vector) == width:
            rows[row] = vector
        elif pd.isna(cell) is not True and (vector is None or len(vector)):
            held = "no list of numbers" if vector is None else f"{len(vector):,} numbers"
            raise InputError(
                f"Row {row + 1} of {name} holds {held}, where {width:,} are expected. "
                "Embed all rows in the same way."
            )
    return rows


def check_not_a_graph(distances: Array) -> None:
    """Rows at distance 0 are copies, and so lie equally far from all others. A graph's do not."""
    rows = np.arange(0, len(distances), len(distances) // _GRAPH_ROWS + 1)
    zero = distances[rows] == 0
    zero[np.arange(len(rows)), rows] = False
    if zero.mean() < 0.1:
        return
    copies, ours = distances[zero.argmax(axis=1)][zero.any(axis=1)], distances[rows][zero.any(1)]
    if np.abs(copies - ours).sum() > (copies + ours).sum() / 4:
        raise InputError(
            "The matrix is 0 for many pairs of rows that differ, as a neighbour graph is. It lacks "
            "those distances. Pass the rows themselves, or the full distance matrix."
        )


def as_matrix(X: Any, *, name: str = "X", allow_empty: bool = False) -> Floats:
    """Finite float64 rows in C order. May be `X` itself, so never write to it.

    A flat sequence is one column. Sparse input is made dense.
    """
    refuse_dask(X)
    X = usual_matrix(X)
    if is_sparse(X):
        X = as_dense(X)
    matrix = _as_numbers(X, name)
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2:
        raise InputError(f"{name} must be a table of rows and columns, not {matrix.ndim}-D.")
    if matrix.size == 0 and not allow_empty:
        raise InputError(f"{name} is empty: {len(matrix)} rows by {matrix.shape[1]} columns.")
    matrix = np.require(matrix, np.float64, ["C", "W", "A"])
    finite = np.isfinite(matrix)
    if not finite.all():
        row, column = np.unravel_index(np.argmin(finite), finite.shape)
        kind = "a missing value (NaN)" if np.isnan(matrix[row, column]) else "infinity"
        where = repr(names[column]) if (names := column_names(X)) else column
        raise InputError(
            f"{name} holds {kind} at row {row}, column {where}. Drop or fill such cells, "
            "or call analyze(), which fills missing ones."
        )
    return matrix


def column_order(X: MatrixLike, columns: list[str] | None) -> list[int] | slice:
    """Where in `X` the `columns` that clusters were made in are, by name if both have names."""
    names = column_names(X)
    if not names or not columns or names == columns:
        return slice(None)
    if sorted(names) != sorted(set(columns)):
        raise InputError(
            f"X has the columns {listed(map(repr, names))}, but the clusters were made in "
            f"{listed(map(repr, columns))}. Give the same columns."
        )
    places = {name: place for place, name in enumerate(names)}
    return [places[name] for name in columns]


def as_new_rows(X: MatrixLike, columns: list[str] | None, width: int) -> Floats:
    """Rows to place among clusters that were made in these `columns`."""
    order = column_order(X, columns)
    rows = as_matrix(X, allow_empty=True)
    if len(rows) and rows.shape[1] != width:
        raise InputError(
            f"X has {rows.shape[1]} columns, but the clusters were made in {width}. "
            "Give a table of rows with the same columns; write a single row as [[1, 2]]."
        )
    return np.ascontiguousarray(rows[:, order]) if len(rows) else np.zeros((0, width))


def _as_numbers(X: Any, name: str) -> Array:
    try:
        return _as_plain_numbers(X, name)
    except InputError:
        # A column of lists, alone, is its vectors.
        alone = not isinstance(X, list | tuple) and np.shape(X)[1:] in ((), (1,))
        cells = np.asarray(X, object).reshape(-1) if alone else np.empty(0)
        if not len(cells) or (first := as_vector(cells[0])) is None:
            raise
        return stacked_vectors(cells, name, len(first))


def _as_plain_numbers(X: Any, name: str) -> Array:
    try:
        if isinstance(X, pd.DataFrame | pd.Series):
            kinds = [X.dtype.kind] if X.ndim == 1 else [dtype.kind for dtype in X.dtypes]
            if not set(kinds) & set("cmM"):
                return np.asarray(X.to_numpy(dtype=np.float64, na_value=np.nan))
        else:
            array = np.ma.filled(X.astype(float), np.nan) if np.ma.isMA(X) else np.asarray(X)
            if array.dtype.kind not in "cmM":
                return array if array.dtype.kind in "biuf" else array.astype(np.float64)
        cause = "it holds dates or complex numbers"
    except (TypeError, ValueError) as error:
        cause = str(error).rstrip(".")
    raise InputError(
        f"{name} must be a table of real numbers ({cause}). Keep the numeric columns, "
        "or call analyze(), which prepares mixed tables."
    )


@dataclass(frozen=True, eq=False)
class Labels:
    """Labels as `codes` into the distinct `values`, sorted where they can be. −1 is no cluster."""

    codes: Ints
    values: Array

    @property
    def k(self) -> int:
        return len(self.values)

    def without_noise(self, noise: object) -> "Labels":
        """The same labels, with the noise label taken out of `values` and its rows coded −1."""
        position = noise_position(self.values, noise)
        if position is None:
            return self
        recode = np.insert(np.arange(self.k - 1), position, -1)
        codes = np.where(self.codes < 0, -1, recode[self.codes])
        return Labels(codes, np.delete(self.values, position))


def noise_position(values: Array, noise: object) -> int | None:
    """Where the noise label is among the distinct `values`."""
    if isinstance(noise, str) and noise == "auto":
        noise = -1 if values.dtype.kind in "ifO" and _marks_noise(values) else None
    if noise is None:
        return None
    found = np.flatnonzero(values == noise)
    return int(found[0]) if len(found) else None


def _marks_noise(values: Array) -> bool:
    """Whether there is a −1 that stands apart from clusters, and is no step of a signed scale.

    >>> [_marks_noise(np.array(labels)) for labels in ([-1, 0], [-1, 0, 1], [-1, 1, 2])]
    [True, True, True]
    >>> [_marks_noise(np.array(labels)) for labels in ([-1, 1], [-2, -1, 0, 1, 2], [-2, -1, 3])]
    [False, False, False]
    """
    if not (values == -1).any():
        return False
    numbers = {value for value in values.tolist() if isinstance(value, Real)}
    if len(numbers) > 3 and numbers == {-number for number in numbers}:
        return False
    return 0 in numbers or (len(numbers) > 2 and min(numbers) == -1)


def is_string_view(dtype: object) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and dtype.name == "string_view[pyarrow]"


def without_views(values: Any) -> Any:
    """pandas can neither sort nor index Arrow's string views, in which Polars holds text."""
    if not is_string_view(values.dtype):
        return values
    return pd.arrays.ArrowExtensionArray(values.__arrow_array__().cast("large_string"))


def as_label_array(labels: Any, *, name: str = "labels") -> Any:
    """One label per row, as a flat NumPy or pandas array. 1 and "1" stay distinct."""
    if type(labels) is np.ndarray and labels.ndim == 1:
        return labels
    if isinstance(labels, list | tuple | range):
        return _from_sequence(labels)
    refuse_dask(labels)
    if is_anndata(labels):
        raise InputError(f'{name} is an AnnData. Give a column of it, such as adata.obs["leiden"].')
    if isinstance(labels, pd.Series | pd.Index) and not isinstance(labels.dtype, np.dtype):
        return without_views(labels.array)
    if isinstance(labels, pd.api.extensions.ExtensionArray):
        return without_views(labels)
    array = np.asarray(labels)
    if np.ma.isMA(labels) and np.ma.is_masked(labels):
        array = np.where(labels.mask, np.array(None), array)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must be a sequence with one label per row.")
    return array


def _from_sequence(labels: Sequence[Any]) -> Array:
    if labels and type(labels[0]) is int:
        # Unlike NumPy, this refuses any later label that is not a whole number.
        with suppress(TypeError, OverflowError):
            return np.frombuffer(packed("q", labels), np.int64)
    objects = np.fromiter(labels, object, len(labels))
    if labels and isinstance(labels[0], str):
        return objects
    return np.asarray(pd.Series(objects, dtype=object, copy=False).infer_objects())


def as_labels(labels: Any, *, name: str = "labels", allow_missing: bool = False) -> Labels:
    """Code any hashable labels. Missing ones are refused, or with `allow_missing` coded −1."""
    array = as_label_array(labels, name=name)
    if is_integer_array(array) and (counted := _code_by_counting(array)):
        return counted
    try:
        codes, distinct = _factorize(array)
    except TypeError as error:
        raise InputError(f"{name} must be one hashable value per row ({error}).") from None
    try:
        order = np.asarray(distinct.argsort())
    except TypeError:
        order = np.arange(len(distinct))
    # The extra last entry keeps the code of a missing label at −1.
    rank = np.full(len(order) + 1, -1)
    rank[order] = np.arange(len(order))
    if not allow_missing and len(codes) and codes.min() < 0:
        raise InputError(
            f"{name} has no value at row {np.argmin(codes)}. Give every row a label, "
            "or leave such rows out."
        )
    return Labels(rank.take(codes), np.asarray(distinct)[order])


def is_integer_array(labels: object) -> bool:
    """Whether `labels` is a NumPy array of integers that all fit int64."""
    return type(labels) is np.ndarray and labels.dtype.char in "bhilqBHI"


def _code_by_counting(array: Array) -> Labels | None:
    """Integers in a narrow range need no hashing or sorting."""
    if len(array) == 0 or int(array.max()) - (low := int(array.min())) > 4 * len(array):
        return None
    offsets = np.subtract(array, low, dtype=np.int64)
    present = np.bincount(offsets) > 0
    values = (present.nonzero()[0] + low).astype(array.dtype)
    gapless = len(values) == len(present)
    return Labels(offsets if gapless else (present.cumsum() - 1).take(offsets), values)


def _factorize(array: Any) -> tuple[Ints, Any]:
    if isinstance(array, np.ndarray) and array.dtype.kind == "U" and len(array) > 500:
        # pandas would first make a Python string of every row. A checked hash is much quicker.
        letters = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), -1)
        weights = np.random.default_rng(0).integers(1 << 64, size=letters.shape[1], dtype=np.uint64)
        codes, hashes = pd.factorize(np.einsum("ij,j->i", letters, weights))
        examples = np.empty(len(hashes), np.int64)
        examples[codes] = np.arange(len(array))
        if np.array_equal(letters[examples].take(codes, axis=0), letters):
            return codes, array[examples]
    codes, distinct = pd.factorize(array)
    return codes, distinct


def check_aligned(**inputs: Any) -> None:
    """Inputs that describe the same rows must agree in length and, for pandas, in index."""
    given = {name: value for name, value in inputs.items() if value is not None}
    lengths = {name: _length(value, name) for name, value in given.items()}
    if len(set(lengths.values())) > 1:
        counts = " but ".join(f"{name} has {length} rows" for name, length in lengths.items())
        raise InputError(f"The lengths differ: {counts}. Give one value per row.")
    indexed = [(name, index) for name in given if (index := row_index(given[name])) is not None]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            raise InputError(
                f"{indexed[0][0]} and {name} have different pandas indexes, so their rows may "
                "not match. Align them with .loc, or pass .to_numpy() to match by position."
            )


def _length(value: Any, name: str) -> int:
    try:
        value = value.obs if is_anndata(value) else value
        return int(value.shape[0]) if is_sparse(value) else len(value)
    except TypeError:
        raise InputError(f"{name} must have one entry per row, not be {value!r:.40}.") from None


def row_index(X: object) -> Any:
    """The pandas index of `X`, or None."""
    return X.index if isinstance(X, pd.DataFrame | pd.Series) else None


def column_names(X: Any) -> list[str] | None:
    if is_arrow(X):
        return list(X.column_names)
    is_frame = isinstance(X, pd.DataFrame) or is_polars(X) or (is_dask_frame(X) and X.ndim == 2)
    return [str(name) for name in X.columns] if is_frame else None


def as_count(value: object, name: str, *, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_choice(value: object, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise unknown_name(name, value, choices)


def as_generator(rng: Seed) -> np.random.Generator:
    """A generator that can spawn: give each task its own stream, so that threads do not matter."""
    if isinstance(rng, np.random.RandomState):
        rng = int(rng.randint(2**31 - 1))
    elif isinstance(rng, np.random.SeedSequence):
        # Spawning counts on the sequence, which would change the caller's next result.
        rng = np.random.SeedSequence(rng.entropy, spawn_key=rng.spawn_key)
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"The seed (rng) must be a whole number from 0 or a NumPy Generator, not {rng!r}."
        ) from None
