"""The columns that may say whose row this is, or when it was taken."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import pandas as pd

from clustervet.features.names import names_a_code, words_of
from clustervet.features.prepared import Prepared

# Known classes and other clusterings are answers, which the search must never see.
_ANSWERS = ("classes", "label", "clustering", "output")
_TIME_WORDS = {"date", "timestamp", "time", "t", "year", "month", "week", "day", "step", "frame"}
_TIME_WORDS |= {"visit", "wave", "period", "trial"}
_SUBJECTS = {"subject", "subj", "patient", "participant", "respondent", "person", "individual"}
_SUBJECTS |= {"donor", "user", "customer", "client", "student", "employee", "player", "speaker"}
_SUBJECTS |= {"animal", "mouse", "rat", "household", "firm", "company", "store", "school", "name"}
_SUBJECTS |= {"hospital", "country", "city", "station", "device", "sensor", "machine", "entity"}
# Among more columns than this, a measurement is one of a series, and no code in disguise.
_MOST_COLUMNS = 60


class SideColumn(NamedTuple):
    """An unnamed index has the name None. Numbers are `measured` unless known to be codes."""

    name: Hashable
    cells: pd.Series
    measured: bool


def side_columns(data: Prepared) -> Iterator[SideColumn]:
    """The levels of the index, and the columns other than answers."""
    table = data.table
    if data.embedding is not None:
        # What stands beside an embedding, such as a topic or a cell type, mostly names its groups.
        return
    if not isinstance(table.index, pd.RangeIndex):
        for level, name in enumerate(table.index.names):
            yield SideColumn(name, pd.Series(table.index.get_level_values(level)), False)
    for name, dtype in table.dtypes.items():
        reason = data.unused.get(name, "")
        if data.kinds.get(name) == "other" or any(word in reason for word in _ANSWERS):
            continue
        coded = reason.startswith(("identifier", "dates")) or data.kinds.get(name) == "category"
        coded |= reason.startswith("ignored") and dtype.kind != "f"
        measured = not coded and (dtype.kind in "iuf" or data.kinds.get(name) == "measurement")
        if not measured or table.shape[1] <= _MOST_COLUMNS or names_subjects(name):
            yield SideColumn(name, table[name], measured)


def names_subjects(name: Hashable) -> bool:
    return names_a_code(name) or not _SUBJECTS.isdisjoint(words_of(name)[-1:])


def tells_time(data: Prepared, name: Hashable, cells: pd.Series) -> bool:
    dated = cells.dtype.kind == "M" or data.unused.get(name) == "dates"
    return dated or (cells.dtype.kind in "iuf" and not _TIME_WORDS.isdisjoint(words_of(name)))


def spoken(name: Hashable) -> str:
    return "the index" if name is None else repr(str(name))
