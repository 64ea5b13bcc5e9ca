"""How often choose_k finds the true number of groups, beside the established methods.

python benchmarks/choosing_k/run.py reporting --cache build/choosing_k
python benchmarks/choosing_k/run.py reporting --only untidy
python benchmarks/choosing_k/run.py tuning --distinct --without bend
python benchmarks/choosing_k/run.py tuning --distinct --only "no groups" --threshold 2.6

Untidy tables always go through analyze, and never to the peers. Without R, its packaged sets are
left out.
"""

import argparse
from pathlib import Path

import mechanisms
import numpy as np
import pandas as pd
import peers
from cases import HALVES, cases
from families import UNTIDY
from sklearn.metrics import adjusted_rand_score

import clustervet as cv
from clustervet.selection.groups import sample_of, search_groups, with_far_groups
from clustervet.valleys.extent import outlying_rows


def score(labels, truth):
    if labels is None:
        return {"k": 0, "rand": 0.0}
    truth = truth[: len(labels)]
    rand = adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])
    return {"k": len(set(labels.tolist()) - {-1}), "rand": rand}


def peer_scores(X, truth, names, cache):
    X, k = X[: peers.MOST_ROWS], truth.max() + 1
    return {name: score(peers.answer(name, X, k, cache), truth) for name in names}


def summary(results):
    results = results.assign(right=results["k"] == results["true k"])
    right = results.pivot_table("right", "method", "kind", "sum", sort=False)
    right["all"] = right.sum(axis=1)
    totals = results.drop_duplicates("case")["kind"].value_counts()
    right.columns = [f"{kind} ({totals.get(kind, totals.sum())})" for kind in right.columns]
    grouped = results[results["true k"] > 1]
    return right.assign(**{"adjusted Rand": grouped.groupby("method")["rand"].mean().round(2)})


def through_analyze(table, seed, options):
    """The headline's k, and each row's group. A row that was left out, or is refused, has −1."""
    labels = np.full(len(table), -1)
    try:
        result = cv.analyze(table, rng=seed, **options)
    except cv.InputError:
        return 0, labels
    labels[result.data.kept] = result.choice.labels
    return result.choice.k, labels


def through_choose_k(X, seed, _):
    choice = cv.choose_k(X, rng=seed)
    return choice.k, choice.labels


def through_search(X, seed, _):
    """Distinct groups only, as `choose_k` finds them before it looks for overlapping ones."""
    X, rng = np.ascontiguousarray(X, float), np.random.default_rng(seed)
    sample = sample_of(X, rng)
    bulk = sample[~outlying_rows(sample, np.zeros(len(sample), np.int64))[1]]
    groups, placed = with_far_groups(search_groups(bulk, rng), X, rng)
    return len(groups.pieces), placed.labels


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--draws", type=int, default=3, help="tables per family")
    parser.add_argument("--cache", type=Path, help="run the peers too, keeping their answers here")
    parser.add_argument("--peers", nargs="+", choices=peers.CHOOSING, default=peers.CHOOSING)
    parser.add_argument("--seeds", type=int, default=1, help="also count how often seeds agree")
    parser.add_argument("--only", nargs="+", default=(), help="words of a family's kind or name")
    parser.add_argument("--analyze", action="store_true", help="put all tables through analyze")
    parser.add_argument("--sorted", action="store_true", help="sort the tidy tables by group")
    parser.add_argument("--distinct", action="store_true", help="only the search for valleys")
    parser.add_argument("--without", nargs="+", choices=mechanisms.NAMES, default=())
    parser.add_argument("--threshold", type=float, help="the standard errors that a valley needs")
    options = parser.parse_args()
    for name in options.without:
        mechanisms.switch_off(name)
    if options.threshold:
        mechanisms.set_threshold(options.threshold)
    records, steady = [], []
    for kind, name, X, truth, settings in cases(options.half, options.draws, options.only):
        tidy = kind not in UNTIDY
        if options.sorted and tidy:
            order = np.argsort(truth, kind="stable")
            X, truth = X[order], truth[order]
        method = "choose_k" if tidy and not options.analyze else "analyze"
        find = through_choose_k if method == "choose_k" else through_analyze
        if options.distinct and method == "choose_k":
            find = through_search
        ks, labels = zip(*(find(X, seed, settings) for seed in range(options.seeds)), strict=True)
        steady.append(np.bincount(ks).max() >= 0.9 * options.seeds)
        scores = {method: score(labels[0], truth) | {"k": ks[0]}}
        if options.cache and tidy:
            scores |= peer_scores(X, truth, options.peers, options.cache)
        case = {"kind": kind, "case": name, "true k": truth.max() + 1}
        records += [case | {"method": method} | found for method, found in scores.items()]
        if ks[0] != case["true k"]:
            print(f"{name}: {ks[0]} for {case['true k']}", flush=True)
    print(summary(pd.DataFrame(records)).to_string())
    if options.seeds > 1:
        print(f"Nine seeds in ten agree on {sum(steady)} of {len(steady)} tables.")


if __name__ == "__main__":
    main()
