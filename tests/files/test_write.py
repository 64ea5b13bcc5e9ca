import csv
import datetime
import io
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clustervet import InputError, read_table
from clustervet.files import delimited, text_body
from clustervet.files.read import ReadOptions, load
from clustervet.files.write import write_table

SAVED = [
    ["", "zip", "id", "x", "dose", "note", "note"],
    ["a", "01234", "12345678901234567890", "1.50", "1", " padded ", "=1+1"],
    ["b", "00501", "12345678901234567891", "0.30000000000000004", "oops", "NA", "<r>x</r>"],
    ["c", "75001", "", "?", "3", "two\nlines", "http://example.org"],
    ["d", "75002", "7", "-2e3", "4", "-x", "@home"],
]
ADDED = pd.DataFrame({"cluster": pd.array([0, 1, None, 0]), "silhouette": [0.1, -0.2, np.nan, 1]})


@pytest.fixture(params=[0, 10**9], ids=["large", "small"])
def loaded(request, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_FILE", request.param)
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Title"], *SAVED[:2], [], *SAVED[2:]])
    return load(tmp_path / "in.csv")


def csv_rows(path, **options):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, **options))


def test_csv_keeps_every_cell_and_guards_formulas(loaded, tmp_path):
    [note] = write_table(tmp_path / "out.csv", loaded, ADDED)
    guarded = [[f"'{c}" if c in ("=1+1", "-x", "@home") else c for c in row] for row in SAVED]
    added = [["cluster", "silhouette"], ["0", "0.1"], ["1", "-0.2"], ["", ""], ["0", "1"]]
    assert csv_rows(tmp_path / "out.csv") == [a + b for a, b in zip(guarded, added, strict=True)]
    assert "before 3 cells" in note


@pytest.mark.parametrize("text", ["=A1", " +A1", "-1+1", "-2-3", "@x", "\tx", "\rx", "＝1"])
def test_formulas_are_guarded_in_names_cells_and_labels(text, tmp_path):
    loaded = load(
        io.StringIO(f'"{text}",x\n"{text}",1\nb,-2\n'), ReadOptions(header=True, separator=",")
    )
    write_table(tmp_path / "out.csv", loaded, pd.DataFrame({"cluster": [text, "-"]}))
    safe = f"'{text}"
    assert csv_rows(tmp_path / "out.csv") == [
        [safe, "x", "cluster"],
        [safe, "1", safe],
        ["b", "-2", "-"],
    ]


def test_xlsx_keeps_text_as_text_and_every_digit(loaded, tmp_path):
    write_table(tmp_path / "out.xlsx", loaded, ADDED)
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [list(row) for row in book["rows"].values] == [
        [None, *SAVED[0][1:], "cluster", "silhouette"],
        [*SAVED[1][:3], 1.5, 1, " padded ", "=1+1", 0, 0.1],
        [*SAVED[2][:3], 0.30000000000000004, "oops", "NA", "<r>x</r>", 1, -0.2],
        ["c", "75001", None, "?", 3, *SAVED[3][5:], None, None],
        [*SAVED[4][:3], -2000, 4, "-x", "@home", 0, 1],
    ]
    assert not [c for sheet in book for row in sheet for c in row if c.data_type == "f"]


def test_parquet_keeps_text_as_text(loaded, tmp_path):
    write_table(tmp_path / "out.parquet", loaded, ADDED)
    table = pq.read_table(tmp_path / "out.parquet").to_pydict()
    for name, column in {"V1": 0, "zip": 1, "id": 2, "dose": 4, "note": 5, "note_2": 6}.items():
        assert table[name] == [row[column] or None for row in SAVED[1:]]
    assert table["x"] == [1.5, 0.30000000000000004, None, -2000]
    assert table["cluster"] == [0, 1, None, 0]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_leading_zeros_far_down_a_large_file(name, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_FILE", 0)
    monkeypatch.setattr(text_body, "_CHUNK_CELLS", 1400)
    codes = [*map(str, range(70_000, 72_500)), "01234"]
    loaded = load(io.StringIO("zip,x\n" + "".join(f"{code},1.5\n\n" for code in codes)))
    write_table(tmp_path / name, loaded, pd.DataFrame({"cluster": range(2501)}))
    reader = {"csv": pd.read_csv, "xlsx": partial(pd.read_excel, engine="openpyxl")}.get(name[4:])
    table = reader(tmp_path / name, dtype=str) if reader else pd.read_parquet(tmp_path / name)
    assert table["zip"].tolist() == codes
    assert table["cluster"].astype(int).tolist() == list(range(2501))


def test_semicolons_and_decimal_commas_are_answered_in_kind(tmp_path):
    loaded = load(io.BytesIO("ville;x\nSète;-1,50\nNîmes;2\n".encode("cp1252")))
    assert not write_table(tmp_path / "out.csv", loaded, ADDED.head(2))
    expected = "ville;x;cluster;silhouette\r\nSète;-1,50;0;0,1\r\nNîmes;2;1;-0,2\r\n"
    assert (tmp_path / "out.csv").read_bytes() == expected.encode("utf-8-sig")


def test_a_workbook_keeps_its_types(tmp_path):
    day = datetime.datetime(2024, 1, 31, 8, 30)
    rows = [("day", "ok", "x", 2020), (day, True, "12", 1.5), (day, False, 13, 2.5)]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    write_table(
        tmp_path / "out.xlsx", load(tmp_path / "in.xlsx", ReadOptions(header=True)), ADDED.head(2)
    )
    assert [row[:4] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.values] == rows


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_long_integers_with_gaps_survive_from_parquet(name, tmp_path):
    ids = [2**62 + 1, None, 2**62 + 3, 5]
    pq.write_table(pa.table({"id": ids, "x": [1.5, 2, 3, 4]}), tmp_path / "in.parquet")
    write_table(tmp_path / name, load(tmp_path / "in.parquet"), ADDED)
    if name == "out.parquet":
        assert pq.read_table(tmp_path / name)["id"].to_pylist() == ids
    else:
        assert read_table(tmp_path / name)["id"].dropna().tolist() == [str(i) for i in ids if i]


def test_an_input_column_is_never_replaced(tmp_path):
    loaded = load(io.StringIO("x,Cluster\n1,a\n2,b\n3,a\n4,b\n"))
    [note] = write_table(tmp_path / "out.csv", loaded, ADDED)
    assert csv_rows(tmp_path / "out.csv")[:2] == [
        ["x", "Cluster", "cluster_2", "silhouette_2"],
        ["1", "a", "0", "0.1"],
    ]
    assert "cluster_2" in note


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "out.xlsx").write_text("earlier")
    loaded = load(io.StringIO(f"text,x\na,1\nb,2\n{'c' * 40_000},3\nd,4\n"))
    with pytest.raises(InputError, match="Row 4 has a text longer"):
        write_table(tmp_path / "out.xlsx", loaded, ADDED)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
