"""No alarm for fresh rows from the same source, and one for each kind of change."""

import numpy as np
import pandas as pd
import pytest

import clustervet as cv


def cloud(rows, seed, width=6):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, width))).add_prefix("x")


def answers(rows, seed):
    rng = np.random.default_rng(seed)
    rare = rng.choice([*"abcdefgh"], rows, p=np.array([60, 20, 10, 5, 3, 1, 0.6, 0.4]) / 100)
    return pd.DataFrame(rng.integers(1, 6, (rows, 5))).add_prefix("q").assign(town=rare)


SOURCES = {
    "cloud": (cloud, {"k": 4}),
    "heavy tails": (lambda rows, seed: cloud(rows, seed) ** 3, {"k": 3}),
    "more columns than rows": (lambda rows, seed: cloud(rows // 4, seed, 120), {"k": 2}),
    "answers": (answers, {"k": 4}),
    "ward": (cloud, {"k": 5, "method": "ward"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["customers", *SOURCES])
def test_fresh_rows_raise_no_alarm(source, customers):
    draw, options = SOURCES.get(source, (customers, {}))
    alarms = 0
    for seed in range(0, 200, 10):
        model = cv.analyze(draw(300, seed), **options).model
        sizes = enumerate([20, 100, 300, 1000, 5000], seed + 1)
        alarms += sum(model.assign(draw(rows, own)).drift.drifted for own, rows in sizes)
    assert alarms <= 5


def with_a_new_group(table):
    table.loc[: len(table) // 12, ["age", "visits"]] += [0, 45]
    return table


CHANGES = {
    "unit": (lambda t: t.assign(miles=t.miles * 1000), "'miles' has shifted"),
    "smaller unit": (lambda t: t.assign(rating=t.rating / 1.609), "'rating' has shifted"),
    "shift": (lambda t: t.assign(rating=t.rating + 0.6), "'rating' has shifted"),
    "spread": (lambda t: t.assign(rating=2 * t.rating - 5), "'rating' has shifted"),
    "new group": (with_a_new_group, "More rows are unlike any"),
    "shares": (lambda t: t[t.age > 35], "shares have moved"),
    "new level": (lambda t: t.replace({"shop": {"phone": "app"}}), "never saw ('app')"),
    "levels": (lambda t: t.replace({"shop": {"town": "web"}}), "'shop' has shifted: it is"),
    "text for numbers": (lambda t: t.assign(age="forty"), "'age' is missing, or cannot be read"),
}


@pytest.fixture(scope="module")
def model(customers):
    return cv.analyze(customers(600, 0), categories="use", k=3).model


@pytest.mark.parametrize("change", CHANGES)
def test_each_change_is_named(change, model, customers):
    changed, words = CHANGES[change]
    for seed in range(1, 6):
        drift = model.assign(changed(customers(400, seed))).drift
        assert drift.drifted
        assert any(words in reason for reason in drift.reasons), drift


@pytest.mark.parametrize("place", [(30, 30, 30, 30), (4, 4, 4, 0)])
def test_a_new_group_of_a_twentieth_shows_in_300_rows(place):
    for seed in range(5):
        old, new = (8 * np.eye(3, 4)[np.arange(300) % 3] + cloud(300, seed + s, 4) for s in (0, 9))
        new[:15] = cloud(15, seed, 4) + np.array(place)
        assert cv.analyze(old, k=3).model.assign(new).drift.drifted


def test_only_the_column_that_moved_is_named_with_its_means(model, customers):
    new = customers(400, 1).assign(rating=lambda t: t.rating + 100)
    drift = model.assign(new).drift
    assert drift.shifted == ["rating"]
    assert f"its mean is {new.rating.mean():.0f} " in drift.reasons[0]


@pytest.mark.slow
def test_a_slight_change_in_many_rows_is_no_drift():
    model = cv.analyze(cloud(20_000, 0, 2), labels=np.arange(20_000) % 2).model
    assert not model.assign(cloud(100_000, 1, 2) + 0.08).drift.drifted
    assert model.assign(cloud(100_000, 1, 2) + 0.4).drift.shifted == ["x0", "x1"]
