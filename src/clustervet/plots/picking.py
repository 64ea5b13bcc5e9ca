"""Which clusters a picture has room for, and the note that says so."""

from typing import Any

import numpy as np
import pandas as pd

from clustervet.plots.chart import MOST_CLUSTERS
from clustervet.types import Ints


def largest(sizes: Any, most: int = MOST_CLUSTERS) -> Ints:
    """The positions of the `most` largest sizes, in their given order."""
    return np.sort(np.argsort(-np.asarray(sizes, dtype=float), kind="stable")[:most])


def left_out(shown: int, total: int, what: str) -> str:
    """The note for a picture that shows only some of the rows or clusters."""
    return f"{shown:,} of {total:,} {what}" if shown < total else ""


def joined(*notes: str) -> str:
    return "; ".join(note for note in notes if note)


def picked(names: Any, positions: Ints) -> list[Any]:
    """The names at these positions, whatever kind of sequence holds them."""
    if isinstance(names, pd.Series | np.ndarray):
        return list(names.take(positions))
    return [names[position] for position in positions.tolist()]
