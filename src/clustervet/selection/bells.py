"""Overlapping groups in a table: bells are added while they pay, and their borders must dip."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clustervet.clustering.mixtures import SHAPES, Mixture
from clustervet.clustering.rule_fitting import members
from clustervet.marks import WEAK_SILHOUETTE
from clustervet.measures.silhouette import silhouettes
from clustervet.selection.proposals import Mixtures, same_clusters, split_flattest
from clustervet.selection.sample import Borders, Level, Rivals, Sample, has_catch_all
from clustervet.types import Floats, Ints
from clustervet.valleys.bends import hollowness
from clustervet.valleys.dips import pooled
from clustervet.valleys.thresholds import (
    CURVED_HOLLOWNESS,
    DOUBTFUL_DIPS,
    FEWEST_TO_TELL,
    REFUTED,
)

# So many more bells are tried after the best so far: at first, and once any have paid.
_PATIENCE = 2, 3
_MOST_BELLS, _ROWS_PER_BELL = 16, 10
# More bells also follow a group's skew. So squared dips count this many times, beside the gain.
_WEIGHT_OF_DIPS = 2
# Tied values this coarse make borders of their own, which no bell can draw.
_MEASURED = 0.01


class _Fit(NamedTuple):
    """`gain` is in merit, over bells on the distinct groups."""

    mixture: Mixture
    gain: float
    borders: Borders

    @property
    def credit(self) -> float:
        return self.gain + _WEIGHT_OF_DIPS * max(pooled(self.borders.within), 0) ** 2


def by_bells(sample: Sample, rng: np.random.Generator) -> Rivals:
    mixtures = Mixtures(sample.components, rng)
    base = max((mixtures.bells.fit(sample.groups, shape) for shape in SHAPES), key=Mixture.merit)
    if not (paying := list(_paying(sample, mixtures, base.merit()))):
        alike = (
            base.shape != "own" and sample.found > 1 and same_clusters(sample.groups, base.labels)
        )
        measured = sample.components.coarseness < _MEASURED
        return Rivals(borders=sample.components.lifted(base.rule) if alike and measured else None)
    if _traces_curves(sample, max(paying, key=lambda fit: fit[1])[0]):
        return Rivals()
    fits = [_Fit(mixture, gain, sample.borders(mixture.labels)) for mixture, gain in paying]
    best, *others = sorted(fits, key=lambda fit: -fit.credit)

    def margin(fit: _Fit) -> float:
        return pooled(fit.borders.within) - sample.needed

    def level(fit: _Fit) -> Level:
        return Level(sample.components.lifted(fit.mixture.rule), "bells", margin(fit))

    def passes(fit: _Fit, slack: float) -> bool:
        borders = fit.borders
        return borders.divides and margin(fit) >= -slack and min(borders.within.values()) > REFUTED

    # In one cloud, one of many mixtures comes close by luck.
    others = others if sample.found > 1 or passes(best, 0) else []
    coarser = [fit for fit in others if fit.mixture.rule.k < best.mixture.rule.k]
    credible = tuple(level(fit) for fit in [best, *coarser] if passes(fit, DOUBTFUL_DIPS))
    if not credible or (burden := _burden(sample, best.mixture)) == np.inf:
        return Rivals()
    if passes(best, 0) and margin(best) >= burden:
        return Rivals(credible[0], credible[1:])
    return Rivals(None, credible)


def _burden(sample: Sample, mixture: Mixture) -> float:
    """Distinct groups stand against thin evidence for looser ones, and against any for scatter."""
    if sample.found == 1:
        return 0.0
    before, after = silhouettes(sample.components.scores, [sample.groups, mixture.labels])
    if before.mean >= WEAK_SILHOUETTE and has_catch_all(after):
        return np.inf
    return DOUBTFUL_DIPS if after.mean < before.mean else 0.0


def _paying(sample: Sample, mixtures: Mixtures, base: float) -> Iterator[tuple[Mixture, float]]:
    """The best mixture of each size that has more merit than the `base` of the distinct groups."""
    X, labels, found = sample.components.scores, sample.groups, sample.found
    best, last = 0.0, found + _PATIENCE[0]
    # Where groups are known, a bell that earns less than half of its fine ends the search.
    fine = (X.shape[1] + 1) * np.log(len(X)) / 2
    for k in range(found + 1, _most_bells(sample) + 1):
        if k > last:
            return
        labels = split_flattest(X, labels)
        fits = mixtures.fits(k, labels)
        gain = max((fit.merit() for fit in fits), default=-np.inf) - base
        if gain > best:
            best, last = gain, k + _PATIENCE[1]
        elif not best and found > 1 and gain < -fine / 2:
            return
        labels = fits[0].labels if fits else labels
        if gain > 0:
            yield fits[0], gain


def _most_bells(sample: Sample) -> int:
    return min(len(sample.groups) // _ROWS_PER_BELL, max(_MOST_BELLS, 2 * sample.found))


def _traces_curves(sample: Sample, mixture: Mixture) -> bool:
    """Bells of their own shapes follow a ring or a sheet piece by piece, and more always pay."""
    endless = mixture.rule.k >= max(_most_bells(sample) - 1, _MOST_BELLS - 1)
    return mixture.shape == "own" and (endless or has_curves(sample.smooth, sample.groups))


def has_curves(smooth: Floats, labels: Ints) -> bool:
    groups = (smooth[rows] for rows in members(labels) if len(rows) >= FEWEST_TO_TELL)
    return any(hollowness(rows) > CURVED_HOLLOWNESS for rows in groups)
