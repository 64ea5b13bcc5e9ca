"""The files that the app may read: those uploaded, the one named at the start, and examples."""

import io
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from starlette.requests import Request

from clustervet.app.recent import Recent
from clustervet.app.trial import check_safe_to_read
from clustervet.errors import InputError
from clustervet.files.limits import MAX_UNPACKED
from clustervet.files.loaded import Loaded
from clustervet.files.read import ReadOptions, load, sheet_names
from clustervet.files.source import FileLike, open_source

_MOST_FILES = 200


@dataclass(frozen=True, eq=False)
class File:
    """An upload is only ever in memory."""

    name: str
    content: bytes | Path
    is_example: bool = False

    def opened(self) -> FileLike:
        if isinstance(self.content, Path):
            return self.content
        stream = io.BytesIO(self.content)
        stream.name = self.name
        return stream

    @cached_property
    def sheets(self) -> list[str]:
        return sheet_names(self.opened())

    def load(self, reading: Mapping[str, Any]) -> Loaded:
        how = ReadOptions(**reading)
        if not (isinstance(self.content, Path) and self.content.is_dir()):
            check_safe_to_read(open_source(self.opened()), how)
        return load(self.opened(), how)


class Files:
    def __init__(self) -> None:
        self._held: Recent[str, File] = Recent(_MOST_FILES, 2 * MAX_UNPACKED)

    def add(self, file: File) -> str:
        key = secrets.token_hex(12)
        self._held.put(key, file, len(file.content) if isinstance(file.content, bytes) else 0)
        return key

    def __contains__(self, key: str) -> bool:
        return self._held.get(key) is not None

    def __getitem__(self, key: str) -> File:
        if (file := self._held.get(key)) is None:
            raise InputError("The app no longer holds that file. Open it again.")
        return file


class TooLarge(InputError):
    def __init__(self, limit: int) -> None:
        super().__init__(
            f"The limit here is {limit // 1024**2:,} MB. The clustervet command reads larger files."
        )


async def received(request: Request, limit: int) -> bytes:
    """The request's body, refused as soon as it is known to be too long."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge(limit)
    body = io.BytesIO()
    async for block in request.stream():
        if body.tell() + len(block) > limit:
            raise TooLarge(limit)
        body.write(block)
    return body.getvalue()


class Example(NamedTuple):
    title: str
    about: str
    make: Callable[[], pd.DataFrame]
    settings: Mapping[str, object] = {}


def _bundled(name: str, classes: str) -> pd.DataFrame:
    from sklearn import datasets

    found = getattr(datasets, f"load_{name}")(as_frame=True)
    return found.data.assign(**{classes: found.target_names[found.target]})


def _cloud() -> pd.DataFrame:
    size, *own = np.random.default_rng(0).normal(size=(4, 400))
    columns = {"height": 170 + 8 * size + 4 * own[0], "weight": 72 + 9 * size + 7 * own[1]}
    return pd.DataFrame(columns | {"age": 45 + 11 * own[2]}).round(1)


EXAMPLES = {
    "wine": Example(
        "Wines",
        "178 Italian wines from three cultivars",
        lambda: _bundled("wine", "cultivar"),
        {"truth": "cultivar"},
    ),
    "iris": Example(
        "Irises",
        "150 flowers of three species, two of them alike",
        lambda: _bundled("iris", "species"),
        {"truth": "species"},
    ),
    "cloud": Example("One crowd", "400 generated people, with no groups", _cloud),
}


def example_file(name: str) -> File:
    return File(f"{name}.csv", EXAMPLES[name].make().to_csv(index=False).encode(), True)
