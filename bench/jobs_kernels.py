"""The main kernels on one thread, as shares of that core's measured peak."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

import mixinfer as mi
from bench.harness import Row, best_time
from bench.jobs_fitting import simulated


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def peaks() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "peak")
        flags = ["-std=gnu++20", "-O2", "-march=native", "-mprefer-vector-width=512"]
        subprocess.check_call(["c++", *flags, Path(__file__).with_name("peak.cpp"), "-o", program])
        rates = map(float, subprocess.check_output([program]).split())
    return dict(zip(["flop", "B"], rates, strict=True))


def em_step(rows: int, categories: int, trials: int, components: int) -> tuple[float, int]:
    """The time of one step, and the number of non-zero cells."""
    x = simulated(rows, categories, trials, components, closeness=1e6)
    probs = np.random.default_rng(0).dirichlet(1e6 * x.mean(axis=0) / trials, components)
    start = mi.MultinomialMixture(probs, np.full(components, 1 / components))
    fit = partial(mi.MultinomialMixture.fit, mi.Counts(x), start=start, method="em", tol=1e-99)
    steps = fit(max_iterations=50).iterations
    seconds = best_time(partial(fit, max_iterations=50)) - best_time(partial(fit, max_iterations=0))
    return seconds / steps, np.count_nonzero(x)


def measurements() -> Iterator[tuple[str, float, float, str]]:
    """Each kernel's time, and the work that it cannot do without."""
    for rows, categories, components in [(10_000, 50, 5), (5000, 400, 10)]:
        seconds, _ = em_step(rows, categories, categories, components)
        job = f"EM step, {rows:,} × {categories} dense, {components} components"
        yield job, seconds, 4 * rows * categories * components, "flop"
    seconds, cells = em_step(100_000, 1000, 100, 8)
    yield "EM step, 100,000 × 1,000 sparse, 8 components", seconds, 8 * cells, "B"

    x = simulated(1_000_000, 50, 50, 5, 300)
    model = mi.MultinomialMixture(np.full((5, 50), 0.02), np.full(5, 0.2))
    yield "logpmf, 1,000,000 × 50", best_time(partial(model.logpmf, x)), x.nbytes, "B"

    fit = mi.MultinomialMixture.fit(simulated(3000, 750, 1000, 2, 1e5), components=2)
    fresh = [fit.model.observed_information(fit.counts) for _ in range(3)]
    seconds = min(best_time(information.logdet, budget=1e-9) for information in fresh)
    yield "factoring an information of 1,499 parameters", seconds, 1499**3 / 3, "flop"


def shares_of_peak() -> Iterator[Row]:
    with one_core():
        peak = peaks()
        for job, seconds, work, unit in measurements():
            rate = work / seconds
            share = f"{rate / peak[unit]:.0%} of the peak of {peak[unit] / 1e9:.0f}"
            yield Row(job, seconds, note=f"{rate / 1e9:.1f} G{unit}/s: {share}")


JOBS = [shares_of_peak]
