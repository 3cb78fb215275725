"""Is it overdispersed, and does the model fit."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import seed_of, whole_number
from mixinfer.counts.estimate import Estimate
from mixinfer.counts.hypothesis import Test
from mixinfer.counts.selection import describe
from mixinfer.counts.table import as_counts
from mixinfer.report import Summary, Table, number

# A tail underflows to 0 past this.
_LEAST_SHOWN = 1e-300

_TAIL_METHODS = {
    "permutation": "exact given the margins, from {draws:,} random permutations of the trials",
    "bound": "the p-value is an upper bound (Cantelli's), from the exact mean and variance",
    "moments": "a gamma distribution with matched moments; the sample is large enough for it",
    "none": "none applies",
}

_MISFITS = {
    "frequencies": "the counts of single categories have another shape than the model's",
    "spread": "the counts have {amount} spread than the model allows",
    "correlation": "categories rise and fall together in ways that the model misses",
}


@dataclass(frozen=True, eq=False, repr=False)
class OverdispersionTest(Test):
    """`statistic` is a z-score. `variance_ratio` is Pearson's χ² over its degrees of freedom."""

    variance_ratio: float = math.nan

    @property
    def verdict(self) -> str:
        if math.isnan(self.p_value):
            return (
                "These data cannot show overdispersion: that takes two clusters, two categories "
                "and some cluster of more than one trial."
            )
        if self.rejects():
            shown = max(self.p_value, _LEAST_SHOWN)
            bounded = self.method == _TAIL_METHODS["bound"] or shown > self.p_value
            return (
                f"The counts are overdispersed (p {'<' if bounded else '='} {shown:.2g}): they "
                f"vary more between clusters than {self.null} allows."
            )
        return f"There is no clear sign of overdispersion (p = {self.p_value:.2g})."

    def summary(self) -> Summary:
        if math.isnan(self.p_value):
            return Summary(self.name, notes=[self.verdict])
        summary = super().summary()
        ratio = f"{number(self.variance_ratio, 3)} times that of {self.null}"
        return replace(summary, facts={**summary.facts, "Variance": ratio})

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "variance_ratio": self.variance_ratio}


@dataclass(frozen=True, eq=False, repr=False)
class GoodnessOfFit(Test):
    """`checks` holds (aspect, statistic, its bootstrap mean, p-value) for each way to miss.

    `statistic` is the least of their p-values, and `p_value` allows for there being several.
    """

    checks: tuple[tuple[str, float, float, float], ...] = ()

    def table(self) -> Table:
        headings = "check", "statistic", "expected", "p-value"
        columns = dict(zip(headings, zip(*self.checks, strict=True), strict=True))
        return Table(columns, formats={"p-value": ".3g"})

    @property
    def verdict(self) -> str:
        if not self.rejects():
            return f"These checks find no clear lack of fit (p = {self.p_value:.2g})."
        misfits = [
            _MISFITS[aspect].format(amount="more" if statistic > expected else "less")
            for aspect, statistic, expected, p_value in self.checks
            if p_value <= max(self.statistic, 0.05 / len(self.checks))
        ]
        return f"The model does not fit (p = {self.p_value:.2g}): {'; '.join(misfits)}."

    def summary(self) -> Summary:
        facts = {"Model": self.null, "p-value": f"{self.p_value:.4g}", "Method": self.method}
        return Summary(self.name, facts, [self.table()], (self.verdict, *self.notes))

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "checks": self.table().records()}


def _replications(wanted: int | None) -> int:
    return 0 if wanted is None else whole_number(wanted, "replications", 1)


def overdispersion_test(
    counts: Any, *, replications: int | None = None, seed: int = 0, threads: int | None = None
) -> OverdispersionTest:
    """Tests one binomial or multinomial against any model with more spread.

    It is the one-sided score test of ρ = 0, given the margins of the table, and holds its level at
    any sample size. Giving `replications` makes it run exactly that many permutations.
    """
    table = as_counts(counts)
    wanted = _replications(replications)
    with Running(threads) as execution:
        test = _core.overdispersion_test(table._handle, wanted, seed_of(seed), execution)
    simulated = np.array(test.simulated)
    return OverdispersionTest(
        name="Test of overdispersion",
        null="a single binomial" if table.shape[1] == 2 else "a single multinomial",
        statistic=test.statistic,
        df=None,
        p_value=test.p_value,
        method=_TAIL_METHODS[test.method].format(draws=len(simulated)),
        simulated=simulated if len(simulated) else None,
        variance_ratio=test.variance_ratio,
    )


def goodness_of_fit(
    fit: Estimate, replications: int | None, seed: int, threads: int | None
) -> GoodnessOfFit:
    wanted = _replications(replications)
    with Running(threads) as execution:
        test = _core.goodness_of_fit(fit._handle, wanted, seed_of(seed), execution)
    simulated = np.array(test.simulated)
    return GoodnessOfFit(
        name="Goodness of fit",
        null=describe(fit.model),
        statistic=test.statistic,
        df=None,
        p_value=test.p_value,
        method=f"parametric bootstrap of {len(simulated):,} samples, each refitted",
        simulated=simulated,
        checks=tuple((c.aspect, c.statistic, c.expected, c.p_value) for c in test.checks),
    )
