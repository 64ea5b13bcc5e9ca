"""How often the recommendation among `-k 2-8 --method kmeans ward` has the true number of groups.

python benchmarks/choosing_k/sweeps.py reporting --draws 2

It is set against picking the row of the same table with the highest silhouette, or stability.
Tables of up to 1,500 rows, 30 columns and 7 groups take part.
"""

import argparse

import pandas as pd
from cases import HALVES, draw
from families import FAMILIES, UNTIDY
from sklearn.metrics import adjusted_rand_score

import clustervet as cv


def scores(X, truth, options):
    result = cv.analyze(X, k=range(2, 9), method=["kmeans", "ward"], scale="none", **options)
    comparison, truth = result.comparison, truth[result.data.input_rows]
    # Ties must not fall to the recommendation's own order.
    table = comparison.table.loc[list(comparison.labelings)]
    picks = {name: table[name].idxmax() for name in ("silhouette", "stability")}
    for rule, name in {"recommended": comparison.best, **picks}.items():
        labels, known = comparison.labelings[name], truth >= 0
        yield {
            "rule": rule,
            "true k": truth.max() + 1,
            "right": table.loc[name, "k"] == truth.max() + 1,
            "adjusted Rand": adjusted_rand_score(truth[known], labels[known]),
            "said none": comparison.reason.startswith("No groups"),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--draws", type=int, default=1)
    arguments, rows = parser.parse_args(), []
    for name, (kind, _) in FAMILIES.items():
        for number in range(0 if kind in UNTIDY else arguments.draws):
            X, truth, options = draw(name, arguments.half, number)
            if len(X) <= 1500 and X.shape[1] <= 30 and truth.max() < 7:
                rows += [{"kind": kind, **row} for row in scores(X, truth, options)]
    results = pd.DataFrame(rows)
    figures = {"right": ["sum", "size"], "adjusted Rand": "mean"}
    print(results[results["true k"] > 1].groupby(["kind", "rule"]).agg(figures).round(2))
    ours = results[results["rule"] == "recommended"]
    print(ours.groupby(ours["true k"].gt(1).rename("has groups"))["said none"].agg(["sum", "size"]))


if __name__ == "__main__":
    main()
