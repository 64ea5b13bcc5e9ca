"""The cuts that a segmentation was chosen from."""

from clustervet.explain.evidence import Evidence
from clustervet.presentation import cells
from clustervet.render.blocks import Section, Table, TableColumn
from clustervet.selection.segments import RESAMPLED_ROWS, SMALLEST_SHARE, STABLE_CUT
from clustervet.wording import option


def section(evidence: Evidence) -> Section:
    title, choice = "How many segments?", evidence.choice
    if choice is None or not evidence.is_segmentation or evidence.method != "choose_k":
        return Section(title, [])
    cuts = choice.evidence.dropna(subset="smallest")
    if len(cuts) < 2:
        return Section(title, [])
    large = cuts["smallest"] >= SMALLEST_SHARE
    stable = cuts["stability"] >= STABLE_CUT
    readings = [
        "a part is too small" if not is_large else "stable" if is_stable else "unstable"
        for is_large, is_stable in zip(large, stable, strict=True)
    ]
    columns = [
        cells.names("segments", cuts.index),
        cells.scores("stability", cuts["stability"], 2),
        TableColumn("smallest", [f"{share:.1%}" for share in cuts["smallest"]]),
        TableColumn("", readings, "prose"),
    ]
    sized = f"with {SMALLEST_SHARE:.0%} of the rows in every part"
    reason = (
        f"Shown is the finest stable cut {sized}."
        if (large & stable).any()
        else f"No cut {sized} is stable. Shown is the simplest of those that do best."
    )
    caption = (
        f"{reason} Stability is how much of the weakest segment comes back when a sample of at "
        f"most {RESAMPLED_ROWS:,} rows is cut afresh: good from {STABLE_CUT}. "
        f"{option('k')} sets another number."
    )
    marked = cuts.index.tolist().index(evidence.k) if evidence.k in cuts.index else None
    return Section(title, [Table(columns, caption, marked_row=marked)], main=True)
