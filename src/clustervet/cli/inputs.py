"""From the files named at the command to one table."""

import glob
import os
import re
from collections.abc import Iterator, Sequence, Sized
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from clustervet.cli.options import TableOptions
from clustervet.compute.parallel import use_workers
from clustervet.errors import InputError
from clustervet.files.annotations import annotated, lacks_header
from clustervet.files.loaded import Loaded
from clustervet.files.parquet_parts import by_number
from clustervet.files.read import ReadOptions, load, load_several
from clustervet.files.write import check_fits


def expanded_files(files: Sequence[str]) -> list[str]:
    """Windows shells leave patterns as they are. Others expand them with part.10 before part.2."""
    if not files:
        raise InputError("Name the file to read, before any option that takes several columns.")
    if list(files) in (sorted(files), sorted(files, key=lambda file: re.sub(r"\W", "", file))):
        files = sorted(files, key=by_number)
    expanded: list[str] = []
    for file in files:
        expanded += (
            [file] if os.path.exists(file) else sorted(glob.glob(file), key=by_number) or [file]
        )
    return expanded


@contextmanager
def limited_threads(count: int | None) -> Iterator[None]:
    with ExitStack() as stack:
        if count is not None:
            stack.enter_context(use_workers(count))
            stack.enter_context(threadpool_limits(count))
        yield


def load_files(
    files: Sequence[str], options: TableOptions, added: Sized
) -> tuple[Loaded, list[str]]:
    """The table, and the names of the columns that its annotations gave it."""
    loaded = load_several(files, ReadOptions(**options.reading()))
    joined: list[str] = []
    if sheet := options.annotations:
        try:
            lines = load(sheet)
            if lacks_header(loaded, lines) and os.path.isfile(sheet):
                lines = load(sheet, ReadOptions(header=False))
        except InputError as error:
            raise InputError(f"--annotations: {error}") from None
        loaded, joined = annotated(loaded, lines, os.path.basename(sheet))
    if options.output:
        check_fits(options.output, loaded, len(added))
    return loaded, joined
