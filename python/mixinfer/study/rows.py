"""The record of each replication."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._values import Floats, Integers, Value

OUTCOMES = tuple(_core.outcome_names())


@dataclass(frozen=True, eq=False)
class Rows(Value):
    """A row for each replication, as the core's `Replications` holds them."""

    outcomes: Integers
    logliks: Floats
    estimates: Floats
    statistics: Floats
    p_values: Floats
    low: Floats
    high: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        tables = self.estimates, self.statistics, self.low
        if not (
            self.outcomes.shape == self.logliks.shape == (len(self),)
            and all(table.shape[:-1] == (len(self),) for table in tables)
            and (self.statistics.shape, self.low.shape) == (self.p_values.shape, self.high.shape)
            and 0 <= self.outcomes.min(initial=0) <= self.outcomes.max(initial=0) < len(OUTCOMES)
        ):
            raise InvalidInput("the records of the replications do not agree")

    @classmethod
    def of(cls, found: _core.Replications) -> Rows:
        return cls(*(getattr(found, field.name) for field in dataclasses.fields(cls)))

    def _arrays(self) -> list[Any]:
        return list(self.__getstate__().values())

    def native(self) -> _core.Replications:
        return _core.Replications(*self._arrays())

    def __len__(self) -> int:
        return len(self.outcomes)

    # A study under way keeps its rows in plain arrays, which can be written.

    @classmethod
    def room_for(cls, columns: _core.Columns, count: int) -> list[Any]:
        shapes = cls.of(_core.Replications.blank(columns, 0))._arrays()
        return [np.empty((count, *array.shape[1:]), array.dtype) for array in shapes]

    def copy_into(self, room: list[Any], start: int) -> None:
        for target, array in zip(room, self._arrays(), strict=True):
            target[start : start + len(self)] = array

    @classmethod
    def start_of(cls, room: list[Any], count: int) -> Rows:
        return cls(*(array[:count] for array in room))
