"""From rows of text, as a CSV file or a workbook holds them, to named columns."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mixinfer._arrow import clean_name
from mixinfer._core import InvalidInput
from mixinfer.io.cells import is_comment, is_missing, looks_numeric, to_number
from mixinfer.io.clues import names_the_rows
from mixinfer.io.sheet import Column, Sheet, words_of
from mixinfer.io.wording import listing, option, quoted
from mixinfer.report import counted

Row = Sequence[str]

_HEAD_ROWS = 200
_HEAD_CELLS = 50_000
_ROWS_THAT_DECIDE, _COLUMNS_THAT_DECIDE = 30, 40


@dataclass(frozen=True)
class Header:
    """The columns' names ("" for none), and how many rows precede the data."""

    names: list[str]
    rows_above: int
    present: bool = True

    def sheet(self, name: str, cells: Iterable[object], decimals: str) -> Sheet:
        columns = [
            Column(label or f"V{place}", column, decimals, named=bool(label))
            for place, (label, column) in enumerate(zip(self.names, cells, strict=True), 1)
        ]
        if not self.present:
            note = "It has no header, so the columns are called V1, V2 and so on."
        else:
            note = f"The header is row {self.rows_above}." if self.rows_above > 1 else ""
        first = self.rows_above + 1
        rows = range(first, first + len(columns[0].cells))
        return Sheet(name, columns, rows, (note,) if note else (), self.present)


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def _of_width(row: Row, width: int) -> Row:
    return row if len(row) == width else [*row[:width], *[""] * (width - len(row))]


def take_head(rows: Iterator[Row], header: int | None) -> list[Row]:
    """Enough of the first rows to tell the header from the data."""
    head = list(itertools.islice(rows, header or 0))
    filled = cells = 0
    for row in rows:
        head.append(row)
        if not is_blank(row):
            filled += 1
            cells += len(row)
        if filled >= _HEAD_ROWS or (filled >= 10 and cells >= _HEAD_CELLS):
            break
    return head


def find_header(head: Sequence[Row], name: str, given: int | None) -> Header:
    filled = [place for place, row in enumerate(head) if not is_blank(row)]
    if not filled:
        raise InvalidInput(f"{name} is empty")
    if given and given - 1 not in filled:
        raise InvalidInput(f"row {given} of {name} is empty, so it cannot be the header")
    place, start = (given - 1, given) if given else _Top(head, filled, name).search(given == 0)
    body = [head[at] for at in filled if at >= start]
    if not body:
        raise InvalidInput(f"{name} has no data below its header, {listing(head[start - 1])}")
    if place is None:
        return Header([""] * len(body[0]), start, present=False)
    names = [clean_name(cell) for cell in head[place]]
    names[0] = names[0].removeprefix("# ")
    return Header([""] * _has_row_names(names, body) + names, start)


def _has_row_names(names: Row, body: Sequence[Row]) -> bool:
    """R's write.table gives its row names no header, so the header is one cell short."""
    if not all(len(row) == len(names) + 1 and row[-1].strip() for row in body):
        return False
    firsts = [row[0].strip() for row in body]
    numbered = firsts == [str(number + 1) for number in range(len(body))]
    return numbered or not any(map(looks_numeric, firsts))


class _Top:
    """The first rows of a table, among which may be titles, comments and a header."""

    def __init__(self, head: Sequence[Row], filled: Sequence[int], name: str) -> None:
        self._name = name
        width = min(max(len(head[place]) for place in filled), _COLUMNS_THAT_DECIDE)
        self._rows = {place: _of_width(head[place], width) for place in filled}
        lower = list(self._rows.values())[len(filled) // 2 :][-_ROWS_THAT_DECIDE:]
        self._lower = [
            [c for c in cells if not is_missing(c)] for cells in zip(*lower, strict=True)
        ]
        self._corner = next((at for at, cells in enumerate(self._lower) if cells), 0)
        self._numeric = [
            at
            for at, cells in enumerate(self._lower)
            if cells and 2 * sum(map(looks_numeric, cells)) >= len(cells)
        ]

    def search(self, headerless: bool) -> tuple[int | None, int]:
        """The places of the header, if there is one, and of the row that follows it."""
        first = next((place for place, row in self._rows.items() if self._is_data(row)), None)
        if headerless:
            return None, next(place for place in self._rows if not self._is_comment(place))
        if first is None:
            widest = max(self._rows, key=lambda place: sum(map(bool, self._rows[place])))
            return widest, widest + 1
        above = [place for place in self._rows if place < first and self._can_be_header(place)]
        best = self._best_header(above)
        if best is not None and self._names_given(best) > 0:
            return best, best + 1
        if self._has_header_corner(self._rows[first]):
            return first, first + 1
        if best is not None and (best == first - 1 or len(self._numeric) == 1):
            return best, best + 1
        if self._may_be_numbered_header(self._rows[first]):
            raise InvalidInput(
                f"row {first + 1} of {self._name} ({listing(self._rows[first])}) could be the "
                f"header or data. Use {option('header', first + 1)} if it names the columns, or "
                f"{option('header', 0)} if there is no header"
            )
        return None, min(p for p in self._rows if p == first or self._is_incomplete_data(p))

    def _is_comment(self, place: int) -> bool:
        return is_comment(self._rows[place][0]) and place != max(self._rows)

    def _is_data(self, row: Row) -> bool:
        cells = [row[at] for at in self._numeric]
        numbers = sum(map(looks_numeric, cells))
        return numbers > 0 and (
            2 * numbers > len(cells) or (len(cells) == 2 and any(map(is_missing, cells)))
        )

    def _is_incomplete_data(self, place: int) -> bool:
        return all(is_missing(cell) or looks_numeric(cell) for cell in self._rows[place])

    def _names_given(self, place: int) -> int:
        cells = {self._rows[place][at].strip() for at in self._numeric if at != self._corner}
        return len(cells - {""})

    def _can_be_header(self, place: int) -> bool:
        if self._is_comment(place):  # As "#OTU ID" is, and the header that np.savetxt writes.
            return 0 < self._names_given(place) >= len(self._numeric) - 1
        return not self._is_incomplete_data(place)

    def _best_header(self, places: Sequence[int]) -> int | None:
        """Of equal rows that adjoin, the first: a bad first row of data must not pass as names."""

        def merit(place: int) -> tuple[int, bool, int]:
            above_data = zip(self._rows[place], self._lower, strict=True)
            filled = sum([bool(cell.strip()) for cell, below in above_data if below][1:])
            return self._names_given(place), not self._is_comment(place), filled

        most = max(map(merit, places), default=None)
        equals = [place for place in places if merit(place) == most]
        return max((place for place in equals if place - 1 not in equals), default=None)

    def _has_header_corner(self, row: Row) -> bool:
        corner = row[self._corner].strip()
        return not corner or is_comment(corner) or names_the_rows(words_of(corner))

    def _may_be_numbered_header(self, row: Row) -> bool:
        if any(not (is_missing(cell) or looks_numeric(cell)) for cell in row):
            return True
        numbers = [to_number(row[at], ".") for at in self._numeric]
        if len(numbers) == 1:  # pandas calls an unnamed column 0.
            return row[self._corner] == "0" and all("." in c for c in self._lower[self._corner])
        return bool((np.diff(numbers) == 1).all()) and (len(numbers) > 2 or numbers[0] == 0)


def sheet_of_rows(rows: Iterable[Row], header: Header, name: str, decimals: str) -> Sheet:
    """`rows` starts at the top of the file."""
    width = len(header.names)
    cells: list[str] = []
    count = 0
    for row in itertools.islice(rows, header.rows_above, None):
        count += 1
        if len(row) > width and not is_blank(row[width:]):
            raise _too_many_cells(row, header.rows_above + count, width, name)
        cells += _of_width(row, width)
    grid = np.array(cells, dtype=object).reshape(count, width)
    return header.sheet(name, grid.T, decimals)


def _too_many_cells(row: Row, number: int, width: int, name: str) -> InvalidInput:
    return InvalidInput(
        f"{name}, row {number} has {len(row)} cells but the table has {counted(width, 'column')}; "
        f"the last is {quoted(row[-1])}. Give each column a name, and put quotes round text that "
        f"holds the separator. For decimal commas in a single column, use {option('decimal', ',')}"
    )
