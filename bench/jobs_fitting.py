"""Fitting multinomial and binomial mixtures, and the model's own functions."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import gammaln, logsumexp, softmax

import mixinfer as mi
from bench.harness import SHARED, Row, best_time, run_measured, run_r

STARTS = 10


def simulated(n: int, k: int, m: Any, s: int, closeness: float, seed: int = 1) -> Any:
    """Components scattered about a common centre; they overlap more as `closeness` grows."""
    rng = np.random.default_rng(seed)
    probs = rng.dirichlet(closeness * rng.dirichlet(np.full(k, 5.0)), s)
    return mi.MultinomialMixture(probs, rng.dirichlet(np.full(s, 10.0))).sample(n, m, seed=seed)


def log_coefficients(x: Any) -> Any:
    return gammaln(x.sum(1) + 1) - gammaln(x + 1).sum(1)


def numpy_em(counts: Any, components: int) -> float:
    """Vectorised EM from random memberships, each start run until it gains less than 1e-4."""
    rng = np.random.default_rng(0)
    x = counts.astype(float)
    best = -np.inf
    for _ in range(STARTS):
        shares = rng.dirichlet(np.ones(components), len(x)).T
        loglik = -np.inf
        for _ in range(10_000):
            sums = shares @ x + 1e-300
            joint = np.log(sums / sums.sum(1, keepdims=True)) @ x.T
            joint += np.log(shares.mean(1, keepdims=True) + 1e-300)
            top = joint.max(0)
            shares = np.exp(joint - top)
            total = shares.sum(0)
            shares /= total
            previous, loglik = loglik, (top + np.log(total)).sum()
            if loglik - previous < 1e-4:
                break
        best = max(best, loglik)
    return best + log_coefficients(x).sum()


def mixtools(x: Any, components: int) -> tuple[float, float]:
    code = f"""
    starts <- function() {{
      set.seed(1)
      max(replicate({STARTS}, mixtools::multmixEM(x, k = {components})$loglik))
    }}
    loadNamespace("mixtools")
    capture.output(seconds <- best(loglik <- starts()))
    result <- list(seconds, loglik)
    """
    return tuple(run_r(code, x=x))


def in_numpy(x: Any, components: int) -> tuple[float, float]:
    logliks = []
    return best_time(lambda: logliks.append(numpy_em(x, components))), logliks[0]


def compare(job: str, x: Any, components: int, peers: dict[str, float]) -> Iterator[Row]:
    fit = partial(mi.MultinomialMixture.fit, x, components=components)
    seconds, loglik = best_time(fit), fit().loglik
    for peer, target in peers.items():
        peer_seconds, peer_loglik = (mixtools if peer == "mixtools" else in_numpy)(x, components)
        if loglik < peer_loglik - 1e-6 - 1e-12 * abs(loglik):
            raise AssertionError(f"{job}: {loglik} is below {peer}'s {peer_loglik}")
        note = f"log-likelihood {max(0, loglik - peer_loglik):.2g} higher"
        yield Row(job, seconds, f"{peer}, {STARTS} starts", peer_seconds, target, note)


def overlapping() -> Iterator[Row]:
    job = "fit, 10,000 × 50, m = 50, 5 overlapping components"
    yield from compare(job, simulated(10_000, 50, 50, 5, 300), 5, {"mixtools": 50, "NumPy EM": 20})
    job = "the same, with components that overlap more"
    yield from compare(job, simulated(10_000, 50, 50, 5, 600, seed=2), 5, {"NumPy EM": 20})


def pollen() -> Iterator[Row]:
    path = SHARED / "data/pollen.csv"
    if path.exists():
        x = np.loadtxt(path, delimiter=",", skiprows=1, dtype=int)
        yield from compare("fit, pollen, 3 components", x, 3, {"mixtools": 20})


def shapes() -> Iterator[Row]:
    sizes = np.random.default_rng(0).integers(1, 2000, 2000)
    for job, x, components in [
        ("40 × 3, m = 6, 2 components", simulated(40, 3, 6, 2, 3), 2),
        ("2,000 × 2, m = 1 to 2,000, 4 components", simulated(2000, 2, sizes, 4, 30), 4),
        ("10,000 × 50, m = 50, 5 separated components", simulated(10_000, 50, 50, 5, 20), 5),
        ("3,000 × 12, m = 40, 10 components", simulated(3000, 12, 40, 10, 30), 10),
        ("500 × 8, m = 1,000,000, 6 components", simulated(500, 8, 10**6, 6, 1e5), 6),
        ("1,000 × 3,000 sparse, m = 100, 4 components", simulated(1000, 3000, 100, 4, 1000), 4),
    ]:
        yield from compare(f"fit, {job}", x, components, {"NumPy EM": 2})


def many_rows() -> Iterator[Row]:
    for rows in (100_000, 1_000_000):
        setup = f"from bench.jobs_fitting import simulated\nx = simulated({rows}, 50, 50, 5, 300)"
        seconds, peak = run_measured(setup, "mi.MultinomialMixture.fit(x, components=5)")
        note = (
            f"peak memory of the process {peak / 1e6:.0f} MB for {rows * 400 / 1e6:.0f} MB of input"
        )
        yield Row(f"fit, {rows:,} × 50, 5 overlapping components", seconds, note=note)


def model_functions() -> Iterator[Row]:
    rng = np.random.default_rng(2)
    model = mi.MultinomialMixture(rng.dirichlet(np.full(50, 5.0), 5), np.full(5, 0.2))
    x = model.sample(100_000, 50)

    def joint() -> Any:
        return x @ np.log(model.probs).T + np.log(model.weights)

    def score() -> Any:
        shares = softmax(joint(), axis=1)
        ratios = x[:, None, :] / model.probs
        by_probs = shares[:, :, None] * (ratios[:, :, :-1] - ratios[:, :, -1:])
        by_weight = shares / model.weights
        return np.hstack([by_probs.reshape(len(x), -1), by_weight[:, :-1] - by_weight[:, -1:]])

    for name, plain in {
        "logpmf": lambda: logsumexp(joint(), axis=1) + log_coefficients(x),
        "memberships": lambda: softmax(joint(), axis=1),
        "score": score,
    }.items():
        ours = partial(getattr(model, name), x)
        np.testing.assert_allclose(ours(), plain(), rtol=1e-9, atol=1e-9)
        yield Row(f"{name}, 100,000 × 50, 5 components", best_time(ours), "NumPy", best_time(plain))


def tables() -> Iterator[Row]:
    for n, k, m in [(200, 4, 20), (1_000_000, 4, 20), (200_000, 50, 50)]:
        x = simulated(n, k, m, 2, 300)
        frame = pl.DataFrame(x)
        peer = best_time(frame.group_by(frame.columns).len)
        job = f"`Counts`, which merges equal rows, {n:,} × {k}"
        yield Row(job, best_time(partial(mi.Counts, x)), "Polars group_by", peer, target=None)


JOBS = [overlapping, pollen, shapes, many_rows, model_functions, tables]
