"""The posterior of the mean."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mixinfer._values import Floats, Result, Value
from mixinfer.means._arguments import fields
from mixinfer.means._wording import between, span
from mixinfer.report import Summary, number

if TYPE_CHECKING:
    from mixinfer import _core
    from mixinfer.means.inference import MeanInference

_PRIORS = {
    "dirichlet": "a Dirichlet process of mass 1",
    "uniform": "flat in the mean, and uniform on the expansion's hull",
    "local": "flat in the mean and in a local mixture's coefficients",
}
_FIGURES = ("mean", "sd", "median", "interval", "effective_size", "rhat", "support", "half_width")


@dataclass(frozen=True, eq=False)
class DensityCurve(Value):
    means: Floats
    density: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Result):
    """Draws of the mean, with their summaries and diagnostics."""

    answer: MeanInference
    prior: str
    draws: Floats
    mean: float
    sd: float
    median: float
    #: With equal tails, at the answer's level.
    interval: tuple[float, float]
    effective_size: float
    #: Gelman and Rubin's ratio for split chains; None where the draws are independent.
    rhat: float | None
    #: Where the prior put the mixing: on a fixed range, or within a distance of the mean.
    support: tuple[float, float] | None
    half_width: float | None
    curve: DensityCurve
    #: The posterior with no mixing and a flat prior.
    unmixed: DensityCurve

    @classmethod
    def of(cls, answer: MeanInference, prior: str, found: _core.MeanPosterior) -> Posterior:
        curve, unmixed = (
            DensityCurve(**fields(c, "means", "density")) for c in (found.curve, found.unmixed)
        )
        return cls(answer, prior, curve=curve, unmixed=unmixed, **fields(found, "draws", *_FIGURES))

    def summary(self) -> Summary:
        answer = self.answer
        median, interval = span(self.median, self.interval)
        where = (
            f"on means from {between(self.support)}"
            if self.support
            else f"with means within {number(self.half_width or 0)} of the overall one"
        )
        mixing = "independent" if self.rhat is None else f"R-hat {self.rhat:.3f}"
        facts = {
            **({"Data": answer.data.source} if answer.data.source else {}),
            "Prior": f"{_PRIORS[self.prior]}, {where}",
            "Median": median,
            "Mean": f"{span(self.mean, self.interval)[0]} (sd {number(self.sd)})",
            f"{answer.level * 100:g}% interval": f"{interval} (equal tails)",
            "Draws": f"{self.draws.size:,}, worth {self.effective_size:,.0f} ({mixing})",
        }
        return Summary(f"Posterior of the mean of a mixed {answer.family.name} population", facts)

    def to_dict(self) -> dict[str, Any]:
        return {"level": self.answer.level, **fields(self, "prior", *_FIGURES)}

    def __repr__(self) -> str:
        median, interval = span(self.median, self.interval)
        return f"<Posterior: median {median}, {self.answer.level * 100:g}% interval {interval}>"
