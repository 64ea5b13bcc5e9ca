"""Curved, nested, touching and unevenly dense shapes in two and three columns."""

import numpy as np
from families import family, rotation, stack

TURN = 2 * np.pi


def shape(make):
    def turned(rng):
        X, y = stack(*make(rng))
        if rng.random() < 0.5:
            X = X @ rotation(rng, X.shape[1])
        return X, y

    turned.__name__ = make.__name__
    return family("shapes")(turned)


def blur(rng, points, noise):
    return points + rng.normal(0, noise, points.shape)


def blob(rng, n, at, spread):
    return at + spread * rng.normal(size=(n, len(at)))


def arc(rng, n, radius, noise, at=(0, 0), turns=(0, 1)):
    angle = TURN * rng.uniform(*turns, n)
    return blur(rng, at + radius * np.c_[np.cos(angle), np.sin(angle)], noise)


def box(rng, n, low, high):
    return rng.uniform(low, high, (n, len(low)))


def path(rng, n, corners, noise):
    corners = np.array(corners, float)
    reach = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    along = rng.uniform(0, reach[-1], n)
    return blur(rng, np.column_stack([np.interp(along, reach, c) for c in corners.T]), noise)


def sphere(rng, n, radius, noise):
    directions = rng.normal(size=(n, 3))
    return blur(rng, radius * directions / np.linalg.norm(directions, axis=1)[:, None], noise)


def drawn(rng, step, inside, reach=12):
    """Evenly spaced points, as when a set is drawn with a mouse."""
    grid = np.mgrid[-reach:reach:step, -reach:reach:step].reshape(2, -1).T
    points = grid + rng.uniform(-0.35, 0.35, grid.shape) * step
    return points[inside(*points.T)]


def disc(rng, step, x0, y0, radius, squash=1.0):
    return drawn(rng, step, lambda x, y: np.hypot(x - x0, (y - y0) / squash) < radius)


def scatter_among(rng, groups, share):
    """Adds background rows, each counted with the group nearest to it."""
    X, y = stack(*groups)
    strays = box(rng, int(share * len(X)), X.min(axis=0) - 0.2, X.max(axis=0) + 0.2)
    owner = y[[np.linalg.norm(X - stray, axis=1).argmin() for stray in strays]]
    return [np.vstack([group, strays[owner == code]]) for code, group in enumerate(groups)]


@shape
def moons(rng):
    n, noise = rng.choice([150, 250, 500]), rng.uniform(0.04, 0.11)
    return arc(rng, n, 1, noise, turns=(0, 0.5)), arc(rng, n, 1, noise, (1, 0.5), (0.5, 1))


@shape
def unequal_moons(rng):
    def crescent(x0, y0, side):
        return lambda x, y: (abs(np.hypot(x - x0, y - y0) - 6) < 1.2) & (side * (y - y0) > 0)

    return drawn(rng, 0.7, crescent(-3, -1.5, 1)), drawn(
        rng, 0.4, crescent(3, rng.uniform(0, 1), -1)
    )


@shape
def rings(rng):
    n, noise = rng.choice([250, 500, 2000]), rng.uniform(0.04, 0.13)
    return [arc(rng, n, radius, noise) for radius in range(1, rng.integers(3, 5))]


@shape
def rings_in_noise(rng):
    return scatter_among(rng, [arc(rng, 500, r, rng.uniform(0.05, 0.2)) for r in (1, 4)], 0.06)


@shape
def rings_side_by_side(rng):
    corners = [(0, 0), (2.5, 0), (0, 2.5), (2.5, 2.5)][: rng.integers(2, 5)]
    return [arc(rng, rng.choice([300, 1000]), 1, 0.04, at) for at in corners]


@shape
def bullseye(rng):
    return blob(rng, 350, (0, 0), 0.25), arc(rng, 400, rng.uniform(1.3, 2), 0.1)


@shape
def core_and_shell(rng):
    return blob(rng, 400, (0, 0, 0), rng.uniform(0.05, 0.15)), sphere(rng, 400, 1, 0.03)


@shape
def cores_in_a_shell(rng):
    cores = [blob(rng, 600, (side, 0, 0), 0.07) for side in (-0.3, 0.3)]
    return [*cores, sphere(rng, rng.choice([1000, 3000]), 1, 0.02)]


@shape
def linked_rings(rng):
    first, second = (arc(rng, 500, 1, 0, at) for at in [(0, 0), (1, 0)])
    rings = np.insert(first, 2, 0, axis=1), np.insert(second, 1, 0, axis=1)
    return [blur(rng, ring, rng.uniform(0.04, 0.12)) for ring in rings]


@shape
def spirals(rng):
    arms, turns = rng.integers(2, 4), rng.uniform(1, 2)
    along = np.sqrt(rng.uniform(0.03, 1, (arms, 500)))
    angles = TURN * (turns * along + np.arange(arms)[:, None] / arms)
    noise = rng.uniform(0.05, 0.11) / (arms * turns)
    return [
        blur(rng, t[:, None] * np.c_[np.cos(a), np.sin(a)], noise)
        for t, a in zip(along, angles, strict=True)
    ]


@shape
def sparse_spirals(rng):
    along, turns = (
        np.linspace(0.05, 1, rng.integers(90, 130)) ** rng.uniform(1, 1.5),
        rng.uniform(0.9, 1.2),
    )
    angles = [TURN * (turns * along + arm / 3) for arm in range(3)]
    return [blur(rng, (0.25 + along[:, None]) * np.c_[np.cos(a), np.sin(a)], 0.004) for a in angles]


@shape
def helices(rng):
    heights = rng.uniform(0, 2, (2, 500))
    strands = [
        np.c_[np.cos(TURN * h + s), np.sin(TURN * h + s), 2 * h]
        for h, s in zip(heights, (0, np.pi), strict=True)
    ]
    return [*(blur(rng, strand, 0.07) for strand in strands), blob(rng, 400, (0, 0, 6), 0.4)]


@shape
def bands(rng):
    n, gap = rng.choice([200, 500, 2500]), rng.uniform(0.3, 1)
    return [
        box(rng, n, (0, i * (1 + gap)), (10, i * (1 + gap) + 1)) for i in range(rng.integers(2, 5))
    ]


@shape
def waves(rng):
    x = np.linspace(0, 10, 50)
    n, noise = rng.choice([300, 2000]), rng.uniform(0.06, 0.14)
    return [path(rng, n, np.c_[x, np.sin(x) + 1.5 * i], noise) for i in range(rng.integers(2, 5))]


@shape
def zigzag_and_blobs(rng):
    zigzag = path(rng, 150, [(0, 0), (2, 4), (4, 0), (6, 4)], 0.08)
    groups = [zigzag, blob(rng, 50, (2, 0.3), 0.2), blob(rng, 50, (4, 3.7), 0.2)]
    return scatter_among(rng, groups, rng.choice([0, 0.1]))


@shape
def line_and_blob(rng):
    return path(rng, 200, [(0, 0), (10, 0)], 0.1), blob(rng, 50, (rng.uniform(2, 8), 2), 0.3)


@shape
def parabolas(rng):
    x, noise = np.linspace(-1, 1, 30), rng.uniform(0.1, 0.16)
    return [path(rng, 500, side * np.c_[x + 0.5, 1.2 * x**2 - 1], noise) for side in (1, -1)]


@shape
def corner_and_blob(rng):
    bars = box(rng, 200, (0, 0), (4, 1)), box(rng, 100, (0, rng.uniform(1.5, 1.9)), (1, 5.5))
    return [*bars, blob(rng, 100, (3, 3), 0.35)]


@shape
def diamonds(rng):
    step, shift = rng.uniform(0.3, 0.45), rng.uniform(5, 5.2)
    return [drawn(rng, step, lambda x, y, s=s: abs(x - s) + abs(y) < 5.1) for s in (-shift, shift)]


@shape
def graded_slabs(rng):
    gap = rng.uniform(0.1, 0.2)
    slabs = [np.c_[rng.uniform(gap, 2, 500), rng.triangular(-1.9, 1.5, 1.5, 500)] for _ in range(2)]
    return slabs[0], -slabs[1]


@shape
def close_balls(rng):
    corners = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) * rng.uniform(0.74, 0.85)
    return [at + sphere(rng, 100, 1, 0) * rng.random((100, 1)) ** 0.45 for at in corners]


@shape
def overlapping_ellipses(rng):
    second = blob(rng, 2000, (0, 0), (1.6, 0.7)) @ np.array([[1, -1], [1, 1]]) / np.sqrt(2)
    return blob(rng, 2000, (0, 0), (1, 1.3)), second + np.array([1.5, 2.5]) * rng.uniform(1.05, 1.3)


@shape
def dense_beside_sparse(rng):
    return blob(rng, 100, (0, 0), 0.3), blob(rng, 100, (rng.uniform(5, 7), 0), 1.6)


@shape
def bridged_discs(rng):
    step = rng.uniform(0.45, 0.55)
    bridge = drawn(rng, step, lambda x, y: (abs(x - 8) < 0.3) & (abs(y) < 1.3))
    discs = [
        disc(rng, step, *d)
        for d in [
            (8, 4.5, 3.3),
            (8, -4.2, 3),
            (-1, -6, 4.4),
            (-9, -9, 1.7),
            (-7.1, -5.6, 1.6),
            (0.5, 7, 2),
        ]
    ]
    return [np.vstack([discs[0], bridge]), *discs[1:], disc(rng, step, -7, 5, 3.5)]


@shape
def ball_in_a_cup(rng):
    step, gap = rng.uniform(0.6, 0.75), rng.uniform(0.6, 1.1)
    cup = drawn(
        rng,
        step,
        lambda x, y: (
            (np.hypot(x / 7, (y + 2) / 5) < 1) & (np.hypot(x, y - 2) > 3.7 + gap) & (y < 0.5)
        ),
    )
    return cup, disc(rng, step, 0, 2, 3.7)


@shape
def blobs_in_an_open_ring(rng):
    cores = [blob(rng, 95, (side, 0), rng.uniform(1.5, 1.9)) for side in (-4.5, 4.5)]
    angle = TURN * np.linspace(-0.15, 0.65, 110)
    return [*cores, blur(rng, 13 * np.c_[np.cos(angle), np.sin(angle)], 0.45)]


@shape
def nested_discs(rng):
    hoop = drawn(rng, 0.55, lambda x, y: abs(np.hypot(x + 5, y + 5) - 3.6) < 1.2)
    pair = [blob(rng, 45, (x, 6), 1) for x in (-8, -8 + rng.uniform(4.5, 6))]
    return [hoop, disc(rng, 0.45, -5, -5, 1.15), *pair, disc(rng, 0.45, 7, 0, 3, 0.7)]


@shape
def face(rng):
    eyes = [blob(rng, 100, (side, 0.35), 0.04) for side in (-0.35, 0.35)]
    return [
        *eyes,
        arc(rng, 200, 0.55, 0.02, turns=(0.58, 0.92)),
        arc(rng, 500, 1, rng.uniform(0.01, 0.04)),
    ]


@shape
def panes_in_a_frame(rng):
    panes = [box(rng, 300, (x, y), (x + 3, y + 3)) for x in (1.5, 5.5) for y in (1.5, 5.5)]
    return [
        *panes,
        path(rng, 1500, [(0, 0), (10, 0), (10, 10), (0, 10), (0, 0)], rng.uniform(0.03, 0.2)),
    ]


@shape
def maze(rng):
    walls = [
        [(0, 0), (0, 9), (9, 9)],
        [(2, 0), (9, 0), (9, 7)],
        [(2, 2), (2, 7), (7, 7), (7, 4)],
        [(4, 5), (4, 2), (7, 2)],
    ]
    return [path(rng, rng.choice([300, 900]), wall, rng.uniform(0.1, 0.28)) for wall in walls]


@shape
def spokes(rng):
    count, start = rng.integers(3, 6), rng.uniform(0.15, 0.3)
    ends = np.c_[np.cos(angle := TURN * np.arange(count) / count), np.sin(angle)]
    return [path(rng, 250, [start * end, end], 0.04) for end in ends]


@shape
def leaning_ellipses(rng):
    lean = rng.uniform(4.5, 6)
    return blob(rng, 200, (0, 0), (3, 0.5)), blob(rng, 200, (rng.uniform(0, 4), lean), (0.5, 1.8))


@shape
def crowds_and_hamlets(rng):
    crowds = [blob(rng, 2000, at, 0.25) for at in [(0, 0), (2.8, 1.5), (3, -1.5)]]
    return crowds + [blob(rng, 100, at, 0.7) for at in [(28, 0), (33, 4), (33, -4), (38, 0)]]


@shape
def small_mixed_ellipses(rng):
    parts = [(50, (0, 0), (1, 1)), (40, (6.5, 1), (0.6, 2)), (30, (1, 6.5), (1.8, 0.5))]
    return [blob(rng, *part) for part in parts]


@shape
def fifteen_overlapping(rng):
    places = np.argwhere(np.ones((4, 4)))[1:] * 1.0
    places[:, 1] += 0.5 * (places[:, 0] % 2)
    places = blur(rng, places * rng.uniform(4, 5), 0.3)
    shapes = (blob(rng, 300, (0, 0), rng.uniform(0.7, 1.3, 2)) @ rotation(rng, 2) for _ in places)
    return [at + shape for at, shape in zip(places, shapes, strict=True)]


@shape
def thin_spirals(rng):
    along = np.tile(np.linspace(0.25, 1, rng.choice([150, 250])), (2, 1))
    angles = 2 * TURN * along + [[0], [np.pi]]
    return [
        blur(rng, t[:, None] * np.c_[np.cos(a), np.sin(a)], 0.018)
        for t, a in zip(along, angles, strict=True)
    ]


@shape
def squares(rng):
    n, gap = rng.choice([64, 200]), rng.uniform(0.25, 0.6)
    corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)][: rng.integers(2, 5)]) * (1 + gap)
    return [box(rng, n, at, at + 1) for at in corners]
