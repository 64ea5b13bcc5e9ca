"""A family is a function of a random generator that returns rows and their true labels."""

import numpy as np

FAMILIES = {}
UNTIDY = "untidy, with groups", "untidy, without"


def family(kind):
    def register(make):
        FAMILIES[make.__name__] = (kind, make)
        return make

    return register


def stack(*groups):
    return np.vstack(groups), np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def one_hot(codes):
    return np.hstack([column[:, None] == np.unique(column) for column in codes.T]).astype(float)


def rotation(rng, d):
    return np.linalg.qr(rng.normal(size=(d, d)))[0]
