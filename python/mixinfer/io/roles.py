"""Which columns of a table are categories.

A column that is surely something else is left out, and the summary says so. One that is doubtful
stops the reading, with the options that settle it. A faint sign earns a remark in the summary.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from mixinfer._core import InvalidInput
from mixinfer._values import whole_number
from mixinfer.io import clues
from mixinfer.io.options import FileOptions
from mixinfer.io.sheet import MAX_COUNT, Column, Names, Sheet
from mixinfer.io.wording import counted, listing, option, quoted

# Identifiers and totals stand at a table's sides; among thousands of columns, one would fit a
# pattern by chance.
_EDGE = 8
_FEW_COLUMNS = 20

_MEANINGS = {
    "frequencies": "says how often each row occurred",
    "trials": "is the number of trials",
    "group": "names groups to be fitted one by one",
}


class DoubtfulColumn(InvalidInput):
    """A column may or may not be a category."""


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


class Candidates:
    """The columns of numbers that no option has claimed, less those that identify rows."""

    def __init__(self, sheet: Sheet, claimed: Collection[Column | None]) -> None:
        self.sheet = sheet
        self.columns = [column for column in sheet.columns if column not in claimed]
        self.left_out: dict[Column, str] = {}

    def leave_out(self, column: Column, reason: str) -> None:
        self.columns.remove(column)
        self.left_out[column] = reason

    def leave_out_text(self, but: Collection[str] = ()) -> None:
        for column in [column for column in self.columns if column.kind != "numbers"]:
            is_label = column is self.sheet.columns[0] or clues.names_the_rows(column.words)
            if column.name not in but and (column.kind != "mixed" or is_label):
                self.leave_out(column, "empty" if column.kind == "empty" else "text")

    def is_named_identifier(self, column: Column) -> bool:
        if not column.named:
            return self.sheet.has_header and column is self.sheet.columns[0]
        return clues.is_identifier_name(column.words)

    def sentence(self) -> str:
        names = [f"{column.name} ({reason})" for column, reason in self.left_out.items()]
        return f"Left out: {listing(names)}." if names else ""


class Roles(Candidates):
    """After construction, `columns` holds the counts."""

    def __init__(self, sheet: Sheet, options: CountOptions) -> None:
        self._options = options
        self.remarks: list[str] = []
        self.group = None if options.group is None else sheet.column(options.group)
        self.labels = None if options.labels is None else sheet.column(options.labels)
        self.frequencies = (
            None if options.frequencies is None else sheet.column(options.frequencies)
        )
        self.trials = _trials(sheet, options.trials)
        ignored = sheet.select(options.ignore)
        trials = self.trials if isinstance(self.trials, Column) else None
        claimed = {self.group, self.labels, self.frequencies, trials, *ignored}
        super().__init__(sheet, claimed)
        self.left_out.update(dict.fromkeys(ignored, "as asked"))
        if options.columns is None:
            self._infer()
        else:
            self._take([c for c in sheet.select(options.columns) if c not in claimed])
        self._require_enough()
        self.labels = self.labels or sheet.index or self._find_labels()
        if self.labels in self.left_out:
            del self.left_out[self.labels]

    def _take(self, chosen: list[Column]) -> None:
        for column in set(self.columns).difference(chosen):
            self.left_out[column] = "text" if column.kind == "text" else "not chosen"
        self.left_out = {c: self.left_out[c] for c in self.sheet.columns if c in self.left_out}
        self.columns = chosen

    def _find_labels(self) -> Column | None:
        fitting = [c for c, reason in self.left_out.items() if reason in ("text", "identifier")]
        fitting.sort(key=self.sheet.columns.index)
        distinct = next((column for column in fitting[:_EDGE] if column.is_distinct), None)
        return distinct or (fitting[0] if fitting and self._options.transpose else None)

    def _suspects(self) -> list[Column]:
        sides = dict.fromkeys([*self.columns[:_EDGE], *self.columns[-_EDGE:]])
        return [column for column in sides if column.name not in self._options.known]

    def _places(self, columns: Sequence[Column]) -> list[int]:
        return [self.columns.index(column) for column in columns]

    def _name_counts(self, column: Column) -> bool:
        """Among many columns, one with zeros is a category, even a word such as "year"."""
        return len(self.columns) <= _FEW_COLUMNS or bool(column.values.all())

    def _infer(self) -> None:
        self.leave_out_text(self._options.known)
        for column in self._suspects():
            named = self.is_named_identifier(column)
            sure = named and (self._name_counts(column) or column.is_distinct)
            if sure or self._is_named_code(column):
                self.leave_out(column, "identifier")
        for column in self._suspects():
            self.sheet.numbers(column)  # A bad cell would break the patterns sought below.
        if not self.columns or self._settle_by_totals():
            return
        self._leave_out_row_numbers()
        if self._settle_by_totals():
            return
        self._find_frequencies()
        self._find_trials()
        for column in self._suspects():
            self._refuse_if_doubtful(column)
        self._remark_on_faint_signs()

    def _is_named_code(self, column: Column) -> bool:
        return clues.is_covariate_name(column.words) and (
            clues.is_group_code(column.values) or clues.counts_up(column.values, 2)
        )

    def _settle_by_totals(self) -> bool:
        """Leaves out a column of row totals; says whether the totals mark the categories."""
        values = [column.values for column in self.columns]
        suspects = self._suspects()
        many = len(self.sheet) >= 4
        total = clues.sums_the_rest(
            values, self._places([c for c in suspects if many or clues.is_total_name(c.words)])
        )
        if total is not None and len(values) > 2:
            self.leave_out(self.columns[total], "the total of the others")
            return True
        aside = clues.outside_equal_totals(values, self._places(suspects))
        if aside is None:
            return False
        strays = [self.columns[place] for place in aside]
        for column in filter(self._numbers_the_rows, strays):
            self.leave_out(column, "identifier")
        self._find_frequencies()
        if unexplained := [column for column in strays if column in self.columns]:
            self._take_as_frequencies(unexplained)
        if strays:
            return self._settle_by_totals()
        return not any(clues.is_constant(column.values) for column in self._suspects())

    def _counts_up(self, column: Column) -> bool:
        return clues.counts_up(column.values, 4 if column is self.columns[0] else 7)

    def _numbers_the_rows(self, column: Column) -> bool:
        # A run from 0 may list the outcomes of a frequency table.
        runs = self._counts_up(column) or clues.is_shuffled_range(column.values)
        return runs and not (column.values == 0).any()

    def _leave_out_row_numbers(self) -> None:
        if self.frequencies is None:
            for column in self._suspects():
                if len(self.columns) > self._least_columns() and self._numbers_the_rows(column):
                    self.leave_out(column, "identifier")

    def _least_columns(self) -> int:
        return 1 if self.trials is not None or self._options.transpose else 2

    def _find_frequencies(self) -> None:
        for column in self._suspects():
            wanted = self._is_open("frequencies")
            if wanted and clues.is_frequency_name(column.words) and self._name_counts(column):
                self.columns.remove(column)
                self.frequencies = column

    def _find_trials(self) -> None:
        if self._is_open("trials") and len(self.columns) == 2:
            for trials, successes in (self.columns, self.columns[::-1]):
                named = clues.is_total_name(trials.words) and trials in self._suspects()
                if named and not (successes.values > trials.values).any():
                    self.columns, self.trials = [successes], trials
                    return

    def _doubt(self, column: Column, sign: str, *remedies: str) -> InvalidInput:
        ways = [
            *remedies,
            f"{option('ignore', column.name)} to leave it out",
            f"{option('columns', _all_of(self.columns))} if it is a category",
        ]
        return DoubtfulColumn(
            f"{self.sheet.name}: column {quoted(column.name)} may not be a category, since "
            f"{sign}. Use\n  " + "\n  ".join(ways)
        )

    def _take_as_frequencies(self, strays: Sequence[Column]) -> None:
        """One column beside a list of all the outcomes says how often each occurred."""
        rest = [column for column in self.columns if column not in strays]
        meanings = self._offer("frequencies", strays[-1])
        if meanings and len(strays) == 1 and clues.lists_outcomes(rest[0].values):
            self.columns, self.frequencies = rest, strays[0]
            return
        sign = f"{listing([c.name for c in rest])} alone have the same total in every row"
        raise self._doubt(strays[-1], sign, *meanings)

    def _is_open(self, role: str) -> bool:
        return not self._options.transpose and getattr(self, role) is None

    def _offer(self, role: str, column: Column) -> list[str]:
        """The option that would give the column that role, unless another has it."""
        return [f"{option(role, column.name)} if it {_MEANINGS[role]}"] * self._is_open(role)

    def _refuse_if_doubtful(self, column: Column) -> None:
        others = [other for other in self.columns if other is not column]
        values = column.values
        if not others:
            return
        if self.sheet.has_header and not column.named:
            raise self._doubt(column, "it has no name")
        if clues.is_covariate_name(column.words) and self._name_counts(column):
            raise self._doubt(
                column, "that name usually describes a row", *self._offer("group", column)
            )
        if clues.is_total_name(column.words) and len(others) < 5000:
            if (values >= clues.row_totals([other.values for other in others])).all():
                raise self._doubt(
                    column, "it is named like a total", *self._offer("trials", column)
                )
            if column.words.startswith("total") and self._name_counts(column):
                raise self._doubt(column, "it is named like a total, though it is not their sum")
        if self._counts_up(column) or clues.counts_up(values[::-1], 7):
            self._refuse_run(column, others)
        varied = not all(clues.is_constant(other.values) for other in others[:_EDGE])
        if clues.is_constant(values) and values[0] and varied:
            raise self._doubt(
                column, f"it is {values[0]:g} in every row", *self._offer("trials", column)
            )
        if len(others) == 1 and clues.is_a_ceiling(values, others[0].values):
            sign = f"{others[0].name} often equals it and never exceeds it"
            raise self._doubt(column, sign, *self._offer("trials", column))

    def _refuse_run(self, column: Column, others: Sequence[Column]) -> None:
        if self.frequencies is not None and (column.values == 0).any():
            return
        ways = []
        if self._is_open("frequencies"):
            trials = f" with {option('trials', 'N')}" * (len(others) == 1 and self.trials is None)
            ways = [f"{option('frequencies', others[-1].name)}{trials} for a frequency table"]
        raise self._doubt(column, "it moves by 1 from row to row", *ways)

    def _remark_on_faint_signs(self) -> None:
        suspects = self._suspects()
        if self.columns[1:] and self.columns[0] in suspects:
            first = self.columns[0]
            if self.frequencies is None and clues.only_rises(first.values):
                self.remarks.append(
                    f"If {first.name}, which only rises, is no category, use "
                    f"{option('ignore', first.name)}."
                )
        if self._is_open("trials") and len(self.columns) == 2:
            for upper, lower in (self.columns, self.columns[::-1]):
                if upper in suspects and (lower.values <= upper.values).all():
                    self.remarks.append(
                        f"If {upper.name} is the number of trials, use "
                        f"{option('trials', upper.name)}."
                    )
                    break

    def _require_enough(self) -> None:
        if len(self.columns) >= self._least_columns():
            return
        found = f"{counted(len(self.columns), 'column')} of counts"
        if self.columns:
            self.sheet.counts(self.columns[0])
            found += f" ({self.columns[0].name})"
        message = f"{self.sheet.name} has {found}, and at least two categories are needed."
        texts = [column.name for column in self.left_out if column.kind != "empty"]
        if self.columns:
            message += (
                f" If it counts successes, give {option('trials', 'N')}: a number or a column."
            )
        if self.columns and len(texts) >= 2:
            long = option("long", [*texts[:2], self.columns[0].name])
            message += f" If each row holds a cluster, a category and a count, use {long}."
        elif len(texts) == 2:
            message += f" If each row is one observation, use {option('long', texts)}."
        raise InvalidInput(f"{message} {self.sentence()}".rstrip())


def _all_of(columns: Sequence[Column]) -> list[str] | str:
    names = [column.name for column in columns]
    return names if len(names) <= 8 else f"{names[0]}:{names[-1]}"


def _trials(sheet: Sheet, trials: str | int | None) -> Column | int | None:
    """A column, or one number for every row."""
    if isinstance(trials, str):
        if not trials.isdecimal():
            return sheet.column(trials)
        trials = int(trials)
    return None if trials is None else whole_number(trials, "trials", 1, MAX_COUNT)
