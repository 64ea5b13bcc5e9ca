"""How many groups there are: one answer, with its evidence."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clustervet.clustering.rule_fitting import fit_rule, numbered
from clustervet.clustering.rules import AnyRule, Nearest
from clustervet.compute.parallel import one_blas_thread
from clustervet.results import Result
from clustervet.selection.alternatives import partitions_by_k
from clustervet.selection.groups import sample_of, search_groups, with_far_groups
from clustervet.selection.in_metric import Placing, in_metric
from clustervet.selection.segments import Cut, segment
from clustervet.types import Array, Axes, Floats, Ints, Json, MatrixLike, Metric, Seed
from clustervet.validation import (
    Labels,
    as_count,
    as_generator,
    as_new_rows,
    column_names,
)
from clustervet.valleys.extent import outlying_rows
from clustervet.valleys.separation import Separation, separation_in
from clustervet.valleys.thresholds import BELIEVED, CLEAR, FEWEST_TO_BE_SURE, FEWEST_TO_TELL
from clustervet.wording import listed

_MOST_ALTERNATIVES = 3


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Result):
    """The number of distinct groups, `k`, which is 1 when there are none.

    labels: each row's group, numbered from 0, largest first.
    alternatives: other credible values of k, nearest first.
    partitions: the labels for k and for each alternative.
    segmentation: when k is 1, the finest stable cut into usefully large parts; otherwise None.
    thin: whether the evidence is thin: few rows, or a valley close to the threshold.
    rows_examined: how many rows were searched; fewer than all in a large table.
    found: the number of groups before `k_max` merged any.
    outliers: for each row, whether it lies far from every group. It is labelled all the same.
    rule: what gives new rows their group, or their segment.
    """

    k: int
    labels: Ints
    alternatives: tuple[int, ...]
    partitions: dict[int, Ints]
    segmentation: Ints | None
    thin: bool
    rows_examined: int
    found: int
    outliers: Array
    rule: AnyRule
    _valleys: dict[int, float]
    _cuts: dict[int, Cut]
    _examined: tuple[Floats, Ints]
    columns: list[str] | None = None
    _placing: Placing | None = None

    @property
    def too_few(self) -> bool:
        """Whether no groups were found, among too few rows to tell."""
        return self.found == 1 and len(self.labels) < FEWEST_TO_TELL

    @property
    def answer(self) -> str:
        """The words that every verdict opens with."""
        if self.too_few:
            return "There are too few rows to tell whether there are groups"
        merged = f", merged here into {self.k}" if self.found > self.k else ""
        return f"There are {self.found if self.found > 1 else 'no'} distinct groups{merged}"

    @property
    def caveats(self) -> list[str]:
        thin = ["The evidence is thin."] if self.thin and not self.too_few else []
        others = [f"k = {k}" if k > 1 else "no groups at all" for k in self.alternatives]
        return thin + ([f"Also credible: {listed(others)}."] if others else [])

    @property
    def verdict(self) -> str:
        """The answer with its reason and caveats."""
        reason = "the rows thin out between every two" if self.found > 1 else "no valley shows"
        return " ".join([f"{self.answer}: {reason}.", *self.caveats])

    @cached_property
    def separation(self) -> Separation | None:
        """The valleys between the groups, or the lack of them between the segments."""
        smooth, codes = self._examined
        count = self.rule.k
        if count < 2:
            return None
        with one_blas_thread():
            return separation_in(smooth, Labels(codes, np.arange(count)))

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """By k: the weakest `valley`, in standard errors; a cut's `stability` and `smallest`."""
        cuts = pd.DataFrame(self._cuts.values(), list(self._cuts), Cut._fields, dtype=float)
        frame = pd.DataFrame({"valley": self._valleys, **cuts}, dtype=float)
        return frame.sort_index().rename_axis("k")

    def predict(self, X: MatrixLike) -> Ints:
        """The group of each new row, or its segment when there are no groups."""
        if self._placing is not None:
            return self.rule.assign(self._placing(X))
        return self.rule.assign(as_new_rows(X, self.columns, self.rule.width))

    def to_frame(self) -> pd.DataFrame:
        return self.evidence

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("k", "alternatives", "verdict", "thin", "rows_examined", "evidence")

    def plot(self, ax: Axes | None = None) -> Axes:
        from clustervet import plots

        return plots.curve(
            self.evidence.index,
            self.evidence["valley"].fillna(0),
            name="weakest valley (standard errors)",
            k=self.k,
            alternatives=self.alternatives,
            threshold=BELIEVED,
            ax=ax,
        )

    def __repr__(self) -> str:
        meaning = "" if self.k > 1 else " (no distinct groups)"
        return f"Choice(k={self.k}{meaning}, alternatives={self.alternatives})"


def choose_k(
    X: MatrixLike, *, metric: Metric = "euclidean", k_max: int | None = None, rng: Seed = 0
) -> Choice:
    """How many distinct groups the rows form, of any shape, and which row is in which.

    Groups are distinct if the rows thin out between them. The answer is the finest partition found
    with such a valley between every two groups, by about 3 standard errors. Skew, outliers,
    and the gaps between the values of a discrete column do not count. With no valley k is 1, and
    a `segmentation` is offered. Past 10,000 rows a sample is searched and all rows are assigned.
    Rows far from every group are looked for among all: a tight set of them is one more group, and
    the rest are `outliers`. More groups than `k_max` are merged, nearest first.
    `metric` is any of `silhouette`'s. Over 200 sparse columns are reduced first, as in `analyze`.

    >>> X = np.random.default_rng(0).normal(size=(300, 2))
    >>> choose_k(X).k
    1
    >>> X[:100] += 6
    >>> choice = choose_k(X)
    >>> choice.k, np.bincount(choice.labels).tolist()
    (2, [200, 100])
    """
    points, units, placing = in_metric(X, metric)
    choice = find_groups(points, units, k_max, rng)
    return replace(choice, columns=column_names(X), _placing=placing)


def find_groups(matrix: Floats, units: Floats | None, k_max: int | None, rng: Seed) -> Choice:
    """`choose_k`, with the evidence taken from `units` where the rows are not independent ones."""
    generator = as_generator(rng)
    most = len(matrix) if k_max is None else as_count(k_max, "k_max")
    evidence = matrix if units is None else units
    sample = sample_of(evidence, generator)
    bulk = _without_far_rows(sample)
    with one_blas_thread():
        groups, placed = with_far_groups(search_groups(bulk, generator), evidence, generator)
        found, by_k = len(groups.pieces), partitions_by_k(groups)
        k = min(found, most)
        others = [
            other for other, partition in by_k.items() if partition.credible and k != other <= most
        ]
        others = sorted(others, key=lambda other: abs(other - k))[:_MOST_ALTERNATIVES]
        rules = {
            count: placed.rule if count == found else fit_rule(groups.rows, by_k[count].labels)
            for count in (k, *others)
        }
        if k == 1 and units is not None:
            # Segments claim no evidence, and a few units would place their borders badly.
            bulk = _without_far_rows(sample_of(matrix, generator))
        segments = segment(bulk, most, generator) if k == 1 else None
    outliers = placed.far if units is None else outlying_rows(matrix, placed.rule.assign(matrix))[1]
    partitions = {count: numbered(rule, matrix) for count, rule in rules.items()}
    shown, rule = partitions[k]
    if segments is not None:
        shown, rule = numbered(Nearest.of(segments.centers), matrix)
    doubtful = by_k[k].evidence < CLEAR if k > 1 else 2 in others
    return Choice(
        k=k,
        labels=partitions[k][0],
        alternatives=tuple(others),
        partitions={count: labels for count, (labels, _) in partitions.items()},
        segmentation=None if segments is None else shown,
        thin=doubtful or len(evidence) < FEWEST_TO_BE_SURE,
        rows_examined=len(sample),
        found=found,
        outliers=outliers,
        rule=rule,
        _valleys={count: partition.evidence for count, partition in by_k.items()},
        _cuts={} if segments is None else segments.cuts,
        _examined=(groups.smooth, rule.assign(groups.rows)),
    )


def _without_far_rows(X: Floats) -> Floats:
    near: Floats = X[~outlying_rows(X, np.zeros(len(X), np.int64))[1]]
    return near
