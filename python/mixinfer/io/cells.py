"""What the text in a cell means."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from mixinfer._values import Floats

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "–", "—", ".", "?"}
_COMMENT_STARTS = ("#", "```", "sep=")
_SPACES = "'’ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


_ASCII_SIGNS = str.maketrans("−－＋．，", "--+.,")
_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PLAIN = {
    ".": str.maketrans("", "", f",{_SPACES}"),
    ",": str.maketrans(",", ".", f".{_SPACES}"),
}


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


def is_comment(cell: str) -> bool:
    return cell.lstrip().casefold().startswith(_COMMENT_STARTS) and not is_missing(cell)


def looks_numeric(cell: str) -> bool:
    """Whether the cell is meant as a number, even one such as "<5" that cannot be used."""
    bare = cell.strip().translate(_ASCII_SIGNS).strip("<>≤≥~%+* ")
    return any(pattern.fullmatch(bare) for pattern in _NUMBER.values())


def to_number(cell: str, decimal: str) -> float:
    """The cell's value where `decimal` is the decimal mark, or NaN."""
    bare = cell.strip().translate(_ASCII_SIGNS)
    found = _NUMBER[decimal].fullmatch(bare)
    return float(bare.translate(_TO_PLAIN[decimal])) if found else math.nan


def to_numbers(cells: Sequence[str], decimal: str) -> Floats:
    joined = "".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):  # float() reads 1_2 as 12.
        try:
            return np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            pass
    values = {cell: to_number(cell, decimal) for cell in set(cells)}
    return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))


def to_text(value: object) -> str:
    """A typed cell, from a workbook or a data frame, as a CSV file would hold it."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value)
