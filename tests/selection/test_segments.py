"""The segmentation of rows that have no groups."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import clustervet as cv
from clustervet.presentation.occasion import Occasion
from clustervet.selection.segments import segment


def count(X, seed=0, k_max=99):
    return len(segment(X, k_max, np.random.default_rng(seed)).centers)


def test_a_square_is_cut_into_its_quarters(rng):
    X = rng.random((1000, 2))
    choice = cv.choose_k(X)
    assert adjusted_rand_score((X > 0.5) @ [1, 2], choice.segmentation) > 0.85
    cuts = choice.evidence.dropna(subset="stability")
    assert cuts.index.tolist() == [2, 3, 4, 5, 6, 7, 8]
    assert cuts.loc[4, "smallest"] == np.bincount(choice.segmentation).min() / 1000


def test_the_finest_stable_cut_wins_over_a_more_stable_one(rng):
    # The halves of a 3 × 2 box never move. Its six squares come back too.
    X = (rng.integers(0, [3, 2], (900, 2)) + rng.beta(2, 2, (900, 2))) * [1.1, 1]
    assert {count(X, seed) for seed in range(3)} == {6}
    assert count(X, k_max=5) <= 5


def test_a_round_cloud_gets_the_fewest_segments(rng):
    assert count(rng.normal(size=(2000, 8))) == 2


def test_a_stable_cut_with_a_tiny_part_is_passed_over(rng):
    X = np.repeat([0, 10, 20, 24], [500, 480, 300, 20])[:, None] + rng.normal(0, 0.01, (1300, 1))
    found = segment(X, 4, rng)
    assert found.cuts[4] == (1, 20 / 1300)
    assert len(found.centers) == 3


@pytest.mark.slow
def test_more_rows_do_not_earn_more_segments(rng):
    X = rng.normal(size=(10_000, 3)) * [1.6, 1.2, 1]
    small, large = (segment(rows, 8, rng).cuts for rows in (X[:3000], X))
    assert np.mean([large[k].stability - small[k].stability for k in large]) < 0.04


@pytest.mark.slow
def test_stability_is_the_weakest_jaccard_of_refits(rng):
    X = rng.normal(size=(400, 2)) * [3, 1]
    labels, found = KMeans(3, n_init=10, random_state=0).fit_predict(X), []
    for seed in range(40):
        rows = np.unique(rng.integers(400, size=400))
        again = KMeans(3, n_init=3, random_state=seed).fit_predict(X[rows])
        ours, theirs = ([set(rows[cut == c]) for c in range(3)] for cut in (labels[rows], again))
        found.append([max(len(a & b) / len(a | b) for b in theirs) for a in ours])
    expected = np.mean(found, axis=0).min()
    assert segment(X, 3, rng).cuts[3].stability == pytest.approx(expected, abs=0.08)


@pytest.mark.slow
def test_the_cuts_are_shown_with_the_chosen_one_marked(rng):
    result = cv.analyze(rng.random((400, 2)))
    sections = {section.title: section for section in result.describe(Occasion()).sections}
    (table,) = sections["How many segments?"].blocks
    assert [table.columns[place].cells[table.marked_row] for place in (0, -1)] == ["4", "stable"]
    assert "smallest" in str(result.to_dict()["choice"]["evidence"])
