"""Functions of the parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._execution import Running
from mixinfer._values import Floats, Result, floats, real
from mixinfer.counts.hypothesis import Test
from mixinfer.counts.information import Information
from mixinfer.counts.model import Model
from mixinfer.counts.naming import theta_index, theta_names
from mixinfer.report import Summary, Table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class Derived(Result):
    """Estimates of functions of the parameters, shaped as the function returned them.

    `covariance` follows the flattened `values`.
    """

    values: Floats
    covariance: Floats
    information: str

    @classmethod
    def _wrap(cls, found: _core.Derived, shape: Any, information: Information) -> Derived:
        values = found.estimate.reshape(shape).copy()
        derived = cls(values, found.covariance.copy(), information.describe())
        derived.__dict__["_handle"] = found
        return derived

    @cached_property
    def _handle(self) -> _core.Derived:
        return _core.Derived(self.values.ravel(), self.covariance)

    @property
    def estimate(self) -> Any:
        return self.values[()]

    @property
    def stderr(self) -> Any:
        return self._handle.standard_errors().reshape(self.values.shape)[()]

    def conf_int(self, level: float = 0.95) -> Floats:
        """Wald intervals, with a last axis (low, high)."""
        return self._handle.intervals(real(level, "level")).reshape(*self.values.shape, 2)

    def test(self, value: ArrayLike = 0) -> Test:
        """The joint Wald test that the functions equal `value`."""
        found = self._handle.test(tested_values(value, self.values.size))
        method = f"χ², with the {self.information}"
        null = "the hypothesis"
        return Test("Wald test", null, found.statistic, found.degrees, found.p_value, method)

    def table(self, level: float = 0.95) -> Table:
        low, high = self.conf_int(level).reshape(-1, 2).T
        estimates = {"estimate": self.values.ravel(), "stderr": np.ravel(self.stderr)}
        return Table({**estimates, "low": low, "high": high}, f"With {level * 100:g}% intervals")

    def summary(self) -> Summary:
        facts = {"Method": f"the delta method, with the {self.information}"}
        return Summary("Functions of the parameters", facts, [self.table()])

    def to_dict(self) -> dict[str, Any]:
        figures = {"estimate": self.estimate, "stderr": self.stderr, "interval": self.conf_int()}
        return {name: np.asarray(values).tolist() for name, values in figures.items()}

    def __repr__(self) -> str:
        with np.printoptions(precision=4):
            return f"<Derived: {np.ravel(self.estimate)}, standard error {np.ravel(self.stderr)}>"


def delta_method(
    function: Callable[[Any], ArrayLike], model: Model, information: Information
) -> Derived:
    shapes = []

    def flat(handle: _core.Model) -> Any:
        value = np.asarray(function(model._moved_to(handle)))
        shapes.append(value.shape)
        is_real = value.dtype.kind == "f"
        return value.ravel() if is_real else floats(value.ravel(), "the function's value")

    with Running() as execution:
        found = _core.delta_method(information._handle, flat, execution)
    return Derived._wrap(found, shapes[0], information)


def tested_values(value: ArrayLike, count: int) -> Floats:
    values = floats(np.ravel(value), "value")
    return np.full(count, values[0]) if len(values) == 1 else values


def contrast_matrix(contrasts: Any, model: Model) -> Floats:
    """A row for each contrast, from rows over θ or from mappings of names to coefficients."""
    rows = [contrasts] if isinstance(contrasts, Mapping) else contrasts
    if not (isinstance(rows, list | tuple) and rows and isinstance(rows[0], Mapping)):
        return floats(np.atleast_2d(rows), "contrasts", 2)
    names = theta_names(model)
    matrix = np.zeros((len(rows), len(names)))
    for row, terms in zip(matrix, rows, strict=True):
        if not isinstance(terms, Mapping):
            raise InvalidInput("contrasts must be all mappings or all rows of numbers")
        for name, coefficient in terms.items():
            row[theta_index(names, name)] += real(coefficient, f"the coefficient of {name}")
    return matrix
