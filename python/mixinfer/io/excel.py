"""Excel and OpenDocument workbooks, through python-calamine."""

from __future__ import annotations

import io
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from mixinfer._core import InvalidInput, LimitExceeded
from mixinfer.io.cells import as_cells, looks_numeric, to_text
from mixinfer.io.header import Row, find_header, take_head
from mixinfer.io.options import FileOptions
from mixinfer.io.sheet import Sheet
from mixinfer.io.wording import listing, option, quoted

MAX_WORKBOOK_BYTES = 2**30


def read_workbook(data: bytes, name: str, options: FileOptions) -> Sheet:
    import python_calamine as calamine

    stream = io.BytesIO(data)
    try:
        _require_size(stream, name)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if options.sheet or sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
        title, grid = _choose_sheet(book, titles, name, options.sheet)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InvalidInput(
            f"{name} is not a workbook that can be read: it may be damaged, locked with a "
            f"password, or another sort of archive ({error})"
        ) from None
    if len(book.sheet_names) > 1:
        name = f"{name}, sheet {quoted(title)}"
    header = find_header(take_head(_rows(grid), options.header), name, options.header)
    decimals = options.decimal or ".,"
    columns = zip(*grid[header.rows_above :], strict=True)
    return header.sheet(name, (as_cells(column, decimals) for column in columns), decimals)


def _require_size(stream: io.BytesIO, name: str) -> None:
    if zipfile.is_zipfile(stream):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(stream).filelist)
        if unpacked > MAX_WORKBOOK_BYTES:
            raise LimitExceeded(
                f"{name} unpacks to more than {MAX_WORKBOOK_BYTES >> 30} GiB; save it as CSV"
            )
    stream.seek(0)


def _rows(grid: list[list[Any]]) -> Iterator[Row]:
    return (list(map(to_text, row)) for row in grid)


def _has_numbers(grid: list[list[Any]]) -> bool:
    numbers = (cell for row in _rows(grid[:50]) for cell in row[:50] if looks_numeric(cell))
    return len(list(itertools.islice(numbers, 2))) == 2


def _choose_sheet(book: Any, titles: list[str], name: str, wanted: str | None) -> tuple[str, Any]:
    """The sheet that is named, or else the only one with numbers."""
    if wanted is not None:
        matching = [title for title in titles if title.casefold() == wanted.casefold()]
        if not matching:
            raise InvalidInput(f"{name} has no sheet {quoted(wanted)}; it has {listing(titles)}")
        titles = matching
    if not titles:
        raise InvalidInput(f"{name} has no visible sheet")
    with warnings.catch_warnings():
        # About merged cells, which are not used here; older versions lack the argument it asks for.
        warnings.simplefilter("ignore", DeprecationWarning)
        grids = {t: book.get_sheet_by_name(t).to_python(skip_empty_area=False) for t in titles}
    tables = [title for title in titles if _has_numbers(grids[title])] or titles[:1]
    if len(tables) > 1:
        raise InvalidInput(
            f"{name} has numbers on several sheets ({listing(tables)}). Choose one, as with "
            f"{option('sheet', tables[0])}"
        )
    return tables[0], grids[tables[0]]
