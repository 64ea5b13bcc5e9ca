"""Reading files, and the command as a whole process. A target of 1 / 1.5 means within 1.5 times."""

import compileall
import io
import json
import os
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np
from harness import Case, Timed, blobs, close, in_process

import clustervet as cv

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = sys.executable, "-m", "clustervet"
HEART = "analyze", "examples/heart.csv", "--truth", "disease"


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


def starting(*arguments, within, cold=False):
    """The command beside the imports alone of a scikit-learn script."""

    def ours():
        with tempfile.TemporaryDirectory() as folder:
            words = [Path(folder, word) if word.endswith(".html") else word for word in arguments]
            words[1] = EXAMPLES.parent / words[1]
            environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
            return in_process(*COMMAND, *words, env=environment)

    def data():
        # An installed package has its bytecode, even where Python is told to write none.
        compileall.compile_dir(Path(cv.__file__).parent, quiet=2)
        if not cold:
            ours()
        return ()

    name = f"clustervet {' '.join(arguments)}, {'first run' if cold else 'warm'}"
    peers = {"import pandas, sklearn.cluster": importing}
    return Case(name, data, ours, peers, target=1 / within, agree=None)


def writing():
    def added(rows):
        import pandas as pd

        rng = np.random.default_rng(0)
        widths = {f"silhouette{end}": rng.random(rows) for end in ("", "_a", "_b")}
        return pd.DataFrame({"cluster": 0, **widths, "neighbor": 1})

    def ours(path):
        from clustervet.files.read import load
        from clustervet.files.write import write_table

        loaded = load(path)
        write_table(path.with_name("out.csv"), loaded, added(len(loaded.table)))

    def by_pandas(path):
        import pandas as pd

        table = pd.read_csv(path)
        table.join(added(len(table))).to_csv(path.with_name("out.csv"), index=False)

    name = "read, then write with five more columns, 1,000,000 × 20"
    return Case(name, lambda: saved(1_000_000, 20), ours, {"pandas": by_pandas}, agree=None)


# What a pandas and scikit-learn user would write. The commands report much more than these.
OPENING = """
import sys, numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn import metrics
X = pd.read_csv(sys.argv[1])
made = X.pop("made")
X = X.to_numpy()
def silhouette(labels):
    sample = 20_000 if len(X) > 100_000 else None
    return metrics.silhouette_score(X, labels, sample_size=sample, random_state=0)
def fit(X, k, starts=10):
    return KMeans(k, n_init=starts, random_state=0).fit(X)
"""
SCRIPTS = {
    "score": "print(silhouette(made))",
    "analyze -k 3": """
labels = fit(X, 3).labels_
metrics.adjusted_rand_score(made, labels)
print(silhouette(labels))
""",
    "analyze": """
found = [fit(X, k).labels_ for k in range(2, 11)]
widths = list(map(silhouette, found))
metrics.adjusted_rand_score(made, found[np.argmax(widths)])
print(max(widths))
""",
    "gap": """
rng, k_max, sets, starts = np.random.default_rng(0), *map(int, sys.argv[2:])
def curve(X):
    return np.log([fit(X, k, starts).inertia_ for k in range(1, k_max + 1)])
centred = X - X.mean(axis=0)
turned = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
boxes = np.array([curve(rng.uniform(turned.min(0), turned.max(0), X.shape)) for _ in range(sets)])
gap, se = boxes.mean(axis=0) - curve(X), boxes.std(axis=0) * np.sqrt(1 + 1 / sets)
k = 1 + np.argmax(gap >= gap.max() - se[gap.argmax()])
print(silhouette(fit(X, k).labels_))
""",
}


def whole_process(job, rows, gap_effort=()):
    """Both sides answer with the mean silhouette of the clustering that they end with."""
    name, *options = job.split()
    options += ["--labels" if name == "score" else "--truth", "made"]
    if gap_effort:
        k_max, sets, starts = gap_effort
        options += f"--reference pca --k-max {k_max} --refs {sets} --starts {starts}".split()

    def ours(path):
        run = in_process(*COMMAND, name, path, *options, "--scale", "none", "--json")
        return Timed(run.seconds, json.loads(run.answer)["silhouette"]["mean"], run.megabytes)

    def by_script(path):
        run = in_process(sys.executable, "-c", OPENING + SCRIPTS[job], path, *gap_effort)
        return Timed(run.seconds, float(run.answer), run.megabytes)

    sampled = rows > 100_000
    peer = "scikit-learn script" + " (silhouette of 20,000 rows)" * sampled
    return Case(
        f"clustervet {name} {' '.join(options)}, {rows:,} × 16",
        lambda: saved(rows, 17),
        ours,
        {peer: by_script},
        target=5 if (job, rows) == ("analyze", 10_000) else 1,
        agree=close(0.01 if sampled else 1e-6),
    )


def assigning(rows):
    """In one process, so that the ratio is that of the work."""

    def data():
        import pandas as pd

        table = pd.DataFrame(blobs(rows, 16, 5)[0]).add_prefix("x")
        paths = [Path(scratch().name, name) for name in ("model.cvm", "in.parquet", "out.parquet")]
        cv.analyze(table[:5000], k=5).model.save(paths[0])
        table.to_parquet(paths[1])
        return paths

    def ours(model, source, target):
        from clustervet.cli import main

        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            assert main(["assign", str(model), str(source), "-o", str(target)]) == 0

    def copy(_, source, target):
        import pandas as pd

        pd.read_parquet(source).to_parquet(target)

    name = f"assign, {rows:,} × 16, Parquet to Parquet"
    return Case(name, data, ours, {"pandas, only copying": copy}, target=1 / 2, agree=None)


CASES = [
    reading("clean CSV"),
    reading("semicolons and decimal commas", sep=";", decimal=","),
    writing(),
    assigning(1_000_000),
    starting("gap", "examples/blobs.xlsx", within=1.5),
    starting("gap", "examples/blobs.xlsx", within=15, cold=True),
    starting(*HEART, within=0.7),
    starting(*HEART, "--report", "heart.html", within=1.5),
    starting(*HEART, "--report", "heart.html", within=5, cold=True),
    *(
        whole_process(job, rows)
        for job in ("score", "analyze -k 3", "analyze")
        for rows in (100, 10_000, 1_000_000)
    ),
    whole_process("gap", 100, (10, 25, 10)),
    whole_process("gap", 10_000, (10, 25, 10)),
    # At the default effort the script would need hours.
    whole_process("gap", 1_000_000, (5, 3, 1)),
]
