"""What every metric provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from clustervet.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Space(ABC):
    """Validated rows, and the distance between them. Indexing `data` selects rows."""

    data: Any
    metric: str

    # True where the formula can put a row at some distance from itself.
    has_self_distance: ClassVar[bool] = False

    @property
    def n(self) -> int:
        return int(self.data.shape[0])

    def take(self, rows: Ints | slice) -> Self:
        return replace(self, data=self.data[rows])

    @abstractmethod
    def distances(self, targets: Self) -> Floats:
        """A new C-ordered matrix, with a row for each of ours and a column for each target."""

    def between(self, rows: Ints, columns: Ints) -> Floats:
        """The distances between two lists of our rows."""
        matrix = self.take(rows).distances(self.take(columns))
        if self.has_self_distance:
            matrix[np.equal.outer(rows, columns)] = 0
        return matrix
