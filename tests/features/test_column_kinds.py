"""Which columns become features, and why the others do not."""

import numpy as np
import pandas as pd
import pytest

from clustervet import InputError
from clustervet.features.columns import find_column
from clustervet.features.prepare import prepare

N = 120
DAYS = pd.date_range("2021-03-01", periods=N)
rng = np.random.default_rng(0)


def beside_measurements(name, values, **options):
    numbers = np.random.default_rng(1).normal(size=(N, 3))
    return prepare(
        pd.DataFrame({name: values, **dict(zip("pqr", numbers.T, strict=True))}), **options
    )


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(1, N + 1), "identifier"),
        ("n", rng.permutation(N), "identifier"),
        ("n", np.sort(rng.choice(3 * N, N, replace=False)), "identifier"),
        ("Sample Number", np.tile(np.arange(40), 3)[rng.permutation(N)], "identifier"),
        ("CustomerID", rng.integers(10_000, 10_050, N), "identifier"),
        ("customerid", rng.integers(1, 9_000, N), "identifier"),
        ("id_client", rng.integers(1, 9_000, N), "identifier"),
        ("Zip Code", rng.integers(10_000, 99_999, N), "identifier"),
        ("contact", rng.integers(6 * 10**8, 7 * 10**8, N), "identifier"),
        ("ref", [f"{i:05d}" for i in rng.integers(1, 9_000, N)], "identifier"),
        ("Individual ID", [f"N{i % 20}A" for i in range(N)], "identifier"),
        ("who", [f"Person {i}" for i in range(N)], "identifier"),
        ("when", DAYS, "dates"),
        ("signup_date", rng.integers(44_000, 45_500, N), "dates"),
        ("orderdate", rng.uniform(44_000, 45_500, N), "dates"),
        ("Geburtsdatum", rng.integers(20_000, 36_000, N), "dates"),
        ("created_at", rng.uniform(44_000, 45_500, N), "dates"),
        ("when", DAYS.date, "dates"),
        ("when", DAYS.strftime("%d/%m/%Y %H:%M"), "dates"),
        ("when", DAYS[:4].repeat(30).strftime("%b %d, %Y"), "dates"),
        ("order date", DAYS.strftime("%Y%m%d").astype(int), "dates"),
        ("Month", rng.integers(1, 13, N), "dates"),
        ("day", np.arange(N) % 30 + 1, "dates"),
        ("Comments", ["Not enough blood.", "Nest never seen."] * 60, "free text"),
        ("review", [f"it was as good as the other {i}" for i in range(N)], "free text"),
        ("price", [f"{i},5" for i in range(N)], "numbers written as text"),
        ("kmeans_3", rng.integers(0, 3, N), "an earlier clustering"),
        ("town", [f"t{i % 55}" for i in range(N)], "too many levels"),
        ("site", ["Anvers", " anvers"] * 60, "constant"),
        ("site", np.full(N, 2.5), "constant"),
        ("spare", np.full(N, np.nan), "empty"),
        ("weight", np.where(np.arange(N) < 20, rng.normal(size=N), np.nan), "mostly missing"),
        ("tags", [[i] for i in range(N)], "holds lists"),
    ],
)
def test_skipped_with_the_reason(name, values, reason):
    data = beside_measurements(name, values)
    assert data.used == ["p", "q", "r"]
    assert data.skipped[name].startswith(reason)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("number of visits", rng.poisson(20, N)),
        ("leaf number", rng.poisson(20, N)),
        ("humid", rng.integers(20, 90, N)),
        ("age", np.sort(rng.integers(18, 80, N))),
        ("population", np.sort(rng.lognormal(13, 1, N).astype(int))),
        ("revenue", rng.normal(5e7, 5e6, N).astype(int)),
        ("x", np.tile(np.arange(12), 10)),
        ("wait", pd.to_timedelta(rng.gamma(9, size=N), unit="h")),
        ("as text", rng.normal(size=N).astype(str)),
        ("nullable", pd.array([None, *rng.integers(0, 99, N - 1)], dtype="Int64")),
    ],
)
def test_measurements_that_resemble_identifiers_are_used(name, values):
    assert beside_measurements(name, values).used[0] == name


def test_named_columns_are_used_whatever_they_look_like():
    data = beside_measurements("n", np.arange(N), columns=["N", " p"])
    assert data.used == ["n", "p"]
    assert data.skipped == {"q": "not among columns=", "r": "not among columns="}
    with pytest.raises(InputError, match="'when' cannot be a feature: dates"):
        beside_measurements("when", DAYS, columns=["when", "p"])


@pytest.mark.parametrize("suffix", ["", "_2"])
def test_our_own_output_is_skipped_only_when_complete(suffix):
    names = [
        n + suffix for n in ("cluster", "silhouette", "silhouette_a", "silhouette_b", "neighbor")
    ]
    table = pd.DataFrame(rng.normal(size=(N, 6)), columns=["p", *names])
    assert prepare(table).used == ["p"]
    assert len(prepare(table.iloc[:, :-1]).used) == 5


def test_categories_describe_where_measurements_outnumber_them():
    sexes = rng.choice(["male", "female"], N)
    assert beside_measurements("sex", sexes).described == ["sex"]
    assert beside_measurements("channel", rng.integers(1, 3, N)).described == ["channel"]
    used = beside_measurements("sex", sexes, categories="use")
    assert np.array_equal(used.X[:, 0] > used.X[:, 0].min(), sexes == "male")


def test_heart_uses_its_categories(heart):
    features = heart.drop(columns="disease")
    assert prepare(features).used == list(features.columns)
    described = prepare(features, categories="describe")
    numbers = ["age", "rest SBP", "cholesterol", "max HR", "ST by exercise"]
    assert described.used == [*numbers, "major vessels colored"]


def test_codes_keep_their_order_unless_declared_categorical():
    table = pd.DataFrame({"grade": [1, 2, 4] * 10, "flag": [0, 1] * 15})
    assert prepare(table, scale="none").X[:3, 0].tolist() == [1, 2, 4]
    declared = prepare(table, categorical="Grade")
    assert declared.features == ["grade=1", "grade=2", "grade=4", "flag"]
    assert prepare(table.rename(columns={"grade": "store id"})).features[0] == "store id=1"


def test_ordered_answers_keep_their_order():
    answers = ["Agree", "strongly disagree", "Neutral", "Strongly agree"] * 5
    sizes = pd.Categorical(list("LSMS") * 5, categories=["S", "M", "L", "XL"], ordered=True)
    data = prepare(pd.DataFrame({"likes it": answers, "size": sizes}), scale="none")
    assert data.X[:4].T.tolist() == [[2, 0, 1, 3], [2, 0, 1, 0]]


def test_a_rating_with_few_answers_stays_with_its_kind():
    ratings = pd.DataFrame(rng.integers(0, 11, (N, 4)), columns=["food", "staff", "view", "bed"])
    ratings["price"] = rng.integers(5, 11, N)
    assert "price" in prepare(ratings).used


def test_quiet_pixels_stay_with_the_others():
    pixels = pd.DataFrame(rng.integers(0, 17, (N, 30))).add_prefix("pixel_")
    pixels["pixel_30"] = rng.integers(0, 2, N)
    data = prepare(pixels)
    assert np.array_equal(data.X, pixels)


def test_case_and_spaces_do_not_make_levels():
    data = prepare(pd.DataFrame({"sex": ["Male", "male ", "Male", "FEMALE", " Female", "Female"]}))
    assert data.X.tolist() == [[1]] * 3 + [[0]] * 3
    assert any("'male ' as 'Male'" in note for note in data.notes)


def test_a_full_stop_and_full_width_letters_do_not_make_levels():
    data = prepare(pd.DataFrame({"area": ["North", "North.", "Ｎｏｒｔｈ", "North", "S", "S"]}))
    assert data.columns[0].levels == ("North", "S")
    assert data.X.tolist() == [[0]] * 4 + [[1]] * 2


def test_case_can_matter():
    assert prepare(pd.DataFrame({"g": ["AA", "Aa", "aa ", "aa"] * 3})).X[:4].argmax(
        axis=1
    ).tolist() == [0, 1, 2, 2]
    letters = pd.DataFrame({"l": ["a", "A", "b", "a "] * 3})
    assert len(prepare(letters).columns[0].levels) == 2
    assert prepare(letters, match_case=True).X[:4].argmax(axis=1).tolist() == [1, 0, 2, 1]


def test_too_many_one_hot_cells_are_refused():
    table = pd.DataFrame({"shop": np.arange(600_000) % 900})
    with pytest.raises(InputError, match="900 levels of 600,000 rows"):
        prepare(table, categorical="shop")


def test_a_category_called_none_is_one():
    data = prepare(pd.DataFrame({"pet": ["None", "cat", "None", "", "cat", "None"]}))
    assert data.columns[0].levels == ("None", "cat")
    assert data.rows_used == 5


@pytest.mark.parametrize("stray", ["twelve", np.inf])
def test_a_stray_cell_is_reported_with_its_row(stray):
    values = rng.normal(size=N).tolist()
    values[41] = stray
    data = beside_measurements("mass", values)
    assert data.features[0] == "mass"
    assert data.filled == {"mass": 1}
    assert any(f"{str(stray)!r} in row 42" in note for note in data.notes)


def test_a_repeated_word_among_codes_is_a_level():
    data = beside_measurements("children", ["0", "1", "2", "3+"] * 30, categories="use")
    assert data.features[:4] == ["children=0", "children=1", "children=2", "children=3+"]


def test_a_class_among_the_features_is_pointed_out(heart):
    (finding,) = prepare(heart).cautions
    assert finding.code == "class_as_feature"
    assert "'disease'" in finding.message
    answers = pd.DataFrame(rng.integers(1, 6, (N, 8))).add_prefix("q")
    assert prepare(answers).cautions == []


def test_rows_are_named_by_names_before_numbers():
    table = pd.DataFrame({"id": range(10, 40), "name": [f"n{i}" for i in range(30)]})
    table["mass"] = rng.normal(size=30)
    first = np.array([0, 2])
    assert prepare(table).name_rows(first) == ["n0", "n2"]
    assert prepare(table.set_index("name")).name_rows(first) == ["n0", "n2"]
    assert prepare(table.drop(columns="name")).name_rows(first) == ["10", "12"]
    assert prepare(table[["mass"]]).name_rows(first) == ["1", "3"]


def test_find_column():
    table = pd.DataFrame(columns=["Max HR", "age", "AGE", 7, "Class "])
    asked = ("max  hr", "maxhr", "AGE", "7", "LAST")
    assert [find_column(table, name) for name in asked] == ["Max HR", "Max HR", "AGE", 7, "Class "]
    with pytest.raises(InputError, match="Did you mean 'Class '"):
        find_column(table, "clas")
    with pytest.raises(InputError, match="Type it exactly"):
        find_column(table, "Age")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("data.csv", "read_table"),
        (pd.DataFrame({"a": [1.5]}), "too few"),
        (pd.DataFrame({"a": [1, 1], "b": ["x", "x"]}), r"No column is left.*'a' \(constant\)"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), "named 'a'"),
        (np.zeros((2, 2, 2)), "rows of equal length"),
    ],
)
def test_tables_that_cannot_be_used(table, message):
    with pytest.raises(InputError, match=message):
        prepare(table)


@pytest.mark.parametrize(
    ("name", "first", "rows", "used"),
    [
        ("n", 1, 5, False),
        ("n", 101, 15, False),
        ("Year", 1947, 16, False),
        ("x", 1, 5, True),
        ("height", 58, 15, True),
    ],
)
def test_counters_in_short_tables(name, first, rows, used):
    table = pd.DataFrame({name: first + np.arange(rows), "weight": np.arange(rows) ** 1.5})
    assert (name in prepare(table).used) is used


@pytest.mark.parametrize("dtype", [int, bool])
def test_dummies_count_as_one_category(dtype):
    table = pd.DataFrame(rng.normal(size=(N, 2)), columns=["age", "income"])
    dummies = pd.get_dummies(rng.choice(list("ABCD"), N), prefix="city", dtype=dtype)
    assert prepare(table.join(dummies)).used == ["age", "income"]
    ticks = pd.DataFrame(rng.random((N, 4)) < 0.5, dtype=dtype).add_prefix("owns_")
    assert len(prepare(table.join(ticks)).used) == 6


def test_abbreviated_amounts_are_numbers():
    amounts = np.random.default_rng(2).integers(5_000, 30_000, N) * 100
    cells = [f"{n / 1e6:g}M" if n >= 1e6 else f"{n / 1e3:g}K" for n in amounts]
    data = beside_measurements("followers", cells, columns="followers", scale="none")
    np.testing.assert_array_equal(data.X[:, 0], amounts)
    assert "followers" in beside_measurements("followers", cells).used


@pytest.mark.parametrize("own", ["mine", 5, None, {"a": 1}, [1, 2]])
def test_a_users_own_notes_are_not_ours(own):
    table = pd.DataFrame({"x": [1.5, 2, 7, 3]})
    expected = prepare(table).notes
    table.attrs["notes"] = own
    assert prepare(table).notes == expected
