import numpy as np
import pandas as pd
import pytest

from clustervet.explain.profiles import profiles
from clustervet.features.embedding.embed import embed
from clustervet.features.prepare import prepare


@pytest.fixture
def profiled():
    """The profiles of these clusters, without the rest of an analysis. Label −1 is noise."""

    def build(table, labels, truth=None, **options):
        reserved = {} if truth is None else {truth: "the known classes"}
        source, columns = embed(table, options.pop("columns", None))
        data = prepare(source, columns=columns, reserved=reserved, **options)
        labels = np.asarray(labels)[data.input_rows]
        classes = None if truth is None else (truth, table[truth].to_numpy()[data.input_rows])
        return profiles(data, labels, *np.unique(labels[labels >= 0], return_counts=True), classes)

    return build


@pytest.fixture
def group():
    return np.repeat([0, 1, 2], [150, 90, 60])


@pytest.fixture
def customers(group):
    rng, rows = np.random.default_rng(0), len(group)
    table = pd.DataFrame(
        {
            "balance": rng.normal(np.array([20_000, 60_000, 62_000])[group], 6000).round(),
            "flights": rng.normal(np.array([3, 3, 14])[group], 1.5).round(1),
            "noise": rng.normal(size=rows),
            "age": rng.normal(40 + 3 * group, 9),
            "region": rng.choice(["north", "south", "west"], rows),
            "left": np.where(rng.random(rows) < 0.1 + 0.2 * group, "yes", "no"),
            "weight": rng.integers(1, 5, rows),
        }
    )
    table.loc[::17, "flights"] = np.nan
    table.loc[::23, ["age", "region"]] = np.nan
    return table
