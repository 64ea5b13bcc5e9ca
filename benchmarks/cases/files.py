"""Reading files, and the command as a whole process. A target of 1 / 1.5 means within 1.5 times."""

import json
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from harness import Case, Timed, blobs, close, in_process

import clustervet as cv

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = sys.executable, "-m", "clustervet"


@cache
def scratch():
    return tempfile.TemporaryDirectory()


def saved(rows, columns, **style):
    """A CSV file of three groups and their labels, made of one block of rows, repeated."""
    import pandas as pd

    X, labels = blobs(min(rows, 100_000), columns - 1, 3)
    table = pd.DataFrame(X.round(6)).add_prefix("x").assign(made=labels)
    header, body = table.to_csv(index=False, **style).split("\n", 1)
    path = Path(scratch().name, "table.csv")
    path.write_text(f"{header}\n{body * (rows // len(table))}")
    return (path,)


def summary(table):
    return np.concatenate([table.shape, table.iloc[0], table.iloc[-1]])


def read_csv(path, **style):
    import pandas as pd

    return summary(pd.read_csv(path, **style))


def reading(name, **style):
    return Case(
        f"read_table, 1,000,000 × 20, {name}",
        lambda: saved(1_000_000, 20, **style),
        lambda path: summary(cv.read_table(path)),
        {"pandas.read_csv": lambda path: read_csv(path, **style)},
        target=1 / 1.5,
    )


def importing(*_):
    return in_process(sys.executable, "-c", "import pandas, sklearn.cluster")


def first_run():
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        return in_process(*COMMAND, "gap", EXAMPLES / "blobs.xlsx", env=environment)


def score(path):
    run = in_process(*COMMAND, "score", path, "--labels", "made", "--json")
    return Timed(run.seconds, json.loads(run.answer)["silhouette"]["mean"], run.megabytes)


def score_by_script(path):
    script = (
        "import sys, pandas, sklearn.metrics as m; t = pandas.read_csv(sys.argv[1]);"
        "labels = t.pop('made'); print(m.silhouette_score(t, labels))"
    )
    run = in_process(sys.executable, "-c", script, path)
    return Timed(run.seconds, float(run.answer), run.megabytes)


CASES = [
    reading("clean CSV"),
    reading("semicolons and decimal commas", sep=";", decimal=","),
    Case(
        "clustervet gap examples/blobs.xlsx, warm",
        tuple,
        lambda: in_process(*COMMAND, "gap", EXAMPLES / "blobs.xlsx"),
        {"import pandas, sklearn.cluster": importing},
        target=1 / 1.5,
        agree=None,
    ),
    Case(
        "clustervet gap examples/blobs.xlsx, first run",
        tuple,
        first_run,
        {"import pandas, sklearn.cluster": importing},
        target=1 / 15,
        agree=None,
    ),
    *(
        Case(
            f"clustervet score, {rows:,} × 16",
            lambda rows=rows: saved(rows, 17),
            score,
            {"scikit-learn script, silhouette alone": score_by_script},
            agree=close(1e-6),
        )
        for rows in (100, 10_000)
    ),
]
