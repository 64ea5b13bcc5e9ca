"""How the pickles here were made, by version 0.1 (commit b447cad), with what it said of them."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_circles

import clustervet as cv

HERE = Path(__file__).parent


def customers(rows, rng, spread=1.0):
    group = np.arange(rows) % 3
    table = pd.DataFrame(
        {
            "age": rng.normal(25 + 20 * group, 2.5 * spread).round(1),
            "spend": rng.normal(np.array([300, 900, 400])[group], 40 * spread).round(),
            "shop": rng.choice(["web", "town"], rows),
            "kind": np.array(["a", "b", "c"])[group],
        }
    )
    table.loc[[3, 10], "age"] = np.nan
    table.loc[7, ["age", "spend", "shop"]] = np.nan
    return table


rng = np.random.default_rng(0)
table, new = customers(60, rng), customers(60, rng, 4)
new.loc[[20, 21], "spend"] = np.nan
rings = pd.DataFrame(make_circles(240, noise=0.03, factor=0.4, random_state=0)[0], columns=[*"xy"])
new[["x", "y"]] = rng.uniform(-1, 1, (60, 2)).round(3)
peeled = (np.arange(60) == 0).astype(int)
results = {
    "groups": cv.analyze(table, truth="kind"),
    "rings": cv.analyze(rings),
    "segments": cv.analyze(rings[:40] * rng.random((40, 1))),
    "kmeans": cv.analyze(table, k=4, ignore="kind", categories="use"),
    "gower": cv.analyze(table, k=4, truth="kind", metric="gower"),
    "ward": cv.analyze(table, k=5, ignore="kind", method="ward"),
    "estimator": cv.analyze(table, ignore="kind", method=KMeans(4, random_state=0)),
    "given": cv.analyze(table, labels="kind", metric="manhattan"),
    "ranked": cv.analyze(table, labels={"peeled": peeled, "odd": np.arange(60) % 4 * 2 - 1}),
}
said = {
    name: {
        "labels": result.labels.tolist(),
        "silhouettes": result.to_frame()["silhouette"].round(7).tolist(),
        "predicted": result.predict(new).tolist(),
    }
    for name, result in results.items()
}
for name, result in results.items():
    (HERE / f"{name}.pkl.gz").write_bytes(gzip.compress(pickle.dumps(result), mtime=0))
new.to_csv(HERE / "new.csv", index=False)
(HERE / "pickled.json").write_text(json.dumps(said, separators=(",", ":")) + "\n")
