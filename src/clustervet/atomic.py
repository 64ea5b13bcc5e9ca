"""Files appear whole or not at all: they are written beside their place, then renamed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from clustervet.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to. It takes the place of `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {os.fspath(path)!r}: it is not a file. Name a file.")
    try:
        with TemporaryDirectory(prefix=".clustervet-", dir=target.parent) as folder:
            temporary = Path(folder, target.name)
            yield temporary
            with suppress(FileNotFoundError):
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror or error}. Close the file if it "
            "is open elsewhere, or choose another place."
        ) from None
