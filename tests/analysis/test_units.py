"""Groups that only restate something are not counted, and real ones beside them still are."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from clustervet import analyze
from clustervet.analysis.geometry import Geometry
from clustervet.analysis.search import search
from clustervet.analysis.units.redraw import redrawn
from clustervet.features.prepare import prepare

pytestmark = pytest.mark.slow

NAMES = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel"]


def frame(X, **more):
    return pd.DataFrame(X, columns=NAMES[: X.shape[1]]).assign(**more)


def bells(rng, k, size, d=4):
    """Sorted by group. The centres are corners of a cube with an edge of 10 deviations."""
    y = np.repeat(np.arange(k), size)
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])[:k, np.arange(d) % 2]
    return 10 * corners[y] + rng.normal(size=(len(y), d)), y


def visits(rng, k, subjects=60, rows=12):
    X, y = bells(rng, k, subjects // k)
    subject = np.repeat(np.arange(len(y)), rows)
    return X[subject] + rng.normal(0, 0.08, (len(subject), 4)), subject, y[subject]


def searched(table, k_max=None, **options):
    return search(Geometry(prepare(table, **options), "euclidean", False, 0), k_max)


def outcome(table, **options):
    found = searched(table, **options)
    return found.choice.k, [finding.code for finding in found.findings]


@pytest.mark.parametrize("how", ["code", "name", "category", "number", "ignored", "index"])
def test_repeated_subjects_are_no_groups(rng, how):
    X, subject, _ = visits(rng, 1, subjects=40)
    names = [f"Secret {number}" for number in subject]
    table = {
        "code": frame(X, patient_id=subject),
        "name": frame(X, name=names),
        "category": frame(X, herd=names),
        "number": frame(X, plot=subject),
        "ignored": frame(X, who=names),
        "index": frame(X).set_axis(names),
    }[how].sample(frac=1, random_state=0)
    found = searched(table, ignore="who" if how == "ignored" else None)
    assert (found.choice.k, [f.code for f in found.findings]) == (1, ["repeated_subjects"])
    assert "40 values" in found.findings[0].message
    assert "Secret" not in str(found.findings)
    assert len(found.choice.segmentation) == len(table)


def test_subjects_show_in_columns_that_repeat_together(rng):
    facts = rng.normal(size=(40, 4)).repeat(15, axis=0)
    table = frame(facts, echo=rng.normal(size=600))
    assert outcome(table) == (1, ["repeated_subjects"])


def test_a_numbered_subject_shows_in_a_wide_table(rng):
    X = rng.normal(size=(25, 100)).repeat(12, axis=0) + rng.normal(size=(300, 100))
    table = pd.DataFrame(X).add_prefix("gene").assign(donor=np.arange(25).repeat(12))
    assert outcome(table, columns=table.columns[:100]) == (1, ["repeated_subjects"])


def test_a_few_subjects_show_by_their_shared_years(rng):
    X, subject, _ = visits(rng, 1, subjects=9, rows=20)
    table = frame(X, land=[f"L{s}" for s in subject], year=np.tile(np.arange(2000, 2020), 9))
    assert outcome(table, ignore="year") == (1, ["repeated_subjects"])


@pytest.mark.parametrize("k_max", [None, 2])
def test_groups_of_subjects_are_found(rng, k_max):
    X, subject, y = visits(rng, 3)
    choice = searched(frame(X, patient=subject), k_max).choice
    assert (choice.found, choice.k) == (3, k_max or 3)
    assert pd.crosstab(y, choice.labels).gt(0).sum(axis=1).tolist() == [1, 1, 1]


@pytest.mark.parametrize("seed", range(4))
def test_customers_joined_to_their_orders_count_once(seed):
    rng = np.random.default_rng(seed)
    customer = rng.choice(60, 1500)
    centers = 12 * (np.eye(3, 4) + np.eye(3, 4, 1))
    X = (rng.normal(size=(60, 4)) + centers[np.arange(60) % 3])[customer]
    orders = frame(X, customer_id=customer, order_value=rng.gamma(9, 5, 1500).round(2))
    assert outcome(orders) == (3, ["repeated_subjects"])


def test_states_that_every_subject_passes_through_are_found(rng):
    X, subject, _ = visits(rng, 1, subjects=30, rows=20)
    X[::2] += 6
    choice = searched(frame(X, patient=subject)).choice
    assert adjusted_rand_score(np.arange(600) % 2, choice.labels) == 1


@pytest.mark.parametrize("name", [None, "class", "cell_type", "species name"])
def test_many_sorted_groups_stay_groups_even_if_a_column_names_them(rng, name):
    y = np.repeat(np.arange(20), 25)
    table = frame(12 * np.c_[y % 5, y // 5] + rng.normal(size=(500, 2)))
    if name:
        table[name] = [f"kind {code}" for code in y]
    assert outcome(table, ignore=name) == (20, [])


def test_an_ignored_column_may_hold_anything(rng):
    table = frame(bells(rng, 3, 50)[0], tags=[["a", "b"], {"c": 1}, None] * 50)
    assert outcome(table, ignore="tags") == (3, [])


def test_the_known_classes_are_never_taken_for_subjects(rng):
    y = np.repeat(np.arange(16), 20)
    table = frame(12 * np.c_[y % 4, y // 4] + rng.normal(size=(320, 2)))
    with_truth = analyze(table.assign(country=[f"C{code}" for code in y]), truth="country")
    assert with_truth.choice.k == 16
    assert with_truth.choice.labels.tolist() == analyze(table).choice.labels.tolist()


@pytest.mark.parametrize("dates", [None, "stamps", "%Y-%m-%d", "%d/%m/%Y"])
def test_a_random_walk_has_no_groups(dates):
    table = frame(np.random.default_rng(3).normal(size=(1000, 3)).cumsum(axis=0))
    if dates:
        days = pd.date_range("2020-01-01", periods=1000)
        table["taken"] = days if dates == "stamps" else days.strftime(dates)
        table = table.sample(frac=1, random_state=0, ignore_index=True)
    found = searched(table)
    assert (found.choice.k, [f.code for f in found.findings]) == (1, ["drift"])
    assert ("'taken'" if dates else "file order") in found.findings[0].message


def test_a_running_total_is_not_taken_for_sorted_values():
    rates = 1.05 + np.sin(np.linspace(0, 6 * np.pi, 900))
    assert outcome(frame(rates.cumsum()[:, None])) == (1, ["drift"])


def test_regimes_that_recur_are_found_through_their_ramps(rng):
    level = pd.Series(np.repeat(np.arange(10) % 2, 80)).rolling(4, min_periods=1).mean()
    assert outcome(frame(8 * level.to_numpy()[:, None] + rng.normal(size=(800, 3)))) == (2, [])


@pytest.mark.parametrize("order", ["group", "column", "sum", "group and column"])
def test_sorting_is_not_drift(rng, order):
    X, y = bells(rng, 4, 80)
    keys = {"group": [y], "column": [X[:, 0]], "sum": [X.sum(axis=1)]}.get(order, [X[:, 0], y])
    assert outcome(frame(X[np.lexsort(keys)])) == (4, [])


def test_curves_in_the_order_they_were_drawn_are_not_drift():
    X, _ = make_moons(500, shuffle=False, noise=0.05, random_state=0)
    assert outcome(frame(X)) == (2, [])


@pytest.mark.parametrize("k", [1, 3])
def test_the_zeros_of_one_amount_make_no_groups(rng, k):
    X, y = bells(rng, k, 1500 // k)
    assets = rng.lognormal(8, 1, 1500) * (rng.random(1500) < 0.6)
    found = searched(frame(X, assets=assets), log="assets")
    assert found.choice.k == k
    assert adjusted_rand_score(y, found.choice.labels) > 0.99


def test_rows_that_are_zero_in_several_columns_are_a_group(rng):
    amounts = rng.lognormal(5, 0.5, (600, 2)) * (rng.random((600, 1)) < 0.6)
    assert outcome(frame(amounts, age=rng.normal(40, 8, 600)), log=NAMES[:2]) == (2, [])


@pytest.mark.parametrize("shares", [(0.33, 0.33, 0.34), (0.25, 0.5, 0.25)])
def test_customers_with_no_service_one_or_both_are_three_groups(rng, shares):
    services = rng.choice(3, 600, p=shares)
    amounts = rng.normal([300, 80], [30, 8], (600, 2)) * (services[:, None] > [0, 1])
    assert outcome(frame(amounts, age=rng.normal(40, 8, 600))) == (3, [])


def test_rows_below_a_limit_are_a_group_and_not_one_subject(rng):
    table = frame(rng.normal(20, 2, (300, 4)).round(1))
    table = table.astype(dict.fromkeys(NAMES[:2], str))
    table.loc[180:, NAMES[:2]] = "<0.5"
    assert outcome(table) == (2, [])


def test_a_valley_in_one_measurement_makes_groups(rng):
    X = rng.normal(size=(500, 5))
    X[:60, 2] += 9
    assert outcome(frame(X)) == (2, [])


@pytest.mark.parametrize("odd", [30, 120])
def test_odd_cells_in_one_column_of_a_series_make_no_group(rng, odd):
    X = rng.normal(20, 3, (300, 1)) + rng.normal(0, 0.3, (300, 8))
    X[:odd, 5] += 15
    found = searched(frame(X))
    assert (found.choice.k, [f.code for f in found.findings]) == (1, ["odd_cells"])
    assert "'foxtrot'" in found.findings[0].message


@pytest.mark.parametrize("share", [0.03, 0.2, 0.4])
@pytest.mark.parametrize("k", [1, 3])
def test_filled_cells_make_no_groups(rng, k, share):
    table = frame(bells(rng, k, 600 // k, d=8)[0])
    assert outcome(table.mask(rng.random(table.shape) < share)) == (k, [])


@pytest.mark.parametrize("share", [0.85, 1])
def test_a_group_that_lacks_a_column_is_found_and_whole(rng, share):
    X, y = bells(rng, 4, 150, d=6)
    X[(y == 3) & (rng.random(600) < share), 0] = np.nan
    assert adjusted_rand_score(y, searched(frame(X)).choice.labels) > 0.98


def test_a_gap_does_not_hide_a_rare_far_group_in_a_long_table(rng):
    X = rng.normal(size=(60_000, 3))
    X[:20] += 50
    X[100, 0] = np.nan
    assert np.bincount(searched(frame(X)).choice.labels).tolist() == [59_980, 20]


def test_redrawn_cells_have_their_groups_place_and_scatter(rng):
    X, y = bells(rng, 2, 500, d=6)
    X = np.c_[X, rng.integers(3, size=1000)]
    unknown = rng.random(X.shape) < 0.1
    drawn = redrawn(np.where(unknown, X.mean(axis=0), X), unknown, rng)
    assert (drawn == X)[~unknown].all()
    assert set(drawn[:, -1]) == {0, 1, 2}
    errors = (drawn[:, 0] - 10 * y)[unknown[:, 0]]
    # The blur adds up to half of the group's variance.
    assert np.quantile(errors, [0.16, 0.5, 0.84]) == pytest.approx([-1.2, 0, 1.2], abs=0.4)
