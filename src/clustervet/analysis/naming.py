"""The user's names for the clusters, which then are their labels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from clustervet.analysis.numbering import jaccards
from clustervet.errors import InputError
from clustervet.features.values import as_text
from clustervet.files.spelling import fold
from clustervet.types import Array, Ints, PerRow
from clustervet.validation import is_dask
from clustervet.wording import counted, listed, option

# A rival's cluster takes a name only if it is mostly the same rows. No two can then claim one.
_SAME_CLUSTER = 0.5


class Name(str):
    """Text that sorts as its cluster's number would, so that naming moves no column or colour."""

    __slots__ = ("place",)
    place: int

    @classmethod
    def at(cls, place: int, text: str) -> Self:
        name = cls(text)
        name.place = place
        return name

    def __lt__(self, other: object) -> bool:
        if isinstance(other, Name):
            return self.place < other.place
        return isinstance(other, str) and str(self) < other

    def __gt__(self, other: object) -> bool:
        if isinstance(other, Name):
            return self.place > other.place
        return not isinstance(other, str) or str(self) > other


def as_names(names: Any) -> list[str] | None:
    if names is None:
        return None
    if isinstance(names, str | bytes | Mapping | set) or not isinstance(names, Iterable):
        raise InputError("Give the names as a list, with one for each cluster in order.")
    return ["" if pd.isna(name) is True else as_text(name).strip() for name in names]


def check_names(names: Sequence[str], k: int) -> None:
    there = f"There {'is' if k == 1 else 'are'} {counted(k, 'cluster')}"
    if len(names) != k:
        raise InputError(
            f"{there}, but {option('names')} gives {counted(len(names), 'name')}. Give one for "
            "each, in the order in which a run without names shows them."
        )
    if not all(names):
        raise InputError(f"{there}, and name {names.index('') + 1} is empty. Give each a name.")
    counts = Counter(map(fold, names))
    if repeated := dict.fromkeys(name for name in names if counts[fold(name)] > 1):
        raise InputError(
            f"{there}, and each needs a name of its own. Repeated: {listed(map(repr, repeated))}."
        )


def named(labels: PerRow, clusters: Array, names: Sequence[str] | None) -> PerRow:
    """The `labels`, with the `names` in place of these `clusters`. Noise stays as it is."""
    if names is None:
        return labels
    check_names(names, len(clusters))
    if is_dask(labels):
        blocks: Any = labels
        lazy: PerRow = blocks.map_blocks(named, clusters, names, meta=np.empty(0, object))
        return lazy
    places = pd.Index(clusters).get_indexer(pd.Index(labels))
    texts: Array = np.fromiter((Name.at(*pair) for pair in enumerate(names)), object)[places]
    texts[places < 0] = labels[places < 0]
    return texts


def named_alike(labels: Ints, shown: Ints, names: Sequence[str] | None) -> PerRow:
    """A rival's clusters, under the names of those `shown` where they are much the same."""
    if names is None:
        return labels
    texts = []
    for number, overlaps in enumerate(jaccards(labels, shown)):
        unnamed = f"other {number}"
        while unnamed in names:
            unnamed += "′"
        texts.append(names[overlaps.argmax()] if overlaps.max() > _SAME_CLUSTER else unnamed)
    return named(labels, np.arange(len(texts)), texts)


def as_plain_text(labels: PerRow) -> PerRow:
    """The `labels` with any names as ordinary strings, which can be pickled and sent anywhere."""
    if labels.dtype != object or is_dask(labels):
        return labels
    codes, distinct = pd.factorize(labels)
    plain = np.fromiter((str(x) if isinstance(x, Name) else x for x in distinct), object)
    return np.asarray(plain[codes])
