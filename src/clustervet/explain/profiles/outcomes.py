"""Rates and means by cluster of the known classes, and of columns that only describe."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustervet.explain.profiles import inference
from clustervet.explain.profiles.sums import Sums, ratio, traits_of
from clustervet.features.recipe import Column
from clustervet.types import Array, Floats

COLUMNS = [
    "column",
    "level",
    "cluster",
    "rows",
    "value",
    "low",
    "high",
    "overall",
    "lift",
    "p_value",
]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The `sums` of these `columns`. Those that are `signed` run below 0, and get no lift."""

    columns: list[Column]
    sums: Sums
    signed: frozenset[Hashable]

    def to_frame(self, clusters: Array, untested: dict[str, str]) -> pd.DataFrame:
        """A row for each trait and cluster. The tests are corrected as one family."""
        owners = [column for column in self.columns for _ in column.levels or (None,)]
        if not owners:
            return pd.DataFrame(columns=COLUMNS)
        sums, k = self.sums, len(clusters)
        is_rate = np.array([bool(column.levels) for column in owners])
        tested = np.array([str(column.name) not in untested for column in owners])
        low, high, raw = np.full((3, *sums.w.shape), np.nan)
        for own, intervals, tests in (
            (is_rate, inference.rate_intervals, inference.rate_tests),
            (~is_rate, inference.mean_intervals, inference.mean_tests),
        ):
            low[:, own], high[:, own] = intervals(sums.of_traits(own))
            raw[:, own & tested] = tests(sums.of_traits(own & tested))

        # The second of two levels, or of two clusters, only mirrors the first: it is the same test.
        second = [
            len(c.levels) == 2 and c is b for c, b in zip(owners, [None, *owners], strict=False)
        ]
        same = np.ix_(np.arange(k) * (k > 2), np.arange(len(owners)) - second)
        family = np.full(raw.shape, np.nan)
        family[same] = raw[same]

        shift, unit = np.array([(column.center, column.spread) for column in owners]).T
        value, overall, low, high = (
            each * unit + shift for each in (sums.mean, sums.overall().mean, low, high)
        )
        # A ratio of means says something only of amounts, which cannot lie below 0.
        signed = np.array([column.name in self.signed for column in owners])
        value, low = (np.where(signed, each, each.clip(0)) for each in (value, low))
        lift = np.where(signed, np.nan, ratio(value, overall))
        figures: list[Floats] = [value, low, high, overall, lift, inference.holm(family)[same]]
        names, levels = np.array(traits_of(self.columns), dtype=object).T
        cells = [
            names.repeat(k),
            pd.Series(levels.repeat(k), dtype=object),
            np.tile(clusters, len(owners)),
            sums.rows.T.ravel().astype(np.int64),
            *(np.broadcast_to(each, value.shape).T.ravel() for each in figures),
        ]
        return pd.DataFrame(dict(zip(COLUMNS, cells, strict=True)))
