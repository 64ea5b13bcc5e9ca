"""When two spellings of a name or a level are the same."""

import re
import unicodedata


def fold(text: str) -> str:
    """The form in which spellings that differ in case, spaces, width or a full stop are equal."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold().removesuffix(".")


def loosely(name: str) -> str:
    """R turns ctrl-1 into ctrl.1, and 1a into X1a. Spreadsheets turn 007 into 7."""
    return re.sub(r"^x?0*(?=\d)", "", re.sub(r"[\W_]", ".", fold(name)))


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
