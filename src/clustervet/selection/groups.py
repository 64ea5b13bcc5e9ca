"""The groups: those that valleys divide in a sample, and then the tight sets far from them all."""

from typing import NamedTuple

import numpy as np

from clustervet.clustering.rule_fitting import fit_rule, members
from clustervet.clustering.rules import AnyRule
from clustervet.types import Array, Floats, Ints
from clustervet.valleys.extent import Extent, outlying_rows
from clustervet.valleys.far_sets import far_sets, fewest_far
from clustervet.valleys.lines import straight_valley
from clustervet.valleys.review import review
from clustervet.valleys.scatter import scattered_rows
from clustervet.valleys.search import Piece, find_pieces, labels_of
from clustervet.valleys.smoothing import informative_rows
from clustervet.valleys.spikes import count_levels, pinned_cells
from clustervet.valleys.thresholds import CLEAR, LUMP_WIDTH, MANY_GROUPS
from clustervet.valleys.views import rows_to_examine, smallest_group, smoothed_components

# Each round of far groups can show up smaller ones beside them.
_MOST_ROUNDS = 3


class Groups(NamedTuple):
    """`pieces` of the examined `rows`, with the `evidence` for a valley between each two.

    `smooth` is the rows as the valley tests see them. `unreviewed` are the pieces as the search
    first found them, with their `weakest` valley.
    """

    rows: Floats
    smooth: Floats
    pieces: list[Piece]
    evidence: Floats
    unreviewed: list[Piece]
    weakest: float


class Placed(NamedTuple):
    """The `rule` that gives rows their `labels`, and those `far` from all groups, or `outlying`."""

    rule: AnyRule
    labels: Ints
    outlying: Array
    far: Array


def sample_of(X: Floats, rng: np.random.Generator) -> Floats:
    most = rows_to_examine(X)
    return X if len(X) <= most else X[rng.choice(len(X), most, replace=False)]


def search_groups(sample: Floats, rng: np.random.Generator) -> Groups:
    rows = sample[informative_rows(sample)]
    smooth = smoothed_components(rows)
    scattered = scattered_rows(smooth, rng)
    # Beside a group at one point, any other group is sparse.
    if scattered.any() and not pinned_cells(rows, count_levels(rows)).any():
        rows, smooth = rows[~scattered], smooth[~scattered]
    unreviewed, weakest = find_pieces(smooth, rng)
    return Groups(rows, smooth, *review(smooth, rows, unreviewed, rng), unreviewed, weakest)


def with_far_groups(groups: Groups, X: Floats, rng: np.random.Generator) -> tuple[Groups, Placed]:
    """Place every row of `X`, and add the small groups that a sample could not show."""
    placed = _place(groups, X)
    many = len(groups.pieces) > MANY_GROUPS and len(X) > rows_to_examine(X)
    if many and (rows := _with_lumps_filled(groups, X, placed.labels, rng)) is not None:
        groups = search_groups(rows, rng)
        placed = _place(groups, X)
    for _ in range(_MOST_ROUNDS):
        fewest = fewest_far(len(X), len(groups.pieces))
        if placed.outlying.sum() < fewest:
            break
        far, labels = sample_of(X[placed.outlying], rng), labels_of(groups.pieces)
        share = len(far) / placed.outlying.sum()
        if not (sets := far_sets(far, share, X, Extent(groups.rows, labels), fewest)):
            break
        # Rows of the new sets that were in the sample must leave the groups that they were put in.
        near = _only(groups, ~outlying_rows(groups.rows, labels)[0])
        groups = _extended(near, [search_groups(far[rows], rng) for rows in sets])
        placed = _place(groups, X)
    return groups, placed


def _place(groups: Groups, X: Floats) -> Placed:
    rule = fit_rule(groups.rows, labels_of(groups.pieces))
    labels = rule.assign(X)
    return Placed(rule, labels, *outlying_rows(X, labels))


def _with_lumps_filled(
    groups: Groups, X: Floats, assigned: Ints, rng: np.random.Generator
) -> Floats | None:
    """Groups with a few rows each in the sample get lumped. So wide pieces get all their rows."""
    labels, k = labels_of(groups.pieces), len(groups.pieces)
    wide = _are_wide(groups.rows, labels, k) | _are_wide(X, assigned, k)
    if not wide.any():
        return None
    # The smallest pieces would be lumped in their turn.
    full = wide | (np.bincount(labels) < 2 * smallest_group(len(labels), len(wide)))
    return np.vstack([groups.rows[~full[labels]], sample_of(X[full[assigned]], rng)])


def _are_wide(X: Floats, labels: Ints, k: int) -> Array:
    widths = np.zeros(k)
    for code, rows in enumerate(members(labels)):
        widths[code] = np.sqrt(X[rows].var(axis=0).sum()) if len(rows) else 0.0
    wide: Array = widths > LUMP_WIDTH * np.median(widths)
    return wide


def _only(groups: Groups, kept: Array) -> Groups:
    """The groups in the rows that are `kept`. A piece that would lose them all keeps them."""
    for piece in groups.pieces + groups.unreviewed:
        kept[piece.rows] |= not kept[piece.rows].any()
    places = np.cumsum(kept) - 1

    def within(pieces: list[Piece]) -> list[Piece]:
        return [Piece.whole(places[p.rows[kept[p.rows]]], p.island) for p in pieces]

    return groups._replace(
        rows=groups.rows[kept],
        smooth=groups.smooth[kept],
        pieces=within(groups.pieces),
        unreviewed=within(groups.unreviewed),
    )


def _extended(groups: Groups, others: list[Groups]) -> Groups:
    """The groups, with the `others` that were found far from them."""
    centers = np.array([groups.rows[piece.rows].mean(axis=0) for piece in groups.pieces])
    rows = np.vstack([groups.rows, *(other.rows for other in others)])
    count = len(groups.pieces) + sum(len(other.pieces) for other in others)
    evidence = np.full((count, count), np.inf)
    evidence[: len(centers), : len(centers)] = groups.evidence
    added: list[Piece] = []
    start = len(groups.rows)
    for other in others:
        nearest = groups.pieces[np.linalg.norm(centers - other.rows[0], axis=1).argmin()]
        valley = straight_valley(groups.rows[nearest.rows], other.rows)
        first = len(centers) + len(added)
        block = slice(first, first + len(other.pieces))
        evidence[block] = evidence[:, block] = max(valley.evidence, CLEAR)
        evidence[block, block] = other.evidence
        added += [p._replace(rows=start + p.rows, part=start + p.part) for p in other.pieces]
        start += len(other.rows)
    smooth, unreviewed = smoothed_components(rows), groups.unreviewed + added
    return Groups(rows, smooth, groups.pieces + added, evidence, unreviewed, groups.weakest)
