"""Tables and summaries, for a terminal, a notebook or a spreadsheet."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

_WIDTH = 96
_DIGITS = 4
_MOST_INDENTED = 200_000


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a name cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def number(value: float, digits: int = _DIGITS) -> str:
    """`value` to that many significant digits, with no exponent unless it is extreme."""
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    return f"{value:.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def counted(amount: int, noun: str, plural: str = "") -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{amount:,} {noun if amount == 1 else plural or f'{noun}s'}"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind in "biuf" and np.isfinite(value).all():
            return value.tolist()
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def strict_json(value: Any) -> str:
    """JSON that any parser accepts: NaN and the infinities become null."""
    import json

    plain = _plain(value)
    text = json.dumps(plain, allow_nan=False)
    # Indenting is many times slower, and helps only with what a person might read.
    return text if len(text) > _MOST_INDENTED else json.dumps(plain, indent=2)


def _python_values(column: Any) -> list[Any]:
    if isinstance(column, np.ndarray) and column.dtype != object:
        return list(column.tolist())
    return [cell.item() if isinstance(cell, np.generic) else cell for cell in column]


def _cell(value: Any, spec: str | None) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return format(value, spec) if spec else number(value)
    return printable(str(value))


def _width(text: str) -> int:
    """In a terminal, where East Asian characters take two places and accents none."""
    if text.isascii():
        return len(text)
    import unicodedata

    marks = sum(map(bool, map(unicodedata.combining, text)))
    return len(text) - marks + sum(unicodedata.east_asian_width(c) in "WF" for c in text)


def _escape(text: str) -> str:
    import html

    return html.escape(text)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Named columns of equal length. `formats` gives a format spec for columns of floats."""

    columns: Mapping[str, Any]
    title: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(set(map(len, self.columns.values()))) > 1:
            raise ValueError("the columns of a table must have the same length")

    def __getitem__(self, name: str) -> Any:
        return np.asarray(self.columns[name])

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Each row, as plain Python values."""
        return zip(*map(_python_values, self.columns.values()), strict=True)

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows()]

    def to_frame(self) -> Any:
        """A pandas data frame."""
        from mixinfer._extras import require_extra

        return require_extra("pandas").DataFrame(dict(self.columns))

    def to_csv(self) -> str:
        """CSV text in which no name can become a spreadsheet formula."""
        return "".join(self.csv_blocks())

    def csv_blocks(self) -> Iterator[str]:
        """`to_csv` in parts, for writing a long table."""
        from mixinfer._csv import csv_blocks

        return csv_blocks(self.columns)

    def _text_rows(self) -> list[list[str]]:
        specs = [self.formats.get(name) for name in self.columns]
        header = [printable(name) for name in self.columns]
        return [header, *(list(map(_cell, row, specs)) for row in self.rows())]

    def __repr__(self) -> str:
        rows = self._text_rows()
        widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
        aligns = [
            str.ljust if any(isinstance(cell, str) for cell in column) else str.rjust
            for column in self.columns.values()
        ]
        lines = [
            "  ".join(
                align(cell, width + len(cell) - _width(cell))
                for align, cell, width in zip(aligns, row, widths, strict=True)
            ).rstrip()
            for row in rows
        ]
        return "\n".join([printable(self.title), *lines] if self.title else lines)

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{_escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        header, *body = self._text_rows()
        caption = f"<caption>{_escape(self.title)}</caption>" if self.title else ""
        rows = line("th", header) + "".join(line("td", row) for row in body)
        # Notebooks typeset text between dollar signs unless it has these classes.
        return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{rows}</table>'


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """A report: a title, labelled facts, tables, then notes in plain words."""

    title: str
    facts: Mapping[str, str] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()

    def __contains__(self, text: str) -> bool:
        return text in " ".join(repr(self).split())

    def __repr__(self) -> str:
        width = max(map(len, self.facts), default=0) + 2
        facts = [
            textwrap.fill(
                printable(fact),
                _WIDTH,
                initial_indent=printable(label).ljust(width),
                subsequent_indent=" " * width,
                break_on_hyphens=False,
            )
            for label, fact in self.facts.items()
        ]
        notes = [textwrap.fill(printable(n), _WIDTH, break_on_hyphens=False) for n in self.notes]
        parts = [printable(self.title), "\n".join(facts), *map(repr, self.tables), "\n".join(notes)]
        return "\n\n".join(part for part in parts if part)

    def _repr_html_(self) -> str:
        facts = "".join(
            f'<tr><th>{_escape(label)}</th><td style="text-align:left">{_escape(fact)}</td></tr>'
            for label, fact in self.facts.items()
        )
        tables = "".join(table._repr_html_() for table in self.tables)
        notes = "".join(f"<p>{_escape(note)}</p>" for note in self.notes)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><h4>{_escape(self.title)}</h4>'
            f"<table>{facts}</table>{tables}{notes}</div>"
        )
