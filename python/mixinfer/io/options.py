"""The options that every reader shares."""

from __future__ import annotations

from dataclasses import dataclass

from mixinfer._core import InvalidInput
from mixinfer._values import whole_number
from mixinfer.io.sheet import Names


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How a file is laid out. `None` leaves the matter to the file's contents."""

    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    ignore: Names = ()
    group: str | None = None
    exact_names: bool = False

    def __post_init__(self) -> None:
        if self.header is not None:
            whole_number(self.header, "header", 0, 10**6)
        if self.decimal not in (None, ".", ","):
            raise InvalidInput(f'decimal must be "." or ","; got {self.decimal!r}')
