"""Plots of results. They need Matplotlib: `pip install "mixinfer[plot]"`.

`result.plot(kind, **options)` draws one and returns its axes; `kinds(result)` lists them.

A class in `mixinfer.AREA` is drawn by `mixinfer.plots.AREA`, which holds a table

    KINDS = {Fit: {"observed": observed, "profiles": profiles}, Selection: {...}}

of functions `draw(result, *, ax=None, ...)`. The first kind of each class is its default.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from typing import Any

from mixinfer._core import InvalidInput

__all__ = ["kinds", "plot"]

_AREAS = ("counts", "means", "study")


def _kinds_by_class(area: str) -> Any:
    return importlib.import_module(f"{__name__}.{area}").KINDS


def is_kind(name: str) -> bool:
    """Whether any result has a plot of this kind."""
    return any(name in own for area in _AREAS for own in _kinds_by_class(area).values())


def _drawers(result: object) -> Mapping[str, Callable[..., Any]]:
    for cls in type(result).__mro__:
        for area in _AREAS:
            if f"{cls.__module__}.".startswith(f"mixinfer.{area}."):
                table = _kinds_by_class(area)
                if cls in table:
                    return dict(table[cls])
    raise InvalidInput(f"there is no plot of a {type(result).__name__}")


def kinds(result: object) -> tuple[str, ...]:
    """The plots that `result` has, the default first."""
    return tuple(_drawers(result))


def plot(result: object, kind: str | None = None, **options: Any) -> Any:
    """Draws `result` and returns the axes, or an array of them for a plot with several panels."""
    drawers = _drawers(result)
    if kind is None:
        kind = next(iter(drawers))
    if kind not in drawers:
        raise InvalidInput(f"kind must be one of {', '.join(drawers)}; got {kind!r}")
    return drawers[kind](result, **options)
