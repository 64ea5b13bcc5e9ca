"""The search for groups in a prepared table."""

from clustervet.analysis.geometry import Geometry
from clustervet.selection.choice import Choice, choose_k


def search(geometry: Geometry, k_max: int | None) -> Choice:
    return choose_k(geometry.points, k_max=k_max, rng=geometry.seed)
