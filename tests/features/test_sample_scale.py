import numpy as np
import pandas as pd

from clustervet.features.prepare import prepare


def test_sample_scaling_divides_as_pandas_and_r_do():
    table = pd.DataFrame(np.random.default_rng(0).lognormal(size=(12, 2)), columns=["kg", "cm"])
    expected = (table - table.mean()) / table.std(ddof=1)
    np.testing.assert_allclose(prepare(table, scale="sample").X, expected)
