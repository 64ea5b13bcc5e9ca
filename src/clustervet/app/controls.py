"""The settings that the page offers, under the names that it and its messages give them."""

from collections.abc import Mapping
from typing import NamedTuple

from clustervet.wording import as_flag, listed


class Control(NamedTuple):
    """`choices` map values to their words, the default first. Without any, a value is typed."""

    label: str
    choices: Mapping[object, str] = {}
    hint: str = ""


_AUTO: dict[object, str] = {"auto": "automatic"}
_FOUND: dict[object, str] = {None: "automatic"}

READING = {
    "sheet": Control("Sheet", _FOUND),
    "decimal": Control("Decimal mark", _FOUND | {".": "point (1.5)", ",": "comma (1,5)"}),
    "header": Control("Column names", _FOUND | {True: "in the first row", False: "none"}),
    "transpose": Control("Things to cluster", {False: "the rows", True: "the columns"}),
    "separator": Control(
        "Separator", _FOUND | {name: name for name in ("comma", "semicolon", "tab", "space")}
    ),
    "encoding": Control("Encoding", hint="such as cp1252"),
}
MAIN = {
    "scale": Control(
        "Scale",
        _AUTO
        | {"standard": "standardise", "minmax": "from 0 to 1"}
        | {"robust": "by quartiles", "none": "as given"},
    ),
    "method": Control(
        "Method",
        _AUTO
        | {"kmeans": "k-means", "pam": "k-medoids (PAM)", "gmm": "Gaussian mixture"}
        | {"ward": "Ward's linkage"}
        | {name: f"{name} linkage" for name in ("average", "complete", "single")}
        | {"hdbscan": "HDBSCAN"},
    ),
    "metric": Control(
        "Distance",
        _AUTO
        | {"euclidean": "Euclidean", "manhattan": "Manhattan", "cosine": "cosine"}
        | {"correlation": "correlation", "gower": "Gower (mixed)", "jaccard": "Jaccard"}
        | {"braycurtis": "Bray–Curtis", "precomputed": "the table holds distances"},
    ),
}
FURTHER = {
    "categories": Control("Categories", _AUTO | {"use": "use them", "describe": "only describe"}),
    "missing": Control(
        "Missing cells",
        {"fill": "fill from the row", "median": "fill with the median", "drop": "drop the row"},
    ),
    "missing_codes": Control("Codes for missing", hint="such as -999, or none"),
    "censored": Control(
        "Cells like <0.5",
        _AUTO | {"half": "half the limit", "limit": "the limit", "missing": "missing"},
    ),
    "match_case": Control("Letter case", {False: "ignore it", True: "keep apart"}),
    "noise": Control("Noise label", _AUTO | {None: "none", -1: "−1", 0: "0"}),
    "k_max": Control("Most groups", hint="automatic"),
    "exact": Control("Large tables", {False: "may be estimated", True: "measure every pair"}),
}
# By the keyword of `analyze` that names the columns in that role.
ROLES = {
    "columns": "use",
    "describe": "describe",
    "truth": "known classes",
    "labels": "labels to judge",
    "weights": "weights",
    "ignore": "ignore",
}
MARKS = {"log": "log", "categorical": "as category"}
_OTHERS = {"k": Control("Clusters"), "names": Control("Name the clusters")}
KEYWORDS = (*ROLES, *MARKS, *_OTHERS, *MAIN, *FURTHER)


def applies(keyword: str, labels_given: bool) -> bool:
    return keyword not in (("k", "k_max", "method") if labels_given else ("noise",))


def offered(group: Mapping[str, Control], labels_given: bool) -> dict[str, Control]:
    return {key: control for key, control in group.items() if applies(key, labels_given)}


def as_control(keyword: str, value: object = None) -> str:
    """A setting, as the page shows it.

    >>> as_control("scale", "none"), as_control("ignore", ["a", "b"]), as_control("sheet")
    ('“Scale: as given”', 'the role “ignore” for a and b', '“Sheet”')
    >>> as_control("k", range(3, 8))
    "the command's -k 3-7"
    """
    if isinstance(value, range):
        return f"the command's {as_flag(keyword, f'{value[0]}-{value[-1]}')}"
    if isinstance(value, list):
        value = listed(map(str, value))
    for kind, group in ("role", ROLES), ("box", MARKS):
        if keyword in group:
            return f"the {kind} “{group[keyword]}”" + ("" if value is None else f" for {value}")
    label, choices, _ = (READING | MAIN | FURTHER | _OTHERS).get(keyword, Control(keyword))
    return f"“{label}”" if value is None else f"“{label}: {(choices or _AUTO).get(value, value)}”"
