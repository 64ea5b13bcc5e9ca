"""Installed beside scanpy, clustervet works, and so does saving an AnnData with its labels."""

import sys

import numpy as np
import pandas as pd
import scanpy

import clustervet as cv

group = np.repeat([0, 1, 2], 50)
X = 12 * np.eye(3)[group] + np.random.default_rng(0).normal(size=(150, 3))
cells = scanpy.AnnData(X, obs=pd.DataFrame(index=[f"cell{n}" for n in range(150)]))
cells.obs["cluster"] = [f"type {label}" for label in cv.analyze(X).labels]
cells.write_h5ad(sys.argv[1])
saved = scanpy.read_h5ad(sys.argv[1])
assert cv.agreement(saved.obs["cluster"], truth=group).adjusted_rand == 1
print(f"Saved an AnnData beside scanpy, on pandas {pd.__version__}.")
