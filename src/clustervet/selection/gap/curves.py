"""The WSS curves behind the gap statistic, for rows in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clustervet.clustering.clusterer import Clusterer
from clustervet.clustering.fitting import KMeansFit, draw_chances, fit_of_labels, fit_partitions
from clustervet.clustering.methods import KMeans
from clustervet.clustering.numbering import largest_first
from clustervet.compute.blocks import Blocks
from clustervet.compute.parallel import one_blas_thread
from clustervet.selection.gap.references import Box, reference_stream, shuffle_columns
from clustervet.types import Floats, Ints

# Multiply-adds per k-means iteration in one task: small reference sets travel together.
_TASK = 4_000_000


@dataclass(frozen=True, eq=False)
class MemoryCurves:
    """`source` is the data, or on its way to the workers, the box that stands for it."""

    source: Floats | Box
    n: int
    method: Clusterer

    def _sweep(self, X: Floats, k_max: int, rng: np.random.Generator) -> list[KMeansFit]:
        """The method's partitions for k = 1…k_max. Noise counts as one more cluster."""
        if isinstance(self.method, KMeans):
            chances = draw_chances(rng, self.method.n_init, k_max)
            return fit_partitions(X, range(1, k_max + 1), chances)
        found = self.method.sweep(self.method.data(X), range(2, k_max + 1), rng)
        labelings = [np.zeros(len(X), np.int64), *(np.where(f < 0, f.max() + 1, f) for f in found)]
        return [fit_of_labels(X, labels, int(labels.max()) + 1) for labels in labelings]

    def observed(
        self, k_max: int, rng: np.random.Generator
    ) -> tuple[list[float], list[Callable[[], Ints]]]:
        """The data's WSS at each k, and functions that give its labels."""
        assert not isinstance(self.source, Box)
        fits = self._sweep(self.source, k_max, rng)
        return [fit.wss for fit in fits], [partial(_numbered, fit) for fit in fits]

    def expected(self, reference: str, k_max: int, n_refs: int, entropy: int) -> Floats:
        """The WSS of each reference set (rows) at each k (columns)."""
        X, shared, together = self.source, self, 1
        assert not isinstance(X, Box)
        if isinstance(self.method, KMeans):
            together = max(1, _TASK // (X.size * k_max**2 * self.method.n_init))
        groups = [range(n_refs)[start : start + together] for start in range(0, n_refs, together)]
        task = partial(MemoryCurves._curves, reference=reference, k_max=k_max, entropy=entropy)
        with one_blas_thread():
            if reference != "permutation":
                box = Box.around(Blocks([X], False), X.mean(axis=0), principal=reference == "pca")
                shared = replace(self, source=box)
            curves = self.method.distribute(task, shared, groups, f"Gap, {reference} references")
            return np.vstack(list(curves))

    def _curves(
        self, numbers: Sequence[int], reference: str, k_max: int, entropy: int
    ) -> list[list[float]]:
        curves = []
        for number in numbers:
            rng = reference_stream(entropy, reference, number)
            if isinstance(self.source, Box):
                drawn = self.source.draw(self.n, rng)
                # k-means cannot tell a rotation, but other methods may.
                drawn = drawn if isinstance(self.method, KMeans) else self.source.restore(drawn)
            else:
                drawn = shuffle_columns(self.source, rng=rng)
            curves.append([fit.wss for fit in self._sweep(drawn, k_max, rng)])
        return curves


def _numbered(partition: KMeansFit) -> Ints:
    return largest_first(partition.labels, len(partition.sizes))[0]
