"""Tables of counts, from files, data frames and sparse matrices."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mixinfer._arrow import Texts
from mixinfer._core import InvalidInput
from mixinfer.counts.table import Counts, as_labels, as_names
from mixinfer.io import clues, doubts
from mixinfer.io.frames import index_of
from mixinfer.io.groups import distinct_names, remark_on_group, rows_of_groups
from mixinfer.io.roles import CountOptions, Roles
from mixinfer.io.sheet import Column, NameFinder, Names, Sheet, are_counts, not_counts, why_no_count
from mixinfer.io.sources import read_source
from mixinfer.io.sparse import Matrix
from mixinfer.io.wording import listing, option, quoted, sentences
from mixinfer.report import counted


@dataclass(frozen=True, eq=False)
class Reading:
    """The arguments of `Counts`, and each group's rows."""

    values: Any
    source: str
    categories: Sequence[str] | None = None
    labels: Sequence[str] | Texts | None = None
    frequencies: Any = None
    groups: dict[str, Any] = dataclasses.field(default_factory=dict)
    is_checked: bool = True

    def counts(self) -> Counts:
        is_plain = isinstance(self.values, np.ndarray) and self.frequencies is None
        if is_plain and self.is_checked:
            names = as_names(self.categories), as_labels(self.labels)
            return Counts._taking_over(self.values, *names, self.source)
        return Counts(
            self.values,
            frequencies=self.frequencies,
            categories=self.categories,
            labels=self.labels,
            source=self.source,
        )

    def only(self, rows: Any, remark: str) -> Reading:
        labels = self.labels
        return Reading(
            self.values[rows],
            f"{self.source} {remark}",
            self.categories,
            labels[rows] if isinstance(labels, Texts) else labels and [labels[r] for r in rows],
            None if self.frequencies is None else self.frequencies[rows],
        )


def read_counts(
    source: Any,
    *,
    columns: Names | None = None,
    ignore: Names = (),
    labels: str | None = None,
    frequencies: str | None = None,
    trials: str | int | None = None,
    long: Names | None = None,
    exact_names: bool = False,
    transpose: bool = False,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> Counts:
    """Reads a table with a row for each cluster and a column for each category.

    Text, identifiers and totals are left out, and the result's `source` says so. A column whose
    meaning is in doubt raises `InvalidInput`, which names the option that settles it.

    Args:
        source: A path, "-" for standard input, an open file, a data frame or a sparse matrix.
            Files may be CSV, TSV, Excel, BIOM or Matrix Market, and may be gzipped.
        columns: The columns of counts, by name or as a range "first:last".
        ignore: Columns to leave out.
        labels: The column that names the rows.
        frequencies: The column that says how often each row occurred.
        trials: A column or a number. What the counts leave of it becomes one more category, so
            a single column of counts is read as successes.
        long: The columns (cluster, category, count) of a table in long format. With only the
            first two, each row is one observation.
        exact_names: In long format or among groups, names such as "Oak" and "oak" are different.
        transpose: The file has a column for each cluster and a row for each category.
        header: The number of the row that names the columns, or 0 if none does.
        separator: One character, "tab" or "space".
        decimal: The decimal mark, "." or ",". The other then marks thousands.
        encoding: The encoding of a text file.
        sheet: The name of a workbook's sheet.
    """
    options = CountOptions(
        columns=columns,
        ignore=ignore,
        labels=labels,
        frequencies=frequencies,
        trials=trials,
        long=long,
        exact_names=exact_names,
        transpose=transpose,
        header=header,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )
    return read(source, options).counts()


def read_count_groups(source: Any, *, group: str, **options: Any) -> dict[str, Counts]:
    """A table for each value of the column `group`. The options are those of `read_counts`."""
    reading = read(source, CountOptions(group=group, **options))
    return {
        name: reading.only(rows, remark_on_group(group, name)).counts()
        for name, rows in reading.groups.items()
    }


def frame_reading(frame: Any, known: Iterable[str]) -> Reading:
    """For `Counts(frame)`. `known` names columns that are surely categories."""
    if list(frame.columns) == list(range(frame.shape[1])):  # An array that nobody has named.
        source = "A data frame without column names."
        return Reading(frame.to_numpy(), source, labels=index_of(frame).texts, is_checked=False)
    try:
        return read(frame, CountOptions(known=frozenset(known)))
    except doubts.DoubtfulColumn as doubt:
        raise InvalidInput(f"{doubt}\nas an argument of mixinfer.read_counts(frame, ...)") from None


def read(source: Any, options: CountOptions) -> Reading:
    table = read_source(source, options)
    if isinstance(table, Matrix):
        return _from_matrix(table, options)
    if options.long is not None:
        _refuse(options, "long format", "columns", "labels", "frequencies", "trials", "transpose")
        return _from_long(table, table.select(options.long), options)
    if any(column.name.casefold() == "#otu id" for column in table.columns):
        options = dataclasses.replace(options, transpose=True)
    if options.transpose:
        _refuse(options, "a table with its clusters in columns", "frequencies", "trials", "group")
    roles = Roles(table, options)
    doubts.refuse_doubts(roles)
    return _from_columns(table, roles) if options.transpose else _from_rows(table, roles)


def _refuse(options: CountOptions, layout: str, *names: str) -> None:
    for name in names:
        if (value := getattr(options, name)) not in (None, False):
            raise InvalidInput(f"{option(name, value)} does not apply to {layout}")


def _stacked(columns: Sequence[Any]) -> Any:
    """A row for each column of counts, in whole numbers no wider than need be."""
    if all(np.can_cast(column.dtype, np.int32) for column in columns):
        return np.array(columns)
    fits = all(column.max() < 2**31 for column in columns)
    return np.array(columns, dtype=np.int32 if fits else np.int64)


def _names(sheet: Sheet, columns: Sequence[Column]) -> list[str] | None:
    names = [column.name for column in columns]
    if len(set(names)) < len(names):
        repeated = collections.Counter(names).most_common(1)[0][0]
        raise InvalidInput(f"{sheet.name} has more than one column named {quoted(repeated)}")
    return names if sheet.has_header else None


def _remainder(sheet: Sheet, roles: Roles, counts: Sequence[Any]) -> Any:
    trials = sheet.counts(roles.trials) if isinstance(roles.trials, Column) else roles.trials
    totals = clues.row_totals(counts)
    rest = trials - totals
    if (rest < 0).any():
        row = int((rest < 0).argmax())
        problem = f"{totals[row]:.0f} is more than the {(rest + totals)[row]:.0f} trials"
        raise sheet.bad_cell(roles.columns[-1], row, problem)
    return rest


def _from_rows(sheet: Sheet, roles: Roles) -> Reading:
    counts = [sheet.counts(column) for column in roles.columns]
    categories = _names(sheet, roles.columns)
    shown = listing([column.name for column in roles.columns])
    what = f"{counted(len(counts), 'column')} as categories ({shown})"
    if roles.trials is not None:
        rest = _remainder(sheet, roles, counts)
        what = f"{shown} out of {getattr(roles.trials, 'name', roles.trials)}"
        if len(counts) == 1 or rest.any():
            counts.append(rest)
            categories = categories and [
                *categories,
                f"not {shown}" if shown in categories else "(other)",
            ]
    labels = roles.labels
    source = sentences(
        f"{sheet.name}: {counted(len(sheet), 'row')} as clusters"
        f"{f' (named by {labels.name})' if labels else ''}, and {what}.",
        f"Frequencies from {roles.frequencies.name}." if roles.frequencies else "",
        roles.sentence(),
        *sheet.notes,
        *doubts.remarks(roles),
    )
    return Reading(
        _stacked(counts).T,
        source,
        categories,
        labels.texts if labels else None,
        roles.frequencies and sheet.counts(roles.frequencies),
        rows_of_groups(sheet, roles.options),
    )


def _made_distinct(names: Iterable[str]) -> list[str]:
    if len(set(names := list(names))) == len(names):
        return names
    seen: collections.Counter[str] = collections.Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _from_columns(sheet: Sheet, roles: Roles) -> Reading:
    clusters = [sheet.counts(column) for column in roles.columns]
    values = _stacked(clusters)
    names = [column.name for column in roles.columns]
    source = sentences(
        f"{sheet.name}: {counted(len(names), 'column')} as clusters ({listing(names, 4)}), and "
        f"{counted(len(sheet), 'row')} as categories"
        f"{f' (named by {roles.labels.name})' if roles.labels else ''}.",
        roles.sentence(),
        *sheet.notes,
        *doubts.remarks(roles),
    )
    categories = _made_distinct(roles.labels.texts) if roles.labels else None
    return Reading(values, source, categories, names if sheet.has_header else None)


def _from_long(sheet: Sheet, columns: Sequence[Column], options: CountOptions) -> Reading:
    import scipy.sparse

    if len(columns) not in (2, 3):
        raise InvalidInput("long format takes the columns cluster, category and perhaps count")
    cluster, category, *count = columns
    rows, labels = distinct_names(sheet, cluster, options)
    places, categories = distinct_names(sheet, category, options)
    # Long format lists no zeros, so a fit's category that is absent was never seen.
    categories = list(dict.fromkeys([*categories, *options.known]))
    groups = {}
    if options.group is not None:
        # Groups often number their clusters afresh, so a cluster is a pair of names.
        members, names = distinct_names(sheet, sheet.column(options.group), options)
        pairs, rows = np.unique(members * len(labels) + rows, return_inverse=True)
        groups = {n: np.flatnonzero(pairs // len(labels) == g) for g, n in enumerate(names)}
        labels = [labels[pair % len(labels)] for pair in pairs]
    cells = sheet.counts(count[0]).astype(np.int64) if count else np.ones(len(sheet), np.int64)
    values = scipy.sparse.csr_matrix((cells, (rows, places)), (len(labels), len(categories)))
    repeats = len(sheet) - values.nnz if count else 0
    source = sentences(
        f"{sheet.name}, in long format: {counted(len(labels), 'cluster')} from {cluster.name}, "
        f"{counted(len(categories), 'category', 'categories')} from {category.name} "
        f"({listing(categories)}), and "
        f"{f'counts from {count[0].name}' if count else 'one count for each row'}.",
        f"Added up {counted(repeats, 'repeat')} of a cluster and category." if repeats else "",
        *sheet.notes,
    )
    return Reading(values, source, categories, labels, groups=groups)


def _from_matrix(matrix: Matrix, options: CountOptions) -> Reading:
    _refuse(options, "a sparse matrix", "labels", "frequencies", "trials", "long", "group")
    cells = matrix.values
    rows, columns = matrix.row_names, matrix.column_names
    if not are_counts(cells.data):
        cells = cells.tocoo()
        at = int(not_counts(cells.data).argmax())
        row, column = (
            quoted(names[place]) if names else place + 1
            for names, place in ((rows, cells.row[at]), (columns, cells.col[at]))
        )
        raise InvalidInput(
            f"{matrix.name}, row {row}, column {column}: {why_no_count(cells.data[at])}"
        )
    if options.columns is not None or options.ignore:
        every = list(columns or ()) or [f"V{place + 1}" for place in range(cells.shape[1])]
        finder = NameFinder(every, matrix.name)
        chosen = range(len(every)) if options.columns is None else finder.places(options.columns)
        ignored = set(finder.places(options.ignore))
        kept = [place for place in chosen if place not in ignored]
        cells, columns = cells.tocsc()[:, kept], [every[place] for place in kept]
    sides = "row", "column"
    if options.transpose or matrix.samples_in_columns:
        cells, rows, columns, sides = cells.T, columns, rows, sides[::-1]
    source = (
        f"{matrix.name}: {counted(cells.shape[0], sides[0])} as clusters, and "
        f"{counted(cells.shape[1], sides[1])} as categories."
    )
    return Reading(cells.tocsr(), source, _made_distinct(columns) if columns else None, rows)
