"""Arrays of any kind, as views that the core reads in place."""

from __future__ import annotations

from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput


def is_matrix(values: Any) -> bool:
    """Whether `values` is a plain or a sparse array of rows, which has no names."""
    return (type(values) is np.ndarray or hasattr(values, "tocsr")) and values.ndim == 2


def view_of(values: Any) -> _core.CountsView:
    if not (is_matrix(values) and hasattr(values, "tocsr")):
        return _core.CountsView(_readable(_as_array(values)))
    if values.dtype.kind not in "biuf":
        raise InvalidInput(f"a sparse table must hold real numbers; got {values.dtype}")
    rows = values.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return sparse_view(rows.shape[1], rows.indptr, rows.indices, rows.data)


def sparse_view(width: int, starts: Any, columns: Any, values: Any) -> _core.CountsView:
    kind = np.int32 if starts.dtype == columns.dtype == np.int32 else np.int64
    starts, columns = np.ascontiguousarray(starts, kind), np.ascontiguousarray(columns, kind)
    return _core.CountsView(width, starts, columns, _readable(values))


def _readable(array: Any) -> Any:
    """In the narrowest type that the core reads and that keeps every count."""
    wide = np.int64 if array.dtype.kind == "i" else np.float64
    return np.require(array, np.int32 if np.can_cast(array.dtype, np.int32) else wide, ["C", "A"])


def _as_array(values: Any) -> Any:
    """`values` as a table of numbers, or an error that names the row or cell in the way."""
    if hasattr(values, "mask") and isinstance(values, np.ndarray):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        array = np.asarray(values)
    except ValueError:
        sizes = [np.size(row) for row in values]
        row = next((i for i, size in enumerate(sizes) if size != sizes[0]), 0)
        raise InvalidInput(f"row {row} has {sizes[row]} cells but row 0 has {sizes[0]}") from None
    if array.ndim != 2:
        raise InvalidInput(
            "counts must be a table with a row for each cluster and a column for each category; "
            f"got shape {array.shape}. For successes out of trials, use Counts.from_successes"
        )
    if array.dtype.kind in "biuf":
        return array
    numbers = np.empty(array.shape)
    for (row, column), cell in np.ndenumerate(array.astype(object)):
        try:
            numbers[row, column] = np.nan if cell is None else float(cell)
        except (TypeError, ValueError, OverflowError):
            raise _core.InvalidCell(row, column, f"{cell!r} is not a count") from None
    return numbers
