"""Files appear whole or not at all: they are written beside their place, then renamed."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clustervet.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to. It takes the place of `path` if the block succeeds."""
    try:
        target = Path(os.path.realpath(Path(path).expanduser()))
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(target.stat().st_mode):
                raise InputError(
                    f"Cannot write {os.fspath(path)!r}: it is not a file. Name a file."
                )
        # On Windows, the owner-only rights of `mkdtemp`'s folder would stay with the file.
        folder = target.parent / f".clustervet-{os.urandom(8).hex()}"
        try:
            folder.mkdir(0o777 if os.name == "nt" else 0o700)
            temporary = folder / target.name
            yield temporary
            with suppress(FileNotFoundError):
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror or error}. Close the file if it "
            "is open elsewhere, or choose another place."
        ) from None
