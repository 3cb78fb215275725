"""Confidence intervals for the parameters of a fit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._values import Floats, Result
from mixinfer.counts.model import Model
from mixinfer.counts.naming import field_entries, parameter_names
from mixinfer.report import Summary, Table

_MOST_ROWS_SHOWN = 60
_DESCRIPTIONS = {
    "profile": "profile likelihood",
    "wilson": "Wilson's interval, matched to the standard error",
    "wald": "Wald, cut at 0 and 1",
    "bootstrap": "percentiles of a parametric bootstrap",
}


@dataclass(frozen=True, eq=False, repr=False)
class Intervals(Result):
    """An interval for each parameter.

    `probs`, `weights` and `rho` are shaped like the model's own, with a last axis (low, high).
    `theta` follows θ, and is what `numpy.asarray` gives. `ends` and `methods` follow
    `model.parameters`.
    """

    model: Model
    level: float
    ends: Floats
    methods: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def fields(self) -> dict[str, Floats]:
        return {name: self.ends[places] for name, places in field_entries(self.model).items()}

    @property
    def probs(self) -> Floats:
        return self.fields["probs"]

    @property
    def weights(self) -> Floats:
        return self.fields["weights"]

    @property
    def rho(self) -> Floats:
        if "rho" not in self.fields:
            raise AttributeError(f"the {self.model.name} model has no rho")
        return self.fields["rho"]

    @property
    def theta(self) -> Floats:
        return self.ends[_core.theta_entries(self.model._handle)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.theta, dtype)

    @cached_property
    def _used(self) -> list[str]:
        return sorted({self.methods[place] for place in parameter_names(self.model)})

    @property
    def method(self) -> str:
        """What ran: "profile", "wilson", "wald", "bootstrap", or two joined by "and"."""
        return " and ".join(self._used)

    def table(self) -> Table:
        names = parameter_names(self.model)
        places = list(names)
        columns = {
            "parameter": list(names.values()),
            "estimate": self.model._handle.natural_parameters()[places],
            "low": self.ends[places, 0],
            "high": self.ends[places, 1],
        }
        return Table({**columns, "method": [self.methods[place] for place in places]})

    def summary(self) -> Summary:
        table, notes = self.table(), list(self.notes)
        columns = dict(table.columns)
        if len(self._used) == 1:
            del columns["method"]
        if len(table) > _MOST_ROWS_SHOWN:
            half = _MOST_ROWS_SHOWN // 2
            columns = {name: [*cells[:half], *cells[-half:]] for name, cells in columns.items()}
            notes.append(
                f"{2 * half} of {len(table):,} parameters are shown; table() has them all."
            )
        method = "; ".join(_DESCRIPTIONS[name] for name in self._used)
        title = f"{self.level * 100:g}% confidence intervals"
        return Summary(
            title, {"Model": self.model.title, "Method": method}, [Table(columns)], notes
        )

    def to_dict(self) -> dict[str, Any]:
        fields = {name: ends.tolist() for name, ends in self.fields.items()}
        return {"level": self.level, "method": self.method, **fields}

    def __repr__(self) -> str:
        return f"<Intervals: {self.level * 100:g}%, {self.method}>"
