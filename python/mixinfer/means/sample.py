"""The observations behind a result."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._values import Floats, Value
from mixinfer.means._arguments import column

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_ABSENT = np.empty(0)
_FURTHER = ("censored", "exposure", "frequencies")


@dataclass(frozen=True, eq=False)
class Sample(Value):
    """Values, with None for each further column that was not given."""

    values: Floats
    censored: Floats | None = None
    exposure: Floats | None = None
    frequencies: Floats | None = None
    #: What the values are, for axis labels.
    name: str | None = None
    #: A sentence on what was read, for summaries.
    source: str | None = None

    def __post_init__(self) -> None:
        values = self.__dict__["values"] = column(self.values, "x")
        for name in _FURTHER:
            entries = getattr(self, name)
            if entries is None:
                continue
            if np.isscalar(entries):
                entries = np.full(values.size, entries)
            entries = self.__dict__[name] = column(entries, name)
            if entries.size != values.size:
                raise _core.InvalidInput(
                    f"{name} has {entries.size} entries, but there are {values.size} values"
                )
        super().__post_init__()

    @classmethod
    def of(cls, x: ArrayLike | Sample, **columns: Any) -> Sample:
        """`x` with those of the further columns that are not None."""
        given = {name: entries for name, entries in columns.items() if entries is not None}
        if isinstance(x, Sample):
            return dataclasses.replace(x, **given) if given else x
        name = getattr(x, "name", None)
        return cls(x, name=name if isinstance(name, str) and name else None, **given)  # type: ignore[arg-type]

    def _native(self) -> _core.Sample:
        """A copy for one call, which is not kept because it may be large."""
        further = (getattr(self, name) for name in _FURTHER)
        return _core.Sample(self.values, *(_ABSENT if c is None else c for c in further))

    @property
    def counts(self) -> Floats:
        """The frequency of each row."""
        return np.ones(self.values.size) if self.frequencies is None else self.frequencies

    @property
    def n_censored(self) -> int:
        return 0 if self.censored is None else int(self.censored @ self.counts)

    @property
    def rates(self) -> Floats:
        """The values over their exposures."""
        return self.values if self.exposure is None else self.values / self.exposure
