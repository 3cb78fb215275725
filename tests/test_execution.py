"""Threads, the GIL, Ctrl-C, forks and the cost of importing."""

import multiprocessing
import signal
import subprocess
import sys

import pytest

import mixinfer as mi
from search_cases import problem

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and fork")


def fitted(threads):
    truth, _ = problem(4)
    x = truth.sample(5000, 60)
    fit = mi.MultinomialMixture.fit(x, components=4, effort=0.2, threads=threads)
    return fit.model.theta.tolist(), fit.information(threads=threads).matrix.tolist()


def test_the_number_of_threads_changes_no_digit():
    assert fitted(1) == fitted(2) == fitted(5)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_works_after_its_parent_used_threads():
    expected = fitted(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fitted, [2]).get(timeout=120) == expected


ENDLESS = {
    "search": "mi.MultinomialMixture.fit(x, components=9, effort=1e6)",
    "em": "mi.MultinomialMixture.fit(x, start=slow, method='em', tol=1e-99, max_iterations=10**12)",
    "study": "mi.study(model, n=500, trials=20, replications=10**6, start='search')",
}


# The timer's thread can send the signal only if the call has released the GIL.
@posix_only
@pytest.mark.parametrize("call", ENDLESS)
def test_ctrl_c_stops_a_long_call(call):
    script = f"""
import os, signal, threading
import numpy as np
import mixinfer as mi
signal.signal(signal.SIGINT, signal.default_int_handler)
model = mi.BinomialMixture([0.3, 0.4, 0.5], [0.3, 0.3, 0.4])
x = mi.MultinomialMixture([[0.2] * 5], [1]).sample(20_000, 100)
slow = mi.MultinomialMixture(np.random.default_rng(0).dirichlet([9e4] * 5, 9), [1 / 9] * 9)
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
{ENDLESS[call]}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGINT, done.stderr


def test_importing_loads_no_library_but_numpy():
    script = "import sys, mixinfer; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "pandas", "pyarrow", "matplotlib", "sklearn", "tqdm"} & set(loaded)
