"""The columns that may hold a table's data, and a record of those left out."""

from __future__ import annotations

from collections.abc import Collection

from mixinfer.io import clues
from mixinfer.io.sheet import Column, Sheet
from mixinfer.io.wording import listing


class Candidates:
    """`columns` starts as all that no option has claimed."""

    def __init__(self, sheet: Sheet, claimed: Collection[Column | None]) -> None:
        self.sheet = sheet
        self.columns = [column for column in sheet.columns if column not in claimed]
        self.left_out: dict[Column, str] = {}

    def leave_out(self, column: Column, reason: str) -> None:
        self.columns.remove(column)
        self.left_out[column] = reason

    def keep_only(self, chosen: list[Column]) -> None:
        kept = set(chosen)
        for column in self.columns:
            if column not in kept:
                self.left_out[column] = "text" if column.kind == "text" else "not chosen"
        self.columns = chosen

    def leave_out_text(self, but: Collection[str] = ()) -> None:
        """A column with some numbers stays, unless it is a label, so its bad cells get named."""
        for column in [column for column in self.columns if column.kind != "numbers"]:
            is_label = column is self.sheet.columns[0] or clues.names_the_rows(column.words)
            if column.name not in but and (column.kind != "mixed" or is_label):
                self.left_out[column] = "empty" if column.kind == "empty" else "text"
        self.columns = [column for column in self.columns if column not in self.left_out]

    def is_named_identifier(self, column: Column) -> bool:
        if not column.named:
            return self.sheet.has_header and column is self.sheet.columns[0]
        return clues.is_identifier_name(column.words)

    def is_named_code(self, column: Column) -> bool:
        """Such as a column "group" of 1, 1, 2, 2 or a column "site" of 1, 2, 3."""
        return clues.is_covariate_name(column.words) and (
            clues.is_group_code(column.values) or clues.counts_up(column.values, 2)
        )

    def sentence(self) -> str:
        left_out = (column for column in self.sheet.columns if column in self.left_out)
        names = [f"{column.name} ({self.left_out[column]})" for column in left_out]
        return f"Left out: {listing(names)}." if names else ""
