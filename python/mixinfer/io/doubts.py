"""Columns that may not be categories: a clear sign stops the reading, and a faint one is noted."""

from __future__ import annotations

from collections.abc import Iterator

from mixinfer._core import InvalidInput
from mixinfer.io import clues
from mixinfer.io.roles import Roles
from mixinfer.io.sheet import Column
from mixinfer.io.wording import listing, option, quoted, sentences
from mixinfer.report import counted

_MEANINGS = {
    "frequencies": "says how often each row occurred",
    "trials": "is the number of trials",
    "group": "names groups to be fitted one by one",
}
_FEW_COLUMNS = 4

Sign = tuple[str, list[str]]
"""Why a column is in doubt, and the options that would give it another role."""


class DoubtfulColumn(InvalidInput):
    """A column may or may not be a category."""


def refuse_doubts(roles: Roles) -> None:
    if len(roles.columns) < roles.least_columns:
        raise _too_few(roles)
    corner = roles.labels or roles.sheet.columns[0]
    if corner not in roles.columns and _may_be_transposed(roles, corner):
        raise DoubtfulColumn(
            f"{roles.sheet.name}: the rows are named by {quoted(corner.name)}, so they may "
            f"be the categories. Use\n  {option('transpose')} if each column is a sample\n  "
            f"{_every_column(roles)} if each row is"
        )
    if roles.confirmed or len(roles.columns) == 1:
        return
    for column in roles.strays[-1:]:
        rest = listing([other.name for other in roles.columns if other not in roles.strays])
        reason = f"{rest} alone have the same total in every row"
        raise _doubt(roles, column, (reason, _offer(roles, "frequencies", column)))
    for column in roles.suspects():
        for sign in (*_signs_in_name(roles, column), *_signs_in_values(roles, column)):
            raise _doubt(roles, column, sign)
    total = clues.mostly_sums_the_rest([column.values for column in roles.columns])
    if total is not None and (column := roles.columns[total]) in roles.suspects():
        reason = "it is the sum of the others in most rows"
        raise _doubt(roles, column, (reason, _offer(roles, "trials", column)))
    if roles.trials is not None and not roles.options.known:
        trials = roles.trials.values if isinstance(roles.trials, Column) else roles.trials
        if (clues.row_totals([column.values for column in roles.columns]) != trials).any():
            successes = f"{option('columns', roles.columns[0].name)} if only that counts successes"
            raise _doubt(roles, roles.columns[-1], ("the rows miss their trials", [successes]))


def _may_be_transposed(roles: Roles, labels: Column) -> bool:
    told = roles.options.labels or roles.options.known or roles.confirmed
    can_turn = all(map(roles.is_open, _MEANINGS))
    return can_turn and not told and clues.is_feature_name(labels.words)


def _every_column(roles: Roles) -> str:
    names = [category.name for category in roles.columns]
    return option("columns", names if len(names) <= 8 else f"{names[0]}:{names[-1]}")


def _offer(roles: Roles, role: str, column: Column) -> list[str]:
    return [f"{option(role, column.name)} if it {_MEANINGS[role]}"] * roles.is_open(role)


def _signs_in_name(roles: Roles, column: Column) -> Iterator[Sign]:
    if roles.sheet.has_header and not column.named:
        yield "it has no name", []
    if not roles.name_matters(column):
        return
    if clues.is_covariate_name(column.words):
        yield "that name usually describes a row", _offer(roles, "group", column)
    if clues.is_weight_name(column.words):
        yield "that name usually weights a row", _offer(roles, "frequencies", column)
    if [c for c in roles.suspects() if clues.is_total_name(c.words)] == [column]:
        others = [other.values for other in roles.columns if other is not column]
        # A single letter may as well stand for "no", "male" or a nucleotide.
        if len(column.words) > 1 or (column.values >= clues.row_totals(others)).all():
            yield "it is named like a total", _offer(roles, "trials", column)


def _signs_in_values(roles: Roles, column: Column) -> Iterator[Sign]:
    values = column.values
    others = [other for other in roles.columns if other is not column]
    lists_outcomes = roles.frequencies is not None and (values == 0).any()
    if not lists_outcomes and (roles.counts_up(column) or clues.counts_up(values[::-1], 7)):
        trials = f" with {option('trials', 'N')}" * (len(others) == 1 and roles.trials is None)
        tally = f"{option('frequencies', others[-1].name)}{trials} for a frequency table"
        yield "it moves by 1 from row to row", [tally] * roles.is_open("frequencies")
    constant = clues.is_constant(values) and values[0] != 0
    if constant and not all(clues.is_constant(other.values) for other in others):
        yield f"it is {values[0]:g} in every row", _offer(roles, "trials", column)
    for other in others if len(others) < _FEW_COLUMNS else ():
        if clues.is_a_ceiling(values, other.values):
            reason = f"{other.name} often equals it and never exceeds it"
            yield reason, _offer(roles, "trials", column)


def _doubt(roles: Roles, column: Column, sign: Sign) -> DoubtfulColumn:
    reason, offers = sign
    ways = [
        *offers,
        f"{option('ignore', column.name)} to leave it out",
        f"{_every_column(roles)} if it is a category",
    ]
    return DoubtfulColumn(
        f"{roles.sheet.name}: column {quoted(column.name)} may not be a category, since {reason}. "
        "Use\n  " + "\n  ".join(ways)
    )


def _too_few(roles: Roles) -> InvalidInput:
    names = [column.name for column in roles.columns]
    unused = [*filter(None, [roles.labels]), *roles.left_out]
    texts = [c.name for c in roles.sheet.columns if c in unused and c.kind != "empty"]
    ways = []
    if names:
        roles.sheet.counts(roles.columns[0])
        ways.append(f"If it counts successes, give {option('trials', 'N')}: a number or a column.")
    if len(texts) >= 2:
        row = "holds a cluster, a category and a count" if names else "is one observation"
        ways.append(f"If each row {row}, use {option('long', [*texts[:2], *names])}.")
    found = f"{counted(len(names), 'column')} of counts{f' ({names[0]})' if names else ''}"
    problem = f"{roles.sheet.name} has {found}, and at least two categories are needed."
    return InvalidInput(sentences(problem, *ways, roles.sentence()))


def remarks(roles: Roles) -> Iterator[str]:
    """Patterns that an ordinary table, sorted or lopsided, may show as well."""
    if roles.confirmed or len(roles.columns) == 1:
        return
    suspects = roles.suspects()
    for column in suspects if roles.frequencies is None else ():
        rises = column is roles.columns[0] and clues.only_rises(column.values)
        if rises or clues.is_group_code(column.values):
            ignore = option("ignore", column.name)
            yield f"If {column.name}, which never falls, is no category, use {ignore}."
    if roles.is_open("trials") and len(roles.columns) == 2:
        lower, upper = sorted(roles.columns, key=lambda column: column.values.sum())
        if upper in suspects and (lower.values <= upper.values).all():
            yield f"If {upper.name} is the number of trials, use {option('trials', upper.name)}."
