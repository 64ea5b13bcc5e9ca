"""Labelled sets that ship with scikit-learn and R. Their classes need not be distinct groups."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
from families import standardised
from sklearn import datasets

# name: package, an R expression for a frame whose last column is the class, whether to standardise
IN_R = {
    "banknote": ("mclust", "banknote[c(2:7, 1)]", True),
    "thyroid": ("mclust", "thyroid[c(2:6, 1)]", True),
    "diabetes": ("mclust", "diabetes[c(2:4, 1)]", True),
    "chevron": ("mclust", "chevron[c(2, 3, 1)]", False),
    "wreath": ("mclust", "data.frame(wreath, cutree(hclust(dist(wreath), 'ward.D2'), 14))", False),
    "ruspini": ("cluster", "cbind(ruspini, rep(1:4, c(20, 23, 17, 15)))", False),
    "xclara": ("cluster", "cbind(xclara, rep(1:3, c(900, 1150, 950)))", False),
    "faithful": ("datasets", "cbind(faithful, faithful$eruptions > 3)", True),
    "crabs": ("MASS", "cbind(log(crabs[4:8]), paste(crabs$sp, crabs$sex))", False),
    "biopsy": ("MASS", "biopsy[-1]", False),
    "synth.te": ("MASS", "cbind(synth.te[1:2], rep(1:4, each = 250))", False),
    "HouseVotes84": (
        "mlbench",
        "data.frame(+(HouseVotes84[-1] == 'y' & !is.na(HouseVotes84[-1])), HouseVotes84[1])",
        False,
    ),
    "Zoo": ("mlbench", "data.frame(Zoo[c(1:12, 14:16)] + 0, Zoo[17])", False),
    "Glass": ("mlbench", "Glass", True),
    "Sonar": ("mlbench", "Sonar", True),
    "Vehicle": ("mlbench", "Vehicle", True),
    "spirals": (
        "kernlab",
        "{set.seed(1); data.frame(spirals, c(kernlab::specc(spirals, 2)))}",
        False,
    ),
}
for _name, _call in {
    "cassini": "cassini(1000)",
    "smiley": "smiley(500)",
    "shapes": "shapes(500)",
    "cuboids": "cuboids(800)",
    "hypercube": "hypercube(800)",
    "simplex": "simplex(800)",
    "two spirals": "spirals(600, 1.5, 0.04)",
    "normals": "2dnormals(600, 5, r = 4)",
}.items():
    IN_R[_name] = ("mlbench", f"{{set.seed(1); as.data.frame(mlbench::mlbench.{_call})}}", False)
IN_SKLEARN = {"iris": False, "wine": True, "breast_cancer": True, "digits": False}
NAMES = sorted([*IN_R, *IN_SKLEARN], key=str.lower)


def available(name):
    return name in IN_SKLEARN or shutil.which("Rscript") is not None


def load(name):
    if name in IN_SKLEARN:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        scale = IN_SKLEARN[name]
    else:
        package, expression, scale = IN_R[name]
        script = (
            f"data(list='{name}', package='{package}'); write.csv({expression}, row.names=FALSE)"
        )
        text = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True)
        table = pd.read_csv(io.StringIO(text.stdout)).dropna()
        X, y = table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1])[0]
    return np.ascontiguousarray(standardised(X) if scale else X), y
