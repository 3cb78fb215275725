"""The Karhunen–Loève expansion of Marriott, "Extending local mixture models" (2007)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Floats, Integers, Result, real, whole_number
from mixinfer.means._arguments import elementwise, fields, pair, vector
from mixinfer.means._tabular import Tabular
from mixinfer.means._wording import between
from mixinfer.means.approximation import Approximation
from mixinfer.means.families import Family, native_family
from mixinfer.means.hull import Hull
from mixinfer.means.sample import Sample
from mixinfer.report import Summary, Table, number

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike

_CORE_FIELDS = ("orthogonal", "terms", "means", "eigenvalues", "eigenfunctions")
_NORMS = ("score_norm", "outside_norm")


@dataclass(frozen=True, eq=False, repr=False)
class Expansion(Result):
    """The model f(x | mu) + Σ α_j s_j(x) over the first `terms` eigenfunctions e_j of a kernel."""

    family: Family
    mu: float
    kernel: str
    orthogonal: bool
    terms: int
    #: The grid. Integrals give each point an equal part of the support's length.
    means: Floats
    #: All of them, falling.
    eigenvalues: Floats
    #: Their values on the grid, one eigenfunction in each column.
    eigenfunctions: Floats
    #: Entry k sums the error of k terms in each row's log-likelihood, at the mixing on the grid
    #: that fits the data best. Empty without data.
    loglik_errors: Floats
    #: In the kernel's norm: the size of the score, and the most that f can change at any mean.
    score_norm: float
    outside_norm: float

    @cached_property
    def _native(self) -> _core.Expansion:
        state = fields(self, *_CORE_FIELDS, *_NORMS).values()
        return _core.Expansion(native_family(self.family), self.mu, *state)

    @property
    def support(self) -> tuple[float, float]:
        return float(self.means[0]), float(self.means[-1])

    @property
    def shares(self) -> Floats:
        """Entry k is the share of the eigenvalues' sum in the first k."""
        return self._native.shares()

    def terms_for_share(self, share: float) -> int:
        return self._native.terms_for_share(real(share, "share"))

    def functions(self, x: ArrayLike) -> Floats:
        """s_j(x), with a row for each x and a column for each term."""
        return self._native.functions(vector(x, "x"))

    def coefficients(self, means: ArrayLike, weights: ArrayLike | None = None) -> Floats:
        """α_j for the mixing over `means`, equal unless `weights` are given."""
        mixing = self.family.mixed(vector(means, "means"), weights)
        return self._native.coefficients(mixing._native)

    def pdf(self, x: ArrayLike, coefficients: ArrayLike) -> Floats:
        alpha = vector(coefficients, "coefficients")
        return elementwise(lambda values: self._native.density(values, alpha), x, "x")

    def approximation(self, x: ArrayLike) -> Approximation:
        """The truncated series, and its relative error, at each point of the grid."""
        return Approximation.of(self._native.approximation(vector(x, "x")))

    def error_bound(self, *, outside_mass: float = 0) -> float:
        """A bound on Σ R(x)² / f(x | mu) for the remainder R, whatever the mixing on the grid.

        For the integral kernel the sum is an integral. With `outside_mass`, that much of a mixing
        with mean mu may lie off the support.
        """
        return self._native.error_bound(real(outside_mass, "outside_mass"))

    def hull(self, *, outside_mass: float = 0) -> Hull:
        """The coefficients of the mixings with mean mu and at most that mass off the support."""
        return Hull(self._native.hull(real(outside_mass, "outside_mass")).points.copy())

    def table(self) -> Table:
        """The terms that were kept, and the next two."""
        count = min(self.terms + 2, self.eigenvalues.size)
        columns = {
            "terms": np.arange(1, count + 1),
            "eigenvalue": self.eigenvalues[:count],
            "share so far": self.shares[1 : count + 1],
        }
        if self.loglik_errors.size:
            columns["log-likelihood error"] = self.loglik_errors[1 : count + 1]
        return Table(columns, formats={"eigenvalue": ".4e", "share so far": ".8f"})

    def summary(self) -> Summary:
        facts = {
            "Mean": number(self.mu),
            "Support": f"{between(self.support)}, on {self.means.size} points",
            "Kernel": self.kernel + (", orthogonal to the score" if self.orthogonal else ""),
            "Terms": str(self.terms),
            "Error bound": number(self.error_bound()),
        }
        return Summary(f"Expansion of the {self.family.name} family", facts, [self.table()])

    def to_dict(self) -> dict[str, Any]:
        return {
            "family": self.family.name,
            **fields(self, "mu", "support", "kernel", "orthogonal", "terms"),
            "eigenvalues": self.eigenvalues.tolist(),
            "error_bound": self.error_bound(),
        }

    def __repr__(self) -> str:
        return f"<Expansion: {self.terms} terms on {between(self.support)}>"


def expand(
    family: Family,
    mu: float,
    *,
    support: tuple[float, float],
    x: ArrayLike | Sample | None = None,
    kernel: str = "data",
    grid: int = 50,
    spacing: str = "even",
    terms: int | None = None,
    orthogonal: bool = True,
    share: float | None = None,
    tolerance: float = 0.01,
    frequencies: ArrayLike | None = None,
) -> Expansion:
    """Expands every mixture of `family` over a range of means in a few functions of x.

    Args:
        family, mu: The density at the centre of the expansion.
        support: The range (low, high) of means, which holds `mu`.
        x, frequencies: The data; the integral kernel can do without.
        kernel: "data" sums over `x`; "integral" integrates over every possible value.
        grid: The number of means on the support.
        spacing: "even" in the mean, or on the "stabilised" scale, where the family's variance is
            constant. An even grid is too coarse at the low end of a wide support.
        terms: How many to keep. By default the fewest that bring the log-likelihood within
            `tolerance`, or with no data the fewest that hold 99.99% of the eigenvalues' sum.
        orthogonal: Makes each term orthogonal to the score, so that `mu` stays the mean.
        share: Keeps the fewest terms that hold this share of the eigenvalues' sum instead.
    """
    native, mu = native_family(family), real(mu, "mu")
    data = Sample.of(() if x is None else x, frequencies=frequencies)
    options = _core.ExpansionOptions(
        support=pair(support, "support"),
        kernel=kernel,
        grid=whole_number(grid, "grid"),
        spacing=spacing,
        terms=None if terms is None else whole_number(terms, "terms"),
        orthogonal=bool(orthogonal),
        share=share,
        tolerance=tolerance,
    )
    with Running() as execution:
        found = _core.expand(native, mu, data._native(), options, execution)
    return Expansion(
        family, mu, options.kernel, **fields(found, *_CORE_FIELDS, *_NORMS, "loglik_errors")
    )


@dataclass(frozen=True, eq=False, repr=False)
class EffectiveTerms(Tabular):
    """K(C): the terms that each support needs, by two rules."""

    supports: Floats
    share: float
    by_share: Integers
    tolerance: float
    by_likelihood: Integers

    def table(self) -> Table:
        columns = {
            "support from": self.supports[:, 0],
            "support to": self.supports[:, 1],
            f"for {self.share * 100:g}% of the spectrum": self.by_share,
            f"for an error of {self.tolerance:g}": self.by_likelihood,
        }
        return Table(columns, "Terms that each support needs")


def effective_terms(
    family: Family,
    mu: float,
    *,
    supports: Iterable[tuple[float, float]],
    x: ArrayLike | Sample,
    share: float = 0.9999,
    tolerance: float = 0.01,
    grid: int = 100,
    spacing: str = "stabilised",
    kernel: str = "data",
    orthogonal: bool = True,
    frequencies: ArrayLike | None = None,
    threads: int | None = None,
) -> EffectiveTerms:
    """The terms that `expand` needs on each of `supports`; the other arguments are as there."""
    native, mu = native_family(family), real(mu, "mu")
    data = Sample.of(x, frequencies=frequencies)
    ranges = [pair(support, "each support") for support in supports]
    share, tolerance = real(share, "share"), real(tolerance, "tolerance")
    options = _core.ExpansionOptions(
        kernel=kernel,
        grid=whole_number(grid, "grid"),
        spacing=spacing,
        orthogonal=bool(orthogonal),
        share=share,
        tolerance=tolerance,
    )
    with Running(threads) as execution:
        found = _core.effective_terms(native, mu, data._native(), ranges, options, execution)
    terms = fields(found, "by_share", "by_likelihood")
    return EffectiveTerms(np.reshape(ranges, (-1, 2)), share=share, tolerance=tolerance, **terms)
