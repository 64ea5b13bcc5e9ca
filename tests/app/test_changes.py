"""What the page's controls do, without a browser."""

import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from clustervet.app import views
from clustervet.app.changes import changed
from clustervet.app.explorer import Explorer
from clustervet.app.files import File
from clustervet.app.state import State, Table
from clustervet.errors import InputError


def test_a_remedy_adds_to_the_columns_already_chosen():
    state = State(Table("any"), {"ignore": ["a"], "log": ["b"]})
    remedy = {"settings": {"ignore": ["c"], "log": ["d"]}}
    assert changed(state, remedy, Explorer()).settings == {"ignore": ["a", "c"], "log": ["b", "d"]}


@pytest.mark.parametrize(
    ("one", "other"),
    [({"k": 3}, {"method": "hdbscan"}), ({"scale": "robust"}, {"metric": "gower"})],
)
def test_of_two_choices_that_clash_the_later_wins(one, other):
    for first, then in (one, other), (other, one):
        assert changed(State(Table("any"), first), {"settings": then}, Explorer()).settings == then


def test_with_no_result_yet_changes_add_up_until_there_is_one(rng):
    table = pd.DataFrame({"same": 1, "kind": ["a", "b"] * 20, "x": rng.normal(size=40)})
    explorer = Explorer()
    file = explorer.files.add(File("t.csv", table.to_csv(index=False).encode()))
    state = State(Table(file), {"ignore": ["x"]}, analysed=False)
    answer = views.answer(explorer, state, [{"column": "kind", "role": "truth"}])
    assert "No column is left" in answer["problem"]
    assert "Choose the columns to use" in answer["html"]
    answer = views.answer(explorer, State.of(answer["state"]), [{"column": "x", "role": "columns"}])
    assert answer["problem"] == ""
    assert answer["state"]["settings"] == {"columns": ["x"], "truth": "kind"}


@pytest.mark.slow
def test_a_file_that_crashes_its_reader_is_refused(tmp_path):
    table = pd.DataFrame({"x": np.arange(9.0), "y": np.arange(9) ** 2})
    pyreadstat.write_sav(table, path := tmp_path / "t.sav", variable_value_labels={"y": {1: "one"}})
    content = path.read_bytes()
    assert File("t.sav", content).load({}).table["y"].tolist() == table["y"].tolist()
    # The record that gives the labels to 1 variable, the 2nd, now names the 252nd.
    damaged = content.replace(struct.pack("<3i", 4, 1, 2), struct.pack("<3i", 4, 1, 252))
    with pytest.raises(InputError, match="is damaged"):
        File("t.sav", damaged).load({})
