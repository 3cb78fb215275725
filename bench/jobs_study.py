"""Simulation studies, batches of fits and the samplers."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import mixinfer as mi
from bench.harness import Row, best_time, run_measured, run_r

POSTER = mi.BinomialMixture([1 / 7, 1 / 3, 2 / 3], [1 / 6, 2 / 6, 3 / 6])


def each_replication(truth: Any, replications: int, threads: int = 1, **design: Any) -> float:
    run = partial(mi.study, truth, replications=replications, threads=threads, **design)
    return best_time(run, 1) / replications


def mixtools_each(samples: Any, start: Any) -> float:
    """The mean time of a fit from `start`, over (samples, clusters, categories)."""
    sets, clusters, categories = samples.shape
    code = f"""
    sets <- lapply(seq_len({sets}), function(i) x[(i - 1) * {clusters} + seq_len({clusters}), ])
    loadNamespace("mixtools")
    capture.output(seconds <- best(for (y in sets) mixtools::multmixEM(y, w, p)))
    result <- seconds / {sets}
    """
    probs = start.parameters[: -start.n_components].reshape(-1, categories)
    return run_r(code, x=samples.reshape(-1, categories), p=probs, w=start.weights)


def dirmult_each(samples: Any) -> float:
    sets, clusters, categories = samples.shape
    code = f"""
    sets <- lapply(seq_len({sets}), function(i) x[(i - 1) * {clusters} + seq_len({clusters}), ])
    result <- best(for (y in sets) dirmult::dirmult(y, trace = FALSE)) / {sets}
    """
    return run_r(code, x=samples.reshape(-1, categories))


def stack(truth: Any, sets: int, n: int, trials: int) -> Any:
    return truth.sample(sets * n, trials).reshape(sets, n, -1)


def poster() -> Iterator[Row]:
    job = "a replication of the binomial study, m = 20, n = 500, with T, T̃ and the likelihood ratio"
    peer = mixtools_each(stack(POSTER, 100, 500, 20), POSTER)
    # In turns, so that a change in the machine's speed falls on both alike.
    timed = partial(each_replication, POSTER, 20_000, n=500, trials=20)
    one, two = np.min([[timed(threads=1), timed(threads=2)] for _ in range(5)], axis=0)
    yield Row(f"{job}, one thread", one, "mixtools, the fit alone", peer, 500)
    yield Row("the same on two threads", two, "one thread", one, 1.8)


def other_studies() -> Iterator[Row]:
    probs = np.random.default_rng(0).dirichlet(np.full(10, 8.0), 3)
    mixture = mi.MultinomialMixture(probs, [0.2, 0.3, 0.5])
    job = "a replication, 3 multinomials of 10 categories, m = 40, n = 300"
    peer = mixtools_each(stack(mixture, 20, 300, 40), mixture)
    ours = partial(each_replication, mixture, n=300, trials=40)
    fit_alone = ours(500, statistics=["likelihood-ratio"])
    yield Row(f"{job}, with the likelihood ratio", fit_alone, "mixtools, the fit alone", peer)
    yield Row(f"{job}, with T and T̃ too", ours(20), note="the exact information takes the time")

    spread = mi.DirichletMultinomial(probs[0], 0.3)
    seconds = each_replication(spread, 1000, n=100, trials=50)
    job = "a replication, Dirichlet-multinomial of 10 categories, m = 50, n = 100, with its tests"
    yield Row(job, seconds, "dirmult, the fit alone", dirmult_each(stack(spread, 5, 100, 50)))

    seconds = each_replication(POSTER, 300, n=500, trials=20, start="search", intervals=True)
    yield Row("a replication of the binomial study, with a search and profile intervals", seconds)
    seconds = each_replication(mi.Exponential().mixed([2, 20]), 100, n=50)
    yield Row("a replication for a mean, 50 mixed exponentials", seconds)


def long_runs() -> Iterator[Row]:
    for replications in (100_000, 1_000_000):
        job = f"mi.study(POSTER, n=500, trials=20, replications={replications}, summary_only=True)"
        seconds, peak = run_measured("from bench.jobs_study import POSTER", job)
        note = f"peak memory of the process {peak / 1e6:.0f} MB"
        yield Row(
            f"the binomial study, {replications:,} replications, summary only", seconds, note=note
        )

    run = partial(mi.study, POSTER, n=500, trials=20, replications=300_000)
    plain = best_time(run)
    with tempfile.TemporaryDirectory() as folder:
        seconds = best_time(partial(run, checkpoint=Path(folder, "run")), 1e-9)
    job = "the binomial study, 300,000 replications"
    yield Row(f"{job}, with a checkpoint of every row", seconds, "no checkpoint", plain, None)

    from distributed import Client

    with Client(threads_per_worker=1, dashboard_address=None) as client:
        run(replications=1000, executor=client)
        seconds = best_time(partial(run, executor=client))
    yield Row(f"{job}, on a local Dask cluster", seconds, "threads", plain, None)


def batches() -> Iterator[Row]:
    gene = mi.DirichletMultinomial([0.3, 0.7], 0.3)
    samples = stack(gene, 20_000, 30, 40)
    seconds = best_time(partial(mi.fit_many, mi.DirichletMultinomial, samples))
    job = "`fit_many`, 20,000 beta-binomial sets of 30, with standard errors"
    yield Row(
        job, seconds, "dirmult", 20_000 * dirmult_each(samples[:30]), note="peer scaled from 30"
    )

    samples = stack(POSTER, 5000, 500, 20)
    seconds = best_time(partial(mi.fit_many, mi.BinomialMixture, samples, start=POSTER))
    peer = 5000 * mixtools_each(samples[:30], POSTER)
    job = "`fit_many`, 5,000 binomial mixtures of 500 from a start, with standard errors"
    yield Row(job, seconds, "mixtools", peer, note="peer scaled from 30")


def numpy_sample(model: Any, n: int, trials: Any) -> Any:
    rng = np.random.default_rng(0)
    if isinstance(model, mi.DirichletMultinomial):
        return rng.multinomial(trials, rng.dirichlet(model.alpha, n))
    if isinstance(model, mi.RandomClumped):
        followers = rng.binomial(trials, model.rho, n)
        rows = rng.multinomial(trials - followers, model.probs)
        rows[np.arange(n), rng.choice(model.n_categories, n, p=model.probs)] += followers
        return rows
    if model.n_components == 1:
        return rng.multinomial(trials, model.probs[0], n)
    return rng.multinomial(trials, model.probs[rng.choice(model.n_components, n, p=model.weights)])


def sampling() -> Iterator[Row]:
    rng = np.random.default_rng(1)

    def mixture(components: int, categories: int) -> Any:
        probs = rng.dirichlet(np.ones(categories), components)
        return mi.MultinomialMixture(probs, np.full(components, 1 / components))

    probs = rng.dirichlet(np.ones(20))
    spread = mi.DirichletMultinomial(probs, 0.2)
    for job, model, n, trials in [
        ("one binomial, m = 20", mixture(1, 2), 1_000_000, 20),
        ("one multinomial, 5 categories, m = 100", mixture(1, 5), 300_000, 100),
        ("one multinomial, 10 categories, m = 1,000,000", mixture(1, 10), 100_000, 10**6),
        ("one multinomial, 50 categories, m = 50", mixture(1, 50), 50_000, 50),
        ("one multinomial, 1,000 categories, m = 100", mixture(1, 1000), 3000, 100),
        ("3 binomials, m = 1 to 500", mixture(3, 2), 500_000, rng.integers(1, 500, 500_000)),
        ("5 multinomials, 50 categories, m = 2,000", mixture(5, 50), 20_000, 2000),
        ("3 binomials, m = 20", mixture(3, 2), 500, 20),
        ("Dirichlet-multinomial, 20 categories, m = 200", spread, 50_000, 200),
        ("Dirichlet-multinomial, 20 categories, m = 2,000", spread, 20_000, 2000),
        ("random-clumped, 20 categories, m = 200", mi.RandomClumped(probs, 0.2), 50_000, 200),
    ]:
        seconds = best_time(partial(model.sample, n, trials, threads=1), 0.2)
        peer = best_time(partial(numpy_sample, model, n, trials), 0.2)
        yield Row(f"`sample`, {n:,} rows of {job}, one thread", seconds, "NumPy", peer)


JOBS = [poster, other_studies, long_runs, batches, sampling]
