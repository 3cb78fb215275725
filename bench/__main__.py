"""Runs the benchmarks whose `module.function` name holds any of the given words."""

import importlib
import sys
from pathlib import Path

for path in sorted(Path(__file__).parent.glob("jobs_*.py")):
    for job in importlib.import_module(f"bench.{path.stem}").JOBS:
        if not sys.argv[1:] or any(word in f"{path.stem}.{job.__name__}" for word in sys.argv[1:]):
            for row in job():
                print(row, f"ratio={row.ratio}", flush=True)
