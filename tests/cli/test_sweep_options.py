"""Several k and methods, names, heights and weights at the command."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.sparse import csr_array

import clustervet as cv

COLUMNS = "--columns", "x", "y"


@pytest.mark.parametrize(
    ("words", "tried"),
    [
        ("-k 3 groups.csv", None),
        ("--method ward groups.csv", None),
        ("-k3 --method=ward groups.csv", None),
        ("-k 2-4 groups.csv", {"auto": [2, 3, 4]}),
        ("groups.csv --k=2,3", {"auto": [2, 3]}),
        ("-k 3 5 --method pam ward groups.csv", {"pam": [3, 5], "ward": [3, 5]}),
        ("--method kmeans,ward -k3 groups.csv", {"kmeans": [3], "ward": [3]}),
    ],
)
def test_a_file_may_follow_one_value_or_several(command, three_groups, words, tried):
    data = command("analyze", *words.split(), *COLUMNS, "--json").json
    assert data["k"] == 3
    if tried is None:
        assert data["comparison"] is None
    else:
        table = pd.DataFrame(data["comparison"]["table"])
        assert table.groupby("method")["k"].agg(sorted).to_dict() == tried


@pytest.mark.parametrize(("file", "option"), [("4", ["-k", "3"]), ("pam", ["--method", "ward"])])
def test_a_file_named_like_a_value_is_a_file(command, three_groups, file, option):
    three_groups.to_csv(file, index=False)
    assert command("analyze", *option, file, *COLUMNS, "--json").json["comparison"] is None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-k 7-3", "as in 3-7"),
        ("-k 0", "from 1"),
        ("-k two", "whole number"),
        ("-k 2-999999999", "At most 200"),
        ("--method kmeans wrad", "wrad"),
        ("--names a b", "There are 3 clusters, but --names gives 2 names"),
        ("--height 3 -k 3", "-k or by --height"),
        ("--weights nothing", "nothing"),
    ],
)
def test_bad_values(command, three_groups, words, message):
    run = command("analyze", "groups.csv", *COLUMNS, *words.split(), status=2)
    assert message in " ".join(run.notes)


def test_the_table_and_its_reason_are_printed(command, three_groups):
    words = ["analyze", "groups.csv", "-k", "1-4", "--method", "kmeans", "ward"]
    text = " ".join(command(*words, *COLUMNS).out.split())
    assert "Recommended: kmeans, k = 3. It finds the 3 groups" in text
    assert "Left out (kmeans, k = 1) and (ward, k = 1)" in text


def test_names_stay_text_in_every_output(command, three_groups):
    names = ["=1+1", "[red]b", "c\x1b[2J"]
    job = "analyze", "groups.csv", *COLUMNS, "--names", *names
    run = command(*job, "--save", "model", "-o", "out.xlsx")
    assigned = command("assign", "model", "groups.csv", "-o", "out.parquet")
    for text in run.out, assigned.out:
        assert "[red]b" in text
        assert "\x1b" not in text
    assert set(pd.read_parquet("out.parquet")["cluster_2"]) == set(names)
    cells = [c for sheet in openpyxl.load_workbook("out.xlsx") for row in sheet for c in row]
    assert any(cell.value == "=1+1" for cell in cells)
    assert all(cell.data_type != "f" for cell in cells)


def test_to_excel_writes_what_the_command_does(command, three_groups):
    command("analyze", "groups.csv", *COLUMNS, "-o", "command.xlsx")
    result = cv.analyze(cv.read_table("groups.csv"), columns=["x", "y"])
    result.to_excel("python.xlsx")
    first, second = (
        pd.read_excel(f"{name}.xlsx", None, engine="openpyxl") for name in ("command", "python")
    )
    assert list(first) == list(second)
    pd.testing.assert_frame_equal(first["rows"], second["rows"])
    with pytest.raises(cv.InputError, match=r"with \.xlsx"):
        result.to_excel("python.csv")


def test_weights_are_no_feature(command, three_groups):
    three_groups[["x", "y"]].assign(w=1 + three_groups["poor"]).to_csv("w.csv", index=False)
    assert command("analyze", "w.csv", "--weights", "w", "--json").json["data"]["used"] == [
        "x",
        "y",
    ]


@pytest.mark.parametrize("weights", [[], ["--weights", "w"]])
def test_assign_says_what_a_weighted_model_compares_with(command, three_groups, weights):
    three_groups.assign(w=1 + three_groups["poor"]).to_csv("w.csv", index=False)
    command("analyze", "w.csv", *COLUMNS, *weights, "--save", "model")
    text = " ".join(command("assign", "model", "groups.csv").out.split())
    assert ("made from a weighted sample" in text) == bool(weights)


@pytest.mark.slow
def test_names_beside_noise_fit_a_parquet_column(command, three_groups):
    given = np.repeat([-1, 0, 1, 2], [3, 47, 40, 30])
    three_groups[["x", "y"]].assign(given=given).to_parquet("in.parquet", index=False)
    job = "score in.parquet --labels given --names c b a --save model -o first.parquet"
    command(*job.split())
    command("assign", "model", "in.parquet", "-o", "again.parquet")
    assert set(pd.read_parquet("first.parquet")["cluster"]) == {"-1", "a", "b", "c"}
    assert set(pd.read_parquet("again.parquet")["cluster"]) - {"-1"} == {"a", "b", "c"}


def test_a_sparse_matrix_has_a_workbook(tmp_path):
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(-3, 1.5, (2, 3000))).repeat(20, axis=0)
    result = cv.analyze(csr_array(rng.poisson(rates)), k=2, method="kmeans")
    result.to_excel(tmp_path / "sparse.xlsx")
    rows = pd.read_excel(tmp_path / "sparse.xlsx", "rows", engine="openpyxl")
    assert rows["row"].tolist() == list(range(1, 41))
    assert rows["cluster"].tolist() == result.labels.tolist()
