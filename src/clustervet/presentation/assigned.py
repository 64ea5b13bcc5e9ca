"""New rows against those that their model saw."""

from clustervet.model.drift import Drift
from clustervet.presentation import cells
from clustervet.render.blocks import Bullets, Description, Opening, Section, Table, TableColumn
from clustervet.wording import counted, listed, percent

# In fewer rows, even a shift of a whole standard deviation often passes for chance.
_FEWEST_TO_TELL = 20


def describe_drift(drift: Drift) -> Description:
    rows = drift.rows_assigned
    if drift.drifted:
        headline = "The new rows have drifted: they differ from those that the model was made from."
    elif rows < _FEWEST_TO_TELL:
        headline = "There are too few rows to tell whether they have drifted."
    else:
        headline = "The new rows show no drift from those that the model was made from."
    unusual = round(drift.unusual * drift.rows)
    sentences = [
        f"Assigned {counted(rows, 'row')}.",
        f"Marked {counted(unusual, 'row')} ({percent(drift.unusual)}) as unusual: unlike any that "
        "the model was made from."
        if unusual
        else "None is unusual.",
        *drift.notes,
    ]
    if left_out := drift.rows - rows:
        sentences.append(
            f"Gave no cluster to {counted(left_out, 'row')} in which most values are missing."
        )
    if drift.drifted:
        sentences.append("Check the units and the source. If they are right, analyse again.")
    shares, rest = cells.largest(drift.shares.rename(columns={"rows": "size"}))
    columns = [
        cells.names("cluster", shares.index),
        TableColumn("rows", [f"{size:,}" for size in shares["size"]]),
        TableColumn("share", list(map(percent, shares["now"])), bars=shares["now"].tolist()),
        TableColumn("before", list(map(percent, shares["before"]))),
        cells.names("", ["moved" if moved else "" for moved in shares["moved"]]),
    ]
    levels = [f"{name}: {listed(map(repr, new))}" for name, new in drift.new_levels.items()]
    lists = {"What moved": drift.reasons, "Values that the model never saw": levels}
    return Description(
        Opening("", headline, sentences, "fair" if drift.drifted else "good"),
        [
            *(Section(title, [Bullets(lines)]) for title, lines in lists.items() if lines),
            Section("The clusters", [Table(columns, rest)]),
        ],
    )
