"""Tables with no groups, among them the kinds that look as if they had some."""

import numpy as np
from families import family, one_hot, rotation, standardised


def group_free(make):
    def with_labels(rng):
        n = rng.choice(
            [30, 60, 100, 200, 300, 500, 1000, 3000], p=np.array([1, 1, 2, 3, 3, 3, 2, 1]) / 16
        )
        X = make(rng, n, rng.choice([2, 2, 3, 5, 10, 20]))
        return X.astype(float), np.zeros(len(X), int)

    with_labels.__name__ = make.__name__
    return family("no groups")(with_labels)


def factors(rng, n, d, count=1):
    loadings = np.eye(count)[np.arange(d) % count].T * rng.uniform(0.4, 0.85, d)
    unique = np.sqrt(1 - (loadings**2).sum(axis=0))
    return rng.normal(size=(n, count)) @ loadings + unique * rng.normal(size=(n, d))


def categories(rng, n, d):
    shares = [rng.dirichlet(np.full(rng.integers(2, 7), 2.0)) for _ in range(d)]
    return np.column_stack([rng.choice(len(p), n, p=p) for p in shares])


@group_free
def gaussian(rng, n, d):
    return rng.normal(size=(n, d))


@group_free
def uniform(rng, n, d):
    return rng.uniform(size=(n, d))


@group_free
def uniform_slab(rng, n, d):
    return rng.uniform(size=(n, d)) * 0.4 ** np.arange(d) @ rotation(rng, d)


@group_free
def correlated(rng, n, d):
    return rng.normal(size=(n, d)) @ rng.normal(size=(d, d))


@group_free
def lognormal(rng, n, d):
    return np.exp(
        rng.uniform(0.5, 1.2)
        * (factors(rng, n, d) if rng.random() < 0.5 else rng.normal(size=(n, d)))
    )


@group_free
def exponential(rng, n, d):
    return rng.exponential(size=(n, d))


@group_free
def heavy_tails(rng, n, d):
    freedom = rng.choice([2, 3, 5])
    return rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(freedom, (n, rng.choice([1, d]))))


@group_free
def few_outliers(rng, n, d):
    strays = rng.normal(size=(rng.integers(1, 5), d)) * rng.choice([1, 10]) + 12
    return np.vstack([rng.normal(size=(n, d)), strays])


@group_free
def wide(rng, n, d):
    d = rng.choice([50, 100, 300, 768])
    return rng.normal(size=(min(n, 500), d)) * np.arange(1, d + 1) ** -rng.choice([0, 0.5])


@group_free
def banana(rng, n, d):
    along = rng.normal(size=n) if rng.random() < 0.5 else rng.uniform(-2, 2, n)
    return np.c_[along, rng.uniform(0.3, 1) * along**2] + rng.normal(0, 0.25, (n, 2))


@group_free
def one_ring(rng, n, d):
    angle = rng.uniform(0, 2 * np.pi, max(n, 200))
    return np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.07, (len(angle), 2))


@group_free
def rounded(rng, n, d):
    return np.round(factors(rng, n, d) * rng.choice([1, 2, 4]))


@group_free
def counts(rng, n, d):
    return rng.poisson(rng.uniform(0.3, 6, d) * np.exp(0.3 * rng.normal(size=(n, 1))))


@group_free
def binary(rng, n, d):
    return rng.random((n, d)) < rng.uniform(0.15, 0.85, d)


@group_free
def binary_one_trait(rng, n, d):
    return factors(rng, n, d) > rng.normal(0, 0.6, d)


@group_free
def categorical(rng, n, d):
    return one_hot(categories(rng, n, d))


@group_free
def ratings(rng, n, d):
    X = (
        categories(rng, n, d + 2)
        if rng.random() < 0.5
        else rng.integers(1, rng.choice([6, 8, 11]), (n, d))
    )
    return X + 1


@group_free
def ratings_of_traits(rng, n, d):
    traits = factors(rng, n, d + 4, rng.integers(1, 4))
    return np.clip(np.round(rng.uniform(2.5, 4) + 1.2 * traits), 1, 5)


@group_free
def mixed(rng, n, d):
    return np.c_[
        standardised(factors(rng, n, rng.integers(1, 6))), one_hot(categories(rng, n, min(d, 8)))
    ]


@group_free
def mixed_one_trait(rng, n, d):
    latent = factors(rng, n, 4 + min(d, 8))
    return np.c_[
        latent[:, :4], one_hot(np.digitize(latent[:, 4:], [-0.3, 0.9][: rng.integers(1, 3)]))
    ]


@group_free
def filled_cells(rng, n, d):
    X = np.exp(0.5 * factors(rng, n, d)) if rng.random() < 0.5 else factors(rng, n, d)
    return np.where(rng.random((n, d)) < rng.uniform(0.05, 0.3), X.mean(axis=0), X)


@group_free
def many_zeros(rng, n, d):
    return np.log1p(rng.lognormal(3, 1, (n, d)) * (rng.random((n, d)) < rng.uniform(0.4, 0.9, d)))


@group_free
def repeated_rows(rng, n, d):
    return np.repeat(rng.normal(size=(n // 3 + 10, d)), rng.integers(2, 6), axis=0)


@group_free
def many_rows(rng, n, d):
    shape = rng.choice([20_000, 100_000]), d
    return rng.choice([rng.normal, rng.uniform, rng.exponential])(size=shape)
