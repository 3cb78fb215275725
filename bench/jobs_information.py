"""The expected information of a mixture of multinomials, by each route, on one thread."""

from __future__ import annotations

import runpy
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.special import softmax

import mixinfer as mi
from bench.harness import SHARED, Row, best_time


@cache
def numpy_routes() -> dict[str, Any]:
    """Plain NumPy statements of the routes, where they are kept beside the repository."""
    path = SHARED / "reference" / "information.py"
    return runpy.run_path(str(path)) if path.exists() else {}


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
    return Row(job, seconds, "NumPy", best_time(baseline), target)


def enumeration() -> Iterator[Row]:
    yield beside_numpy("enumerate", "enumerated", 3, 2, 20, 3, target=2)
    yield beside_numpy("enumerate", "enumerated", 2, 6, 30, 3, target=50)
    yield beside_numpy("enumerate", "enumerated", 8, 8, 14, 3, target=2)


def spectral_sum() -> Iterator[Row]:
    yield beside_numpy("spectral", "spectral", 2, 50, 1000, 3, target=2)
    yield beside_numpy("spectral", "spectral", 3, 50, 200, 1, target=10)
    yield beside_numpy("spectral", "spectral", 3, 50, 200, 3, target=10)
    yield beside_numpy("spectral", "spectral", 3, 300, 1000, 3, target=2)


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
    needed = best_time(plain) * squared_error(plain()) / squared_error(ours())
    job = "information, monte-carlo, s = 5, k = 50, m = 200, gap 5"
    yield Row(job, best_time(ours), "NumPy", needed, note="plain sampling, scaled to equal error")


def automatic_choice() -> Iterator[Row]:
    for s, gap in [(4, 2), (5, 5), (6, 8), (10, 2), (10, 8), (20, 5), (20, 14)]:
        model = spaced(s, 50, 200, gap)
        info = model.information(200)
        seconds = best_time(partial(model.information, 200, threads=1), budget=0.2)
        note = f"{info.method}, standard errors to {info.relative_error:.0e}"
        yield Row(f"information, auto, s = {s}, k = 50, m = 200, gap {gap}", seconds, note=note)


JOBS = [enumeration, spectral_sum, monte_carlo, automatic_choice]
