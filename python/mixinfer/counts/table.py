"""The table of counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._arrow import Texts, narrowed
from mixinfer._core import InvalidInput
from mixinfer._execution import Running
from mixinfer._values import Floats, Integers, Value, floats
from mixinfer.counts.cells import is_matrix, sparse_view, view_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from mixinfer.io.counts import Reading

Names = tuple[str, ...]
Labels = Names | Texts

_WIDEST_SAVED_DENSE = 16


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Counts(Value):
    """A row for each cluster and a column for each category.

    `values` is an array, a list, a pandas or Polars frame, or a SciPy sparse matrix. `frequencies`
    says how often each row occurred. `categories` and `labels` name the columns and the rows, and
    `source` says where they came from, for summaries. A frame's text, identifiers and totals are
    left out, as `read_counts` leaves them out of a file, unless `categories` names every column.
    """

    categories: Names | None
    _labels: Labels | None
    source: str | None

    def __init__(
        self,
        values: Any,
        frequencies: ArrayLike | None = None,
        *,
        categories: Iterable[object] | None = None,
        labels: Iterable[object] | None = None,
        source: str | None = None,
    ) -> None:
        if is_frame(values):
            own = _frame_reading(values, () if categories is None else map(str, values.columns))
            values, source = own.values, source or own.source
            frequencies = own.frequencies if frequencies is None else frequencies
            categories = own.categories if categories is None else categories
            labels = own.labels if labels is None else labels
        columns, rows = as_names(categories), as_labels(labels)
        with naming_cells(columns, rows):
            handle = _merged(view_of(values), frequencies)
        self._adopt(handle, columns, rows, source)

    @classmethod
    def from_successes(
        cls,
        successes: ArrayLike,
        trials: ArrayLike,
        frequencies: ArrayLike | None = None,
        *,
        labels: Iterable[object] | None = None,
        source: str | None = None,
    ) -> Counts:
        """Two columns, successes and failures. `trials` may be one number for all rows."""
        won = floats(successes, "successes")
        tried = floats(np.full(len(won), trials) if np.ndim(trials) == 0 else trials, "trials")
        handle = _core.Counts.from_successes(won, tried, _frequencies(frequencies))
        return cls._wrap(handle, ("successes", "failures"), as_labels(labels), source)

    @classmethod
    def _wrap(
        cls,
        handle: _core.Counts,
        categories: Names | None = None,
        labels: Labels | None = None,
        source: str | None = None,
    ) -> Counts:
        counts = cls.__new__(cls)
        counts._adopt(handle, categories, labels, source)
        return counts

    @classmethod
    def _taking_over(
        cls, cells: Any, categories: Names | None, labels: Labels | None, source: str | None
    ) -> Counts:
        """Keeps a dense or sparse array. Its equal rows are merged when something needs that."""
        if cells.shape[1] < 2:  # The core words the refusal.
            return cls(cells, categories=categories, labels=labels, source=source)
        counts = cls.__new__(cls)
        counts.__dict__["_cells"] = cells
        counts._name(categories, labels, source)
        return counts

    @cached_property
    def _cells(self) -> Any:
        return None

    @cached_property
    def _handle(self) -> _core.Counts:
        return _merged(view_of(self._cells), None)

    def _view(self) -> _core.CountsView:
        return _core.CountsView(self._handle) if self._cells is None else view_of(self._cells)

    def _adopt(
        self,
        handle: _core.Counts,
        categories: Names | None,
        labels: Labels | None,
        source: str | None,
    ) -> None:
        self.__dict__["_handle"] = handle
        self._name(categories, labels, source)

    def _name(self, categories: Names | None, labels: Labels | None, source: str | None) -> None:
        rows, columns = self.shape
        check_categories(categories, columns)
        if labels is not None and len(labels) != rows:
            raise InvalidInput(f"labels has {len(labels)} names for {rows} rows")
        self.__dict__.update(categories=categories, _labels=labels, source=source)

    def __getstate__(self) -> dict[str, Any]:
        if self.shape[1] <= _WIDEST_SAVED_DENSE:
            cells = {"values": self.values}
        else:
            values, columns, starts = self._handle.to_sparse()
            cells = {"values": values, "columns": columns, "cells_in_row": np.diff(starts)}
        frequencies = self.frequencies
        return {
            "width": self.shape[1],
            **{name: narrowed(array) for name, array in cells.items()},
            "frequencies": None if (frequencies == 1).all() else frequencies,
            "categories": self.categories,
            "labels": self._labels,
            "source": self.source,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "columns" in state:
            starts = np.r_[0, np.cumsum(state["cells_in_row"], dtype=np.int64)]
            rows = sparse_view(state["width"], starts, state["columns"], state["values"])
        else:
            rows = view_of(state["values"])
        handle = _merged(rows, state["frequencies"])
        self._adopt(handle, state["categories"], as_labels(state["labels"]), state["source"])

    @cached_property
    def labels(self) -> Names | None:
        """The names of the rows."""
        return None if self._labels is None else tuple(self._labels)

    @property
    def shape(self) -> tuple[int, int]:
        if self._cells is not None:
            return self._cells.shape[0], self._cells.shape[1]
        return self._handle.rows(), self._handle.categories()

    @property
    def values(self) -> Integers:
        """The table as a new dense array."""
        return self._handle.to_dense()

    @property
    def frequencies(self) -> Floats:
        return self._handle.frequencies()

    @property
    def trials(self) -> Integers:
        """The total of each row."""
        return self._handle.row_totals()

    @property
    def column_totals(self) -> Floats:
        """Weighted by frequency."""
        return self._handle.column_totals()

    @property
    def n_clusters(self) -> float:
        """The sum of the frequencies of the rows that are not all zero."""
        return self._handle.clusters()

    def to_sparse(self) -> Any:
        """The table as a SciPy CSR array."""
        from scipy.sparse import csr_array

        return csr_array(self._handle.to_sparse(), shape=self.shape).astype(np.int64)

    def with_frequencies(self, frequencies: ArrayLike) -> Counts:
        """The same rows with other frequencies; 0 leaves a row out of every fit."""
        handle = self._handle.with_frequencies(_frequencies(frequencies))
        return self._wrap(handle, self.categories, self._labels, self.source)

    def matched_to(self, categories: Names | None) -> Counts:
        """With its columns in the order of `categories`, where both sides have names."""
        if categories is None or self.categories is None or self.categories == categories:
            return self
        known = set(categories)
        place = {name: j for j, name in enumerate(self.categories)}
        if unknown := [name for name in self.categories if name not in known]:
            raise InvalidInput(f"the model has no category {_listed(unknown)}")
        if missing := [name for name in categories if name not in place]:
            raise InvalidInput(f"the data lack the model's category {_listed(missing)}")
        ordered = self.to_sparse()[:, [place[name] for name in categories]]
        return Counts(
            ordered,
            self.frequencies,
            categories=categories,
            labels=self._labels,
            source=self.source,
        )

    def describe(self) -> str:
        """What the table holds, in a phrase."""
        rows, columns = self.shape
        least, most = self._handle.size_range()
        trials = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        text = f"{self.n_clusters:,.10g} clusters of {trials} trials in {columns:,} categories"
        return text if self.n_clusters == rows else f"{text}, from {rows:,} rows"

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<Counts: {self.describe()}>"


def as_counts(values: Any, known: Names | None = None) -> Counts:
    """`known` names the columns of a frame that are categories, whatever they look like."""
    if known and is_frame(values):
        return _frame_reading(values, known).counts()
    return values if isinstance(values, Counts) else Counts(values)


def unmerged(values: Any, categories: Iterable[object] | None = None) -> Counts:
    """As `Counts`, for work that reads each row once. That work must check the cells."""
    if not is_matrix(values) or values.dtype.kind not in "biuf":
        return Counts(values, categories=categories)
    return Counts._taking_over(values.copy(), as_names(categories), None, None)


def is_frame(values: object) -> bool:
    classes = (cls for cls in type(values).__mro__ if cls.__name__ == "DataFrame")
    return any(cls.__module__.partition(".")[0] in ("pandas", "polars") for cls in classes)


def _frame_reading(frame: Any, known: Iterable[str]) -> Reading:
    """A frame is judged as a file is, so this one call reaches up to the readers."""
    from mixinfer.io.counts import frame_reading

    return frame_reading(frame, known)


def as_names(names: Iterable[object] | None) -> Names | None:
    return None if names is None else tuple(map(str, names))


def as_labels(labels: Iterable[object] | None) -> Labels | None:
    return labels if isinstance(labels, Texts) else as_names(labels)


def check_categories(categories: Names | None, columns: int) -> None:
    if categories is None:
        return
    if len(categories) != columns:
        raise InvalidInput(f"categories has {len(categories)} names for {columns} columns")
    if len(set(categories)) < columns:
        repeated = [name for name, times in Counter(categories).items() if times > 1]
        raise InvalidInput(f"more than one column is called {_listed(repeated)}")


def _listed(names: list[str]) -> str:
    more = f" (and {len(names) - 5} more)" if len(names) > 5 else ""
    return ", ".join(map(repr, names[:5])) + more


@contextmanager
def naming_cells(columns: Names | None, rows: Labels | None) -> Iterator[None]:
    """Words the core's complaint about a cell."""
    try:
        yield
    except _core.InvalidCell as error:
        row, column, problem = error.args
        place = f"row {_place(row, rows)}, column {_place(column, columns)}"
        raise InvalidInput(f"{place}: {problem}") from None


def _place(index: int, names: Labels | None) -> str:
    named = names is not None and index < len(names) and names[index] != str(index)
    return f"{index} ({names[index]!r})" if names and named else str(index)


def _frequencies(frequencies: ArrayLike | None) -> Floats:
    if frequencies is None:
        return np.empty(0)
    if np.size(frequencies) == 0:
        raise InvalidInput("frequencies is empty")
    return floats(frequencies, "frequencies")


def _merged(rows: _core.CountsView, frequencies: ArrayLike | None) -> _core.Counts:
    with Running() as execution:
        return _core.Counts(rows, _frequencies(frequencies), execution)
