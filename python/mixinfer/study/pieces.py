"""A study in pieces, which are added in order wherever they ran.

The size of a piece follows the clock. That changes no result, since each replication has its own
random numbers and the tally takes them one at a time.
"""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Generator, Iterator
from typing import Any

from mixinfer import _core
from mixinfer._core import LimitExceeded
from mixinfer._execution import Running
from mixinfer.study.result import Study
from mixinfer.study.rows import Rows
from mixinfer.study.settings import Setting

MAX_KEPT_NUMBERS = 10**9

_SECONDS_FOR_A_PIECE = 0.25
_SECONDS_FOR_A_PILOT = 0.01
_MOST_NUMBERS_IN_A_PIECE = 2**19
_ROWS_FOR_EACH_THREAD = 8
_LEAST_TASKS = 64
_MOST_TASKS_WAITING = 512

Pieces = Generator[tuple["Job", Rows], None, None]


def require_room(settings: list[Setting], replications: int) -> None:
    numbers = replications * sum(setting.experiment.columns().width() for setting in settings)
    if numbers > MAX_KEPT_NUMBERS:
        raise LimitExceeded(
            f"this study would keep {numbers:,} numbers, past the limit of {MAX_KEPT_NUMBERS:,}; "
            "use summary_only=True"
        )


class Job:
    """One setting, and what has been learned of it so far."""

    def __init__(self, setting: Setting, seed: int, first: int, total: int, *, keep: bool) -> None:
        self.setting, self.seed, self.first, self.total = setting, seed, first, total
        columns = setting.experiment.columns()
        self.rows = Rows.room_for(columns, total) if keep else None
        self.largest_piece = max(1, _MOST_NUMBERS_IN_A_PIECE // columns.width())
        self._tally = _core.Tally(columns)

    @property
    def done(self) -> int:
        return self._tally.replications()

    def add(self, rows: Rows) -> None:
        # The tally comes last and at once, so an interruption leaves the job consistent.
        if self.rows is not None:
            rows.copy_into(self.rows, self.done)
        self._tally.add(rows.native())

    def resume(self, saved: Study) -> None:
        if self.rows is not None and saved.rows is not None:
            saved.rows.copy_into(self.rows, 0)
        self._tally = _core.Tally(self.setting.experiment.columns(), *saved.tally)

    def result(self) -> Study:
        rows = None if self.rows is None else Rows.start_of(self.rows, self.done)
        return Study(self.setting, self.seed, self.first, self._tally.state(), rows)


def replicate(setting: Setting, seed: int, first: int, count: int, threads: int) -> Rows:
    """What a worker runs."""
    with Running(threads) as execution:
        return Rows.of(setting.experiment.replicate(seed, first, count, execution))


def _rows_in(seconds: float, count: int, started: float) -> int:
    return int(seconds * count / max(time.perf_counter() - started, 1e-6))


def pieces_here(jobs: list[Job], threads: int | None, execution: _core.Execution) -> Pieces:
    least = _ROWS_FOR_EACH_THREAD * (threads or os.cpu_count() or 1)
    for job in jobs:
        size = least
        while job.done < job.total:
            count, started = min(size, job.total - job.done), time.perf_counter()
            found = job.setting.experiment.replicate(
                job.seed, job.first + job.done, count, execution
            )
            size = _rows_in(_SECONDS_FOR_A_PIECE, count, started)
            size = max(least, min(size, job.largest_piece))
            yield job, Rows.of(found)


def _task_size(job: Job, threads: int) -> int:
    """From a short pilot on this machine."""
    count = 1
    while True:
        started = time.perf_counter()
        replicate(job.setting, job.seed, job.first, count, 1)
        if _rows_in(_SECONDS_FOR_A_PILOT, count, started) <= 2 * count:
            timely = _rows_in(_SECONDS_FOR_A_PIECE * threads, count, started)
            return max(1, min(timely, job.largest_piece, job.total // _LEAST_TASKS))
        count *= 4


def _tasks(jobs: list[Job], threads: int) -> Iterator[tuple[Job, int, int]]:
    for job in jobs:
        if job.done < job.total:
            size = _task_size(job, threads)
            for start in range(job.done, job.total, size):
                yield job, job.first + start, min(size, job.total - start)


def pieces_from(executor: Any, jobs: list[Job], threads: int | None) -> Pieces:
    """The executor does the scheduling, and repeats the tasks of a worker that it loses."""
    waiting: deque[tuple[Job, Any]] = deque()

    def oldest() -> tuple[Job, Rows]:
        job, future = waiting.popleft()
        return job, future.result()

    try:
        for job, first, count in _tasks(jobs, threads or 1):
            task = job.setting, job.seed, first, count, threads or 1
            waiting.append((job, executor.submit(replicate, *task)))
            if len(waiting) == _MOST_TASKS_WAITING or waiting[0][1].done():
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        for _, future in waiting:
            future.cancel()
