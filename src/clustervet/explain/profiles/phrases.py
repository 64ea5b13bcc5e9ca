"""Each cluster in a few words: its marked traits, what parts it from another, and a name."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from clustervet.explain.profiles.traits import Traits
from clustervet.features.embedding.markers import is_word
from clustervet.features.values import YES_OR_NO, as_text, is_yes_or_no
from clustervet.files.spelling import fold
from clustervet.types import Floats
from clustervet.wording import figure, percent, short_names

_TRAITS, _MARKERS, _IN_NAME = 3, 5, 2
# A cluster's mean must lie this many standard deviations from the overall one to be mentioned.
_NOTABLE = 0.3
# A trait enters a name if it is at least this much as marked as the first.
_NAMEWORTHY = 0.4
# Characters of a column's name in that of a cluster.
_LONGEST_COLUMN = 36


class Phrase(NamedTuple):
    words: str
    figures: str


def marked_places(found: Traits, row: int, *, only_forming: bool = False) -> list[int]:
    """A cluster's most marked traits: its own markers, and a few others, one to a column."""
    effects, own = found.deviations[row], found.markers.get(found.labels[row], [])[:_MARKERS]
    effects = effects * found.formed if only_forming else effects
    places, others = dict[str, int](), 0
    for place in np.argsort(-np.abs(effects).round(9), kind="stable").tolist():
        name, level = found.traits[place]
        if name in own and effects[place] > 0:
            places[name] = place
        elif (
            (name in found.panel and (own or is_word(name))) or name in places or others == _TRAITS
        ):
            continue
        elif (abs(effects[place]) if level is None else effects[place]) >= _NOTABLE:
            places[name], others = place, others + 1
    return list(places.values())


def telling_levels(found: Traits, places: list[int]) -> list[int]:
    """Of one column's levels, those that differ most between clusters first. Of two, only one."""
    levels = [str(found.traits[place][1]) for place in places]
    if len(places) == 2 and np.isclose(found.overall[places].sum(), 1):
        return [places[telling_of_two(levels, found.overall[places])]]
    between = found.shares @ np.nan_to_num(found.values[:, places] - found.overall[places]) ** 2
    return [places[at] for at in np.argsort(-between.round(12), kind="stable")]


def telling_of_two(levels: Sequence[str], shares: Floats) -> int:
    """One of two levels says all: the Yes, or else the rarer."""
    return YES_OR_NO[fold(levels[1])] if is_yes_or_no(levels) else int(shares[1] <= shares[0])


def against_all(found: Traits, row: int, place: int) -> Phrase:
    (name, level), value, overall = (
        found.traits[place],
        found.values[row, place],
        found.overall[place],
    )
    if place in found.periods:
        return Phrase(f"{name} near {figure(value)}", f"{figure(overall)} overall")
    if level is not None:
        return Phrase(f"{name} = {level}", f"{value:.0%} vs {overall:.0%}")
    if is_word(name):
        return Phrase(name, f"in {value:.0%} vs {percent(overall)}")
    return Phrase(
        f"{'high' if value > overall else 'low'} {name}", " vs ".join(figures([value, overall]))
    )


def parting_place(found: Traits, row: int, other: int) -> int | None:
    """The trait in which two clusters differ most, and if possible one that formed them."""
    apart = found.in_deviations(found.values[row] - found.values[other])
    # Of a column's levels, the one that this cluster has more of says what it is.
    apart = np.where([level is None for _, level in found.traits], np.abs(apart), apart)
    if (apart * found.formed).max(initial=0) > 1e-9:
        apart = apart * found.formed
    return int(apart.round(9).argmax()) if apart.max(initial=0) > 1e-9 else None


def against_other(found: Traits, row: int, other: int) -> Phrase | None:
    if (place := parting_place(found, row, other)) is None:
        return None
    (name, level), pair = found.traits[place], found.values[[row, other], place].tolist()
    them = f"cluster {as_text(found.labels[other])}"
    if level is not None or is_word(name):
        what = name if level is None else f"{name} = {level}"
        words = f"{'more' if pair[0] > pair[1] else 'less'} often {what} than {them}"
        return Phrase(words, " vs ".join(map(percent, pair)))
    side = "another" if place in found.periods else "higher" if pair[0] > pair[1] else "lower"
    return Phrase(f"{side} {name} than {them}", " vs ".join(figures(pair)))


def figures(values: Sequence[float]) -> list[str]:
    """With enough digits to tell the values apart.

    >>> figures([2001.2, 2001.4]), figures([12.3456, 99])
    (['2,001.20', '2,001.40'], ['12.3', '99'])
    """
    texts = list(map(figure, values))
    if len(set(texts)) == len(set(values)):
        return texts
    decimals = max(0, 1 - int(np.floor(np.log10(np.diff(np.unique(values)).min()))))
    return [f"{value:,.{min(decimals, 12)}f}" for value in values]


def marked(found: Traits) -> list[list[Phrase]]:
    """Clusters with the same marked traits also say what parts them from each other."""
    rows = range(len(found.labels))
    phrases = [[against_all(found, row, at) for at in marked_places(found, row)] for row in rows]
    for twins in _alike(frozenset(each.words for each in own) for own in phrases):
        for row in twins:
            others = [other for other in twins if other != row]
            apart = np.square(found.deviations[others] - found.deviations[row]).sum(axis=1)
            phrases[row] += filter(None, [against_other(found, row, others[apart.argmin()])])
    return phrases


def _alike(keys: Iterable[Hashable]) -> list[list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return [same for same in places.values() if len(same) > 1]


def names(found: Traits) -> list[str]:
    """A different name for each cluster, from its two most marked traits."""
    parts = [_name_parts(found, row) for row in range(len(found.labels))]
    for twins in _alike(frozenset(own.values()) for own in parts):
        for row, (name, words) in _told_apart(found, twins).items():
            parts[row][name] = words
    long = list({name: None for name, _ in found.traits if len(name) > _LONGEST_COLUMN})
    short, texts = dict(zip(long, short_names(long, _LONGEST_COLUMN), strict=True)), []
    for own, values in zip(parts, found.values, strict=True):
        unmarked = "Too small to name" if np.isnan(values).all() else "Average"
        text = ", ".join(said.replace(name, short.get(name, name)) for name, said in own.items())
        text = text or unmarked
        if set(own) <= found.panel and all(part.startswith("high ") for part in own.values()):
            text = text.replace(", high ", ", ")
        # A column's own spelling stands: pH is not PH.
        ours = text.startswith(("high ", "low ", "no ", "often "))
        texts.append(text[0].upper() + text[1:] if ours else text)
    for twins in _alike(texts):
        for row in twins:
            texts[row] += f" ({as_text(found.labels[row])})"
    return texts


def _name_parts(found: Traits, row: int) -> dict[str, str]:
    """By column. A cluster is named for what formed it, and not for an outcome."""
    effects = np.abs(found.deviations[row])
    places = marked_places(found, row, only_forming=bool(found.formed.any()))
    if own := [place for place in places if found.traits[place][0] in found.panel]:
        places = own
    return {
        found.traits[place][0]: _in_name(found, row, place)
        for place in places[: _IN_NAME + bool(own)]
        if effects[place] >= _NAMEWORTHY * effects[places[0]]
    }


def _in_name(found: Traits, row: int, place: int) -> str:
    name, level = found.traits[place]
    if level is None:
        return against_all(found, row, place).words
    answers = {YES_OR_NO.get(fold(str(other))) for column, other in found.traits if column == name}
    said = f"{name} = {level}"
    # A 0 or 1 may be a code, as for sex.
    if answers == {0, 1} and not level.isdecimal():
        said = name if YES_OR_NO[fold(level)] else f"no {name}"
    # A level can mark a cluster in which most rows lack it.
    return said if found.values[row, place] > 0.5 else f"often {said}"


def _told_apart(found: Traits, twins: list[int]) -> dict[int, tuple[str, str]]:
    """For clusters of one name, their figures in the column that spreads them out most."""
    twins = [row for row in twins if not np.isnan(found.values[row]).all()]
    if len(twins) < 2:
        return {}
    least = np.diff(np.sort(found.deviations[twins], axis=0), axis=0).min(axis=0)
    least[np.isnan(found.values[twins]).any(axis=0)] = 0
    least = least * found.formed if (least * found.formed).any() else least
    if not least.any():
        return {}
    place = int(least.round(9).argmax())
    (name, level), values = found.traits[place], found.values[twins, place].tolist()
    if level is None and not is_word(name):
        texts = [f"{name} near {text}" for text in figures(values)]
    else:
        texts = [f"{percent(v)} {name}{'' if level is None else ' = ' + level}" for v in values]
    return {row: (name, text) for row, text in zip(twins, texts, strict=True)}
