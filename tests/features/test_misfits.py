"""Zeros for "not measured" and slips are missing cells. True zeros and real groups are not."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import clustervet as cv
from clustervet.features.prepare import prepare

NAMES = ["mass", "speed", "depth", "pulse"]


def bells(rng, k, rows=600):
    groups = rng.integers(k, size=rows)
    centers = 6.0 * np.column_stack([rng.permutation(k) for _ in NAMES])
    cells = (15 + centers[groups] + rng.normal(size=(rows, 4))) * [1, 20, 0.3, 5]
    return pd.DataFrame(cells.round(3), columns=NAMES), groups


def assert_found(result, groups):
    assert result.choice.k == groups.max() + 1
    labelled = result.labels >= 0
    assert labelled.mean() > 0.98
    assert (
        result.choice.k == 1
        or adjusted_rand_score(groups[labelled], result.labels[labelled]) > 0.97
    )


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize(("columns", "share"), [(4, 0.1), (2, 0.3), (1, 0.04)])
def test_scattered_zeros_are_missing(rng, k, columns, share):
    table, groups = bells(rng, k)
    table.iloc[:, :columns] *= rng.random((600, columns)) > share
    result = cv.analyze(table)
    assert_found(result, groups)
    np.testing.assert_array_equal(result.data.X, prepare(table.replace(0, np.nan)).X)
    assert f"0 in 'mass' ({(table.mass == 0).sum()} cells)" in " ".join(result.data.notes)
    assert prepare(table, missing_codes="none").filled == {}


def test_many_zeros_in_one_column_are_missing_if_the_others_foretell_its_values(rng):
    table, groups = bells(rng, 3)
    table.loc[:199, "mass"] = 0
    assert_found(cv.analyze(table), groups)


@pytest.mark.parametrize("k", [1, 2])
def test_dropouts_in_a_panel_are_missing(rng, k):
    groups = rng.integers(k, size=60)
    logs = rng.uniform(10, 18, 80) + rng.normal(size=(k, 80))[groups] + rng.normal(0, 0.3, (60, 80))
    table = pd.DataFrame(np.exp(logs) * (rng.random((60, 80)) > 0.15)).add_prefix("protein ")
    result = cv.analyze(table)
    assert_found(result, groups)
    assert sum(result.data.filled.values()) == (table == 0).sum().sum()


@pytest.mark.parametrize("kind", ["spend", "counts", "genes", "per million", "logged genes"])
def test_true_zeros_stay_numbers(rng, kind):
    genes = rng.poisson(rng.lognormal(-1, 1.5, 60), (600, 60))
    bulk = rng.poisson(rng.lognormal(2, 2, 60), (600, 60))
    cells = {
        "spend": rng.lognormal(4, 0.8, (600, 4)) * (rng.random((600, 4)) < 0.7),
        "counts": rng.poisson(5, (600, 4)),
        "genes": genes,
        "per million": 1e6 * bulk / bulk.sum(axis=1, keepdims=True),
        "logged genes": np.log1p(1e4 * genes / genes.sum(axis=1, keepdims=True)),
    }[kind]
    assert prepare(cells).filled == {}


@pytest.mark.parametrize("kind", ["together", "alone", "in turn"])
def test_a_group_at_zero_is_a_group(rng, kind):
    table, groups = bells(rng, 1)[0], rng.integers(3 if kind == "in turn" else 2, size=600)
    table.loc[groups == 1, NAMES[: 2 if kind == "together" else 1]] = 0
    table.loc[groups == 2, "speed"] = 0
    result = cv.analyze(table)
    assert result.data.filled == {}
    assert_found(result, groups)


@pytest.mark.parametrize("share", [0.1, 0.4])
def test_whether_a_year_or_a_rare_amount_is_zero_makes_no_groups(rng, share):
    table, groups = bells(rng, 1)
    table["repaired"] = rng.integers(1980, 2020, 600) * (rng.random(600) < share)
    table["annex"] = rng.normal(50, 5, 600) * (rng.random(600) < 0.12)
    assert_found(cv.analyze(table), groups)


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize(("factor", "slips"), [(10, 8), (0.01, 18), (1000, 50)])
def test_slips_get_the_cluster_of_the_rest_of_their_row(rng, k, factor, slips):
    table, groups = bells(rng, k)
    table.loc[: slips - 1, "mass"] *= factor
    result = cv.analyze(table)
    assert result.data.filled == {"mass": slips}
    assert_found(result, groups)
    assert k == 1 or adjusted_rand_score(groups[:slips], result.labels[:slips]) == 1
    assert f"in 'mass' ({slips} cells)" in " ".join(result.data.notes)
    assert prepare(table, missing_codes="none").filled == {}


@pytest.mark.parametrize(("rows", "columns"), [(15, 2), (100, 1)])
def test_a_far_group_in_two_columns_or_a_sizeable_one_is_no_slip(rng, rows, columns):
    table, _ = bells(rng, 1)
    table.iloc[:rows, :columns] *= 3
    assert_found(cv.analyze(table), (np.arange(600) < rows).astype(int))


def test_a_saved_model_and_dask_read_zeros_and_slips_alike(rng, tmp_path):
    table, _ = bells(rng, 3)
    table.loc[:9, "mass"] *= 100
    table.loc[100:150, "speed"] = 0
    result = cv.analyze(table)
    result.model.save(tmp_path / "model.json")
    assigned = cv.load_model(tmp_path / "model.json").assign(table)
    np.testing.assert_array_equal(assigned.labels, result.labels)
    assert assigned.unusual[:10].all()
    in_blocks = prepare(dd.from_pandas(table, npartitions=3))
    assert [c.reading for c in in_blocks.columns] == [c.reading for c in result.data.columns]


def test_sparse_counts_are_logged_on_one_scale(rng):
    counts = rng.poisson(rng.lognormal(-2, 1.3, 120), (500, 120))
    np.testing.assert_allclose(prepare(counts).X, np.log1p(counts))


@pytest.mark.parametrize("noise", [0.15, 0.4])
def test_amounts_that_fade_to_zero_together_are_one_group(rng, noise):
    trait = rng.normal(size=(1500, 1)) + rng.normal(0, noise, (1500, 3))
    table = pd.DataFrame(np.maximum(np.exp(trait) - 1, 0), columns=NAMES[:3])
    assert cv.analyze(table).choice.k == 1


def test_an_outage_is_missing_though_a_counter_sets_its_rows_apart(rng):
    table, _ = bells(rng, 1)
    table.loc[:59, "mass"] = 0
    assert prepare(table.assign(row=np.arange(600))).filled == {"mass": 60}


def test_negative_values_beside_a_code_are_no_slips(rng):
    table, _ = bells(rng, 1)
    table["mass"] *= -1
    table.loc[:19, "mass"] = -999
    assert prepare(table).filled == {"mass": 20}
