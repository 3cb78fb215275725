"""The distribution of one observation, given its own mean."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from mixinfer import _core
from mixinfer._values import Floats, Value, real
from mixinfer.means.mixing import MixingDistribution

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Family(Value):
    """A natural exponential family with quadratic variance, parametrised by its mean."""

    _factory: ClassVar[str]

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            self.__dict__[field.name] = real(getattr(self, field.name), field.name)
        _ = self._native  # The core checks the parameters.

    @cached_property
    def _native(self) -> _core.Family:
        family: _core.Family = getattr(_core.Family, self._factory)(*dataclasses.astuple(self))
        return family

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def discrete(self) -> bool:
        return self._native.discrete

    @property
    def range(self) -> tuple[float, float]:
        """The bounds of the values and of the means."""
        return self._native.range

    def variance(self, mean: float) -> float:
        return self._native.variance(real(mean, "mean"))

    def logpdf(self, x: ArrayLike, mean: float) -> Floats:
        """The log-density, or for counts the log-probability."""
        return self.mixed([real(mean, "mean")]).logpdf(x)

    def sample(self, n: int, mean: float, *, seed: int = 0) -> Floats:
        return self.mixed([real(mean, "mean")]).sample(n, seed=seed)

    def mixed(self, means: ArrayLike, weights: ArrayLike | None = None) -> MixingDistribution:
        """This family mixed over `means`, equally unless `weights` are given."""
        if weights is None:
            weights = np.ones(np.shape(means)) / max(1, np.size(means))
        return MixingDistribution(self, means, weights)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Exponential(Family):
    """Lifetimes with a constant hazard."""

    _factory = "exponential"


@dataclass(frozen=True)
class Gamma(Family):
    """Positive values with variance mean² / shape."""

    shape: float
    _factory = "gamma"


@dataclass(frozen=True)
class Normal(Family):
    """Measurements with a known standard deviation of error."""

    sd: float
    _factory = "normal"


@dataclass(frozen=True)
class Poisson(Family):
    """Counts of independent events."""

    _factory = "poisson"


@dataclass(frozen=True)
class Binomial(Family):
    """Successes in a number of trials; the mean counts successes.

    For unequal trials use `Binomial(1)` with `exposure=trials`; the mean is then a probability.
    """

    trials: float
    _factory = "binomial"

    def __post_init__(self) -> None:
        if np.ndim(self.trials) > 0:
            raise _core.InvalidInput(
                "trials must be one number; for unequal trials use Binomial(1) and exposure=trials"
            )
        super().__post_init__()

    def __repr__(self) -> str:
        return f"Binomial(trials={self.trials:.0f})"


@dataclass(frozen=True)
class NegativeBinomial(Family):
    """Counts with variance mean + mean² / size."""

    size: float
    _factory = "negative_binomial"


def native_family(family: object) -> _core.Family:
    if not isinstance(family, Family):
        raise _core.InvalidInput(
            f"family must be one such as Exponential() or Gamma(2); got {family!r}"
        )
    return family._native
