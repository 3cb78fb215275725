"""The file from which a study resumes. It is an ordinary saved study, of the rows so far."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mixinfer._core import InvalidInput
from mixinfer._values import Result, Value
from mixinfer.study.grid import StudyGrid
from mixinfer.study.pieces import Job
from mixinfer.study.result import Study

_LEAST_SECONDS_BETWEEN_SAVES = 2.0
# A large file is saved less often, so that saving never takes more than this share of the time.
_SHARE_OF_TIME = 0.05


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, Value):
        return type(a) is type(b) and _first_difference(a, b) is None
    return np.array_equal(a, b) if isinstance(a, np.ndarray) else bool(a == b)


def _first_difference(a: Value, b: Value) -> str | None:
    other = b.__getstate__()
    return next((k for k, v in a.__getstate__().items() if not _same(v, other.get(k))), None)


def _mismatch(saved: Study, job: Job) -> str | None:
    if field := _first_difference(saved.setting, job.setting):
        argument = {"sizes": "n or trials", "target": "model", "family": "model"}.get(field, field)
        return f"a study with another {argument}"
    if (saved.seed, saved.first) != (job.seed, job.first):
        return f"a study with seed={saved.seed} and first={saved.first}"
    if (saved.rows is None) != (job.rows is None):
        return f"a study with summary_only={saved.rows is None}"
    if saved.replications > job.total:
        return f"{saved.replications:,} replications, which is more than were asked for"
    return None


class Checkpoint:
    """Resumes `jobs` from `path`, and saves `result()` there when due and on leaving."""

    def __init__(
        self, path: str | os.PathLike[str] | None, jobs: list[Job], result: Callable[[], Result]
    ) -> None:
        self._path, self._jobs, self._result = path, jobs, result
        self._saved = -1
        self._due = time.monotonic() + _LEAST_SECONDS_BETWEEN_SAVES
        if path is not None:
            self._resume(path)

    def _resume(self, path: str | os.PathLike[str]) -> None:
        from mixinfer.io import load

        try:
            saved = load(path)
        except FileNotFoundError:
            return
        studies = saved.studies if isinstance(saved, StudyGrid) else (saved,)
        if len(studies) != len(self._jobs) or not isinstance(studies[0], Study):
            problem: str | None = "something other than this study"
        else:
            problem = next(filter(None, map(_mismatch, studies, self._jobs)), None)
        if problem:
            raise InvalidInput(f"{path} holds {problem}; give this study a checkpoint of its own")
        for job, study in zip(self._jobs, studies, strict=True):
            job.resume(study)
        self._saved = sum(job.done for job in self._jobs)

    def __enter__(self) -> None:
        self._save()  # A path that cannot be written shows now, not hours later.

    def __exit__(self, *_: object) -> None:
        self._save()

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._save()

    def _save(self) -> None:
        done = sum(job.done for job in self._jobs)
        if self._path is None or done == self._saved:
            return
        started = time.monotonic()
        self._result().save(self._path)
        seconds = time.monotonic() - started
        self._saved = done
        self._due = started + max(_LEAST_SECONDS_BETWEEN_SAVES, seconds / _SHARE_OF_TIME)
