"""Write blobs.xlsx: three synthetic unit-variance Gaussian groups of 100 rows."""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
centres = np.repeat([(5, -5), (0.2, 1.3), (4, 2)], 100, axis=0)
points = rng.permutation(centres + rng.normal(size=centres.shape))
table = pd.DataFrame(points.round(6), columns=["X1", "X2"])
table.to_excel(Path(__file__).with_name("blobs.xlsx"), index=False, engine="xlsxwriter")
