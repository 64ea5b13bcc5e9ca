"""Coding, filling and scaling, against the same done by hand in pandas."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from clustervet import InputError
from clustervet.features.prepare import prepare


def features_of(data, table):
    return data.recipe.encode(data.recipe.match(table))


def codes(data):
    return [finding.code for finding in data.cautions]


def test_heart_is_standardised_one_hot_coded_and_filled(heart):
    table = heart.drop(columns="disease")
    coded = table.assign(gender=(table.gender == "male").astype(int))
    numbers, words = coded.select_dtypes("number"), coded.select_dtypes(exclude="number")
    scaled = (numbers.fillna(numbers.median()) - numbers.mean()) / numbers.std(ddof=0)
    one_hot = pd.get_dummies(words.fillna(words.mode().iloc[0]), prefix_sep="=", dtype=float)
    data = prepare(table, missing="median")
    assert sorted(data.features) == sorted([*scaled, *one_hot])
    np.testing.assert_allclose(data.X, scaled.join(one_hot)[data.features], atol=1e-12)
    assert data.filled == {"major vessels colored": 4, "thal": 2}


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [("standard", StandardScaler), ("minmax", MinMaxScaler), ("robust", RobustScaler)],
)
def test_scalings_match_scikit_learn(scale, scaler):
    wine = load_wine(as_frame=True).data
    expected = scaler().fit_transform(wine)
    np.testing.assert_allclose(prepare(wine, scale=scale).X, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("columns", "scale"),
    [
        ({"X1": (3, 2.3), "X2": (0, 3.3)}, "none"),
        ({"V1": (0, 8), "V2": (0, 1)}, "none"),
        ({"lat": (48, 0.5), "lon": (2, 4)}, "none"),
        ({"PC1": (0, 20), "PC2": (0, 5), "PC3": (0, 1)}, "none"),
        ({"sepal (cm)": (6, 0.5), "petal (cm)": (1, 1.7)}, "none"),
        ({"maths": (60, 15), "reading": (65, 13)}, "none"),
        ({f"e{i}": (i % 3, 0.02 + 0.2 * (i % 5)) for i in range(64)}, "none"),
        ({"V1": (50, 10), "V2": (40_000, 9_000)}, "standard"),
        ({"x": (50, 10), "y": (40_000, 9_000)}, "standard"),
        ({"height": (170, 9), "weight": (70, 12)}, "standard"),
        ({"Age": (40, 14), "Income (k$)": (60, 18), "Score (1-100)": (50, 18)}, "standard"),
    ],
)
def test_auto_leaves_one_scale_alone(columns, scale, rng):
    table = pd.DataFrame({name: rng.normal(*normal, 200) for name, normal in columns.items()})
    data = prepare(table)
    assert data.scale == scale
    assert data.cautions == []
    expected = table if scale == "none" else StandardScaler().fit_transform(table)
    np.testing.assert_allclose(data.X, expected, atol=1e-12)


@pytest.mark.parametrize("factor", [1e-30, 1e30, 1e-120, 1e120])
def test_decisions_do_not_depend_on_magnitude(factor, rng):
    table = pd.DataFrame({"size": rng.normal(9, 1, 200), "spend": rng.lognormal(0, 1.5, 200)})
    np.testing.assert_allclose(prepare(table * factor).X, prepare(table).X, atol=1e-9)


def test_skewed_amounts_are_logged_and_make_no_tiny_cluster(rng):
    table = pd.DataFrame(rng.lognormal(8, 1.3, (440, 3)).round(), columns=["milk", "fish", "soap"])
    table.loc[:5, "soap"] = 0
    data = prepare(table)
    assert data.logged == ["milk", "fish", "soap"]
    small = table.soap[table.soap > 0].quantile(0.1).round(-2)
    logs = np.log(table.assign(soap=table.soap + small))
    np.testing.assert_allclose(data.X, StandardScaler().fit_transform(logs), atol=1e-12)
    assert np.bincount(KMeans(6, random_state=0).fit_predict(data.X)).min() > 0.03 * 440
    assert prepare(table, scale="standard").logged == []


def test_a_small_far_group_is_not_skew(rng):
    X = rng.normal(10, 1, (300, 2))
    X[:15] += 90
    data = prepare(X)
    assert np.array_equal(data.X, X)
    assert data.cautions == []


def test_logs_on_request(rng):
    table = pd.DataFrame({"mass": rng.uniform(1, 2, 50), "change": rng.normal(size=50)})
    data = prepare(table, log="MASS", scale="none")
    np.testing.assert_allclose(data.X[:, 0], np.log(table.mass))
    with pytest.raises(InputError, match="negative values"):
        prepare(table, log=["change"])
    with pytest.raises(InputError, match="not a feature"):
        prepare(table, log="mass", ignore="mass")
    assert (features_of(data, -table)[:, 0] == np.log(table.mass.min())).all()
    assert data.recipe.unseen(-table).tolist() == [[True, False]] * 50


@pytest.mark.parametrize("levels", [(0, 1), (0, 100), ("no", "yes"), (False, True)])
def test_a_rare_level_does_not_become_a_cluster(levels, rng):
    table = pd.DataFrame({"age": rng.normal(50, 9, 400), "pulse": rng.normal(70, 20, 400)})
    table["rare"] = [levels[1]] * 8 + [levels[0]] * 392
    data = prepare(table, categories="use")
    assert np.linalg.norm(data.X[0, 2:] - data.X[-1, 2:]) == pytest.approx(2**0.5)
    for k in range(2, 7):
        assert np.bincount(KMeans(k, n_init=3, random_state=0).fit_predict(data.X)).min() > 20


def test_says_when_one_column_decides(rng):
    table = pd.DataFrame({"age": rng.normal(50, 9, 99), "pay": rng.normal(4e4, 9e3, 99)})
    (finding,) = prepare(table, scale="none").cautions
    assert (finding.code, "'pay'" in finding.message) == ("dominant_column", True)


def test_says_when_a_few_rows_decide(rng):
    table = pd.DataFrame({"age": rng.normal(50, 9, 300), "pulse": rng.normal(70, 9, 300)})
    table.loc[[4, 9], "age"] = 5400, 6100
    (finding,) = prepare(table).cautions
    assert (finding.code, "'age'" in finding.message) == ("extreme_rows", True)


@pytest.fixture
def gappy(rng):
    table = pd.DataFrame(rng.normal(size=(40, 3)) * [1, 50, 900], columns=["cm", "kg", "pay"])
    table.loc[3, "cm"] = table.loc[7, ["cm", "kg"]] = np.nan
    return table


def test_gaps_are_filled_and_mostly_empty_rows_left_out(gappy):
    data = prepare(gappy, scale="none", missing="median")
    kept = gappy.drop(index=7)
    assert np.flatnonzero(~data.kept).tolist() == [7]
    assert data.filled == {"cm": 1}
    assert np.array_equal(data.filled_cells, kept.isna())
    assert prepare(gappy.dropna()).filled_cells is None
    np.testing.assert_allclose(data.X, kept.fillna(kept.median()))


def test_dropping_equals_preparing_the_complete_rows(gappy):
    np.testing.assert_allclose(prepare(gappy, missing="drop").X, prepare(gappy.dropna()).X)
    with pytest.raises(InputError, match=r"'cm' \(2\) and 'kg' \(1\)"):
        prepare(gappy, missing="error")


def test_says_when_much_is_filled(gappy):
    gappy.loc[10:24, "pay"] = np.nan
    assert codes(prepare(gappy)) == ["many_filled"]


def test_new_rows_get_the_same_preparation(heart):
    data = prepare(heart, missing="median")
    new = heart.iloc[[200, 5], ::-1].rename(columns=str.upper)
    new["GENDER"] = new["GENDER"].str.title()
    np.testing.assert_allclose(features_of(data, new), data.X[[200, 5]])

    odd = heart.iloc[[0]].assign(thal="never seen", age=None)
    row = dict(zip(data.features, features_of(data, odd)[0], strict=True))
    assert not any(value for name, value in row.items() if name.startswith("thal="))
    unseen = data.recipe.unseen(data.recipe.match(odd))
    assert np.array(data.used)[unseen[0]].tolist() == ["thal"]
    assert row["age"] == pytest.approx((56 - heart.age.mean()) / heart.age.std(ddof=0))
    with pytest.raises(InputError, match="every column that was used"):
        features_of(data, heart.drop(columns="age"))


def test_polars_and_pandas_agree_and_input_is_untouched(heart):
    before = heart.copy()
    np.testing.assert_array_equal(prepare(pl.from_pandas(heart)).X, prepare(heart).X)
    pd.testing.assert_frame_equal(heart, before)


def test_every_column_is_accounted_for(heart):
    table = heart.assign(row=range(303))
    data = prepare(table, ignore="age", categories="describe")
    frame = data.to_frame()
    assert list(frame.index) == list(table.columns)
    assert frame.role[["age", "thal", "row", "max HR"]].tolist() == [
        "skipped",
        "describes",
        "skipped",
        "used",
    ]
    expected = heart[data.used].agg(["count", "mean", "std", "min", "max"]).T
    np.testing.assert_allclose(data.describe(), expected)


def gene_names(count):
    return ["".join(letters) + "q" for letters in product("BCDFGHKLM", repeat=3)][:count]


@pytest.mark.parametrize("genes_are_rows", [True, False])
def test_a_table_of_counts_is_logged_as_a_whole(genes_are_rows, rng):
    counts = rng.poisson(rng.lognormal(3, 1.7, (400, 1)) * rng.gamma(5, 0.2, (400, 24)))
    counts = counts[counts.std(axis=1) > 0]
    table = pd.DataFrame(counts, gene_names(len(counts))).add_prefix("sample_")
    table = table if genes_are_rows else table.T
    data = prepare(table)
    assert (data.skipped, codes(data)) == ({}, ["genes_in_rows"] if genes_are_rows else [])
    np.testing.assert_allclose(data.X, np.log1p(table))


def test_a_new_row_may_hold_0_where_logs_are_taken(rng):
    table = pd.DataFrame({"spend": rng.lognormal(5, 1.5, 300), "age": rng.normal(40, 9, 300)})
    data, least = prepare(table), table["spend"].idxmin()
    assert data.logged == ["spend"]
    assert np.array_equal(features_of(data, table.loc[[least]].assign(spend=0)), data.X[[least]])


def test_one_new_row_may_be_a_series_or_a_dict(heart):
    data = prepare(heart)
    for row in (heart.iloc[7], heart.iloc[7].to_dict()):
        assert np.array_equal(features_of(data, row), data.X[[7]])


def test_sparse_columns_are_no_outliers_but_a_row_wild_in_all_is(rng):
    assert codes(prepare(rng.random((300, 500)) * (rng.random((300, 500)) < 0.04))) == []
    wide = rng.normal(size=(300, 100))
    wide[0] *= 1000
    assert codes(prepare(wide)) == ["extreme_rows"]


def test_pixels_get_no_logs():
    pixels = load_digits().data[:, 2:]
    assert np.array_equal(prepare(pixels).X, pixels[:, pixels.std(axis=0) > 0])


def test_one_tiny_amount_does_not_throw_the_zeros_far_out(rng):
    balance = np.r_[np.zeros(30), 0.0002, rng.lognormal(7, 1.2, 269)]
    data = prepare(pd.DataFrame({"balance": balance, "age": rng.normal(40, 9, 300)}))
    small = np.quantile(balance[30:], 0.1).round(-2)
    expected = StandardScaler().fit_transform(np.log(balance + small)[:, None])
    np.testing.assert_allclose(data.X[:, :1], expected)


def test_a_top_score_of_99_is_no_code(rng):
    score = np.r_[99, rng.integers(80, 99, 60), rng.integers(1, 30, 239)]
    table = pd.DataFrame({"score": score, "age": rng.normal(40, 9, 300)})
    assert codes(prepare(table)) == []
