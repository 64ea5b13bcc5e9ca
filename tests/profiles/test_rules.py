"""A rule runs on the user's own table, and gives the precision and coverage that it claims."""

from itertools import combinations
from tokenize import TokenError

import numpy as np
import pandas as pd
import pytest

from clustervet.explain.profiles import members


def check(found, table, group, weights=None):
    weights = np.ones(len(table)) if weights is None else np.asarray(weights)
    for cluster, (rule, precision, coverage) in found.rules.iterrows():
        fits = np.zeros(len(table), bool)
        fits[table.reset_index(drop=True).query(rule).index] = True
        both = weights[fits & (group == cluster)].sum()
        assert precision == pytest.approx(both / weights[fits].sum())
        assert coverage == pytest.approx(both / weights[group == cluster].sum())


def test_rules_are_short_and_round(profiled, rng):
    table = pd.DataFrame(
        {"Balance": rng.uniform(0, 90_000, 900), "Flights": rng.integers(9, size=900)}
    )
    group = ((table["Balance"] > 40_000) & (table["Flights"] >= 3)).to_numpy(int)
    rule, *figures = profiled(table, group).rules.loc[1]
    assert set(rule.split(" and ")) == {"Balance >= 40000", "Flights >= 3"}
    assert figures == [1, 1]


@pytest.mark.parametrize("weights", [None, "weight"])
@pytest.mark.parametrize("sample", [20_000, 60])
def test_figures_count_every_row_of_the_table(
    profiled, customers, group, monkeypatch, weights, sample
):
    monkeypatch.setattr(members, "SAMPLE_ROWS", sample)
    monkeypatch.setattr(members, "_FEWEST_OF_CLUSTER", 20)
    customers.index = np.arange(300) // 2
    group = np.where(np.arange(300) % 11 == 0, -1, group)
    found = profiled(
        customers, group, columns=["balance", "flights"], missing="drop", weights=weights
    )
    group = np.where(customers["flights"].isna(), -1, group)
    check(found, customers, group, weights and customers[weights])
    assert found.rules["coverage"].min() > 0.9


NAMES = [
    "max HR",
    "a > 120",
    "class",
    'say "x"',
    "a@b",
    "é",
    "価格 円",
    "index",
    "2020",
]


@pytest.mark.parametrize("name", NAMES)
def test_any_column_name(profiled, rng, group, name):
    table = pd.DataFrame({name: rng.normal(9 * group), "other": rng.normal(size=300)})
    found = profiled(table, group, columns=[name, "other"])
    check(found, table, group)
    assert found.rules[["precision", "coverage"]].min(axis=None) > 0.98


@pytest.mark.parametrize("name", ["a\nb", "µg", "a`b", "a#b", 0, "inf", "it's", "x²"])
def test_a_name_that_pandas_may_not_take_never_breaks_a_rule(profiled, rng, group, name):
    table = pd.DataFrame({name: rng.normal(9 * group), "other": rng.normal(4 * group)})
    found = profiled(table, group)
    check(found, table, group)
    try:
        table.query(f"`{name}` > 4 and `{name}` < 14")
    except (SyntaxError, NameError, KeyError, ValueError, TokenError):
        return
    assert found.rules.loc[1, ["precision", "coverage"]].tolist() == [1, 1]


def with_gaps(values, gap=None):
    return pd.Series(values).mask(np.arange(len(values)) % 29 == 0, gap)


CELLS = {
    "nullable": lambda x, g: with_gaps(x.round()).astype("Int64"),
    "single precision": lambda x, g: (x / 1000).astype(np.float32),
    "tiny": lambda x, g: x * 1e-9,
    "negative": lambda x, g: 1 - x / 50,
    "far from 0": lambda x, g: 1e9 + x / 10,
    "text numbers": lambda x, g: [f"{v:.2f}" for v in x],
    "stray words": lambda x, g: with_gaps([f"{v:.2f}" for v in x], "unknown"),
    "below a limit": lambda x, g: ["<21" if v < 21 else f"{v:.2f}" for v in x],
    "money": lambda x, g: [f"${100 * v:,.0f}" for v in x],
    "missing codes": lambda x, g: with_gaps(x.round(), -999),
    "durations": lambda x, g: pd.to_timedelta(x, unit="min"),
    "quotes": lambda x, g: with_gaps(np.array(["it's `a`", 'b & "c" @d', "e\\f #g"])[g]),
    "spellings": lambda x, g: [
        [" Web", "web"][i % 2] if v == 0 else "xyz"[v] for i, v in enumerate(g)
    ],
    "categorical": lambda x, g: with_gaps(pd.Categorical(np.array(["a", "b", "c"])[g])),
    "coded": lambda x, g: pd.Categorical(g + 1),
    "ordered": lambda x, g: np.array(["low", "medium", "high"])[g],
    "intervals": lambda x, g: pd.cut(x, [0, 35, 65, 200]),
    "dates": lambda x, g: pd.Categorical(pd.to_datetime(["2020", "2021", "2022"])[g]),
}


@pytest.mark.parametrize("kind", CELLS)
def test_any_kind_of_cell(profiled, rng, group, kind):
    cells = CELLS[kind](rng.normal(20 + 30 * group, 3), group)
    table = pd.DataFrame(
        {"a b": cells, "other": rng.normal(size=300), "third": rng.normal(size=300)}
    )
    found = profiled(table, group, columns=list(table))
    check(found, table, group)
    assert found.rules[["precision", "coverage"]].min(axis=None) > 0.85


@pytest.mark.parametrize("dtype", [bool, "boolean", int])
def test_flags(profiled, rng, dtype):
    group = np.arange(100) % 2
    table = pd.DataFrame({"flag": pd.Series(group).astype(dtype), "x": rng.normal(size=100)})
    rules = profiled(table, group, columns=list(table)).rules["rule"].tolist()
    assert rules == [f"flag == {v}" for v in ((0, 1) if dtype is int else (False, True))]


def test_no_condition_is_needless(profiled, rng):
    for _ in range(15):
        table = pd.DataFrame(rng.normal(size=(150, 3)), columns=list("abc"))
        group = np.digitize(table["a"] + table["b"], [-0.7, 0.7])
        for rule in profiled(table, group).rules["rule"]:
            parts = rule.split(" and ")
            for fewer in combinations(parts, len(parts) - 1) if len(parts) > 1 else ():
                assert len(table.query(" and ".join(fewer))) > len(table.query(rule))


def test_hours_wrap_around_midnight(profiled, rng):
    group = np.arange(600) % 2
    table = pd.DataFrame({"hour": rng.normal(12 * group, 1.5) % 24, "x": rng.normal(size=600)})
    found = profiled(table, group)
    check(found, table, group)
    assert " or " in found.rules.loc[0, "rule"]
    assert found.rules["coverage"].min() > 0.98


def test_an_embedding_alone_has_no_rule(profiled, rng, group):
    table = pd.DataFrame({"vector": list(rng.normal(group[:, None], 1, (300, 8)))})
    assert profiled(table, group).rules["rule"].tolist() == [""] * 3
