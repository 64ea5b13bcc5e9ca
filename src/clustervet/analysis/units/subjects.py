"""Rows that repeat a subject, such as a patient or a country, count once."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from clustervet.analysis.units.sample import Doubt, Units, renumbered, residuals
from clustervet.analysis.units.side_columns import names_subjects, side_columns, spoken, tells_time
from clustervet.features.names import words_of
from clustervet.features.prepared import Prepared
from clustervet.finding import Finding
from clustervet.types import Floats, Ints

# The numbers cannot tell 60 countries from 60 kinds of thing, so a column's name has a say.
_KINDS = {"class", "classe", "label", "labels", "target", "truth", "true", "outcome", "y", "group"}
_KINDS |= {"grp", "cluster", "segment", "category", "kind", "type", "subtype", "celltype", "blob"}
_KINDS |= {"species", "genus", "taxon", "variety", "cultivar", "breed", "strain", "diagnosis"}
_KINDS |= {"digit", "letter", "topic", "intent", "genre", "activity", "regime", "component"}
_KINDS |= {"tissue", "disease", "phenotype", "genotype", "lineage", "condition", "treatment"}
# A column with fewer levels is taken to name groups: if its name or a column of times says that
# it holds subjects, and if not.
_FEWEST_NAMED, _FEWEST_UNNAMED = 5, 15
# Subjects matter if they explain this share of the variance that the groups leave.
_ALIKE = 0.25
# With fewer repeated rows, they may do so by luck.
_FEWEST_REPEATS = 30
# A group is one subject's if that subject has this share of its rows.
_OWNED = 0.8
# Columns with this rank correlation may repeat together because one is made from the other.
_RELATED = 0.9
# A subject counts in each group that holds at least this share of its rows in its main group.
_VISITED = 0.25
# With this many subjects, one row of each is enough to show groups.
_MANY = 30


def repeated_subjects(data: Prepared, units: Units, groups: Ints) -> Doubt | None:
    """One typical row for each subject in each group, if a subject's rows are alike."""
    found = []
    for name, subjects, measured in _candidates(data, data.input_rows[units.rows]):
        cells = renumbered(subjects * (groups.max() + 1) + groups)
        left, fixed = _left_over(units.points, groups, cells)
        owners = len(np.unique(subjects[_shares(cells, groups) >= _OWNED]))
        owned = bool(2 * owners > groups.max())
        if measured:
            # Equal measurements are alike by themselves, so these must show more.
            many = owned and owners >= _FEWEST_UNNAMED
            alike = many or _unrelated_measurements(units.points[:, fixed])
        else:
            alike = left < 1 - _ALIKE or owned
        if alike:
            found.append((measured, left, name, subjects, cells))
    if not found:
        return None
    *_, name, subjects, cells = min(found, key=lambda each: each[:2])
    where = spoken(name)
    count = subjects.max() + 1
    finding = Finding(
        "repeated_subjects",
        f"Rows with the same value of {where} are much alike, so groups were sought among its "
        f"{count:,} values and not among single rows.",
        f"To cluster these, average the rows of each. If {where} names the very groups that you "
        "are looking for, give it as the known classes, or take it out of the table.",
    )
    return Doubt(units.take(_typical_rows(units.points, subjects, cells)), finding)


def _candidates(data: Prepared, rows: Ints) -> Iterator[tuple[Hashable, Ints, bool]]:
    """Each column that might name subjects, its codes, and whether it passes for a measurement."""
    columns = [(name, cells.iloc[rows], measured) for name, cells, measured in side_columns(data)]
    times = [pd.factorize(cells)[0] for name, cells, _ in columns if tells_time(data, name, cells)]
    for name, cells, measured in columns:
        # Lists and the like cannot be hashed.
        texts = cells.map(str, na_action="ignore") if cells.dtype == object else cells
        codes, levels = pd.factorize(texts)
        repeated = _FEWEST_NAMED <= len(levels) < (codes >= 0).sum()
        if not repeated or not _KINDS.isdisjoint(words_of(name)):
            continue
        # A blank is a subject of its own.
        codes = renumbered(np.where(codes < 0, -1 - np.arange(len(codes)), codes))
        panel = not measured and any(_once_each(codes, when) for when in times)
        if panel or names_subjects(name):
            yield name, codes, False
        elif len(levels) >= _FEWEST_UNNAMED and np.median(np.bincount(codes)) > 1:
            yield name, codes, measured


def _once_each(subjects: Ints, times: Ints) -> bool:
    """Whether this is a panel: the subjects share their times, and have one row for each."""
    shared = 2 * len(np.unique(times)) <= len(times)
    return shared and len(np.unique(subjects * (times.max() + 2) + times)) == len(times)


def _left_over(points: Floats, groups: Ints, cells: Ints) -> tuple[float, Ints]:
    """The variance within cells over that within groups, and the columns that are fixed in cells.

    The ratio is taken over all columns together, or as a mean by column if that is less.
    """
    repeats = len(cells) - cells.max() - 1
    if repeats < _FEWEST_REPEATS:
        return 1.0, np.arange(0)
    left = (residuals(points, cells) ** 2).sum(axis=0) / repeats
    whole = (residuals(points, groups) ** 2).sum(axis=0) / (len(groups) - groups.max() - 1)
    nothing = 1e-18 * points.var(axis=0).max()
    varied = whole > nothing
    ratios = (
        (left.sum() / whole.sum(), np.mean(left[varied] / whole[varied])) if varied.any() else [1]
    )
    return float(min(ratios)), np.flatnonzero(left <= nothing)


def _shares(cells: Ints, groups: Ints) -> Floats:
    """For each row, the share of its group that its subject makes up."""
    shares: Floats = np.bincount(cells)[cells] / np.bincount(groups)[groups]
    return shares


def _unrelated_measurements(columns: Floats) -> bool:
    """Whether two of these are measurements that do not just rise or fall together."""
    frame = pd.DataFrame(columns)
    frame = frame.loc[:, frame.nunique() >= _FEWEST_UNNAMED]
    return bool((frame.rank().corr().abs() < _RELATED).any(axis=None))


def _typical_rows(points: Floats, subjects: Ints, cells: Ints) -> Ints:
    """Or any one row of each subject, if a join has made its rows copies in most columns."""
    copied = np.isclose(residuals(points, subjects), 0, atol=1e-9 * points.std(axis=0)).all(axis=0)
    if copied.mean() > 0.5 and subjects.max() >= _MANY - 1:
        shuffled = np.random.default_rng(0).permutation(len(subjects))
        return shuffled[np.unique(subjects[shuffled], return_index=True)[1]]
    order = np.lexsort(((residuals(points, cells) ** 2).sum(axis=1), cells))
    sizes = np.bincount(cells)
    typical = order[np.cumsum(sizes) - sizes]
    most = np.zeros(subjects.max() + 1, np.int64)
    np.maximum.at(most, subjects[typical], sizes)
    visited: Ints = typical[sizes >= _VISITED * most[subjects[typical]]]
    return visited
