"""The parametric bootstrap of a fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._values import Floats, Result, real
from mixinfer.counts.intervals import Intervals
from mixinfer.counts.model import Model
from mixinfer.counts.naming import field_entries, parameter_names
from mixinfer.report import Summary, Table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_ON_BOUNDARY = (
    "An estimate lies on the boundary, where a bootstrap understates its uncertainty; "
    "the fit's own conf_int() does not."
)


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Result):
    """Fits of samples from a fitted model, with their components matched to that model's.

    `draws` has a row for each sample, which is NaN if its fit failed.
    """

    model: Model
    draws: Floats

    @property
    def failures(self) -> int:
        return int(np.isnan(self.draws[:, 0]).sum())

    @property
    def theta(self) -> Floats:
        """A row for each sample."""
        return self.draws[:, _core.theta_entries(self.model._handle)]

    @property
    def estimates(self) -> SimpleNamespace:
        """By field, with a first axis over the samples."""
        fields = field_entries(self.model).items()
        return SimpleNamespace(**{name: self.draws[:, places] for name, places in fields})

    @property
    def stderr(self) -> SimpleNamespace:
        """By field, shaped like the model's own."""
        return SimpleNamespace(**self.model.fields_of(_core.column_deviations(self.draws)))

    def conf_int(self, level: float = 0.95) -> Intervals:
        """Percentile intervals."""
        ends = _core.percentile_intervals(self.draws, real(level, "level"))
        return Intervals(self.model, level, ends, ("bootstrap",) * len(ends), self._notes())

    def apply(self, function: Callable[[Model], ArrayLike]) -> Floats:
        """`function` of each sample's fitted model, stacked; NaN for a fit that failed."""
        if not callable(function):
            raise InvalidInput(f"function must take a model; got {function!r:.60}")
        values = np.full((len(self.draws), *np.shape(function(self.model))), np.nan)
        for i, theta in enumerate(self.theta):
            if not np.isnan(theta).any():
                values[i] = function(self.model.with_theta(theta))
        return values

    def table(self, level: float = 0.95) -> Table:
        columns = dict(self.conf_int(level).table().columns)
        del columns["method"]
        errors = _core.column_deviations(self.draws)[list(parameter_names(self.model))]
        return Table({**columns, "stderr": errors}, f"With {level * 100:g}% percentile intervals")

    def _notes(self) -> tuple[str, ...]:
        failed = f"{self.failures:,} of {len(self.draws):,} fits did not converge and are left out."
        on_boundary = bool((self.model.parameters == 0).any())
        return (failed,) * (self.failures > 0) + (_ON_BOUNDARY,) * on_boundary

    def summary(self) -> Summary:
        facts = {"Model": self.model.title, "Samples": f"{len(self.draws):,}"}
        return Summary("Parametric bootstrap", facts, [self.table()], self._notes())

    def to_dict(self) -> dict[str, Any]:
        counts = {"replications": len(self.draws), "failures": self.failures}
        return {**counts, "parameters": self.table().records()}

    def __repr__(self) -> str:
        return f"<Bootstrap: {len(self.draws):,} samples, {self.failures:,} failed>"
