"""Write customers.csv and new_customers.csv: invented customers of a shop, of four kinds."""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
KINDS = pd.DataFrame(
    [
        (0.40, 4, 40, 10, 41, 0.55, 0.35),
        (0.28, 11, 30, 45, 32, 0.80, 0.20),
        (0.22, 26, 48, 12, 44, 0.50, 0.05),
        (0.10, 8, 150, 8, 55, 0.25, 0.10),
    ],
    columns=["share", "orders", "basket", "discount", "age", "online", "left"],
)


def customers(count, first_id):
    kind = KINDS.iloc[rng.choice(len(KINDS), count, p=KINDS["share"])].reset_index(drop=True)
    return pd.DataFrame(
        {
            "customer_id": [f"C{first_id + number}" for number in range(count)],
            "orders": np.ceil(rng.lognormal(np.log(kind["orders"]), 0.3)).astype(int),
            "basket": rng.lognormal(np.log(kind["basket"]), 0.25).round(2),
            "discount": (100 * rng.beta(0.4 * kind["discount"], 40 - 0.4 * kind["discount"])).round(
                1
            ),
            "age": rng.normal(kind["age"], 10).clip(18, 90).astype(int),
            "channel": np.where(rng.random(count) < kind["online"], "online", "store"),
            "left": np.where(rng.random(count) < kind["left"], "yes", "no"),
        }
    )


# The sample holds one in 10 of the store's customers, and one in 25 of those online.
everyone = customers(10_000, 10_001)
weight = everyone["channel"].map({"store": 10, "online": 25})
sample = everyone.assign(weight=weight)[rng.random(len(everyone)) < 1 / weight]
sample.to_csv(Path(__file__).with_name("customers.csv"), index=False)
new = customers(100, 20_001).drop(columns="left")
new.to_csv(Path(__file__).with_name("new_customers.csv"), index=False)
