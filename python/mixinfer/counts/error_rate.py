"""How often a classifier errs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

from mixinfer import _core
from mixinfer._values import Floats, Result, real
from mixinfer.report import Summary, Table

Label: TypeAlias = str | bool | int | float


@dataclass(frozen=True, eq=False, repr=False)
class ErrorRate(Result):
    """The chance of a wrong class, with each true class weighted by its prior.

    `confusion` counts the clusters of each true class (rows) that went to each class (columns).
    `interval` is Wilson's, as if the predictions were independent.
    """

    method: str
    classes: tuple[Label, ...]
    confusion: Floats
    by_class: Floats
    rate: float
    stderr: float
    level: float
    interval: tuple[float, float]

    @classmethod
    def _wrap(
        cls, found: _core.ErrorRate, method: str, classes: tuple[Label, ...], level: float
    ) -> ErrorRate:
        level = real(level, "level")
        counts, rates = found.confusion.copy(), found.by_class.copy()
        interval = found.interval(level)
        return cls(method, classes, counts, rates, found.rate, found.stderr, level, interval)

    def table(self) -> Table:
        given = {f"to {name}": self.confusion[:, c] for c, name in enumerate(self.classes)}
        columns = {"true class": list(map(str, self.classes)), **given, "error": self.by_class}
        return Table(columns, formats={**dict.fromkeys(given, ".10g"), "error": ".1%"})

    def describe(self) -> str:
        low, high = self.interval
        interval = f"{100 * self.level:g}% interval {low:.1%} to {high:.1%}"
        return f"{self.rate:.1%} ({interval}), {self.method}"

    def summary(self) -> Summary:
        return Summary("Error rate", {"Rate": self.describe()}, [self.table()])

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "rate": self.rate,
            "stderr": self.stderr,
            "level": self.level,
            "interval": list(self.interval),
            "classes": list(self.classes),
            "by_class": self.by_class.tolist(),
            "confusion": self.confusion.tolist(),
        }

    def __float__(self) -> float:
        return self.rate

    def __repr__(self) -> str:
        return f"<ErrorRate: {self.describe()}>"
