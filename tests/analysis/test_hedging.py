"""The top of a report claims no more than the rest of it shows."""

from pathlib import Path

import numpy as np
import pandas as pd

import clustervet as cv

HEART = Path(__file__).parents[2] / "examples" / "heart.csv"


def test_few_rows_give_a_hedged_headline():
    X = np.repeat([[0, 0], [30, 0]], 20, axis=0) + np.random.default_rng(0).normal(size=(40, 2))
    assert cv.analyze(X).verdict.headline == "There are probably 2 distinct groups."
    assert cv.analyze(X, k=2).verdict.headline.endswith("seems to have 2 distinct groups.")


def test_unweighted_shares_say_so_beside_weighted_profiles():
    table = pd.read_csv(HEART).assign(w=np.arange(303) % 5 + 1)
    options = {"k": 2, "method": "kmeans", "columns": ["age", "max HR"], "truth": "disease"}
    assert (
        "before weighting, the share" in cv.analyze(table, weights="w", **options).verdict.agreement
    )
    assert "weighting" not in cv.analyze(table, **options).verdict.agreement
