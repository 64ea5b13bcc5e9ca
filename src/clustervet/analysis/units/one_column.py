"""Groups that one column makes with cells unlike its others: a common value, or a few odd ones."""

import numpy as np

from clustervet.analysis.units.redraw import redrawn
from clustervet.analysis.units.sample import Doubt, Units, alike, means, residuals, standard_centers
from clustervet.features.misfits import GROUP_SHARE
from clustervet.features.prepared import Prepared
from clustervet.finding import Finding
from clustervet.types import Array, Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.thresholds import FLOOR_SHARE, MOST_LEVELS, SPIKE_RATIO
from clustervet.wording import listed, option

# A group follows a value if this share of its rows have it, and a column if that makes this share
# of its distance from another group.
_MOSTLY = 0.8
# One column's zeros are a group all the same if they are many, and this many deviations from its
# other values before any logs.
_FAR = 5.0
# Other columns can contradict a cell if this many follow its column, within groups, this closely.
_WITNESSES, _CLOSELY = 2, 0.7
# It takes more of them if the odd rows are over this share of the ordinary ones: the sexes of a
# species may differ in one of five lengths.
_MANY_WITNESSES, _ODD_SHARE = 6, 0.25
# Beyond this, the columns' covariances cost too much, and one column weighs too little.
_MOST_COLUMNS = 300


def common_values(data: Prepared, units: Units, groups: Ints) -> Doubt | None:
    """Such as the zeros of an amount that many rows lack. They are redrawn like missing cells."""
    points = units.points
    at_low, at_high = points == points.min(axis=0), points == points.max(axis=0)
    common = np.where(at_low.sum(axis=0) >= at_high.sum(axis=0), at_low, at_high)
    counts, shares = common.sum(axis=0), means(common.astype(float), groups)
    blamed = _restated(points, groups, shares) if points.shape[1] > 1 else []
    if not blamed:
        return None
    owners = [column for column in data.columns for _ in column.features]
    amounts = {j: owners[j].read(data.table)[data.input_rows[units.rows]] for j in blamed}
    # The next such column would take the place of these.
    others = np.flatnonzero((shares.max(axis=0) < _MOSTLY) & (counts > FLOOR_SHARE * len(points)))
    columns = blamed + [int(j) for j in others if _is_spike(points[:, j], counts[j])]
    # Zeros that exclude or imply one another make fewer patterns than zeros that fall by chance.
    bound = columns == blamed and len(np.unique(common[:, columns], axis=0)) <= len(columns) + 1
    patterns = shares[:, columns] >= _MOSTLY
    patterns = patterns[patterns.any(axis=1)]
    one_group_each = bound and len(np.unique(patterns, axis=0)) == len(patterns)
    if one_group_each and all(_stands_apart(amounts[j], common[:, j]) for j in columns):
        return None
    unknown, points, rng = np.zeros_like(common), points.copy(), np.random.default_rng(0)
    for j in columns:
        if common[:, j].mean() > 1 - GROUP_SHARE:
            # So many copies of so few cells would make clumps.
            points[:, j] = 0
            continue
        unknown[:, j] = common[:, j]
        points[common[:, j], j] = rng.choice(points[~common[:, j], j], counts[j])
    whether = listed(
        f"whether {str(owners[j].name)!r} is {np.nanmedian(amounts[j][common[:, j]]):g}"
        for j in blamed
    )
    finding = Finding(
        "one_column",
        f"The rows can be split by {whether}, but that alone was not counted as groups.",
        "If that difference matters to you, divide the table by it and analyse each part.",
    )
    return Doubt(Units(units.rows, redrawn(points, unknown, rng)), finding)


def _restated(points: Floats, groups: Ints, shares: Floats) -> list[int]:
    """The measurements whose common value is all that tells some two groups apart."""
    with_it, without = shares >= _MOSTLY, shares <= 1 - _MOSTLY
    centers, _ = standard_centers(points, groups)
    found = []
    for j in np.flatnonzero(with_it.any(axis=0) & without.any(axis=0)).tolist():
        ignored = np.arange(points.shape[1]) == j
        # Rows that are zero in several columns at once are a group.
        twins = (
            alike(centers, g, ignored) & ((without & with_it[g]) == ignored).all(axis=1)
            for g in np.flatnonzero(with_it[:, j]).tolist()
        )
        if len(np.unique(points[:, j])) > MOST_LEVELS and any(twin.any() for twin in twins):
            found.append(j)
    return found


def _is_spike(column: Floats, count: int) -> bool:
    counts = np.sort(np.unique(column, return_counts=True)[1])
    return bool(len(counts) > MOST_LEVELS and count >= SPIKE_RATIO * counts[-2])


def _stands_apart(amounts: Floats, common: Array) -> bool:
    gaps = np.abs(amounts[~common] - np.nanmedian(amounts[common]))
    # In a bell, these are one deviation apart.
    near, middle = np.nanquantile(gaps, [0.16, 0.5])
    return bool(
        GROUP_SHARE <= common.mean() <= 1 - GROUP_SHARE and middle >= _FAR * (middle - near)
    )


def odd_cells(data: Prepared, units: Units, groups: Ints) -> Doubt | None:
    """A column in which a group contradicts its own other cells is left to those others."""
    points, sizes = units.points, np.bincount(groups)
    if not _WITNESSES < points.shape[1] <= _MOST_COLUMNS:
        return None
    within = residuals(points, groups)
    spread = np.where((sd := within.std(axis=0)) > 1e-9 * np.abs(points).max(), sd, np.inf)
    correlations = (within / spread).T @ (within / spread) / len(points)
    witnesses = (np.abs(correlations) >= _CLOSELY).sum(axis=0) - 1
    if witnesses.max() < _WITNESSES:
        return None
    precision = np.linalg.inv(correlations + 1e-3 * np.eye(len(spread)))
    centers = means(points, groups) / spread
    white = centers @ np.linalg.cholesky(precision)
    apart = distances_between(white, white)
    blamed = set()
    by_size = np.argsort(-sizes)
    for place, group in enumerate(by_size[1:], 1):
        host = by_size[apart[group, by_size[:place]].argmin()]
        # What each column alone adds to the squared Mahalanobis distance.
        own = (precision @ (centers[group] - centers[host])) ** 2 / precision.diagonal()
        j = int(own.argmax())
        needed = _WITNESSES if sizes[group] <= _ODD_SHARE * sizes[host] else _MANY_WITNESSES
        if witnesses[j] >= needed and own[j] >= _MOSTLY * apart[group, host] ** 2:
            blamed.add(j)
    if not blamed:
        return None
    owners = [str(column.name) for column in data.columns for _ in column.features]
    names = dict.fromkeys(owners[j] for j in sorted(blamed))
    points = points.copy()
    points[:, sorted(blamed)] = 0
    finding = Finding(
        "odd_cells",
        f"Some rows stand apart mainly by their values of {listed(map(repr, names))}, so they "
        "were not counted as a group.",
        "If those values look wrong, as with another unit or a slip, correct them or add the "
        f"column to {option('ignore')}.",
    )
    return Doubt(Units(units.rows, points), finding)
