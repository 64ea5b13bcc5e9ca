"""The dendrogram, members, heat map and consensus of a description, and the manual's exercise."""

import numpy as np
import pandas as pd
import pytest
from manual import ROOT, run_examples
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import clustervet as cv
from clustervet.plots.chart import Cells, Guide
from clustervet.plots.colors import ABOVE
from clustervet.plots.easel import chart_of
from clustervet.presentation import tree
from clustervet.presentation.occasion import Occasion
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import Picture, Readings, Table


@pytest.fixture
def sites(rng):
    X = np.repeat([[0, 0, 0], [9, 0, 0], [0, 9, 0]], [14, 10, 6], axis=0) + rng.normal(size=(30, 3))
    return pd.DataFrame(X, [f"site {i}" for i in range(30)], list("abc"))


def parts(result, candidate=None, **occasion):
    candidate = candidate or result.shown
    found = {}
    for block in tree.blocks(result, candidate, Scene(result, [candidate], Occasion(**occasion))):
        if isinstance(block, Picture):
            found[block.name] = chart_of(block.drawing), block.caption
        elif isinstance(block, Table):
            found[block.name or block.folded] = [list(column.cells) for column in block.columns]
        elif isinstance(block, Readings):
            found[block.rows[0].title] = block.rows[0]
    return found


def test_the_terminal_gets_the_members_and_the_cophenetic_correlation(sites):
    result = cv.analyze(sites, k=3, method="average", scale="none")
    found, linkage = parts(result), hierarchy.linkage(sites, "average")
    assert found["Members"][2][2] == ", ".join(sites.index[24:])
    reading = found["Cophenetic correlation"]
    assert reading.value == f"{hierarchy.cophenet(linkage, pdist(sites))[0]:.3f}"
    assert "faithful" in reading.brief
    for k, low, high, _ in zip(*found["Where to cut"], strict=True):
        middle = (float(low) + float(high)) / 2
        assert hierarchy.fcluster(linkage, middle, "distance").max() == int(k)
    assert not {"pac", "consensus"} & set(vars(result.stability))


def test_the_pictures_follow_the_candidate(sites):
    result = cv.analyze(sites, height=6, method="average", scale="none")
    heights = hierarchy.linkage(sites, "average")[:, 2]
    assert len(result.candidates) > 2
    for candidate in result.candidates:
        found, k = parts(result, candidate, report=True), candidate.k
        chart = found["dendrogram"][0]
        (line,) = (mark.at for mark in chart.marks if isinstance(mark, Guide))
        assert line == pytest.approx(6 if candidate.shown else heights[[-k, 1 - k]].mean())
        assert len(chart.legend) == len(found["Members"][0]) == k
        assert found["heat-map"][0].y.names == chart.y.names
        assert ("consensus" in found) == candidate.shown


def test_without_show_rows_no_row_is_named_or_drawn_alone(sites):
    sites.iloc[0], sites.iloc[29] = np.nan, [7, 7, 4]
    result = cv.analyze(sites, k=4, method="average", scale="none", missing="drop")
    assert parts(result, report=True)["dendrogram"][1].endswith("cells: site 0.")
    found = parts(result, report=True, show_rows=False)
    assert "site" not in repr(found)
    assert sorted(map(int, found["dendrogram"][0].y.names)) == list(range(2, 31))
    assert found["dendrogram"][1].endswith("cells: 1.")
    (cells,) = (mark for mark in found["heat-map"][0].marks if isinstance(mark, Cells))
    assert len(cells.strengths) == 13 // 5 + 10 // 5 + 5 // 5


def test_the_heat_map_names_levels_but_no_rare_one(sites):
    sites["soil"] = ["clay"] * 14 + ["sand"] * 14 + ["peat"] * 2
    sites["side"] = ["left", "right"] * 15
    result = cv.analyze(sites, k=3, categories="use")
    shown, sent = (parts(result, report=True, show_rows=s)["heat-map"][0] for s in (True, False))
    assert set(shown.x.names) - set(sent.x.names) == {"soil=peat"}
    assert {"soil=clay", "side=right"} < set(sent.x.names)
    (cells,) = (mark for mark in shown.marks if isinstance(mark, Cells))
    above = cells.colors[:, shown.x.names.index("side=right")] == ABOVE
    assert above.tolist() == (sites["side"][shown.y.names] == "right").tolist()


def test_a_cut_through_tied_merges_says_so():
    grid = pd.DataFrame(np.argwhere(np.ones((6, 6))) * 1.5, columns=["x", "y"])
    found = parts(cv.analyze(grid, k=3, method="single"), report=True)
    assert "tie" in found["dendrogram"][1]


def test_other_methods_list_members_only_by_name(sites):
    assert set(parts(cv.analyze(sites, k=3))) == {"Members"}
    assert parts(cv.analyze(sites.to_numpy(), k=3)) == {}


def test_coordinates_get_no_heat_map_but_the_columns_behind_them_do(sites, rng):
    distances = pd.DataFrame(squareform(pdist(sites)), sites.index, sites.index)
    found = parts(cv.analyze(distances, k=3, method="complete"), report=True)
    assert "heat-map" not in found
    assert sorted(found["dendrogram"][0].y.names) == sorted(sites.index)
    X = rng.poisson(0.05, (120, 400)).astype(float)
    X[:60, :5] += 4
    X[60:, 5:10] += 4
    found = parts(cv.analyze(sparse.csr_array(X), k=2), report=True)
    assert len(found["heat-map"][0].x.names) == 30


@pytest.mark.slow
def test_the_manuals_exercise(tmp_path):
    outcome = run_examples(ROOT / "docs" / "hierarchy.md", tmp_path)
    assert (outcome.failed, outcome.attempted > 10) == (0, True)
    assert (tmp_path / "towns-tree.png").exists()
