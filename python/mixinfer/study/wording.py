"""A study in words and tables."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer.report import Summary, Table, number

if TYPE_CHECKING:
    from mixinfer.study.result import Figures, Study

_MOST_PARAMETERS_SHOWN = 40


def with_error(value: float, error: float) -> str:
    """Such as 0.911 (0.003): the figure to the place of its error's first digit."""
    if not 1e-9 < error < 1e6:
        return "" if math.isnan(value) else number(value)
    places = max(0, -math.floor(math.log10(error)))
    return f"{value:.{places}f} ({error:.{places}f})"


def _cells(figures: Figures) -> list[str]:
    return list(map(with_error, figures.value, figures.error))


def _interval_figures(study: Study) -> Iterator[tuple[str, str, Figures]]:
    size = len(study.names)
    kinds = ["coverage", "width"] + ["power"] * (study.setting.null is not None)
    for i, method in enumerate(study._columns.intervals):
        for kind in kinds:
            yield (
                kind,
                method,
                study._figures(f"interval_{kind}").part(slice(i * size, (i + 1) * size)),
            )


def _test_figures(study: Study) -> dict[str, Figures]:
    figures = {"coverage": study._coverage(None)}
    return figures if study.setting.null is None else {**figures, "power": study._power(None)}


def figure_table(study: Study) -> Table:
    rows: list[tuple[Any, ...]] = []
    for figure in ("mean", "bias", "rmse"):
        found = zip(study.names, *study._figures(figure), strict=True)
        rows += [(figure, "", *row) for row in found]
    for kind, method, figures in _interval_figures(study):
        found = zip(study.names, *figures, strict=True)
        rows += [(f"interval {kind}", method, *row) for row in found]
    for kind, figures in _test_figures(study).items() if study.degrees else ():
        rows += [(kind, name, "", *row) for name, *row in zip(study.degrees, *figures, strict=True)]
    headings = "figure", "method", "parameter", "value", "error", "replications"
    return Table(dict(zip(headings, map(list, zip(*rows, strict=True)), strict=True)))


def replication_table(study: Study) -> Table:
    columns = {
        "replication": study.first + np.arange(study.replications),
        "outcome": study.outcomes,
        "loglik": study.logliks,
        **dict(zip(study.names, study.estimates.T, strict=True)),
        **study.statistics,
    }
    for method, ends in study.intervals.items():
        for j, name in enumerate(study.names):
            columns[f"{name} low ({method})"], columns[f"{name} high ({method})"] = ends[:, j].T
    return Table(columns)


def failure_note(study: Study) -> str:
    reasons = "; ".join(
        f"{count:,} {reason} (first: replication {study.first_failures[reason]})"
        for reason, count in study.failure_reasons.items()
    )
    return f"{study.failures:,} of {study.replications:,} replications failed: {reasons}."


FAILURES_EXPLAINED = (
    "Each figure averages the replications that reached it, and table() says how many did. "
    "refit(i) runs one again."
)


def study_summary(study: Study) -> Summary:
    level = f"{study.setting.level * 100:g}%"
    shown = slice(_MOST_PARAMETERS_SHOWN)
    estimates = {"parameter": study.names[shown], "target": study.targets[shown]}
    for figure in ("bias", "rmse"):
        estimates[figure] = _cells(study._figures(figure).part(shown))
    tables = [Table(estimates, "Estimates (Monte Carlo errors)")]
    if study.degrees:
        tests = {kind: _cells(figures) for kind, figures in _test_figures(study).items()}
        columns = {"statistic": list(study.degrees), "df": list(study.degrees.values())}
        used = study._coverage(None).used
        tables.append(Table({**columns, **tests, "replications": used}, f"{level} regions"))
    intervals: dict[str, list[Any]] = {"method": [], "parameter": []}
    for kind, method, figures in _interval_figures(study):
        intervals.setdefault(kind, []).extend(_cells(figures.part(shown)))
        if kind == "coverage":
            intervals["parameter"] += study.names[shown]
            intervals["method"] += [method] * len(study.names[shown])
    if intervals["method"]:
        tables.append(Table(intervals, f"{level} intervals"))

    notes = study.setting.notes()
    if study.failures:
        notes += [failure_note(study), FAILURES_EXPLAINED]
    if len(study.names) > _MOST_PARAMETERS_SHOWN:
        notes.append(f"The first {shown.stop} parameters are shown; table() has them all.")
    runs = f"{study.replications:,} from seed {study.seed}; {study.failures:,} failed"
    facts = {**study.setting.facts(), "Replications": runs}
    return Summary("Simulation study", facts, tables, notes)


def study_figures(study: Study) -> dict[str, Any]:
    figures = {
        **study.setting.coordinates,
        "replications": study.replications,
        "seed": study.seed,
        "failures": study.failures,
        "failure_reasons": study.failure_reasons,
        "level": study.setting.level,
        "coverage": study.coverage(),
        "coverage_error": study.coverage_error(),
        "parameters": list(study.names),
    }
    for name in ("targets", "bias", "bias_error", "rmse", "rmse_error"):
        figures[name] = getattr(study, name).tolist()
    for name in ("interval_coverage", "interval_coverage_error", "interval_width"):
        figures[name] = {method: values.tolist() for method, values in getattr(study, name).items()}
    if study.setting.null is not None:
        figures.update(power=study.power(), power_error=study.power_error())
    return figures
