"""Conversion of the plain arguments that this package's functions share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer._core import InvalidInput
from mixinfer._values import Floats, floats

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _is_frozen_vector(array: Any) -> bool:
    """Whether the array needs no private copy."""
    owner = array.base if isinstance(array.base, np.ndarray) else array
    frozen = not (array.flags.writeable or owner.flags.writeable)
    return bool(frozen and array.dtype == np.float64 and array.strides == (8,))


def column(values: ArrayLike, name: str) -> Floats:
    """A vector of floats, from a one-column table too. A masked entry becomes NaN."""
    if type(values) is np.ndarray and _is_frozen_vector(values):
        return values
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(values.mask, np.nan, values.data)
    if getattr(values, "shape", ())[1:] == (1,):
        values = np.asarray(values)[:, 0]
    return floats(values, name)


def vector(values: ArrayLike, name: str) -> Floats:
    """The same, where one number will do."""
    return column(np.reshape(values, 1) if np.isscalar(values) else values, name)


def pair(value: Any, name: str) -> tuple[float, float]:
    ends = floats(value, name)
    if ends.size != 2:
        raise InvalidInput(f"{name} must be a pair (low, high); got {value!r}")
    return float(ends[0]), float(ends[1])


def elementwise(function: Callable[[Floats], Floats], values: ArrayLike, name: str) -> Floats:
    """Applies a function of vectors to a number or to an array of any shape."""
    flat = floats(np.ravel(values), name)
    result: Floats = function(flat).reshape(np.shape(values))[()]
    return result


def fields(source: object, *names: str) -> dict[str, Any]:
    """Copies of the named attributes of one of the core's results."""
    values = {name: getattr(source, name) for name in names}
    return {name: v.copy() if isinstance(v, np.ndarray) else v for name, v in values.items()}
