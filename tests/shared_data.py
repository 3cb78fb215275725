"""Real data and reference values, which are kept beside the repository and not in it."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared_file(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"{name} is not beside the repository")
    return path


def data_file(name):
    return shared_file(f"data/{name}")


def reference_values():
    return json.loads(shared_file("reference/values.json").read_text())
