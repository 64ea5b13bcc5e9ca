"""Public annotations resolve, say something, and admit what users write."""

import inspect
import subprocess
import sys
from functools import cached_property
from typing import Any, get_args, get_origin, get_type_hints

import pytest

import clustervet as cv
from clustervet import metrics, plots

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (cv, metrics, plots)
    for name in module.__all__
    if callable(getattr(module, name))
}

PROGRAM = """
import json
import numpy as np
from scipy.sparse import csr_array
import clustervet as cv
from clustervet import metrics, plots

X, labels = np.zeros((4, 2)), ["a", "a", "b", "b"]
fit = cv.kmeans([[0, 1.5], [2, 3]], 2, rng=np.random.default_rng(0))
result = cv.silhouette(csr_array(X), fit.predict(X), metric=lambda x, y: 1.0)
print(result.values.tolist(), result.a[result.values < 0].mean(), json.dumps(result.to_dict()))
cv.agreement([("a", 1), ("b", 2)], truth=[None, "x"]).p_value + 1
cv.compare(X, {"a": labels, "b": fit.labels}, truth=labels).plot().set_title("")
cv.stability(X, 2, clusterer="ward").jaccard.min()
metrics.contingency_matrix(labels, range(4)).sum()
metrics.mutual_info_score(None, None, contingency=[[1, 2], [3, 4]])
plots.clusters(X, labels, columns=["x", "y"], centers=fit.centers)
plots.ranking(labels, [1, 2, 3, 4], measure="")
"""


def holds_any(hint):
    if isinstance(hint, list):
        return any(map(holds_any, hint))
    origin = get_origin(hint) or hint
    # NumPy spells an array of any shape or type with Any.
    from_numpy = getattr(origin, "__module__", "").startswith("numpy")
    return hint is Any or (not from_numpy and any(map(holds_any, get_args(hint))))


def annotated(public):
    yield public
    for owner in public.__mro__ if inspect.isclass(public) else ():
        for name, member in vars(owner).items():
            if owner.__module__.startswith("clustervet") and not name.startswith("_"):
                member = member.func if isinstance(member, cached_property) else member
                member = member.fget if isinstance(member, property) else member
                if inspect.isfunction(member):
                    yield member


@pytest.mark.parametrize("name", PUBLIC)
def test_annotations_resolve_and_hold_no_any(name):
    for member in annotated(PUBLIC[name]):
        hints = get_type_hints(member)
        assert not [n for n, hint in hints.items() if n[0] != "_" and holds_any(hint)], member


@pytest.mark.slow
def test_ordinary_calls_pass_a_type_checker(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", str(tmp_path / "program.py")]
    checked = subprocess.run(command, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr
