"""One column of observations, for a mean."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from mixinfer._core import InvalidInput
from mixinfer.io import clues
from mixinfer.io.candidates import Candidates
from mixinfer.io.groups import factorise, remark_on_group, rows_of_groups
from mixinfer.io.options import FileOptions
from mixinfer.io.sheet import Column, Sheet
from mixinfer.io.sources import read_source
from mixinfer.io.wording import listing, option, quoted, sentences
from mixinfer.means.families import Family
from mixinfer.means.sample import Sample
from mixinfer.report import counted

_FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), 0.0),
}
_FURTHER = ("censored", "event", "exposure", "frequencies", "group")


@dataclass(frozen=True, kw_only=True)
class SampleOptions(FileOptions):
    column: str | None = None
    censored: str | None = None
    event: str | None = None
    exposure: str | None = None
    frequencies: str | None = None
    family: Family | None = None


def read_sample(
    source: Any,
    *,
    column: str | None = None,
    censored: str | None = None,
    event: str | None = None,
    exposure: str | None = None,
    frequencies: str | None = None,
    family: Family | None = None,
    **layout: Any,
) -> Sample:
    """Reads observations for `infer_mean`.

    Args:
        source: A path, "-" for standard input, an open file or a data frame.
        column: The column of observations; needed only if several could be.
        censored: A column that is 1 (or yes, or true) where the real value is at least as large.
        event: A column that is 1 where the value was seen, and 0 where it is censored.
        exposure: The column that multiplies each row's mean.
        frequencies: The column that says how often each row occurred.
        family: If given, a value that it cannot produce is named by its row in the file.
        **layout: `ignore`, `header`, `separator`, `decimal`, `encoding` and `sheet`, as for
            `read_counts`.
    """
    options = SampleOptions(
        column=column,
        censored=censored,
        event=event,
        exposure=exposure,
        frequencies=frequencies,
        family=family,
        **layout,
    )
    return _read(source, options)[0]


def read_sample_groups(source: Any, *, group: str, **options: Any) -> dict[str, Sample]:
    """A sample for each value of the column `group`. The options are those of `read_sample`."""
    whole, groups = _read(source, SampleOptions(group=group, **options))
    arrays = {k: v for k, v in whole.__getstate__().items() if isinstance(v, np.ndarray)}
    return {
        name: dataclasses.replace(
            whole,
            source=f"{whole.source} {remark_on_group(group, name)}",
            **{field: array[rows] for field, array in arrays.items()},
        )
        for name, rows in groups.items()
    }


def _read(source: Any, options: SampleOptions) -> tuple[Sample, dict[str, Any]]:
    sheet = read_source(source, options)
    if not isinstance(sheet, Sheet):
        raise InvalidInput(f"{sheet.name} holds a matrix of counts, not a column of observations")
    if options.censored is not None and options.event is not None:
        raise InvalidInput("give censored or event, not both: each is the other's opposite")
    names = {role: getattr(options, role) for role in _FURTHER}
    roles = {role: sheet.column(name) for role, name in names.items() if name is not None}
    rest = Candidates(sheet, {*roles.values(), *sheet.select(options.ignore)})
    chosen = _choose(rest, roles) if options.column is None else sheet.column(options.column)
    if chosen in roles.values():
        raise InvalidInput(f"column {quoted(chosen.name)} is given two meanings")
    remarks = [_remark(column, chosen, roles) for column in rest.columns[:20]]
    rest.keep_only([chosen])

    values = sheet.numbers(chosen).astype(np.float64, copy=False)
    if options.family is not None:
        _require_possible(sheet, chosen, values, options.family, "exposure" in roles)
    further = ", ".join(f"{role} from {column.name}" for role, column in roles.items())
    sample = Sample(
        values,
        censored=_censored(sheet, roles),
        exposure=_exposure(sheet, roles["exposure"]) if "exposure" in roles else None,
        frequencies=sheet.counts(roles["frequencies"]) * 1.0 if "frequencies" in roles else None,
        name=chosen.name if chosen.named else None,
        source=sentences(
            f"{sheet.name}: {counted(len(sheet), 'row')} of {chosen.name}"
            f"{f', with {further}' if further else ''}.",
            rest.sentence(),
            *sheet.notes,
            *remarks,
        ),
    )
    return sample, rows_of_groups(sheet, options)


def _is_flag(column: Column) -> bool:
    return all(column.text(row).casefold() in _FLAGS for row in range(min(200, len(column.cells))))


def _choose(rest: Candidates, roles: dict[str, Column]) -> Column:
    """The only column that can hold the observations."""
    sheet = rest.sheet
    if len(rest.columns) == 1:
        return rest.columns[0]
    censoring_known = "censored" in roles or "event" in roles
    flags = [column for column in rest.columns[:20] if _is_flag(column)]
    rest.leave_out_text()
    for column in rest.columns[:20]:
        # Without such a name, 1, 2, 3, ... may list the outcomes of a frequency table.
        identifies = rest.is_named_identifier(column) or rest.is_named_code(column)
        if identifies and len(rest.columns) > 1:
            rest.leave_out(column, "identifier")
        elif "frequencies" not in roles and clues.is_frequency_name(column.words):
            rest.columns.remove(column)
            roles["frequencies"] = column
    if not rest.columns:
        raise InvalidInput(f"{sheet.name} has no column of numbers. {rest.sentence()}")
    choices = [column for column in rest.columns if column not in flags] or rest.columns
    flags = [column for column in flags if column not in choices and not censoring_known]
    if len(choices) == 1 and not flags:
        return choices[0]
    ways = [f"{option('column', choices[0].name)} for the observations"]
    if flags:
        ways.append(f"{option('event', flags[0].name)} if 0 there marks a censored value")
        ways.append(f"{option('censored', flags[0].name)} if 1 there does")
    if len(choices) > 1:
        ways.append(
            f"{option('frequencies', choices[-1].name)} if that says how often each occurred"
        )
    names = listing([column.name for column in [*choices, *flags]])
    raise InvalidInput(
        f"{sheet.name} has several columns that could matter ({names}). Use, for example,\n  "
        + "\n  ".join(ways)
    )


def _remark(other: Column, chosen: Column, roles: dict[str, Column]) -> str:
    """Warns of an unused column that would change the answer if it had the meaning it suggests."""
    if other is chosen:
        return ""
    if not roles.keys() & {"censored", "event"} and _is_flag(other):
        return f"If 0 in {other.name} marks a censored value, use {option('event', other.name)}."
    if "frequencies" not in roles and other.kind == "numbers" and clues.counts_up(chosen.values, 3):
        return f"If this is a frequency table, use {option('frequencies', other.name)}."
    return ""


def _refuse_first(sheet: Sheet, column: Column, bad: Any, problem: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        raise sheet.bad_cell(column, row, f"{quoted(column.text(row))} {problem}")


def _censored(sheet: Sheet, roles: dict[str, Column]) -> Any:
    column = roles.get("censored") or roles.get("event")
    if column is None:
        return None
    codes, names = factorise(sheet, column)
    flags = np.array([_FLAGS.get(name.casefold(), np.nan) for name in names])[codes]
    _refuse_first(sheet, column, np.isnan(flags), "is not 0 or 1, yes or no, true or false")
    return flags if "censored" in roles else 1 - flags


def _exposure(sheet: Sheet, column: Column) -> Any:
    exposure = sheet.numbers(column).astype(np.float64)
    _refuse_first(sheet, column, exposure <= 0, "is not positive, as an exposure must be")
    return exposure


def _require_possible(
    sheet: Sheet, column: Column, values: Any, family: Family, has_exposure: bool
) -> None:
    low, high = family.range
    bad = (values < low) | ((values > high) & (not has_exposure))
    if family.discrete:
        bad |= values != np.floor(values)
    _refuse_first(sheet, column, bad, f"cannot come from {family!r}")
