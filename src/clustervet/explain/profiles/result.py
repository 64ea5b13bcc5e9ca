"""What sets each cluster apart, in the table's own columns and units."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.explain.profiles import phrases
from clustervet.explain.profiles.details import Details
from clustervet.explain.profiles.traits import Traits
from clustervet.features.embedding.markers import is_word
from clustervet.features.names import holds_names
from clustervet.results import Result, plain
from clustervet.types import Axes, Floats, Json

ALL_ROWS = "all rows"
_PICTURED = 8
# A median is some row's own value, so it takes more rows to hide which.
_FEWEST_FOR_MEDIAN = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Profiles(Traits, Result):
    """What the clusters are: see `table`, `summary`, `names`, `rules` and `described`.

    `central` are the rows of `data.X` nearest to each cluster's centre, and `typical` their names.
    `marker_table` has each marker's figures. `weights` names the column of design weights, if any.
    """

    central: dict[Hashable, list[int]]
    typical: dict[Hashable, list[str]]
    marker_table: pd.DataFrame
    weights: str | None
    _details: Details
    _discreet: bool = False

    @property
    def unmarked(self) -> str:
        """What to say of a cluster with no marked trait."""
        return "near the average in every column" if self.traits else "no column describes it"

    @property
    def estimated(self) -> tuple[str, ...]:
        """What rests on a sample of the rows: "medians", "rules" or "words"."""
        return self._details.estimated

    @cached_property
    def effects(self) -> pd.DataFrame:
        """How many standard deviations each cluster lies from the overall mean, per trait."""
        names = [name if level is None else f"{name}={level}" for name, level in self.traits]
        return pd.DataFrame(self.deviations, self.index, names)

    @cached_property
    def marked(self) -> dict[Hashable, list[tuple[str, str]]]:
        """For each cluster, its most marked traits, with their figures against all rows'."""
        return dict(zip(self.labels, map(list, phrases.marked(self)), strict=True))

    @cached_property
    def summary(self) -> dict[Hashable, str]:
        """For each cluster, its most marked traits in words."""
        return {
            label: ", ".join(f"{trait} ({figures})" for trait, figures in traits) or self.unmarked
            for label, traits in self.marked.items()
        }

    @cached_property
    def contrasts(self) -> dict[Hashable, str]:
        """For each cluster, what parts it most from the one most like it."""
        found = (phrases.against_other(self, *pair) for pair in enumerate(self.nearest.tolist()))
        texts = ("" if each is None else f"{each.words} ({each.figures})" for each in found)
        return dict(zip(self.labels, texts, strict=True))

    @cached_property
    def names(self) -> dict[Hashable, str]:
        """A suggested name for each cluster. No two are the same, and none gives a row away."""
        return dict(zip(self.labels, phrases.names(self.without_cells()), strict=True))

    @cached_property
    def by_cluster(self) -> pd.DataFrame:
        columns = {
            "size": self.sizes,
            "share": self.shares,
            **({} if self.weights is None else {"rows": self.rows}),
            "name": list(self.names.values()),
            "summary": list(self.summary.values()),
            "nearest": self.clusters[self.nearest],
            "contrast": list(self.contrasts.values()),
            "typical": [", ".join(self.typical.get(label, [])) for label in self.labels],
        }
        return pd.DataFrame(columns, self.index)

    @cached_property
    def ranked(self) -> list[int]:
        """The places of the traits that `table` shows, by how much their columns differ.

        Those that formed the clusters come first. Of a wide table's, only markers are shown.
        """
        told = (p for row in range(len(self.labels)) for p in phrases.marked_places(self, row))
        marking = set[str]().union(*self.markers.values())
        marking |= {self.traits[place][0] for place in told}
        shown = [
            p
            for p, (name, _) in enumerate(self.traits)
            if name in marking or name not in self.panel
        ]
        explained = self.explained
        return sorted(shown, key=lambda p: (not self.formed[p], -explained[self.traits[p][0]]))

    def medians(self, column: str) -> Floats | None:
        """Each cluster's median and then all rows', or None if the column has no numbers."""
        found = self._details.medians(column)
        if found is None or not self._discreet:
            return found
        counts = self.counts[:, self.traits.index((column, None))]
        return np.where(np.append(counts, counts.sum()) < _FEWEST_FOR_MEDIAN, np.nan, found)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Clusters across the top, and then all rows. Down the side are sizes, and then columns.

        A column of numbers has its mean and median, and a category the share of each level.
        """
        lines = {
            ("", "size"): np.append(self.sizes, self.sizes.sum()),
            ("", "share"): np.append(self.shares, 1),
        }
        for place in self.ranked:
            name, level = self.traits[place]
            figure = "mean" if level is None else f"share of {level}"
            lines[name, figure] = np.append(self.values[:, place], self.overall[place])
            if level is None and (medians := self.medians(name)) is not None:
                lines[name, "median"] = medians
        index = pd.MultiIndex.from_tuples(lines, names=["column", "figure"])
        top = pd.Index([*self.labels, ALL_ROWS], name="cluster", tupleize_cols=False)
        return pd.DataFrame(np.array(list(lines.values())), index, top)

    @cached_property
    def rules(self) -> pd.DataFrame:
        """By cluster: a `rule` for `DataFrame.query`, or "" where the columns give none.

        `precision` is the share of the rows that fit it which are in the cluster, and `coverage`
        the share of the cluster's rows that fit it.
        """
        rules = self._details.rules.copy()
        if self._discreet:
            rules.loc[self.rows < FEWEST_IN_CELL] = "", np.nan, np.nan
        return rules

    @cached_property
    def described(self) -> pd.DataFrame:
        """The known classes and the columns that only describe: a row per trait and cluster.

        `value` is the cluster's rate or mean, `low` and `high` its 95% interval, and `lift` its
        ratio to `overall`. `p_value` tests the cluster against the others, with Holm's correction
        over the whole frame. It is NaN for the columns in `untested`.
        """
        frame = self._details.described
        if not self._discreet:
            return frame
        traits = zip(frame["column"], frame["level"], strict=True)
        shown = [_may_show(trait, self._details.holders[trait]) for trait in traits]
        return frame[np.array(shown, bool) & (frame["rows"] >= FEWEST_IN_CELL)]

    @property
    def untested(self) -> dict[str, str]:
        """The described columns that get no p-value, each with the reason."""
        return self._details.untested

    def without_cells(self) -> "Profiles":
        """Without what would give a row away: tiny clusters, rare levels, and people's names."""
        if self._discreet:
            return self
        kept = self.only([_may_show(*each) for each in zip(self.traits, self.holders, strict=True)])
        large = self.marker_table["cluster"].isin(self.index[self.rows >= FEWEST_IN_CELL])
        return replace(
            kept,
            values=np.where(kept.counts < FEWEST_IN_CELL, np.nan, kept.values),
            marker_table=self.marker_table[large],
            _discreet=True,
        )

    def without_unasked_words(self) -> "Profiles":
        """Any word may be a person's name, so only those of texts named in `describe` stay."""
        if not self.unasked_texts:
            return self
        words = set(filter(is_word, self.panel)) - self.forming
        return replace(
            self.only([name not in words for name, _ in self.traits]),
            panel=self.panel - words,
            markers={at: [n for n in own if n not in words] for at, own in self.markers.items()},
            marker_table=self.marker_table[~self.marker_table["marker"].isin(words)],
        )

    @property
    def unasked_texts(self) -> list[str]:
        """The columns of free text that give words, though `describe` does not name them all."""
        texts = self._details.data.texts
        return [] if all(texts.values()) else list(map(str, texts))

    def to_frame(self) -> pd.DataFrame:
        """A row per cluster and trait, the most marked traits first."""
        traits = np.argsort(-np.abs(self.deviations), axis=1, kind="stable").ravel()
        rows = np.repeat(np.arange(len(self.clusters)), len(self.traits))
        names, levels = np.array(self.traits, dtype=object).reshape(-1, 2).T
        columns = {
            "cluster": self.clusters[rows],
            "column": names[traits],
            "level": levels[traits],
            "value": self.values[rows, traits],
            "overall": self.overall[traits],
            "effect": self.deviations[rows, traits],
        }
        return pd.DataFrame(columns)

    def to_dict(self) -> dict[str, Json]:
        table = [
            {"column": column, "figure": figure, "values": line[:-1], "overall": line[-1]}
            for (column, figure), line in zip(self.table.index, self.table.to_numpy(), strict=True)
        ]
        names = "by_cluster effects explained markers marker_table rules described untested"
        return {"table": plain(table)} | self._attributes(*names.split(), "weights", "estimated")

    def _summary_frame(self) -> pd.DataFrame:
        return self.by_cluster

    def plot(self, ax: Axes | None = None) -> Axes:
        from clustervet import plots

        # Of two levels, the first only mirrors the second.
        names = pd.Series([name for name, _ in self.traits])
        mirrors = (names.map(names.value_counts()) == 2) & ~names.duplicated()
        # The smallest cluster's markers stand out most, and would fill the picture.
        lists, each = self.markers.values(), -(-_PICTURED // len(self.clusters))
        leading = {name for own in lists for name in own[:each]}
        lesser = self.panel - leading if leading else set()
        effects = self.effects.loc[:, ~(mirrors | names.isin(lesser)).to_numpy()]
        return plots.profiles(effects, self.clusters, effects.columns, ax=ax)

    def __repr__(self) -> str:
        lines = [f"  {label}: {words}" for label, words in list(self.summary.items())[:10]]
        weighted = "" if self.weights is None else f", weights={self.weights!r}"
        return "\n".join([f"Profiles(k={len(self.clusters)}{weighted})", *lines])


def _may_show(trait: tuple[str, str | None], holders: float) -> bool:
    name, level = trait
    return holders >= FEWEST_IN_CELL and (level is None or not holds_names(name))
