"""What the clusters are: their table, a few words and a rule for each, markers and outcomes."""

from clustervet.explain.profiles import Profiles
from clustervet.presentation.profiles import comparison, outcomes, portraits
from clustervet.presentation.profiles.shown import Shown
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import Block, Fold, Picture, Text
from clustervet.wording import listed, option


def blocks(profiles: Profiles, scene: Scene) -> list[Block]:
    shown = Shown.of(profiles, scene)
    text = (
        f"{shown.rest}Beside each trait, the {shown.noun}'s mean or share against that of all rows."
    )
    if not shown.profiles.traits:
        text = f"{shown.rest}Columns named in {option('describe')} would describe them here."
    caption = (
        f"How many standard deviations each {shown.noun}'s mean is above (brown) or below (purple) "
        "that of all rows. The columns that differ most come first."
    )
    apart: list[Block] = [Text(text), portraits.cards(shown, scene)]
    picture = Picture("profiles", shown.profiles.plot, caption)
    return [
        Text(heading="What they are"),
        *comparison.tables(shown),
        *portraits.rules(shown),
        Fold("What sets them apart", apart, "in words, with typical rows"),
        *portraits.markers(shown),
        *_on_withheld_words(profiles, shown),
        *outcomes.blocks(shown),
        *([Fold("The profiles as a picture", [picture])] if shown.profiles.traits else []),
    ]


def _on_withheld_words(profiles: Profiles, shown: Shown) -> list[Block]:
    if profiles.panel == shown.profiles.panel:
        return []
    text = (
        f"Some words of {listed(profiles.unasked_texts)} may be people's names. To show them, name "
        f"the column in {option('describe')}."
    )
    return [Fold("Distinctive words", [Text(text)], "left out of this page")]
