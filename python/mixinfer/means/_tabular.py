"""The base of results that are one table."""

from __future__ import annotations

from typing import Any

from mixinfer._values import Result
from mixinfer.report import Summary, Table

_MOST_ROWS_SHOWN = 70


class Tabular(Result):
    def table(self) -> Table:
        raise NotImplementedError

    def _shown(self) -> tuple[Table, list[str]]:
        """The part of the table that a summary prints, and its notes."""
        table = self.table()
        if len(table) <= _MOST_ROWS_SHOWN:
            return table, []
        head = {name: table[name][:_MOST_ROWS_SHOWN] for name in table.columns}
        note = f"These are the first {_MOST_ROWS_SHOWN} of {len(table):,} rows; table() has all."
        return Table(head, table.title, table.formats), [note]

    def summary(self) -> Summary:
        table, notes = self._shown()
        return Summary(table.title, tables=[Table(table.columns, "", table.formats)], notes=notes)

    def to_dict(self) -> dict[str, Any]:
        return {"rows": self.table().records()}

    def __len__(self) -> int:
        return len(self.table())

    def __repr__(self) -> str:
        return str(self)
