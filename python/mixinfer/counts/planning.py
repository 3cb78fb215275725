"""How many clusters to sample."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._execution import Running
from mixinfer._values import Floats, Result, real, whole_number
from mixinfer.counts.derived import contrast_matrix, tested_values
from mixinfer.counts.model import Model, cluster_sizes
from mixinfer.counts.naming import comparable, field_entries, parameter_names
from mixinfer.report import Summary, Table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Result):
    """What `n` clusters give in large samples. `power` is None without a hypothesis.

    `information` says where the figures came from.
    """

    model: Model
    n: int
    errors: Floats
    power: float | None
    alpha: float
    information: str

    @property
    def stderr(self) -> SimpleNamespace:
        """By field, shaped like the model's own; NaN on the boundary."""
        return SimpleNamespace(**self.model.fields_of(self.errors))

    def table(self) -> Table:
        names = parameter_names(self.model)
        values = self.model._handle.natural_parameters()[list(names)]
        errors = self.errors[list(names)]
        return Table({"parameter": list(names.values()), "value": values, "stderr": errors})

    def summary(self) -> Summary:
        facts = {"Model": self.model.title, "Clusters": f"{self.n:,}"}
        if self.power is not None:
            facts["Power"] = f"{self.power:.3f} at the {self.alpha * 100:g}% level"
        return Summary("Sampling plan", {**facts, "Method": self.information}, [self.table()])

    def to_dict(self) -> dict[str, Any]:
        figures = {
            "n": self.n,
            "power": self.power,
            "alpha": self.alpha,
            "information": self.information,
        }
        return {**figures, "parameters": self.table().records()}

    def __repr__(self) -> str:
        power = "" if self.power is None else f", power {self.power:.3f}"
        return f"<Plan: {self.n:,} clusters{power}>"


def expected_information(drawn: float) -> str:
    """In words, given the number of clusters that were simulated to find it."""
    if drawn:
        return f"the information of {drawn:,.0f} simulated clusters"
    return "the expected information"


def _wanted_errors(stderr: Any, model: Model) -> Floats:
    entries = field_entries(model)
    by_field = stderr if isinstance(stderr, Mapping) else dict.fromkeys(entries, stderr)
    wanted = np.full(len(model.parameters), math.inf)
    for field, errors in by_field.items():
        if field not in entries:
            raise InvalidInput(f"stderr has {field!r}, but the fields are {', '.join(entries)}")
        try:
            wanted[entries[field]] = errors
        except (TypeError, ValueError):
            shape = entries[field].shape
            raise InvalidInput(
                f"stderr of {field} must be a number or have shape {shape}"
            ) from None
    return wanted


def plan(
    model: Model,
    *,
    trials: ArrayLike,
    stderr: float | Mapping[str, ArrayLike] | None = None,
    power: float | None = None,
    n: int | None = None,
    null: Model | None = None,
    contrasts: Any = None,
    value: ArrayLike = 0,
    alpha: float = 0.05,
    threads: int | None = None,
) -> Plan:
    """The fewest clusters that give a standard error, a power or both; or what `n` clusters give.

    Args:
        model: The supposed truth.
        trials: The size of every cluster, or an array of typical sizes.
        stderr: The largest standard error wanted: one for all parameters, or by field.
        power: The power wanted of a Wald test at the level `alpha`.
        n: The number of clusters, in place of `stderr` and `power`.
        null: The model that the test should reject.
        contrasts: In place of `null`, the hypothesis that these functions of θ equal `value`, as
            in `Fit.linear_test`.
    """
    model, alpha = comparable(model, model, "model"), real(alpha, "alpha")
    if (n is None) == (stderr is None and power is None):
        raise InvalidInput("give either n, or the stderr or power that is wanted")
    if (null is not None) + (contrasts is not None) not in ((0, 1) if power is None else (1,)):
        raise InvalidInput("power needs one hypothesis: either null or contrasts")
    with Running(threads) as execution:
        planner = _core.Planner(model._handle, cluster_sizes(trials), execution)
        effect = None
        if null is not None:
            effect = planner.model_effect(comparable(null, model, "null")._handle)
        elif contrasts is not None:
            matrix = contrast_matrix(contrasts, model)
            effect = planner.linear_effect(matrix, tested_values(value, len(matrix)), execution)
        needs: list[float] = [] if n is None else [whole_number(n, "n", 1)]
        if stderr is not None:
            needs.append(planner.clusters_for(_wanted_errors(stderr, model), execution))
        if effect is not None and power is not None:
            needs.append(effect.clusters_for(real(power, "power"), alpha))
        size = whole_number(max(needs), "the number of clusters")
        errors = planner.standard_errors(size, execution)
    reached = None if effect is None else effect.power(size, alpha)
    return Plan(model, size, errors, reached, alpha, expected_information(planner.drawn()))
