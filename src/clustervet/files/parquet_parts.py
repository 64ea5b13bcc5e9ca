"""A Parquet table that is saved as a folder of files."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from clustervet.errors import InputError
from clustervet.files.binary import reading_parquet, require_pyarrow


class Part(NamedTuple):
    """A file, with the Arrow values of the columns that folders such as `year=2024` stand for."""

    file: str
    keys: dict[str, Any]


def by_number(name: str) -> list[str | int]:
    """The order in which part.2 comes before part.10."""
    return [int(text) if at % 2 else text for at, text in enumerate(re.split(r"(\d+)", name))]


def is_parquet_file(file: str) -> bool:
    """By both ends, since text can start with the same four letters."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return False
    with open(file, "rb") as stream:
        return stream.read(4) == b"PAR1" and bool(stream.seek(-4, 2)) and stream.read() == b"PAR1"


def parts_of(path: str) -> list[Part]:
    """The Parquet files in a folder. Anything else is its own one part."""
    if not os.path.isdir(folder := os.path.expanduser(path)):
        return [Part(path, {})]
    # Writers keep their own records under names that start with _ or a dot.
    files = [
        file.as_posix()
        for file in Path(folder).rglob("*")
        if not any(name[0] in "_." for name in file.relative_to(folder).parts)
        and ((file.suffix == ".parquet" and file.is_file()) or is_parquet_file(str(file)))
    ]
    if not files:
        raise InputError(
            f"Cannot open {path!r}: it is a folder with no Parquet files. Name a file."
        )
    require_pyarrow()
    import pyarrow
    from pyarrow import dataset

    files.sort(key=by_number)
    with reading_parquet(path):
        whole = dataset.dataset(
            files, partitioning="hive", partition_base_dir=Path(folder).as_posix()
        )
    found = [
        dataset.get_partition_keys(part.partition_expression) for part in whole.get_fragments()
    ]
    fields = [field for field in whole.schema if any(field.name in keys for keys in found)]
    return [
        Part(
            file, {field.name: pyarrow.scalar(keys.get(field.name), field.type) for field in fields}
        )
        for file, keys in zip(files, found, strict=True)
    ]
