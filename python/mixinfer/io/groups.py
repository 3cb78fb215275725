"""Columns that name groups of rows."""

from __future__ import annotations

import unicodedata

import numpy as np

from mixinfer._arrow import clean_name
from mixinfer._core import LimitExceeded
from mixinfer._values import Integers
from mixinfer.io.cells import to_text
from mixinfer.io.options import FileOptions
from mixinfer.io.sheet import Column, Sheet
from mixinfer.io.wording import option, quoted

MAX_GROUPS = 10_000


def factorise(sheet: Sheet, column: Column) -> tuple[Integers, list[str]]:
    """Each row's place among the column's values, and those values in order of appearance."""
    rows, cells = column.as_list()
    names: dict[str, int] = {}
    places = {
        cell: names.setdefault(clean_name(to_text(cell)), len(names))
        for cell in dict.fromkeys(cells)
    }
    codes = np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))[rows]
    if "" in names:
        raise sheet.bad_cell(column, int((codes == names[""]).argmax()), "the cell is empty")
    return codes, list(names)


def _as_heard(name: str) -> str:
    spoken = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
    return spoken if spoken.isprintable() else "".join(filter(str.isprintable, spoken))


def distinct_names(
    sheet: Sheet, column: Column, options: FileOptions
) -> tuple[Integers, list[str]]:
    """`factorise`, refusing two names that may be one typed in two ways."""
    codes, names = factorise(sheet, column)
    firsts: dict[str, str] = {}
    for code, name in enumerate(names if column.holds_strings and not options.exact_names else ()):
        if (first := firsts.setdefault(_as_heard(name), name)) != name:
            raise sheet.bad_cell(
                column,
                int((codes == code).argmax()),
                f"{quoted(name)} may be another spelling of {quoted(first)}. Make them the same, "
                f"or use {option('exact_names')} to keep them apart",
            )
    return codes, names


def remark_on_group(column: str, name: str) -> str:
    return f"Only the part where {column} is {quoted(name)} is used."


def rows_of_groups(sheet: Sheet, options: FileOptions) -> dict[str, Integers]:
    if options.group is None:
        return {}
    column = sheet.column(options.group)
    codes, names = distinct_names(sheet, column, options)
    if len(names) > MAX_GROUPS:
        raise LimitExceeded(f"column {quoted(column.name)} has more than {MAX_GROUPS:,} groups")
    ends = np.bincount(codes).cumsum()[:-1]
    return dict(zip(names, np.split(codes.argsort(kind="stable"), ends), strict=True))
