"""Run the cases whose "topic: name" matches a pattern, and print a Markdown table."""

import argparse
import importlib
import re
import sys
from pathlib import Path

import growth
import limits
from harness import duration, measure, memory


def compare(case):
    """The cells of the case's row, and whether every answer agreed."""
    arguments = case.data()
    ours = measure(case.ours, arguments)
    peers = {name: measure(peer, arguments) for name, peer in case.peers.items()}
    ranked = sorted(peers.items(), key=lambda peer: peer[1].seconds)
    differ = [n for n, run in ranked if case.agree and not case.agree(ours.answer, run.answer)]
    ratio = target = ""
    if ranked:
        speed_up = ranked[0][1].seconds / ours.seconds
        ratio = f"{speed_up:,.0f}×" if speed_up >= 10 else f"{speed_up:.2f}×"
        target = f"{case.target:.3g}×" + ("" if speed_up >= case.target else " **missed**")
    answers = "agree" if case.agree and ranked else ""
    cells = [
        case.name,
        duration(ours.seconds) + memory(ours),
        "; ".join(f"{name} {duration(run.seconds)}{memory(run)}" for name, run in ranked),
        ratio,
        target,
        duration(limits.least_seconds(case.work)) if case.work else "",
        f"**differ**: {', '.join(differ)}" if differ else answers,
    ]
    return cells, not differ


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression")
    pattern = re.compile(parser.parse_args().pattern)
    # A long run is not repeated, and must not pay for the peers' slowest import.
    importlib.import_module("sklearn.cluster")
    print("| case | clustervet | peers, fastest first | ratio | target | limit | answers |")
    print("|---|---|---|---|---|---|---|")
    all_agree = True
    for path in sorted(Path(__file__).with_name("cases").glob("*.py")):
        for case in importlib.import_module(f"cases.{path.stem}").CASES:
            if pattern.search(f"{path.stem}: {case.name}"):
                cells, agreed = compare(case)
                all_agree &= agreed
                print("|", " | ".join(cells), "|", flush=True)
    rates = [f"{name} {rate() / 1e9:.3g} {unit}" for name, unit, rate in limits.RATES.values()]
    print(f"\nLimits: {', '.join(rates)}.")
    if growing := [name for name in growth.CALLS if pattern.search(f"growth: {name}")]:
        print()
        growth.print_table(growing)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
