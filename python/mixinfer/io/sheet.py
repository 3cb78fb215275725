"""A table as every format delivers it: named columns, before any has been given a meaning."""

from __future__ import annotations

import dataclasses
import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from mixinfer._arrow import Texts, clean_name, to_arrow
from mixinfer._core import InvalidInput
from mixinfer.io import cells as cell_text
from mixinfer.io.wording import listing, option, quoted

MAX_COUNT = 2**32 - 1

Names: TypeAlias = "str | int | Iterable[str | int]"

_CELLS_THAT_DECIDE_THE_KIND = 500
_CELLS_THAT_NAME_ROWS = 10_000
_WORD, _HUMP = re.compile(r"[^\W_]+"), re.compile(r"(?<=[a-z])(?=[A-Z])")


def words_of(name: str) -> str:
    """A name without its case and punctuation: "sample id" for "#SampleID" or "sample_id"."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", name))).casefold()


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` holds numbers, or strings still to be read: `Texts`, or an array of objects.

    `decimals` lists the decimal marks that they may use, the likelier first.
    """

    name: str
    cells: Any
    decimals: str = "."
    named: bool = True

    @property
    def holds_strings(self) -> bool:
        return bool(self.cells.dtype == object)

    @cached_property
    def words(self) -> str:
        return words_of(self.name) if self.named else ""

    @cached_property
    def kind(self) -> Literal["empty", "text", "mixed", "numbers"]:
        """A "mixed" column has some numbers among more text."""
        if not self.holds_strings:
            blank = self.cells.dtype.kind == "f" and np.isnan(self.cells).all()
            return "empty" if blank else "numbers"
        step = 1 + len(self.cells) // _CELLS_THAT_DECIDE_THE_KIND
        for some in (self.cells[::step], self.cells):
            if filled := [cell for cell in set(some.tolist()) if not cell_text.is_missing(cell)]:
                numeric = sum(map(cell_text.looks_numeric, filled))
                return "numbers" if 2 * numeric >= len(filled) else "mixed" if numeric else "text"
        return "empty"

    def as_list(self) -> tuple[Any, list[Any]]:
        """An index that gives each row's cell, and the list that it applies to."""
        if isinstance(self.cells, Texts):
            return self.cells.factorised()
        return slice(None), self.cells.tolist()

    @cached_property
    def readings(self) -> list[Any]:
        """The values under each decimal mark that reads the most cells; NaN for the other cells."""
        if not self.holds_strings:
            return [self.cells]
        rows, strings = self.as_list()
        usual = cell_text.to_numbers(strings, self.decimals[0])[rows]
        second = self.decimals[1:]
        if not second or not any(mark in "".join(strings) for mark in {",", second}):
            return [usual]
        other = cell_text.to_numbers(strings, second)[rows]
        unread = np.isnan(usual).sum() - np.isnan(other).sum()
        return [usual, other] if unread == 0 else [other if unread > 0 else usual]

    @cached_property
    def values(self) -> Any:
        """NaN wherever the cell is not a finite number."""
        values = self.readings[0]
        infinite = values.dtype.kind == "f" and np.isinf(values).any()
        return np.where(np.isinf(values), np.nan, values) if infinite else values

    def text(self, row: int) -> str:
        return clean_name(cell_text.to_text(self.cells[row]))

    @cached_property
    def texts(self) -> Texts | list[str]:
        if isinstance(self.cells, Texts):
            return self.cells
        if self.cells.dtype.kind in "iu":
            return Texts(to_arrow(self.cells.astype(self.cells.dtype.name)))
        return [clean_name(cell_text.to_text(cell)) for cell in self.cells.tolist()]

    @cached_property
    def is_distinct(self) -> bool:
        top = self.cells[:_CELLS_THAT_NAME_ROWS].tolist()
        return len(set(top)) == len(top)


@dataclass(frozen=True, eq=False)
class Sheet:
    """`row_numbers` are those that the user sees, and `notes` say what was skipped."""

    name: str
    columns: Sequence[Column]
    row_numbers: Any
    notes: tuple[str, ...] = ()
    has_header: bool = True
    from_file: bool = True
    index: Column | None = None

    def __len__(self) -> int:
        return len(self.row_numbers)

    def only_rows(self, rows: Any, *notes: str) -> Sheet:
        def cut(column: Column) -> Column:
            return dataclasses.replace(column, cells=column.cells[rows])

        numbers = self.row_numbers
        if isinstance(numbers, range) and not isinstance(rows, slice):
            numbers = np.arange(numbers.start, numbers.stop)
        return dataclasses.replace(
            self,
            columns=[cut(column) for column in self.columns],
            row_numbers=numbers[rows],
            notes=(*self.notes, *notes),
            index=self.index and cut(self.index),
        )

    @cached_property
    def _finder(self) -> NameFinder:
        return NameFinder([column.name for column in self.columns], self.name)

    def column(self, name: str | int) -> Column:
        return self.columns[self._finder.place(str(name))]

    def select(self, names: Names) -> list[Column]:
        return [self.columns[place] for place in self._finder.places(names)]

    def bad_cell(self, column: Column, row: int, problem: str) -> InvalidInput:
        where = f"{self.name}, row {self.row_numbers[row]}, column {quoted(column.name)}"
        return InvalidInput(f"{where}: {problem}")

    def numbers(self, column: Column) -> Any:
        """The column's values, if all are finite and none can be read in two ways."""
        values, *others = column.readings
        if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
            row = int(finite.argmin())
            raise self.bad_cell(column, row, self._why_unreadable(column, row))
        if others and (differs := others[0] != values).any():
            row = int(differs.argmax())
            raise self.bad_cell(
                column,
                row,
                f"{quoted(column.text(row))} could be {values[row]:g} or {others[0][row]:g}. "
                f"Name the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}",
            )
        return values

    def counts(self, column: Column) -> Any:
        values = self.numbers(column)
        if not are_counts(values):
            bad = not_counts(values)
            row = int(bad.argmax())
            problem = why_no_count(values[row])
            if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", column.text(row)):
                problem += f". If the point marks thousands, use {option('decimal', ',')}"
            elif 2 * bad.sum() > len(bad) and len(self.columns) > 2:
                problem += f". To leave the column out, use {option('ignore', column.name)}"
            raise self.bad_cell(column, row, problem)
        return values

    def _why_unreadable(self, column: Column, row: int) -> str:
        cell = column.text(row)
        missing = cell_text.is_missing(cell)
        problem = f"{quoted(cell)} is not a number" if cell else "the cell is empty"
        tops = [other.text(0) for other in self.columns if other.kind == "numbers"]
        if row == 0 and len(tops) > 1 and not any(map(cell_text.looks_numeric, tops)):
            return (
                f"{problem}, and the row holds none. Delete it if it gives units; if it names the "
                f"columns, use {option('header', int(self.row_numbers[0]))}"
            )
        if cell == column.name:
            return f"{problem}: the header is repeated here"
        if missing:
            return f"{problem}. Fill it in (with 0, if that is meant) or delete the row"
        if column.kind != "numbers" or (self.columns[1:] and np.isnan(column.values).sum() > 1):
            return f"{problem}. If the column holds no data, use {option('ignore', column.name)}"
        return problem


def are_counts(values: Any) -> bool:
    if np.can_cast(values.dtype, np.uint32):
        return True
    whole = values.dtype.kind != "f" or (values == np.floor(values)).all()
    return bool(whole and values.min(initial=0) >= 0 and values.max(initial=0) <= MAX_COUNT)


def not_counts(values: Any) -> Any:
    bad = (values < 0) | (values > MAX_COUNT)
    return bad | (values != np.floor(values)) if values.dtype.kind == "f" else bad


def why_no_count(value: float) -> str:
    if value > MAX_COUNT:
        return f"{value:.15g} is past the limit of {MAX_COUNT:,} for a count"
    advice = "; give counts, not proportions or averages" if value > 0 else ""
    return f"{value:.15g} is not a count (0, 1, 2, …){advice}"


class NameFinder:
    """Finds columns by name: exactly if it can, and else in any letter case."""

    def __init__(self, names: Sequence[str], owner: str) -> None:
        self._names, self._owner = names, owner
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._places.setdefault(name.casefold(), []).append(place)

    def _matches(self, name: str) -> list[int]:
        name = clean_name(name)
        alike = self._places.get(name.casefold(), [])
        return [place for place in alike if self._names[place] == name] or alike

    def place(self, name: str) -> int:
        found = self._matches(name)
        if len(found) > 1:
            raise InvalidInput(f"{self._owner} has {len(found)} columns named {quoted(name)}")
        if not found:
            close = difflib.get_close_matches(name, self._names[:5000], 1)
            guess = f" Did you mean {quoted(close[0])}?" if close else ""
            raise InvalidInput(
                f"{self._owner} has no column {quoted(name)}; it has "
                f"{listing(self._names, 16)}.{guess}"
            )
        return found[0]

    def places(self, names: Names) -> list[int]:
        """Each of `names` may also be a list, "a,b", or a range, "first:last"."""
        given = [names] if isinstance(names, str | int) else names
        return list(dict.fromkeys(place for name in given for place in self._expand(str(name))))

    def _expand(self, name: str) -> Iterable[int]:
        if not self._matches(name):
            if "," in name:
                return self.places(part for part in name.split(",") if part.strip())
            if name.count(":") == 1:
                first, last = sorted(map(self.place, name.split(":")))
                return range(first, last + 1)
        return [self.place(name)]
