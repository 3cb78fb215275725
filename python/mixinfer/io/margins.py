"""What surrounds the data in a table: empty rows and columns, totals and footnotes."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mixinfer._arrow import Texts
from mixinfer._core import InvalidInput
from mixinfer.io.cells import is_comment, is_missing, looks_numeric
from mixinfer.io.sheet import Column, Sheet, words_of
from mixinfer.io.wording import quoted
from mixinfer.report import counted

_TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "column total", "gesamt", "summe"}
_SUMMARIES = _TOTALS | {"mean", "average", "median", "sd", "std", "stdev"}
_TOTAL_SPELLINGS = {case(word) for word in _TOTALS for case in (str, str.upper, str.title)}
# A row without a label is a total only if so many other values could have stood in its place.
_ODDS_AGAINST_CHANCE = 200
_COLUMNS_THAT_DECIDE = 50


def without_margins(sheet: Sheet) -> Sheet:
    filled = [column for column in sheet.columns if column.named or column.kind != "empty"]
    sheet = dataclasses.replace(sheet, columns=filled)
    for trim in (_without_empty_rows, _without_footer, _without_subtotals, _without_bare_total):
        if len(sheet) and sheet.columns:
            sheet = trim(sheet)
    if not (len(sheet) and sheet.columns):
        raise InvalidInput(f"{sheet.name} has no rows of data")
    return sheet


def _are_blank(cells: Any) -> Any:
    if isinstance(cells, Texts):
        return cells.are_blank()
    return [not cell.strip() for cell in cells] if cells.dtype == object else np.isnan(cells)


def _without_empty_rows(sheet: Sheet) -> Sheet:
    numeric = (column.cells for column in sheet.columns if not column.holds_strings)
    if not sheet.from_file or any(not np.isnan(cells).any() for cells in numeric):
        return sheet
    empty = np.arange(len(sheet))
    for column in sorted(sheet.columns, key=lambda column: column.holds_strings):
        cells = column.cells[empty] if len(empty) < len(sheet) else column.cells
        empty = empty[_are_blank(cells)]
        if not len(empty):
            return sheet
    kept = np.delete(np.arange(len(sheet)), empty)
    # In a single column, an empty row may be a missing value.
    inside = int((empty < kept.max(initial=0)).sum()) if len(sheet.columns) == 1 else 0
    return sheet.only_rows(kept, *[f"Skipped {counted(inside, 'empty row')}."] * (inside > 0))


def _text_columns(sheet: Sheet) -> list[Column]:
    columns = [*filter(None, [sheet.index]), *sheet.columns[:5]]
    return [column for column in columns if column.holds_strings]


def _number_columns(sheet: Sheet) -> list[Column]:
    return [column for column in sheet.columns[:_COLUMNS_THAT_DECIDE] if column.kind == "numbers"]


def _footer_label(sheet: Sheet, row: int) -> str | None:
    """The text that marks the row as a summary or a footnote."""
    for column in _text_columns(sheet):
        if words_of(label := column.text(row)) in _SUMMARIES:
            return label
    first, *rest = (column.text(row) for column in sheet.columns[:_COLUMNS_THAT_DECIDE])
    if not sheet.from_file or any(rest) or is_missing(first) or looks_numeric(first):
        return None
    is_prose = len(_number_columns(sheet)) > 1 and " " in first
    return first if is_prose or (is_comment(first) and not first.endswith(("!", "?"))) else None


def _without_footer(sheet: Sheet) -> Sheet:
    end = len(sheet)
    notes: list[str] = []
    while end > 1 and len(notes) < 20 and (label := _footer_label(sheet, end - 1)):
        end -= 1
        notes.insert(0, f"Skipped row {sheet.row_numbers[end]}, {quoted(label)}.")
    return sheet.only_rows(slice(end), *notes) if notes else sheet


def _sums(columns: Sequence[Column], row: int, parts: Any) -> bool:
    """Whether `row` is the sum of `parts` in each of `columns` in which it has a number."""
    summed = [column.values for column in columns if not math.isnan(column.values[row])]
    return bool(summed) and all(
        math.isclose(values[row], values[parts].sum(dtype=np.float64), rel_tol=1e-9)
        for values in summed
    )


def _rows_named_total(cells: Any) -> list[int]:
    is_long = isinstance(cells, Texts)
    rows = cells.rows_that_may_be(_TOTAL_SPELLINGS) if is_long else np.arange(len(cells))
    names = list(map(str.strip, cells[rows].tolist()))
    if _TOTAL_SPELLINGS.isdisjoint(names):
        return []
    return [int(row) for row, name in zip(rows, names, strict=True) if name in _TOTAL_SPELLINGS]


def _without_subtotals(sheet: Sheet) -> Sheet:
    rows = sorted({row for c in _text_columns(sheet) for row in _rows_named_total(c.cells)})
    if not rows:
        return sheet
    others = np.delete(np.arange(len(sheet)), rows)
    columns = _number_columns(sheet)
    totals = [
        row
        for row, previous in zip(rows, [-1, *rows], strict=False)
        if _sums(columns, row, slice(previous + 1, row) if row else others)
    ]
    if not totals:
        return sheet
    note = f"Skipped {counted(len(totals), 'row')} of totals."
    return sheet.only_rows(np.delete(np.arange(len(sheet)), totals), note)


def _without_bare_total(sheet: Sheet) -> Sheet:
    columns = _number_columns(sheet)
    if len(sheet) < 4 or not _sums(columns, -1, slice(-1)):
        return sheet
    totals = np.abs([float(column.values[-1]) for column in columns])
    odds = np.nansum(np.log1p(np.where(totals % 1 == 0, totals, 10 * totals)))
    parts = max(np.count_nonzero(column.values[:-1]) for column in columns)
    if parts < 3 or odds < math.log(_ODDS_AGAINST_CHANCE):
        return sheet
    note = f"Skipped row {sheet.row_numbers[-1]}, the total of the rows above it."
    return sheet.only_rows(slice(-1), note)
