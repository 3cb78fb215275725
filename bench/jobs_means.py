"""A mean under unknown mixing, local mixtures and expansions; on one thread unless said."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

import mixinfer as mi
from bench import baselines_means as plain
from bench.harness import Row, best_time, run_measured, run_r

EXPONENTIAL = mi.Exponential()
brief_time = partial(best_time, budget=0.1)
infer = partial(mi.infer_mean, threads=1)


def mixed(n: int, family: mi.Family = EXPONENTIAL) -> Any:
    means = np.random.default_rng(n).lognormal(1, 0.7, 1000)
    return family.mixed(means.clip(*family.range)).sample(n, seed=n)


def bca_time(x: Any) -> tuple[float, str]:
    if x.size <= 1000:
        return brief_time(lambda: stats.bootstrap((x,), np.mean)), ""
    part = partial(stats.bootstrap, (x,), np.mean, n_resamples=500, batch=50, method="percentile")
    return 20 * brief_time(part), "SciPy's resampling alone, scaled from 500 resamples to 10,000"


def slsqp_time(x: Any, answer: mi.MeanInference, **columns: Any) -> float:
    means = np.geomspace(*answer.support, 50)
    return brief_time(lambda: plain.profile_interval(plain.likelihood(x, means, **columns), means))


def default_interval() -> Iterator[Row]:
    others = [mi.Gamma(3), mi.Normal(1), mi.Poisson(), mi.Binomial(40), mi.NegativeBinomial(2)]
    for n, target in [(30, 2), (1000, 30), (100_000, 30)]:
        peer, note = bca_time(mixed(n))  # It does not depend on the values.
        for family in [EXPONENTIAL, *others] if n > 30 else [EXPONENTIAL]:
            seconds = brief_time(partial(infer, mixed(n, family), family))
            yield Row(f"mean, {family.name}, n = {n:,}", seconds, "SciPy BCa", peer, target, note)


def further_columns() -> Iterator[Row]:
    for n in (100, 20_000):
        rng = np.random.default_rng(0)
        x, limits, exposure = mixed(n), rng.exponential(8, n), rng.lognormal(0, 1, n)
        for name, values, columns in [
            ("censored", np.minimum(x, limits), {"censored": x > limits}),
            ("with exposures", x * exposure, {"exposure": exposure}),
        ]:
            ours = partial(infer, values, EXPONENTIAL, **columns)
            peer = slsqp_time(values, ours(), **columns)
            yield Row(f"mean, {name}, n = {n:,}", brief_time(ours), "SciPy SLSQP", peer)


def unequal_exposures() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    exposure = 1e4 ** rng.random(5000)
    ours = partial(infer, rng.poisson(exposure * rng.lognormal(7, 1, 5000)), mi.Poisson())
    note = "over 1,000 means in the fitted mixing"
    seconds = brief_time(partial(ours, exposure=exposure))
    yield Row("mean, Poisson, exposures from 1 to 10,000, n = 5,000", seconds, note=note)


def ten_million_rows() -> Iterator[Row]:
    for n in (10**6, 10**7):
        setup = f"x = mi.Exponential().mixed([1, 3, 20]).sample({n})"
        seconds, peak = run_measured(setup, "mi.infer_mean(x, mi.Exponential(), threads=1)")
        note = f"{1e9 * seconds / n:.0f} ns a row; peak {peak / 1e6:.0f} MB, data {8e-6 * n:.0f} MB"
        yield Row(f"mean, exponential, n = {n:,}", seconds, note=note)


def mixing_weights() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    effects = rng.standard_t(4, 20_000) * rng.choice([0.1, 2], 20_000)
    z, x = (effects + rng.normal(size=effects.size))[:, None], mixed(1000)
    for name, matrix in [
        ("exponential means", plain.likelihood(x, np.geomspace(x.min(), x.max(), 30))),
        ("normal scales", stats.norm.pdf(z, 0, np.hypot(1, np.geomspace(0.05, 40, 100)))),
        ("normal means", stats.norm.pdf(z[:5000], np.linspace(z.min(), z.max(), 200))),
    ]:
        ours = partial(mi.mixing_weights, matrix, threads=1)
        peer = run_r(
            "library(mixsqp); library(irlba); library(Matrix)\n"
            "seconds <- best(fit <- mixsqp(L, control = list(verbose = FALSE)), 0.5)\n"
            "result <- list(seconds = seconds, loglik = sum(log(L %*% fit$x)))",
            L=matrix,
        )
        job = "mixing weights, {}, {:,} × {}".format(name, *matrix.shape)
        note = f"log-likelihood {ours().loglik - peer['loglik']:+.1e} against mixsqp's"
        yield Row(job, brief_time(ours), "mixsqp", peer["seconds"], note=note)


def diagnostics() -> Iterator[Row]:
    """The baseline's time is that of one interval, times the intervals that the job needs."""
    for n in (100, 20_000):
        x = mixed(n)
        answer = infer(x, EXPONENTIAL)
        one = slsqp_time(x, answer)
        # An interval is three solves; the derivative of its ends needs no more than those.
        jobs = {"profile": 61 / 3, "sensitivity": 6, "influence": n if n <= 500 else 1}
        for name, intervals in jobs.items():
            seconds = brief_time(partial(getattr(answer, name), threads=1))
            note = f"one interval by SLSQP, times {intervals:.0f}"
            yield Row(f"mean's {name}, n = {n:,}", seconds, "SciPy SLSQP", intervals * one, 2, note)
        censored = np.arange(n) % 3 == 0
        seconds = brief_time(infer(x, EXPONENTIAL, censored=censored).survival)
        peer = brief_time(partial(plain.kaplan_meier, x, censored))
        yield Row(f"survival curves, n = {n:,}", seconds, "SciPy ecdf", peer)


def posteriors() -> Iterator[Row]:
    for n in (30, 1000):
        x = mixed(n)
        answer = infer(x, EXPONENTIAL)
        means = np.geomspace(*answer.support, 30)
        gibbs = partial(plain.gibbs, plain.likelihood(x, means), means, 4000)
        ours = partial(answer.posterior, threads=1)
        peer = brief_time(gibbs) * ours().effective_size / plain.effective_size(gibbs())
        note = "scaled to the same effective size"
        yield Row(f"mean's posterior, n = {n:,}", brief_time(ours), "NumPy Gibbs", peer, note=note)
    answer = infer(mixed(50), EXPONENTIAL)
    for name, options in [("local", {}), ("uniform", {"terms": 3}), ("uniform", {"terms": 4})]:
        job = f"mean's posterior, {name} prior, {options.get('terms', 2)} coefficients, n = 50"
        seconds = brief_time(partial(answer.posterior, name, threads=1, **options))
        yield Row(job, seconds, note="includes Qhull's triangulation at each mean")


def local_mixtures() -> Iterator[Row]:
    for n in (50, 100_000):
        x = mixed(n)
        ours = partial(mi.LocalMixture.fit, x, EXPONENTIAL)
        peer = brief_time(partial(plain.local_fit, x, ours().support))
        yield Row(f"local mixture's fit, n = {n:,}", brief_time(ours), "SciPy SLSQP", peer)
    seconds = brief_time(partial(mi.LocalMixture(EXPONENTIAL, 3, [1, 0.5]).pdf, x))
    peer = brief_time(lambda: np.exp(-x / 3) / 3 * plain.local_ratio(x, 3, 1, 0.5))
    yield Row(f"local mixture's density, n = {n:,}", seconds, "SciPy", peer)


def expansions() -> Iterator[Row]:
    means, note = np.linspace(1, 20, 50), "NumPy fits the mixing by only 50 steps of EM"
    for n in (50, 100_000):
        x = mixed(n)
        seconds = brief_time(partial(mi.expand, EXPONENTIAL, 4, support=(1, 20), x=x))
        peer = brief_time(partial(plain.expansion, x, 4, means))
        yield Row(f"expansion, n = {n:,}", seconds, "NumPy SVD", peer, note=note)
    x, supports = mixed(50), [(4 / r, 4 * r) for r in np.geomspace(1.1, 10, 8)]
    terms = partial(mi.effective_terms, EXPONENTIAL, 4, supports=supports, x=x)
    grids = [np.geomspace(*support, 100) for support in supports]
    peer = brief_time(lambda: [plain.expansion(x, 4, grid) for grid in grids])
    job = "K(C) on 8 supports, n = 50"
    yield Row(f"{job}, every core", brief_time(terms), "NumPy SVD", peer, note=note)
    yield Row(f"{job}, one thread", brief_time(partial(terms, threads=1)), "NumPy SVD", peer)
    hull = mi.expand(EXPONENTIAL, 4, support=(1, 20), x=x, terms=6).hull()
    point = hull.points.mean(axis=0)
    seconds = brief_time(partial(hull.contains, point))
    peer = brief_time(partial(plain.in_hull, hull.points, point))
    yield Row("membership of a hull, 6 terms", seconds, "SciPy linprog", peer)


def mixed_families() -> Iterator[Row]:
    n, rng = 1_000_000, np.random.default_rng(0)
    population = mi.Gamma(3).mixed([1, 3, 20])
    scales, x = population.means / 3, population.sample(n)
    seconds = brief_time(partial(population.sample, n))
    peer = brief_time(lambda: rng.gamma(3, rng.choice(scales, n, p=population.weights)))
    yield Row(f"draws from a mixed gamma, n = {n:,}", seconds, "NumPy", peer)
    seconds = brief_time(partial(population.logpdf, x))
    peer = brief_time(lambda: special.logsumexp(stats.gamma.logpdf(x, 3, 0, scales[:, None]), 0))
    yield Row(f"density of a mixed gamma, n = {n:,}", seconds, "SciPy", peer)


JOBS = [
    default_interval,
    further_columns,
    unequal_exposures,
    ten_million_rows,
    mixing_weights,
    diagnostics,
    posteriors,
    local_mixtures,
    expansions,
    mixed_families,
]
