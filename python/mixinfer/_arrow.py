"""Long columns in PyArrow's memory.

PyArrow's own conversions to and from NumPy import pandas, which takes longer than reading a million
rows. These share the buffers instead.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mixinfer._values import Value


def to_arrow(numbers: Any) -> Any:
    """NaN becomes null."""
    import pyarrow as pa

    valid = np.packbits(~np.isnan(numbers), bitorder="little")
    buffers = list(map(pa.py_buffer, (valid, np.ascontiguousarray(numbers))))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def to_numpy(numbers: Any) -> Any:
    """Null becomes NaN. Without any, the result is read-only, so nothing need copy it."""
    valid, data = numbers.buffers()
    rows = slice(numbers.offset, numbers.offset + len(numbers))
    values = np.frombuffer(memoryview(data).toreadonly(), str(numbers.type))[rows]
    if not numbers.null_count:
        return values
    is_valid = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")
    return np.where(is_valid[rows], values, np.nan)


def clean_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


@dataclass(frozen=True, eq=False)
class Texts(Value):
    """Cells of text that become Python strings, each through `clean_name`, only when asked for.

    `cells` is a PyArrow array of large strings or whole numbers, without nulls. It is indexed as
    a NumPy array of objects is.
    """

    cells: Any
    dtype: ClassVar[Any] = np.dtype(object)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return clean_name(str(self.cells[rows].as_py()))
        if isinstance(rows, slice) and rows.step is None:
            return Texts(self.cells[rows])
        places = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        return Texts(self.cells.take(to_arrow(places)))

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def tolist(self) -> list[str]:
        is_ascii = self._utf8.max(initial=0) < 128
        return list(map(str.strip if is_ascii else clean_name, self.strings.to_pylist()))

    @cached_property
    def strings(self) -> Any:
        """A PyArrow array of the cells as they were written."""
        return self.cells if self.cells.type == "large_string" else self.cells.cast("large_string")

    @cached_property
    def _offsets(self) -> Any:
        offsets = np.frombuffer(self.strings.buffers()[1], np.int64)
        return offsets[self.strings.offset :][: len(self) + 1]

    @cached_property
    def _utf8(self) -> Any:
        data = np.frombuffer(self.strings.buffers()[2] or b"", np.uint8)
        return data[self._offsets[0] : self._offsets[-1]]

    def stripped(self) -> Any:
        """`strings`, without the spaces round them."""
        from pyarrow import compute

        return compute.utf8_trim_whitespace(self.strings)

    def are_blank(self) -> Any:
        return np.diff(Texts(self.stripped())._offsets) == 0

    def factorised(self) -> tuple[Any, list[str]]:
        """Each cell's place among the distinct ones, and those in order of appearance."""
        encoded = self.cells.dictionary_encode()
        return to_numpy(encoded.indices), Texts(encoded.dictionary).tolist()

    def has_line_break(self) -> bool:
        has_controls = self._utf8.min(initial=255) < ord(" ")
        return has_controls and any(mark in self._utf8 for mark in b"\n\r")

    def rows_that_may_be(self, words: Collection[str]) -> Any:
        """Those that end as one of `words` does, or in a space: a quick way to rule out most."""
        endings = np.zeros(256, dtype=bool)
        endings[[word.encode()[-1] for word in (*words, " ")]] = True
        if not len(self._utf8):
            return np.empty(0, dtype=np.int64)
        lasts = self._utf8.take(self._offsets[1:] - (self._offsets[0] + 1))
        return np.flatnonzero(endings.take(lasts))

    def __getstate__(self) -> dict[str, Any]:
        return {"utf8": self._utf8, "lengths": narrowed(np.diff(self._offsets))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        import pyarrow as pa

        offsets = np.r_[0, np.cumsum(state["lengths"], dtype=np.int64)]
        buffers = map(pa.py_buffer, (offsets, state["utf8"]))
        cells = pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)
        cells.validate(full=True)
        super().__setstate__({"cells": cells})


def narrowed(counts: Any) -> Any:
    """In the smallest type that holds them, for saving."""
    return counts.astype(np.min_scalar_type(int(counts.max(initial=0))))
