"""How the model files of format 2 were made, with what they said of `arrivals-2.csv`.

Do not run it again: a later format gets files of its own beside these.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

import clustervet as cv

HERE = Path(__file__).parent
rng = np.random.default_rng(0)
group = np.arange(36) % 3
old, new = (rng.normal(size=(36, 3)) * spread + 9 * np.eye(3)[group] for spread in (1, 2))
words = [f"w{n}" for n in range(201)]
rates = np.where(np.arange(201) // 8 == group[:, None], 2, 0)
names = [f"s{n}" for n in range(36)]


def points(rows):
    return pd.DataFrame(np.abs(rows), columns=list("xyz"))


def vectors(rows):
    return pd.DataFrame({"vector": list(map(str, rows.round(2).tolist()))})


def distances(rows):
    return pd.DataFrame(cdist(rows, old), columns=names)


counts = pd.DataFrame(rng.poisson(rates), columns=words).iloc[:, :24]
arrivals = pd.concat([points(new), vectors(new), distances(new), counts], axis=1)
arrivals[:12].round(2).to_csv(HERE / "arrivals-2.csv", index=False)
tables = {
    "landmarks": (points(old), "canberra"),
    "vectors": (vectors(old), "auto"),
    "distances": (distances(old), "auto"),
    "reduced": (
        pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(rng.poisson(rates)), columns=words),
        "auto",
    ),
}
said = json.loads((HERE / "saved.json").read_text())
models = {
    name: cv.analyze(table, metric=metric, **({"scale": "none"} if metric != "auto" else {})).model
    for name, (table, metric) in tables.items()
}
# A tight group within a wide one needs bells of their own shapes.
nested = 5 + rng.normal(size=(400, 3)) * np.repeat([0.3, 2], 200)[:, None]
models["bells"] = cv.analyze(points(nested), k=2, scale="none").model
for name, model in models.items():
    model.save(HERE / f"{name}-2.cvm")
    placed = model.assign(cv.read_table(HERE / "arrivals-2.csv"))
    said[f"{name}-2"] = {
        "labels": placed.labels.tolist(),
        "confidence": placed.confidence.round(5).tolist(),
        "unusual": np.flatnonzero(placed.unusual).tolist(),
        "shifted": placed.drift.shifted,
        "arrivals": "arrivals-2.csv",
    }
(HERE / "saved.json").write_text(json.dumps(said, separators=(",", ":")) + "\n")
