"""Models with more spread than a multinomial."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._values import Floats, floats
from mixinfer.counts.model import Model
from mixinfer.counts.table import as_names

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["DirichletMultinomial", "DirichletMultinomialMixture", "RandomClumped"]

_CORRELATION = "rho_squared is the correlation of two trials in one cluster"


class Overdispersed(Model):
    """A model in which ρ multiplies the covariance of m trials by 1 + (m − 1)ρ²."""

    @property
    def rho(self) -> Any:
        """From 0, the multinomial, to 1, where a cluster falls wholly into one category."""
        return self.fields["rho"]

    @property
    def rho_squared(self) -> Any:
        """The correlation of two trials in one cluster."""
        return self.fields_of(self.parameters)["rho"]

    @property
    def precision(self) -> Any:
        """(1 − ρ²) / ρ², which is infinite for the multinomial."""
        # ρ² is stored beside 1 − ρ², which keeps its digits as ρ nears 1.
        first = self.n_components * self.n_categories
        squared, rest = self.parameters[first : -self.n_components].reshape(-1, 2).T
        with np.errstate(divide="ignore", over="ignore"):
            precision = rest / squared
        return precision if self.is_mixture else precision[0]

    def derived(self) -> dict[str, Any]:
        return {"rho_squared": self.rho_squared, "precision": self.precision}

    def remarks(self) -> list[str]:
        remarks = []
        for component, rho in enumerate(np.atleast_1d(self.rho)):
            if self.weights[component] == 0:
                continue
            where = f" within component {component}" if self.n_components > 1 else ""
            if rho == 0:
                remarks.append(
                    f"There is no overdispersion{where}: rho is 0, so the counts vary no more "
                    "than a multinomial's."
                )
            elif rho == 1:
                remarks.append(f"Every cluster{where} falls wholly into one category: rho is 1.")
        return [*remarks, self._meaning()]

    def _meaning(self) -> str:
        beta = " With two categories the Dirichlet-multinomial is the beta-binomial."
        dirichlet = "and precision is the sum of the Dirichlet's parameters."
        return f"{_CORRELATION}, {dirichlet}{beta * (self.n_categories == 2)}"


class _OneComponent(Overdispersed):
    is_mixture = False

    def __init__(
        self, probs: ArrayLike, rho: float, *, categories: Iterable[object] | None = None
    ) -> None:
        fields = [floats(probs, "probs")[np.newaxis], floats(rho, "rho", 0).reshape(1, 1)]
        self._build(fields, np.ones(1), categories)


class DirichletMultinomial(_OneComponent):
    """Each cluster draws its own probabilities from a Dirichlet distribution with mean `probs`.

    With two categories it is the beta-binomial.
    """

    name = kind = "dirichlet-multinomial"
    title = "Dirichlet-multinomial"

    @classmethod
    def from_alpha(
        cls, alpha: ArrayLike, *, categories: Iterable[object] | None = None
    ) -> DirichletMultinomial:
        """From the Dirichlet's own parameters."""
        values = floats(alpha, "alpha")
        for index in np.flatnonzero(~(np.isfinite(values) & (values >= 0)))[:1]:
            raise InvalidInput(f"alpha[{index}] must be finite, and 0 or more; got {values[index]}")
        total = values.sum()
        if not 0 < total < np.inf:
            raise InvalidInput(f"alpha must have a positive, finite sum; got {total}")
        parameters = np.r_[values / total, 1 / (1 + total), total / (1 + total), 1]
        return cls._wrap(_core.Model(cls.kind, 1, len(values), parameters), as_names(categories))

    @property
    def alpha(self) -> Floats:
        """The Dirichlet's own parameters: `probs` times `precision`."""
        return _alpha(self)


class RandomClumped(_OneComponent):
    """The random-clumped multinomial of Morel and Nagaraj.

    A leader picks a category by `probs`. Each trial follows it with probability `rho`, or else
    picks by `probs` for itself.
    """

    name = kind = "random-clumped"
    title = "Random-clumped multinomial"

    def derived(self) -> dict[str, Any]:
        return {"rho_squared": self.rho_squared}

    def _meaning(self) -> str:
        return f"{_CORRELATION}."


class DirichletMultinomialMixture(Overdispersed):
    """Each cluster belongs to one component, and is Dirichlet-multinomial with its parameters.

    `probs` has a row for each component; `rho` and `weights` have an entry for each.
    """

    name = kind = "dirichlet-multinomial-mixture"
    title = "Dirichlet-multinomial mixture"

    def __init__(
        self,
        probs: ArrayLike,
        rho: ArrayLike,
        weights: ArrayLike,
        *,
        categories: Iterable[object] | None = None,
    ) -> None:
        fields = [floats(probs, "probs", 2), floats(rho, "rho")[:, np.newaxis]]
        self._build(fields, floats(weights, "weights"), categories)

    @property
    def alpha(self) -> Floats:
        """The Dirichlet's own parameters, with a row for each component."""
        return _alpha(self)


def _alpha(model: Overdispersed) -> Floats:
    precision = np.expand_dims(model.precision, -1)
    alpha: Floats = model.probs * np.where(model.probs > 0, precision, 0)
    return alpha
