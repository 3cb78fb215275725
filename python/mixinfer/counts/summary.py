"""A fit in words and tables."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mixinfer._core import NotIdentified
from mixinfer._values import Floats
from mixinfer.counts.estimate import Estimate
from mixinfer.report import Summary, Table, counted, number

_MOST_CATEGORIES_SHOWN = 20
_MOST_COMPONENTS_ACROSS = 4


def _errors(fit: Estimate) -> tuple[Floats, str | None]:
    """The standard errors, or NaN and the reason why there are none."""
    try:
        return fit._errors, None
    except NotIdentified as error:
        return np.full(len(fit.model.parameters), np.nan), str(error)


def _by_component(fit: Estimate, values: Floats) -> dict[str, Floats]:
    """Each field of `values` with a row for each component, the weights first."""
    fields = fit.model._handle.fields(values)
    weights = {"weights": fields.pop("weights")}
    return {**(weights if fit.model.n_components > 1 else {}), **fields}


def _row_names(fit: Estimate, field: str) -> list[str]:
    if field == "probs":
        return [f"P({name})" for name in fit.model.category_names]
    return ["weight" if field == "weights" else field]


def parameter_table(fit: Estimate) -> Table:
    estimates = _by_component(fit, fit.model._handle.natural_parameters())
    errors = _by_component(fit, _errors(fit)[0])
    values = np.hstack(list(estimates.values()))
    names = [name for field in estimates for name in _row_names(fit, field)]
    return Table(
        {
            "component": np.repeat(np.arange(len(values)), len(names)),
            "parameter": names * len(values),
            "estimate": values.ravel(),
            "stderr": np.hstack(list(errors.values())).ravel(),
            "on boundary": np.isin(values, (0, 1)).ravel(),
        }
    )


def _with_error(value: float, error: float) -> str:
    """Such as 0.8733 (0.0072): the estimate to the place of its error's second digit."""
    if value in (0, 1):
        return f"{value:.0f} (boundary)"
    if not error > 0:
        return number(value)
    places = max(4, 1 - math.floor(math.log10(error)))
    if places > 8:
        return f"{value:.4e} ({error:.1e})" if value < 1e-4 else f"{value:.8f} ({error:.1e})"
    return f"{value:.{places}f} ({error:.{places}f})"


def _shown_categories(fit: Estimate) -> list[int]:
    commonest = np.argsort(-fit.counts.column_totals, kind="stable")
    shown = commonest[:_MOST_CATEGORIES_SHOWN].tolist()
    return shown if len(shown) < len(commonest) else sorted(shown)


def _estimate_tables(fit: Estimate, errors: Floats) -> list[Table]:
    size = fit.model.n_components
    error_fields = _by_component(fit, errors)
    rows: list[tuple[str, list[str]]] = []
    for field, values in _by_component(fit, fit.model._handle.natural_parameters()).items():
        names = _row_names(fit, field)
        for j in _shown_categories(fit) if field == "probs" else [0]:
            rows.append((names[j], list(map(_with_error, values[:, j], error_fields[field][:, j]))))
    for name, derived in fit.model.derived().items():
        rows.append((name, [number(value) for value in np.atleast_1d(derived)]))

    headings = [f"component {c}" for c in range(size)] if size > 1 else ["estimate"]
    title = "Estimates" if np.isnan(errors).all() else "Estimates (standard errors)"
    tables = []
    for first in range(0, size, _MOST_COMPONENTS_ACROSS):
        across = range(first, min(size, first + _MOST_COMPONENTS_ACROSS))
        columns = {headings[c]: [cells[c] for _, cells in rows] for c in across}
        tables.append(Table({"": [name for name, _ in rows], **columns}, "" if first else title))
    return tables


def _notes(fit: Estimate, problem: str | None) -> list[str]:
    notes = []
    if not fit.converged:
        notes.append(
            "The fit did NOT converge, so these are not maximum-likelihood estimates. "
            'Use method="auto", or raise max_iterations.'
        )
    if problem:
        notes.append(f"{problem[0].upper()}{problem[1:]}.")
    elif (fit.model.parameters == 0).any():
        notes.append(
            "An estimate on the boundary has no standard error; the others' hold it fixed."
        )
    if fit.model.n_categories > _MOST_CATEGORIES_SHOWN:
        notes.append(
            f"The {_MOST_CATEGORIES_SHOWN} commonest of {fit.model.n_categories:,} categories are "
            "shown; the table of parameters has them all."
        )
    return notes + fit.model.remarks()


def _method(fit: Estimate) -> str:
    outcome = "converged" if fit.converged else "NOT converged"
    if fit.method == "auto":  # A search has many climbs, so the length of one says little.
        return f"Maximum likelihood; {outcome}"
    steps = counted(fit.iterations, "iteration")
    return f"Maximum likelihood by {fit.method}; {outcome} after {steps}"


def fit_summary(fit: Estimate) -> Summary:
    errors, problem = _errors(fit)
    size = fit.model.n_components
    title = fit.model.title
    if fit.model.is_mixture:
        title += f", {counted(size, 'component')}"
    facts = {
        "Read": fit.counts.source,
        "Data": fit.counts.describe(),
        "Method": _method(fit),
        "Log-likelihood": f"{fit.loglik:.4f} with {counted(fit.n_parameters, 'parameter')}",
        "Criteria": f"AIC {fit.aic:.2f}, BIC {fit.bic:.2f}" + f", ICL {fit.icl:.2f}" * (size > 1),
        "Standard errors": "none" if problem else f"from the {fit._information.describe()}",
    }
    known = {label: fact for label, fact in facts.items() if fact}
    return Summary(title, known, _estimate_tables(fit, errors), _notes(fit, problem))


def fit_figures(fit: Estimate) -> dict[str, Any]:
    def plain(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: np.asarray(values).tolist() for name, values in fields.items()}

    errors, problem = _errors(fit)
    information = None if problem else fit._information
    return {
        "model": fit.model.name,
        "components": fit.model.n_components,
        "source": fit.counts.source,
        "clusters": fit.counts.n_clusters,
        "categories": list(fit.model.category_names),
        "method": fit.method,
        "converged": fit.converged,
        "iterations": fit.iterations,
        "loglik": fit.loglik,
        "n_parameters": fit.n_parameters,
        "aic": fit.aic,
        "bic": fit.bic,
        "icl": fit.icl,
        **plain(fit.model.fields),
        **plain(fit.model.derived()),
        "stderr": None if problem else plain(fit.model.fields_of(errors)),
        "information": information and {"method": information.method, "error": information.error},
        "notes": _notes(fit, problem),
    }
