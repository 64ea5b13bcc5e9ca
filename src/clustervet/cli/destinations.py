"""Where results will be written is checked before any long work starts."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from clustervet.cli.options import Options, TableOptions
from clustervet.errors import InputError
from clustervet.files.parquet_parts import parts_of
from clustervet.files.write import output_format
from clustervet.wording import listed


def check_destinations(files: Sequence[str], options: TableOptions) -> None:
    paths = {flag: path.expanduser() for flag, path in options.destinations().items() if path}
    inputs = [part.file for file in files for part in parts_of(file)]
    for flag, path in paths.items():
        _check_file(flag, path, [*inputs, *filter(None, [options.annotations])])
    if len(set(map(os.path.realpath, paths.values()))) < len(paths):
        raise InputError(f"{listed(paths)} need a file each. Give them different names.")
    if options.output:
        output_format(options.output)
    if not isinstance(options, Options):
        return
    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page: end {str(options.report)!r} with .html.")
    if options.plots:
        folder = options.plots.expanduser().absolute()
        _check_name("--plots", folder)
        _check_folder("--plots", next(p for p in [folder, *folder.parents] if os.path.exists(p)))


def _check_name(flag: str, path: Path) -> None:
    """A name may be too long, or a link may lead round in a circle."""
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
    except OSError as error:
        raise InputError(
            f"{flag} {str(path)!r:.200}: {error.strerror}. Choose another name."
        ) from None


def _check_file(flag: str, path: Path, files: Sequence[str]) -> None:
    _check_name(flag, path)
    if any(_is_input(path, file) for file in files):
        raise InputError(f"{flag} {str(path)!r} would replace the input. Choose another name.")
    if os.path.exists(path) and not path.is_file():
        raise InputError(f"{flag} {str(path)!r} exists and is not a file. Choose another name.")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise InputError(f"{flag} {str(path)!r} is read-only. Choose another name.")
    _check_folder(flag, path.parent)


def _is_input(path: Path, file: str) -> bool:
    with suppress(OSError, ValueError):
        source = os.fstat(sys.stdin.fileno()) if file == "-" else Path(file).expanduser().stat()
        return os.path.samestat(source, path.stat())
    return False


def _check_folder(flag: str, folder: Path) -> None:
    if not os.path.isdir(folder):
        raise InputError(f"{flag}: there is no folder {str(folder)!r}. Make it, or choose another.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{flag}: the folder {str(folder)!r} is read-only. Choose another.")
