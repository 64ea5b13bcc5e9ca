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
from clustervet.files.loaded import Loaded, NoRows, stacked
from clustervet.files.read import load
from clustervet.files.write import check_fits
from clustervet.wording import listed

_NAMES_ROW = re.compile(r"\b[Rr]ows? \d")


def expanded_files(files: Sequence[str]) -> list[str]:
    """Windows shells leave patterns as they are, and a Parquet table is often a folder."""
    if not files:
        raise InputError("Name the file to read, before any option that takes several columns.")
    expanded: list[str] = []
    for file in files:
        pattern = os.path.join(glob.escape(file), "*.parquet") if os.path.isdir(file) else file
        expanded += [file] if os.path.isfile(file) else sorted(glob.glob(pattern)) or [file]
    return expanded


@contextmanager
def limited_threads(count: int | None) -> Iterator[None]:
    with ExitStack() as stack:
        if count is not None:
            stack.enter_context(use_workers(count))
            stack.enter_context(threadpool_limits(count))
        yield


def load_files(files: Sequence[str], options: TableOptions, added: Sized) -> Loaded:
    parts: list[Loaded] = []
    for file in files:
        try:
            parts.append(part := load(file, **options.reading()))
        except NoRows:
            continue
        except InputError as error:
            unnamed = len(files) > 1 and file not in str(error)
            raise (InputError(f"{file}: {error}") if unnamed else error) from None
        if len(files) > 1:
            notes = part.table.attrs["notes"]
            name = os.path.basename(file)
            notes[:] = [f"{name}: {note}" if _NAMES_ROW.search(note) else note for note in notes]
        if part.names != parts[0].names:
            raise InputError(
                f"{file} has other columns ({listed(part.names)}) than {files[0]} "
                f"({listed(parts[0].names)}). Give one file, or several with the same columns."
            )
    if not parts:
        raise NoRows
    loaded = parts[0] if len(parts) == 1 else stacked(parts).noting(f"Read {len(parts)} files.")
    if options.output:
        check_fits(options.output, loaded, len(added))
    return loaded
