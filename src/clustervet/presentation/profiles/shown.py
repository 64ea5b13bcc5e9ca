"""The profiles as one reader may see them, and how their figures are written."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.explain.profiles import Profiles
from clustervet.features.values import as_text
from clustervet.plots.colors import hues
from clustervet.presentation import cells
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import TableColumn
from clustervet.types import Floats
from clustervet.wording import percent

# The figures that a table may have on a page: for the clustering that is judged, and for another k.
_ON_PAGE, _FOR_OTHERS = 3000, 400
# A longer label is a name already.
_LONGEST_CODE = 12


@dataclass(frozen=True, eq=False)
class Shown:
    """`places` are those of the clusters that fit, and `rest` a word on any others.

    A table holds `room` figures at most. If the user has `named` the clusters, no name is offered.
    """

    profiles: Profiles
    places: list[int]
    rest: str
    on_page: bool
    room: float
    named: bool
    # Each cluster's share of all, or NaN where that would tell a row's weight.
    shares: Floats
    # "cluster" or "segment", as the headline has it.
    noun: str

    @classmethod
    def of(cls, profiles: Profiles, scene: Scene) -> Self:
        room = _ON_PAGE if profiles is scene.run.shown.profiles else _FOR_OTHERS
        if not scene.occasion.show_rows:
            profiles = profiles.without_unasked_words().without_cells()
        largest, rest = cells.largest(profiles.by_cluster)
        places = profiles.index.get_indexer(largest.index).tolist()
        worded = any(len(as_text(label)) > _LONGEST_CODE for label in profiles.labels)
        report, named = scene.occasion.report, worded or "names" in scene.run.options
        told = scene.occasion.show_rows or profiles.weights is None
        shares = np.where(told | (profiles.rows >= FEWEST_IN_CELL), profiles.shares, np.nan)
        limit = room if report else np.inf
        return cls(profiles, places, rest, report, limit, named, shares, scene.noun)

    @property
    def labels(self) -> list[Hashable]:
        return [self.profiles.labels[place] for place in self.places]

    @cached_property
    def hue_of(self) -> dict[Hashable, int]:
        labels = self.profiles.labels
        return dict(zip(labels, hues(labels).tolist(), strict=False))

    def clusters(self, labels: Iterable[Hashable]) -> TableColumn:
        labels = list(labels)
        return cells.names(self.noun, labels, [self.hue_of[label] for label in labels])

    @property
    def weighted(self) -> str:
        """To end a caption."""
        weights = self.profiles.weights
        return "" if weights is None else f" Figures are weighted by the column {weights!r}."

    def estimated(self, what: str, subject: str) -> str:
        return f" {subject} from a sample of the rows." if what in self.profiles.estimated else ""


def as_shares(values: Floats) -> list[str]:
    return ["" if np.isnan(value) else percent(value) for value in values.tolist()]


def as_amounts(values: Floats, beside: Floats | None = None) -> list[str]:
    """With the same decimals: three digits of the largest, and two of the differences.

    >>> as_amounts(np.array([0.428, 1.95, np.nan])), as_amounts(np.array([2001.2, 2001.43]))
    (['0.43', '1.95', ''], ['2,001.20', '2,001.43'])
    """
    known = values if beside is None else beside
    known = known[np.isfinite(known)]
    top, span = np.abs(known).max(initial=0) or 1.0, np.ptp(known) if len(known) else 0
    decimals = max(0, 2 - int(np.floor(np.log10(top))))
    if span > 1e-7 * top:
        decimals = max(decimals, 1 - int(np.floor(np.log10(span))))
    form = f"z,.{decimals}f" if 1e-4 <= top < 1e12 else ".2e"
    return ["" if np.isnan(v) else format(v, form).replace("-", "−") for v in values.tolist()]
