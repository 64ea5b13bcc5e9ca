"""The WSS curves behind the gap statistic, for rows in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustervet.blocks import Blocks
from clustervet.clustering.clusterer import Clusterer
from clustervet.clustering.fitting import Partition, draw_chances, fit_partitions, measure
from clustervet.clustering.methods import KMeans
from clustervet.parallel import one_blas_thread
from clustervet.selection.references import REFERENCES, Box, shuffle_columns
from clustervet.validation import Floats

# Multiply-adds per k-means iteration in one task: small reference sets travel together.
_TASK = 4_000_000


def reference_stream(entropy: int, reference: str, number: int) -> np.random.Generator:
    """Each reference set has its own stream, whatever else is asked for and wherever it runs."""
    return np.random.default_rng([entropy, REFERENCES.index(reference), number])


def sweep(X: Floats, method: Clusterer, k_max: int, rng: np.random.Generator) -> list[Partition]:
    """The method's partitions for k = 1…k_max. Noise counts as one more cluster."""
    if isinstance(method, KMeans):
        return fit_partitions(X, range(1, k_max + 1), draw_chances(rng, method.n_init, k_max))
    found = method.sweep(method.data(X), range(2, k_max + 1), rng)
    labelings = [np.zeros(len(X), np.int64), *(np.where(f < 0, f.max() + 1, f) for f in found)]
    return [measure(X, labels, int(labels.max()) + 1) for labels in labelings]


@dataclass(frozen=True, eq=False)
class _Job:
    source: Floats | Box
    rows: int
    reference: str
    method: Clusterer
    k_max: int
    entropy: int


def _curves(job: _Job, numbers: Sequence[int]) -> list[list[float]]:
    curves = []
    for number in numbers:
        rng = reference_stream(job.entropy, job.reference, number)
        if isinstance(job.source, Box):
            drawn = job.source.draw(job.rows, rng)
            # k-means cannot tell a rotation, but other methods may.
            drawn = drawn if isinstance(job.method, KMeans) else job.source.restore(drawn)
        else:
            drawn = shuffle_columns(job.source, rng=rng)
        curves.append([fit.wss for fit in sweep(drawn, job.method, job.k_max, rng)])
    return curves


def reference_curves(
    X: Floats, reference: str, method: Clusterer, k_max: int, n_refs: int, entropy: int
) -> Floats:
    """The WSS of each reference set (rows) at each k (columns)."""
    work = X.size * k_max**2 * method.n_init
    together = max(1, _TASK // work) if isinstance(method, KMeans) else 1
    groups = [range(n_refs)[start : start + together] for start in range(0, n_refs, together)]
    with one_blas_thread():
        source: Floats | Box = X
        if reference != "permutation":
            source = Box.around(Blocks([X], False), X.mean(axis=0), principal=reference == "pca")
        job = _Job(source, len(X), reference, method, k_max, entropy)
        return np.vstack(list(method.spread(_curves, job, groups, f"Gap, {reference} references")))
