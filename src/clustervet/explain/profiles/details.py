"""The parts of the profiles that cost more than a pass of sums, each made on first use."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from clustervet.explain.profiles.members import Members, everyone
from clustervet.explain.profiles.outcomes import Outcomes
from clustervet.explain.profiles.rules import find_rules, measure
from clustervet.explain.profiles.sums import Trait, traits_of
from clustervet.explain.profiles.traits import Traits
from clustervet.features.entangled import entangled
from clustervet.features.names import holds_names
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import Column
from clustervet.features.sample import SAMPLE_ROWS
from clustervet.types import Floats, Ints

# A rule is sought among so many columns: those that mark the cluster, and part it from its nearest.
_MARKING, _PARTING = 16, 8
_GLANCE = 200


@dataclass(frozen=True, eq=False)
class Details:
    """`sample` has the columns of `data.profiled` and of `outcomes`, and those of free text.

    `codes` are the places among the clusters of the rows of `data.X`, if those are in memory.
    """

    data: Prepared
    traits: Traits
    outcomes: Outcomes
    sample: Members
    codes: Ints | None
    _medians: dict[str, Floats] = field(default_factory=dict)

    @cached_property
    def _fullest(self) -> Members:
        """Every row, unless they are on Dask, or in an array that has been changed since."""
        data, sample = self.data, self.sample
        if sample.complete or self.codes is None:
            return sample
        some = sample.frame.iloc[:: len(sample.frame) // _GLANCE + 1]
        now = data.table.take(some.index).set_axis(some.index)
        if not all(now[column.name].equals(some[column.name]) for column in data.profiled):
            return sample
        return everyone(data.table, data.keep.parts[0], self.codes, sample.k, data.weights)

    @property
    def estimated(self) -> tuple[str, ...]:
        words = ("words",) if self.data.texts and not self.sample.complete else ()
        return words if self._fullest.complete else ("medians", "rules", *words)

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {str(column.name): column for column in self.data.profiled}

    def medians(self, name: str) -> Floats | None:
        if name not in self._columns or self._columns[name].levels:
            return None
        if name not in self._medians:
            self._medians[name] = self._fullest.medians(self._columns[name])
        return self._medians[name]

    @cached_property
    def rules(self) -> pd.DataFrame:
        found = find_rules(self.sample, list(map(self._telling, range(self.sample.k))))
        figures = np.array([measure(self._fullest, rule, row) for row, rule in enumerate(found)])
        columns = {"rule": [rule.text for rule in found]}
        return pd.DataFrame(
            columns | {"precision": figures[:, 0], "coverage": figures[:, 1]}, self.traits.index
        )

    @cached_property
    def _for_rules(self) -> Ints:
        """The traits of the columns that formed the clusters, or that lie beside an embedding."""
        traits = self.traits
        usable = [
            name in self._columns and (level is None or not holds_names(name))
            for name, level in traits.traits
        ]
        return np.flatnonzero(
            np.array(usable, bool) & (traits.formed | (self.data.embedding is not None))
        )

    def _telling(self, row: int) -> list[Column]:
        traits, places = self.traits, self._for_rules
        marking = traits.deviations[row, places]
        parting = marking - traits.deviations[traits.nearest[row], places]

        def ranked(effects: Floats) -> list[str]:
            order = places[np.argsort(-np.abs(effects).round(9), kind="stable")]
            return list(dict.fromkeys(traits.traits[place][0] for place in order.tolist()))

        names = ranked(marking)
        names = list(dict.fromkeys([*names[:_MARKING], *ranked(parting)[:_PARTING], *names]))
        return [self._columns[name] for name in names[: _MARKING + _PARTING]]

    @cached_property
    def holders(self) -> dict[Trait, float]:
        rows = self.outcomes.sums.holders.sum(axis=0).tolist()
        return dict(zip(traits_of(self.outcomes.columns), rows, strict=True))

    @cached_property
    def untested(self) -> dict[str, str]:
        """A test of what formed the clusters would find only that they were made to differ."""
        data, columns = self.data, self.outcomes.columns
        reasons: dict[Hashable, str] = dict(data.entangled)
        others = [column for column in columns if column.name not in reasons]
        if others and data.embedding is None:
            clustered = np.flatnonzero(self.sample.codes < self.sample.k)
            rows = self.sample.frame.iloc[clustered[:: -(-len(clustered) // SAMPLE_ROWS)]]
            values = np.column_stack([column.read(rows) for column in (*data.columns, *others)])
            reasons |= entangled(data.columns, others, values)
        return {str(c.name): reasons[c.name] for c in columns if c.name in reasons}

    @cached_property
    def described(self) -> pd.DataFrame:
        return self.outcomes.to_frame(self.traits.clusters, self.untested)
