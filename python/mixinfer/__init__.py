"""Statistical inference for mixture models."""

import importlib
from typing import TYPE_CHECKING

from mixinfer import counts, means
from mixinfer._core import InvalidInput, LimitExceeded, NotConverged, NotIdentified
from mixinfer.counts import *  # noqa: F403
from mixinfer.means import *  # noqa: F403
from mixinfer.report import Summary, Table
from mixinfer.study import Fits, Study, StudyGrid, fit_many, study

__version__ = "0.1.0"

__all__ = ["InvalidInput", "LimitExceeded", "NotConverged", "NotIdentified", "Summary", "Table"]
__all__ += ["Fits", "Study", "StudyGrid", "fit_many", "study"]
__all__ += counts.__all__
__all__ += means.__all__

# What needs more than NumPy, or is slow to import, loads on first use.
_LAZY_MODULES = {"datasets", "io", "plots", "sklearn"}
_LAZY_NAMES = dict.fromkeys(("load", "read_counts", "read_sample"), "io")

if TYPE_CHECKING:
    from mixinfer import datasets as datasets
    from mixinfer import plots as plots
    from mixinfer.io import load as load
    from mixinfer.io import read_counts as read_counts
    from mixinfer.io import read_sample as read_sample
else:

    def __getattr__(name: str) -> object:
        if name in _LAZY_MODULES:
            return importlib.import_module(f"mixinfer.{name}")
        if name in _LAZY_NAMES:
            return getattr(importlib.import_module(f"mixinfer.{_LAZY_NAMES[name]}"), name)
        raise AttributeError(f"module 'mixinfer' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted([*__all__, *_LAZY_MODULES, *_LAZY_NAMES])
