"""Saved results: a zip archive of a JSON manifest and NumPy arrays, as docs/files.md describes."""

from __future__ import annotations

import json
import math
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import mixinfer
from mixinfer._core import InvalidInput
from mixinfer._values import Value
from mixinfer.io.atomic import replacing
from mixinfer.io.classes import can_be_saved, restored

VERSION = 1
MAX_UNPACKED_BYTES = 32 * 2**30

_MANIFEST = "mixinfer.json"
_ARRAY_KINDS = "biufU"
# Deflate unpacks to at most about a thousand times its size; other methods have no such bound.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _checksum(objects: Any, archive: zipfile.ZipFile) -> int:
    """Zip's checksums show damage. This one, of them all, shows an edit to a single member."""
    arrays = sorted((m.filename, m.CRC) for m in archive.filelist if m.filename.endswith(".npy"))
    return zlib.crc32(json.dumps([objects, arrays]).encode())


class _Writer:
    """Lists each object after those that it holds, and once, however many fields share it."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.objects: list[dict[str, Any]] = []
        self._archive = archive
        self._written: dict[int, tuple[Any, dict[str, Any]]] = {}

    def encode(self, item: Any) -> Any:
        if isinstance(item, np.generic):
            item = item.item()
        if isinstance(item, float) and not math.isfinite(item):
            return {"float": repr(item)}
        if item is None or isinstance(item, str | int | float):
            return item
        if isinstance(item, tuple | list):
            return [part if type(part) is str else self.encode(part) for part in item]
        if isinstance(item, Mapping):
            return {"dict": [self.encode(pair) for pair in item.items()]}
        if id(item) not in self._written:
            # Holding the item keeps its id from being used again.
            write = self._array if isinstance(item, np.ndarray) else self._object
            self._written[id(item)] = (item, write(item))
        return self._written[id(item)][1]

    def _array(self, array: Any) -> dict[str, Any]:
        if array.dtype.kind not in _ARRAY_KINDS:
            raise InvalidInput(f"an array of {array.dtype} cannot be saved")
        name = f"arrays/{len(self._archive.filelist)}.npy"
        with self._archive.open(name, "w", force_zip64=True) as member:
            np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
        return {"array": name}

    def _object(self, value: Any) -> dict[str, Any]:
        if not can_be_saved(type(value)):
            raise InvalidInput(f"a {type(value).__name__} cannot be saved")
        fields = {name: self.encode(field) for name, field in value.__getstate__().items()}
        self.objects.append({"class": type(value).__name__, "fields": fields})
        return {"object": len(self.objects) - 1}


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.objects: list[Value] = []
        self._archive = archive
        self._arrays: dict[str, Any] = {}

    def add_object(self, entry: dict[str, Any]) -> None:
        state = {name: self._decode(field) for name, field in entry["fields"].items()}
        self.objects.append(restored(entry["class"], state))

    def _decode(self, item: Any) -> Any:
        match item:
            case list():
                return tuple(part if type(part) is str else self._decode(part) for part in item)
            case {"float": "nan" | "inf" | "-inf" as text}:
                return float(text)
            case {"dict": list(pairs)}:
                return dict(self._decode(pairs))
            case {"object": int(place)} if 0 <= place < len(self.objects):
                return self.objects[place]
            case {"array": str(name)}:
                if name not in self._arrays:
                    self._arrays[name] = self._array(name)
                return self._arrays[name]
            case dict():
                raise ValueError("a field has an unknown form")
        return item

    def _array(self, name: str) -> Any:
        """Memory follows the bytes that are there, whatever shape the header claims."""
        with self._archive.open(name) as member:
            np.lib.format.read_magic(member)
            shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
            if dtype.kind not in _ARRAY_KINDS or not dtype.isnative:
                raise ValueError(f"{name} is not a plain array")
            cells = np.frombuffer(member.read(), dtype)
        return cells.reshape(shape, order="F" if by_columns else "C")


def save(value: Value, path: str | os.PathLike[str]) -> None:
    """Writes a result, a model or a table of counts. A failed write leaves an older file intact."""
    if not isinstance(value, Value):
        raise InvalidInput(f"a {type(value).__name__} cannot be saved")
    with (
        replacing(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        writer = _Writer(archive)
        writer.encode(value)
        manifest = {
            "version": VERSION,
            "written_by": f"mixinfer {mixinfer.__version__}",
            "checksum": _checksum(writer.objects, archive),
            "objects": writer.objects,
        }
        with archive.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest, allow_nan=False).encode())


def _restore(archive: zipfile.ZipFile) -> Value:
    if _MANIFEST not in archive.namelist():
        raise ValueError(f"it holds no {_MANIFEST}")
    if sum(member.file_size for member in archive.filelist) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it would unpack to more than {MAX_UNPACKED_BYTES >> 30} GiB")
    if any(member.compress_type not in _COMPRESSIONS for member in archive.filelist):
        raise ValueError("it is compressed in another way than deflate")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["version"] > VERSION:
        raise _NewerFormat(manifest["version"])
    if manifest["checksum"] != _checksum(manifest["objects"], archive):
        raise ValueError("it was changed after it was saved")
    reader = _Reader(archive)
    for entry in manifest["objects"]:
        reader.add_object(entry)
    return reader.objects[-1]


class _NewerFormat(Exception):
    pass


def load(path: str | os.PathLike[str]) -> Any:
    """Restores what `save` wrote. Nothing in the file is run as code."""
    with Path(path).expanduser().open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                return _restore(archive)
        except _NewerFormat as newer:
            raise InvalidInput(
                f"{path} was saved in format {newer} by a newer mixinfer, and this one reads "
                f"format {VERSION}. Install the newer version to load it"
            ) from None
        except MemoryError:  # No sign of damage.
            raise
        except Exception as error:  # Damage can surface as any error of zip, JSON or NumPy.
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InvalidInput(
                f"{path} is damaged, or was not saved by mixinfer: {cause}"
            ) from error
