"""A matrix with the columns that annotate its rows: an AnnData, or a sparse matrix."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from clustervet.errors import InputError, unknown_name


@dataclass(frozen=True, eq=False)
class Annotated:
    """The fields are AnnData's. `names` are those of the columns of `X`, if it has any."""

    obs: pd.DataFrame
    X: Any
    names: pd.Index | None = None
    of_cells: bool = False
    obsm: Mapping[str, Any] = field(default_factory=dict)
    layers: Mapping[str, Any] = field(default_factory=dict)
    raw: Any = None

    @classmethod
    def of_anndata(cls, data: Any) -> Self:
        data = data.to_memory() if getattr(data, "isbacked", False) else data
        names = getattr(data, "var_names", None)
        more = getattr(data, "layers", {}), getattr(data, "raw", None)
        names = None if names is None else pd.Index(names)
        return cls(data.obs.copy(), data.X, names, True, data.obsm, *more)

    @property
    def usual(self) -> str:
        """The matrix to use unless one is named."""
        return "X_pca" if "X_pca" in self.obsm else "X"

    @property
    def expression(self) -> tuple[Any, pd.Index | None]:
        """The genes and their names. Scanpy keeps them all in `raw`, unscaled."""
        return (self.X, self.names) if self.raw is None else (self.raw.X, self.raw.var_names)

    def matrix(self, name: str) -> Any:
        for held in (self.obsm, self.layers, {} if self.X is None else {"X": self.X}):
            if name in held:
                return held[name]
        known = [*self.obsm, *filter(None, self.layers), *([] if self.X is None else ["X"])]
        if not known:
            raise InputError("The AnnData has no X and nothing in obsm. Give it one of them.")
        raise unknown_name("matrix", name, known)

    def with_only(self, names: Sequence[Hashable]) -> Self:
        """With only those columns of `X` that are among `names`."""
        if self.X is None or self.names is None:
            return replace(self, X=np.empty((len(self.obs), 0)), names=pd.Index([]))
        places = np.flatnonzero(self.names.isin(names))
        return replace(self, X=self.X[:, places], names=self.names[places])
