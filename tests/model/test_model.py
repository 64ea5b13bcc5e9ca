"""One route of assignment, for every method and through the file."""

import zipfile

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.datasets import make_circles

import clustervet as cv

EXACT = [
    {},
    {"k": 5},
    {"k": 5, "categories": "use"},
    {"k": 4, "method": "gmm"},
    {"k": 4, "metric": "cosine"},
    {"method": KMeans(5, random_state=0)},
    *({"k": 5, "metric": name} for name in ("gower", "manhattan", "mahalanobis", "seuclidean")),
    {"k": 5, "method": "pam", "metric": "correlation"},
]
NEARLY = [
    {"k": 7, "method": "ward"},
    {"method": "hdbscan"},
    {"labels": "shop"},
    {"labels": "shop", "metric": "gower"},
    {"labels": [0] * 150 + [1] * 149 + [2]},
]


def saved_again(model, folder):
    model.save(folder / "model.cvm")
    return cv.load_model(folder / "model.cvm")


@pytest.mark.parametrize("options", EXACT + NEARLY, ids=lambda options: str(options)[:50])
def test_the_file_gives_back_the_labels_that_it_says_and_holds_no_row(options, customers, tmp_path):
    table, new = customers(300, 0), customers(100, 1)
    result = cv.analyze(table, **options)
    model = saved_again(result.model, tmp_path)
    share = np.mean(model.assign(table).labels == result.labels)
    assert model.reproduced == pytest.approx(share)
    assert share == 1 or any(options is each for each in NEARLY)
    assert f" {int(share * 1000 + 1e-9) / 10:g}% " in model.notes[0]
    pd.testing.assert_frame_equal(model.assign(new).to_frame(), result.model.assign(new).to_frame())
    assert result.predict(new).tolist() == model.assign(new).labels.tolist()

    with zipfile.ZipFile(tmp_path / "model.cvm") as file:
        assert b"example.org" not in file.read("model.json")
        arrays = [np.load(file.open(name)) for name in file.namelist() if name != "model.json"]
    X = result.data.X
    points = [a for a in arrays if a.shape[1:] == X.shape[1:]] + [
        model.support.centers * model.support.scale
    ]
    assert (result.method == "pam") == any("medoids" in note for note in model.notes)
    assert result.method == "pam" or cdist(np.vstack(points), X).min() > 1e-3


def test_ward_and_curved_labels_are_followed_closely(customers):
    assert cv.analyze(customers(600, 0), k=7, method="ward").model.reproduced > 0.97
    X, rings = make_circles(1200, noise=0.04, factor=0.5, random_state=0)
    assert cv.analyze(X[:600], labels=rings[:600]).predict(X).tolist() == rings.tolist()


def test_ties_among_medoids_fall_as_they_did():
    table = pd.DataFrame(np.random.default_rng(0).choice([*"abc"], (200, 4)))
    result = cv.analyze(table, k=6, metric="gower")
    assert result.predict(table).tolist() == result.labels.tolist()
    assert (np.diff(np.bincount(result.labels)) <= 0).all()


def test_new_rows_do_not_change_the_mahalanobis_distance(customers):
    result, new = cv.analyze(customers(300, 0), k=3, metric="mahalanobis"), customers(50, 1)
    wild = pd.concat([new, new.assign(age=new["age"] * 50)])
    assert result.predict(wild)[:50].tolist() == result.predict(new).tolist()


def test_columns_are_matched_by_name(customers):
    table = customers(300, 0)
    result = cv.analyze(table, k=3)
    reordered = table.iloc[:, ::-1].rename(columns=str.upper).drop(columns="EMAIL").assign(more=1)
    for rows in (reordered, pl.from_pandas(reordered)):
        assert result.model.assign(rows).labels.tolist() == result.labels.tolist()
    with pytest.raises(cv.InputError, match="Unknown column 'miles'"):
        result.model.assign(table.rename(columns={"miles": "km"}))
    with pytest.raises(cv.InputError, match="Unknown column 'last'"):
        cv.analyze(table.rename(columns={"age": "last"}), k=3).predict(table)


def test_levels_are_the_same_however_they_were_saved(customers):
    table = customers(300, 0)
    table["tier"], table["vip"] = (
        table.pop("shop").map({"web": "01", "town": "02"}).fillna("10"),
        "No",
    )
    table.loc[::3, "vip"] = "Yes"
    model = cv.analyze(table, k=4, categories="use").model
    resaved = table.assign(tier=table["tier"].astype(int), vip=table["vip"] == "Yes")
    assert {"tier", "vip"} <= set(model.columns)
    pd.testing.assert_frame_equal(model.assign(resaved).to_frame(), model.assign(table).to_frame())


def test_confidence_is_the_chance_of_the_nearer_of_two_bells():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3)) * [1, 2, 0.5] + np.outer(np.arange(4000) % 2, [6, 0, 0])
    along = np.array([0, 2.5, 2.8, 3.3, 6])
    new = cv.analyze(X, k=2, scale="none").model.assign(np.outer(along, [1, 0, 0]))
    np.testing.assert_allclose(new.confidence, expit(6 * np.abs(along - 3)), atol=0.05)


def test_rows_outside_what_the_model_saw_are_unusual(customers):
    model, new = cv.analyze(customers(600, 0), categories="use").model, customers(2000, 1)
    assert model.assign(new).unusual.mean() < 0.02
    odd = new[:5].copy()
    odd.loc[0, "miles"] *= 1000
    odd.loc[1, "shop"] = "kiosk"
    odd.loc[2, ["age", "visits"]] = 28, 70
    odd.iloc[3, 1:5] = np.nan
    assigned = model.assign(odd)
    assert assigned.unusual.tolist() == [True, True, True, True, False]
    assert assigned.drift.unusual == 0.8
    assert assigned.drift.new_levels == {"shop": ["kiosk"]}
    assert (assigned.labels[3], assigned.drift.rows_assigned) == (-1, 4)
    assert assigned.to_frame().iloc[3].isna().tolist() == [True, True, False]


def test_a_filled_cell_adds_no_confidence():
    rng = np.random.default_rng(0)
    X = 8 * np.eye(3, 4)[np.arange(300) % 3] + rng.normal(size=(300, 4))
    new = cv.analyze(X, k=3).model.assign([[np.nan, np.nan, 0, 0], [np.nan, np.nan, 8, 0]])
    assert new.confidence == pytest.approx([0.5, 1], abs=0.15)


def test_the_hole_of_a_ring_is_unusual():
    X = make_circles(1000, noise=0.02, factor=0.6, random_state=0)[0]
    assert cv.analyze(X).model.assign([[0, 0], [1, 0]]).unusual.tolist() == [True, False]


def test_no_rows(customers):
    table = customers(100, 0)
    assigned = cv.analyze(table, k=2).model.assign(table[:0])
    assert (len(assigned.labels), assigned.drift.drifted) == (0, False)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("options", [{"k": 3}, {"labels": "shop"}])
def test_on_dask(options, customers):
    table, new = customers(600, 0), customers(900, 1).assign(age=lambda t: t.age + 20)
    model = cv.analyze(dd.from_pandas(table, 3), **options).model
    here, there = model.assign(new), model.assign(dd.from_pandas(new, 4))
    assert there.labels.compute().tolist() == here.labels.tolist()
    assert model.predict(dd.from_pandas(new, 2)).compute().tolist() == here.labels.tolist()
    assert there.to_dict() == here.to_dict()
    assert "age" in there.drift.shifted
    pd.testing.assert_frame_equal(
        there.to_frame(with_table=True).compute(), here.to_frame(with_table=True), check_dtype=False
    )
