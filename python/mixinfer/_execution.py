"""Threads, progress and Ctrl-C for a call into the core."""

from __future__ import annotations

import sys
import time
from typing import Any

from mixinfer import _core
from mixinfer._values import whole_number

_SECONDS_BEFORE_A_BAR = 1.0


class Running:
    """`with Running(threads) as execution:` shows a bar on a terminal once the work is slow."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = 0 if threads is None else whole_number(threads, "threads", 1, 4096)
        self._started = time.monotonic()
        self._stage = ""
        self._bar: Any = None

    def __enter__(self) -> _core.Execution:
        return _core.Execution(self._threads, self.report)

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def report(self, stage: str, done: float, total: float) -> None:
        """Shows that `done` of `total` steps of a stage have ended; a total of 0 is unknown."""
        if not stage or time.monotonic() - self._started < _SECONDS_BEFORE_A_BAR:
            return
        if stage != self._stage:
            from tqdm import tqdm

            self.__exit__()
            self._stage = stage
            self._bar = tqdm(
                desc=stage, initial=int(done), leave=False, disable=None, file=sys.stderr
            )
        self._bar.total = int(total) or None
        self._bar.update(int(done) - self._bar.n)
