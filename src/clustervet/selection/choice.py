"""How many groups there are: one answer, with its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from clustervet.clustering.rule_fitting import fit_rule, numbered
from clustervet.clustering.rules import AnyRule, Nearest
from clustervet.compute.parallel import one_blas_thread
from clustervet.results import Result
from clustervet.selection.alternatives import Alternative, best_families, families, partitions_by_k
from clustervet.selection.bells import has_curves
from clustervet.selection.groups import Groups, sample_of, search_groups, with_far_groups
from clustervet.selection.in_metric import Placing, in_metric
from clustervet.selection.levels import Ladder
from clustervet.selection.overlap import rivals_of
from clustervet.selection.proposals import likeness, numbered_anew
from clustervet.selection.sample import Level, Rivals, Route
from clustervet.selection.segments import Cut, segment
from clustervet.types import Array, Axes, Floats, Ints, Json, MatrixLike, Metric, Seed
from clustervet.validation import (
    Labels,
    as_count,
    as_generator,
    as_new_rows,
    column_names,
)
from clustervet.valleys.dips import dips, pooled
from clustervet.valleys.extent import outlying_rows
from clustervet.valleys.search import labels_of
from clustervet.valleys.separation import Separation, separation_in
from clustervet.valleys.thresholds import (
    BELIEVED,
    CLEAR,
    DOUBTFUL_DIPS,
    FEWEST_TO_BE_SURE,
    FEWEST_TO_TELL,
    OVERLAPPING,
    WARPING,
)
from clustervet.wording import listed

Kind: TypeAlias = Literal["distinct", "overlapping", "none", "too_few"]

_REASONS: dict[Kind, str] = {
    "distinct": "the rows thin out between every two",
    "overlapping": "the rows bunch together more than those of a single group would",
    "none": "the rows do not thin out between any sets of them",
    "too_few": "the rows do not thin out between any sets of them",
}


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Result):
    """The number of groups, `k`, which is 1 when there are none.

    labels: each row's group, numbered from 0, largest first.
    alternatives: other credible values of k, most credible first.
    partitions: the labels for k and for each alternative.
    segmentation: when k is 1, the finest stable cut into usefully large parts; otherwise None.
    thin: whether the evidence is thin: few rows, or borders close to the threshold.
    rows_examined: how many rows were searched; fewer than all in a large table.
    found: the number of groups before `k_max` merged any.
    outliers: for each row, whether it lies far from every group. It is labelled all the same.
    rule: what gives new rows their group, or their segment.
    route: what found the groups: "valleys", or the "bells" or "vote" that find those that touch.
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
    route: Route = "valleys"
    _unmerged: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    _examined_levels: dict[int, Ints] = field(default_factory=dict)

    @property
    def too_few(self) -> bool:
        """Whether no groups were found, among too few rows to tell."""
        return self.found == 1 and len(self.labels) < FEWEST_TO_TELL

    @property
    def kind(self) -> Kind:
        """ "distinct" groups have a valley between every two. Some "overlapping" ones touch."""
        if self.found == 1:
            return "too_few" if self.too_few else "none"
        return "overlapping" if self._touching is not None else "distinct"

    @cached_property
    def _touching(self) -> Array | None:
        """Which pairs overlap, of the groups as they were before `k_max` merged any."""
        if self.route == "valleys":
            return None
        found = self.separation
        if found is None or self.found > self.k:
            found = self._separation_of(self._unmerged, self.found)
        return None if found.all_separated else found.overlapping

    @property
    def levels(self) -> dict[int, Ints]:
        """The labels of up to five nested partitions by their k, from the most credible, `k`."""
        return {k: labels for k, labels in self.partitions.items() if k > 1 or k == self.k}

    @property
    def groups(self) -> str:
        """What was found, in a few words."""
        if self._touching is None:
            return f"{self.found if self.found > 1 else 'no'} distinct groups"
        if not self._touching.any(axis=1).all():
            return f"{self.found} groups, some of them overlapping"
        return f"{self.found} overlapping groups"

    @property
    def answer(self) -> str:
        """The words that every verdict opens with."""
        if self.too_few:
            return "There are too few rows to tell whether there are groups"
        merged = f", merged here into {self.k}" if self.found > self.k else ""
        verb = "may be" if 1 in self.alternatives else "are probably" if self.thin else "are"
        return f"There {verb} {self.groups}{merged}"

    @property
    def caveats(self) -> list[str]:
        thin = ["The evidence is thin."] if self.thin and not self.too_few else []
        ks = sorted(self.alternatives, key=lambda k: (k == 1, k))
        others = [f"{k} groups" if k > 1 else "no groups at all" for k in ks]
        return thin + ([f"Also credible: {listed(others)}."] if others else [])

    @property
    def verdict(self) -> str:
        """The answer with its reason and caveats."""
        return " ".join([f"{self.answer}: {_REASONS[self.kind]}.", *self.caveats])

    @cached_property
    def separation(self) -> Separation | None:
        """The valleys between the groups, or the lack of them between the segments."""
        return None if self.rule.k < 2 else self._separation_of(self._examined[1], self.rule.k)

    def _separation_of(self, codes: Ints, count: int) -> Separation:
        smooth, labels = self._examined[0], Labels(codes, np.arange(count))
        with one_blas_thread():
            if self.found == 1:
                return separation_in(smooth, labels)
            by_valleys = self.route == "valleys"
            return separation_in(smooth, labels, found_by="valleys" if by_valleys else "dips")

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """By k: the weakest `valley` and a level's pooled `dips`, both in standard errors; and a
        segmentation's `stability` and `smallest` share."""
        with one_blas_thread():
            levels = self._examined_levels.items()
            found = {k: pooled(dips(self._examined[0], at)) for k, at in levels if k > 1}
        cuts = pd.DataFrame(self._cuts.values(), list(self._cuts), Cut._fields, dtype=float)
        frame = pd.DataFrame({"valley": self._valleys, "dips": found, **cuts}, dtype=float)
        return frame.sort_index().rename_axis("k")

    def predict(self, X: MatrixLike) -> Ints:
        """The group of each new row, or its segment when there are no groups."""
        if self._placing is not None:
            return self.rule.assign(self._placing(X))
        return self.rule.assign(as_new_rows(X, self.columns, self.rule.width))

    def to_frame(self) -> pd.DataFrame:
        return self.evidence

    def to_dict(self) -> dict[str, Json]:
        names = "k", "kind", "alternatives", "verdict", "thin", "rows_examined", "evidence"
        return self._attributes(*names) | {"levels": list(self.levels)}

    def plot(self, ax: Axes | None = None) -> Axes:
        from clustervet import plots

        by_valleys = self.route == "valleys"
        column, name = ("valley", "weakest valley") if by_valleys else ("dips", "pooled dips")
        return plots.curve(
            self.evidence.index,
            self.evidence[column].fillna(0),
            name=f"{name} (standard errors)",
            k=self.k,
            alternatives=self.alternatives,
            threshold=BELIEVED if by_valleys else OVERLAPPING,
            ax=ax,
        )

    def __repr__(self) -> str:
        meaning = {"distinct": "", "overlapping": " (overlapping)"}.get(
            self.kind, " (no distinct groups)"
        )
        return f"Choice(k={self.k}{meaning}, alternatives={self.alternatives})"


def choose_k(
    X: MatrixLike, *, metric: Metric = "euclidean", k_max: int | None = None, rng: Seed = 0
) -> Choice:
    """How many groups the rows form, of any shape, and which row is in which.

    Groups are distinct if the rows thin out between every two, by about 3 standard errors, and
    overlapping if their borders together are thinner than one cloud's inside. Skew, outliers,
    and the gaps between the values of a discrete column do not count. With neither, k is 1, and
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
    choice = find_groups(points, units, k_max, rng, warped=not placing.coordinates.keeps_columns)
    return replace(choice, columns=column_names(X), _placing=placing)


def find_groups(
    matrix: Floats, units: Floats | None, k_max: int | None, rng: Seed, *, warped: bool = False
) -> Choice:
    """`choose_k`, with the evidence taken from `units` where the rows are not independent ones.

    The rows are `warped` if they are a metric's coordinates, and not the table's own columns.
    """
    generator = as_generator(rng)
    most = len(matrix) if k_max is None else as_count(k_max, "k_max")
    evidence = matrix if units is None else units
    sample = sample_of(evidence, generator)
    bulk = _without_far_rows(sample)
    with one_blas_thread():
        groups, placed = with_far_groups(search_groups(bulk, generator), evidence, generator)
        rivals = rivals_of(groups, generator, WARPING if warped else 0.0)
        better, rule = rivals.better, rivals.borders or placed.rule
        if better is None:
            by_k = partitions_by_k(groups)
            found = len(groups.pieces)
        else:
            rule = better.rule
            by_k = families(groups.smooth, numbered_anew(rule.assign(groups.rows)))
            found = max(by_k)
        k = min(found, most)
        if k < found:
            rule = fit_rule(groups.rows, by_k[k].labels)
        labels, rule = numbered(rule, matrix)
        ladder = Ladder(matrix, labels, groups.rows, rule.assign(groups.rows))
        valleys = {count: partition.evidence for count, partition in by_k.items()}
        for wanted, own_rule, valley in _offers(groups, placed.rule, rivals, by_k, k):
            if wanted.max() < most and (count := ladder.offer(wanted, own_rule)):
                same = count in by_k and likeness(wanted, by_k[count].labels) == 1
                valleys[count] = by_k[count].evidence if same else valley
        if k == 1 and units is not None:
            # Segments claim no evidence, and a few units would place their borders badly.
            bulk = _without_far_rows(sample_of(matrix, generator))
        segments = segment(bulk, most, generator) if k == 1 else None
    outliers = placed.far if units is None else outlying_rows(matrix, placed.rule.assign(matrix))[1]
    partitions, shown = ladder.levels, labels
    if segments is not None:
        shown, rule = numbered(Nearest.of(segments.centers), matrix)
    if better is None:
        doubtful = by_k[k].evidence < CLEAR if k > 1 else len(partitions) > 1
    else:
        doubtful = better.margin < DOUBTFUL_DIPS
    if k > 1 and (by_k[1].credible if better is None else doubtful and len(groups.pieces) == 1):
        partitions[1] = np.zeros_like(labels)
    return Choice(
        k=k,
        labels=labels,
        alternatives=tuple(partitions)[1:],
        partitions=partitions,
        segmentation=None if segments is None else shown,
        thin=doubtful or len(evidence) < FEWEST_TO_BE_SURE,
        rows_examined=len(sample),
        found=found,
        outliers=outliers,
        rule=rule,
        route="valleys" if better is None else better.route,
        _valleys={n: v for n, v in valleys.items() if better is None or not np.isnan(v)},
        _cuts={} if segments is None else segments.cuts,
        _examined=(groups.smooth, rule.assign(groups.rows)),
        _unmerged=by_k[found].labels,
        _examined_levels=ladder.examined,
    )


def _offers(
    groups: Groups, distinct: AnyRule, rivals: Rivals, by_k: dict[int, Alternative], k: int
) -> Iterator[tuple[Ints, AnyRule | None, float]]:
    """Other partitions of the examined rows, most credible first, with their weakest valleys."""
    if rivals.better is not None and len(groups.pieces) > 1 and _stands(groups, rivals.better):
        yield distinct.assign(groups.rows), distinct, float(groups.evidence.min())
    for count in sorted(by_k, key=lambda count: abs(count - k)):
        if by_k[count].credible and 1 < count != k:
            yield by_k[count].labels, None, by_k[count].evidence
    for level in rivals.others:
        yield level.rule.assign(groups.rows), level.rule, np.nan
    if (labels := best_families(groups.smooth, by_k[k].labels)) is not None:
        yield labels, None, np.nan


def _stands(groups: Groups, better: Level) -> bool:
    """A ring of bells around another is no group."""
    return better.route == "vote" or not has_curves(groups.smooth, labels_of(groups.pieces))


def _without_far_rows(X: Floats) -> Floats:
    near: Floats = X[~outlying_rows(X, np.zeros(len(X), np.int64))[1]]
    return near
