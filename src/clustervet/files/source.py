"""The bytes of a table, from a file, a pipe or a gzip wrapper, to be read more than once."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias, cast, runtime_checkable

from clustervet.errors import InputError
from clustervet.files.limits import check_unpacked

FileLike: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]
BLOCK_BYTES = 1 << 18


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    stored: Path | bytes
    size: int
    gzipped: bool = False

    @property
    def plain_path(self) -> Path | None:
        """The file, if it holds the table's bytes as they are."""
        return self.stored if isinstance(self.stored, Path) and not self.gzipped else None

    def open(self) -> IO[bytes]:
        stored = self.stored if isinstance(self.stored, Path) else io.BytesIO(self.stored)
        if self.gzipped:
            return cast(IO[bytes], gzip.open(stored))
        return stored.open("rb") if isinstance(stored, Path) else stored

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def blocks(self) -> Iterator[bytes]:
        with self.open() as stream:
            while block := stream.read(BLOCK_BYTES):
                yield block


@runtime_checkable
class _Readable(Protocol):
    def read(self, size: int, /) -> bytes | str: ...


def open_source(file: FileLike) -> Source:
    """`file` is a path, "-" for standard input, or an open file."""
    if isinstance(file, str | os.PathLike):
        piped = os.fspath(file) == "-"
        source = _gathered("standard input", sys.stdin.buffer) if piped else _on_disk(Path(file))
    elif isinstance(file, _Readable):
        source = _gathered(str(getattr(file, "name", "the file")), file)
    else:
        raise InputError(f"Give a path or an open file to read, not a {type(file).__name__}.")
    return _unpacked(source) if source.start(2) == b"\x1f\x8b" else source


def _on_disk(path: Path) -> Source:
    try:
        with path.expanduser().open("rb") as stream:
            if path.expanduser().is_file():
                return Source(str(path), path.expanduser(), os.fstat(stream.fileno()).st_size)
            return _gathered(str(path), stream)
    except FileNotFoundError:
        beside = os.listdir(path.parent) if os.access(path.parent, os.R_OK) else []
        nearest = get_close_matches(path.name, beside, n=1, cutoff=0.75)
        remedy = (
            f"Did you mean {str(path.parent / nearest[0])!r}?" if nearest else "Check the path."
        )
        raise InputError(f"File not found: {str(path)!r}. {remedy}") from None
    except OSError as error:
        raise InputError(
            f"Cannot open {str(path)!r}: {error.strerror}. Name a file that you can read."
        ) from None


def _gathered(name: str, stream: IO[Any]) -> Source:
    gathered = io.BytesIO()
    while block := stream.read(BLOCK_BYTES):
        gathered.write(block.encode() if isinstance(block, str) else block)
        check_unpacked(gathered.tell(), gathered.tell())
    return Source(name, gathered.getvalue(), gathered.tell())


def _unpacked(packed: Source) -> Source:
    source, size = replace(packed, gzipped=True), 0
    try:
        for block in source.blocks():
            size += len(block)
            check_unpacked(size, packed.size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{packed.name} is a damaged gzip file ({error}). Download or pack it again."
        ) from None
    return replace(source, size=size)
