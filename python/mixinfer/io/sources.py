"""From a path, a stream or an object in memory to a table. A file's first bytes give its format."""

from __future__ import annotations

import io
import os
import sys
from pathlib import Path
from typing import Any, BinaryIO

from mixinfer._core import InvalidInput, LimitExceeded
from mixinfer.counts.table import is_frame
from mixinfer.io import sparse
from mixinfer.io.delimited import read_delimited
from mixinfer.io.frames import read_frame
from mixinfer.io.margins import without_margins
from mixinfer.io.options import FileOptions
from mixinfer.io.sheet import Sheet

MAX_FILE_BYTES = 2**31

_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HDF5 = b"\x89HDF"


def read_source(source: Any, options: FileOptions) -> Sheet | sparse.Matrix:
    if is_frame(source):
        table = read_frame(source)
    elif hasattr(source, "tocoo"):
        table = sparse.Matrix("a sparse matrix", source.tocoo())
    else:
        table = _parse(*_contents(source, options.encoding), options)
    return without_margins(table) if isinstance(table, Sheet) else table


def _too_large(name: str) -> LimitExceeded:
    return LimitExceeded(
        f"{name} is past the limit of {MAX_FILE_BYTES / 2**30:g} GiB for a file. A table that is "
        "mostly zeros is far smaller as Matrix Market, as BIOM or in long format"
    )


def _read_within_limit(stream: BinaryIO | io.BufferedIOBase, name: str, encoding: str) -> bytes:
    kept = io.BytesIO()
    while block := stream.read(2**22):
        kept.write(block.encode(encoding) if isinstance(block, str) else block)
        if kept.tell() > MAX_FILE_BYTES:
            raise _too_large(name)
    return kept.getvalue()


def _contents(source: Any, encoding: str) -> tuple[bytes, str]:
    if isinstance(source, str) and source == "-":
        return _read_within_limit(sys.stdin.buffer, "standard input", encoding), "standard input"
    if hasattr(source, "read"):
        return _read_within_limit(source, "the stream", encoding), "the stream"
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput(
            "the source must be a path, an open file, a data frame or a sparse matrix; got a "
            f"{type(source).__name__}"
        )
    path = Path(source).expanduser()
    with path.open("rb") as stream:
        if not path.is_file():
            return _read_within_limit(stream, path.name, encoding), path.name
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large(path.name)
        return stream.read(), path.name


def _gunzip(data: bytes, name: str) -> bytes:
    import gzip
    import zlib

    try:
        return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)), name, "")
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"{name} is a damaged gzip file: {error}") from None


def _parse(data: bytes, name: str, options: FileOptions) -> Sheet | sparse.Matrix:
    if data.startswith(_GZIP):
        data = _gunzip(data, name)
    if data.startswith(_WORKBOOKS):
        from mixinfer.io.excel import read_workbook

        return read_workbook(data, name, options)
    if data.startswith(_HDF5):
        return sparse.read_biom_hdf5(data, name)
    start = data[:100].decode("utf-8-sig", "ignore").lstrip().lower()
    if start.startswith("%%matrixmarket"):
        return sparse.read_matrix_market(data, name)
    if start.startswith("{"):
        return sparse.read_biom_json(data, name)
    return read_delimited(data, name, options)
