"""Files past a limit are refused by a process that could not have held them."""

import gzip
import re
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from zips import rewrite

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")

CAPPED = """
import os, resource, sys
import pyarrow.parquet
from clustervet import InputError, read_table
held = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (held + 300 * 2**20,) * 2)
for name in sorted(os.listdir()):
    try:
        print(name, read_table(name).shape, flush=True)
    except InputError as error:
        print(name, error, flush=True)
"""


def far_cell(path, address):
    book = openpyxl.Workbook()
    for row in range(20):
        book.active.append([row, row / 2])
    book.active[address] = 1
    book.save(path)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    sheet = "xl/worksheets/sheet1.xml"
    (folder / "wide.csv").write_text(("1," * 100_000 + "1\n") * 3)
    (folder / "genes.csv").write_text(("1.5," * 19_999 + "1\n") * 5)
    (folder / "line.csv").write_text("x" * 17_000_000)
    (folder / "bomb.gz").write_bytes(gzip.compress(b"0,0\n" * 2**22) * 200)
    far_cell(folder / "corner.xlsx", "XFD1048576")
    far_cell(folder / "deep.xlsx", "Z1000000")
    far_cell(folder / "near.xlsx", "C5000")
    far_cell(folder / "understated.xlsx", "XFD1048576")
    rewrite(folder / "understated.xlsx", sheet, lambda xml: xml.replace(b"A1:XFD1048576", b"A1"))
    far_cell(folder / "unaddressed.xlsx", "A1048576")
    rewrite(
        folder / "unaddressed.xlsx",
        sheet,
        lambda xml: re.sub(rb'<c r="\w+"', b"<c", xml.replace(b'<c r="B1"', b"<c/>" * 900 + b"<c")),
    )
    far_cell(folder / "bomb.xlsx", "A1")
    with (
        zipfile.ZipFile(folder / "bomb.xlsx", "a", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/filler.xml", "w") as filler,
    ):
        for _ in range(280):
            filler.write(b" " * 2**20)
    pd.DataFrame({"x": [1.5, 2]}).to_excel(folder / "repeats.ods", engine="odf")
    repeated = b'<table:table-row table:number-rows-repeated="9000000">'
    rewrite(
        folder / "repeats.ods",
        "content.xml",
        lambda xml: xml.replace(b"<table:table-row>", repeated),
    )
    book = xlwt.Workbook()
    book.add_sheet("data").write(0, 0, 1)
    book.get_sheet(0).write(65_535, 70, 1)
    book.save(folder / "corner.xls")
    with (folder / "claims.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 100)}
        np.lib.format.write_array_header_1_0(file, header)
    command = [sys.executable, "-c", CAPPED]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=100)
    assert run.returncode == 0, run.stdout + run.stderr
    return dict(line.split(" ", 1) for line in run.stdout.splitlines())


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("wide.csv", "100,001 columns; the limit is 100,000"),
        ("line.csv", "longer than the limit"),
        ("bomb.gz", "unpacks to more than"),
        ("bomb.xlsx", "unpacks to more than"),
        ("corner.xlsx", "1,048,576 rows by 16,384 columns"),
        ("understated.xlsx", "1,048,576 rows by 16,384 columns"),
        ("deep.xlsx", "1,000,000 rows by 26 columns"),
        ("unaddressed.xlsx", "past the limit"),
        ("repeats.ods", "past the limit"),
        ("corner.xls", "past the limit"),
        ("claims.npy", "cannot be read"),
        ("near.xlsx", "(21, 3)"),
        ("genes.csv", "(5, 20000)"),
    ],
)
@pytest.mark.slow
def test_under_a_memory_cap(outcomes, name, outcome):
    assert outcome in outcomes[name]
