"""Groups that touch, which the valleys missed or cut badly, by the route that suits the table."""

import numpy as np

from clustervet.selection.bells import by_bells, has_curves
from clustervet.selection.components import Components
from clustervet.selection.groups import Groups
from clustervet.selection.proposals import numbered_anew
from clustervet.selection.sample import Rivals, Sample, sample_of_each
from clustervet.selection.votes import by_vote
from clustervet.valleys.dips import most_rows
from clustervet.valleys.search import labels_of
from clustervet.valleys.sheets import sheets
from clustervet.valleys.thresholds import FEWEST_TO_BE_SURE

# With more groups, a sample has too few rows of each to show a dip.
_MOST_BY_BELLS, _MOST_BY_VOTE = 60, 200
# In fewer components, neighbours follow curves and chance clumps, and the vote with them.
_FEWEST_TO_VOTE = 8


def rivals_of(groups: Groups, rng: np.random.Generator, handicap: float = 0.0) -> Rivals:
    """To overrule one cloud, dips must show the `handicap` more."""
    found, n = len(groups.pieces), len(groups.rows)
    if not groups.smooth.size or n < FEWEST_TO_BE_SURE or found > _MOST_BY_VOTE:
        return Rivals()
    labels = labels_of(groups.pieces)
    rows = sample_of_each(labels, most_rows(found), rng)
    sample = Sample(Components.of(groups.rows[rows]), groups.smooth[rows], labels[rows], handicap)
    # A cycle or an arc has a dip wherever it is cut.
    if found == 1 and has_curves(sample.smooth, sample.groups):
        return Rivals()
    rivals = _proposed(sample, rng)
    # So has a sheet that curves through many columns.
    if claim := rivals.better or (found == 1 and next(iter(rivals.others), None)):
        claimed = numbered_anew(claim.rule.assign(groups.rows[rows]))
        if len(np.unique(sheets(sample.smooth, claimed))) <= min(found, int(claimed.max())):
            return Rivals()
    return rivals


def _proposed(sample: Sample, rng: np.random.Generator) -> Rivals:
    found = sample.found
    if sample.components.wide:
        return by_vote(sample, rng)
    rivals = by_bells(sample, rng) if found <= _MOST_BY_BELLS else Rivals()
    many_columns = sample.components.scores.shape[1] >= _FEWEST_TO_VOTE
    if (
        not (rivals.better or rivals.borders)
        and many_columns
        and found > 1
        and not sample.untouched
    ):
        voted = by_vote(sample, rng)
        return Rivals(voted.better, rivals.others + voted.others)
    return rivals
