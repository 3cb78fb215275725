"""Formats that hold a sparse matrix and nothing else: Matrix Market and BIOM."""

from __future__ import annotations

import contextlib
import io
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mixinfer._arrow import Texts
from mixinfer._core import InvalidInput, LimitExceeded
from mixinfer._extras import require_extra

MAX_SIDE = 50_000_000

_BIOM_AXES = ("observation", "sample")


@dataclass(frozen=True, eq=False)
class Matrix:
    """A SciPy matrix, in COO, CSR or CSC form, that lies as it does in the file."""

    name: str
    values: Any
    row_names: Sequence[str] | Texts | None = None
    column_names: Sequence[str] | Texts | None = None
    samples_in_columns: bool = False


@contextlib.contextmanager
def _reading(name: str, form: str) -> Iterator[None]:
    try:
        yield
    except (InvalidInput, LimitExceeded):
        raise
    except (ValueError, LookupError, TypeError, OSError, OverflowError, RuntimeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InvalidInput(f"{name} is not a valid {form} file: {cause}") from None


def read_matrix_market(data: bytes, name: str) -> Matrix:
    import scipy.io
    import scipy.sparse

    # SciPy's parser needs the banner to come first, and the last line to be ended.
    text = data[data.find(b"%%") :] + b"\n"
    with _reading(name, "Matrix Market"):
        rows, columns, entries, _, field, _ = scipy.io.mminfo(io.BytesIO(text))
        if max(rows, columns) > MAX_SIDE:
            raise LimitExceeded(f"{name} has more than {MAX_SIDE:,} rows or columns")
        if entries > len(text):
            raise ValueError(f"it is too short for the {entries:,} entries that it declares")
        if field == "complex":
            raise ValueError("its entries are complex numbers")
        return Matrix(name, scipy.sparse.coo_matrix(scipy.io.mmread(io.BytesIO(text))))


def _numbers(rows: list[list[float]]) -> Any:
    """`np.array(rows)`, in a third of its time."""
    (width, *others) = set(map(len, rows)) or {3}
    if others:
        raise ValueError("the rows of its data differ in length")
    return np.fromiter(itertools.chain.from_iterable(rows), np.float64).reshape(-1, width)


def read_biom_json(data: bytes, name: str) -> Matrix:
    import scipy.sparse

    with _reading(name, "BIOM"):
        table = json.loads(data)
        rows, columns = ([str(entry["id"]) for entry in table[key]] for key in ("rows", "columns"))
        shape = len(rows), len(columns)
        cells = _numbers(table["data"])
        if table["matrix_type"] not in ("dense", "sparse"):
            raise ValueError(f"matrix_type must be dense or sparse; got {table['matrix_type']!r}")
        if table["matrix_type"] == "dense":
            values = scipy.sparse.coo_matrix(cells, shape=shape)
        else:
            row, column, count = cells.T
            values = scipy.sparse.coo_matrix((count, (row.astype(int), column.astype(int))), shape)
        return Matrix(name, values, rows, columns, samples_in_columns=True)


def read_biom_hdf5(data: bytes, name: str) -> Matrix:
    import scipy.sparse

    h5py = require_extra("h5py")
    with _reading(name, "BIOM"), h5py.File(io.BytesIO(data)) as file:
        rows, columns = (file[f"{k}/ids"].asstr("utf-8")[:].tolist() for k in _BIOM_AXES)
        parts = tuple(file[f"sample/matrix/{part}"][:] for part in ("data", "indices", "indptr"))
        values = scipy.sparse.csc_matrix(parts, shape=(len(rows), len(columns)))
        values.check_format()
        return Matrix(name, values, rows, columns, samples_in_columns=True)
