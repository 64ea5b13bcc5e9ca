"""What is known about a clustering, as plain records. All the words are made from these."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from clustervet.clustering.hierarchy import Hierarchy
from clustervet.explain.profiles import Profiles, profiles
from clustervet.features.prepared import Prepared
from clustervet.finding import Finding
from clustervet.measures.agreement import Agreement
from clustervet.measures.compare import Comparison
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.measures.hopkins import Hopkins
from clustervet.measures.silhouette import Silhouette
from clustervet.measures.sizes import only_peels
from clustervet.measures.stability import Stability
from clustervet.selection.choice import Choice
from clustervet.selection.gap import Gap
from clustervet.selection.sample import Route
from clustervet.types import Array, Ints, PerRow
from clustervet.validation import as_labels
from clustervet.valleys.separation import MAX_CLUSTERS, Separation
from clustervet.valleys.thresholds import FEWEST_TO_TELL

AnySilhouette: TypeAlias = Silhouette | SilhouetteEstimate


class Classes(NamedTuple):
    """The known class of each prepared row."""

    name: str
    values: PerRow


class OtherKs(NamedTuple):
    """By k, the `silhouette`, `smallest` share and any `adjusted_rand`, on so many `rows`."""

    table: pd.DataFrame
    rows: int


@dataclass(frozen=True, eq=False, repr=False)
class Candidate:
    """One partition. It is `credible` if its k is `choose_k`'s answer or an alternative."""

    name: str
    k: int
    clusters: PerRow
    silhouette: AnySilhouette | None
    agreement: Agreement | None
    shown: bool
    credible: bool
    data: Prepared
    classes: Classes | None = None

    @cached_property
    def profiles(self) -> Profiles | None:
        if self.silhouette is None or self.k > MAX_CLUSTERS:
            return None
        sizes = self.silhouette.by_cluster["size"]
        labels, rows = sizes.index.to_numpy(), sizes.to_numpy(np.int64)
        if not (self.shown or self.data.distributed):
            # pandas makes plain text of names, which then no longer tell their colours.
            own = as_labels(self.clusters).values
            labels = own[pd.Index(own, tupleize_cols=False).get_indexer(sizes.index)]
        return profiles(self.data, self.clusters, labels, rows, self.classes)

    def scored_rows(self) -> Ints:
        """The rows of `data.X` that the silhouette's per-row arrays describe."""
        if isinstance(self.silhouette, SilhouetteEstimate):
            return np.asarray(self.silhouette.rows)
        return np.arange(self.data.rows_used)

    def worst_rows(self, count: int) -> pd.DataFrame:
        names, scored = ["position", "row", "cluster", "silhouette", "neighbor"], self.silhouette
        if scored is None or self.data.distributed:
            return pd.DataFrame(columns=names)
        worst = np.argsort(scored.values, kind="stable")[:count]
        worst = worst[~np.isnan(scored.values[worst])]
        positions = self.scored_rows()[worst]
        figures = (field[worst] for field in (scored.labels, scored.values, scored.neighbor))
        cells = [positions, self.data.name_rows(positions), *figures]
        return pd.DataFrame(dict(zip(names, cells, strict=True)))

    def __repr__(self) -> str:
        mean = "" if self.silhouette is None else f", silhouette={self.silhouette.mean:.3f}"
        return f"Candidate({self.name!r}{mean})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """A table, the partition `shown` of it, and what it takes to get that again.

    `options` are the keywords that were given. `estimated` names what rests on a sample of rows.
    """

    data: Prepared
    shown: Candidate
    options: Mapping[str, object]
    seed: int
    estimated: tuple[str, ...]

    @property
    def clusters(self) -> PerRow:
        """The cluster of each row of `data.X`, which lacks any rows that were left out."""
        return self.shown.clusters

    @property
    def silhouette(self) -> AnySilhouette | None:
        """None only where there is a single cluster."""
        return self.shown.silhouette


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evidence(Run):
    """All that was measured of a clustering. `left_out` says what was not, and why.

    `doubts` say what the search refused to count as groups. `outliers` marks the table's rows that
    lie far from the rest, and the measures are `distorted` if such rows weigh on them.
    `match_with_groups` is the clusters' adjusted Rand with `choice`'s partition for the same k.
    `route` is how the search made the clusters, if it did.
    `hierarchy` is a linkage's tree over the rows of `data.X`, and `height` where it was to be cut.
    """

    method: str
    route: Route | None
    metric: str
    choice: Choice | None
    is_segmentation: bool
    doubts: tuple[Finding, ...]
    outliers: Array | None
    distorted: bool
    match_with_groups: float | None
    truth: "PerRow | None"
    truth_name: str | None
    labels_name: str | None
    indices: dict[str, float]
    hopkins: Hopkins | None
    separation: Separation | None
    stability: Stability | None
    comparison: Comparison | None
    scalings: dict[str, float]
    left_out: dict[str, str]
    hierarchy: Hierarchy | None
    height: float | None

    @property
    def k(self) -> int:
        """The number of clusters shown. `choice.k` is the number of groups."""
        return self.shown.k

    @property
    def swept(self) -> bool:
        """Whether several k or methods were tried. `comparison.reason` then says why this won."""
        return self.comparison is not None and self.method != "given"

    @cached_property
    def other_ks(self) -> OtherKs | None:
        """A quick look at other numbers of clusters, which only an `Analysis` can take."""
        return None

    @property
    def k_asked(self) -> bool:
        """Whether this very number of clusters was asked for, and was not one of several."""
        return "k" in self.options and np.size(np.asarray(self.options["k"])) == 1

    @property
    def agreement(self) -> Agreement | None:
        return self.shown.agreement

    @property
    def profiles(self) -> Profiles | None:
        return self.shown.profiles

    @property
    def too_few(self) -> bool:
        """Whether no groups were found, among too few rows or repeated subjects to tell."""
        if self.choice is None or self.choice.found > 1:
            return False
        by_subject = any(doubt.code == "repeated_subjects" for doubt in self.doubts)
        return self.choice.too_few or (by_subject and self.choice.rows_examined < FEWEST_TO_TELL)

    @property
    def all_apart(self) -> bool:
        return self.separation is not None and self.separation.all_separated

    @property
    def all_supported(self) -> bool:
        """Whether every two clusters are distinct or overlapping groups."""
        found = self.separation
        return found is not None and bool(
            (found.separated | found.overlapping).sum() == self.k**2 - self.k
        )

    @property
    def none_apart(self) -> bool:
        return self.separation is not None and len(self.separation.joined) == comb(self.k, 2)

    @property
    def only_peels(self) -> bool:
        """Whether the clusters are one group and a few stray rows."""
        if self.silhouette is None or self.method == "choose_k":
            return False
        return only_peels(self.silhouette.by_cluster["size"])

    @property
    def outlier_count(self) -> int:
        return 0 if self.outliers is None else int(self.outliers.sum())


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GapEvidence(Run):
    """`gap` holds each reference's curves. The `deciding` one gives `k`: pca, if it was run."""

    gap: dict[str, Gap]
    deciding: str

    @property
    def k(self) -> int | None:
        """None if the curve is still climbing at its end."""
        return self.gap[self.deciding].k
