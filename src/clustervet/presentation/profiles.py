"""What the clusters are."""

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.explain.profiles import Profiles
from clustervet.features.values import as_text
from clustervet.presentation import cells
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import Block, Card, Cards, Picture, Text
from clustervet.wording import counted, option, percent

_HIDDEN = "too few rows to describe"


def blocks(profiles: Profiles, scene: Scene) -> list[Block]:
    profiles = profiles if scene.occasion.show_rows else profiles.without_cells()
    shown, rest = cells.largest(profiles.by_cluster)
    cards = [
        Card(
            as_text(label),
            profiles.by_cluster.index.get_loc(label),
            f"{counted(size, 'row')}, {percent(share)}",
            profiles.marked[label]
            or [(profiles.unmarked if size >= FEWEST_IN_CELL else _HIDDEN, "")],
            ", ".join(scene.name_rows(rows)) if (rows := profiles.central.get(label)) else "",
        )
        for label, size, share in zip(shown.index, shown["size"], shown["share"], strict=True)
    ]
    text = f"{rest}Beside each trait, the cluster's mean or share against that of all rows."
    if not profiles.traits:
        text = f"{rest}Columns named in {option('describe')} would describe the clusters here."
    caption = (
        "How many standard deviations each cluster's mean is above (brown) or below (purple) "
        "that of all rows. The features that differ most come first."
    )
    pictures = [Picture("profiles", profiles.plot, caption)] if profiles.traits else []
    return [Text(text, "What sets them apart"), Cards(cards), *pictures]
