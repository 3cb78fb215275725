"""CSV text in which no name can become a spreadsheet formula."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from mixinfer._arrow import Texts, to_arrow

# Below this, importing PyArrow takes longer than it saves.
_ROWS_FOR_ARROW = 20_000
_FORMULA = re.compile(r"^( *[-=+@\t\r])")


def csv_blocks(columns: Mapping[str, Any]) -> Iterator[str]:
    yield _line(columns)
    starts = range(0, len(next(iter(columns.values()), ())), _ROWS_FOR_ARROW)
    if len(starts) > 1 and (table := _arrow_table(columns.values())) is not None:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(4) as pool:
            yield from pool.map(_arrow_lines, (table.slice(at, starts.step) for at in starts))
    else:
        yield from map(_line, zip(*columns.values(), strict=True))


def _inert(cell: Any) -> Any:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) else cell
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _line(row: Iterable[Any]) -> str:
    line = csv.writer(SimpleNamespace(write=str)).writerow(map(_inert, row))
    # The writer quotes a carriage return only if its own line end holds one.
    return str(line).removesuffix("\r\n") + "\n"


def _arrow_column(column: Any) -> Any:
    import pyarrow as pa

    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        return to_arrow(column)
    if isinstance(column, Texts):
        from pyarrow import compute

        names = compute.utf8_trim_whitespace(column.strings)
        return compute.replace_substring_regex(names, _FORMULA.pattern, r"'\1")
    cells = pa.array(list(map(_inert, column)))
    # PyArrow would write these in lower case.
    return pa.array(map(str, column)) if cells.type == pa.bool_() else cells


def _arrow_table(columns: Iterable[Any]) -> Any:
    """None if a column holds mixed or unusual values."""
    import pyarrow as pa

    try:
        arrays = list(map(_arrow_column, columns))
    except (pa.ArrowException, UnicodeError, OverflowError):
        return None
    return pa.Table.from_arrays(arrays, list(map(str, range(len(arrays)))))


def _arrow_lines(table: Any) -> str:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    sink = pa.BufferOutputStream()
    arrow_csv.write_csv(table, sink, arrow_csv.WriteOptions(include_header=False))
    return str(sink.getvalue(), "utf-8")
