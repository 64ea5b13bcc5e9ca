"""One graph clustering at several resolutions, ranked by the support for their borders.

The silhouette favours the coarsest, however many real groups its clusters hold.
"""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

from clustervet.analysis.geometry import Geometry
from clustervet.explain.evidence import Candidate
from clustervet.measures.compare import SUPPORT, Comparison
from clustervet.valleys.separation import MAX_CLUSTERS, Separation, separation

# As Scanpy and Seurat name them, or the resolution alone.
_RESOLUTION = re.compile(r"leiden|louvain|(?<![a-z])res(olution)?(?![a-z])|^r?\W?\d*\.\d+$", re.I)


def are_resolutions(geometry: Geometry, names: Iterable[str]) -> bool:
    embedding = geometry.data.embedding
    of_cells = embedding is not None and embedding.of_cells
    return not geometry.data.distributed and (of_cells or all(map(_RESOLUTION.search, names)))


def by_support(
    geometry: Geometry, comparison: Comparison, scored: Mapping[str, Candidate]
) -> Comparison:
    """The comparison with each clustering's `groups` and merges, and ranked by them if it can be.

    Of k clusters that make g groups, g − 1 borders hold and k − g do not. The score is their
    difference, and the silhouette settles ties. Known classes still decide, if there are any.
    """
    points = geometry.blurred(geometry.points)
    figures, merges = {}, dict[Hashable, list[list[Hashable]]]()
    for name, row in comparison.figures.items():
        each, groups, merges[name] = scored[str(name)], 1, []
        if each.silhouette is not None and each.k <= MAX_CLUSTERS:
            found = separation(points, each.clusters, noise=geometry.noise, rng=geometry.seed)
            groups, merges[name] = count_groups(found), found.groups
        figures[name] = {**row, "groups": groups}
        if not comparison.agreements:
            figures[name]["score"] = row["coverage"] * (groups - 1) - (row["k"] - groups)
    if comparison.agreements:
        return replace(comparison, figures=figures, merges=merges)
    # The sort is stable, and they come by silhouette.
    ranked = dict(sorted(figures.items(), key=lambda item: -item[1]["score"]))
    return replace(comparison, by=SUPPORT, figures=ranked, merges=merges)


def count_groups(found: Separation) -> int:
    """A cluster too small to test is no group."""
    return max(int(found.tested.any(axis=1).sum()) - sum(len(s) - 1 for s in found.groups), 1)
