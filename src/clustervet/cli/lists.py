"""`-k 3 5 8` and `--method kmeans ward`: several values, which a file's name may follow."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from itertools import chain
from typing import Literal, get_args

from clustervet.errors import InputError

MethodName = Literal[
    "auto", "kmeans", "pam", "gmm", "hdbscan", "ward", "complete", "average", "single"
]
_RANGE = re.compile(r"(\d{1,9})(?:(?:[-–:]|\.\.)(\d{1,9}))?", re.ASCII)


def _is_method(word: str) -> bool:
    """A misspelt one too, so that it is not reported as a missing file."""
    return word.isalpha() and bool(get_close_matches(word, get_args(MethodName), cutoff=0.75))


_TAKES: dict[str, Callable[[str], object]] = {
    "-k": _RANGE.fullmatch,
    "--k": _RANGE.fullmatch,
    "--method": _is_method,
}


def with_repeated_options(arguments: Sequence[str]) -> Iterator[str]:
    """The arguments, with the option written again before each of its further values.

    >>> " ".join(with_repeated_options("-k 3 5,8 --method ward pam a.csv".split()))
    '-k 3 -k 5 -k 8 --method ward --method pam a.csv'
    """
    flag, before = "", ""
    for word in arguments:
        values = [*filter(None, word.split(","))]
        further = flag and values and all(map(_TAKES[flag], values)) and not os.path.isfile(word)
        if values and (before in _TAKES or further):
            repeated = [*chain.from_iterable((flag, value) for value in values)]
            yield from repeated[before in _TAKES :]
        else:
            yield word
            name = "-k" if re.match(r"-k\d", word) else word.partition("=")[0]
            flag = name if name in _TAKES else ""
        before = word


def numbers_of_clusters(words: Sequence[str] | None) -> int | Iterator[int] | None:
    """
    >>> numbers_of_clusters(["4"]), list(numbers_of_clusters(["2-4", "8"]))
    (4, [2, 3, 4, 8])
    """
    if not words:
        return None
    ranges = []
    for word in ",".join(words).split(","):
        found = _RANGE.fullmatch(word.strip())
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]):
            raise InputError(
                f"-k takes a whole number from 1, or several as in 3-7 or 3 5 8, not {word!r}."
            )
        ranges.append(range(int(found[1]), int(found[2] or found[1]) + 1))
    return ranges[0][0] if sum(map(len, ranges)) == 1 else chain.from_iterable(ranges)
