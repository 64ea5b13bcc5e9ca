"""Columns that restate others, wrap around or keep the books, and small amounts and flags."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import clustervet as cv
from clustervet.features.prepare import prepare

N = 400


@pytest.fixture
def orders(rng):
    cells = {
        "price": rng.uniform(10, 100, N).round(2),
        "quantity": rng.integers(1, 11, N),
        "postage": rng.uniform(2, 30, N).round(2),
        "kg": rng.normal(70, 12, N).round(1),
        "cm": rng.normal(170, 9, N).round(),
    }
    return pd.DataFrame(cells)


@pytest.fixture
def ratings(rng):
    return pd.DataFrame(rng.integers(1, 6, (N, 8))).add_prefix("Q")


DERIVED = {
    "total": lambda t: (t.price * t.quantity).round(2),
    "each": lambda t: (t.price / t.quantity).round(2),
    "gross": lambda t: t.price + t.postage,
    "net": lambda t: t.price - 0.5 * t.postage,
    "due": lambda t: (t.price * t.quantity + t.postage).round(2),
    "bmi": lambda t: (t.kg / (t.cm / 100) ** 2).round(1),
    "lb": lambda t: (t.kg * 2.2046).round(1),
    "inches": lambda t: (t.cm / 2.54).round(),
    "again": lambda t: t.kg,
    "log_price": lambda t: np.log(t.price),
    "rank": lambda t: t.price.rank(ascending=False) / 7,
    "band": lambda t: pd.cut(t.kg, [0, 60, 70, 80, 200], labels=list("zayb")).astype(str),
    "decile": lambda t: pd.qcut(t.price, 10, labels=False),
    "heavy": lambda t: np.where(t.kg > 75, "yes", "no"),
}


@pytest.mark.parametrize("name", DERIVED)
def test_a_derived_column_only_describes(name, orders):
    data = prepare(orders.assign(**{name: DERIVED[name](orders)}), categories="use")
    assert (data.used, data.described) == (list(orders), [name])
    assert data.skipped[name].startswith(("restates", "computed from"))
    assert np.array_equal(data.X, prepare(orders).X)


def test_several_formulas_are_found_despite_gaps_and_a_typo(orders, rng):
    table = orders.assign(**{name: DERIVED[name](orders) for name in ("total", "gross", "bmi")})
    table = table.mask(rng.random(table.shape) < 0.04)
    table.loc[5, "total"] = 7
    data = prepare(table)
    assert data.used == list(orders)
    assert data.skipped["total"] == "computed from 'price' and 'quantity'"


@pytest.mark.parametrize("rate", [0.01, -0.01, -1])
def test_a_product_with_a_discount_or_a_tax(rate, orders, rng):
    table = orders.assign(
        rate=abs(rate) * rng.choice([0, 5, 10, 15, 20, 30], N), quantity=rng.integers(1, 3, N)
    )
    factor = 1 + np.sign(rate) * table.rate / (100 * abs(rate))
    table["paid"] = (table.price * table.quantity * factor).round(2)
    assert prepare(table, categories="use").described == ["paid"]


def test_named_columns_and_the_space_of_given_labels_are_left_whole(orders):
    table = orders.assign(total=DERIVED["total"](orders))
    assert prepare(table, columns=list(table)).used == list(table)
    assert cv.analyze(table, labels=np.arange(N) % 2).data.used == list(table)


def test_columns_that_are_merely_close_or_shares_of_a_whole_all_stay(rng):
    close = 30 * rng.integers(3, size=(N, 1)) + rng.normal(size=(N, 4))
    shares = (100 * rng.dirichlet([3, 4, 5, 2], N)).round(1)
    for X in (close.round(1), shares):
        assert prepare(X).described == []


@pytest.mark.parametrize("written", [str, int])
def test_nested_categories_count_once(written, rng):
    town = rng.integers(12, size=N)
    codes = {"town id": town, "state": town * 5 % 12 // 3, "region": town * 5 % 12 // 6}
    table = pd.DataFrame(codes).astype(written).assign(pay=rng.normal(size=N))
    data = prepare(table.rename(columns={"town id": "town"}), categories="use")
    assert data.used == ["town", "pay"]


@pytest.mark.parametrize(
    ("name", "origin", "period"),
    [
        ("pickup_hour", 0, 24),
        ("Time of day", 0, 24),
        ("wind direction (deg)", 0, 360),
        ("heading", -180, 360),
        ("phase", 0, 2 * np.pi),
        ("lon", -180, 360),
        ("day of year", 0, 366),
        ("V1", 0, 360),
    ],
)
def test_angles_wrap_around(name, origin, period, rng):
    turns = rng.normal(0, 0.03, N)
    table = pd.DataFrame({name: origin + period * (turns % 1), "speed": rng.normal(9, 1, N)})
    data = prepare(table, scale="standard")
    np.testing.assert_allclose(data.X[:, 0], (turns - turns.mean()) / turns.std(), atol=1e-9)
    np.testing.assert_allclose(data.recipe.encode(data.recipe.match(table)), data.X)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("hours worked", 0, 24),
        ("hour", 7, 19),
        ("longitude", -9, 3),
        ("longitude", -125, 150),
        ("angle", 0, 90),
    ],
)
def test_these_do_not_wrap(name, low, high, rng):
    values = low + (high - low) * rng.beta(0.5, 0.5, N)
    table = pd.DataFrame({name: values, "speed": rng.normal(9, 1, N)})
    assert np.array_equal(prepare(table, scale="none").X, table)


def test_a_skewed_amount_that_happens_to_end_near_360_does_not_wrap(rng):
    table = pd.DataFrame({"spend": np.r_[359.5, rng.exponential(40, N).clip(0, 340)]})
    assert prepare(table).columns[0].period == 0


def test_profiles_give_the_mean_on_the_circle(rng):
    hours = np.r_[rng.normal(0.5, 1, 300), rng.normal(11, 1, 100)]
    result = cv.analyze(pd.DataFrame({"hour": hours % 24, "spend": rng.normal(40, 5, N)}))
    assert result.choice.k == 2
    assert result.profiles.values[:, 0] == pytest.approx([hours[:300].mean(), hours[300:].mean()])
    assert result.profiles.summary[0].startswith("hour near 0.4")


def test_small_amounts_are_measurements_and_codes_are_not(orders, rng):
    table = orders.assign(
        protein=rng.choice([1, 2, 6, 7], N),
        children=rng.integers(3, size=N),
        cups=rng.poisson(1, N).clip(0, 5),
        region=rng.integers(1, 6, N),
        smoker=rng.integers(2, size=N),
    )
    assert prepare(table).described == ["region", "smoker"]


@pytest.mark.parametrize("worded", [False, True])
def test_ratings_take_part_when_categories_only_describe(worded, ratings, rng):
    words = dict(
        enumerate(["strongly disagree", "disagree", "neutral", "agree", "strongly agree"], 1)
    )
    table = ratings.map(words.get) if worded else ratings
    table = table.assign(age=rng.integers(18, 80, N), sex=rng.choice(["f", "m"], N))
    for categories in ("auto", "describe"):
        assert prepare(table, categories=categories).described == ["sex"]


@pytest.mark.parametrize(
    "options", [{}, {"scale": "standard"}, {"scale": "none"}, {"as_given": True}]
)
@pytest.mark.parametrize("levels", [("No", "Yes"), (False, True), ("FALSE", "TRUE")])
def test_flags_give_one_result_however_they_are_written(levels, options, heart):
    flags = ["fasting blood sugar > 120", "exerc ind ang"]
    table = heart.drop(columns="disease")
    table.loc[:4, flags[1]] = np.nan
    worded = table.assign(**{name: table[name].map(dict(enumerate(levels))) for name in flags})
    np.testing.assert_allclose(prepare(worded, **options).X, prepare(table, **options).X)


def test_spellings_of_a_flag_may_be_mixed_or_change_in_new_rows(orders, rng):
    flags = rng.integers(2, size=N)
    spellings = np.array([["0", "1"], ["no", "Yes"], ["N", "Y"], ["FALSE", "TRUE"]])
    written = [flags, flags == 1, spellings[1, flags], spellings[rng.integers(4, size=N), flags]]
    tables = [orders.assign(member=cells) for cells in written]
    expected = prepare(tables[0], categories="use").X
    for table in tables:
        recipe = prepare(table, categories="use").recipe
        for new in tables:
            np.testing.assert_allclose(recipe.encode(recipe.match(new)), expected)


@pytest.mark.slow
def test_heart_still_matches_the_diagnosis(heart):
    assert cv.analyze(heart, truth="disease", k=2).agreement.adjusted_rand >= 0.35


@pytest.mark.parametrize(("related", "used"), [(4, 4), (2, 0), (0, 0)])
def test_categories_take_part_if_several_go_together(related, used, rng):
    table, groups = pd.DataFrame(rng.normal(size=(N, 8))).add_prefix("m"), rng.integers(3, size=N)
    for place, name in enumerate(["plan", "brand", "style", "tier", "shape"]):
        loyal = rng.random(N) < (0.8 if place < related else 0)
        table[name] = np.array(list("pqr"))[np.where(loyal, groups, rng.integers(3, size=N))]
    assert prepare(table).used == list(table)[: 8 + used]


@pytest.mark.parametrize(
    "names",
    [
        ["Duration (in seconds)", "Progress", "LocationLatitude", "Q_RecaptchaScore"],
        ["lastpage", "seed", "interviewtime", "groupTime12"],
        ["_gps_latitude", "_gps_precision", "_submission_time", "duration"],
        ["Collector ID", "Custom Data 1", "Time taken", "Longitude"],
        ["survey_weight", "pweight", "FinalWgt", "Sampling weights"],
    ],
)
def test_metadata_and_weights_are_no_features(names, ratings, rng):
    table = ratings.join(pd.DataFrame(rng.gamma(9, size=(N, 4)), columns=names))
    assert prepare(table).used == list(ratings)
    assert prepare(table, columns=["Q1", names[0]]).used == ["Q1", names[0]]


def test_the_same_names_are_data_outside_a_survey(rng):
    names = ["duration", "latitude", "longitude", "progress", "weight", "click_count", "referrer"]
    assert prepare(pd.DataFrame(rng.gamma(9, size=(N, 7)), columns=names)).used == names


def test_a_weight_is_known_by_its_mean(ratings, rng):
    weights = rng.gamma(9, size=N)
    assert "weight" in prepare(ratings.assign(weight=weights / weights.mean())).skipped
    assert "weight" in prepare(ratings.assign(weight=8 * weights)).used


def test_other_labellings_are_no_features(rng):
    table = pd.DataFrame(rng.normal(size=(N, 2)), columns=["x", "y"])
    cuts = {k: KMeans(k, n_init=1, random_state=0).fit_predict(table) for k in (2, 3, 4, 5)}
    table = table.assign(km4=cuts[4], ward3=cuts[3] + 1, km_log2=cuts[2], mine=cuts[5])
    table = table.assign(single2=(np.arange(N) == 0) + 1, km=rng.gamma(9, size=N) / 90)
    assert cv.analyze(table, labels="km4").data.used == ["x", "y", "km"]
    assert prepare(table.drop(columns="mine")).used == ["x", "y", "km"]


@pytest.mark.parametrize("width", [25, 60, 300])
@pytest.mark.parametrize("kind", ["logs", "counts", "amounts"])
def test_a_wide_table_is_the_same_under_any_names(kind, width, rng):
    levels = rng.lognormal(1.5, 1.5, width)
    X = {
        "logs": rng.uniform(4, 12, width)
        + rng.normal(size=(90, width)) * rng.uniform(0.3, 2, width),
        "counts": rng.poisson(levels * rng.gamma(3, 1 / 3, (90, width))),
        "amounts": levels * rng.lognormal(0, 0.7, (90, width)),
    }[kind]
    names = ["".join(rng.choice(list("ABCDEFGHKLMNP"), 6)) for _ in range(width)]
    names[3] = "ID2"
    bare, named = prepare(X), prepare(pd.DataFrame(X, columns=names))
    assert (bare.scale, named.scale) == ("none", "none")
    assert np.array_equal(named.X, bare.X)


def test_sparse_counts_are_one_panel_with_no_codes(rng):
    X = rng.poisson(rng.lognormal(-1, 2.5, 1000), (100, 1000))
    X[0, np.argmax(X.max(axis=0) == 2)] = 99
    data = prepare(X)
    assert (data.described, data.filled) == ([], {})
    np.testing.assert_allclose(data.X, np.log1p(X[:, X.std(axis=0) > 0]))


def test_a_wide_table_in_many_units_is_standardised(rng):
    X = rng.normal(10, 1, (90, 30)) * 10.0 ** rng.integers(-2, 4, 30)
    data = prepare(X)
    assert (data.scale, data.logged) == ("standard", [])


@pytest.mark.slow
@pytest.mark.parametrize("k", [1, 2])
def test_the_verdict_rests_on_the_right_columns(k, orders, rng):
    groups = rng.integers(k, size=N)
    table = orders[["price", "quantity"]].assign(total=DERIVED["total"](orders))
    table["protein"], table["fat"] = rng.integers(4 // k, size=(2, N)) + 5 * groups
    assert cv.analyze(table).choice.k == k
