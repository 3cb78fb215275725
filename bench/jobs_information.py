"""The information of the count models, by each route. Both sides have one thread."""

from __future__ import annotations

import runpy
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import linalg, stats
from scipy.special import softmax
from threadpoolctl import threadpool_limits

import mixinfer as mi
from bench.baselines_overdispersed import clumped_information
from bench.harness import SHARED, Row, best_time


@cache
def numpy_routes() -> dict[str, Any]:
    """Plain NumPy statements of the routes, where they are kept beside the repository."""
    path = SHARED / "reference" / "information.py"
    return runpy.run_path(str(path)) if path.exists() else {}


def numpy_time(job: Callable[[], object]) -> float:
    with threadpool_limits(1):
        return best_time(job)


def spaced(s: int, k: int, m: int, gap: float) -> Any:
    """Components about `gap` standard deviations of a cluster apart."""
    rng = np.random.default_rng(1)
    probs = rng.dirichlet(np.full(k, 20.0)) * np.exp(rng.normal(0, gap / np.sqrt(2 * m), (s, k)))
    return mi.MultinomialMixture(
        probs / probs.sum(1, keepdims=True), rng.dirichlet(np.full(s, 8.0))
    )


def beside_numpy(method: str, peer: str, s: int, k: int, m: int, gap: float, target: float) -> Row:
    model = spaced(s, k, m, gap)
    job = f"information, {method}, s = {s}, k = {k}, m = {m}, gap {gap:g}"
    seconds = best_time(lambda: model.information(m, method=method, threads=1).matrix)
    if peer not in numpy_routes():
        return Row(job, seconds)
    baseline = partial(numpy_routes()[peer], model.probs, model.weights, m)
    return Row(job, seconds, "NumPy", numpy_time(baseline), target)


def enumeration() -> Iterator[Row]:
    yield beside_numpy("enumerate", "enumerated", 3, 2, 20, 3, target=2)
    yield beside_numpy("enumerate", "enumerated", 2, 6, 30, 3, target=50)
    yield beside_numpy("enumerate", "enumerated", 8, 8, 10, 3, target=2)


def spectral_sum() -> Iterator[Row]:
    yield beside_numpy("spectral", "spectral", 2, 50, 1000, 3, target=2)
    yield beside_numpy("spectral", "spectral", 3, 50, 200, 1, target=10)
    yield beside_numpy("spectral", "spectral", 3, 50, 200, 3, target=10)
    yield beside_numpy("spectral", "spectral", 3, 200, 1000, 3, target=2)


def numpy_monte_carlo(model: Any, m: int, draws: int) -> Any:
    """The mean outer product of the scores of plain draws from the model."""
    rng = np.random.default_rng(0)
    probs, weights = model.probs, model.weights
    x = rng.multinomial(m, probs[rng.choice(len(weights), draws, p=weights)]).astype(float)
    shares = softmax(x @ np.log(probs).T + np.log(weights), axis=1)
    slopes = x[:, None] / probs
    of_probs = shares[..., None] * (slopes[..., :-1] - slopes[..., -1:])
    of_weights = shares[:, :-1] / weights[:-1] - shares[:, -1:] / weights[-1]
    scores = np.hstack([of_probs.reshape(draws, -1), of_weights])
    return scores.T @ scores / draws


def monte_carlo() -> Iterator[Row]:
    """Plain sampling's time is scaled to the draws that it needs for the same error."""
    model, draws = spaced(5, 50, 200, 5), 50_000
    exact = model.information(200).matrix
    scale = np.sqrt(np.diag(model.information(200, method="approximate").matrix))

    def ours() -> Any:
        return model.information(200, method="monte-carlo", tol=5e-3, threads=1).matrix

    def squared_error(matrix: Any) -> float:
        return float(np.mean(((matrix - exact) / np.outer(scale, scale)) ** 2))

    plain = partial(numpy_monte_carlo, model, 200, draws)
    needed = numpy_time(plain) * squared_error(plain()) / squared_error(ours())
    job = "information, monte-carlo, s = 5, k = 50, m = 200, gap 5"
    yield Row(job, best_time(ours), "NumPy", needed, note="plain sampling, scaled to equal error")


def automatic_choice() -> Iterator[Row]:
    unequal = np.ceil(np.random.default_rng(0).lognormal(5, 1.5, 500))
    cases = [
        (4, 50, 2),
        (5, 50, 5),
        (6, 50, 8),
        (10, 50, 2),
        (20, 50, 5),
        (20, 50, 14),
        (10, 150, 3),
        (2, 2000, 8),
    ]
    for s, k, gap, trials in [*((*case, 200) for case in cases), (3, 300, 3, unequal)]:
        model = spaced(s, k, 200, gap)
        start = time.perf_counter()
        info = model.information(trials, threads=1)
        seconds = time.perf_counter() - start
        sizes = "m = 200" if np.ndim(trials) == 0 else f"{len(set(trials))} sizes"
        note = f"{info.method}, standard errors to {info.relative_error:.0e}"
        yield Row(f"information, auto, s = {s}, k = {k:,}, {sizes}, gap {gap}", seconds, note=note)


def numpy_observed_logdet(model: Any, x: Any) -> float:
    """Louis's formula, in θ."""
    probs, weights = model.probs, model.weights
    s, k = probs.shape
    shares = softmax(x @ np.log(probs).T + np.log(weights), axis=1)
    of_weights = np.eye(s)[:, :-1] / weights[:-1] - np.eye(s)[:, -1:] / weights[-1]
    scores = np.hstack([np.empty((len(x), s * (k - 1))), shares @ of_weights])
    matrix = np.zeros((s * k - 1, s * k - 1))
    for a, p in enumerate(probs):
        own = slice(a * (k - 1), (a + 1) * (k - 1))
        slopes = x[:, :-1] / p[:-1] - x[:, -1:] / p[-1]
        scores[:, own] = shares[:, [a]] * slopes
        bends = shares[:, a] @ x / p**2
        matrix[own, own] = np.diag(bends[:-1]) + bends[-1] - scores[:, own].T @ slopes
        matrix[own, s * (k - 1) :] = -np.outer(scores[:, own].sum(0), of_weights[a])
    return 2 * float(np.log(np.diag(linalg.cholesky(matrix + scores.T @ scores))).sum())


def observed() -> Iterator[Row]:
    for s, k, m, rows in [(3, 4, 50, 200), (5, 50, 50, 10_000), (4, 1000, 3000, 900)]:
        model = spaced(s, k, m, 9)
        x = model.sample(rows, m)
        counts = mi.Counts(x)
        model = mi.MultinomialMixture.fit(counts, start=model).model

        def ours(model: Any = model, counts: Any = counts) -> float:
            return float(model.observed_information(counts, threads=1).logdet())

        theirs = partial(numpy_observed_logdet, model, x.astype(float))
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-6)
        job = f"observed information, factored, s = {s}, {rows:,} rows × {k:,}"
        yield Row(job, best_time(ours), "NumPy", numpy_time(theirs))


def scipy_dirichlet(model: Any, sizes: Any) -> Any:
    """The diagonal part of the information in α, from beta-binomial tails."""
    alpha, total = model.alpha, 0
    for m in sizes:
        below = np.arange(m)[:, None]
        tails = 1 - stats.betabinom.pmf(below, m, alpha, alpha.sum() - alpha).cumsum(0)
        total += (tails / (alpha + below) ** 2).sum(0)
    return total


def overdispersed() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    model = mi.DirichletMultinomial(rng.dirichlet(np.full(50, 2.0)), 0.1)
    sizes = np.arange(10, 1001, 10)
    job = "Dirichlet-multinomial information, k = 50, 100 sizes to 1,000"
    seconds = best_time(partial(model.information, sizes, threads=1))
    yield Row(job, seconds, "SciPy", numpy_time(partial(scipy_dirichlet, model, sizes)))

    for k, m in [(3, 10), (6, 30)]:
        clumped = mi.RandomClumped(rng.dirichlet(np.full(k, 2.0)), 0.2)
        ours = partial(clumped.information, m, threads=1)
        theirs = partial(clumped_information, clumped.probs, 0.2, m)
        np.testing.assert_allclose(ours().matrix, theirs(), rtol=1e-6, atol=1e-6)
        job = f"{clumped.title} information, k = {k}, m = {m}"
        yield Row(job, best_time(ours), "NumPy", numpy_time(theirs))

    for cls, k, rho, sizes in [
        (mi.DirichletMultinomial, 27_000, 0.05, np.arange(1, 801) * 10**6),
        (mi.RandomClumped, 50, 0.01, [1000]),
        (mi.RandomClumped, 50, 0.01, np.arange(1, 1001)),
        (mi.RandomClumped, 2000, 0.3, [20]),
        (mi.RandomClumped, 3000, 0.05, np.arange(1, 1001)),
    ]:
        compute = partial(cls(rng.dirichlet(np.full(k, 2.0)), rho).information, sizes, threads=1)
        shown = f"{len(sizes):,} sizes to" if len(sizes) > 1 else "m ="
        job = f"{cls.title} information, k = {k:,}, {shown} {max(sizes):,}"
        yield Row(job, best_time(compute), note=f"error below {compute().error:.0e}")


JOBS = [enumeration, spectral_sum, monte_carlo, automatic_choice, observed, overdispersed]
