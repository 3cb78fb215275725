"""CSV text in which no name can become a spreadsheet formula."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from mixinfer._arrow import Texts, to_arrow

# For a single block, importing PyArrow takes longer than it saves.
_BLOCK_ROWS = 20_000
_THREADS, _BLOCKS_AT_ONCE = 4, 16
_FORMULA = re.compile(r"^( *[-=+@\t\r])")


def csv_blocks(columns: Mapping[str, Any]) -> Iterator[str]:
    def block(start: int) -> str:
        return _arrow_lines([column[start : start + _BLOCK_ROWS] for column in columns.values()])

    yield _line(columns)
    starts = range(0, len(next(iter(columns.values()), ())), _BLOCK_ROWS)
    if len(starts) < 2:
        yield _lines(columns.values())
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_THREADS) as pool:
        for first in range(0, len(starts), _BLOCKS_AT_ONCE):
            yield from pool.map(block, starts[first : first + _BLOCKS_AT_ONCE])


def _inert(cell: Any) -> Any:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) else cell
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _line(row: Iterable[Any]) -> str:
    line = csv.writer(SimpleNamespace(write=str)).writerow(map(_inert, row))
    # The writer quotes a carriage return only if its own line end holds one.
    return str(line).removesuffix("\r\n") + "\n"


def _lines(columns: Iterable[Any]) -> str:
    return "".join(map(_line, zip(*columns, strict=True)))


def _arrow_column(column: Any) -> Any:
    import pyarrow as pa

    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        return to_arrow(column)
    if isinstance(column, Texts):
        from pyarrow import compute

        return compute.replace_substring_regex(column.stripped(), _FORMULA.pattern, r"'\1")
    cells = pa.array(list(map(_inert, column)))
    # PyArrow would write these in lower case.
    return pa.array(map(str, column)) if cells.type == pa.bool_() else cells


def _arrow_lines(columns: Sequence[Any]) -> str:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    try:
        arrays = list(map(_arrow_column, columns))
    except (pa.ArrowException, UnicodeError, OverflowError):  # Mixed or unusual values.
        return _lines(columns)
    table = pa.Table.from_arrays(arrays, list(map(str, range(len(arrays)))))
    sink = pa.BufferOutputStream()
    arrow_csv.write_csv(table, sink, arrow_csv.WriteOptions(include_header=False))
    return str(sink.getvalue(), "utf-8")
