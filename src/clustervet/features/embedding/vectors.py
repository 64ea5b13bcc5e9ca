"""Embeddings that were made elsewhere: a column of lists, or an entry of an AnnData's `obsm`."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.features.columns import as_table, find_column
from clustervet.files.limits import MAX_COLUMNS
from clustervet.types import Floats, TableLike
from clustervet.validation import as_annotated, as_matrix, as_vector, stacked_vectors
from clustervet.wording import option

_CELLS_TRIED = 50
# Lists of tags or ids vary in length. If this share have one length, as long as this, they are not.
_MOSTLY, _LONG = 0.8, 16


@dataclass(frozen=True)
class Vectors:
    """Each row has `width` numbers under this `name`."""

    name: str
    width: int

    @property
    def columns(self) -> list[str]:
        return [self.name]

    @property
    def coordinates(self) -> list[str]:
        return [f"{self.name}[{place}]" for place in range(self.width)]

    def check(self) -> None:
        if not 0 < self.width <= MAX_COLUMNS:
            raise ValueError("its embedding has no such width")

    def points(self, table: TableLike) -> Floats:
        """Of a table or an AnnData that holds the vectors, or of the vectors alone."""
        if annotated := as_annotated(table):
            found = as_matrix(annotated.matrix(self.name), allow_empty=True)
        else:
            frame = as_table(table)
            if frame.shape[1] == self.width and all(d.kind in "iuf" for d in frame.dtypes):
                return np.asarray(frame, np.float64)
            try:
                alone = frame.shape[1] == 1 and frame.columns[0] == "V1"
                cells = frame.iloc[:, 0] if alone else frame[find_column(frame, self.name)]
            except InputError as error:
                raise InputError(f"The new rows need their embedding. {error}") from None
            found = stacked_vectors(cells.to_numpy(object), repr(self.name), self.width)
        if found.shape[1] != self.width:
            raise InputError(
                f"{self.name!r} has {found.shape[1]} numbers to a row, but the clusters were made "
                f"in {self.width}. Embed the new rows in the same way as the old."
            )
        return found


def vector_columns(table: pd.DataFrame) -> dict[Hashable, int]:
    """The columns whose cells are equally long lists of numbers, and those lengths.

    A long one counts though a few cells are amiss, so that it is refused and not passed over.
    """
    found = {}
    for name, dtype in table.dtypes.items():
        if dtype.kind == "O" and not isinstance(dtype, pd.CategoricalDtype):
            head = table[name].head(100 * _CELLS_TRIED).dropna().head(_CELLS_TRIED)
            vectors = [as_vector(cell) for cell in head]
            widths = Counter(0 if v is None else len(v) for v in vectors if v is None or len(v))
            width, count = (widths.most_common(1) or [(0, 0)])[0]
            mostly = width >= _LONG and count > _MOSTLY * widths.total()
            if mostly or (len(widths) == 1 and width > 1):
                found[name] = width
            elif len(head) and all(map(_is_abridged, head)):
                raise InputError(
                    f"{name!r} holds embeddings that were saved with '...' for most of their "
                    "numbers. Save them again as Parquet, or as lists; or leave the column out "
                    f"with {option('ignore')}."
                )
    return found


def _is_abridged(cell: object) -> bool:
    """NumPy prints only the ends of over 1,000 numbers, and `to_csv` saves what it prints."""
    if not isinstance(cell, str) or "..." not in cell:
        return False
    ends = as_vector(cell.replace("...", ""))
    return ends is not None and len(ends) > 1
