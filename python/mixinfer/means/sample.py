"""The observations behind a result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mixinfer import _core
from mixinfer._values import Floats, Value
from mixinfer.means._arguments import column

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_ABSENT = np.empty(0)


@dataclass(frozen=True, eq=False)
class Sample(Value):
    """Values, with None for each further column that was not given."""

    values: Floats
    censored: Floats | None = None
    exposure: Floats | None = None
    frequencies: Floats | None = None

    @classmethod
    def of(cls, x: ArrayLike, **columns: ArrayLike | None) -> Sample:
        values = column(x, "x")
        given = {}
        for name, entries in columns.items():
            if entries is None:
                continue
            given[name] = column(
                np.full(values.size, entries) if np.isscalar(entries) else entries, name
            )
            if given[name].size == 0 < values.size:
                raise _core.InvalidInput(f"{name} is empty, but there are {values.size} values")
        return cls(values, **given)

    def _native(self) -> _core.Sample:
        """A copy for one call, which is not kept because it may be large."""
        further = (self.censored, self.exposure, self.frequencies)
        return _core.Sample(self.values, *(_ABSENT if c is None else c for c in further))

    @property
    def counts(self) -> Floats:
        """The frequency of each row."""
        return np.ones(self.values.size) if self.frequencies is None else self.frequencies

    @property
    def n_censored(self) -> int:
        return 0 if self.censored is None else int(self.censored @ self.counts)
