"""What every benchmark shares. A module named `jobs_*.py` lists its benchmarks in `JOBS`."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

SHARED = Path(__file__).resolve().parents[2] / "shared"

# `best(expr)` in R mirrors `best_time`; Sys.time has microseconds where system.time has not.
_R_PRELUDE = """
best <- function(expr, budget = 1) {
  call <- substitute(expr); where <- parent.frame(); times <- c()
  while (sum(times) < budget && length(times) < 200) {
    start <- Sys.time(); eval(call, where)
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  min(times)
}
"""


@dataclass(frozen=True)
class Row:
    """One line of the table. `target` is the least ratio wanted of the peer's time to ours."""

    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target: float | None = 2
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return None if self.peer_seconds is None else self.peer_seconds / self.seconds

    @property
    def misses_target(self) -> bool:
        return self.ratio is not None and self.ratio < (self.target or 0)


def best_time(job: Callable[[], object], budget: float = 0.5) -> float:
    """The least time of as many runs as fit the budget, in seconds; always one, at most 200."""
    times: list[float] = []
    while sum(times) < budget and len(times) < 200:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def run_r(code: str, **arrays: Any) -> Any:
    """Runs R code that sees each array by name and leaves a list in `result`, which is returned."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [_R_PRELUDE]
        for name, values in arrays.items():
            array = np.asarray(values, dtype=float)
            array.T.tofile(Path(folder, name))
            lines.append(f'{name} <- readBin("{name}", "double", {array.size})')
            if array.ndim == 2:
                lines.append(f"dim({name}) <- c{array.shape}")
        lines += [code, 'jsonlite::write_json(result, "result", auto_unbox = TRUE, digits = NA)']
        Path(folder, "job.R").write_text("\n".join(lines))
        done = subprocess.run(["Rscript", "job.R"], cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"R failed:\n{done.stderr}")
        return json.loads(Path(folder, "result").read_text())


def run_measured(setup: str, job: str) -> tuple[float, int]:
    """The seconds that `job` takes after `setup` in a new Python, and that process's peak bytes."""
    script = (
        f"import time\nimport numpy as np\nimport mixinfer as mi\n{setup}\n"
        f"_start = time.perf_counter()\n{job}\n"
        "_seconds = time.perf_counter() - _start\n"
        "print(_seconds, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    return float(printed[-2]), int(printed[-1]) * 1024
