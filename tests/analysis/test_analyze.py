"""The whole job, on tables whose answer is known."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_circles
from sklearn.preprocessing import minmax_scale, scale

import clustervet as cv
from clustervet.analysis import analyze_gap, geometry, measuring

CENTERS = np.array([[0, 0], [14, 1], [3, 13]])
CLASSES = np.repeat([0, 1, 2], [90, 60, 40])
MEASUREMENTS = ["age", "rest SBP", "cholesterol", "max HR", "ST by exercise"]


@pytest.fixture
def blobs():
    points = CENTERS[CLASSES] + np.random.default_rng(0).normal(size=(190, 2))
    return pd.DataFrame(points, columns=["x", "y"])


def codes(result):
    return [finding.code for finding in result.findings]


def test_heart_job(heart):
    result = cv.analyze(heart, truth="Disease", k=2)
    X, labels = result.data.X, result.labels
    assert result.data.skipped == {"disease": "the known classes"}
    best = KMeans(2, n_init=20, random_state=0).fit(X)
    wss = sum(X[labels == c].var(axis=0).sum() * (labels == c).sum() for c in (0, 1))
    assert wss <= best.inertia_ * (1 + 1e-9)
    np.testing.assert_allclose(
        result.to_frame()["silhouette"], metrics.silhouette_samples(X, labels), atol=1e-6
    )
    assert result.agreement.rand == pytest.approx(metrics.rand_score(heart.disease, labels))
    assert result.agreement.purity > 0.78
    assert result.indices["davies_bouldin"] == pytest.approx(
        metrics.davies_bouldin_score(X, labels)
    )


def test_json_is_strict_and_has_the_promised_keys(heart):
    summary = json.loads(json.dumps(cv.analyze(heart, truth="last").to_dict(), allow_nan=False))
    assert summary["data"]["rows"] == 303
    assert len(summary["data"]["used"]) == 13
    assert {"mean", "by_cluster"} <= set(summary["silhouette"])
    assert summary["k"] == len(summary["silhouette"]["by_cluster"])
    assert 0 < summary["agreement"]["entropy"] < 1
    assert summary["choice"]["k"] >= 1
    assert all({"code", "message"} <= set(finding) for finding in summary["findings"])


def test_pam_with_gower_matches_r(heart):
    result = cv.analyze(heart, truth="disease", k=2, method="pam", metric="gower")
    assert result.silhouette.mean == pytest.approx(0.2654783199, abs=1e-7)
    assert result.agreement.purity == pytest.approx(0.8052805281)
    assert result.data.filled == {}
    assert np.array_equal(result.predict(heart.iloc[70:90]), result.labels[70:90])
    given = cv.analyze(heart, labels="disease", metric="gower")
    assert given.silhouette.mean == pytest.approx(0.1867166967, abs=1e-7)


def test_score_matches_r(heart):
    options = {"labels": "chest pain", "truth": "disease", "columns": MEASUREMENTS}
    result = cv.analyze(heart, scale="standard", **options)
    assert result.silhouette.mean == pytest.approx(-0.05471458525, abs=1e-7)
    assert result.agreement.entropy == pytest.approx(0.7900649268)
    assert result.indices["dunn"] == pytest.approx(0.01397742158, rel=1e-5)
    assert list(result.labels) == list(heart["chest pain"])
    assert result.scalings == {}
    assert "misplaced_rows" in codes(result)
    manhattan = cv.analyze(heart, scale="standard", metric="manhattan", **options)
    assert manhattan.silhouette.mean == pytest.approx(-0.05749332226, abs=1e-7)


def test_score_is_on_the_numbers_as_given_with_the_others_beside_it(heart, blobs):
    numbers, labels = heart[MEASUREMENTS], heart["gender"]
    result = cv.analyze(numbers, labels=labels)
    spaces = {"none": numbers, "standard": scale(numbers), "minmax": minmax_scale(numbers)}
    expected = {name: metrics.silhouette_score(X, labels) for name, X in spaces.items()}
    assert result.scalings == pytest.approx(expected, abs=1e-6)
    assert result.silhouette.mean == result.scalings["none"]
    assert cv.analyze(blobs, labels=CLASSES).scalings == {}


def test_several_labels_are_ranked(blobs):
    table = blobs.assign(halves=(blobs.x > 0).astype(int), right=CLASSES, one=0)
    table["timid"] = np.where(np.arange(190) % 2, -1, CLASSES)
    result = cv.analyze(table, labels=["halves", "one", "timid", "right"])
    assert result.data.used == ["x", "y"]
    assert result.labels_name == result.comparison.best == "right"
    assert list(result.comparison.table.index) == ["right", "halves", "timid", "one"]
    assert [each.name for each in result.candidates] == ["right", "halves", "timid"]
    named = cv.analyze(blobs, labels={"a": table.halves.to_numpy(), "b": CLASSES}, truth=CLASSES)
    assert (named.labels_name, named.agreement.adjusted_rand) == ("b", 1)


def test_clean_groups_are_found_with_no_finding(blobs):
    result = cv.analyze(blobs, truth=CLASSES)
    assert (result.k, result.choice.k, result.findings, result.left_out) == (3, 3, [], {})
    assert np.array_equal(result.labels, CLASSES)
    assert result.verdict.headline.startswith("There are 3 distinct groups")
    assert (result.verdict.tone, result.estimated) == ("good", ())
    assert cv.analyze(blobs, labels=CLASSES).findings == []


def test_groups_along_one_axis_give_no_finding():
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[:100, 0] += 14
    result = cv.analyze(X)
    assert (result.k, result.findings) == (2, [])


def test_no_groups_gives_a_segmentation():
    result = cv.analyze(np.random.default_rng(0).normal(size=(400, 3)))
    assert (result.choice.k, result.is_segmentation) == (1, True)
    assert result.k == len(np.unique(result.labels)) > 1
    assert "no distinct groups" in result.verdict.headline
    assert "segmentation" in result.verdict.detail
    assert "no_groups" in codes(result)


def test_findings_on_a_wrong_k(blobs):
    assert "groups_merged" in codes(cv.analyze(blobs, k=2))
    assert "one_group_cut" in codes(cv.analyze(blobs, k=4))
    cloud = np.random.default_rng(0).normal(size=(200, 6))
    assert "unstable_cluster" in codes(cv.analyze(cloud, k=4))


def test_pieces_of_one_group_are_named_together(blobs):
    thirds = np.searchsorted([-0.4, 0.4], blobs["x"])
    result = cv.analyze(blobs, labels=np.where(CLASSES == 0, thirds, CLASSES + 2))
    assert result.findings[0].message.startswith("Clusters 0, 1 and 2 are one group cut in 3 ")


def test_too_few_clusters_are_never_told_to_be_fewer():
    rng = np.random.default_rng(0)
    band = np.c_[rng.uniform(0, 60, 400), rng.normal(size=400)]
    X = np.vstack([band, *(rng.normal([x, 12], 0.7, (40, 2)) for x in (25, 35))])
    for k in (2, 3):
        found = set(codes(cv.analyze(X, k=k, method="kmeans")))
        assert found & {"other_shape", "groups_merged"}
        assert "one_group_cut" not in found


def test_a_few_rows_are_not_said_to_have_no_groups():
    result = cv.analyze([[1, 1], [1.5, 2], [9, 8], [9.5, 8], [10, 9]])
    assert result.labels.tolist() == [1, 1, 0, 0, 0]
    assert "too few rows" in result.verdict.headline
    assert "few_rows" in codes(result)


def test_thin_evidence_is_a_finding_unless_the_groups_are_clear(blobs):
    rng = np.random.default_rng(0)
    wide = cv.analyze(rng.normal(size=(44, 30)) + 1.7 * (np.arange(44) % 2)[:, None])
    assert (wide.choice.k, codes(wide), wide.verdict.tone) == (2, ["thin_evidence"], "fair")
    clear = cv.analyze(blobs[::4])
    assert (clear.choice.thin, clear.k, clear.findings) == (True, 3, [])


def test_clean_given_groups_along_one_wide_column_give_no_finding():
    X = np.random.default_rng(0).normal(size=(190, 2)) + np.outer(CLASSES, [200, 9])
    result = cv.analyze(X, labels=CLASSES)
    assert (len(result.data.cautions), result.findings) == (1, [])


def test_finding_on_clusters_that_restate_a_column():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"smoker": rng.integers(0, 2, 300), "age": rng.normal(50, 9, 300)})
    (finding,) = [f for f in cv.analyze(table, k=2).findings if f.code == "restates_column"]
    assert "'smoker'" in finding.message


def test_findings_on_tiny_clusters_and_noise(blobs):
    assert "tiny_cluster" in codes(cv.analyze(blobs, labels=[3, *CLASSES[1:]]))
    noisy = cv.analyze(blobs, labels=np.where(np.arange(190) % 3, CLASSES, -1))
    assert (codes(noisy), noisy.k) == (["much_noise"], 3)
    assert noisy.to_frame().iloc[0].isna().tolist() == [False, *[True] * 4, False, False]


def test_rings_are_not_called_unstable_and_kmeans_on_them_is_doubted():
    X, rings = make_circles(600, noise=0.03, factor=0.4, random_state=0)
    result = cv.analyze(X, truth=rings)
    assert (result.agreement.adjusted_rand, result.findings) == (1, [])
    assert result.stability.jaccard.min() > 0.9
    assert cv.analyze(X, k=2, truth=rings).agreement.adjusted_rand == 1
    assert "other_shape" in codes(cv.analyze(X, k=2, method="kmeans"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 3},
        {"method": "kmeans"},
        {"method": "pam"},
        {"method": "ward"},
        {"method": "gmm"},
        {"method": "hdbscan"},
        {"method": AgglomerativeClustering(3)},
        {"method": lambda X, k: KMeans(k, random_state=0).fit_predict(X), "k": 3},
        {"metric": "manhattan"},
        {"metric": "sqeuclidean"},
        {"metric": "gower", "k": 3},
        {"labels": CLASSES},
        {"labels": CLASSES, "metric": "chebyshev"},
    ],
)
def test_every_method_finds_clear_groups_and_places_new_rows(blobs, options):
    result = cv.analyze(blobs, **options)
    assert np.array_equal(result.labels, CLASSES)
    assert result.findings == []
    new = pd.DataFrame([*CENTERS[::-1], [np.nan, np.nan], [90, 1]], columns=["x", "y"])
    assert result.predict(new[["y", "x"]]).tolist() == [2, 1, 0, -1, 1]
    assert result.predict(new.to_numpy()[:1]).tolist() == [2]
    assert [each.k for each in result.candidates if each.shown] == [3]
    json.dumps(result.to_dict(), allow_nan=False)


def test_cosine_clusters_by_direction():
    rng = np.random.default_rng(0)
    X = (np.eye(3)[CLASSES] + rng.normal(0, 0.05, (190, 3))) * rng.uniform(0.1, 9, (190, 1))
    result = cv.analyze(X, metric="cosine", k=3)
    assert np.array_equal(result.labels, CLASSES)
    expected = metrics.silhouette_score(X, CLASSES, metric="cosine")
    assert result.silhouette.mean == pytest.approx(expected)


def test_rows_left_out_stay_in_the_output_unlabelled(blobs):
    table = blobs.assign(kind=np.array(["a", "b", "c"], dtype=object)[CLASSES]).set_axis(
        range(5, 195)
    )
    table.loc[5, ["x", "y"]] = np.nan
    table.loc[[6, 7, 8], "kind"] = [None, " A", " "]
    result = cv.analyze(table, truth="kind", k=3)
    assert result.labels.tolist() == [-1, *CLASSES[1:]]
    assert (result.agreement.n, result.agreement.adjusted_rand) == (187, 1)
    output = result.to_frame()
    assert output.index.equals(table.index)
    assert output.isna().sum(axis=1).tolist() == [6] + [0] * 189
    worst = result.worst_rows(1).iloc[0]
    assert int(worst["row"]) == output["silhouette"].idxmin()


def test_output_can_be_scored_again(heart):
    first = cv.analyze(heart, truth="disease", k=2)
    table = first.to_frame(with_table=True)
    again = cv.analyze(table, labels="cluster", truth="disease", scale="standard")
    assert again.silhouette.mean == pytest.approx(first.silhouette.mean)
    assert list(again.to_frame(with_table=True).columns[-8:-6]) == ["outlier", "cluster_2"]


def test_rows_with_no_label_are_left_out(blobs):
    result = cv.analyze(blobs.assign(given=[np.nan, *CLASSES[1:]]), labels="given")
    assert result.labels.tolist() == [-1, *CLASSES[1:]]
    expected = metrics.silhouette_score(blobs[1:], CLASSES[1:])
    assert result.silhouette.mean == pytest.approx(expected, abs=1e-6)
    assert "Left out 1 row with no label." in result.data.notes


@pytest.mark.parametrize("as_given", [lambda column: column, np.asarray, list])
def test_classes_given_as_values_are_kept_out_of_the_features(heart, as_given):
    result = cv.analyze(heart, truth=as_given(heart["disease"]), k=2)
    assert (result.truth_name, len(result.data.used)) == ("disease", 13)


def test_profiles_are_means_and_shares_in_original_units(heart):
    result = cv.analyze(heart, truth="disease", k=3)
    frame = result.profiles.to_frame()
    groups = heart.groupby(result.labels)
    for name in ("max HR", "major vessels colored"):
        rows = frame[frame["column"] == name]
        np.testing.assert_allclose(rows["value"], groups[name].mean())
        effects = (groups[name].mean() - heart[name].mean()) / heart[name].std(ddof=0)
        np.testing.assert_allclose(rows["effect"], effects)
    normal = frame[(frame["column"] == "thal") & (frame["level"] == "normal")]
    np.testing.assert_allclose(normal["value"], groups["thal"].value_counts(True)[:, "normal"])
    X = result.data.X
    distances = np.linalg.norm(X - X[result.labels == 1].mean(axis=0), axis=1)
    assert result.profiles.typical[1][0] == str(
        np.where(result.labels == 1, distances, 99).argmin() + 1
    )


def test_profiles_speak_of_categories_that_only_describe(blobs):
    result = cv.analyze(blobs.assign(shop=np.where(CLASSES == 2, "web", "town")), k=3)
    assert result.data.described == ["shop"]
    assert "shop = web (100% vs 21%)" in result.profiles.summary[2]
    assert "high y" in result.profiles.summary[2]


def test_candidates_cover_nearby_k(blobs):
    result = cv.analyze(blobs, truth=CLASSES)
    assert [each.k for each in result.candidates] == list(range(2, 9))
    for each in result.candidates:
        expected = metrics.silhouette_score(blobs, each.clusters)
        assert each.silhouette.mean == pytest.approx(expected, abs=1e-6)
    assert result.gap.k == 3


def test_one_cluster_has_no_silhouette(blobs):
    result = cv.analyze(blobs, k=1, truth=CLASSES)
    assert (result.k, result.silhouette, result.labels.any()) == (1, None, False)
    assert "silhouette" in result.left_out
    assert result.to_frame()["silhouette"].isna().all()
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("rows", [2, 3, 4, 5, 8])
@pytest.mark.parametrize("k", [None, 2])
def test_the_smallest_tables(rows, k):
    result = cv.analyze(np.random.default_rng(rows).normal(size=(rows, 2)), k=k)
    assert len(result.labels) == rows
    assert result.k in [each.k for each in result.candidates]
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.slow
def test_large_tables_are_estimated_and_marked(monkeypatch):
    monkeypatch.setattr("clustervet.measures.estimate._is_cheap", lambda rows: False)
    monkeypatch.setattr(geometry, "EXACT_ROWS", 1000)
    monkeypatch.setattr(measuring, "DENSITY_ROWS", 1000)
    classes = np.repeat([0, 1, 2], [6000, 4000, 2000])
    X = CENTERS[classes] + np.random.default_rng(0).normal(size=(12_000, 2))
    result, exact = cv.analyze(X, k=3), cv.analyze(X, k=3, exact=True)
    assert {"silhouette", "stability"} <= set(result.estimated)
    assert {"dunn", "hubert_gamma", "dbcv", "connectivity"} == set(result.left_out)
    assert "estimated" in result.verdict.quality
    assert (set(exact.estimated) - {"choice"}, exact.left_out) == (set(), {})
    assert result.silhouette.mean == pytest.approx(exact.silhouette.mean, abs=0.01)
    errors = (result.to_frame()["silhouette"] - exact.silhouette.values).abs()
    assert (errors <= result.silhouette.row_error).mean() >= 0.95
    assert result.to_frame().notna().all(axis=None)
    assert result.silhouette.row_error < 0.03


def test_same_result_on_any_threads_and_table_type(heart):
    with cv.use_workers(1):
        one = cv.analyze(heart, truth="disease", rng=4)
    with cv.use_workers(2):
        two = cv.analyze(pl.from_pandas(heart), truth="disease", rng=4)
    assert one.to_dict() == two.to_dict()
    assert one.options == {"truth": "disease", "rng": 4}


def test_a_drawn_seed_repeats_the_run(heart):
    first = cv.analyze(heart, k=5, rng=np.random.default_rng(3))
    assert cv.analyze(heart, k=5, rng=first.seed).to_dict() == first.to_dict()


@pytest.mark.parametrize("options", [{}, {"k": 2}, {"k": 2, "method": "gmm"}])
def test_a_pickled_analysis_predicts(heart, options):
    result = cv.analyze(heart, truth="disease", **options)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).predict(heart), result.labels)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truth": "z"}, "Unknown column 'z'"),
        ({"truth": CLASSES[1:]}, "lengths differ"),
        ({"labels": pd.Series(CLASSES, range(1, 191))}, "different pandas indexes"),
        ({"labels": np.zeros(190)}, "two clusters"),
        ({"labels": range(190)}, "not row names"),
        ({"labels": []}, "labels is empty"),
        ({"labels": CLASSES, "k": 3}, "Leave out k="),
        ({"k": 191}, "only 190 rows"),
        ({"k": 2.5}, "whole number"),
        ({"method": "kmean"}, "Did you mean 'kmeans'"),
        ({"method": "hdbscan", "k": 3}, "Leave out k="),
        ({"method": "kmeans", "metric": "gower"}, "pam"),
        ({"metric": "manhatan"}, "manhattan"),
        ({"metric": "precomputed"}, "no distance matrix"),
        ({"scale": "standardize"}, "Did you mean 'standard'"),
    ],
)
def test_bad_options(blobs, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.analyze(blobs, **options)


def test_later_changes_to_the_table_change_nothing(blobs):
    expected = cv.analyze(blobs.copy(), k=3).to_dict()
    array = blobs.to_numpy(copy=True)
    from_frame, from_array = cv.analyze(blobs, k=3), cv.analyze(array, k=3)
    blobs.iloc[:, 0], array[:, 0] = 0.0, 0.0
    assert from_frame.to_dict() == expected
    assert np.array_equal(from_array.profiles.values, from_frame.profiles.values)


@pytest.mark.slow
def test_report_opens_with_the_verdict(blobs, tmp_path):
    cv.analyze(blobs).to_html(tmp_path / "blobs.html")
    assert "There are 3 distinct groups" in (tmp_path / "blobs.html").read_text("utf-8")


def test_gap_job(blobs):
    result = analyze_gap(blobs.assign(id=range(190)), n_refs=10)
    assert (result.k, result.data.scale, list(result.gap)) == (3, "none", ["permutation", "pca"])
    assert result.gap["pca"].wss[0] == pytest.approx(190 * blobs.var(ddof=0).sum())
    assert result.to_frame()["cluster"].tolist() == CLASSES.tolist()
    assert "k = 3" in result.verdict.headline
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["gap"]["pca"]["k"] == 3


def test_one_column_has_no_correlation():
    with pytest.raises(cv.InputError, match="needs at least two columns"):
        cv.analyze(np.random.default_rng(0).normal(size=(30, 1)), metric="correlation")
