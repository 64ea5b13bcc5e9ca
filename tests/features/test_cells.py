"""Cells that are no measurements (gaps, codes, limits, typing errors) make and hide no groups."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler

import clustervet as cv
from clustervet.features.prepare import prepare

NAMES = ["mass", "speed", "depth", "width", "pulse", "dose"]


def bells(rng, k, rows=450, width=6):
    """Groups 8 deviations apart in every column, in units of their own."""
    groups = rng.integers(k, size=rows)
    centers = 8.0 * np.column_stack([rng.permutation(k) for _ in range(width)])
    cells = (20 + centers[groups] + rng.normal(size=(rows, width))) * [1, 2, 1, 30, 0.1, 5][:width]
    return pd.DataFrame(cells.round(3), columns=NAMES[:width]), groups


def features_of(data, table):
    return data.recipe.encode(data.recipe.match(table))


def in_units(data, X):
    return X * [c.spread for c in data.columns] + [c.center for c in data.columns]


def said(data, *words):
    return any(all(word in note for word in words) for note in data.notes)


@pytest.mark.parametrize("k", [2, 3, 7])
def test_a_cell_is_filled_within_its_rows_group(k, rng):
    table, groups = bells(rng, k)
    data = prepare(table.mask(rng.random(table.shape) < 0.25))
    deviation = table.groupby(groups).std().mean().to_numpy()
    errors = (in_units(data, data.X) - table[data.kept]) / deviation
    assert np.abs(errors.to_numpy()).max() < 4.5


def test_a_row_that_could_be_in_either_group_is_put_in_one(rng):
    table = pd.DataFrame({"side": rng.choice([-10, 10], 400) + rng.normal(size=400)})
    table[["mass", "speed"]] = rng.normal(size=(400, 2))
    table.loc[:79, "side"] = np.nan
    assert np.abs(prepare(table, scale="none").X[:, 0]).min() > 6


def test_within_one_group_the_fill_follows_the_correlations(rng):
    X = rng.normal(size=(500, 1)) * 3 + rng.normal(size=(500, 5))
    gaps = rng.random(X.shape) < 0.1
    data = prepare(np.where(gaps, np.nan, X))
    # Given the other four columns, a cell's deviation is √(1 + 9/37).
    assert (data.X - X[data.kept])[data.filled_cells].std() < 1.3


def test_new_rows_are_filled_where_the_table_had_no_gaps(rng):
    table, groups = bells(rng, 3)
    table["plan"] = np.where(rng.random(450) < 0.9, np.array(list("abc"))[groups], "d")
    table["rooms"] = 2 * groups + rng.integers(1, 3, 450)
    data = prepare(table, categories="use")
    X = pd.DataFrame(features_of(data, table.assign(mass=None, plan=None, rooms=None)))
    X.columns, whole = data.features, pd.DataFrame(data.X, columns=data.features)
    assert (X.mass - whole.mass).abs().max() < 0.7
    assert np.array_equal(X.filter(like="plan="), np.eye(4)[groups])
    assert set(X.rooms.round(9)) <= set(whole.rooms.round(9))


def test_no_cell_of_a_new_row_raises(rng):
    table, _ = bells(rng, 2)
    table["plan"] = rng.choice(list("abc"), 450)
    odd = table.head(3).assign(mass=[1e308, -np.inf, None], speed=[[1], {}, "x"], plan=[[], 3, ""])
    assert np.isfinite(features_of(prepare(table, categories="use"), odd)).all()


@pytest.mark.parametrize(
    "codes", [[998], [-999], [9999], [999, -999], [997, 998, 999], [-1], [1000]]
)
def test_codes_are_read_as_missing(codes, rng):
    table, _ = bells(rng, 1)
    coded = rng.random(450) < 0.12
    dirty = table.assign(speed=table.speed.mask(coded, rng.choice(codes, 450)))
    data = prepare(dirty)
    np.testing.assert_allclose(data.X, prepare(dirty.assign(speed=table.speed.mask(coded))).X)
    assert said(data, *map(str, codes), "'speed'", f"{coded.sum()} cells")
    np.testing.assert_allclose(features_of(data, dirty), data.X)
    assert prepare(dirty, missing_codes="none").filled == {}


@pytest.mark.parametrize(
    ("code", "rows"), [(99, 6), (99, 50), (-999, 1), (9, 20), (-9, 20), (77, 9)]
)
def test_codes_among_ratings(code, rows, rng):
    table = pd.DataFrame(rng.integers(1, 6, (300, 3)), columns=["Q1", "Q2", "Q3"])
    table.loc[: rows - 1, "Q2"] = code
    data = prepare(table)
    assert (data.filled, data.cautions, set(data.X[:, 1])) == ({"Q2": rows}, [], {1, 2, 3, 4, 5})


def test_a_code_is_found_behind_a_typo_and_in_single_precision(rng):
    table, _ = bells(rng, 1)
    table.loc[:39, "speed"], table.loc[99, "speed"], table.loc[400:, "mass"] = 999, 4012, -99.9
    assert prepare(table.astype("float32")).filled == {"mass": 50, "speed": 40}


def test_rows_at_one_round_point_are_a_group(rng):
    table, _ = bells(rng, 1, width=3)
    table.loc[:79, ["mass", "speed"]] = 1000
    assert prepare(table).filled == {}


def test_codes_can_be_named(rng):
    table, _ = bells(rng, 1)
    table.loc[:9, "mass"] = 21
    assert prepare(table, missing_codes=[21]).filled == {"mass": 10}
    assert prepare(table, missing_codes=["21"]).filled == {"mass": 10}
    with pytest.raises(cv.InputError, match="takes numbers"):
        prepare(table, missing_codes="often")


def test_a_code_in_a_column_that_only_describes_is_no_level(rng):
    table, _ = bells(rng, 2)
    table["region"] = rng.choice([1, 2, 3, 99], 450)
    traits = cv.analyze(table).profiles.traits
    assert [level for name, level in traits if name == "region"] == ["1", "2", "3"]


@pytest.mark.parametrize("value", [0, 999, 1000, 5000])
def test_a_real_group_at_a_round_value_is_no_code(value, rng):
    table, groups = bells(rng, 3)
    table.loc[groups == 0, "speed"] = value
    assert prepare(table).filled == {}


@pytest.mark.parametrize(
    "values",
    [
        [199, 299, 499, 999],
        [0, 1, 10, 100, 1000],
        [-2, -1, 0, 1, 2],
        [-1, 1],
        [3, 4, 5, 8],
        [1, 3, 9],
    ],
)
def test_prices_doses_and_scales_are_no_codes(values, rng):
    table, _ = bells(rng, 1)
    table["level"] = rng.choice(values, 450)
    assert prepare(table, categories="use").filled == {}


@pytest.mark.parametrize(
    ("cell", "half", "limit"),
    [("<0.5", 0.25, 0.5), ("< 0,5", 0.25, 0.5), ("≤4", 2, 4), (">100", 100, 100), ("<-3", -3, -3)],
)
@pytest.mark.parametrize("count", [1, 200, 300])
def test_cells_beyond_a_limit(cell, half, limit, count, rng):
    table, _ = bells(rng, 1, width=3)
    table["mass"] = [cell] * count + table.mass[count:].tolist()
    data = prepare(table, scale="none")
    assert (data.X[:count, 0] == half).all()
    assert said(data, f"{count} in 'mass'", repr(cell))
    assert np.array_equal(features_of(data, table), data.X)
    assert (prepare(table, scale="none", censored="limit").X[:count, 0] == limit).all()
    assert prepare(table, censored="missing").gaps["mass"] == count


def test_a_limit_that_is_not_stated_lies_at_the_smallest_amount(rng):
    table, _ = bells(rng, 1, width=3)
    least = table.mass[40:].min()
    table["mass"] = ["<LOD", "BDL"] * 20 + table.mass[40:].tolist()
    assert (prepare(table, scale="none", censored="half").X[:40, 0] == least / 2).all()


def test_halving_a_limit_opens_no_gap(rng):
    table, _ = bells(rng, 1, width=3)
    narrow, wide = rng.normal(20, 1, 450), rng.exponential(2, 450)
    table["narrow"] = ["<19" if value < 19 else value for value in narrow]
    table["wide"] = ["<0.5" if value < 0.5 else value for value in wide]
    assert prepare(table, scale="none").X[:, -2:].min(axis=0).tolist() == [19, 0.25]


def test_limits_in_a_file_with_decimal_commas_and_units(tmp_path, rng):
    lead = [f"{v:.1f} mg".replace(".", ",") for v in rng.normal(20, 2, 30)] + ["< 0,5"] * 30
    lines = [f"{cell};{rng.normal(7):.2f}".replace(".", ",") for cell in lead]
    (tmp_path / "water.csv").write_text("\n".join(["lead;ph", *lines]))
    data = prepare(cv.read_table(tmp_path / "water.csv"), scale="none")
    assert (
        data.X[:, 0].tolist() == [float(c[:-3].replace(",", ".")) for c in lead[:30]] + [0.25] * 30
    )


def test_bands_stay_categories():
    ages = pd.DataFrame(
        {"age": ["<18", "18-64", ">64"] * 9, "pets": ["0", "1", "2", ">2"] * 6 + ["0"] * 3}
    )
    assert set(prepare(ages).kinds.values()) == {"category"}


@pytest.mark.parametrize("factor", [10, 1000, -1, 0.01])
def test_a_mistyped_cell_leaves_the_scale_and_stays_far(factor, rng):
    table, _ = bells(rng, 1)
    table.loc[7, "mass"] *= factor
    scaler = StandardScaler().fit(table.drop(index=7))
    np.testing.assert_allclose(prepare(table).X[:, 0], scaler.transform(table)[:, 0])
    np.testing.assert_allclose(
        prepare(table, scale="standard").X, StandardScaler().fit_transform(table)
    )


def test_a_mistyped_cell_decides_neither_logs_nor_scaling(rng):
    marks = pd.DataFrame(rng.normal(60, 15, (300, 2)).clip(1), columns=["maths", "reading"])
    spend = pd.DataFrame({"spend": rng.lognormal(5, 1.2, 300), "age": rng.normal(40, 9, 300)})
    genes = pd.DataFrame(rng.gamma(4, 1, (100, 40)))
    for table in (marks, spend, genes):
        clean = prepare(table)
        for factor in (100, 1e6, -1):
            dirty = table.copy()
            dirty.iloc[5, 0] *= factor
            data = prepare(dirty)
            assert (data.scale, data.logged) == (clean.scale, clean.logged)


def test_a_mistyped_cell_is_found_beyond_the_sample(rng):
    table, _ = bells(rng, 2, rows=50_000, width=2)
    spread = table.mass.std(ddof=0)
    table.loc[123, "mass"] = 1e6
    assert prepare(table).columns[0].spread == pytest.approx(spread, rel=1e-3)


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (lambda rng: np.r_[110, rng.normal(4, 4, 149)], {}),
        (lambda rng: np.r_[-700.5, 900, rng.normal(4, 4, 148)], {"scale": "standard"}),
        (lambda rng: rng.pareto(0.7, 150), {"scale": "standard"}),
    ],
)
def test_the_remedy_for_extreme_rows_runs_and_helps(draw, options, rng):
    table = pd.DataFrame({"change": draw(rng), "income": rng.normal(30, 8, 150)})
    (finding,) = prepare(table, **options).cautions
    ((keyword, value),) = finding.settings.items()
    assert f"{keyword}={value}" in finding.remedy
    assert prepare(table, **options, **finding.settings).cautions == []


@pytest.mark.parametrize("days", [5, 30])
def test_a_series_gets_one_treatment(days, rng):
    names = [f"2020-01-{day + 1:02}" for day in range(days)]
    signed = pd.DataFrame(
        rng.lognormal(0, 1.5, (80, 1)) * rng.normal(size=(80, days)), columns=names
    )
    signed[names[2]] = signed[names[2]].abs()
    assert prepare(signed).logged == []
    sales = pd.DataFrame(rng.lognormal(3, 1.3, (300, days)), columns=names)
    sales[names[2]] = rng.uniform(1, 200, 300)
    assert prepare(sales).logged == names


def test_no_note_quotes_an_ignored_column(tmp_path, rng):
    lines = [f"{rng.normal():.3f},{rng.normal():.3f},{pay}" for pay in ["secret", *range(9, 99, 2)]]
    (tmp_path / "staff.csv").write_text("\n".join(["x,y,pay", *lines[1:9], lines[0], *lines[9:]]))
    table = cv.read_table(tmp_path / "staff.csv")
    assert said(prepare(table), "secret")
    assert not said(prepare(table, ignore="pay"), "secret")


@pytest.mark.slow
def test_an_untidy_table_is_the_same_on_dask(rng):
    table, _ = bells(rng, 3, rows=5000)
    table["area"] = (table.depth * table.width).round(1)
    table["hour"] = rng.normal(0, 2, 5000) % 24
    table.loc[::9, "speed"], table.loc[::7, "pulse"], table.loc[11, "dose"] = -999, np.nan, 1e6
    table["mass"] = table.mass.astype(str).mask(table.mass < 20, "<20")
    here, there = prepare(table), prepare(dd.from_pandas(table, npartitions=7))
    assert there.to_dict() == here.to_dict()
    np.testing.assert_allclose(there.X.compute(), here.X, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("fault", ["gaps", "codes", "limit", "typo"])
def test_the_verdict_survives(fault, k, rng):
    table, _ = bells(rng, k)
    if fault == "gaps":
        table = table.mask(rng.random(table.shape) < 0.25)
    elif fault == "codes":
        table = table.mask(rng.random(table.shape) < 0.08, 9999)
    elif fault == "limit":
        for name in ("mass", "speed"):
            limit = table[name].quantile(0.35).round(1)
            table[name] = table[name].astype(str).mask(table[name] < limit, f"<{limit}")
    else:
        table.loc[3, "mass"] *= 100
    assert cv.analyze(table).choice.k == k
