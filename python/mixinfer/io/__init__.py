"""Reading data, and saving and loading results.

A reader takes three steps, and each imports only from those before it:

1. `sources` picks a format (`delimited`, `excel`, `frames` or `sparse`). With `header` and
   `margins`, that gives a `sheet` of named columns.
2. `candidates`, `roles` and `doubts` decide what each column is, from the signs in `clues`.
3. `counts` and `samples` build the result.

`saved` writes and reads results, through `atomic` and `classes`.
"""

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
