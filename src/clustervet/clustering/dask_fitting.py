"""k-means on Dask. A pass over the rows is slow to schedule, so each advances every fit at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustervet.clustering.dask_rows import DaskRows, TableMaker, Tally, as_given
from clustervet.clustering.fit_kernels import MAX_ITERATIONS, start_tolerance
from clustervet.clustering.fitting import draw_chances, nearest_centers
from clustervet.clustering.rescaling import Rescaling
from clustervet.clustering.tiled import Tiled
from clustervet.compute.blocks import Blocks
from clustervet.types import Floats, Ints


@dataclass(eq=False)
class Fit:
    """Centres, and the tally of the rows nearest to them."""

    centers: Floats
    tally: Tally | None = None
    wss: float = np.inf


@dataclass(frozen=True, eq=False)
class SpreadPartition:
    """Clusters by falling size."""

    centers: Floats
    sizes: Ints
    wss: float

    def labels(self, parts: Blocks, lengths: list[int]) -> Any:
        """A lazy Dask array."""
        return parts.map(nearest_centers, self.centers).to_array(lengths, np.int64)


class _Cells:
    """A weighted stand-in for a table, from which seeds are drawn without further passes."""

    def __init__(self, means: Floats, sizes: Floats) -> None:
        self.means, self.sizes = means, sizes
        self.tiled = Tiled(means, Rescaling.exact(means.shape[1]), 1)

    def _costs(self, centers: Floats) -> Floats:
        return np.asarray(self.tiled.assign(centers)[1] * self.sizes)

    def seeds(self, chances: Floats) -> Floats:
        """Greedy k-means++ with weights. It stops early once every cell is a seed."""
        chosen: list[int] = []
        weights, costs = self.sizes, np.full(len(self.sizes), np.inf)
        for draws in chances:
            running = weights.cumsum()
            if running[-1] == 0:
                break
            trials = running.searchsorted(
                draws[: len(draws) if chosen else 1] * running[-1], "right"
            )
            options = [np.minimum(costs, self._costs(self.means[[cell]])) for cell in trials]
            winner = int(np.argmin([option.sum() for option in options]))
            chosen.append(trials[winner])
            weights = costs = options[winner]
        return self.means[chosen]

    def extended(self, centers: Floats, k: int) -> Floats:
        """More centres, up to k, on the cells that are served worst."""
        while len(centers) < k and (costs := self._costs(centers)).any():
            centers = np.vstack([centers, self.means[costs.argmax()]])
        return centers


def _lloyd(
    rows: DaskRows,
    tables: Sequence[TableMaker],
    cells: list[_Cells],
    fits: list[list[Fit]],
    tolerance: float,
) -> None:
    """Iterate the fits of each table until a pass would gain at most this share of the WSS."""
    for iteration in range(MAX_ITERATIONS, 0, -1):
        if not any(fits):
            return
        tallies = rows.tally(tables, [[fit.centers for fit in own] for own in fits])
        fits = [
            [
                fit
                for fit, tally in zip(own, found, strict=True)
                if _step(fit, tally, stand_in, tolerance if iteration > 1 else np.inf)
            ]
            for own, found, stand_in in zip(fits, tallies, cells, strict=True)
        ]


def _step(fit: Fit, tally: Tally, cells: _Cells, tolerance: float) -> bool:
    """Record a pass. Returns whether the fit needs another, having then moved its centres."""
    gain = float(tally.sizes @ np.square(tally.means - fit.centers).sum(axis=1))
    fit.tally, fit.wss = tally, tally.wss + gain
    if tolerance == np.inf or (gain <= tolerance * fit.wss and tally.sizes.all()):
        return False
    fit.centers = cells.extended(tally.means[tally.sizes > 0], len(fit.centers))
    return True


def fit_on_dask(
    rows: DaskRows,
    ks: Sequence[int],
    n_init: int,
    rng: np.random.Generator,
    *,
    tables: Sequence[TableMaker] = (as_given,),
    final_tolerance: float = 1e-9,
) -> list[list[SpreadPartition]]:
    """For each table, the best partition found for each of the rising `ks`."""
    cells = [_Cells(*own) for own in rows.cells(tables, ks[-1], int(rng.integers(2**63)))]
    starts = []
    for stand_in in cells:
        seeds = [stand_in.seeds(chances) for chances in draw_chances(rng, n_init, ks[-1])]
        starts.append([[Fit(own[:k]) for own in (seeds if k > 1 else seeds[:1])] for k in ks])
    every = [[fit for by_k in own for fit in by_k] for own in starts]
    _lloyd(rows, tables, cells, every, start_tolerance(rows.n * len(rows.mean)))
    best = [[min(by_k, key=lambda fit: fit.wss) for by_k in own] for own in starts]
    _lloyd(rows, tables, cells, best, final_tolerance)

    for position in range(1, len(ks)):
        refits: list[list[Fit]] = [[] for _ in tables]
        for own, stand_in, refit in zip(best, cells, refits, strict=True):
            if own[position].wss > own[position - 1].wss:
                own[position] = Fit(stand_in.extended(own[position - 1].centers, ks[position]))
                refit.append(own[position])
        _lloyd(rows, tables, cells, refits, final_tolerance)
    return [[_largest_first(fit) for fit in own] for own in best]


def _largest_first(fit: Fit) -> SpreadPartition:
    assert fit.tally is not None
    sizes = fit.tally.sizes.astype(np.int64)
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return SpreadPartition(fit.centers[order], sizes[order], fit.wss)
