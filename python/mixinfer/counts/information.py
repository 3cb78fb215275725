"""The Fisher information."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Floats, floats

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# Below this relative error, standard errors are right to every digit that a summary prints.
_UNSEEN = 1e-5

_PHRASES = {
    "enumerate": "exact information, by enumeration",
    "spectral": "exact information, by the spectral sum",
    "monte-carlo": "expected information, by Monte Carlo",
    "approximate": "approximate information, for large clusters",
}


class Information:
    """An information matrix in θ, with the route that gave it and that route's error.

    A parameter on the boundary is held fixed. Whatever needs the inverse raises `NotIdentified`
    where the matrix is singular.
    """

    def __init__(self, handle: _core.Information) -> None:
        self._handle = handle

    @property
    def method(self) -> str:
        """The route that ran; never "auto"."""
        return self._handle.method()

    @property
    def error(self) -> float:
        """Bounds the error of each entry, where the approximate information has a unit diagonal.

        For Monte Carlo it is the largest standard error on that scale.
        """
        return self._handle.error()

    @property
    def relative_error(self) -> float:
        """What `error` can do to a standard error, relative to its size; infinite if singular."""
        with Running() as execution:
            return self._handle.relative_error(execution)

    @property
    def identified(self) -> bool:
        """Whether the matrix can be told from a singular one."""
        with Running() as execution:
            return self._handle.identified(execution)

    @cached_property
    def matrix(self) -> Floats:
        """Infinite in a direction that moves a parameter off the boundary."""
        with Running() as execution:
            matrix: Floats = self._handle.matrix(execution)
        matrix.setflags(write=False)
        return matrix

    def inverse(self) -> Floats:
        """The covariance of θ, with a row of zeros for a parameter on the boundary."""
        with Running() as execution:
            return self._handle.inverse(execution)

    def logdet(self) -> float:
        """The logarithm of the determinant, without the parameters on the boundary."""
        with Running() as execution:
            return self._handle.log_determinant(execution)

    def quadratic_form(self, difference: ArrayLike) -> float:
        """dᵀ I d for a difference d in θ, with no dense matrix."""
        return self._handle.quadratic_form(floats(difference, "difference", 1))

    def describe(self) -> str:
        """The route in a phrase, for summaries."""
        phrase = _PHRASES.get(self.method, f"{self.method} information")
        if self.error == 0 or not self.identified or self.relative_error <= _UNSEEN:
            return phrase
        if self.relative_error > 0.5:
            return f"{phrase} (nearly singular, so standard errors show only an order of magnitude)"
        return f"{phrase} (standard errors good to {100 * self.relative_error:.2g}%)"

    def __repr__(self) -> str:
        return f"<Information: {self.method}, error {self.error:.1e}>"


def trace_distance(a: ArrayLike, b: ArrayLike) -> float:
    """d(A, B) = Σ(a − b)² / Σb²."""
    return _core.trace_distance(floats(a, "a", 2), floats(b, "b", 2))
