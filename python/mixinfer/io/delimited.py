"""CSV and its kin: the csv module reads small or ragged files, and PyArrow large ones."""

from __future__ import annotations

import codecs
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mixinfer._arrow import Texts, to_numpy
from mixinfer._core import InvalidInput
from mixinfer.io.cells import is_comment, looks_numeric
from mixinfer.io.header import Header, Row, find_header, is_blank, sheet_of_rows, take_head
from mixinfer.io.options import FileOptions
from mixinfer.io.sheet import Sheet
from mixinfer.io.wording import option

# Below this, importing PyArrow takes longer than it saves.
LARGE_BYTES = 200_000
_FOOTER_BYTES = 2000

_SEPARATORS = "\t;,|"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_PLAIN_COUNT = re.compile(r"0|[1-9][0-9]{0,8}")
_PLAIN_NUMBER = re.compile(r" *(-?(0|[1-9][0-9]{0,14})(\.[0-9]*)?([eE][-+]?[0-9]+)?)? *")


def read_delimited(data: bytes, name: str, options: FileOptions) -> Sheet:
    try:
        return _Text(data, name, options).read()
    except UnicodeError:
        raise InvalidInput(
            f"{name} is not {options.encoding} text. Save it as CSV UTF-8, or name its encoding, "
            f"as with {option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}"
        ) from None


class _Text:
    def __init__(self, data: bytes, name: str, options: FileOptions) -> None:
        self._data, self._name, self._options = data, name, options
        try:
            "".encode(options.encoding)
            self._encoding = codecs.lookup(options.encoding).name
        except LookupError:
            raise InvalidInput(f"{options.encoding!r} is not the name of an encoding") from None
        given = options.separator
        self._separator = _SEPARATOR_NAMES.get(given, given) if given else self._find_separator()
        if len(self._separator) != 1 or self._separator in '"\r\n':
            raise InvalidInput(f'separator must be one character, "tab" or "space"; got {given!r}')

    def _lines(self) -> Iterator[str]:
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        return io.TextIOWrapper(io.BytesIO(self._data), encoding, newline="")

    def _find_separator(self) -> str:
        """The one that sets apart the most numbers."""
        top = [line[:2000].strip(" \r\n") for line in itertools.islice(self._lines(), 100)]
        lines = [line for line in top if line and not is_comment(line)][-20:] or top
        unquoted = [re.sub(r'"[^"]*"', lambda m: re.sub(r"\W", "", m[0]), line) for line in lines]

        def numbers(mark: str) -> int:
            return sum(looks_numeric(cell) for line in unquoted for cell in line.split(mark))

        marks = [mark for mark in _SEPARATORS if mark != self._options.decimal]
        common = [m for m in marks if 2 * sum(m in line for line in unquoted) > len(lines)]
        if common:
            return max(common, key=numbers)
        if 2 * sum(" " in line for line in unquoted) > len(lines) and numbers(" ") > numbers("\t"):
            return " "
        return "," if "," in marks else "\t"

    def _rows(self) -> Iterator[Row]:
        lines: Iterable[str] = self._lines()
        if self._separator == " ":
            lines = map(str.strip, lines)
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        ended = 0
        try:
            for row in reader:
                ended = reader.line_num
                yield row
        except csv.Error as error:
            raise InvalidInput(
                f"{self._name}, line {ended + 1}: a quotation mark is unclosed or misplaced, or "
                f"the file is not a table ({error})"
            ) from None

    def read(self) -> Sheet:
        rows = self._rows()
        head = take_head(rows, self._options.header)
        header = find_header(head, self._name, self._options.header)
        # Semicolons suggest a country where 1.234 may be a thousand.
        decimals = self._options.decimal or (",." if self._separator == ";" else ".,")
        if len(self._data) >= LARGE_BYTES:
            columns = self._arrow_columns(header, head, decimals)
            if columns is not None:
                return header.sheet(self._name, columns, decimals)
        return sheet_of_rows(itertools.chain(head, rows), header, self._name, decimals)

    def _arrow_columns(self, header: Header, head: Sequence[Row], decimals: str) -> Any:
        """The cells of each column, or None for a file whose rows are irregular."""
        import pyarrow as pa

        body = [row for row in head[header.rows_above :] if not is_blank(row)]
        if any(len(row) != len(header.names) for row in body):
            return None
        if any(re.search("[\r\n]", "".join(row)) for row in head[: header.rows_above]):
            return None

        def expected_type(cells: Iterable[str]) -> Any:
            distinct = set(cells)
            if all(map(_PLAIN_COUNT.fullmatch, distinct)):
                return pa.uint16() if max(map(len, distinct)) <= 3 else pa.uint32()
            plain = decimals[0] == "." and all(map(_PLAIN_NUMBER.fullmatch, distinct))
            return pa.float64() if plain else pa.large_string()

        expected = tuple(expected_type(cells) for cells in zip(*body, strict=True))
        widest = pa.float64() if decimals[0] == "." else pa.uint32()
        wider = tuple(widest if pa.types.is_integer(t) else t for t in expected)
        # Text is the last resort: it keeps a bad cell, for the message that names it.
        for types in (expected, wider, (pa.large_string(),) * len(expected)):
            try:
                table = self._arrow_table(header, types)
            except pa.ArrowInvalid as error:
                if "conversion error" in str(error):
                    continue
                return None
            return _cells_of(table)
        return None

    def _with_even_end(self, width: int) -> bytes | memoryview:
        """PyArrow refuses a short row, as a footnote is, and reads an empty one as gaps."""
        if self._encoding != "utf-8":
            return self._data
        start = self._data.rfind(b"\n", 0, -_FOOTER_BYTES) + 1
        tail, mark = self._data[start:].rstrip(b"\r\n"), self._separator.encode()
        if width == 1 or mark in tail.rpartition(b"\n")[2]:
            return memoryview(self._data)[: start + len(tail)]
        lines = (line if mark in line else line + mark * (width - 1) for line in tail.splitlines())
        return self._data[:start] + b"\n".join(lines)

    def _arrow_table(self, header: Header, types: Sequence[Any]) -> Any:
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        names = [str(place) for place in range(len(types))]
        return arrow_csv.read_csv(
            pa.BufferReader(self._with_even_end(len(types))),
            arrow_csv.ReadOptions(
                column_names=names,
                skip_rows=header.rows_above,
                encoding="utf8" if self._encoding.startswith("utf-8") else self._encoding,
                block_size=min(max(2**20, 1000 * len(types)), 2**30),
            ),
            arrow_csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)), null_values=[""]
            ),
        )


def _cells_of(table: Any) -> list[Any] | None:
    arrays = (column.combine_chunks() for column in table.columns)
    columns = [Texts(a) if a.type == "large_string" else to_numpy(a) for a in arrays]
    # PyArrow lets an unclosed quote swallow the rows below it.
    is_doubtful = any(isinstance(cells, Texts) and cells.has_line_break() for cells in columns)
    return None if is_doubtful else columns
