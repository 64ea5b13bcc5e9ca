"""What every result object shares: plain data for JSON, and a table for notebooks."""

import html
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from clustervet.types import (
    Axes,
    Json,
)


@runtime_checkable
class _Record(Protocol):
    def _asdict(self) -> dict[str, object]: ...


class Result(ABC):
    """Subclasses are frozen dataclasses (`eq=False, repr=False`) with a short `__repr__`."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result as a table."""

    @abstractmethod
    def to_dict(self) -> dict[str, Json]:
        """The summary as strict JSON data, keyed by attribute name. Per-row values stay out."""

    @abstractmethod
    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the result on `ax`, or on a new figure."""

    def _attributes(self, *names: str) -> dict[str, Json]:
        return {name: plain(getattr(self, name)) for name in names}

    def _summary_frame(self) -> pd.DataFrame:
        """The table that a notebook shows."""
        return self.to_frame()

    def _repr_html_(self) -> str:
        table = self._summary_frame().to_html(max_rows=30, float_format="{:.4g}".format, border=0)
        # The classes keep MathJax away from users' dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><code>{html.escape(repr(self))}</code></p>{table}</div>"
        )


def plain(value: Any) -> Json:
    """`value` as strict JSON data. NaN and infinity become None, a DataFrame a list of rows."""
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, pd.DataFrame):
        named = any(name is not None for name in value.index.names)
        frame = value.reset_index(allow_duplicates=True) if named else value
        return plain(frame.to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":
        return plain(value.astype(str).tolist())
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return plain(value.tolist())
    if isinstance(value, tuple) and isinstance(value, _Record):
        return plain(value._asdict())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    return value if isinstance(value, int | str) else str(value)
