"""Starting the command line, and reading large files."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from pyarrow import csv as arrow_csv

import mixinfer as mi
from bench.harness import Row, best_time
from mixinfer.io.counts import read
from mixinfer.io.roles import CountOptions

_READERS = {"pandas": pd.read_csv, "Polars": pl.read_csv, "PyArrow": arrow_csv.read_csv}


def _python(*arguments: object) -> float:
    command = [sys.executable, *map(str, arguments)]
    return best_time(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL), 1.5)


def command_line() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "survey.csv")
        survey = mi.datasets.survey()
        pd.DataFrame(survey.values, survey.labels, survey.categories).to_csv(path)
        baseline = _python("-c", "import numpy")
        for options in (["--components", "3"], []):
            job = " ".join(["mixinfer fit FILE", *options]) + ", 200 × 4, start to end"
            seconds = _python("-m", "mixinfer", "fit", path, *options)
            yield Row(job, seconds, "import numpy", baseline, target=1 / 3)


def _fastest_reader(path: Path, names: list[str]) -> tuple[str, float]:
    times = {name: best_time(partial(_READERS[name], path), 1) for name in names}
    return min(times.items(), key=lambda pair: pair[1])


def large_files() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows, columns, mean in ((10**6, 4, 5), (10**6, 50, 2), (800, 27_000, 0.05)):
            pl.DataFrame(rng.poisson(mean, (rows, columns)).astype(np.int16)).write_csv(path)
            peer = _fastest_reader(path, list(_READERS) if columns < 10 else ["Polars", "PyArrow"])
            job = f"CSV of {rows:,} × {columns:,}"
            checked = best_time(partial(read, path, CountOptions()), 1)
            yield Row(f"{job}, read and checked", checked, *peer, target=1 / 1.5)
            whole = best_time(partial(mi.read_counts, path), 1)
            note = "also merges equal rows for fitting, which the peer does not"
            yield Row(f"{job}, `read_counts`", whole, *peer, target=None, note=note)
        pl.DataFrame({"hours": rng.exponential(50, 10**6).round(3)}).write_csv(path)
        seconds = best_time(partial(mi.read_sample, path), 1)
        peer = _fastest_reader(path, list(_READERS))
        yield Row("CSV of 1,000,000 lifetimes, `read_sample`", seconds, *peer, target=1 / 1.5)


JOBS = [command_line, large_files]
