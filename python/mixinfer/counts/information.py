"""The Fisher information."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Floats, floats

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Information:
    """An information matrix in θ, with the route that gave it and that route's error."""

    def __init__(self, handle: _core.Information) -> None:
        self._handle = handle

    @property
    def method(self) -> str:
        return self._handle.method()

    @property
    def error(self) -> float:
        return self._handle.error()

    @cached_property
    def matrix(self) -> Floats:
        return self._handle.matrix()

    def inverse(self) -> Floats:
        with Running() as execution:
            return self._handle.inverse(execution)

    def logdet(self) -> float:
        with Running() as execution:
            return self._handle.log_determinant(execution)

    def describe(self) -> str:
        """The route in a phrase, for summaries."""
        return f"{self.method} information"

    def __repr__(self) -> str:
        return f"<Information: {self.describe()}>"


def trace_distance(a: ArrayLike, b: ArrayLike) -> float:
    """d(A, B) = Σ(a − b)² / Σb²."""
    return _core.trace_distance(floats(a, "a", 2), floats(b, "b", 2))
