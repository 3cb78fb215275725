"""A mean under unknown mixing, by profile likelihood."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Result, Value
from mixinfer.means._arguments import fields, pair, real
from mixinfer.means._wording import answer_summary, span
from mixinfer.means.families import Family, native_family
from mixinfer.means.mixing import MixingDistribution
from mixinfer.means.sample import Sample

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from mixinfer.report import Summary


@dataclass(frozen=True, eq=False)
class UnmixedFit(Value):
    """The family fitted with no mixing, and its likelihood-ratio interval."""

    estimate: float
    interval: tuple[float, float]
    loglik: float


@dataclass(frozen=True, eq=False, repr=False)
class MeanInference(Result):
    """What `infer_mean` found."""

    family: Family
    data: Sample
    n: int
    level: float
    estimate: float
    interval: tuple[float, float]
    #: The range of means that was assumed.
    support: tuple[float, float]
    support_is_default: bool
    loglik: float
    #: How far below `loglik` the profile lies at the ends of the interval.
    cutoff: float
    mixing: MixingDistribution
    unmixed: UnmixedFit
    #: The largest observation is censored, so only the support limits the upper end.
    open_ended: bool
    #: The quadrature nodes that stood in for a large sample; 0 if every row was used as it is.
    nodes: int
    #: What the nodes changed in the profile at either end, measured on the full likelihood.
    likelihood_error: float

    def summary(self) -> Summary:
        return answer_summary(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "family": self.family.name,
            **fields(self, "n", "level", "estimate", "interval", "support", "loglik"),
            "censored": self.data.n_censored,
            **fields(self, "open_ended", "nodes", "likelihood_error"),
            "unmixed": dataclasses.asdict(self.unmixed),
            "mixing": {
                "means": self.mixing.means.tolist(),
                "weights": self.mixing.weights.tolist(),
            },
        }

    def __repr__(self) -> str:
        estimate, interval = span(self.estimate, self.interval)
        return f"<MeanInference: {estimate}, {self.level * 100:g}% interval {interval}>"


def infer_mean(
    x: ArrayLike,
    family: Family,
    *,
    support: tuple[float, float] | None = None,
    level: float = 0.95,
    censored: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    frequencies: ArrayLike | None = None,
    threads: int | None = None,
) -> MeanInference:
    """Estimates the mean of a population that mixes `family` over an unknown distribution.

    Args:
        x: The observations.
        family: The distribution of one observation given its own mean, such as `Exponential()`.
        support: The range (low, high) of means that the population may hold. Without a bound no
            data limit the mean; by default the range reaches somewhat past the data.
        level: The interval's confidence level.
        censored: True where the real value is only known to be at least the recorded one.
        exposure: What multiplies each row's mean: time at risk, area or trials. The answer is
            then a mean for one unit of exposure.
        frequencies: How many times each row was seen.
        threads: The most threads to use; by default one for each core.
    """
    native = native_family(family)
    data = Sample.of(x, censored=censored, exposure=exposure, frequencies=frequencies)
    level = real(level, "level")
    options = _core.MeanOptions(None if support is None else pair(support, "support"), level)
    with Running(threads) as execution:
        found = _core.infer_mean(data._native(), native, options, execution)
    return MeanInference(
        family=family,
        data=data,
        n=int(found.observations),
        level=level,
        support_is_default=support is None,
        mixing=MixingDistribution(family, found.mixing.means, found.mixing.weights),
        unmixed=UnmixedFit(**fields(found.unmixed, "estimate", "interval", "loglik")),
        **fields(found, "estimate", "interval", "support", "loglik", "cutoff"),
        **fields(found, "open_ended", "nodes", "likelihood_error"),
    )
