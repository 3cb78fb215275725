"""What the text in a cell means."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mixinfer._values import Floats

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "–", "—", ".", "?"}
_COMMENT_STARTS = ("#", "```", "sep=")
_SIGNS, _POINTS, _COMMAS = "-−－+＋", ".．", ",，"
_SPACES = "'’ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"


class _Notation:
    def __init__(self, decimal: str, thousands: str) -> None:
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+)"
        digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        self.number = re.compile(rf"[{_SIGNS}]?{digits}(?:[eE][{_SIGNS}]?\d+)?")
        self.to_plain = str.maketrans(_SIGNS + decimal, "---++..", thousands + _SPACES)


_NOTATIONS = {".": _Notation(_POINTS, _COMMAS), ",": _Notation(_COMMAS, _POINTS)}
_ANY_NUMBER = re.compile("|".join(notation.number.pattern for notation in _NOTATIONS.values()))


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


def is_comment(cell: str) -> bool:
    return cell.lstrip().casefold().startswith(_COMMENT_STARTS) and not is_missing(cell)


def looks_numeric(cell: str) -> bool:
    """Whether the cell is meant as a number, even one such as "<5" that cannot be used."""
    return cell.isdecimal() or bool(_ANY_NUMBER.fullmatch(cell.strip().strip("<>≤≥~%+* ")))


def to_number(cell: str, decimal: str) -> float:
    """The cell's value where `decimal` is the decimal mark, or NaN."""
    notation = _NOTATIONS[decimal]
    found = notation.number.fullmatch(cell.strip())
    return float(found[0].translate(notation.to_plain)) if found else math.nan


def to_numbers(cells: Sequence[str], decimal: str) -> Floats:
    joined = "".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):  # float() reads 1_2 as 12.
        try:
            return np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            pass
    values = {cell: to_number(cell, decimal) for cell in set(cells)}
    return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))


def to_text(value: object, decimal: str = ".") -> str:
    """A typed cell, from a workbook or a data frame, as a CSV file would hold it."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0").replace(".", decimal)
    return "" if value is None else str(value)


def as_cells(values: Sequence[object], decimals: str = ".,") -> Any:
    """Typed cells as a `Column` holds them: numbers if all are, and otherwise strings."""
    kinds = set(map(type, values))
    if kinds == {float}:
        return np.array(values)
    # Numbers take the decimal mark of the text among them, lest 1.234 be read as a thousand.
    texts = [value for value in values if isinstance(value, str)] if float in kinds else []
    decimal = min(decimals, key=lambda mark: np.isnan(to_numbers(texts, mark)).sum())
    return np.array([to_text(value, decimal) for value in values], dtype=object)
