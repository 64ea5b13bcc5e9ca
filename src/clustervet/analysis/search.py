"""The search for groups in a prepared table."""

from typing import NamedTuple

from clustervet.analysis.geometry import Geometry
from clustervet.features.cautions import Finding
from clustervet.selection.choice import Choice, find_groups


class Search(NamedTuple):
    """The `choice`, and what the table itself says against taking its rows at face value.

    `caveat` is a sentence for the verdict, and `findings` add the remedies.
    """

    choice: Choice
    caveat: str = ""
    findings: tuple[Finding, ...] = ()


def search(geometry: Geometry, k_max: int | None) -> Search:
    return Search(find_groups(geometry.points, None, k_max, geometry.seed))
