"""Summaries of blocks add up to those of the whole, wherever the blocks are cut."""

import dataclasses
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from clustervet.compute.blocks import Blocks
from clustervet.features.moments import Moments
from clustervet.features.quantiles import quantiles
from clustervet.features.recipe import ALL, Column
from clustervet.features.survey import survey


def in_blocks(table, rng):
    """Uneven blocks, the first of them empty."""
    edges = [0, 0, *np.sort(rng.integers(0, len(table), 6)), len(table)]
    parts = Blocks([table.iloc[start:stop] for start, stop in pairwise(edges)], False)
    return parts, parts.map(lambda _: ALL)


@pytest.mark.parametrize("seed", range(5))
def test_moments(seed):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.lognormal(size=500)) + 1e6 * seed
    parts, _ = in_blocks(pd.Series(values), rng)
    merged = Moments.merged([Moments.of(part.to_numpy()) for part in parts.parts])
    shape = stats.skew(values), stats.kurtosis(values, fisher=False)
    expected = (500, values.min(), values.max(), values.mean(), values.std(), *shape)
    assert dataclasses.astuple(merged) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("rows", [2, 7, 600, 400_001])
def test_quantiles_are_exact(rows):
    rng = np.random.default_rng(rows)
    table = pd.DataFrame(
        {
            "smooth": rng.standard_cauchy(rows),
            "sorted": np.sort(rng.normal(size=rows)),
            "ties": rng.integers(0, 3, rows),
            "spike": rng.normal(size=rows) * (rng.random(rows) < 0.5),
        }
    )
    table.loc[2::5, "smooth"] = np.nan
    columns = [Column(name, "measurement") for name in table]
    shares = [0.25, 0.5, 0.75]
    found = quantiles(*in_blocks(table, rng), columns, table.count().tolist(), shares)
    np.testing.assert_allclose(found, table.quantile(shares).T, rtol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_surveys(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "counter": range(1500),
            "sorted codes": np.sort(rng.integers(0, 31, 1500)),
            "names": [f"n{i}" for i in range(1500)],
            "words": rng.choice(["a", "A ", "b", None], 1500),
            "strays": np.where(
                rng.random(1500) < 0.004, "oops", rng.integers(0, 99, 1500).astype(str)
            ),
        }
    )
    parts, keep = in_blocks(table, rng)
    merged, _, _ = survey(parts, list(table), (), keep)
    whole, _, _ = survey(Blocks([table], False), list(table), (), Blocks([ALL], False))
    for name, found in merged.items():
        assert dataclasses.replace(found, moments=whole[name].moments) == whole[name]
