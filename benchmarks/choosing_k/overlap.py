"""Groups that touch, and the gradients and sheets that can pass for them."""

import numpy as np
from families import family, rotation

TOUCHING, CONTINUA = "overlap", "continua"


@family(TOUCHING)
def bells_on_a_grid(rng):
    places = np.argwhere(np.ones(rng.integers(2, 5, 2))) * rng.uniform(3, 3.6)
    y = rng.integers(len(places), size=len(places) * rng.choice([80, 150]))
    return places[y] + rng.normal(size=(len(y), 2)), y


@family(TOUCHING)
def bells_that_touch(rng):
    k, d, apart = rng.integers(3, 8), rng.choice([2, 3, 5, 10]), rng.uniform(3, 3.8)
    centers = [np.zeros(d)]
    while len(centers) < k:
        new = centers[rng.integers(len(centers))] + apart * rotation(rng, d)[rng.integers(d)]
        if np.linalg.norm(centers - new, axis=1).min() > apart - 1e-9:
            centers.append(new)
    y = rng.integers(k, size=k * rng.choice([100, 300]))
    X = np.array(centers)[y] + rng.normal(size=(len(y), d))
    return X * rng.lognormal(0, rng.choice([0, 0.5]), d) @ rotation(rng, d), y


def one_group(X):
    return X, np.zeros(len(X), int)


@family(CONTINUA)
def cycle(rng):
    phases = rng.random((500, 1)) + np.linspace(0, 1, rng.choice([8, 24, 100]), endpoint=False)
    return one_group(np.cos(2 * np.pi * phases) + rng.normal(0, 0.3, phases.shape))


@family(CONTINUA)
def gradient(rng):
    offsets = rng.random((500, 1)) - np.linspace(-0.5, 1.5, rng.choice([20, 100]))
    return one_group(np.exp(-((offsets / 0.2) ** 2)) + rng.normal(0, 0.15, offsets.shape))


@family(CONTINUA)
def rolled_sheet(rng):
    turn = 1.5 * np.pi * (1 + 2 * rng.random(rng.choice([500, 1000, 2000])))
    return one_group(np.c_[turn * np.cos(turn), rng.uniform(0, 21, len(turn)), turn * np.sin(turn)])
