"""What lies behind an answer: its profile, and how it moves with the support and the data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mixinfer._values import Floats
from mixinfer.means._tabular import Tabular
from mixinfer.means._wording import digits_for
from mixinfer.report import Table

if TYPE_CHECKING:
    from mixinfer.means.inference import MeanInference

_MOST_INFLUENTIAL = 10


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Tabular):
    """The best log-likelihood among mixings with each mean; −∞ outside the support."""

    answer: MeanInference
    means: Floats
    loglik: Floats
    unmixed_loglik: Floats

    def table(self) -> Table:
        columns = {"mean": self.means, "loglik": self.loglik, "unmixed": self.unmixed_loglik}
        formats = {"mean": _format(self.answer), "loglik": ".3f", "unmixed": ".3f"}
        return Table(columns, "Profile log-likelihood of the mean", formats)


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Tabular):
    """The answer under several supports. `supports` and `intervals` have a row (low, high) each."""

    answer: MeanInference
    supports: Floats
    estimates: Floats
    intervals: Floats
    loglik: Floats

    def table(self) -> Table:
        columns = {
            "support from": self.supports[:, 0],
            "support to": self.supports[:, 1],
            "estimate": self.estimates,
            "low": self.intervals[:, 0],
            "high": self.intervals[:, 1],
        }
        formats = {**dict.fromkeys(columns, _format(self.answer)), "loglik": ".3f"}
        title = f"The {self.answer.level * 100:g}% interval under other supports"
        return Table({**columns, "loglik": self.loglik}, title, formats)


@dataclass(frozen=True, eq=False, repr=False)
class Influence(Tabular):
    """For each row, the change in the answer when one observation of it is left out."""

    answer: MeanInference
    estimate: Floats
    low: Floats
    high: Floats
    #: "deletion" or "derivative".
    method: str

    def table(self) -> Table:
        columns = {
            "row": np.arange(1, self.estimate.size + 1),
            "value": self.answer.data.values,
            "estimate": self.estimate,
            "low": self.low,
            "high": self.high,
        }
        title = f"Change when an observation is left out (by {self.method})"
        return Table(columns, title, {"value": "g"})

    def _shown(self) -> tuple[Table, list[str]]:
        table = self.table()
        sizes = np.abs([self.estimate, self.low, self.high]).max(axis=0)
        top = np.argsort(-sizes, kind="stable")[:_MOST_INFLUENTIAL]
        note = f"These are the {top.size} most influential of {sizes.size:,} rows; table() has all."
        shown = Table(
            {name: table[name][top] for name in table.columns}, table.title, table.formats
        )
        return shown, [note] if top.size < sizes.size else []


@dataclass(frozen=True, eq=False, repr=False)
class Survival(Tabular):
    """The share at or above each value: Kaplan and Meier's estimate, and both fits."""

    answer: MeanInference
    values: Floats
    observed: Floats
    mixed: Floats
    unmixed: Floats

    def table(self) -> Table:
        shares = {"observed": self.observed, "mixed": self.mixed, "unmixed": self.unmixed}
        return Table({"value": self.values, **shares}, "Share with at least each value")


def _format(answer: MeanInference) -> str:
    return f".{digits_for(answer.interval) + 1}g"
