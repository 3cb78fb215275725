"""The local mixtures of Marriott, "Extending local mixture models" (2007)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Floats, Result, Value, floats, real, whole_number
from mixinfer.means._arguments import elementwise, fields, pair, vector
from mixinfer.means._wording import between
from mixinfer.means.approximation import Approximation
from mixinfer.means.families import Family, native_family
from mixinfer.means.sample import Sample
from mixinfer.report import Summary, Table, number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class LocalMixture(Value):
    """f(x | mu) + α f″ + β f‴ + …, with derivatives in the mean.

    Mixing over mu + η gives the `coefficients` α = E η²/2, β = E η³/6, and so on.
    """

    family: Family
    mu: float
    coefficients: Floats

    def __post_init__(self) -> None:
        self.__dict__.update(
            mu=real(self.mu, "mu"), coefficients=vector(self.coefficients, "coefficients")
        )
        _ = self._native  # The core checks the arguments.
        super().__post_init__()

    @cached_property
    def _native(self) -> _core.LocalMixture:
        return _core.LocalMixture(native_family(self.family), self.mu, self.coefficients)

    @property
    def order(self) -> int:
        return self.coefficients.size + 1

    def pdf(self, x: ArrayLike) -> Floats:
        """The density, which is negative somewhere if the model is outside the hard boundary."""
        return elementwise(self._native.density, x, "x")

    def derivatives(self, x: ArrayLike) -> Floats:
        """f and its derivatives up to the order, with a row for each x."""
        return self._native.derivatives(vector(x, "x"))

    def inside_hard_boundary(self) -> bool:
        """Whether the density is non-negative at every possible value."""
        return self._native.inside_hard_boundary()

    def inside_soft_boundary(self, support: tuple[float, float]) -> bool:
        """Whether some distribution of means on `support` has these moments."""
        return self._native.inside_soft_boundary(pair(support, "support"))

    def approximation(self, x: ArrayLike, support: tuple[float, float]) -> Approximation:
        """The Taylor polynomial behind the model, and its relative error, over a range of means."""
        means = np.linspace(*pair(support, "support"), 101)
        return Approximation.of(self._native.approximation(vector(x, "x"), means))

    @classmethod
    def fit(
        cls,
        x: ArrayLike | Sample,
        family: Family,
        *,
        order: int = 3,
        support: tuple[float, float] | None = None,
        soft_boundary: bool = True,
        frequencies: ArrayLike | None = None,
    ) -> LocalFit:
        """Maximum likelihood over the mean and the coefficients, inside the boundaries.

        `support` is the range of means for the soft boundary; by default that of `infer_mean`.
        """
        native, data = native_family(family), Sample.of(x, frequencies=frequencies)
        options = _core.LocalFitOptions(
            whole_number(order, "order"),
            None if support is None else pair(support, "support"),
            bool(soft_boundary),
        )
        with Running() as execution:
            found = _core.fit_local_mixture(data._native(), native, options, execution)
        model = cls(family, found.model.mean, floats(found.model.coefficients, "coefficients"))
        return LocalFit(model, data, found.loglik, found.support if soft_boundary else None)


@dataclass(frozen=True, eq=False, repr=False)
class LocalFit(Result):
    """A fitted local mixture. `support` is None if the soft boundary was not imposed."""

    model: LocalMixture
    data: Sample
    loglik: float
    support: tuple[float, float] | None

    @property
    def mu(self) -> float:
        return self.model.mu

    @property
    def coefficients(self) -> Floats:
        return self.model.coefficients

    def summary(self) -> Summary:
        model = self.model
        soft = f"hard, and soft for means from {between(self.support)}" if self.support else "hard"
        facts = {
            **({"Data": self.data.source} if self.data.source else {}),
            "Mean": number(model.mu),
            "Log-likelihood": f"{self.loglik:.3f}",
            "Boundaries": soft,
        }
        table = Table({"derivative": range(2, model.order + 1), "coefficient": model.coefficients})
        title = f"Local mixture of order {model.order} of the {model.family.name} family"
        return Summary(title, facts, [table])

    def to_dict(self) -> dict[str, Any]:
        return {
            "family": self.model.family.name,
            "coefficients": self.coefficients.tolist(),
            **fields(self, "mu", "loglik", "support"),
        }

    def __repr__(self) -> str:
        return (
            f"<LocalFit: order {self.model.order}, mu {number(self.mu)}, loglik {self.loglik:.3f}>"
        )
