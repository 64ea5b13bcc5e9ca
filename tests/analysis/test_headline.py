"""With k asked for, the headline leads with the clusters and says whether they are natural."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import clustervet as cv
from clustervet.presentation.occasion import Occasion

CORNERS = np.array([[0, 0], [14, 0], [0, 14], [14, 14]])
FOUR = np.repeat(CORNERS, 80, axis=0) + np.random.default_rng(0).normal(size=(320, 2))
CLOUD = np.random.default_rng(1).normal(size=(400, 3))


def test_the_groups_themselves_are_called_natural():
    for method in "auto", "ward":
        assert cv.analyze(FOUR, k=4, method=method).verdict.headline == (
            "Here are 4 clusters, as asked. They are natural groups: "
            "the data has 4 distinct groups."
        )


def test_parts_of_one_cloud_are_segments_everywhere():
    result = cv.analyze(CLOUD, k=4)
    assert result.verdict.headline.startswith("Here are 4 segments, as asked. Treat ")
    assert "convenient parts, not natural groups" in result.verdict.headline
    assert result.verdict.quality.startswith("The segments")
    assert result.describe(Occasion()).opening.tiles[0].title == "Segments"


@pytest.mark.parametrize(
    ("k", "words"), [(7, "are not all natural groups"), (3, "put some natural groups together")]
)
def test_another_number_than_the_groups_is_told_so(k, words):
    result = cv.analyze(FOUR, k=k, method="kmeans")
    assert k not in result.choice.alternatives
    assert result.verdict.headline == (
        f"Here are {k} clusters, as asked. They {words}: the data has 4 distinct groups."
    )


def test_the_right_number_of_the_wrong_clusters_is_not_natural():
    X, moons = make_moons(600, noise=0.05, random_state=0)
    result = cv.analyze(X, k=2, method="kmeans")
    assert 0.2 < adjusted_rand_score(moons, result.labels) < 0.6
    assert "only partly follow the natural groups" in result.verdict.headline
    assert "They are natural groups" in cv.analyze(X, k=2).verdict.headline


def test_few_rows_cannot_tell():
    assert cv.analyze(CLOUD[:12], k=3).verdict.headline == (
        "Here are 3 clusters, as asked. There are too few rows to tell whether they are natural "
        "groups."
    )


def test_a_height_is_a_way_to_ask():
    assert cv.analyze(FOUR, method="single", height=4).verdict.headline.startswith(
        "Here are 4 clusters, from cutting the tree at height 4. They are natural groups"
    )
