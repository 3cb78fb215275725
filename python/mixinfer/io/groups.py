"""Columns that name groups of rows."""

from __future__ import annotations

import numpy as np

from mixinfer._core import LimitExceeded
from mixinfer._values import Integers
from mixinfer.io.cells import to_text
from mixinfer.io.sheet import Column, Sheet, clean_name
from mixinfer.io.wording import quoted

MAX_GROUPS = 10_000


def factorise(sheet: Sheet, column: Column) -> tuple[Integers, list[str]]:
    """Each row's place among the column's values, and those values in order of appearance."""
    cells = column.cells.tolist()
    names: dict[str, int] = {}
    places = {
        cell: names.setdefault(clean_name(to_text(cell)), len(names))
        for cell in dict.fromkeys(cells)
    }
    codes = np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))
    if "" in names:
        raise sheet.bad_cell(column, int((codes == names[""]).argmax()), "the cell is empty")
    return codes, list(names)


def rows_of_groups(sheet: Sheet, column: Column | None) -> dict[str, Integers]:
    if column is None:
        return {}
    codes, names = factorise(sheet, column)
    if len(names) > MAX_GROUPS:
        raise LimitExceeded(f"column {quoted(column.name)} has more than {MAX_GROUPS:,} groups")
    ends = np.bincount(codes).cumsum()[:-1]
    return dict(zip(names, np.split(codes.argsort(kind="stable"), ends), strict=True))
