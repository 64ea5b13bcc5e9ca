"""Compact groups: the usual hard settings, and latent classes."""

import numpy as np
from families import family, one_hot, rotation, stack, standardised
from scipy.spatial.distance import cdist, pdist

compact, latent = family("compact groups"), family("latent classes")


def centers(rng, k, d, apart):
    """Random centres, the closest two exactly `apart`."""
    candidates = rng.uniform(size=(3 * k, d))
    chosen = [0]
    while len(chosen) < k:
        chosen.append(cdist(candidates, candidates[chosen]).min(axis=1).argmax())
    return candidates[chosen] * apart / pdist(candidates[chosen]).min()


def around(rng, middles, sizes, spreads=1.0):
    middles = np.asarray(middles, float)
    sizes, spreads = (
        np.broadcast_to(sizes, len(middles)),
        np.broadcast_to(spreads, (len(middles), *np.shape(spreads)[1:])),
    )
    parts = zip(middles, sizes, spreads, strict=True)
    return stack(
        *(middle + spread * rng.normal(size=(size, len(middle))) for middle, size, spread in parts)
    )


def typical(rng, apart=(5.5, 8), d=None, sizes=None):
    k, d = rng.integers(2, 7), d or rng.choice([2, 3, 5, 10])
    return around(rng, centers(rng, k, d, rng.uniform(*apart)), sizes or rng.choice([50, 100, 200]))


@compact
def tibshirani_three(rng):
    return around(rng, [(0, 0), (0, 5), (5, -3)], [25, 25, 50])


def tibshirani_four(rng, d, variance):
    while True:
        X, y = around(rng, rng.normal(0, np.sqrt(variance), (4, d)), rng.choice([25, 50], 4))
        if cdist(X, X)[y[:, None] != y].min() >= 1:
            return X, y


@compact
def tibshirani_four_3d(rng):
    return tibshirani_four(rng, 3, 5)


@compact
def tibshirani_four_10d(rng):
    return tibshirani_four(rng, 10, 1.9)


@compact
def tibshirani_elongated(rng):
    line = np.linspace(-0.5, 0.5, 100)[:, None]
    return stack(
        *(line + shift + rng.normal(0, 0.1, (100, 3)) for shift in (0, rng.choice([1.5, 10])))
    )


@compact
def plain(rng):
    return typical(rng)


@compact
def touching(rng):
    return typical(rng, (4, 4.8), sizes=rng.choice([100, 150, 300]))


@compact
def few_rows(rng):
    return around(rng, centers(rng, rng.integers(2, 5), rng.choice([2, 4]), rng.uniform(6, 10)), 15)


@compact
def small_and_close(rng):
    return typical(rng, (5, 5.5), sizes=25)


@compact
def small_in_many_columns(rng):
    k = rng.integers(2, 9)
    middles = centers(rng, k, rng.choice([10, 20, 50]), rng.choice([8, 12, 40]))
    return around(rng, middles, rng.integers(15, 50, k), rng.uniform(0.6, 1.3, k))


@compact
def customers(rng):
    middles = [(55, 50), (87, 82), (88, 17), (26, 21), (26, 79)]
    spreads = np.array([(8, 6.5), (12, 9), (12, 9), (7.5, 10), (7.5, 10)])
    return np.round((made := around(rng, middles, [80, 39, 35, 23, 23], spreads))[0]), made[1]


@compact
def unequal_sizes(rng):
    k = rng.integers(2, 6)
    return around(
        rng,
        centers(rng, k, rng.choice([2, 4, 8]), rng.uniform(6, 9)),
        np.geomspace(rng.choice([300, 1000]), 30, k).astype(int),
    )


@compact
def unequal_spreads(rng):
    k = rng.integers(2, 6)
    return around(
        rng,
        centers(rng, k, rng.choice([2, 4, 8]), rng.uniform(8, 11)),
        120,
        np.geomspace(0.4, 2.2, k),
    )


@compact
def sheared(rng):
    X, y = typical(rng)
    d = X.shape[1]
    return X @ rotation(rng, d) * np.geomspace(1, 0.2, d) @ rotation(rng, d), y


@compact
def mixed_units(rng):
    X, y = typical(rng, (6, 8))
    return X * np.geomspace(1, rng.choice([10, 1000]), X.shape[1]), y


@compact
def under_a_common_factor(rng):
    X, y = typical(rng, (6, 8), d=rng.choice([4, 8, 16]))
    return X + rng.normal(0, rng.uniform(3, 8), (len(X), 1)), y


@compact
def own_covariances(rng):
    k, d = rng.integers(2, 6), rng.choice([2, 3, 6])
    shapes = (
        rng.normal(size=(120, d)) * np.geomspace(1.6, 0.4, d) @ rotation(rng, d) for _ in range(k)
    )
    return stack(
        *(middle + shape for middle, shape in zip(centers(rng, k, d, 7.5), shapes, strict=True))
    )


@compact
def parallel_cigars(rng):
    k, d = rng.integers(2, 5), rng.choice([2, 3, 5])
    X, y = around(rng, np.outer(np.arange(k), np.eye(d)[1]) * rng.uniform(6, 8), 150)
    X[:, 0] *= rng.uniform(5, 10)
    return X @ rotation(rng, d), y


@compact
def noise_columns(rng):
    X, y = typical(rng, (6, 8), d=2, sizes=100)
    return np.c_[X, rng.normal(size=(len(X), rng.choice([8, 20, 50])))], y


@compact
def scaled_noise_columns(rng):
    X, y = typical(rng, (7, 9), d=rng.choice([2, 4]), sizes=100)
    noise = rng.choice([rng.normal, rng.uniform])(size=(len(X), rng.choice([2, 4, 8])))
    return standardised(np.c_[X, noise]), y


@compact
def heavy_tailed_groups(rng):
    k, d = rng.integers(2, 6), rng.choice([2, 4, 8])
    y = np.arange(120 * k) % k
    noise = rng.normal(size=(len(y), d)) / np.sqrt(
        rng.chisquare(3, (len(y), rng.choice([1, d]))) / 3
    )
    return centers(rng, k, d, rng.uniform(7, 10))[y] + noise, y


@compact
def skewed_groups(rng):
    k, d = rng.integers(2, 6), rng.choice([2, 4, 8])
    y = np.arange(120 * k) % k
    return centers(rng, k, d, rng.uniform(6, 8))[y] + rng.exponential(size=(len(y), d)), y


@compact
def with_outliers(rng):
    X, y = typical(rng, (6, 9), sizes=100)
    reach = np.ptp(X, axis=0) * rng.choice([0.6, 1, 4])
    strays = X.mean(axis=0) + reach * rng.uniform(
        -1, 1, (int(len(X) * rng.uniform(0.01, 0.08)), X.shape[1])
    )
    return np.vstack([X, strays]), np.r_[y, np.full(len(strays), -1)]


@compact
def on_a_grid(rng):
    across, down = rng.integers(2, 4), rng.integers(1, 4)
    return around(
        rng, np.argwhere(np.ones((across, down))) * rng.uniform(5, 7), rng.choice([50, 100])
    )


@compact
def in_a_row(rng):
    return around(rng, np.outer(np.arange(rng.integers(3, 7)), [1, 1]) * rng.uniform(3.8, 5), 80)


@compact
def seven_to_twelve(rng):
    return around(
        rng,
        centers(rng, rng.integers(7, 13), rng.choice([2, 5, 10]), rng.uniform(6, 8)),
        rng.choice([30, 60]),
    )


@compact
def up_to_fifty(rng):
    return around(
        rng,
        centers(rng, rng.choice([15, 20, 31, 50]), rng.choice([2, 8, 32]), rng.uniform(5.5, 9)),
        rng.choice([40, 100]),
    )


@compact
def groups_within_groups(rng):
    d = rng.choice([2, 5])
    middles = [
        far + centers(rng, rng.integers(2, 4), d, 7)
        for far in centers(rng, rng.integers(2, 4), d, 50)
    ]
    return around(rng, np.vstack(middles), 60)


@compact
def many_columns(rng):
    d = rng.choice([50, 100, 300, 768])
    return typical(rng, (6 + d**0.25 / 2, 14), d=d, sizes=rng.choice([40, 100]))


@compact
def embeddings(rng):
    k, d = rng.integers(3, 13), rng.choice([64, 384])
    y = rng.integers(k, size=80 * k)
    X = (
        0.4 * rng.normal(size=(k, d))[y]
        + rng.normal(size=(len(y), d)) * 2 * np.arange(1, d + 1) ** -0.25
    )
    return X / np.linalg.norm(X, axis=1, keepdims=True), y


@compact
def rounded_groups(rng):
    X, y = typical(rng, (6, 9))
    return np.round(X * rng.choice([1, 2])), y


@compact
def groups_beside_categories(rng):
    X, y = typical(rng, (6, 9), d=rng.choice([2, 4]), sizes=100)
    return np.c_[standardised(X), one_hot(rng.integers(rng.integers(2, 5), size=(len(X), 3)))], y


@compact
def groups_with_filled_cells(rng):
    X, y = typical(rng, (8, 10), d=rng.choice([4, 8]), sizes=120)
    return np.where(rng.random(X.shape) < 0.04, X.mean(axis=0), X), y


@compact
def many_grouped_rows(rng):
    k = rng.integers(2, 9)
    sizes = (rng.dirichlet(np.full(k, 3)) * rng.choice([20_000, 100_000])).astype(int)
    return around(rng, centers(rng, k, rng.choice([2, 8]), rng.uniform(4.5, 6)), sizes)


def answers(rng, d, levels, loyalty):
    """Each class has a usual answer to each question, and any two differ on 40% of them."""
    k = rng.integers(2, 5)
    while pdist(usual := rng.integers(levels, size=(k, d)), "hamming").min() < 0.4:
        pass
    y = rng.integers(k, size=rng.choice([100, 200]) * k)
    other = (usual[y] + rng.integers(1, levels, (len(y), d))) % levels
    return np.where(rng.random(other.shape) < loyalty, usual[y], other), y


@latent
def binary_classes(rng):
    codes, y = answers(rng, rng.choice([12, 16, 30]), 2, rng.uniform(0.85, 0.93))
    return codes.astype(float), y


@latent
def categorical_classes(rng):
    codes, y = answers(rng, rng.choice([8, 12]), rng.integers(3, 5), rng.uniform(0.78, 0.9))
    return one_hot(codes), y


@latent
def rating_classes(rng):
    k, d = rng.integers(2, 5), rng.choice([8, 12, 20])
    y = rng.integers(k, size=120 * k)
    means = 3 + rng.permuted(np.tile(np.linspace(-1.4, 1.4, k), (d, 1)), axis=1).T
    means[1] = np.where(np.arange(d) % 2, means[1], 6 - means[0])
    return np.clip(np.round(means[y] + rng.normal(0, 0.7, (len(y), d))), 1, 5), y


@latent
def mixed_classes(rng):
    codes, y = answers(rng, 6, 3, 0.85)
    numbers = centers(rng, y.max() + 1, 4, 3.5)[y] + rng.normal(size=(len(y), 4))
    return np.c_[standardised(numbers), one_hot(codes)], y


def wide_answers(rng, k):
    """Rare marks or genotypes, in far more columns than rows. A few columns differ by class."""
    y, d = np.arange(k * rng.choice([30, 60, 100])) % k, rng.choice([500, 1500, 5000])
    if rng.random() < 0.5:
        chances = np.tile(rng.uniform(0.01, 0.06, d), (k, 1))
        chances += (rng.random((k, d)) < 60 / d) * rng.uniform(0.2, 0.4, (k, 1))
        return (rng.random((len(y), d)) < chances.clip(0, 1)[y]).astype(float), y
    common, drift = rng.uniform(0.05, 0.5, d), np.sqrt(d) * rng.uniform(0.5, 1, (k, 1))
    return rng.binomial(2, rng.beta(common * drift, (1 - common) * drift)[y]).astype(float), y


@family("wide classes")
def wide_classes(rng):
    return wide_answers(rng, rng.integers(3, 6))


@family("hard, no groups")
def one_wide_class(rng):
    X, y = wide_answers(rng, 1)
    # Rows differ in how many of their marks were seen.
    return X * (rng.random(X.shape) < rng.uniform(rng.choice([0.3, 1]), 1, (len(X), 1))), y


@family("wide classes")
def one_telling_column(rng):
    X, y = typical(rng, (6, 9), d=1, sizes=100)
    return standardised(np.c_[X, rng.normal(size=(len(X), rng.choice([15, 40, 100])))]), y
