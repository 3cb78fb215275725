"""The function `study`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mixinfer._core import InvalidInput, LimitExceeded
from mixinfer._execution import Running
from mixinfer._values import real, seed_of, whole_number
from mixinfer.counts.model import Model
from mixinfer.means.mixing import MixingDistribution
from mixinfer.study.arguments import (
    axis,
    count_setting,
    gives_each_size,
    is_axis,
    mean_setting,
    size_grid,
)
from mixinfer.study.checkpoint import Checkpoint
from mixinfer.study.grid import StudyGrid
from mixinfer.study.pieces import Job, pieces_from, pieces_here, require_room
from mixinfer.study.result import MAX_REPLICATIONS

if TYPE_CHECKING:
    import os

    from mixinfer.study.settings import Setting

MAX_SETTINGS = 10_000


def study(
    truth: Any,
    *,
    n: Any = None,
    trials: Any = None,
    replications: int = 1000,
    model: Any = None,
    components: int | None = None,
    start: str = "truth",
    method: str = "auto",
    statistics: Sequence[str] | None = None,
    intervals: bool | str | Sequence[str] = False,
    level: float = 0.95,
    null: Any = None,
    support: tuple[float, float] | None = None,
    seed: int = 0,
    first: int = 0,
    summary_only: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Any = None,
    threads: int | None = None,
) -> Any:
    """Simulates, fits and tests, many times over. Replication i depends on `seed` and i alone.

    Returns a `Study`, or a `StudyGrid` of every combination where `truth`, `n` or `trials` is a
    list.

    Args:
        truth: A count model, or a population such as `Exponential().mixed([2, 20])`.
        n: The clusters or observations in each sample.
        trials: The size of every cluster. An array of length `n`, or one given without `n`, holds
            the size of each. A mapping such as {10: 40, 25: 60} gives the clusters of each size.
        replications: The samples for each setting.
        model: The class or name of the count model to fit, or the family to assume; by default
            the truth's.
        components: How many to fit; by default as many as the truth has.
        start: "truth", or "search" to fit as a user would.
        method: As in `Model.fit`.
        statistics: Any of "wald", "wald-approximate", "wald-observed", "likelihood-ratio" and
            "score". By default T, T̃ and the likelihood ratio, where the model has them.
        intervals: True for the intervals of `conf_int()`, or the names of its methods. A study of
            a mean always has intervals.
        level: That of the intervals.
        null: A model, its θ, or a mean that each replication also tests, for `power`.
        support: As in `infer_mean`.
        first: The number of the first replication.
        summary_only: Keeps no rows, so that memory stays constant.
        checkpoint: A file, saved every few seconds and on Ctrl-C, from which the same call
            resumes. A larger `replications` extends it.
        executor: A Dask client or a `concurrent.futures` executor, to run the replications.
        threads: The most threads to use; by default one for each core, or with an executor one
            for each task.
    """
    total = whole_number(replications, "replications", 1, MAX_REPLICATIONS)
    seed, first = seed_of(seed), whole_number(first, "first", 0, MAX_REPLICATIONS)
    if executor is not None and not hasattr(executor, "submit"):
        raise InvalidInput("executor must have a submit method, as a Dask client has")
    truths = axis(truth, "truth")
    shared: dict[str, Any] = {"model": model, "level": real(level, "level"), "null": null}
    settings: list[Setting]
    if all(isinstance(each, Model) for each in truths):
        _refuse_unused("a count model", support=support)
        grid = _combinations(truths, size_grid(n, trials))
        shared.update(components=components, start=start, method=method, threads=threads)
        shared.update(statistics=statistics, intervals=intervals)
        settings = [count_setting(each, sizes, **shared) for each, sizes in grid]
    elif all(isinstance(each, MixingDistribution) for each in truths):
        _refuse_unused("a mean", trials=trials, components=components, statistics=statistics)
        _refuse_unused("a mean", method=None if method == "auto" else method)
        grid = _combinations(truths, axis(n, "n"))
        settings = [mean_setting(each, size, support=support, **shared) for each, size in grid]
    else:
        raise InvalidInput(
            "truth must be a count model, such as BinomialMixture(...), or a population, such as "
            "Exponential().mixed([2, 20]), or a list of one sort"
        )

    if not summary_only:
        require_room(settings, total)
    with Running(threads) as execution:
        for setting in settings:
            setting.experiment.rehearse(execution)
    jobs = [Job(setting, seed, first, total, keep=not summary_only) for setting in settings]
    is_grid = is_axis(truth) or is_axis(n) or (is_axis(trials) and not gives_each_size(n, trials))

    def result() -> Any:
        return StudyGrid(tuple(job.result() for job in jobs)) if is_grid else jobs[0].result()

    _finish(jobs, Checkpoint(checkpoint, jobs, result), executor, threads)
    return result()


def _refuse_unused(subject: str, **arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise InvalidInput(f"{name} does not apply to a study of {subject}")


def _combinations(truths: list[Any], sizes: list[Any]) -> list[tuple[Any, Any]]:
    if len(truths) * len(sizes) > MAX_SETTINGS:
        raise LimitExceeded(f"a grid may have at most {MAX_SETTINGS:,} settings")
    return [(truth, size) for truth in truths for size in sizes]


def _finish(jobs: list[Job], checkpoint: Checkpoint, executor: Any, threads: int | None) -> None:
    running = Running(threads)
    done, total = sum(job.done for job in jobs), sum(job.total for job in jobs)
    with running as execution, checkpoint:
        pieces = (
            pieces_here(jobs, threads, execution)
            if executor is None
            else pieces_from(executor, jobs, threads)
        )
        try:
            for job, rows in pieces:
                job.add(rows)
                checkpoint.save_if_due()
                done += len(rows)
                running.report("study", done, total)
        finally:
            pieces.close()
