"""pandas and Polars data frames. Neither library is imported: a frame brings its own."""

from __future__ import annotations

from typing import Any

import numpy as np

from mixinfer._arrow import Texts, clean_name
from mixinfer._core import InvalidInput
from mixinfer.io.cells import as_cells, to_text
from mixinfer.io.sheet import Column, Sheet
from mixinfer.io.sparse import Matrix

_NAME = "the data frame"


def read_frame(frame: Any) -> Sheet | Matrix:
    """Rows are numbered from 0, as `iloc` numbers them."""
    if 0 in frame.shape:
        raise InvalidInput(f"{_NAME} is empty")
    rows = range(len(frame))
    if hasattr(type(frame), "get_columns"):
        return Sheet(
            _NAME,
            [_column(s.name, _polars_cells(s)) for s in frame.get_columns()],
            rows,
            from_file=False,
        )
    index = None if _is_default(frame.index) else index_of(frame)
    dtypes = set(frame.dtypes.tolist())
    if all(getattr(dtype, "fill_value", None) == 0 for dtype in dtypes):
        names = [clean_name(to_text(name)) for name in frame.columns]
        return Matrix(_NAME, frame.sparse.to_coo(), index.texts if index else None, names)
    if len(dtypes) == 1 and _is_plain(*dtypes):
        cells = list(frame.to_numpy().T)  # Far quicker than a Series for each of many columns.
    else:
        cells = [_pandas_cells(series) for _, series in frame.items()]
    return Sheet(
        _NAME, list(map(_column, frame.columns.tolist(), cells)), rows, from_file=False, index=index
    )


def index_of(frame: Any) -> Column:
    return _column(frame.index.name or "index", _pandas_cells(frame.index))


def _column(name: object, cells: Any) -> Column:
    return Column(clean_name(to_text(name)), cells, ".,")


def _texts(strings: Any) -> Texts:
    """From a PyArrow array, or chunks of one."""
    import pyarrow as pa

    return Texts(
        pa.table([strings], ["text"])[0].cast("large_string").fill_null("").combine_chunks()
    )


def _is_default(index: Any) -> bool:
    return type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _pandas_cells(series: Any) -> Any:
    if _is_plain(series.dtype):
        return series.to_numpy()
    if series.dtype.kind in "biuf":
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    if series.dtype.type is str and getattr(series.dtype, "storage", "") == "pyarrow":
        return _texts(series.array.__arrow_array__())
    return as_cells(series.tolist())


def _polars_cells(series: Any) -> Any:
    if series.dtype.is_numeric() or series.dtype.to_python() is bool:
        cells = series.to_numpy()
        return cells if _is_plain(cells.dtype) else series.cast(float).to_numpy()
    is_text = series.dtype.to_python() is str
    return _texts(series.to_arrow()) if is_text else as_cells(series.to_list())
