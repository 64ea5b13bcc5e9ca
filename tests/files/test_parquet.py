"""Folders of Parquet files, and types that pandas lacks."""

import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import clustervet as cv
from clustervet.files.read import load
from clustervet.files.write import write_table

ADDED = pd.DataFrame({"cluster": [0, 1]})


def test_a_partitioned_folder_has_its_keys_as_columns(tmp_path):
    table = pd.DataFrame({"x": np.arange(6.0), "year": [2, 2, 9, 9, 10, 10]})
    table["site"] = ["a b", "c/d"] * 3
    table.to_parquet(tmp_path / "t", partition_cols=["year", "site"], index=False)
    (tmp_path / "t" / "_SUCCESS").touch()
    (tmp_path / "t" / "README.txt").write_text("x")
    pd.testing.assert_frame_equal(cv.read_table(tmp_path / "t"), table, check_dtype=False)


def test_parts_come_in_order_whatever_index_each_has(tmp_path):
    table = pd.DataFrame({"x": np.arange(36.0)})
    for part in range(12):
        rows = table[3 * part : 3 * part + 3]
        rows.to_parquet(tmp_path / f"part.{part}.parquet", index=True if part == 5 else None)
    pd.testing.assert_frame_equal(cv.read_table(tmp_path), table)


def test_decimals_reach_a_sheet_as_numbers_if_it_keeps_every_digit(tmp_path):
    prices = [Decimal("1.50"), Decimal("12345678901234567.89")]
    pq.write_table(pa.table({"price": prices}), tmp_path / "in.parquet")
    write_table(tmp_path / "out.xlsx", load(tmp_path / "in.parquet"), ADDED)
    cells = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]]
    assert cells == ["price", 1.5, "12345678901234567.89"]


@pytest.mark.parametrize("ending", ["parquet", "csv", "xlsx"])
def test_far_dates_and_fine_times_come_back(ending, tmp_path):
    until = [datetime.datetime(9999, 12, 31), datetime.datetime(2024, 1, 31, 12)]
    rows = pa.table({"until": until, "at": pa.array([3_600_000_000_001, 5], pa.time64("ns"))})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(rows, tmp_path / "in.parquet", **options)
    write_table(out := tmp_path / f"out.{ending}", load(tmp_path / "in.parquet"), ADDED)
    if ending == "parquet":
        assert pq.read_table(out).select([0, 1]).equals(rows)
    else:
        first = cv.read_table(out).iloc[0]
        assert (str(first["until"])[:10], str(first["at"])[:8]) == ("9999-12-31", "01:00:00")


@pytest.mark.parametrize(
    "held",
    [
        lambda a: a,
        lambda a: pa.chunked_array([a]),
        lambda a: pd.Series(a, dtype=pd.ArrowDtype(a.type)),
    ],
)
def test_string_views_are_labels(held):
    labels = pa.array(["a", "a", "b", "b"], pa.string_view())
    X = [[0.0], [1], [5], [7]]
    assert cv.silhouette(X, held(labels)).mean == cv.silhouette(X, [0, 0, 1, 1]).mean
    assert cv.agreement(held(labels), truth=[0, 0, 1, 1]).adjusted_rand == 1


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"types_mapper": pd.ArrowDtype}])
def test_a_table_with_string_views_and_fine_times(options):
    x = np.random.default_rng(0).normal(size=40) + np.repeat([0, 9], 20)
    kind = pa.array(["a"] * 20 + ["b"] * 20, pa.string_view())
    rows = pa.table({"x": x, "kind": kind, "at": pa.array(range(40), pa.time64("ns"))})
    table = rows.to_pandas(**options) if options else rows
    result = cv.analyze(table, labels="kind", truth="kind")
    assert result.data.used == ["x"]
    assert result.agreement.adjusted_rand == 1
