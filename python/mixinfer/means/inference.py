"""A mean under unknown mixing, by profile likelihood."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Result, Value, real, seed_of, whole_number
from mixinfer.means._arguments import fields, pair, vector
from mixinfer.means._wording import answer_summary, span
from mixinfer.means.diagnostics import Influence, Profile, Sensitivity, Survival
from mixinfer.means.families import Family, native_family
from mixinfer.means.hull import triangulate
from mixinfer.means.mixing import MixingDistribution
from mixinfer.means.posterior import Posterior
from mixinfer.means.sample import Sample

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike

    from mixinfer.report import Summary


_OPTIONS_OF_PRIOR = {
    "dirichlet": (),
    "uniform": ("half_width", "terms", "kernel", "outside_mass"),
    "local": ("half_width", "order"),
}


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

    def _problem(self) -> tuple[_core.Sample, _core.Family, _core.MeanOptions]:
        support = None if self.support_is_default else self.support
        return self.data._native(), self.family._native, _core.MeanOptions(support, self.level)

    def profile(self, means: ArrayLike | None = None, *, threads: int | None = None) -> Profile:
        """The best log-likelihood at each of `means`, by default somewhat past the interval."""
        at = vector(() if means is None else means, "means")
        with Running(threads) as execution:
            found = _core.profile_mean(*self._problem(), at, execution)
        return Profile(self, **fields(found, "means", "loglik", "unmixed_loglik"))

    def sensitivity(
        self, supports: Iterable[tuple[float, float]] = (), *, threads: int | None = None
    ) -> Sensitivity:
        """The answer under other supports: by default from a quarter to eight times the reach."""
        ranges = [pair(support, "each of supports") for support in supports]
        with Running(threads) as execution:
            found = _core.mean_sensitivity(*self._problem(), ranges, execution)
        columns = ("support", "estimate", "interval", "loglik")
        return Sensitivity(self, *(np.array([getattr(f, name) for f in found]) for name in columns))

    def influence(self, method: str = "auto", *, threads: int | None = None) -> Influence:
        """How the answer changes when each observation is left out.

        "deletion" repeats the analysis without it. "derivative" differentiates in its frequency at
        a fixed support. "auto" deletes for up to 500 distinct rows.
        """
        with Running(threads) as execution:
            found = _core.mean_influence(*self._problem(), method, execution)
        return Influence(self, **fields(found, "estimate", "low", "high", "method"))

    def survival(self) -> Survival:
        """The data's upper tail beside the fits', which holds with censoring and exposures too."""
        mixings = (self.mixing._native, self.unmixed.estimate)
        with Running() as execution:
            found = _core.compare_survival(*self._problem()[:2], *mixings, execution)
        return Survival(self, **fields(found, "values", "observed", "mixed", "unmixed"))

    def posterior(
        self,
        prior: str = "dirichlet",
        *,
        effective_size: int = 4000,
        seed: int = 0,
        half_width: float | None = None,
        terms: int | None = None,
        kernel: str | None = None,
        outside_mass: float | None = None,
        order: int | None = None,
        threads: int | None = None,
    ) -> Posterior:
        """Draws from the posterior of the mean.

        Args:
            prior: "dirichlet" is a Dirichlet process of mass 1 spread evenly over the support.
                The other two are Marriott's, flat in the mean: "uniform" on the hull of an
                expansion, and "local" on a local mixture's coefficients inside both boundaries.
            effective_size: Sampling goes on until the draws are worth this many independent ones.
            seed: The same seed gives the same draws for any number of threads.
            half_width: For "uniform" and "local", the mixing lies within this of the mean; by
                default 0.7 of the family's standard deviation.
            terms, kernel, outside_mass: For "uniform", as in `expand`; by default 4 terms of the
                data kernel, with no mass outside.
            order: For "local"; by default 3.
            threads: The most threads to use.
        """
        given = {
            "half_width": half_width,
            "terms": None if terms is None else whole_number(terms, "terms"),
            "kernel": kernel,
            "outside_mass": outside_mass,
            "order": None if order is None else whole_number(order, "order"),
        }
        options = _core.PosteriorOptions(
            prior=prior,
            effective_size=effective_size,
            seed=seed_of(seed),
            triangulate=triangulate,
            **given,
        )
        for name, value in given.items():
            if value is not None and name not in _OPTIONS_OF_PRIOR[options.prior]:
                raise _core.InvalidInput(f"{name} does not apply to the prior {prior!r}")
        with Running(threads) as execution:
            found = _core.mean_posterior(*self._problem(), options, execution)
        return Posterior.of(self, options.prior, found)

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
    x: ArrayLike | Sample,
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
        x: The observations, or a `Sample` that holds the further columns too.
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
