"""A segment keeps its number when the reader switches k."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import clustervet as cv
from clustervet.analysis.numbering import numbered_alike
from clustervet.plots.colors import PALETTE
from clustervet.presentation.occasion import Occasion
from clustervet.render.page import page_html


def test_the_larger_part_of_a_split_keeps_the_number():
    shown = np.repeat([0, 1, 2], [6, 4, 3])
    finer = np.repeat([2, 3, 0, 1], [4, 2, 4, 3])
    finest = np.repeat([4, 0, 1, 3, 2], [4, 2, 3, 1, 3])
    assert [labels.tolist() for labels in numbered_alike([finest, finer], shown)] == [
        np.repeat([0, 3, 1, 4, 2], [4, 2, 3, 1, 3]).tolist(),
        np.repeat([0, 3, 1, 2], [4, 2, 4, 3]).tolist(),
    ]


@pytest.mark.parametrize("seed", range(10))
def test_only_the_numbers_change(seed):
    rng = np.random.default_rng(seed)
    shown, other = (rng.integers(-1, rng.integers(2, 7), 200) for _ in range(2))
    (renumbered,) = numbered_alike([other], shown)
    assert len(set(renumbered)) == len(set(other))
    assert np.array_equal(renumbered < 0, other < 0)
    assert len(set(zip(other, renumbered, strict=True))) == len(set(other))


def test_rivals_are_numbered_like_the_clusters_shown():
    centers = np.repeat([[0, 0], [30, 0], [0, 30]], [70, 60, 50], axis=0)
    result = cv.analyze(centers + np.random.default_rng(0).normal(size=(180, 2)), method="kmeans")
    finer = [each for each in result.candidates if each.k > 3]
    assert finer
    for each in finer:
        assert pd.crosstab(result.labels, each.clusters).idxmax(axis=1).tolist() == [0, 1, 2]


def four_groups():
    """The two largest are the nearest."""
    centers = np.repeat([[0, 0], [9, 0], [0, 40], [60, 0]], [60, 50, 40, 20], axis=0)
    return centers + np.random.default_rng(0).normal(size=(170, 2))


@pytest.mark.parametrize("names", [None, list("dcba")])
def test_a_small_cluster_keeps_its_label_and_colour_when_larger_ones_merge(names):
    result = cv.analyze(four_groups(), k=4, method="ward", scale="none", names=names)
    three = next(each for each in result.candidates if each.k == 3)
    assert three.clusters[110:].tolist() == result.labels[110:].tolist()

    described = result.describe(Occasion(report=True))
    (section,) = (each for each in described.sections if each.title == "The clusters")
    (view,) = (each for each in section.blocks[0].views if each.name == "k = 3")
    page = page_html(replace(described, sections=[replace(section, blocks=view.blocks)]))
    assert [color in page for color in PALETTE[:4]] == [True, False, True, True]
