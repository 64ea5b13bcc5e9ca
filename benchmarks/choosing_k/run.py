"""How often choose_k finds the true number of groups, beside the established methods.

python benchmarks/choosing_k/run.py reporting --cache build/choosing_k
"""

import argparse
import json
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from cases import HALVES, cases
from sklearn.metrics import adjusted_rand_score

import clustervet as cv


def score(labels, truth):
    if labels is None:
        return {"k": 0, "rand": 0.0}
    truth = truth[: len(labels)]
    rand = adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])
    return {"k": len(set(labels.tolist()) - {-1}), "rand": rand}


def peer_scores(X, truth, cache):
    path = cache / f"{zlib.crc32(X.tobytes()):08x}.json"
    if not path.exists():
        answers = peers.answers(X, truth.max() + 1)
        path.write_text(
            json.dumps({name: score(labels, truth) for name, labels in answers.items()})
        )
    return json.loads(path.read_text())


def summary(results):
    results = results.assign(right=results["k"] == results["true k"])
    right = results.pivot_table("right", "method", "kind", "sum", sort=False)
    right["all"] = right.sum(axis=1)
    totals = results.drop_duplicates("case")["kind"].value_counts()
    right.columns = [f"{kind} ({totals.get(kind, totals.sum())})" for kind in right.columns]
    grouped = results[results["true k"] > 1]
    return right.assign(**{"adjusted Rand": grouped.groupby("method")["rand"].mean().round(2)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--draws", type=int, default=3, help="tables per family")
    parser.add_argument("--cache", type=Path, help="run the peers too, keeping their answers here")
    parser.add_argument("--seeds", type=int, default=1, help="also count how often seeds agree")
    options = parser.parse_args()
    records, steady = [], []
    for kind, name, X, truth in cases(options.half, options.draws):
        choices = [cv.choose_k(X, rng=seed) for seed in range(options.seeds)]
        steady.append(np.bincount([choice.k for choice in choices]).max() >= 0.9 * options.seeds)
        scores = {"choose_k": score(choices[0].labels, truth)}
        if options.cache:
            options.cache.mkdir(parents=True, exist_ok=True)
            scores |= peer_scores(X, truth, options.cache)
        case = {"kind": kind, "case": name, "true k": truth.max() + 1}
        records += [case | {"method": method} | found for method, found in scores.items()]
        if choices[0].k != case["true k"]:
            print(f"{name}: {choices[0].k} for {case['true k']}", flush=True)
    print(summary(pd.DataFrame(records)).to_string())
    if options.seeds > 1:
        print(f"Nine seeds in ten agree on {sum(steady)} of {len(steady)} tables.")


if __name__ == "__main__":
    main()
