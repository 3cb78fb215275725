"""Mixing distributions, and their weights by maximum likelihood."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Floats, Value, floats, seed_of, whole_number
from mixinfer.means._arguments import column, elementwise, fields
from mixinfer.report import Table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from mixinfer.means.families import Family


@dataclass(frozen=True, eq=False)
class MixingDistribution(Value):
    """A population in which the share `weights[k]` follows `family` with mean `means[k]`."""

    family: Family
    means: Floats
    weights: Floats

    def __post_init__(self) -> None:
        self.__dict__.update(
            means=floats(self.means, "means"), weights=floats(self.weights, "weights")
        )
        super().__post_init__()

    @cached_property
    def _native(self) -> _core.MixingDistribution:
        return _core.MixingDistribution(self.means, self.weights)

    @property
    def mean(self) -> float:
        return self._native.mean()

    @property
    def sd(self) -> float:
        """The standard deviation of the means, not of the observations."""
        return self._native.sd()

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log-density of an observation with exposure 1."""
        density = partial(_core.mixture_log_density, self.family._native, self._native)
        return elementwise(density, x, "x")

    def sample(self, n: int, *, seed: int = 0) -> Floats:
        """Observations from the population."""
        size, seed = whole_number(n, "n", 0, 10**9), seed_of(seed)
        with Running() as execution:
            return _core.sample_mixture(self.family._native, self._native, size, seed, execution)

    def table(self) -> Table:
        return Table({"mean": self.means, "weight": self.weights}, "Mixing distribution")


@dataclass(frozen=True, eq=False)
class MixingWeights(Value):
    """No weights have a log-likelihood above `loglik + gap`."""

    weights: Floats
    loglik: float
    gap: float
    iterations: int


def mixing_weights(
    likelihood: ArrayLike, *, frequencies: ArrayLike | None = None, threads: int | None = None
) -> MixingWeights:
    """The weights w that maximise Σ log(likelihood @ w), for any non-negative matrix.

    Rows are observations and columns are components, as in the R package mixsqp.
    """
    if not (
        isinstance(likelihood, np.ndarray) and likelihood.ndim == 2 and likelihood.dtype == "d"
    ):
        likelihood = floats(likelihood, "likelihood", 2)
    counts = column(() if frequencies is None else frequencies, "frequencies")
    with Running(threads) as execution:
        found = _core.mixing_weights(likelihood, counts, execution)
    return MixingWeights(**fields(found, "weights", "loglik", "gap", "iterations"))
