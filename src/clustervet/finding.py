"""Something to distrust."""

from collections.abc import Mapping
from typing import NamedTuple


class Finding(NamedTuple):
    """A short name for programs, what is wrong, and what to do.

    Where that is to run again, `settings` are the keywords of `analyze` to change.
    """

    code: str
    message: str
    remedy: str
    settings: Mapping[str, object] | None = None
