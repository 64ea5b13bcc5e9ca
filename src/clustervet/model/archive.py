"""The model file: a zip of one JSON document and the `.npy` arrays that it names.

A tree of dataclasses is written and read by its fields' annotations, so a file can only ever
make objects of the annotated types.
"""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Hashable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from clustervet.atomic import replacing
from clustervet.errors import InputError
from clustervet.types import Array

FORMAT, VERSION = "clustervet model", 2
MAX_BYTES, MAX_DOCUMENT_BYTES = 1024**3, 64 * 1024**2
_DOCUMENT = "model.json"

Stored = TypeVar("Stored")
_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def save(value: Stored, kind: type[Stored], path: str | os.PathLike[str]) -> None:
    arrays: dict[str, Array] = {}
    document = {"format": FORMAT, "version": VERSION, "model": _encoded(value, kind, "", arrays)}
    text = json.dumps(document, allow_nan=False).encode()
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as file:
        # A bare `ZipInfo` has a fixed date, so the same model gives the same bytes.
        file.writestr(zipfile.ZipInfo(_DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            with file.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, np.ascontiguousarray(array), allow_pickle=False)
        _check_size(file, "The model")


def load(
    kind: type[Stored], path: str | os.PathLike[str], check: Callable[[Stored], None]
) -> Stored:
    """`check` raises if the parts do not fit together."""
    name = repr(os.fspath(path))
    try:
        stream = Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"Cannot open the model {name}: {error.strerror}.") from None
    with stream, np.errstate(all="ignore"):
        other = _Refusal(f"{name} is not a clustervet model. Name a file that was saved as one.")
        if stream.read(2) != b"PK":
            raise other
        try:
            with zipfile.ZipFile(stream) as file:
                if _DOCUMENT not in file.namelist():
                    raise other
                _check_size(file, name)
                document = json.loads(file.read(_DOCUMENT))
                if document["format"] != FORMAT:
                    raise other
                if document["version"] > VERSION:
                    raise _Refusal(
                        f"{name} is in a newer format (version {document['version']}) than this "
                        f"clustervet reads ({VERSION}). Upgrade clustervet."
                    )
                value: Stored = _decoded(document["model"], kind, cache(lambda n: _array(file, n)))
            check(value)
        except _Refusal:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"The model {name} is damaged ({error!s:.200}). Copy it again, or save it again."
            ) from None
    return value


class _Refusal(InputError):
    """Says more than that the file is damaged."""


# What bad bytes or bad values can raise, in zipfile, json and NumPy.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError),
    *(ValueError, TypeError, LookupError, ArithmeticError, AttributeError),
)


def _check_size(file: zipfile.ZipFile, name: str) -> None:
    """A member is never unpacked past the size that it declares."""
    total = sum(member.file_size for member in file.infolist())
    if total > MAX_BYTES or file.getinfo(_DOCUMENT).file_size > MAX_DOCUMENT_BYTES:
        raise _Refusal(
            f"{name} is too large: a model file may unpack to {MAX_BYTES // 1024**2:,} MB, and "
            f"its JSON to {MAX_DOCUMENT_BYTES // 1024**2} MB. Use fewer columns or clusters."
        )


def _array(file: zipfile.ZipFile, name: str) -> Array:
    """Read whole first, which checks the checksum, and so that no header can ask for memory."""
    stream = io.BytesIO(file.read(name))
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "bif" or fortran or math.prod(shape) == 0 < max(shape):
        raise ValueError(f"{name} is no array of numbers")
    return np.frombuffer(stream.read(), dtype).reshape(shape)


def _encoded(value: Any, kind: Any, place: str, arrays: dict[str, Array]) -> object:
    """JSON data. A field that may hold several dataclasses says which, by its `type`."""
    if isinstance(value, np.ndarray):
        arrays[f"{place[1:]}.npy"] = value
        return f"{place[1:]}.npy"
    if is_dataclass(value):
        own = next(one for one in _choices(kind) if is_dataclass(one) and isinstance(value, one))  # type: ignore[arg-type]
        named = {"type": own.__name__} if sum(map(is_dataclass, _choices(kind))) > 1 else {}  # type: ignore[union-attr]
        return named | {
            f.name: _encoded(
                getattr(value, f.name), _hints(own)[f.name], f"{place}/{f.name}", arrays
            )
            for f in fields(own)
        }
    if isinstance(value, list | tuple) and (listed := _listed(kind)):
        return [
            _encoded(v, _item(listed, at), f"{place}/{at}", arrays) for at, v in enumerate(value)
        ]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    return value if isinstance(value, str | int | float | None) else str(value)


def _decoded(data: Any, kind: Any, array: Callable[[str], Array]) -> Any:
    if isinstance(data, dict) and set(data) == {"float"}:
        data = float(data["float"])
    if isinstance(data, list) and (listed := _listed(kind)):
        return get_origin(listed)(
            _decoded(v, _item(listed, at), array) for at, v in enumerate(data)
        )
    for one in _choices(kind):
        if isinstance(data, str) and get_origin(one) is np.ndarray:
            stored, (wanted,) = array(data), get_args(get_args(one)[1])
            return stored.copy() if wanted is Any else stored.astype(wanted, casting="safe")
        if isinstance(data, dict) and is_dataclass(one) and isinstance(one, type):
            if data.get("type", one.__name__) == one.__name__:
                names = [f.name for f in fields(one) if f.name in data or f.default is MISSING]
                return one(**{n: _decoded(data[n], _hints(one)[n], array) for n in names})
        elif type(data) is one or (one, type(data)) in ((float, int), (Hashable, str)):
            return data
    raise TypeError(f"{data!r:.40} stands where it cannot")


def _choices(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _listed(kind: Any) -> Any:
    return next((one for one in _choices(kind) if get_origin(one) in (list, tuple)), None)


def _item(listed: Any, place: int) -> Any:
    items = get_args(listed)
    return items[0] if len(items) == 1 or items[1] is ... else items[place]
