"""The profiles as the terminal and the page show them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import clustervet as cv
from clustervet.presentation import profiles
from clustervet.presentation.occasion import Occasion
from clustervet.presentation.scene import Scene
from clustervet.render import terminal
from clustervet.render.blocks import Description, Opening, Section, Table, unfolded


def blocks_of(result, **occasion):
    return profiles.blocks(result.profiles, Scene(result, [result.shown], Occasion(**occasion)))


def test_the_sheets_hold_every_column_and_say_that_they_are_weighted(customers, group):
    result = cv.analyze(customers, labels=group, truth="left", weights="weight")
    named = [b for b in blocks_of(result) if isinstance(b, Table) and b.name]
    assert {table.name for table in named} == {"Profiles", "Rules", "Described"}
    assert all(
        "weighted by the column 'weight'" in table.caption for table in named if table.caption
    )
    titles, first = named[0].columns[:2]
    shown = dict(zip(titles.cells, first.values, strict=True))
    own = customers[group == 0]
    assert shown["weighted size"] == own["weight"].sum()
    assert shown["balance, mean"] == pytest.approx(
        np.average(own["balance"], weights=own["weight"])
    )
    assert {"noise, median", "region = west"} <= set(shown)


@pytest.mark.parametrize("k", [2, 30])
def test_the_terminal_cuts_nothing_off_at_80_columns(rng, capsys, monkeypatch, k):
    monkeypatch.setenv("COLUMNS", "80")
    group = np.arange(20 * k) % k
    table = pd.DataFrame(rng.normal(rng.normal(50_000, 9000, (k, 4))[group], 900))
    table = table.add_prefix("yearly spending in shop ").assign(age=rng.normal(40, 9, 20 * k))
    blocks = blocks_of(cv.analyze(table, labels=group, describe="age"))
    terminal.show(Description(Opening("", "", [], "good"), [Section("", blocks)]))
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= 80
    assert "…" not in text
    assert all(f"{mean:,.0f}" in text for mean in table.iloc[:, 0].groupby(group).mean())


def test_a_report_gives_no_figure_rule_or_rare_class_of_a_tiny_cluster(customers, group):
    customers.loc[0, ["balance", "age", "left", "weight"]] = 987_654, 77.7, "Jane Roe", 431
    group[0] = 3
    options = {"truth": "left", "describe": "age", "weights": "weight", "missing_codes": "none"}
    result = cv.analyze(customers, labels=group, **options)

    def text(show_rows):
        found = unfolded(blocks_of(result, report=True, show_rows=show_rows))
        return str([block for block in found if block.kind != "picture"])

    for secret in ("987,654", "77.7", "'431'", "Jane Roe", result.profiles.rules.loc[3, "rule"]):
        assert secret in text(True)
        assert secret not in text(False)


@pytest.mark.slow
def test_profiles_load_no_heavy_library(customers, tmp_path):
    customers.to_csv(tmp_path / "t.csv", index=False)
    code = (
        "import sys, clustervet as cv;"
        "cv.analyze(cv.read_table('t.csv'), k=3, truth='left', describe='age').profiles.to_dict();"
        "print(*{'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True
    )
    assert run.stdout.strip() == b""
