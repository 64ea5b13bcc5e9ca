"""The command and the Python call that give what the page shows."""

import shlex
from collections.abc import Mapping
from typing import Any

from clustervet.wording import as_flag


def command(file: str, reading: Mapping[str, Any], settings: Mapping[str, Any]) -> str:
    """
    >>> command("a b.csv", {"header": False}, {"k": 3, "ignore": ["id", "-x"]})
    "clustervet analyze 'a b.csv' --no-header -k 3 --ignore=id --ignore=-x"
    """
    verb = "score" if "labels" in settings else "analyze"
    flags = (_flag(keyword, value) for keyword, value in {**reading, **settings}.items())
    return " ".join(
        ["clustervet", verb, shlex.quote(f"./{file}" if file[0] == "-" else file), *flags]
    )


def _flag(keyword: str, value: object) -> str:
    values = value if isinstance(value, list) else ["none" if value is None else value]
    if any(str(each).startswith("-") for each in values):
        return shlex.join(f"{as_flag(keyword, None)}={each}" for each in values)
    return as_flag(keyword, value if isinstance(value, bool) else values)


def python_call(file: str, reading: Mapping[str, Any], settings: Mapping[str, Any]) -> str:
    def arguments(first: str, keywords: Mapping[str, Any]) -> str:
        return ", ".join([first, *(f"{name}={value!r}" for name, value in keywords.items())])

    return (
        "import clustervet as cv\n\n"
        f"table = cv.read_table({arguments(repr(file), reading)})\n"
        f"result = cv.analyze({arguments('table', settings)})"
    )
