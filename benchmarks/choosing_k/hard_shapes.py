"""Shapes in scatter, of unlike density, joined by necks, or thin; and clouds that look so."""

import numpy as np
from families import family, rotation, stack
from scipy.spatial.distance import cdist
from shapes import TURN, arc, blob, blur, box, drawn, path


def turned(kind):
    """The maker returns the groups, and last the rows that belong to none."""

    def register(make):
        def labelled(rng):
            X, y = stack(*(sets := make(rng)))
            return X @ rotation(rng, X.shape[1]), np.where(y == len(sets) - 1, -1, y)

        labelled.__name__ = make.__name__
        return family(kind)(labelled)

    return register


hard, single = turned("hard shapes"), turned("hard, no groups")
NOTHING = np.zeros((0, 2))


def filled(rng, density, inside, reach=12):
    points = box(rng, int(density * 4 * reach**2), (-reach, -reach), (reach, reach))
    return points[inside(*points.T)]


def filled_or_drawn(rng, density):
    """A way to fill shapes: at random, or evenly and with half as many rows."""
    if rng.random() < 0.5:
        return lambda inside, share=1: filled(rng, density * share, inside)
    return lambda inside, share=1: drawn(rng, (density * share / 2) ** -0.5, inside)


def stroke(corners, width):
    line = path(np.random.default_rng(0), 400, corners, 0)
    return lambda x, y: cdist(np.c_[x, y], line).min(axis=1) < width / 2


def oval(x0, y0, across, up):
    return lambda x, y: np.hypot((x - x0) / across, (y - y0) / up) < 1


def scatter(rng, groups, share):
    X = np.vstack(groups)
    margin = 0.06 * np.ptp(X, axis=0)
    return box(rng, int(share * len(X)), X.min(axis=0) - margin, X.max(axis=0) + margin)


def wander(rng, length, bend):
    """The corners of a smooth random curve."""
    heading = rng.uniform(0, TURN) + np.cumsum(np.repeat(rng.normal(0, bend, 4), 10))
    return np.cumsum(length / 40 * np.c_[np.cos(heading), np.sin(heading)], axis=0)


def packed(rng, count, length, bend, apart, reach):
    """Up to `count` random curves, each about `apart` from the nearest."""
    curves = []
    for _ in range(3000):
        curve = wander(rng, length * rng.uniform(0.4, 1), bend) + rng.uniform(-reach, reach, 2)
        gap = cdist(curve, np.vstack(curves)).min() if curves else apart
        if np.abs(curve).max() < reach and apart <= gap < 1.25 * apart:
            curves.append(curve)
        if len(curves) == count:
            break
    return curves


def worms(rng, densities):
    width = rng.uniform(1.6, 2.6)
    curves = packed(rng, rng.integers(5, 9), 18, 0.14, width + rng.uniform(0.6, 1.1), 10)
    return [filled(rng, rng.choice(densities), stroke(curve, width)) for curve in curves]


@hard
def worms_in_scatter(rng):
    groups = worms(rng, [rng.uniform(20, 35)])
    return [*groups, scatter(rng, groups, rng.uniform(0.05, 0.2))]


@hard
def worms_and_a_streak(rng):
    groups, x = worms(rng, [rng.uniform(25, 35)]), np.linspace(-11, 11, 60)
    streak = path(rng, rng.integers(150, 300), np.c_[x, 6 * np.sin(x / rng.uniform(2, 4))], 0.12)
    return [*groups, np.vstack([scatter(rng, groups, 0.08), streak])]


@hard
def unlike_worms_in_scatter(rng):
    groups = worms(rng, [10, 20, 40])
    return [*groups, scatter(rng, groups, rng.uniform(0.02, 0.06))]


@hard
def struck_out_letters(rng):
    letters = [
        [(0, 3), (0, -3), (2, -3)],
        [(0, 3), (0, -3), (2, -3), (2, 3)],
        [(2, 3), (0, 3), (0, -3), (2, -3)],
        [(0, 3), (2, 3), (0, -3), (2, -3)],
        [(0, 3), (2, 3), (2, -3), (0, -3), (0, 3)],
        [(0, 3), (2, 3), (1, 3), (1, -3)],
    ]
    pitch, density = rng.uniform(3.7, 4.1), rng.uniform(50, 90)
    chosen = rng.permutation(6)[: rng.integers(4, 7)]
    groups = [
        filled(rng, density, stroke(letters[letter], 1), 4) + np.array([pitch * place, 0])
        for place, letter in enumerate(chosen)
    ]
    line = path(rng, 60 * len(groups), [(-2, 0), (pitch * len(groups), 0)], 0.1)
    return [*groups, np.vstack([scatter(rng, groups, rng.uniform(0.05, 0.15)), line])]


@hard
def hoops_and_cores_in_scatter(rng):
    gap, density = rng.uniform(0.7, 1.2), rng.uniform(18, 30)
    shapes = [
        lambda x, y: abs(np.hypot(x + 4, y) - 5.5) < 1,
        oval(-6, 0, 2.5 - gap, 2.2),
        oval(-2, 0, 2.5 - gap, 2.2),
        stroke([(9, 7), (3.5 + gap, 7), (3.5 + gap, -7), (9, -7)], 2),
        oval(8.5, 0, 4 - 2 * gap, 6 - gap),
    ]
    groups = [filled(rng, density, inside) for inside in shapes]
    return [*groups, scatter(rng, groups, rng.uniform(0.08, 0.2))]


@hard
def curves_in_scatter(rng):
    curves = packed(rng, rng.integers(3, 7), 14, 0.12, rng.uniform(2.5, 3.5), 10)
    groups = [path(rng, rng.integers(150, 400), c, rng.uniform(0.15, 0.4)) for c in curves]
    return [*groups, scatter(rng, groups, rng.uniform(0.1, 0.4))]


@hard
def rings_in_thick_scatter(rng):
    n = rng.choice([250, 500])
    groups = [arc(rng, n * radius, radius, rng.uniform(0.04, 0.09)) for radius in (1, 2)]
    return [*groups, scatter(rng, groups, rng.uniform(0.1, 0.4))]


@hard
def linked_rings_in_scatter(rng):
    first, second = (arc(rng, 500, 1, 0, at) for at in [(0, 0), (1, 0)])
    rings = np.insert(first, 2, 0, axis=1), np.insert(second, 1, 0, axis=1)
    groups = [blur(rng, ring, rng.uniform(0.04, 0.1)) for ring in rings]
    return [*groups, scatter(rng, groups, rng.uniform(0.1, 0.4))]


@hard
def dense_slab_beside_sparse(rng):
    fill, gap, share = filled_or_drawn(rng, 12), rng.uniform(0.7, 1.2), rng.uniform(0.12, 0.3)
    return [
        fill(lambda x, y: (x > -5) & (x < 0) & (abs(y) < 4)),
        fill(lambda x, y: (x > gap) & (x < 10) & (abs(y) < 5), share),
        NOTHING,
    ]


@hard
def dense_patch_in_a_sparse_hoop(rng):
    fill, gap = filled_or_drawn(rng, 12), rng.uniform(1, 1.8)
    return [
        fill(oval(0, 0, 3, 3)),
        fill(lambda x, y: abs(np.hypot(x, y) - 5 - gap) < 2, rng.uniform(0.12, 0.3)),
        NOTHING,
    ]


@hard
def tight_bells_beside_a_wide_one(rng):
    angles = TURN * (rng.random() + np.arange(rng.integers(1, 4)) / 5)
    places = rng.uniform(3, 3.8) * np.c_[np.cos(angles), np.sin(angles)]
    tight = [blob(rng, rng.integers(60, 200), at, rng.uniform(0.12, 0.3)) for at in places]
    return [blob(rng, rng.integers(150, 500), (0, 0), 1), *tight, NOTHING]


@hard
def dumbbells(rng):
    fill, count = filled_or_drawn(rng, rng.uniform(5, 14)), rng.integers(2, 4)
    radii, neck = rng.uniform(2, 3, count), rng.uniform(0.4, 1)
    places = (np.arange(count) - (count - 1) / 2) * rng.uniform(6.5, 8)
    rows = fill(
        lambda x, y: (
            (np.hypot(x[:, None] - places, y[:, None]) < radii).any(axis=1)
            | ((abs(y) < neck / 2) & (abs(x) < places[-1]))
        )
    )
    owner = (abs(rows[:, :1] - places) - radii).argmin(axis=1)
    return [*(rows[owner == code] for code in range(count)), NOTHING]


@hard
def touching_discs(rng):
    fill, discs = filled_or_drawn(rng, rng.uniform(6, 14)), [(0, 0, rng.uniform(3, 4.5))]
    for angle in TURN * (rng.random() + np.arange(rng.integers(1, 4)) / 3):
        radius = rng.uniform(2, 3.5)
        reach = (discs[0][2] + radius) * rng.uniform(0.98, 1.03)
        discs.append((reach * np.cos(angle), reach * np.sin(angle), radius))
    return [*(fill(oval(x, y, radius, radius)) for x, y, radius in discs), NOTHING]


@hard
def squares_corner_to_corner(rng):
    fill, side = filled_or_drawn(rng, rng.uniform(5, 12)), rng.uniform(2.5, 3.5)
    places = np.array([(0, 0), (1, 1), (-1, 1), (1, -1)][: rng.integers(2, 5)]) * 1.95 * side
    squares = [fill(lambda x, y: np.maximum(abs(x), abs(y)) < side) + at for at in places]
    return [*squares, NOTHING]


@hard
def touching_balls(rng):
    count, n = rng.integers(2, 5), rng.choice([400, 800])
    places = np.array([(0, 0, 0), *np.eye(3)])[:count] * rng.uniform(1.9, 2.05)
    cubes = rng.uniform(-1, 1, (count, n, 3))
    balls = [at + c[np.linalg.norm(c, axis=1) < 1] for at, c in zip(places, cubes, strict=True)]
    return [*balls, np.zeros((0, 3))]


@hard
def even_bars(rng):
    curves = packed(rng, rng.integers(3, 7), 14, 0, rng.uniform(2.6, 3.5), 10)
    density = rng.uniform(6, 20)
    return [*(filled(rng, density, stroke(curve, 1.5)) for curve in curves), NOTHING]


@hard
def thin_curves(rng):
    curves = packed(rng, rng.integers(2, 6), 22, 0.15, rng.uniform(1.5, 3), 10)
    n, noise = rng.choice([100, 200, 500]), rng.uniform(0.01, 0.1)
    return [*(path(rng, n, curve, noise) for curve in curves), NOTHING]


@hard
def thin_rings(rng):
    n, noise = rng.choice([150, 300, 600]), rng.uniform(0, 0.02)
    return [*(arc(rng, n, radius, noise) for radius in range(2, rng.integers(4, 7))), NOTHING]


@hard
def thin_corners(rng):
    n, noise = rng.choice([100, 250]), rng.uniform(0.01, 0.08)
    zigzag = np.c_[np.arange(5) * 2.0, np.arange(5) % 2 * rng.uniform(2, 4)]
    lines = [zigzag + np.array([0, 3.5 * place]) for place in range(rng.integers(2, 4))]
    return [*(path(rng, n, line, noise) for line in lines), NOTHING]


@single
def one_bar(rng):
    return [box(rng, rng.choice([100, 300, 1000]), (0, 0), (rng.uniform(2, 20), 1)), NOTHING]


@single
def one_thin_curve(rng):
    return [path(rng, rng.choice([100, 300, 1000]), wander(rng, 20, 0.15), 0.05), NOTHING]


@single
def one_worm(rng):
    curve = wander(rng, 18, 0.14)
    inside = stroke(curve - curve.mean(axis=0), rng.uniform(1.5, 4))
    return [filled_or_drawn(rng, rng.uniform(5, 30))(inside), NOTHING]


@single
def one_worm_in_scatter(rng):
    worm = path(rng, rng.choice([300, 1000, 3000]), wander(rng, 18, 0.14), rng.uniform(0.2, 0.6))
    return [worm, scatter(rng, [worm], rng.uniform(0.05, 0.4))]


@single
def one_letter(rng):
    corners = rng.permutation(np.argwhere(np.ones((2, 3))) * (10, 8) - (5, 8))[: rng.integers(3, 6)]
    inside = stroke(corners, rng.uniform(1, 3))
    return [filled_or_drawn(rng, rng.uniform(4, 20))(inside), NOTHING]


@single
def one_bell_in_scatter(rng):
    d, n = rng.choice([2, 3]), rng.choice([200, 1000])
    reach = np.full(d, rng.uniform(4, 12))
    return [blob(rng, n, np.zeros(d), 1), box(rng, int(n * rng.uniform(0.1, 1)), -reach, reach)]


@single
def one_large_cloud(rng):
    """Its k-means cells have narrow borders, and rows enough to show them."""
    n, d = rng.choice([3000, 10_000]), rng.choice([1, 4, 8, 16])
    return [rng.choice([rng.normal, rng.uniform])(size=(n, d)), np.zeros((0, d))]
