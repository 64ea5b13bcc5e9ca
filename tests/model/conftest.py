import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def customers():
    """Makes a table of three kinds of customer, from a seed."""

    def customers(rows, seed):
        rng = np.random.default_rng(seed)
        kind = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
        table = pd.DataFrame(
            {
                "email": [f"person{seed}.{row}@example.org" for row in range(rows)],
                "age": rng.normal(np.array([28, 45, 64])[kind], 3),
                "miles": rng.lognormal(np.array([6, 10, 8])[kind], 0.3),
                "visits": rng.normal(np.array([30, 12, 50])[kind], 3),
                "rating": rng.normal(5, 1, rows),
                "shop": rng.choice(["web", "town", "phone"], rows, p=[0.6, 0.3, 0.1]),
            }
        )
        table.loc[rng.random(rows) < 0.03, "rating"] = np.nan
        return table

    return customers
