"""Intervals and tests: against SciPy, and by simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from clustervet.explain.profiles.inference import _fisher
from clustervet.explain.profiles.outcomes import Outcomes
from clustervet.explain.profiles.sums import Sums, sum_block
from clustervet.features.recipe import ALL, Column

FORMING = ["balance", "flights", "noise"]


def central_fisher(table):
    tails = (stats.fisher_exact(table, side).pvalue for side in ("less", "greater"))
    return min(2 * min(tails), 1)


def test_figures_are_scipys(profiled, customers, group):
    found = profiled(customers, group, truth="left", columns=FORMING, describe="age").described
    found, raw = found[found["level"] != "no"], []
    for row in found.itertuples():
        own, others = (customers[row.column][(group == row.cluster) == s].dropna() for s in (1, 0))
        if row.level is None:
            interval = stats.ttest_1samp(own, 0).confidence_interval()
            raw.append(max(stats.ttest_ind(own, others, equal_var=e).pvalue for e in (True, False)))
        else:
            own, others = own == "yes", others == "yes"
            interval = stats.binomtest(own.sum(), len(own)).proportion_ci()
            raw.append(central_fisher([[side.sum(), (~side).sum()] for side in (own, others)]))
        assert (row.rows, row.value, row.low, row.high) == pytest.approx(
            (len(own), own.mean(), *interval)
        )
        assert row.lift == pytest.approx(own.mean() / pd.concat([own, others]).mean())
    holm = [min(1, max(q * sum(r >= q for r in raw) for q in raw if q <= p)) for p in raw]
    np.testing.assert_allclose(found["p_value"], holm)


def test_fisher_at_every_size(rng):
    for rows in np.repeat([3, 40, 5000, 400_000], 12):
        n, m = rng.integers(1, rows + 1, 2)
        rate = rng.choice([0.001, 0.1, 0.5, 0.98])
        a, b = rng.binomial(n, rate), rng.binomial(m, min(rate * (1 + 3 / rows**0.5), 1))
        assert _fisher(a, b, n, m) == pytest.approx(central_fisher([[a, n - a], [b, m - b]]), 1e-6)


def test_two_clusters_and_two_levels_are_one_test(profiled, customers, group):
    found = profiled(customers, group.clip(0, 1), truth="left", columns=FORMING).described
    expected = central_fisher(pd.crosstab(group > 0, customers["left"]))
    np.testing.assert_allclose(found["p_value"], [expected] * 4)


def test_the_unit_of_the_weights_does_not_matter(profiled, customers, group):
    def described(weights):
        options = {"columns": FORMING, "describe": ["age", "left"], "weights": "weight"}
        return profiled(customers.assign(weight=weights), group, **options).described

    plain = profiled(customers, group, columns=FORMING, describe=["age", "left"]).described
    pd.testing.assert_frame_equal(described(250.0), plain)
    pd.testing.assert_frame_equal(*(described(customers["weight"] * unit) for unit in (1e-3, 1e4)))


RESTATING = {
    "copy": lambda t: t["balance"],
    "other unit": lambda t: (t["balance"] / 1.17).round(2),
    "log": lambda t: np.log(t["balance"]),
    "bands": lambda t: pd.cut(t["balance"], [0, 25_000, 60_000, 1e6], labels=False).map(
        "bca".__getitem__
    ),
    "flag": lambda t: t["noise"] > 0,
    "sum": lambda t: t["balance"] / 9000 + t["flights"] - t["noise"],
    "product": lambda t: t["balance"] * t["flights"].abs(),
}


@pytest.mark.parametrize("how", RESTATING)
def test_no_p_value_for_what_restates_a_feature(profiled, customers, group, how):
    customers["flights"] = customers["flights"].abs() + 1
    customers["again"] = RESTATING[how](customers)
    found = profiled(customers, group, columns=FORMING, describe=["again", "age", "left"])
    assert list(found.untested) == ["again"]
    tested = found.described.groupby("column")["p_value"].count()
    assert tested.to_dict() == {"again": 0, "age": 3, "left": 6}


def test_no_p_value_for_classes_or_a_finer_column_that_a_feature_restates(
    profiled, customers, group
):
    customers["decade"], customers["rich"] = customers["age"] // 10, customers["balance"] > 55_000
    found = profiled(customers, group, truth="rich", columns=[*FORMING, "decade"], describe="age")
    assert found.untested == {"rich": "can be read off 'balance'", "age": "determines 'decade'"}


def test_no_p_value_for_the_total_of_many_answers(profiled, rng, group):
    table = pd.DataFrame(rng.integers(1, 6, (300, 25))).add_prefix("q")
    found = profiled(table.assign(total=table.sum(axis=1)), group, describe="total")
    assert list(found.untested) == ["total"]


def test_given_labels_may_come_from_any_column_not_named(profiled, customers, group):
    found = profiled(customers, group, describe="left", ignore="weight", as_given=True)
    assert found.untested == {"region": "may have helped to make the labels"}
    assert found.described.query("column == 'left'")["p_value"].notna().all()


@pytest.mark.slow
@pytest.mark.parametrize("weighting", ["none", "unrelated", "related"])
@pytest.mark.parametrize("shape", ["rate", "normal", "lognormal"])
def test_false_alarms_and_coverage(rng, shape, weighting):
    """No cluster differs. Related weights are six times as large where the values are larger."""
    codes, columns, runs = np.repeat(np.arange(4), [6, 15, 60, 300]), range(4), 300
    levels, rates = ("0", "1") if shape == "rate" else (), np.array([0.02, 0.05, 0.2, 0.4])
    described = [Column(name, "measurement", levels) for name in columns]
    means = {"rate": rates, "normal": np.ones(4), "lognormal": np.full(4, np.exp(0.5))}[shape]
    true = np.repeat(means * (1.6 if weighting == "related" else 1), 4)
    alarms, covered = 0, []
    for _ in range(runs):
        size, heavy = (len(codes), 4), rng.random(len(codes)) < 0.2
        weights = {"unrelated": rng.lognormal(0, 0.8, len(codes)), "related": 1.0 + 5 * heavy}
        factor = 1 + heavy[:, None] * (weighting == "related")
        if shape == "rate":
            values = (rng.random(size) < rates * factor).astype(int)
        else:
            values = factor * (
                rng.normal(1, 1, size) if shape == "normal" else rng.lognormal(size=size)
            )
        part = pd.DataFrame(values)
        sums = Sums(*sum_block(part, ALL, codes, weights.get(weighting), 4, described, columns, ()))
        found = Outcomes(described, sums, frozenset(columns)).to_frame(np.arange(4), {})
        found = found[found["level"] != "0"]
        alarms += (found["p_value"] < 0.05).any()
        covered.append((found["low"] <= true) & (true <= found["high"]))
    assert alarms / runs <= 0.05
    # 1,200 intervals for each size of cluster: three standard errors are 0.02.
    assert np.reshape(covered, (-1, 4)).mean(axis=0).min() >= 0.93
