"""Rows on Dask, and the small summaries of them that k-means brings back."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from clustervet.clustering.fitting import fit_of_labels
from clustervet.clustering.rescaling import Rescaling, check_magnitude
from clustervet.clustering.tiled import Tiled
from clustervet.compute.blocks import Blocks, as_blocks
from clustervet.compute.parallel import current_client
from clustervet.errors import InputError
from clustervet.types import Floats
from clustervet.validation import as_matrix

# A table to cluster, made part by part from a part of the rows and its position.
TableMaker: TypeAlias = Callable[[Floats, int], Floats]

# Every fit reads this many values before the next ones are loaded, so they stay in the cache.
_CACHED_VALUES = 2**19
_MOST_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class DaskRows:
    """`lazy` and `blocks` are the same validated matrices; `blocks` is for repeated passes."""

    lazy: Blocks
    blocks: Blocks
    lengths: list[int]
    mean: Floats

    @classmethod
    def of(cls, X: Any) -> "DaskRows":
        lazy = as_blocks(X=X)[0].map(_as_rows, X.shape[1] if X.ndim == 2 else 1)
        return cls.surveyed(lazy)

    @classmethod
    def surveyed(cls, lazy: Blocks) -> "DaskRows":
        # With no workers to hold them, persisting would load all rows into this process.
        blocks = lazy.persist() if _has_workers() else lazy
        lengths, sums, magnitudes = zip(*blocks.collect(_survey), strict=True)
        if sum(lengths) == 0 or len(sums[0]) == 0:
            raise InputError(f"X is empty: {sum(lengths)} rows by {len(sums[0])} columns.")
        check_magnitude(max(magnitudes))
        return cls(lazy, blocks, list(lengths), np.sum(sums, axis=0) / sum(lengths))

    @property
    def n(self) -> int:
        return sum(self.lengths)

    @property
    def positions(self) -> Blocks:
        return Blocks(list(range(len(self.lengths))), True)

    def cells(
        self, tables: Sequence[TableMaker], k: int, entropy: int
    ) -> list[tuple[Floats, Floats]]:
        """For each table, the means and sizes of some small cells of every part."""
        most = min(64 + 2 * k, _MOST_CELLS // len(self.lengths))
        parts = self.blocks.collect(_cut_into_cells, self.positions, tables, k, most, entropy)
        return [
            (np.vstack([means for means, _ in cells]), np.concatenate([n for _, n in cells]))
            for cells in zip(*filter(None, parts), strict=True)
        ]

    def tally(
        self, tables: Sequence[TableMaker], centers: list[list[Floats]]
    ) -> list[list["Tally"]]:
        """One pass: for each table and each of its sets of centres, the clusters they attract."""
        parts = self.blocks.map(_tally_part, self.positions, tables, centers)
        tallies: list[list[Tally]] = parts.merge(_merge_parts).gather()[0]
        return tallies


def as_given(part: Floats, _position: int) -> Floats:
    return part


class Tally(NamedTuple):
    sizes: Floats
    means: Floats
    wss: float

    def merge(self, other: "Tally") -> "Tally":
        """Chan's pairwise update, in which nothing cancels."""
        sizes = self.sizes + other.sizes
        share, apart = other.sizes / np.maximum(sizes, 1), other.means - self.means
        between = (self.sizes * share) @ np.einsum("ij,ij->i", apart, apart)
        return Tally(sizes, self.means + share[:, None] * apart, self.wss + other.wss + between)


def _has_workers() -> bool:
    if current_client() is None and (distributed := sys.modules.get("distributed")):
        with suppress(ValueError):
            return distributed.default_client() is not None
    return current_client() is not None


def _as_rows(part: Any, columns: int) -> Floats:
    rows = as_matrix(part, name="A partition of X", allow_empty=True)
    return rows if len(rows) else np.zeros((0, columns))


def _survey(part: Floats) -> tuple[int, Floats, float]:
    return len(part), part.sum(axis=0), max(part.max(initial=0), -part.min(initial=0))


def _cut_into_cells(
    part: Floats, position: int, tables: Sequence[TableMaker], k: int, most: int, entropy: int
) -> list[tuple[Floats, Floats]]:
    if len(part) == 0:
        return []
    count = min(len(part), max(k, min(most, len(part) // 8)))
    rng, found = np.random.default_rng([entropy, position]), []
    chances = rng.random((1, count, 2))
    for table in tables:
        rows = table(part, position)
        tiled = Tiled(rows, Rescaling.exact(rows.shape[1]), 1)
        cells = fit_of_labels(rows, tiled.assign(rows[tiled.seed(chances)[0]])[0], count)
        found.append((cells.centers[cells.sizes > 0], cells.sizes[cells.sizes > 0]))
    return found


def _tally_part(
    part: Floats, position: int, tables: Sequence[TableMaker], centers: list[list[Floats]]
) -> list[list[Tally]] | None:
    if len(part) == 0:
        return None
    return [
        _tally_rows(table(part, position), sets) if sets else []
        for table, sets in zip(tables, centers, strict=True)
    ]


def _tally_rows(rows: Floats, sets: list[Floats]) -> list[Tally]:
    tallies: list[Tally] = []
    step = max(_CACHED_VALUES // rows.shape[1], 1024)
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        tiled = Tiled(some, Rescaling.exact(rows.shape[1]), 1)
        fits = (fit_of_labels(some, tiled.assign(centers)[0], len(centers)) for centers in sets)
        more = [Tally(fit.sizes, fit.centers, fit.wss) for fit in fits]
        tallies = list(map(Tally.merge, tallies, more)) if tallies else more
    return tallies


def _merge_parts(one: Any, other: Any) -> Any:
    if one is None or other is None:
        return other if one is None else one
    return [list(map(Tally.merge, *pair)) for pair in zip(one, other, strict=True)]
