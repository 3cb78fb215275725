"""Intervals, tests, regions, the delta method, the bootstrap and planning.

Each timing starts from a fit that has not yet found its information.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy import optimize, stats
from scipy.special import gammaln, logsumexp, softmax

import mixinfer as mi
from bench.harness import Row, best_time, run_r
from bench.jobs_study import POSTER


def fresh_time(fit: mi.Fit, ask: Callable[[mi.Fit], Any]) -> float:
    return best_time(lambda: ask(dataclasses.replace(fit)), 0.1)


def log_joint(model: Any, x: Any) -> Any:
    coefficients = gammaln(x.sum(1) + 1) - gammaln(x + 1).sum(1)
    return x @ np.log(model.probs).T + np.log(model.weights) + coefficients[:, None]


def scores(model: Any, x: Any) -> Any:
    shares = softmax(log_joint(model, x), axis=1)
    ratios = x[:, None, :] / model.probs
    by_probs = shares[:, :, None] * (ratios[:, :, :-1] - ratios[:, :, -1:])
    by_weight = shares / model.weights
    return np.hstack([by_probs.reshape(len(x), -1), by_weight[:, :-1] - by_weight[:, -1:]])


@cache
def sample_space(trials: int, categories: int) -> Any:
    slots = trials + categories - 1
    bars = np.array(list(combinations(range(slots), categories - 1)))
    return np.diff(bars, axis=1, prepend=-1, append=slots) - 1.0


def information(model: Any, trials: int) -> Any:
    x = sample_space(trials, model.n_categories)
    slopes = scores(model, x)
    return slopes.T * np.exp(log_joint(model, x)).sum(1) @ slopes


def compare(size: str, truth: Any, n: int, trials: int) -> Iterator[Row]:
    x = truth.sample(n, trials)
    fit = mi.MultinomialMixture.fit(x, start=truth)
    model, null = fit.model, mi.match_components(truth, fit.model)
    gap, q = model.theta - null.theta, len(model.theta)
    contrast = np.eye(q)[0] - np.eye(q)[1]

    def covariance() -> Any:
        return np.linalg.inv(n * information(model, trials))

    def wald() -> Any:
        return stats.chi2.sf(n * gap @ information(model, trials) @ gap, q)

    def ratio() -> Any:
        assert np.linalg.matrix_rank(information(model, trials)) == q
        return stats.chi2.sf(2 * (fit.loglik - logsumexp(log_joint(null, x), axis=1).sum()), q)

    def score() -> Any:
        slope = scores(null, x).sum(0)
        return stats.chi2.sf(slope @ np.linalg.solve(n * information(null, trials), slope), q)

    def volume() -> Any:
        ball = q / 2 * np.log(np.pi * stats.chi2.ppf(0.95, q)) - gammaln(q / 2 + 1)
        return ball + np.linalg.slogdet(covariance())[1] / 2

    def linear() -> Any:
        return stats.chi2.sf(
            (contrast @ model.theta) ** 2 / (contrast @ covariance() @ contrast), 1
        )

    def product(near: Any) -> Any:
        return near.theta[0] * near.theta[-1]

    def delta() -> Any:
        slope = optimize.approx_fprime(model.theta, lambda t: product(model.with_theta(t)))
        return np.sqrt(slope @ covariance() @ slope)

    def planned() -> Any:
        critical = stats.chi2.ppf(0.95, q)
        needed = optimize.brentq(lambda c: stats.ncx2.sf(critical, q, c) - 0.8, 1e-9, 1e3)
        return np.ceil(needed / (gap @ information(model, trials) @ gap))

    for name, ours, plain in [
        ("wald_test", lambda f: f.wald_test(null).p_value, wald),
        ("likelihood_ratio_test", lambda f: f.likelihood_ratio_test(null).p_value, ratio),
        ("score_test", lambda f: f.score_test(null).p_value, score),
        ("confidence_region", lambda f: f.confidence_region().log_volume, volume),
        ("linear_test", lambda f: f.linear_test(contrast).p_value, linear),
        ("delta_method", lambda f: f.delta_method(product).stderr, delta),
        ("plan", lambda _: mi.plan(model, trials=trials, null=null, power=0.8).n, planned),
    ]:
        np.testing.assert_allclose(ours(fit), plain(), rtol=1e-4, atol=1e-12)
        yield Row(f"`{name}`, {size}", fresh_time(fit, ours), "NumPy", best_time(plain, 0.1))


def tests() -> Iterator[Row]:
    probs = np.column_stack([POSTER.probs, 1 - POSTER.probs])
    yield from compare("3 binomials, m = 20", mi.MultinomialMixture(probs, POSTER.weights), 500, 20)
    probs = np.random.default_rng(3).dirichlet(np.full(6, 6.0), 3)
    truth = mi.MultinomialMixture(probs, POSTER.weights)
    yield from compare("3 multinomials of 6 categories, m = 30", truth, 20_000, 30)


def scipy_profile(fit: mi.Fit) -> Any:
    """The ends for each chance of success of a binomial mixture, and each weight."""
    rows, frequencies = np.unique(fit.counts.values, axis=0, return_counts=True)
    s = fit.model.n_components
    estimate = np.concatenate([fit.model.probs, fit.model.weights])

    def loss(values: Any) -> Any:
        p, w = values[:s], values[s:]
        return -2 * frequencies @ np.log(p ** rows[:, :1] * (1 - p) ** rows[:, 1:] @ w)

    def excess(value: float, place: int) -> Any:
        held = {"type": "eq", "fun": lambda v: [v[place] - value, v[s:].sum() - 1]}
        bounds = [(1e-4, 1 - 1e-4)] * (2 * s)
        found = optimize.minimize(
            lambda v: loss(v) / 100, estimate, bounds=bounds, constraints=held, tol=1e-9
        )
        return 100 * found.fun - loss(estimate) - stats.chi2.ppf(0.95, 1)

    errors = np.concatenate([fit.stderr.probs, fit.stderr.weights])
    return [
        [optimize.brentq(excess, value, value + side * 3 * error, (j,), 1e-5) for side in (-1, 1)]
        for j, (value, error) in enumerate(zip(estimate, errors, strict=True))
    ]


def intervals() -> Iterator[Row]:
    fit = mi.BinomialMixture.fit(POSTER.sample(500, 50), components=3)
    ends = fit.conf_int()
    np.testing.assert_allclose([*ends.probs, *ends.weights], scipy_profile(fit), atol=1e-4)
    peer = best_time(partial(scipy_profile, fit))
    job = "`conf_int` by the profile"
    yield Row(f"{job}, 3 binomials, m = 50", fresh_time(fit, mi.Fit.conf_int), "SciPy", peer)

    litters = mi.datasets.rat_litters()
    code = """
    suppressMessages(library(VGAM))
    fit <- vglm(x ~ 1, betabinomial)
    result <- best(confint(fit, method = "profile"))
    """
    seconds = fresh_time(mi.DirichletMultinomial.fit(litters), mi.Fit.conf_int)
    yield Row(f"{job}, beta-binomial, rat litters", seconds, "VGAM", run_r(code, x=litters.values))

    rng = np.random.default_rng(4)
    for categories in (130, 13_000):
        probs = rng.dirichlet(np.ones(categories), 2)
        truth = mi.DirichletMultinomialMixture(probs, [0.1, 0.2], [0.4, 0.6])
        fit = type(truth).fit(truth.sample(300, 2000), start=truth)
        found: list[mi.Intervals] = []
        seconds = fresh_time(fit, lambda f, found=found: found.append(f.conf_int()))
        job = f"`conf_int`, 2 Dirichlet-multinomials, 300 × {categories:,}"
        yield Row(job, seconds, note=f"by {found[0].method}")


def bootstrap() -> Iterator[Row]:
    x = POSTER.sample(500, 20)
    code = """
    capture.output(fit <- mixtools::multmixEM(x, w, cbind(p, 1 - p)))
    capture.output(seconds <- best(mixtools::boot.se(fit, B = 50)))
    result <- seconds * 20
    """
    peer = run_r(code, x=x, p=POSTER.probs, w=POSTER.weights)
    fit = mi.BinomialMixture.fit(x, components=3)
    seconds, note = fresh_time(fit, mi.Fit.bootstrap), "peer scaled from 50"
    yield Row("`bootstrap`, 1,000 samples of 3 binomials", seconds, "mixtools", peer, note=note)
    seconds = fresh_time(fit, lambda f: f.likelihood_ratio_test(POSTER, bootstrap=1000))
    yield Row("`likelihood_ratio_test` from 1,000 samples", seconds, "mixtools", peer, note=note)


JOBS = [tests, intervals, bootstrap]
