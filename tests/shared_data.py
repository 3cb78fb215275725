"""Real data and reference values, which are kept beside the repository and not in it."""

import json
from pathlib import Path

import numpy as np
import pytest

import mixinfer as mi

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


def real_counts(name):
    """A table by its name in the reference values, read without the package's own readers."""
    cells = np.loadtxt(data_file(f"{name.split(',')[0]}.csv"), str, delimiter=",", skiprows=1)
    if name.startswith("housing"):
        chosen = cells[:, 0] == "non-metropolitan" if "non-" in name else slice(None)
        return mi.Counts(cells[chosen, 2:].astype(int))
    if name == "saxony":
        return mi.Counts(cells[:, :2].astype(int), frequencies=cells[:, 2].astype(int))
    if name in ("rat_litters", "betablocker"):
        return mi.Counts.from_successes(cells[:, 0].astype(int), cells[:, 1].astype(int))
    return mi.Counts(cells[:, 1:].astype(int).T if name == "twins" else cells.astype(int))
