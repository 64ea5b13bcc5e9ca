"""How the model files of format 1 were made, with what they said of `arrivals.csv`.

Do not run it again: a later format gets files of its own beside these.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import clustervet as cv

HERE = Path(__file__).parent


def samples(rows, rng, spread=1.0):
    """A column of each kind that a recipe can hold."""
    group = np.arange(rows) % 3
    lead = rng.lognormal(0, 0.5, rows).round(2)
    table = pd.DataFrame(
        {
            "age": rng.normal(25 + 20 * group, 2.5 * spread).round(1),
            "mass": rng.normal(np.array([300, 900, 400])[group], 40 * spread).round(),
            "income": rng.lognormal(8, 1.5, rows).round(),
            "hour": rng.normal(np.array([0, 8, 15])[group], spread).round(1) % 24,
            "lead": np.where(lead < 0.6, "<0.6", lead),
            "site": rng.choice(["lake", "river", "well"], rows),
            "boiled": rng.choice(["No", "Yes"], rows),
        }
    )
    table.loc[[3, 10, 20], "age"] = np.nan
    table.loc[[4, 11, 21], "mass"] = -999
    return table


rng = np.random.default_rng(0)
table = samples(150, rng)
samples(40, rng, 3).to_csv(HERE / "arrivals.csv", index=False)
settings = {
    "groups": {},
    "kmeans": {"k": 4, "categories": "use"},
    "gmm": {"k": 3, "method": "gmm"},
    "gower": {"k": 3, "metric": "gower"},
    "mahalanobis": {"k": 3, "method": "pam", "metric": "mahalanobis"},
    "given": {"labels": np.array(["north", "east", "west"] * 50)},
}
said = {}
for name, options in settings.items():
    model = cv.analyze(table, **options).model
    model.save(HERE / f"{name}-1.cvm")
    new = model.assign(cv.read_table(HERE / "arrivals.csv"))
    said[f"{name}-1"] = {
        "labels": new.labels.tolist(),
        "confidence": new.confidence.round(5).tolist(),
        "unusual": np.flatnonzero(new.unusual).tolist(),
        "shifted": new.drift.shifted,
    }
(HERE / "saved.json").write_text(json.dumps(said, separators=(",", ":")) + "\n")
