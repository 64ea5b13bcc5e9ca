"""Other clusters of rows that are prepared and searched already."""

from collections.abc import Iterable, Sequence

from clustervet.analysis.job import analyze, cluster_and_judge
from clustervet.analysis.naming import as_names
from clustervet.analysis.options import given_options
from clustervet.analysis.plans import as_ks, planned
from clustervet.analysis.result import Analysis
from clustervet.errors import InputError
from clustervet.types import Method


def recluster(
    result: Analysis,
    *,
    k: int | Iterable[int] | None = None,
    method: Method | Sequence[Method] = "auto",
    height: float | None = None,
    names: Iterable[str] | None = None,
) -> Analysis:
    """What `analyze` gives with these keywords and the result's others, but sooner.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = np.repeat([[0, 0], [12, 0], [0, 12]], 50, axis=0) + rng.normal(size=(150, 2))
    >>> recluster(analyze(X), k=2, method="ward").k
    2
    """
    if result.method == "given":
        raise InputError("These labels came with the table. Analyse it without them to cluster it.")
    if (versions := result._versions) is None:
        raise InputError("This result was stored by an earlier release. Analyse the table again.")
    names, k = as_names(names), as_ks(k)
    changes = {"k": k, "method": method, "height": height, "names": names}
    options = given_options(analyze, {**result.options, **changes})
    asked = planned(versions.whole.geometry, method, k, height, names)
    return cluster_and_judge(versions, asked, names, result._classes, options)
