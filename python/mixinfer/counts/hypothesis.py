"""The result of a test."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from mixinfer._values import Floats, Result
from mixinfer.report import Summary, number

_STRENGTHS = ((0.001, "very strong"), (0.01, "strong"), (0.05, "some"), (0.1, "only weak"))


@dataclass(frozen=True, eq=False, repr=False)
class Test(Result):
    """A test of the hypothesis `null`, a phrase such as "the given model".

    `method` says where the p-value came from. A bootstrap has no `df`, and keeps the statistic of
    each of its samples in `simulated`, with NaN for one that failed.
    """

    __test__ = False  # so that pytest does not collect it in a user's tests

    name: str
    null: str
    statistic: float
    df: float | None
    p_value: float
    method: str
    simulated: Floats | None = None
    notes: tuple[str, ...] = ()

    def rejects(self, alpha: float = 0.05) -> bool:
        return self.p_value <= alpha

    @property
    def verdict(self) -> str:
        """The conclusion in words."""
        if math.isnan(self.p_value):
            return f"These data cannot test {self.null}."
        strength = next((words for most, words in _STRENGTHS if self.p_value <= most), "no")
        return f"There is {strength} evidence against {self.null} (p = {self.p_value:.2g})."

    def summary(self) -> Summary:
        statistic = number(self.statistic)
        if self.df is not None:
            statistic += f" on {self.df:g} degree{'s' * (self.df != 1)} of freedom"
        facts = {"Statistic": statistic, "p-value": f"{self.p_value:.4g}", "Method": self.method}
        return Summary(self.name, facts, notes=(self.verdict, *self.notes))

    def to_dict(self) -> dict[str, Any]:
        shown = "name", "null", "statistic", "df", "p_value", "method", "verdict"
        return {**{name: getattr(self, name) for name in shown}, "notes": list(self.notes)}

    def __repr__(self) -> str:
        return f"<{self.name}: statistic {number(self.statistic)}, p = {self.p_value:.3g}>"
