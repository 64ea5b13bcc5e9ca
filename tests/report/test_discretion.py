"""Without `show_rows`, no part of a report tells a cell: not a class, a level or a word."""

import numpy as np
import pandas as pd
import pytest

import clustervet as cv

GROUPS = np.repeat([0, 1, 2], [40, 30, 2])


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = np.array([[0, 0], [12, 0], [0, 12]])[GROUPS] + rng.normal(size=(72, 2))
    return pd.DataFrame(X, columns=["x", "y"])


@pytest.fixture
def page(tmp_path):
    def of(result, **options):
        result.to_html(tmp_path / "page.html", **options)
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return of


def test_a_rare_class_is_not_named(table, page):
    table["illness"] = np.where(GROUPS == 2, "leprosy", np.resize(["cold", "flu"], 72))
    result = cv.analyze(table, k=3, method="ward", truth="illness")
    assert "leprosy" not in page(result)
    assert "the counts leave out 2 rows" in page(result)
    assert "A blank has too few rows behind it" in page(result)
    assert "leprosy" in page(result, show_rows=True)


def test_a_rare_value_is_not_named_as_a_loading(table, page):
    table["job"] = np.where(GROUPS == 2, "judge", "clerk")
    table["x"] = np.where(GROUPS == 2, 0, table["x"])
    table["y"] = np.resize([0.1, 0.5, 0.9], 72) + table["x"]
    result = cv.analyze(table, k=3, method="kmeans", columns="*", scale="standard")
    assert "job=judge" in [text.get_text() for text in result.plot().texts]
    assert "job=judge" not in page(result)


def test_words_are_shown_only_if_asked_for(table, page):
    who = np.array(["maria", "priya", "olaf"])[GROUPS]
    table["note"] = [f"spoke to {name} about order {at} again" for at, name in enumerate(who)]
    result = cv.analyze(table, k=3)
    assert "“maria”" in result.profiles.markers[0]
    assert "maria" not in page(result)
    assert "Some words of note may be" in page(result)
    assert "maria" in page(result, show_rows=True)
    assert "maria" in page(cv.analyze(table, k=3, describe="note"))


def test_a_column_s_unit_is_no_cell(table, page, tmp_path):
    table.assign(x=table["x"].abs().map("${:.2f}".format)).to_csv(tmp_path / "t.csv", index=False)
    result = cv.analyze(cv.read_table(tmp_path / "t.csv"), k=2)
    assert any("is read as numbers, in '$'" in note for note in result.data.notes)
    assert "cells not shown" not in page(result)


def test_clusters_of_one_name_are_told_apart_by_a_column_that_they_all_have():
    labels = np.repeat([0, 1, 2], 8)
    x = np.array([0.0, 0.0, 9.0])[labels] + np.resize([-0.5, 0.5], 24)
    table = pd.DataFrame({"x": x, "y": -x, "age": np.array([np.nan, 30.5, 60.5])[labels] + x})
    names = cv.analyze(table, labels=labels, describe="age").profiles.names
    assert len(set(names.values())) == 3
