"""Reading data, and saving and loading results."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mixinfer.io.counts import read_count_groups, read_counts
    from mixinfer.io.samples import read_sample, read_sample_groups
    from mixinfer.io.saved import load, save

__all__ = ["load", "read_count_groups", "read_counts", "read_sample", "read_sample_groups", "save"]

# A command needs only one of these, and its start-up time shows each import.
_MODULES = {
    "load": "saved",
    "save": "saved",
    "read_counts": "counts",
    "read_count_groups": "counts",
    "read_sample": "samples",
    "read_sample_groups": "samples",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
