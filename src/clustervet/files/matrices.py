"""Formats that hold a matrix beside its rows' columns: NumPy's and SciPy's .npz, and .h5ad."""

import zipfile
import zlib
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd

from clustervet.annotated import Annotated
from clustervet.errors import InputError
from clustervet.files.limits import check_columns, check_unpacked
from clustervet.files.loaded import Loaded, NoRows, load_frame
from clustervet.files.source import Source
from clustervet.types import Array

HDF5_START = b"\x89HDF\r\n\x1a\n"
# A sparse file can claim any number of empty rows or columns, and each costs memory.
_LONGEST_SIDE = 2**26


def is_npz(source: Source) -> bool:
    """By the name of the zip's first member."""
    start = source.start(1024)
    name = start[30 : 30 + int.from_bytes(start[26:28], "little")]
    return start.startswith(b"PK\x03\x04") and name.endswith(b".npy")


def load_npz(source: Source) -> Loaded:
    """A matrix that SciPy saved, or one of NumPy's with any arrays of one value for each row."""
    from scipy import sparse

    try:
        with source.open() as stream:
            with zipfile.ZipFile(stream) as file:
                check_unpacked(sum(member.file_size for member in file.infolist()), source.size)
                is_sparse = "format.npy" in file.namelist()
            stream.seek(0)
            if not is_sparse:
                return _of_arrays(dict(np.load(stream, allow_pickle=False)), source.name)
            X = sparse.load_npz(stream)
        if X.ndim != 2 or max(X.shape) > _LONGEST_SIDE:
            raise ValueError(f"its shape is {X.shape}")
        if X.format in ("csr", "csc", "bsr"):
            # SciPy's own code trusts the positions.
            X.check_format()
    except InputError:
        raise
    except (ValueError, KeyError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{source.name} cannot be read as a matrix of numbers ({error}). "
            "Save one with scipy.sparse.save_npz or numpy.savez."
        ) from None
    return _beside(Annotated(pd.DataFrame(index=pd.RangeIndex(X.shape[0])), X.tocsr()))


def _of_arrays(arrays: dict[str, Array], name: str) -> Loaded:
    tables = [array for array in arrays.values() if array.ndim == 2]
    if len(tables) != 1:
        raise InputError(f"{name} holds {len(tables)} arrays of rows by columns. Save just one.")
    check_columns(tables[0].shape[1])
    frame = pd.DataFrame(tables[0], columns=[f"V{n + 1}" for n in range(tables[0].shape[1])])
    beside = {key: array for key, array in arrays.items() if array.shape == (len(frame),)}
    return load_frame(pd.concat([frame, pd.DataFrame(beside)], axis=1))


def load_h5ad(source: Source) -> Loaded:
    if find_spec("anndata") is None:
        raise InputError("An .h5ad file needs anndata. Install it: python -m pip install anndata")
    import anndata

    try:
        with source.open() as stream:
            cells = anndata.read_h5ad(source.plain_path or stream)
    except MemoryError:
        raise
    except Exception as error:
        # h5py and anndata raise many kinds, some of them private.
        raise InputError(
            f"{source.name} is HDF5, but cannot be read as an AnnData ({error!s:.200}). "
            "Save one with write_h5ad."
        ) from None
    return _beside(Annotated.of_anndata(cells))


def turned(matrix: Annotated) -> Loaded:
    """With its columns as the rows."""
    X, names = matrix.matrix("X"), matrix.obs.index if matrix.of_cells else None
    index = pd.RangeIndex(X.shape[1]) if matrix.names is None else matrix.names
    return _beside(Annotated(pd.DataFrame(index=index), X.T, names, matrix.of_cells))


def _beside(matrix: Annotated) -> Loaded:
    """The table is `obs`. Output needs a column, so rows with no names get their numbers."""
    obs = matrix.obs
    if not len(obs):
        raise NoRows
    numbers = pd.DataFrame({"row": np.arange(1, len(obs) + 1)})
    loaded = load_frame(obs if obs.shape[1] else numbers, obs if matrix.of_cells else numbers)
    obs.attrs["notes"] = []
    return replace(loaded, table=obs, matrix=matrix)


def as_one_table(loaded: Loaded) -> pd.DataFrame:
    """The rows' columns and their matrix: sparse columns, or an AnnData's usual embedding."""
    matrix, table = loaded.matrix, loaded.table
    if matrix is None:
        return table
    X = matrix.matrix(matrix.usual)
    if matrix.usual in matrix.obsm:
        return table.assign(**{matrix.usual: np.fromiter(np.asarray(X), object, len(table))})
    check_columns(X.shape[1])
    names = [f"V{n + 1}" for n in range(X.shape[1])] if matrix.names is None else matrix.names
    if isinstance(X, np.ndarray):
        cells = pd.DataFrame(X, table.index, names)
    else:
        cells = pd.DataFrame.sparse.from_spmatrix(X, table.index, names).fillna(0)
    return pd.concat([cells, table], axis=1)
