"""The state of a fit, and what follows from it directly."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Floats, Result, seed_of
from mixinfer.counts.information import Information
from mixinfer.counts.model import Model
from mixinfer.counts.table import Counts

AnyEstimate = TypeVar("AnyEstimate", bound="Estimate")


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Result):
    """The base of `Fit`. `trace` is the log-likelihood at each step of the winning climb."""

    model: Model
    counts: Counts
    loglik: float
    converged: bool
    method: str
    trace: Floats

    @classmethod
    def _wrap(
        cls: type[AnyEstimate], handle: _core.Fit, model_class: type[Model], counts: Counts
    ) -> AnyEstimate:
        model = model_class._wrap(handle.model, counts.categories)
        trace = np.array(handle.trace)
        return cls(model, counts, handle.loglik, handle.converged, handle.method, trace)

    @cached_property
    def _handle(self) -> _core.Fit:
        state = self.loglik, self.converged, self.method
        return _core.Fit(self.model._handle, self.counts._handle, *state)

    @property
    def iterations(self) -> int:
        return max(0, len(self.trace) - 1)

    @property
    def n_parameters(self) -> int:
        """Categories that never occur are not counted."""
        return self._handle.n_parameters()

    @property
    def aic(self) -> float:
        return self._handle.aic()

    @property
    def bic(self) -> float:
        return self._handle.bic()

    @cached_property
    def icl(self) -> float:
        """BIC plus twice the entropy of the memberships."""
        with Running() as execution:
            return self._handle.icl(execution)

    def information(
        self,
        *,
        method: str = "auto",
        tol: float | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Information:
        """The information of the whole sample at the estimate.

        `method` is "observed", or any of `Model.information`. Raises `NotIdentified` where it is
        singular.
        """
        is_default = (method, tol, seed) == ("auto", None, 0)
        if is_default and "_information" in self.__dict__:
            return self._information
        options = _core.InformationOptions(method=method, tol=tol, seed=seed_of(seed))
        with Running(threads) as execution:
            information = Information(self._handle.information(options, execution))
        if is_default:
            self.__dict__["_information"] = information
        return information

    @cached_property
    def _information(self) -> Information:
        return self.information()

    @cached_property
    def covariance(self) -> Floats:
        """Of θ. A parameter on the boundary is held fixed, so its row is 0."""
        return self._information.inverse()

    @cached_property
    def _errors(self) -> Floats:
        with Running() as execution:
            return _core.standard_errors(self._information._handle, execution)

    @property
    def stderr(self) -> SimpleNamespace:
        """Standard errors by field, shaped like the model's own; NaN on the boundary."""
        return SimpleNamespace(**self.model.fields_of(self._errors))

    @property
    def on_boundary(self) -> SimpleNamespace:
        """By field, whether each estimate is exactly 0 or 1."""
        fields = self.model.fields
        marks = {name: (values == 0) | (values == 1) for name, values in fields.items()}
        return SimpleNamespace(**{**marks, "weights": fields["weights"] == 0})

    @cached_property
    def memberships(self) -> Floats:
        """The probability that each row of the data came from each component."""
        memberships: Floats = self.model.memberships(self.counts)
        return memberships

    def predict_proba(self, x: Any = None) -> Any:
        """The memberships of new rows, or of the data. Named columns are matched by name."""
        return self.memberships if x is None else self.model.memberships(x)

    def predict(self, x: Any = None) -> Any:
        """The most probable component of each row, counted from 0."""
        return self.predict_proba(x).argmax(axis=-1)
