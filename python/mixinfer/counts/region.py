"""The Wald confidence ellipsoid."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Floats, Result, floats, whole_number
from mixinfer.counts.estimate import Estimate
from mixinfer.counts.information import Information
from mixinfer.counts.model import Model
from mixinfer.counts.naming import comparable, theta_index, theta_names
from mixinfer.counts.table import Names
from mixinfer.report import Summary, number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class ConfidenceRegion(Result):
    """Each θ with (θ − θ̂)ᵀ I (θ − θ̂) at most `threshold`. `model in region` tests membership.

    `route` is the `method` of `Fit.information` that gives I.
    """

    fit: Estimate
    level: float
    route: str

    @cached_property
    def _handle(self) -> _core.ConfidenceRegion:
        return _core.ConfidenceRegion(self.fit._handle, self.information._handle, self.level)

    @property
    def center(self) -> Floats:
        return self.fit.model.theta

    @cached_property
    def names(self) -> Names:
        """Of the entries of θ."""
        return theta_names(self.fit.model)

    @cached_property
    def information(self) -> Information:
        if self.route == "approximate":
            self.fit.information()  # Only this one shows a model that is not identified.
        return self.fit.information(method=self.route)

    @property
    def threshold(self) -> float:
        return self._handle.threshold()

    def statistic(self, point: Model | ArrayLike) -> float:
        """The Wald statistic of a model, whose components are matched first, or of a θ."""
        if isinstance(point, Model):
            return self._handle.at_model(comparable(point, self.fit.model, "the model")._handle)
        return self._handle.at_theta(floats(point, "theta"))

    def contains(self, point: Model | ArrayLike) -> bool:
        return self.statistic(point) <= self.threshold

    __contains__ = contains

    @property
    def log_volume(self) -> float:
        """In θ, less any parameter on the boundary."""
        with Running() as execution:
            return self._handle.log_volume(execution)

    @property
    def volume(self) -> float:
        log = self.log_volume
        return math.exp(log) if log < math.log(sys.float_info.max) else math.inf

    def projection(
        self, first: int | str, second: int | str, *, points: int = 200, alone: bool = False
    ) -> Floats:
        """A closed curve, (points, 2), around two entries of θ given by number or name.

        It is the shadow of the whole ellipsoid, or with `alone` the smaller ellipse that has the
        level for this pair alone.
        """
        a, b = theta_index(self.names, first), theta_index(self.names, second)
        with Running() as execution:
            return self._handle.projection(a, b, whole_number(points, "points"), alone, execution)

    def summary(self) -> Summary:
        facts = {
            "Information": self.information.describe(),
            "Threshold": f"{number(self.threshold)} on {self.fit.n_parameters} degrees of freedom",
            "Log volume": number(self.log_volume),
        }
        return Summary(f"{self.level * 100:g}% Wald confidence region", facts)

    def to_dict(self) -> dict[str, Any]:
        return {
            "level": self.level,
            "information": self.information.method,
            "names": list(self.names),
            "center": self.center.tolist(),
            "threshold": self.threshold,
            "log_volume": self.log_volume,
        }

    def __repr__(self) -> str:
        return f"<ConfidenceRegion: {self.level * 100:g}%, {self.information.describe()}>"
