"""A random table, saved in a random way, must come back as it was."""

import contextlib
import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

from clustervet import InputError, read_table
from clustervet.files import delimited
from clustervet.files.grid import load_grid

WORDS = ["red", "None", "dark blue", "café", "a,b", 'say "hi"', "x;y", "#1", "O'Neil", "B2"]
NAMES = ["age", "Body mass (g)", "x1", "prix, €", "Größe", "type", "Q 3", "b", "rate %", "id"]
TITLES = [["Survey of 2024"], ["Exported:", "Monday"], [], ["# note; with, marks"]]


def random_table(rng):
    rows = rng.choice([12, 25, 60, 260])
    kinds = ["real", *rng.choices(["real", "whole", "rating", "text"], k=rng.randint(1, 7))]
    rng.shuffle(kinds)
    draw = {
        "real": lambda: rng.randint(-99999, 999999) * 10 + rng.randint(1, 9),
        "whole": lambda: rng.randint(-50, 50_000),
        "rating": lambda: rng.randint(1, 5),
        "text": lambda: rng.choice(WORDS),
    }
    table = {}
    for name, kind in zip(rng.sample(NAMES, len(kinds)), kinds, strict=True):
        gaps = rng.choice([0, 0, 0.1]) if table else 0
        values = [None if rng.random() < gaps else draw[kind]() for _ in range(rows)]
        table[name] = [v / 100 if v is not None and kind == "real" else v for v in values]
    return pd.DataFrame(table)


def as_grid(table, rng, spell, markers):
    """Returns the cells, and the table that they stand for."""
    marker = rng.choice(markers)
    cells = [
        [marker if pd.isna(v) else v if isinstance(v, str) else spell(v) for v in row]
        for row in table.to_numpy(dtype=object).tolist()
    ]
    header = list(table.columns)
    extra = rng.choice(["", "", "no header", "row names", "titles", "titles"])
    if extra == "no header":
        return cells, table.set_axis([f"V{c + 1}" for c in range(len(header))], axis=1)
    if extra == "row names":
        table = table.set_axis([f"r{row}" for row in range(len(table))])
        cells = [[name, *row] for name, row in zip(table.index, cells, strict=True)]
        header = ["", *header]
    for _ in range(rng.choice([0, 0, 2])):
        cells.insert(rng.randint(0, len(cells)), rng.choice([[], [""] * len(header)]))
    titles = [*rng.sample(TITLES, rng.randint(1, 3)), []] if extra == "titles" else []
    return [*titles, header, *cells], table


@pytest.mark.parametrize("small_file", [0, 10**9])
@pytest.mark.parametrize("batch", range(4))
@pytest.mark.slow
def test_text_files(batch, small_file, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_FILE", small_file)
    for seed in range(40 * batch, 40 * batch + 40):
        content, expected = random_file(random.Random(seed))
        (tmp_path / "table").write_bytes(content)
        table = read_table(tmp_path / "table")
        pd.testing.assert_frame_equal(table, expected, check_exact=True, obj=f"seed {seed}")


def random_file(rng):
    point, group = rng.choice([(".", ""), (".", ""), (",", ""), (".", ","), (",", "."), (",", " ")])

    def spell(value):
        text = f"{int(value):,}" if value == int(value) else f"{value:,}"
        return text.translate({ord("."): point, ord(","): group})

    grid, expected = as_grid(random_table(rng), rng, spell, ["", "NA", "?", "#N/A"])
    text = io.StringIO(newline="")
    csv.writer(
        text,
        delimiter=rng.choice(",;\t"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(grid)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), expected


@pytest.mark.slow
def test_sheets():
    for seed in range(200):
        rng = random.Random(seed)
        grid, expected = as_grid(random_table(rng), rng, float, ["", "NA", "#N/A"])
        margin = [""] * rng.randint(0, 2)
        table = load_grid([margin + row for row in grid]).table
        pd.testing.assert_frame_equal(table, expected, check_exact=True, obj=f"seed {seed}")


JUNK = ["", "", " ", "1", "2.5", "1,234", "a", "NA", "Total", "(cm)", "007", "-", "1e999", "5 %"]


@pytest.mark.slow
def test_any_grid_gives_a_sound_table_or_a_message():
    tables = 0
    for seed in range(1500):
        rng = random.Random(seed)
        cells = rng.sample([*JUNK, 1.0, 0.5, True, pd.Timestamp("2024-01-31").date()], 5)
        grid = [rng.choices(cells, k=rng.randint(0, 4)) for _ in range(rng.randint(0, 9))]
        with contextlib.suppress(InputError):
            loaded = load_grid(grid, header=rng.choice([None, None, True, False]))
            [saved] = loaded.cells(range(len(loaded.header)))
            assert loaded.table.columns.is_unique
            assert len(grid) >= len(loaded.table) == len(saved[0]) > 0
            assert not np.isinf(loaded.table.select_dtypes("number").to_numpy(float)).any()
            tables += 1
    assert tables > 700


@pytest.mark.parametrize("small_file", [0, 10**9])
@pytest.mark.slow
def test_any_text_gives_a_table_or_a_message(small_file, monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_FILE", small_file)
    pieces = [*JUNK, ",", ",", ";", "\t", " ", "\n", "\n", "\n", "\r", '"', "é"]
    tables = 0
    for seed in range(400):
        text = "".join(random.Random(seed).choices(pieces, k=5 + seed % 40))
        with contextlib.suppress(InputError):
            tables += len(read_table(io.StringIO(text))) > 0
    assert tables > 50
