"""The table, the words and the names, against pandas."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import clustervet as cv
from clustervet.explain.profiles import members
from clustervet.features.embedding.markers import Markers

FORMING = {"columns": ["balance", "flights", "noise"], "describe": ["age", "region"]}


def test_the_table_has_sizes_means_medians_and_shares(profiled, customers, group):
    table = profiled(customers, group, **FORMING, log=["balance"]).table
    assert table.columns.tolist() == [0, 1, 2, "all rows"]
    assert table.loc["", "size"].tolist() == [150, 90, 60, 300]
    for name in ("balance", "flights", "age"):
        for figure in ("mean", "median"):
            own = customers[name].groupby(group).agg(figure)
            np.testing.assert_allclose(table.loc[name, figure], [*own, customers[name].agg(figure)])
    west = customers["region"].dropna() == "west"
    expected = [*west.groupby(group[west.index]).mean(), west.mean()]
    np.testing.assert_allclose(table.loc["region", "share of west"], expected)


def test_columns_are_ranked_by_their_variance_between_clusters(profiled, customers, group):
    found = profiled(customers, group, **FORMING)
    assert found.table.index.unique("column").tolist()[1:] == [
        *("balance", "flights", "noise", "age", "region")
    ]
    balance = customers["balance"]
    between = balance.groupby(group).transform("mean").var() / balance.var()
    assert found.explained["balance"] == pytest.approx(between)


def test_whole_weights_act_as_repeated_rows(profiled, customers, group):
    customers.loc[:9, "weight"] = 0
    weighted = profiled(customers, group, **FORMING, weights="weight")
    again = customers.index.repeat(customers["weight"])
    repeated = profiled(customers.loc[again], group[again], **FORMING)
    pd.testing.assert_frame_equal(weighted.table.sort_index(), repeated.table.sort_index())
    np.testing.assert_allclose(weighted.by_cluster["share"], repeated.by_cluster["share"])
    assert weighted.by_cluster["rows"].tolist() == [150, 90, 60]


def test_weights_form_no_cluster_and_are_told(customers):
    result = cv.analyze(customers, k=3, weights="Weight")
    assert "weight" not in result.data.used + result.data.described
    assert any("weighted by the column 'weight'" in note for note in result.data.notes)
    assert result.profiles.to_dict()["weights"] == "weight"


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([np.nan] + [1] * 299, "missing, or no finite number, in 1 row"),
        ([np.inf] + [1] * 299, "no finite number, in 1 row"),
        (["heavy"] * 300, "no finite number, in 300 rows"),
        ([-1, -2] + [1] * 298, "negative in 2 rows"),
        ([0] * 300, "are all 0"),
    ],
)
def test_bad_weights_are_refused(customers, weights, message):
    with pytest.raises(cv.InputError, match=message):
        cv.analyze(customers.assign(weight=weights), k=2, weights="weight")


def test_weights_are_one_column_of_their_own(customers):
    with pytest.raises(cv.InputError, match="name of one column"):
        cv.analyze(customers, weights=customers["weight"])
    with pytest.raises(cv.InputError, match="holds the known classes"):
        cv.analyze(customers, weights="weight", truth="weight")


def test_a_cluster_with_no_weight_has_no_figures(profiled, customers, group):
    customers.loc[group == 2, "weight"] = 0
    found = profiled(customers, group, **FORMING, weights="weight")
    assert found.table[2].iloc[2:].isna().all()
    assert found.rules.loc[2, "rule"] == ""
    json.dumps(found.to_dict(), allow_nan=False)


def test_names_and_contrasts_say_what_parts_the_clusters(profiled, customers, group):
    found = profiled(customers, group, **FORMING)
    assert found.names[0] == "Low balance, low flights"
    assert found.names[2] == "High flights, high balance"
    assert found.by_cluster["nearest"].tolist() == [1, 0, 1]
    assert found.contrasts[2].startswith("higher flights than cluster 1 (")


@pytest.mark.parametrize("k", [6, 30])
def test_clusters_along_one_line_all_read_differently(profiled, rng, k):
    group = np.arange(20 * k) % k
    table = pd.DataFrame(rng.normal(group[:, None], 0.1, (len(group), 2)), columns=["x", "y"])
    found = profiled(table, group)
    assert len(set(found.names.values())) == k
    assert not any("(" in name for name in found.names.values())
    assert len({frozenset(words for words, _ in own) for own in found.marked.values()}) == k


def test_identical_clusters_still_get_different_names(profiled):
    table = pd.DataFrame({"x": [1.5, 2.5, 4.5] * 8, "y": [3.5, 1.5, 2.5] * 8})
    assert profiled(table, np.repeat([0, 1], 12)).names == {0: "Average (0)", 1: "Average (1)"}


@pytest.mark.parametrize("sparse", [False, True])
def test_each_cluster_of_a_wide_table_has_its_own_markers(profiled, rng, group, sparse):
    rates = np.full((3, 300), 0.5)
    for cluster, rate in enumerate([3, 5, 40]):
        rates[cluster, 10 * cluster : 10 * cluster + 10] = rate
    X = rng.poisson(rates[group]) * 1.5
    found = profiled(csr_array(X) if sparse else X, group)
    for cluster, markers in found.markers.items():
        assert set(markers) == {f"V{10 * cluster + n + 1}" for n in range(10)}
        assert found.names[cluster].startswith(f"High {markers[0]}, {markers[1]}")
    for row in found.marker_table.itertuples():
        own, others = (
            X[(group == row.cluster) == side, int(row.marker[1:]) - 1] for side in (1, 0)
        )
        expected = own.mean() / others.mean(), (own > 0).mean(), (others > 0).mean()
        assert (row.fold_change, row.nonzero, row.nonzero_elsewhere) == pytest.approx(expected)
    assert len(found.table) < 70


def test_noise_has_no_markers_and_a_few_samples_do(profiled, rng):
    X, group = rng.normal(size=(12, 60)), np.arange(12) % 2
    assert profiled(rng.normal(size=(200, 60)), np.arange(200) % 2).marker_table.empty
    X[group == 1, :3] += 9
    found = profiled(X, group, columns=[f"V{n + 1}" for n in range(60)])
    assert set(found.markers[1]) == {"V1", "V2", "V3"}
    assert found.marker_table["fold_change"].isna().all()


@pytest.fixture
def remarks(customers, group, rng):
    topics, filler = np.array(["refund", "delay", "upgrade"]), ["today", "again", "soon", "twice"]
    texts = [
        f"we spoke of the {topics[own]} {' '.join(rng.permutation(filler))} with "
        + ["Dr. Zedra", "ann@hidden.org", "room A113"][own]
        for own in group
    ]
    return customers[["balance", "flights"]].assign(remark=texts)


def test_free_text_gives_words_unasked_but_no_name_or_address(profiled, remarks, group):
    found = profiled(remarks, group)
    assert found.markers == {0: ["“refund”"], 1: ["“delay”"], 2: ["“room”", "“upgrade”"]}
    assert "“zedra”" in profiled(remarks, group, describe="remark").markers[0]
    assert profiled(remarks, group, ignore="remark").markers == {}


def test_a_text_that_rows_only_repeat_gives_no_words_unasked(profiled, remarks, group):
    remarks.loc[group == 2, "remark"] = "has a rare illness of the liver"
    assert profiled(remarks, group).markers[2] == []


def test_a_large_array_that_changes_later_is_described_from_its_sample(profiled, rng, monkeypatch):
    monkeypatch.setattr(members, "SAMPLE_ROWS", 1000)
    group = np.arange(5000) % 2
    X = rng.normal(10 * group[:, None] + 5, 1, (5000, 2))
    kept, changed = profiled(X.copy(), group), profiled(X, group)
    median = np.median(X[group == 1, 0])
    X[:] = 0
    # pandas 2 copies the array, so that the change never arrives.
    arrived = not changed._details.data.table.to_numpy().any()
    assert (kept.estimated, changed.estimated) == ((), ("medians", "rules") if arrived else ())
    assert kept.table.loc[("V1", "median"), 1] == median
    assert changed.table.loc[("V1", "median"), 1] == pytest.approx(median, abs=0.2)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("sample", [20_000, 100])
def test_on_dask_sums_are_exact_and_estimates_are_marked(customers, monkeypatch, sample):
    import dask.dataframe as dd

    monkeypatch.setattr(members, "SAMPLE_ROWS", sample)
    monkeypatch.setattr(members, "_FEWEST_OF_CLUSTER", 30)
    customers["cluster"] = np.repeat([0, 1, 2], [150, 90, 60])
    options = FORMING | {"labels": "cluster", "truth": "left", "weights": "weight"}
    here = cv.analyze(customers, **options).profiles
    there = cv.analyze(dd.from_pandas(customers, npartitions=4), **options).profiles
    pd.testing.assert_frame_equal(there.described, here.described)
    assert there.rules["rule"].tolist() == here.rules["rule"].tolist()
    assert there.estimated == (("medians", "rules") if sample < 300 else ())
    means = here.table.index.get_level_values("figure") != "median"
    pd.testing.assert_frame_equal(there.table[means], here.table[means])


@pytest.mark.parametrize("logged", [False, True])
def test_fold_changes_of_genes_are_of_amounts_without_their_logs(rng, group, logged):
    counts = rng.poisson(1 + 3 * (np.arange(40) == group[:, None]))
    amounts = counts * 10_000 / counts.sum(axis=1, keepdims=True)
    genes = Markers.of_genes(csr_array(np.log1p(amounts) if logged else counts), pd.RangeIndex(40))
    means = genes.means(group, np.ones(300), 3)
    np.testing.assert_allclose(means.amounts, pd.DataFrame(amounts).groupby(group).mean())
    np.testing.assert_allclose(means.values, pd.DataFrame(np.log1p(amounts)).groupby(group).mean())
