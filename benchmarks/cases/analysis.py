"""The whole job with no options, and its report. No peer does either, so the cases have none.

A million rows of 16 columns take 122 MB. Their analysis must take under a minute and under five
times that memory, and the Heart report under 3 s.
"""

import sys
import tempfile
from pathlib import Path

from harness import Case, Timed, blobs, in_process

import clustervet as cv

HEART = Path(__file__).parents[2] / "examples" / "heart.csv"
# In a new process, so that importing matplotlib counts and nothing is drawn from a cache.
REPORT = """
import sys, time, clustervet as cv
result = cv.analyze(cv.read_table(sys.argv[1]), truth="disease", k=2)
start = time.perf_counter()
result.to_html(sys.argv[2])
print(time.perf_counter() - start)
"""


def analyze(X, groups):
    result = cv.analyze(X)
    if result.choice.k != groups:
        raise RuntimeError(f"Found {result.choice.k} groups where there are {groups}.")
    return str(result.verdict)


def report():
    with tempfile.TemporaryDirectory() as folder:
        run = in_process(sys.executable, "-c", REPORT, HEART, Path(folder, "heart.html"))
    return Timed(float(run.answer), None, run.megabytes)


CASES = [
    *(
        Case(
            f"analyze, {rows:,} × 16, {name}",
            lambda rows=rows, groups=groups: (blobs(rows, 16, groups)[0], groups),
            analyze,
            {},
        )
        for groups, name in ((5, "5 groups"), (1, "no groups"))
        for rows in (100, 10_000, 100_000, 1_000_000)
    ),
    Case("the Heart report, drawn and written", tuple, report, {}),
]
