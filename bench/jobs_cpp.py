"""The main jobs through the C++ API beside the same through Python, on one thread.

The first run builds the library, unless CMAKE_PREFIX_PATH leads to an installed one.
"""

from __future__ import annotations

import math
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import mixinfer as mi
from bench.harness import Row, best_time

PROJECT = Path(__file__).parent / "cpp"
BUILD = Path(__file__).parents[1] / "build-bench"


def run_cpp() -> dict[str, tuple[float, float]]:
    """The seconds and the result of each job of cpp/jobs.cpp."""
    subprocess.check_output(["cmake", "-S", PROJECT, "-B", BUILD, "-DCMAKE_BUILD_TYPE=Release"])
    subprocess.check_output(["cmake", "--build", BUILD, "--parallel", "2"])
    lines = subprocess.check_output([BUILD / "jobs"], text=True).splitlines()
    return {name: (float(time), float(result)) for name, time, result in map(str.split, lines)}


def python_jobs() -> dict[str, tuple[str, Callable[[], float]]]:
    binomials = mi.BinomialMixture([0.2, 0.5], [0.6, 0.4])
    probs = 3.0 + np.outer([1, 2, 3], np.arange(20)) % 7
    multinomials = mi.MultinomialMixture(probs / probs.sum(1, keepdims=True), [0.5, 0.3, 0.2])
    few, many = binomials.sample(500, 20), multinomials.sample(100_000, 100)
    hours = np.exp(np.linspace(0, 4, 50))

    def study() -> float:
        result = mi.study(binomials, n=500, trials=20, replications=10_000, threads=1)
        return result.coverage()["wald"]

    return {
        "small-fit": (
            "fit, 500 rows × 2 categories, 2 components",
            lambda: mi.MultinomialMixture.fit(few, components=2, threads=1).loglik,
        ),
        "large-fit": (
            "fit, 100,000 rows × 20 categories, 3 components",
            lambda: mi.MultinomialMixture.fit(many, components=3, threads=1).loglik,
        ),
        "information": (
            "information, s = 3, k = 20, m = 100",
            lambda: multinomials.information(100, threads=1).logdet(),
        ),
        "mean": (
            "mean of 50 exponentials",
            lambda: mi.infer_mean(hours, mi.Exponential(), threads=1).interval[1],
        ),
        "study": ("study, 10,000 replications", study),
    }


def beside_python() -> Iterator[Row]:
    """Both run the same core, so the ratio is what the Python layer costs, and has no target."""
    timed = run_cpp()
    for name, (title, job) in python_jobs().items():
        seconds, result = timed[name]
        if not math.isclose(result, job(), rel_tol=1e-6):
            raise RuntimeError(f"{title}: C++ gives {result} and Python {job()}")
        yield Row(f"C++ API: {title}", seconds, "mixinfer in Python", best_time(job), target=None)


JOBS = [beside_python]
