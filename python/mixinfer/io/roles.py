"""Which columns of a table are categories, and what the others are.

Only what is sure is decided here, and the summary says what was. `doubts` looks at the rest.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from mixinfer._values import whole_number
from mixinfer.io import clues
from mixinfer.io.candidates import Candidates
from mixinfer.io.options import FileOptions
from mixinfer.io.sheet import MAX_COUNT, Column, Names, Sheet

# Identifiers and totals stand at a table's sides; among thousands of columns, one would fit a
# pattern by chance.
_EDGE = 8
_FEW_COLUMNS = 20


@dataclass(frozen=True, kw_only=True)
class CountOptions(FileOptions):
    """`known` names columns that are categories, whatever they look like."""

    columns: Names | None = None
    labels: str | None = None
    frequencies: str | None = None
    trials: str | int | None = None
    long: Names | None = None
    transpose: bool = False
    known: Collection[str] = ()


class Roles(Candidates):
    """`columns` holds the counts.

    They are `confirmed` where the user chose them or the row totals bear them out. `strays` are
    columns without which every row would have the same total.
    """

    def __init__(self, sheet: Sheet, options: CountOptions) -> None:
        def column(name: str | None) -> Column | None:
            return None if name is None else sheet.column(name)

        self.options = options
        self.group, self.labels = column(options.group), column(options.labels)
        self.frequencies = column(options.frequencies)
        self.trials = _trials(sheet, options.trials)
        self.strays: list[Column] = []
        self.confirmed = options.columns is not None
        ignored = sheet.select(options.ignore)
        trials = self.trials if isinstance(self.trials, Column) else None
        claimed = {self.group, self.labels, self.frequencies, trials, *ignored}
        super().__init__(sheet, claimed)
        self.left_out.update(dict.fromkeys(ignored, "as asked"))
        if options.columns is None:
            self._infer()
        else:
            self.keep_only([c for c in sheet.select(options.columns) if c not in claimed])
        self.labels = self.labels or sheet.index or self._find_labels()
        if self.labels is not None:
            self.left_out.pop(self.labels, None)

    @property
    def least_columns(self) -> int:
        return 1 if self.trials is not None or self.options.transpose else 2

    def is_open(self, role: str) -> bool:
        """Whether a column could still become the "frequencies", "trials" or "group"."""
        return not self.options.transpose and getattr(self, role) is None

    def suspects(self) -> list[Column]:
        sides = dict.fromkeys([*self.columns[:_EDGE], *self.columns[-_EDGE:]])
        return [column for column in sides if column.name not in self.options.known]

    def name_matters(self, column: Column) -> bool:
        """Among many columns, one with zeros is a category, even a word such as "year"."""
        return len(self.columns) <= _FEW_COLUMNS or bool(column.values.all())

    def counts_up(self, column: Column) -> bool:
        return clues.counts_up(column.values, 4 if column is self.columns[0] else 7)

    def _infer(self) -> None:
        self.leave_out_text(but=self.options.known)
        for column in filter(self._is_identifier_by_name, self.suspects()):
            self.leave_out(column, "identifier")
        for column in self.suspects():
            self.sheet.numbers(column)  # A bad cell would break the patterns sought below.
        if not self.columns or self._explain_by_totals():
            return
        before = len(self.columns)
        for column in self.suspects() if self.frequencies is None else ():
            if len(self.columns) > self.least_columns and self._numbers_the_rows(column):
                self.leave_out(column, "identifier")
        if len(self.columns) == before or not self._explain_by_totals():
            self._find_frequencies()
            self._find_trials()

    def _is_identifier_by_name(self, column: Column) -> bool:
        if self.is_named_identifier(column):
            return self.name_matters(column) or column.is_distinct
        return self.is_named_code(column)

    def _numbers_the_rows(self, column: Column) -> bool:
        # A run from 0 may list the outcomes of a frequency table.
        runs = self.counts_up(column) or clues.is_shuffled_range(column.values)
        return runs and not (column.values == 0).any()

    def _explain_by_totals(self) -> bool:
        """Whether a column of totals, or equal totals, show which columns are the categories."""
        values = [column.values for column in self.columns]
        suspects = {self.columns.index(column): column for column in self.suspects()}
        possible = [at for at, column in suspects.items() if _may_be_a_total(column)]
        if len(values) > 2 and (total := clues.sums_the_rest(values, possible)) is not None:
            self.leave_out(suspects[total], "the total of the others")
            self.confirmed = True
            return True
        aside = clues.outside_equal_totals(values, list(suspects))
        if aside:
            self._explain_strays([suspects[at] for at in aside])
            return bool(self.strays) or self._explain_by_totals()
        if aside is not None:
            self.confirmed = not any(clues.is_constant(c.values) for c in suspects.values())
        return self.confirmed

    def _explain_strays(self, strays: Sequence[Column]) -> None:
        for column in filter(self._numbers_the_rows, strays):
            self.leave_out(column, "identifier")
        self._find_frequencies()
        self.strays = [column for column in strays if column in self.columns]
        rest = [column for column in self.columns if column not in strays]
        # One column beside a list of all the outcomes says how often each occurred.
        listed = len(self.strays) == 1 and clues.lists_outcomes(rest[0].values)
        if listed and self.is_open("frequencies"):
            self.columns, self.frequencies = rest, self.strays.pop()

    def _find_frequencies(self) -> None:
        for column in self.suspects():
            named = clues.is_frequency_name(column.words) and self.name_matters(column)
            if named and self.is_open("frequencies"):
                self.columns.remove(column)
                self.frequencies = column

    def _find_trials(self) -> None:
        if self.is_open("trials") and len(self.columns) == 2:
            for trials, successes in (self.columns, self.columns[::-1]):
                named = clues.is_trials_name(trials.words) and trials in self.suspects()
                alone = not clues.is_total_name(successes.words)
                if named and alone and (successes.values <= trials.values).all():
                    self.columns, self.trials = [successes], trials
                    return

    def _find_labels(self) -> Column | None:
        fitting = [c for c in self.sheet.columns if self.left_out.get(c) in ("text", "identifier")]
        distinct = next((column for column in fitting[:_EDGE] if column.is_distinct), None)
        return distinct or (fitting[0] if fitting and self.options.transpose else None)


def _may_be_a_total(column: Column) -> bool:
    """A few small counts can add up by chance."""
    large = len(column.values) >= 4 and column.values[:1000].sum() >= 20
    return large or clues.is_total_name(column.words)


def _trials(sheet: Sheet, trials: str | int | None) -> Column | int | None:
    """A column, or one number for every row."""
    if isinstance(trials, str):
        if not trials.isdecimal():
            return sheet.column(trials)
        trials = int(trials)
    return None if trials is None else whole_number(trials, "trials", 1, MAX_COUNT)
