"""The WSS curves behind the gap statistic, for rows on Dask."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from clustervet.clustering.dask_fitting import fit_on_dask
from clustervet.clustering.dask_rows import DaskRows, TableMaker
from clustervet.compute.blocks import Blocks, deferred
from clustervet.compute.progress import track
from clustervet.errors import InputError
from clustervet.selection.gap.references import Box, reference_stream, shuffle_columns
from clustervet.types import Floats

# The same for the data and the references, and far below any gap's standard error.
_FINAL_TOLERANCE = 1e-6
# Numbers that one pass may bring back from a part. Reference sets share a pass up to this.
_MOST_TALLIED = 2**20
_MOST_DEALT_PARTS = 256


class DaskCurves:
    def __init__(self, X: Any, n_init: int) -> None:
        self.rows, self.n_init = DaskRows.of(X), n_init
        self.n = self.rows.n

    def observed(
        self, k_max: int, rng: np.random.Generator
    ) -> tuple[list[float], list[Callable[[], Any]]]:
        ks = range(1, k_max + 1)
        (fits,) = fit_on_dask(self.rows, ks, self.n_init, rng, final_tolerance=_FINAL_TOLERANCE)
        labels = [partial(fit.labels, self.rows.lazy, self.rows.lengths) for fit in fits]
        return [fit.wss for fit in fits], [*labels]

    def expected(self, reference: str, k_max: int, n_refs: int, entropy: int) -> Floats:
        """Reference sets are drawn again from their seeds in each pass, and never stored."""
        rng = reference_stream(entropy, reference)
        rows, box = self.rows, None
        if reference == "permutation":
            rows = _dealt(rows, int(rng.integers(2**63)))
        else:
            box = Box.around(rows.blocks, rows.mean, principal=reference == "pca")
        tables: list[TableMaker] = [
            partial(_draw, box, entropy, reference, n) for n in range(n_refs)
        ]
        step = max(1, _MOST_TALLIED // (self.n_init * k_max**2 * len(rows.mean)))
        starts, curves = range(0, n_refs, step), []
        for start in track(starts, f"Gap, {reference} references", len(starts)):
            sweeps = fit_on_dask(
                *(rows, range(1, k_max + 1), self.n_init, rng),
                tables=tables[start : start + step],
                final_tolerance=_FINAL_TOLERANCE,
            )
            curves += [[fit.wss for fit in sweep] for sweep in sweeps]
        return np.array(curves)


def _draw(
    box: Box | None, entropy: int, reference: str, number: int, part: Floats, position: int
) -> Floats:
    rng = reference_stream(entropy, reference, number, position)
    return shuffle_columns(part, rng=rng) if box is None else box.draw(len(part), rng)


def _dealt(rows: DaskRows, entropy: int) -> DaskRows:
    """The rows dealt at random into new parts, from worker to worker.

    Each part is then a fair sample, even of a sorted table, so shuffling within parts will do.
    """
    count = -(-rows.n // max(*rows.lengths, 10_000))
    if count > _MOST_DEALT_PARTS:
        raise InputError(
            f"The permutation reference sends rows from each partition to every other, so it takes "
            f"at most {_MOST_DEALT_PARTS} full partitions, not {count}. Make the partitions "
            'larger, or use the "pca" reference.'
        )
    hands = rows.blocks.map(_deal, rows.positions, count, entropy).parts
    stack = deferred(np.vstack)
    parts = [stack([hand[target] for hand in hands]) for target in range(count)]
    return DaskRows.surveyed(Blocks(parts, True))


def _deal(part: Floats, position: int, count: int, entropy: int) -> list[Floats]:
    rng = np.random.default_rng([entropy, position])
    return np.array_split(rng.permutation(part), count)
