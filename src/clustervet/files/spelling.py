"""When two spellings of a name or a level are the same."""

import unicodedata


def fold(text: str) -> str:
    """The form in which spellings that differ in case, spaces, width or a full stop are equal."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold().removesuffix(".")


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
