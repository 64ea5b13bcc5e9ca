"""What a test saw between two sets of rows, and what was made of it."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from clustervet.types import Array

Test: TypeAlias = Literal["line", "moat"]
Reason: TypeAlias = Literal[
    "pinch",
    "even spacing",
    "bend",
    "gradient",
    "one curve",
    "likeness",
    "few rows",
]


class Valley(NamedTuple):
    """The `raw` evidence of a `test`, and the `adjustments` added to it, in standard errors.

    `depth` runs from 0 (no valley) to 1 (an empty gap). For a line, `beyond` marks the rows, the
    first set's and then the second's, on the second's side of the valley.
    """

    test: Test
    raw: float = 0.0
    depth: float = 0.0
    beyond: Array = np.zeros(0, bool)
    adjustments: tuple[tuple[Reason, float], ...] = ()

    @property
    def evidence(self) -> float:
        return self.raw + sum(amount for _, amount in self.adjustments)

    def adjusted(self, reason: Reason, amount: float) -> "Valley":
        added = ((reason, float(amount)),) if amount else ()
        return self._replace(adjustments=self.adjustments + added)
