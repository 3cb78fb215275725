"""The base of every immutable object, and the conversion of plain arguments."""

from __future__ import annotations

import dataclasses
import operator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mixinfer._core import InvalidInput

if TYPE_CHECKING:
    import os

    from numpy.typing import ArrayLike, NDArray

    from mixinfer.report import Summary

Floats: TypeAlias = "NDArray[np.float64]"
Integers: TypeAlias = "NDArray[np.int64]"


class Value:
    """A frozen dataclass whose fields are its whole state.

    Fields hold None, numbers, strings, arrays, other values, or tuples and dicts of these. Anything
    else, such as a handle to the core, is a `cached_property`. So one piece of code pickles or
    saves every value.
    """

    def __getstate__(self) -> dict[str, Any]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Sets fields despite the freeze, for unpickling and for a custom `__init__`."""
        self.__dict__.update(state)
        self.__post_init__()

    def __post_init__(self) -> None:
        for value in self.__dict__.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False


class Result(Value):
    """An answer that can be summarised, drawn and saved."""

    def summary(self) -> Summary:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The main figures, as `--json` prints them."""
        raise NotImplementedError

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """Draws the result and returns the axes; `mixinfer.plots` lists the kinds."""
        from mixinfer.plots import plot

        return plot(self, kind, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file that `mixinfer.load` restores."""
        from mixinfer.io import save

        save(self, path)

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def whole_number(value: Any, name: str, least: int = 0, most: int = 2**63 - 1) -> int:
    """`value` as an int; 1e6 is one, and 2.5 is not."""
    try:
        whole = isinstance(value, float) and value.is_integer()
        number = int(value) if whole else operator.index(value)
    except TypeError:
        raise InvalidInput(f"{name} must be a whole number; got {value!r}") from None
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most}"
        raise InvalidInput(f"{name} must be {bound}; got {number}")
    return number


def real(value: Any, name: str) -> float:
    try:
        if np.ndim(value) == 0:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InvalidInput(f"{name} must be one number; got {value!r}")


def floats(value: ArrayLike, name: str, dimensions: int = 1) -> Floats:
    """A private copy of `value` as a float array with that many dimensions."""
    try:
        array = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"{name} must hold numbers: {error}") from None
    if array.ndim != dimensions:
        raise InvalidInput(f"{name} must have {dimensions} dimension(s); got shape {array.shape}")
    return array


def seed_of(seed: Any) -> int:
    return whole_number(seed, "seed", 0, 2**64 - 1)
