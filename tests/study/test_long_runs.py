"""Checkpoints, executors and progress."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import mixinfer as mi
from inference_reference import POSTER

DESIGN = {"n": 60, "trials": 20, "seed": 3}


def assert_identical(a, b):
    for ours, theirs in zip(a.tally, b.tally, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert (a.rows is None) == (b.rows is None)
    if a.rows is not None:
        np.testing.assert_equal(a.rows.__getstate__(), b.rows.__getstate__())


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(("stop", "summary_only"), [("SIGKILL", False), ("SIGINT", True)])
def test_a_stopped_run_resumes_to_the_identical_result(tmp_path, stop, summary_only):
    path = tmp_path / "run.mixinfer"
    design = {**DESIGN, "summary_only": summary_only, "threads": 1}
    script = f"""
import signal
import mixinfer as mi
from mixinfer.study import checkpoint, pieces
signal.signal(signal.SIGINT, signal.default_int_handler)
checkpoint._LEAST_SECONDS_BETWEEN_SAVES = pieces._SECONDS_FOR_A_PIECE = 0.02
truth = mi.BinomialMixture([1 / 7, 1 / 3, 2 / 3], [1 / 6, 2 / 6, 3 / 6])
mi.study(truth, replications=10**7, checkpoint={str(path)!r}, **{design})
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: path.exists() and mi.load(path).replications > 0)
            process.send_signal(getattr(signal, stop))
            assert process.wait(60) != 0
        finally:
            process.kill()
    total = mi.load(path).replications + 500
    resumed = mi.study(POSTER, replications=total, checkpoint=path, **design)
    assert_identical(resumed, mi.study(POSTER, replications=total, **design))
    assert_identical(resumed, mi.load(path))


class Breaking(ThreadPoolExecutor):
    """Counts the replications that it is given, and fails once they pass `limit`."""

    def __init__(self, limit=np.inf):
        super().__init__(1)
        self.limit, self.given = limit, 0

    def submit(self, function, *task):
        self.given += task[3]
        if self.given > self.limit:
            raise ConnectionError
        future = super().submit(function, *task)
        future.result()
        return future


@pytest.mark.parametrize(
    ("truth", "design"),
    [(POSTER, {"trials": 20, "intervals": "wald"}), (mi.Poisson().mixed([1, 5]), {"null": 2})],
)
def test_a_grid_resumes_without_repeating_its_work(tmp_path, truth, design):
    design = {"n": [20, 40], "replications": 20, **design}
    path = tmp_path / "grid"
    with Breaking(limit=25) as executor, pytest.raises(ConnectionError):
        mi.study(truth, checkpoint=path, executor=executor, **design)
    assert [study.replications for study in mi.load(path)] == [20, 5]
    with Breaking() as executor:
        resumed = mi.study(truth, checkpoint=path, executor=executor, **design)
    assert executor.given == 15
    for ours, theirs in zip(resumed, mi.study(truth, **design), strict=True):
        assert_identical(ours, theirs)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 4}, "seed=3"),
        ({"n": 61}, "another n"),
        ({"n": [60, 70]}, "something other"),
        ({"start": "search"}, "another start"),
        ({"truth": POSTER.with_theta(POSTER.theta * 0.99)}, "another truth"),
        ({"summary_only": True}, "summary_only=False"),
        ({"replications": 5}, "more than were asked"),
    ],
)
def test_the_checkpoint_of_another_study_is_refused_and_kept(tmp_path, change, message):
    design = {"truth": POSTER, **DESIGN, "replications": 10, "checkpoint": tmp_path / "run"}
    mi.study(**design)
    before = (tmp_path / "run").read_bytes()
    with pytest.raises(mi.InvalidInput, match=message):
        mi.study(**{**design, **change})
    assert (tmp_path / "run").read_bytes() == before


def test_a_checkpoint_never_replaces_another_file(tmp_path):
    (tmp_path / "data.csv").write_text("a,b\n")
    with pytest.raises(mi.InvalidInput, match="not saved by mixinfer"):
        mi.study(POSTER, checkpoint=tmp_path / "data.csv", **DESIGN)
    assert (tmp_path / "data.csv").read_text() == "a,b\n"


def test_a_checkpoint_with_no_replications_can_be_read(tmp_path):
    with Breaking(limit=0) as executor, pytest.raises(ConnectionError):
        mi.study(
            POSTER,
            n=[50],
            trials=20,
            checkpoint=tmp_path / "run",
            executor=executor,
            intervals=True,
        )
    grid = mi.load(tmp_path / "run")
    assert "0 of each" in str(grid)
    assert "0 from seed" in str(grid[0])


def test_a_pool_of_processes_gives_the_identical_result():
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        found = mi.study(POSTER, replications=2000, executor=pool, **DESIGN)
    assert_identical(found, mi.study(POSTER, replications=2000, **DESIGN))


def test_a_dask_cluster_survives_the_loss_of_a_worker():
    distributed = pytest.importorskip("distributed")
    design = {**DESIGN, "replications": 30_000}
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        address, victim = client.run(os.getpid).popitem()

        class Killing:
            """Kills the worker once it holds a result, while other tasks are still to come."""

            submitted = 0

            def submit(self, *task):
                self.submitted += 1
                if self.submitted != 20:
                    return client.submit(*task)
                future = client.submit(*task, workers=[address], allow_other_workers=True)
                distributed.wait(future)
                os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
                wait_until(lambda: address not in client.nthreads())
                return future

        found = mi.study(POSTER, executor=Killing(), **design)
        assert address not in client.nthreads()
        again = mi.study(POSTER, executor=client, **design)
    expected = mi.study(POSTER, **design)
    assert_identical(found, expected)
    assert_identical(again, expected)


def test_a_terminal_sees_a_progress_bar(monkeypatch, capsys):
    monkeypatch.setattr("mixinfer._execution._SECONDS_BEFORE_A_BAR", 0)
    mi.study(POSTER, replications=100, **DESIGN)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    mi.study(POSTER, replications=100, **DESIGN)
    assert "study" in capsys.readouterr().err
