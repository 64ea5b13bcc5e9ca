"""The names of the columns that are added to the rows."""

import itertools
import re
from collections.abc import Hashable, Iterable

from clustervet.files.spelling import fold

OUTPUT_COLUMNS = ("cluster", "silhouette", "silhouette_a", "silhouette_b", "neighbor")


def earlier_output(names: Iterable[Hashable]) -> set[str]:
    """The columns that `--output` added: complete sets, bare or with one suffix such as `_2`."""
    present = {name for name in names if isinstance(name, str)}
    suffixes = (m[1] for name in present if (m := re.fullmatch(r"silhouette_a(.*)", name)))
    sets = ({column + suffix for column in OUTPUT_COLUMNS} for suffix in suffixes)
    return {name for added in sets if added <= present for name in added}


def free_output_names(taken: Iterable[Hashable]) -> list[str]:
    """The output columns' names, with the first suffix that makes them all new.

    >>> free_output_names(["x", "Cluster"])[:2]
    ['cluster_2', 'silhouette_2']
    """
    folded = {fold(str(name)) for name in taken}
    suffixes = (f"_{number}" if number > 1 else "" for number in itertools.count(1))
    sets = ([column + suffix for column in OUTPUT_COLUMNS] for suffix in suffixes)
    return next(names for names in sets if folded.isdisjoint(names))
