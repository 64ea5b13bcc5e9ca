"""The steps between a column's values, which are no valleys in any metric.

The search sees through ties and levels column by column. A metric's coordinates mix the columns,
so the steps are measured in them beforehand, by changing one cell at a time, and blurred there.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from clustervet.compute.parallel import one_blas_thread
from clustervet.distances.coordinates import DIRECTIONS, Coordinates
from clustervet.features.embedding.distance_table import Landmarks
from clustervet.features.embedding.embed import Embedding
from clustervet.selection.opposites import Opposites
from clustervet.types import Floats, Ints
from clustervet.valleys.smoothing import principal_axes, variables_among
from clustervet.valleys.spikes import count_levels, pinned_cells
from clustervet.valleys.thresholds import MOST_LEVELS

# Two bells that lie two deviations apart or less have no valley between them.
_BLUR = 0.5
# An axis counts if it varies this many times as much as unrelated discrete columns would make it.
_SHARED = 2.0
_MOST_ROWS, _MOST_COLUMNS, _CHANGES, _CHANGES_PER_COLUMN = 2000, 500, 2000, 40
# A column with this share of distinct values has ties only by chance.
_UNTIED = 0.98
_MOST_AXES, _ROUNDS = 50, 12
# In a lattice, this many pairs of neighbours share each size of step. A step is short if it is at
# most so many of the least difference between two distances, or this share of the usual distance.
_PAIRS_PER_SIZE, _MOST_GRAINS, _SHORT = 3, 4, 0.55
_SEED = 0x57E95


class _Change(NamedTuple):
    """Some `rows` with one variable `changed`, each by so many `steps`.

    In a `share` of all pairs of rows the variable differs; 0 stands for a measurement.
    """

    rows: Ints
    changed: Floats
    steps: Floats
    share: float


@dataclass(frozen=True, eq=False)
class Steps:
    """Along the `idle` axes, rows differ only by single columns' levels, so a bell around `center`
    takes their place. `dither` is the root of its covariance, and of the blur along the others.
    `opposites` undoes the one valley that directions have without any ties.
    """

    center: Floats
    idle: Floats
    dither: Floats
    opposites: Opposites | None = None

    @classmethod
    def of(cls, X: Floats, coordinates: Coordinates, embedding: Embedding | None) -> Self | None:
        """Of the features `X` in these coordinates. None if they need no care."""
        if embedding is not None and isinstance(embedding.origin, Landmarks):
            places = embedding.origin.places
            return cls._of_lattice(
                embedding.points, np.asarray(embedding.measured)[:, places], places
            )
        if coordinates.keeps_columns:
            return None
        rng = np.random.default_rng(_SEED)
        X = X[np.sort(rng.permutation(len(X))[:_MOST_ROWS])]
        points = coordinates.of_features(X)
        if not np.ptp(points, axis=0).any():
            return None
        with one_blas_thread():
            changes = list(_changes(X, rng))
            steps = cls._of_changes(changes, points, coordinates.of_features) if changes else None
            if coordinates.metric not in DIRECTIONS:
                return steps
            opposites = Opposites.of(X, points, points if steps is None else steps.blurred(points))
        if opposites is None:
            return steps
        none = np.empty((0, points.shape[1]))
        return replace(steps or cls(points[0], none.T, none), opposites=opposites)

    @classmethod
    def _along(cls, points: Floats, kept: Floats, idle: Floats, spreads: Floats) -> Self:
        center = points.mean(axis=0)
        bell = np.linalg.qr((points - center) @ idle, "r") / np.sqrt(len(points))
        blur = _BLUR * _root_of_cover(spreads)
        return cls(center, idle, np.vstack([bell @ idle.T, blur @ kept.T]))

    @classmethod
    def _of_changes(
        cls, changes: list[_Change], points: Floats, place: Callable[[Floats], Floats]
    ) -> Self:
        variances, axes = principal_axes(points - points.mean(axis=0))
        count = min((variances > 1e-9 * variances[0]).sum(), _MOST_AXES)
        white = axes[:, :count] / np.sqrt(variances[:count])
        moves = [(place(each.changed) - points[each.rows]) @ white for each in changes]
        pairs = list(zip(changes, moves, strict=True))
        unrelated = sum(each.share * _mean_square(move) / 2 for each, move in pairs)
        shares, turn = np.linalg.eigh(unrelated)
        # The shares rise, so the first axes of the basis span those that count.
        basis, shared = np.linalg.qr(white @ turn)[0], int((shares < 1 / _SHARED).sum())
        kept, idle = basis[:, :shared], basis[:, shared:]
        to_kept = (white * variances[:count]).T @ kept
        spreads = [_mean_square(move @ to_kept / each.steps[:, None]) for each, move in pairs]
        return cls._along(points, kept, idle, np.array(spreads))

    @classmethod
    def _of_lattice(cls, points: Floats, to_landmarks: Floats, landmarks: Ints) -> Self | None:
        """Where only distances are known. None unless they are those of a few discrete columns.

        The steps from rows to their nearest others are then short, and have few sizes.
        """
        others = np.where(to_landmarks > 0, to_landmarks, np.inf)
        nearest, gaps = others.argmin(axis=1), others.min(axis=1).astype(np.float32)
        # Copies of a row, and rows that are each other's nearest, would agree in any table.
        kinds = np.unique(to_landmarks, axis=0, return_inverse=True)[1]
        pairs = np.sort([kinds, kinds[landmarks[nearest]]], axis=0)
        rows = np.unique(pairs, axis=1, return_index=True)[1]
        sizes, usual = np.unique(gaps[rows]), np.median(gaps[rows])
        if len(rows) < _PAIRS_PER_SIZE * len(sizes) or usual == np.inf:
            return None
        if kinds.max() + 1 == len(kinds):
            # With no copies, the sizes may be few because they were rounded.
            grain = np.diff(np.unique(to_landmarks.astype(np.float32))).min()
            rounded = np.allclose(sizes / grain, (sizes / grain).round(), atol=0.01)
            if usual > (_MOST_GRAINS * grain if rounded else _SHORT * np.median(others)):
                return None
        rows = np.random.default_rng(_SEED).permutation(rows[gaps[rows] <= usual])[:_MOST_COLUMNS]
        moves = points[rows] - points[landmarks[nearest[rows]]]
        variances = points.var(axis=0)
        kept = variances > np.minimum(_SHARED * np.median(variances), (_SHARED * usual) ** 2)
        moves = moves[:, kept] * (sizes[0] / gaps[rows, None]) ** 0.5
        axes = np.eye(len(kept))
        with one_blas_thread():
            return cls._along(
                points, axes[:, kept], axes[:, ~kept], moves[:, :, None] * moves[:, None]
            )

    def blurred(self, points: Floats) -> Floats:
        dither = np.random.default_rng(_SEED).normal(size=(len(points), len(self.dither)))
        with one_blas_thread():
            points = points if self.opposites is None else self.opposites.undone(points)
            return points - (points - self.center) @ self.idle @ self.idle.T + dither @ self.dither


def _changes(X: Floats, rng: np.random.Generator) -> Iterator[_Change]:
    distinct = np.unique(X, axis=0)
    levels = count_levels(distinct)
    tied = (levels > 1) & ((levels < _UNTIED * len(distinct)) | (levels <= MOST_LEVELS))
    tied &= ~pinned_cells(X, levels).any(axis=0)
    columns = np.flatnonzero(tied)
    columns = np.sort(columns[np.argsort(-X[:, columns].var(axis=0))[:_MOST_COLUMNS]])
    count = min(_CHANGES // max(len(columns), 1), _CHANGES_PER_COLUMN)
    discrete = columns[levels[columns] <= MOST_LEVELS]
    for variable in variables_among(X[:, discrete]) if len(discrete) else []:
        yield _redrawn(X, discrete[variable], count, rng)
    for column in columns[levels[columns] > MOST_LEVELS].tolist():
        yield _off_its_tie(X, column, count, rng)


def _redrawn(X: Floats, columns: Ints, count: int, rng: np.random.Generator) -> _Change:
    """Rows that take another row's level. Exclusive columns, such as one-hot ones, go together."""
    levels, codes, sizes = np.unique(X[:, columns], axis=0, return_inverse=True, return_counts=True)
    chances = (len(X) - sizes[codes]) / len(X) ** 2
    rows = rng.choice(len(X), count, p=chances / chances.sum())
    others = np.cumsum(sizes * (codes[rows, None] != np.arange(len(sizes))), axis=1)
    new = levels[(others <= rng.random((count, 1)) * others[:, -1:]).sum(axis=1)]
    widest = [np.diff(np.unique(column)).max() for column in levels.T]
    changed = X[rows]
    steps = np.abs((new - changed[:, columns]) / widest).max(axis=1).clip(1)
    changed[:, columns] = new
    return _Change(rows, changed, steps, float(chances.sum()))


def _off_its_tie(X: Floats, column: int, count: int, rng: np.random.Generator) -> _Change:
    """Rows at a measurement's commonest value, moved past half as many other rows as share it."""
    values, sizes = np.unique(X[:, column], return_counts=True)
    tied = X[:, column] == values[sizes.argmax()]
    others = X[~tied, column]
    by_distance = others[np.argsort(np.abs(others - values[sizes.argmax()]), kind="stable")]
    rows = rng.choice(np.flatnonzero(tied), count)
    changed = X[rows]
    changed[:, column] = by_distance[min(int(sizes.max()), len(others)) // 2]
    return _Change(rows, changed, np.ones(count), 0.0)


def _mean_square(moves: Floats) -> Floats:
    return moves.T @ moves / len(moves)


def _root_of_cover(spreads: Floats) -> Floats:
    """The root of about the least covariance that is as wide as each of these.

    Their sum would do, but many small steps in one direction would add up to a large blur.
    """
    weights = np.ones(len(spreads))
    for _ in range(_ROUNDS):
        cover = np.tensordot(weights, spreads, 1)
        reach = np.einsum("ij,kij->k", np.linalg.pinv(cover, 1e-10, hermitian=True), spreads)
        weights *= reach
    variances, axes = np.linalg.eigh(cover * reach.max())
    return np.asarray((axes * np.sqrt(variances.clip(0))).T)
