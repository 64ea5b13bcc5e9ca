"""Matrices of distances and similarities, wherever a table is taken."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import metrics
from sklearn.neighbors import kneighbors_graph

import clustervet as cv
from clustervet.features.columns import as_table
from clustervet.features.embedding.distance_table import find_distances

GROUPS = np.repeat([0, 1, 2], [20, 16, 12])
X = np.random.default_rng(0).normal(size=(48, 4)) + 9 * np.eye(4)[GROUPS]
D = cdist(X, X)
NAMES = [f"s{row}" for row in range(48)]
BELOW = np.tri(48, k=-1, dtype=bool)


def named(cells):
    return pd.DataFrame(cells, NAMES, NAMES)


FORMS = {
    "array": D,
    "single precision": D.astype(np.float32),
    "named": named(D),
    "columns in another order": named(D)[NAMES[::-1]],
    "names in a column": named(D).rename_axis("sample").reset_index(),
    "numbers at either side": pd.DataFrame(np.c_[GROUPS, D, GROUPS]),
    "lower": named(np.where(BELOW.T, np.nan, D)),
    "upper with no diagonal": named(np.where(BELOW.T, D, np.nan)),
    "lower among zeros": np.tril(D),
    "no last column": named(np.where(BELOW, D, np.nan)).iloc[:, :-1],
    "as R prints it": named(np.where(BELOW, D, np.nan)).iloc[1:, :-1],
    "upper with no last row": named(np.where(BELOW.T, D, np.nan)).iloc[:-1, 1:],
    "labels before a short triangle": named(np.where(BELOW, D, np.nan))
    .iloc[:, :-1]
    .assign(made=GROUPS)[["made", *NAMES[:-1]]],
    "columns named by R": pd.DataFrame(
        D, [f"{n}-a" for n in range(48)], [f"X{n}.a" for n in range(48)]
    ).iloc[:, ::-1],
    "every pair": named(D).stack().reset_index(),
    "each pair once": named(D).stack().reset_index()[BELOW.T.ravel()],
    "longer one way": named(D * (1 + 0.03 * (BELOW.T * 1 - BELOW))),
    "rounded apart": named(D + 1e-3 * BELOW),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_layout_gives_the_same_distances(form):
    np.testing.assert_allclose(find_distances(as_table(FORMS[form])).distances, D, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_analyze_finds_the_groups_and_says_how_it_read_the_table(form, tmp_path):
    result = cv.analyze(FORMS[form])
    assert (result.metric, result.labels.tolist()) == ("precomputed", GROUPS.tolist())
    assert "matrix of distances" in " ".join(result.data.notes)
    assert result.silhouette.mean == pytest.approx(metrics.silhouette_score(X, GROUPS), abs=1e-4)
    assert result.findings == []
    assert len(result.to_frame(with_table=True)) == 48


@pytest.mark.parametrize("seed", range(3))
def test_features_are_never_taken_for_distances(seed):
    rng = np.random.default_rng(seed)
    square = rng.random((12, 12))
    hollow = square * (1 - np.eye(12))
    one_huge = hollow.copy()
    one_huge[0, 1] = one_huge[1, 0] = 1e6
    tables = [
        *(square, hollow, one_huge, np.eye(12), 1 - np.eye(12), np.tri(12), np.tri(12, k=-1)),
        np.where(np.tri(12), 100 * square, np.nan),
        (hollow > 0.9) * 1.0,
        np.array([[0, 1, 2], [1, 0, 3], [2, 3, 0]]),
    ]
    assert [find_distances(as_table(table)) for table in tables] == [None] * len(tables)
    assert find_distances(pd.DataFrame(hollow, NAMES[:12], NAMES[:12])) is None


def test_a_league_is_no_list_of_distances():
    games = named(np.random.default_rng(0).poisson(2, (48, 48))).stack().reset_index()
    margins = games[BELOW.ravel()].assign(**{"margin": lambda g: g[0] - 2}).drop(columns=0)
    tables = games, margins, games.assign(level_1=[[]] * len(games))
    assert [find_distances(as_table(table)) for table in tables] == [None] * 3


def test_a_named_metric_takes_the_columns_as_features():
    result = cv.analyze(D, labels=GROUPS, metric="euclidean", missing_codes="none")
    assert result.silhouette.mean == pytest.approx(metrics.silhouette_score(D, GROUPS))


@pytest.mark.parametrize("make", [np.corrcoef, np.cov, lambda rows: 100 * np.corrcoef(rows)])
def test_correlations_become_distances(make):
    result = cv.analyze(make(X), labels=GROUPS)
    expected = metrics.silhouette_score(X, GROUPS, metric="correlation")
    assert result.silhouette.mean == pytest.approx(expected)
    assert "is the distance" in " ".join(result.data.notes)


def test_indices_of_distances_are_those_of_the_points():
    labels = np.where(np.arange(48) % 7, GROUPS, 3)
    table = named(D).assign(made=labels)
    found = cv.analyze(table, labels="made").indices
    assert found["calinski_harabasz"] == pytest.approx(metrics.calinski_harabasz_score(X, labels))
    assert found["davies_bouldin"] == pytest.approx(metrics.davies_bouldin_score(X, labels))
    assert {"dunn", "hubert_gamma", "connectivity"} <= set(found)


def test_compare_recognises_distances():
    ranked = cv.compare(np.tril(D), {"odd": np.arange(48) % 2, "true": GROUPS})
    assert ranked.table["silhouette"]["true"] == pytest.approx(metrics.silhouette_score(X, GROUPS))
    assert "distances" in ranked.notes[0]
    assert cv.compare(X, {"true": GROUPS}).notes == ()


def test_unlabelled_rows_leave_the_matrix():
    labels = pd.Series(GROUPS, NAMES).mask(np.arange(48) < 3)
    expected = metrics.silhouette_score(X[3:], GROUPS[3:])
    assert cv.analyze(named(D), labels=labels).silhouette.mean == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "pam", "kmeans", "ward", "gmm", "hdbscan"])
def test_every_method_works_and_its_model_places_new_rows(method, tmp_path):
    k = None if method == "hdbscan" else 3
    result = cv.analyze(squareform(D), metric="precomputed", method=method, k=k)
    assert result.labels.tolist() == GROUPS.tolist()
    result.to_html(tmp_path / "report.html", show_rows=True)
    result.model.save(tmp_path / "model.cvm")
    model = cv.load_model(tmp_path / "model.cvm")
    assert model.predict(cdist(9 * np.eye(4)[[2, 0, 1]], X)).tolist() == [2, 0, 1]
    assert model.assign(np.tril(D)).labels.tolist() == GROUPS.tolist()
    with pytest.raises(cv.InputError, match="distance to every one"):
        model.predict(X)


@pytest.mark.parametrize("symmetric", [False, True])
def test_a_neighbour_graph_is_refused(symmetric):
    graph = kneighbors_graph(X, 5, mode="distance").toarray()
    graph = np.maximum(graph, graph.T) if symmetric else graph
    with pytest.raises(cv.InputError, match="neighbour graph"):
        cv.analyze(graph, labels=GROUPS, metric="precomputed")
    with pytest.raises(cv.InputError, match="neighbour graph" if symmetric else "symmetric"):
        cv.silhouette(graph, GROUPS, metric="precomputed")


def test_copies_of_rows_are_no_graph():
    rows = X[[0, 25, 40]][GROUPS]
    assert cv.silhouette(cdist(rows, rows), GROUPS, metric="precomputed").mean == 1


def test_a_matrix_with_holes_is_refused():
    holed = D.copy()
    holed[3, 9] = holed[9, 3] = np.nan
    with pytest.raises(cv.InputError, match="every pair"):
        cv.analyze(holed)


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "hamming"])
def test_distances_between_unrelated_answers_hold_no_groups(metric):
    answers = np.random.default_rng(1).integers(2, size=(400, 6))
    assert cv.choose_k(pdist(answers, metric), metric="precomputed").k == 1


def lines(rows, names=None, between=" "):
    starts = [[]] * len(rows) if names is None else [[name] for name in names]
    rows = [[*start, *(f"{x:.6f}" for x in row)] for start, row in zip(starts, rows, strict=True)]
    return "".join(between.join(row) + "\n" for row in rows)


def wrapped(row):
    return "\n ".join(lines([row[at : at + 7]]).strip() for at in range(0, len(row), 7))


LOWER, UPPER = [row[:n] for n, row in enumerate(D)], [row[n:] for n, row in enumerate(D)]
SPACED = [f"Monkey {n}" for n in range(48)]
TEXTS = {
    "PHYLIP": "   48\n" + lines(D, NAMES),
    "PHYLIP, lower": "48\n" + lines(LOWER, NAMES, "\t"),
    "PHYLIP, upper": "48\n" + lines([row[1:] for row in UPPER], NAMES),
    "PHYLIP, numbered": "48\n" + lines(LOWER, list(map(str, range(48)))),
    "PHYLIP, wrapped": "  48\n" + "".join(f"s{n:<9} {wrapped(row)}\n" for n, row in enumerate(D)),
    "PHYLIP, spaces in names": "48\n" + lines(LOWER, ["Chimp", *SPACED[1:]]),
    "lower": lines([row[: n + 1] for n, row in enumerate(D)], between=","),
    "lower, no diagonal": lines(LOWER),
    "lower, decimal commas": lines(LOWER, NAMES, ";").replace(".", ","),
    "upper": lines(UPPER, between=","),
    "R's print": "".join(
        f"    {' '.join(NAMES[:-1][at : at + 6])}\n"
        + lines([row[at : at + 6] for row in LOWER[1:]], NAMES[1:])
        for at in range(0, 47, 6)
    ),
}


@pytest.mark.parametrize("form", TEXTS)
def test_lines_of_unequal_length_are_a_matrix(form):
    table = cv.read_table(io.StringIO(TEXTS[form]))
    np.testing.assert_allclose(find_distances(table).distances, D, atol=1e-5)


def test_cohorts_and_counted_tables_are_no_triangles():
    cohorts = lines([[100, *row[1:]] for row in UPPER], between=",")
    totals = named(np.where(BELOW.T, np.nan, D + X[:, 0] ** 2)).to_csv(
        sep="\t", header=False, index=False
    )
    for text, shape in (cohorts, (48, 48)), (totals, (48, 48)), ("48\n" + lines(X, NAMES), (48, 5)):
        table = cv.read_table(io.StringIO(text))
        assert (table.shape, find_distances(table)) == (shape, None)


def test_a_triangle_of_covariances_keeps_its_diagonal():
    text = lines([row[: n + 1] for n, row in enumerate(np.cov(X))])
    np.testing.assert_allclose(cv.read_table(io.StringIO(text)), np.cov(X), atol=1e-5)


R = np.corrcoef(X)
ALIKE = np.exp(-D / 9)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (np.where(BELOW.T, np.nan, R * (1 + 1e-15)), 1 - R),
        (np.where(BELOW, ALIKE, np.nan), 1 - ALIKE),
        (ALIKE - np.eye(48), 1 - ALIKE),
        (R - np.diag(R.diagonal()), 1 - R),
        (np.where(BELOW, 1 - ALIKE, np.nan), 1 - ALIKE),
    ],
)
def test_the_cells_tell_similarities_where_the_diagonal_does_not(cells, expected):
    np.testing.assert_allclose(find_distances(named(cells)).distances, expected, atol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "canberra", "hamming"])
@pytest.mark.parametrize("shape", [(6, 3), (15, 400), (60, 10)])
def test_distances_are_not_taken_for_similarities(metric, shape):
    distances = squareform(pdist(np.random.default_rng(0).poisson(3, shape) + 1, metric))
    assert find_distances(as_table(distances)).top is None


def test_stars_of_significance_leave_correlations_numbers():
    starred = named(R.round(2)).astype(str) + np.where(abs(R) > 0.5, "**", "")
    found = find_distances(cv.read_table(io.StringIO(starred.to_csv())))
    np.testing.assert_allclose(found.distances, 1 - R, atol=0.0051)


def test_a_model_says_that_it_holds_the_names():
    assert "holds the names" in cv.analyze(named(D)).model.notes[-1]
