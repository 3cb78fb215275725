"""How well a truncated series follows its family."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mixinfer._values import Floats
from mixinfer.means._arguments import fields
from mixinfer.means._tabular import Tabular
from mixinfer.report import Table

if TYPE_CHECKING:
    from mixinfer import _core


@dataclass(frozen=True, eq=False, repr=False)
class Approximation(Tabular):
    """f(x | mean) beside a series for it, with a row for each x and a column for each mean."""

    x: Floats
    means: Floats
    exact: Floats
    approximate: Floats
    #: The remainder over the series.
    relative_error: Floats

    @classmethod
    def of(cls, found: _core.Approximation) -> Approximation:
        return cls(**fields(found, "x", "means", "exact", "approximate", "relative_error"))

    def table(self) -> Table:
        errors = np.abs(self.relative_error)
        columns = {
            "x": self.x,
            "largest relative error": errors.max(axis=1),
            "at the mean": self.means[errors.argmax(axis=1)],
        }
        return Table(columns, "Error of the series")
