"""What must hold for every measure in the catalogue."""

import direct_measures as direct
import numpy as np
import pytest
from scipy.stats import ortho_group

import clustervet as cv
from clustervet.measures.catalogue import EXTERNAL, INTERNAL, MEASURES

SYMMETRIC = set(EXTERNAL) - {"entropy", "purity", "homogeneity", "completeness"}


def measure_all(X, labels, truth):
    found = cv.indices(X, labels).to_dict() | cv.agreement(labels, truth=truth).to_dict()
    found["silhouette"] = cv.silhouette(X, labels).mean
    return {name: found[name] for name in (*INTERNAL, *EXTERNAL)}


@pytest.fixture(params=range(6))
def case(request):
    rng = np.random.default_rng(request.param)
    X, truth = direct.groups(rng, 150, [2, 5, 40][request.param % 3], rng.integers(3, 7))
    labels = np.where(rng.random(150) < 0.1, rng.permutation(truth), truth)
    if request.param >= 3:
        labels[-12:] = -1
    return X, labels, truth, rng


def test_renaming_labels(case):
    X, labels, truth, rng = case
    recoded = np.append(rng.permutation(labels.max() + 1), -1)[labels]
    names = rng.permutation(list("abcdefg"))[truth]
    assert measure_all(X, recoded, names) == pytest.approx(measure_all(*case[:3]), abs=1e-6)


def test_reordering_rows(case):
    order = case[3].permutation(150)
    moved = measure_all(*(part[order] for part in case[:3]))
    assert moved == pytest.approx(measure_all(*case[:3]), abs=1e-6)


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e8), (1e-30, 0), (1e30, 0)])
@pytest.mark.slow
def test_rotating_scaling_and_shifting(case, scale, shift):
    X, labels, truth, rng = case
    moved = X @ ortho_group.rvs(X.shape[1], random_state=rng) * scale + shift
    expected = pytest.approx(measure_all(X, labels, truth), rel=1e-6, abs=1e-6)
    assert measure_all(moved, labels, truth) == expected


def test_threads_and_read_only_input(case):
    for part in case[:3]:
        part.flags.writeable = False
    with cv.use_workers(1):
        alone = measure_all(*case[:3])
    with cv.use_workers(2):
        assert measure_all(*case[:3]) == alone


def test_declared_range_and_direction(case):
    X, labels, truth, rng = case
    right, random = measure_all(X, truth, truth), measure_all(X, rng.permutation(labels), truth)
    for name in right:
        measure = MEASURES[name]
        low, high = sorted([right[name], random[name]])
        assert measure.low <= low < high <= measure.high, name
        assert right[name] == (high if measure.better == "higher" else low), name


def test_swapping_clusters_and_classes(case):
    _, labels, truth, _ = case
    forth, back = cv.agreement(labels, truth=truth, noise=None), cv.agreement(truth, truth=labels)
    assert forth.homogeneity == pytest.approx(back.completeness)
    for name in SYMMETRIC:
        assert getattr(forth, name) == pytest.approx(getattr(back, name)), name
