import os

import pandas as pd
import pytest

import clustervet as cv
from clustervet.files import parquet_stream

ADDED = ["cluster_2", "confidence_2", "unusual_2"]


@pytest.fixture
def saved(command, three_groups):
    """The table, with its model saved as m.cvm."""
    notes = command("analyze", "groups.csv", "--columns", "x", "y", "--save", "m.cvm").notes
    assert "120 rows that it was made from, the model puts 100% in" in notes[-1]
    return three_groups.assign(expected=three_groups["cluster"].str[-1].astype(int))


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_rows_come_back_with_their_clusters(command, saved, ending):
    table = saved.iloc[::-1, ::-1].reset_index(drop=True)
    kind, how = ("excel", {"engine": "openpyxl"}) if ending == "xlsx" else (ending, {})
    getattr(table, f"to_{kind}")(f"new.{ending}", index=False)
    run = command("assign", "m.cvm", f"new.{ending}", "-o", f"out.{ending}")
    rows = getattr(pd, f"read_{kind}")(f"out.{ending}", **how)
    assert run.out.startswith("The new rows show no drift")
    pd.testing.assert_frame_equal(rows.drop(columns=ADDED), table)
    assert rows["cluster_2"].tolist() == table["expected"].tolist()
    assert rows["confidence_2"].min() > 0.99
    used = command("analyze", f"out.{ending}", "--ignore", "expected", "poor", "--json")
    assert used.json["data"]["used"] == ["y", "x"]


def test_a_changed_unit_is_the_first_thing_said(command, saved):
    saved.assign(x=saved.x * 1000).to_csv("new.csv", index=False, sep=";", decimal=",")
    text = command("assign", "m.cvm", "new.csv").out
    assert text.startswith("The new rows have drifted")
    assert "'x' has shifted" in text
    drift = command("assign", "m.cvm", "new.csv", "--json").json["drift"]
    assert (drift["drifted"], drift["shifted"]) == (True, ["x"])


def test_parquet_is_streamed_with_the_same_result(command, saved, monkeypatch):
    monkeypatch.setattr(parquet_stream, "_CELLS_AT_ONCE", 0)
    monkeypatch.setattr("clustervet.cli.assign.load_files", None)
    table = pd.concat([saved] * 30, ignore_index=True).assign(y=lambda t: t.y + 3)
    table.loc[:1100, ["x", "y"]] = None
    table.index = table.index.map("row {}".format)
    for name, part in {"a": table[:2500], "b": table[:0], "c": table[2500:]}.items():
        part.to_parquet(f"{name}.parquet")
    data = command("assign", "m.cvm", "?.parquet", "-o", "out.parquet", "--json").json
    whole = cv.load_model("m.cvm").assign(table)
    assert data == whole.to_dict()
    pd.testing.assert_frame_equal(
        pd.read_parquet("out.parquet"), whole.to_frame(with_table=True), check_dtype=False
    )


def test_on_a_cluster(command, saved, cluster):
    saved[:50].to_parquet("a.parquet", index=False)
    saved[50:].to_parquet("b.parquet", index=False)
    job = "assign", "m.cvm", "a.parquet", "b.parquet", "--json"
    there = command(*job, "--scheduler", cluster.scheduler_address, "-o", "out.parquet")
    assert there.json == command(*job).json
    assert pd.read_parquet("out.parquet")["cluster_2"].tolist() == saved["expected"].tolist()


def test_given_labels_and_medoids_are_told_of(command, three_groups):
    notes = command("score", "groups.csv", "--labels", "poor", "--save", "m.cvm").notes
    command("assign", "m.cvm", "groups.csv", "-o", "out.csv")
    share = pd.read_csv("out.csv").eval("poor == cluster_2").mean()
    assert share < 1
    assert f"puts {int(share * 1000) / 10:g}% in" in notes[-1]
    notes = command("analyze", "groups.csv", "--method", "pam", "--save", "m.cvm").notes
    assert "medoids" in notes[-1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("assign groups.csv m.cvm", "not a clustervet model"),
        ("assign m.cvm", "Name the file"),
        ("assign absent.cvm groups.csv", "Cannot open the model"),
        ("assign m.cvm narrow.parquet -o out.parquet", "Unknown column 'y'"),
        ("assign m.cvm groups.csv -o groups.csv", "would replace the input"),
        ("analyze groups.csv --save groups.csv", "would replace the input"),
        ("analyze groups.csv --save a.csv -o ./a.csv", "a file each"),
    ],
)
def test_bad_input_gets_one_message(command, saved, line, message):
    saved[["x"]].to_parquet("narrow.parquet")
    run = command(*line.split(), status=2)
    assert [message in note for note in run.notes] == [True]
    assert sorted(os.listdir()) == ["groups.csv", "m.cvm", "narrow.parquet"]
