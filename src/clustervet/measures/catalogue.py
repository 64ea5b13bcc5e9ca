"""Each measure's name, range, direction and reading. The command, report and manual all use it."""

from dataclasses import dataclass
from math import inf
from typing import Literal

from clustervet.marks import CLEAR_SILHOUETTE, WEAK_SILHOUETTE


@dataclass(frozen=True)
class Measure:
    """`name` is the attribute and JSON key. Internal measures read X, external the classes."""

    name: str
    title: str
    kind: Literal["internal", "external", "tendency"]
    low: float
    high: float
    better: Literal["higher", "lower"]
    reading: str

    @property
    def range(self) -> str:
        """The range in words, such as "−1 to 1"."""
        return f"{self.low:g} to {self.high:g}".replace("-", "−").replace("inf", "∞")


# fmt: off
_MEASURES = (
    Measure("silhouette", "Silhouette", "internal", -1, 1, "higher",
            "How much nearer rows are to their own cluster than to the next. "
            f"Above {CLEAR_SILHOUETTE} is clear; under {WEAK_SILHOUETTE} is weak."),
    Measure("calinski_harabasz", "Calinski–Harabasz", "internal", 0, inf, "higher",
            "Variance between clusters over variance within them. Random labels give about 1. "
            "Compare on the same rows only."),
    Measure("davies_bouldin", "Davies–Bouldin", "internal", 0, inf, "lower",
            "Spread of each cluster and its closest rival over the distance between them. "
            "Under 1, they overlap little."),
    Measure("dunn", "Dunn", "internal", 0, inf, "higher",
            "The narrowest gap between clusters over the widest cluster. "
            "One stray row can decide it."),
    Measure("hubert_gamma", "Hubert's Γ", "internal", -1, 1, "higher",
            "Correlation of distance with being in different clusters. Random labels give 0."),
    Measure("connectivity", "Connectivity", "internal", 0, inf, "lower",
            "Penalty for nearest neighbours placed in another cluster. It grows with rows and k."),
    Measure("dbcv", "DBCV", "internal", -1, 1, "higher",
            "Above 0, clusters of any shape are denser inside than the space between them."),
    Measure("hopkins", "Hopkins", "tendency", 0, 1, "higher",
            "About 0.5 for evenly spread rows, near 1 for clumped ones. "
            "A single bell-shaped group also scores high."),
    Measure("entropy", "Entropy", "external", 0, inf, "lower",
            "Bits of doubt about a row's class once its cluster is known. "
            "It falls with k for free."),
    Measure("purity", "Purity", "external", 0, 1, "higher",
            "Share of rows in their cluster's commonest class. It rises with k for free."),
    Measure("rand", "Simple matching (Rand)", "external", 0, 1, "higher",
            "Share of pairs of rows on which clusters and classes agree. "
            "Chance alone scores high."),
    Measure("jaccard", "Jaccard", "external", 0, 1, "higher",
            "Of the pairs together in clusters or classes, the share together in both."),
    Measure("adjusted_rand", "Adjusted Rand", "external", -0.5, 1, "higher",
            "Rand with chance taken out: 0 for random labels, 1 for the classes themselves."),
    Measure("fowlkes_mallows", "Fowlkes–Mallows", "external", 0, 1, "higher",
            "Geometric mean of precision and recall over pairs of rows."),
    Measure("mutual_information", "Mutual information", "external", 0, inf, "higher",
            "Bits that a row's cluster tells about its class."),
    Measure("nmi", "NMI", "external", 0, 1, "higher",
            "Mutual information over the mean of both entropies. Small clusters inflate it."),
    Measure("ami", "AMI", "external", -1, 1, "higher",
            "NMI with chance taken out: 0 for random labels, 1 for the classes themselves."),
    Measure("homogeneity", "Homogeneity", "external", 0, 1, "higher",
            "1 when no cluster mixes classes."),
    Measure("completeness", "Completeness", "external", 0, 1, "higher",
            "1 when no class is split between clusters."),
    Measure("v_measure", "V-measure", "external", 0, 1, "higher",
            "Harmonic mean of homogeneity and completeness; equal to NMI."),
    Measure("variation_of_information", "Variation of information", "external", 0, inf, "lower",
            "Bits lost and gained in going from clusters to classes; 0 when they are the same."),
    Measure("accuracy", "Best-match accuracy", "external", 0, 1, "higher",
            "Share of rows placed right when clusters and classes are paired one to one."),
    Measure("cramers_v", "Cramér's V", "external", 0, 1, "higher",
            "How much the class shares differ between clusters: 0 if not at all. "
            "Few rows inflate it, so read it with its p-value."),
)
# fmt: on

MEASURES = {measure.name: measure for measure in _MEASURES}
EXTERNAL = tuple(measure.name for measure in _MEASURES if measure.kind == "external")
INTERNAL = tuple(measure.name for measure in _MEASURES if measure.kind == "internal")
