"""The rows as the valley tests see them: without the valleys that repeated values make."""

import numpy as np

from clustervet.types import Floats, Ints
from clustervet.valleys.spikes import count_levels, pinned_cells
from clustervet.valleys.thresholds import (
    AMOUNT_BLUR,
    ANSWER_BLUR,
    EIGENVALUE_SLACK,
    FILL_TOLERANCE,
    FLOOR_BLUR,
    FLOOR_SHARE,
    HOLE_STEPS,
    MOST_AMOUNTS,
    MOST_FILLED_SHARE,
    MOST_LEVELS,
    RARE_VARIANCE,
    RELATED_AMOUNTS,
    SPIKE_RATIO,
    TIE_BLUR,
)

# Any seed that people do not make data with: a dither that repeats a column spreads nothing.
_DITHER_SEED = 0x5EED_D17E
_MOST_COMPONENTS = 30
# The levels of one variable are sought among this many of the variables before them.
_MOST_HOMES = 128


def informative_rows(X: Floats) -> Ints:
    """The rows that count as evidence.

    Copies of a row count once, unless values are so coarse that rows coincide by chance, or they
    are a group at one point. Rows with a cell that was filled with its column's mean or median do
    not, if most rows have none.
    """
    keys = np.ascontiguousarray(X + 0.0).view(f"V{X.itemsize * X.shape[1]}").ravel()
    rows = np.sort(np.unique(keys, return_index=True)[1])
    levels = count_levels(X[rows])
    if levels.max() <= max(MOST_LEVELS, len(rows) / 2):
        rows = np.arange(len(X))
    filled, pinned = np.zeros(len(X), bool), pinned_cells(X, levels).any(axis=1)
    for column in X.T[(levels > MOST_LEVELS) & (levels < len(rows))]:
        values, counts = np.unique(column[rows], return_counts=True)
        if (spike := _spike(counts)) is not None and 0 < spike < len(values) - 1:
            middles = np.array([column.mean(), np.median(column)])
            spread = np.abs(column - middles[1]).mean()
            if np.abs(middles - values[spike]).min() < FILL_TOLERANCE * spread:
                filled |= (column == values[spike]) & ~pinned
    rows = np.union1d(rows, np.flatnonzero(pinned))
    return rows[~filled[rows]] if filled.mean() < MOST_FILLED_SHARE else rows


def _spike(counts: Ints) -> int | None:
    """The one value that is far commoner than any other, if there is one."""
    second, first = np.sort(counts)[-2:]
    return int(counts.argmax()) if first >= SPIKE_RATIO * second else None


def smoothed(X: Floats) -> Floats:
    """Measurements with their ties spread out, beside what the discrete columns have in common."""
    # The dither is part of the method, so that the seed cannot change the verdict through it.
    dither = np.random.default_rng(_DITHER_SEED)
    measured, discrete = [], []
    distinct = count_levels(X)
    for column, levels, pinned in zip(X.T, distinct, pinned_cells(X, distinct).T, strict=True):
        if levels == len(X):
            measured.append(column)
        elif levels > 1:
            values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
            if _is_discrete(values, len(X)) and not pinned.any():
                discrete.append(column)
                continue
            widths = TIE_BLUR * _tie_widths(values, counts)[codes]
            widths[pinned] = TIE_BLUR * np.median(np.diff(values))
            measured.append(column + widths * dither.normal(size=len(X)))
    for place in reversed(_related_amounts(discrete)):
        column = discrete.pop(place)
        step = np.median(np.diff(np.unique(column)))
        measured.append(column + AMOUNT_BLUR * step * dither.normal(size=len(X)))
    if len(discrete) > 2:
        measured.extend(_shared_part(np.column_stack(discrete), dither).T)
    return np.column_stack(measured) if measured else np.zeros((len(X), 0))


def _related_amounts(discrete: list[Floats]) -> list[int]:
    """The places of small amounts that vary together, but are too few to have a shared part."""
    places = [j for j, column in enumerate(discrete) if len(np.unique(column)) > 3]
    if not 1 < len(places) <= MOST_AMOUNTS:
        return []
    closeness = np.abs(np.corrcoef([discrete[j] for j in places]) - np.eye(len(places))).max(axis=0)
    least = max(RELATED_AMOUNTS, 4 / np.sqrt(len(discrete[0])))
    return [j for j, close in zip(places, closeness, strict=True) if close >= least]


def _is_discrete(values: Floats, n: int) -> bool:
    if len(values) > max(2, min(MOST_LEVELS, n // 3)):
        return False
    steps = np.diff(values)
    # Runs of values on both sides of a wide hole are rounded measurements, not codes.
    return not (len(values) >= 6 and steps[2:-2].max() >= HOLE_STEPS * np.median(steps))


def _tie_widths(values: Floats, counts: Ints) -> Floats:
    """For each value, how far one must go to meet half as many other rows as share it."""
    ends = np.cumsum(counts)
    wanted = np.minimum(counts // 2, (ends[-1] - counts + 1) // 2)
    reach = np.full(len(values), np.inf)
    for ranks in (ends - counts - wanted, ends - 1 + wanted):
        exists = (ranks >= 0) & (ranks < ends[-1])
        other = values[np.searchsorted(ends, ranks[exists], "right")]
        reach[exists] = np.minimum(reach[exists], np.abs(other - values[exists]))
    spike = _spike(counts)
    if spike in (0, len(values) - 1) and counts[spike] > FLOOR_SHARE * ends[-1]:
        # Such as the zeros in a column of amounts: they are spread as far as the typical amount.
        others = np.repeat(np.delete(values, spike), np.delete(counts, spike))
        typical = abs(others[len(others) // 2] - values[spike])
        reach[spike] = max(reach[spike], FLOOR_BLUR * typical)
    return np.where(np.isfinite(reach), reach, 0)


def _shared_part(columns: Floats, dither: np.random.Generator) -> Floats:
    """Scores on the components along which more than two discrete variables move together.

    This is multiple correspondence analysis: an eigenvalue counts the variables behind it.
    """
    n = len(columns)
    centered = columns - columns.mean(axis=0)
    steps = np.array([np.diff(np.unique(column)).max() for column in columns.T])
    variables = variables_among(columns)
    whitenings, blocks, rank = [], [], 0
    for variable in variables:
        block = centered[:, variable] / steps[variable]
        spreads, axes = principal_axes(block)
        whitenings.append(axes * np.maximum(spreads, RARE_VARIANCE) ** -0.5)
        blocks.append(block @ whitenings[-1])
        rank += int((spreads > 1e-9).sum())
    white = np.hstack(blocks)
    strengths, axes = principal_axes(white)
    strengths = strengths[: min(rank, n - 1)]
    # Marchenko and Pastur's bound on the eigenvalues of unrelated variables, as a multiple of their
    # mean. Each component is judged against what the earlier ones leave over.
    chance = (1 + np.sqrt(min(rank, n) / max(rank, n))) ** 2
    left = np.cumsum(strengths[::-1])[::-1] / np.arange(len(strengths), 0, -1)
    if strengths[0] < max(2 + 1 / np.sqrt(n), EIGENVALUE_SLACK * chance * left[0]):
        return np.zeros((n, 0))
    count = int(np.argmin(strengths > chance * left))
    kept = slice(np.clip(count, 1, max(min(rank // 3, _MOST_COMPONENTS), 1)))
    weights = axes[:, kept] / np.sqrt(strengths[kept])
    # Back to the table's own units: each score is as long as the part of the table it explains.
    weights *= np.linalg.norm(centered.T @ (white @ weights) / n, axis=0)
    # No single answer may make a valley.
    shares = np.split(weights, np.cumsum([turn.shape[1] for turn in whitenings])[:-1])
    moves = (turn @ share for turn, share in zip(whitenings, shares, strict=True))
    blur = ANSWER_BLUR * np.max(
        [move.max(axis=0).clip(0) - move.min(axis=0).clip(None, 0) for move in moves], axis=0
    )
    scores: Floats = white @ weights + blur * dither.normal(size=(n, len(blur)))
    return scores


def principal_axes(centered: Floats) -> tuple[Floats, Floats]:
    """The variances along the principal axes, largest first, and the axes as columns."""
    n, d = centered.shape
    if d > n:
        _, lengths, axes = np.linalg.svd(centered, full_matrices=False)
        return lengths**2 / n, axes.T
    variances, axes = np.linalg.eigh(centered.T @ centered / n)
    return variances[::-1], axes[:, ::-1]


def variables_among(columns: Floats) -> list[list[int]]:
    """The columns of each variable: a one-hot block, or a column and its copies, is one."""
    high = columns > columns.min(axis=0)
    binary = (~high | (columns == columns.max(axis=0))).all(axis=0)
    variables: list[list[int]] = []
    # Sets of rows are the bits of an integer: those that each variable's columns have taken.
    taken: list[int] = []
    originals: dict[int, int] = {}
    for column, bits in enumerate(np.packbits(high, axis=0).T):
        rows = int.from_bytes(bits.tobytes())
        latest = reversed(range(max(len(taken) - _MOST_HOMES, 0), len(taken)))
        home = originals.get(rows) if binary[column] else None
        if home is None:
            home = next((at for at in latest if not taken[at] & rows), len(taken))
        if home == len(taken):
            variables.append([])
            taken.append(0)
        variables[home].append(column)
        taken[home] |= rows
        if binary[column]:
            originals[rows] = home
    return variables
