"""Among many columns, such as genes or words, the few that mark each cluster."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from clustervet.explain.profiles.sums import ratio
from clustervet.types import Array, Floats, Ints

MARKERS_PER_CLUSTER = 10
# A marker's mean lies this many standard errors above the others', as chance seldom makes it.
_SURE = 4.0


class Panel(NamedTuple):
    """Columns' figures: `overall` and `spread` by column, and the others as clusters × columns.

    `amounts` are the means of which a ratio makes sense, and else NaN.
    """

    names: Sequence[str]
    values: Floats
    overall: Floats
    spread: Floats
    nonzero: Floats
    amounts: Floats

    @property
    def effects(self) -> Floats:
        varies = self.spread > 1e-6 * np.abs(self.overall)
        return np.nan_to_num(self.values - self.overall) / np.where(varies, self.spread, np.inf)

    def best(self, rows: Floats, shares: Floats) -> list[Ints]:
        """For each cluster of so many effective `rows`, the places of its markers, best first."""
        effects, odds = self.effects, ratio(shares, 1 - shares)[:, None]
        # What is left of the variance on either side of the cluster's border.
        within = (1 - effects**2 * odds).clip(0)
        sure = effects > _SURE * np.sqrt(within * ratio(1 - shares, rows)[:, None])
        best = np.argsort(-effects.round(9), axis=1, kind="stable")[:, :MARKERS_PER_CLUSTER]
        return [places[marks[places]] for places, marks in zip(best, sure, strict=True)]

    def parting(self, nearest: Ints) -> Ints:
        """For each cluster, the column in which it differs most from its nearest."""
        return np.asarray(np.abs(self.effects - self.effects[nearest]).argmax(axis=1))

    def table(self, own: list[Ints], clusters: Array, shares: Floats) -> pd.DataFrame:
        """A row for each cluster and marker, against the rows of all other clusters."""
        rows, places = np.repeat(np.arange(len(own)), list(map(len, own))), np.concatenate(own)
        others = np.where(np.eye(len(shares), dtype=bool), 0, shares)[rows]

        def elsewhere(figures: Floats) -> Floats:
            figures = figures[:, places].T
            return ratio(np.nansum(others * figures, 1), (others * ~np.isnan(figures)).sum(axis=1))

        with np.errstate(divide="ignore", invalid="ignore"):
            fold = self.amounts[rows, places] / elsewhere(self.amounts)
        columns = {
            "cluster": clusters[rows],
            "marker": [str(self.names[place]) for place in places],
            "mean": self.values[rows, places],
            "mean_elsewhere": elsewhere(self.values),
            "fold_change": fold,
            "nonzero": self.nonzero[rows, places],
            "nonzero_elsewhere": elsewhere(self.nonzero),
        }
        return pd.DataFrame(columns)
