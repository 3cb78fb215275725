"""The classes that a saved file may name, and whether a restored object fits its class."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import importlib
import pkgutil
import types
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import mixinfer
from mixinfer._core import NotConverged, NotIdentified
from mixinfer._values import Result, Value
from mixinfer.counts.classifier import Classifier
from mixinfer.counts.estimate import Estimate
from mixinfer.counts.region import ConfidenceRegion
from mixinfer.study.result import Study

_AREAS = ("counts", "means", "study")


class _Floats:
    kinds = "f"


class _Integers:
    kinds = "iu"


def _descendants(base: type[Value]) -> Iterator[type[Value]]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)


def can_be_saved(cls: type) -> bool:
    is_ours = issubclass(cls, Value) and cls.__module__.startswith("mixinfer.")
    return is_ours and hasattr(cls, "__dataclass_fields__")


@functools.cache
def saved_classes() -> dict[str, type[Value]]:
    """By name. A file never names a module, so it cannot choose what is imported."""
    for area in _AREAS:
        folder = str(Path(mixinfer.__file__).with_name(area))
        for found in pkgutil.iter_modules([folder], f"mixinfer.{area}."):
            importlib.import_module(found.name)
    return {cls.__name__: cls for cls in _descendants(Value) if can_be_saved(cls)}


@functools.cache
def _field_types(name: str) -> dict[str, Any]:
    names = {**saved_classes(), "Floats": _Floats, "Integers": _Integers}
    return typing.get_type_hints(names[name], localns=names)


def _has_type(item: Any, hint: Any) -> bool:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return any(_has_type(item, part) for part in parts)
    if origin is tuple and isinstance(item, tuple):
        if parts[-1] is not Ellipsis:
            return len(item) == len(parts) and all(map(_has_type, item, parts))
        # A million names need one test, not a million.
        distinct = dict(zip(map(type, item), item, strict=True)) if parts[0] is str else None
        return all(_has_type(part, parts[0]) for part in (distinct.values() if distinct else item))
    if hint in (_Floats, _Integers):
        return isinstance(item, np.ndarray) and item.dtype.kind in hint.kinds
    if hint is float:
        return isinstance(item, int | float)
    return hint is Any or isinstance(item, origin or hint)


def _try_out(value: Value) -> None:
    """Fails if the fields disagree. A summary reads them all, but a few take long to compute."""
    with contextlib.suppress(NotConverged, NotIdentified):
        if isinstance(value, Estimate):
            value._handle  # noqa: B018
        elif isinstance(value, Classifier):
            if value.labels.max() >= len(value.classes):
                raise ValueError("its Classifier has a label that is not among its classes")
            str(value.table())
            value.recipe._options()
        elif isinstance(value, Result) and not isinstance(value, ConfidenceRegion):
            str(value)
    if (
        isinstance(value, Study)
        and value.rows is not None
        and len(value.rows) != value.replications
    ):
        raise ValueError("its Study needs a row for each replication")


def restored(name: str, state: dict[str, Any]) -> Value:
    """An object of the class called `name`, or a `ValueError` if `state` cannot be its state."""
    if name not in saved_classes():
        raise ValueError(f"it holds a {name!r}, which is no class of mixinfer")
    cls = saved_classes()[name]
    for field, hint in _field_types(name).items():
        if field in state and not _has_type(state[field], hint):
            raise ValueError(f"the field {field} of its {name} has the wrong type")
    # A class with a state of its own reads the keys that it needs, and no others.
    fields = {field.name for field in dataclasses.fields(cls)}  # type: ignore[arg-type]
    if cls.__getstate__ is Value.__getstate__ and (stray := state.keys() ^ fields):
        raise ValueError(f"its {name} has the wrong fields: {', '.join(sorted(stray))}")
    value = cls.__new__(cls)
    value.__setstate__(dict(state))
    _try_out(value)
    return value
