"""The error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a misspelt column, metric or option, with the nearest known name."""
    names = [str(candidate) for candidate in known]
    by_folded = {candidate.casefold(): candidate for candidate in names}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    if nearest:
        return InputError(f"Unknown {kind} {name!r}. Did you mean {by_folded[nearest[0]]!r}?")
    more = f" and {len(names) - 20} more" if len(names) > 20 else ""
    return InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(names[:20])}{more}.")
