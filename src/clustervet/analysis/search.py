"""The search for groups in a prepared table, whose rows and cells need not all be evidence."""

from typing import NamedTuple

import numpy as np

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.units.drift import drift
from clustervet.analysis.units.one_column import common_values, odd_cells
from clustervet.analysis.units.redraw import filled_borders, measured_units
from clustervet.analysis.units.sample import Units, renumbered
from clustervet.analysis.units.subjects import repeated_subjects
from clustervet.clustering.rules import Rule
from clustervet.compute.parallel import one_blas_thread
from clustervet.finding import Finding
from clustervet.selection.choice import Choice, find_groups
from clustervet.types import Floats
from clustervet.valleys.views import rows_to_examine


class Search(NamedTuple):
    """The `choice`, and what the table itself says against taking its rows at face value."""

    choice: Choice
    findings: tuple[Finding, ...] = ()


def search(geometry: Geometry, k_max: int | None) -> Search:
    """Find groups, ask whether they only restate something, and if so search again without it.

    A doubt can take groups away but never add any, and is reported only if it did.
    """
    data = geometry.data

    def find(points: Floats | None) -> tuple[Choice, Rule]:
        """The choice, and the rule for the groups as they were before `k_max` merged any."""
        if geometry.steps is not None:
            points = geometry.blurred(geometry.points if points is None else points)
        warped = not geometry.coordinates.keeps_columns
        choice = finest = find_groups(geometry.points, points, k_max, geometry.seed, warped=warped)
        if choice.found > choice.k:
            finest = find_groups(geometry.points, points, None, geometry.seed, warped=warped)
        return choice, finest.rule

    units = _units(geometry)
    choice, rule = find(_evidence(geometry, units))
    findings = {}
    checks = (filled_borders, repeated_subjects, drift, common_values, odd_cells)
    # Principal coordinates and embeddings have no columns to blame.
    columnless = geometry.coordinates.landmarks is not None or data.embedding is not None
    for check in (repeated_subjects, drift) if columnless else checks:
        before = units
        # Fewer groups leave more of the likeness between rows unexplained, so ask again.
        while choice.found > 1 and (groups := renumbered(rule.assign(before.points))).any():
            with one_blas_thread():
                doubt = check(data, before, groups)
            if doubt is None or (again := find(doubt.units.points))[0].found >= choice.found:
                break
            (choice, rule), (units, findings[check]) = again, doubt
    found = tuple(filter(None, findings.values()))
    return Search(choice, found)


def _units(geometry: Geometry) -> Units:
    """As many rows as the search examines, with no filled position left among them."""
    data, points = geometry.data, geometry.points
    rows = geometry.sample(rows_to_examine(points))
    if data.filled_cells is None:
        return Units(rows, points if len(rows) == len(points) else points[rows])
    with one_blas_thread():
        rng = np.random.default_rng(geometry.seed)
        kept, X = measured_units(data.X[rows], data.filled_cells[rows], rng)
    return Units(rows[kept], geometry.coordinates.of_features(X))


def _evidence(geometry: Geometry, units: Units) -> Floats | None:
    """Where the `units` are only a sample of the complete rows, all: a far group may be rare."""
    filled = geometry.data.filled_cells
    if filled is None:
        return None
    return units.points if filled[units.rows].any() else geometry.points[~filled.any(axis=1)]
