"""Optional dependencies."""

from __future__ import annotations

import importlib
from typing import Any

_EXTRA_OF_PACKAGE = {
    "matplotlib": "plot",
    "sklearn": "sklearn",
    "pandas": "pandas",
    "h5py": "hdf5",
}


def require_extra(module: str) -> Any:
    """Imports `module`, or names the command that installs it."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        command = f'pip install "mixinfer[{_EXTRA_OF_PACKAGE[package]}]"'
        raise ModuleNotFoundError(f"this needs {package}: {command}", name=package) from error
