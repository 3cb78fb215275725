"""The overdispersed count models beside DirichletMultinomial, dirmult, VGAM and SciPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import logsumexp

import mixinfer as mi
from bench import baselines_overdispersed as plain
from bench.harness import SHARED, Row, best_time, run_measured, run_r
from bench.jobs_fitting import log_coefficients
from mixinfer._values import Integers

_SPARSE_TABLE = """
from scipy import sparse
rng = np.random.default_rng(0)
probs = rng.lognormal(size=(4, 27_000)) / np.arange(1, 27_001)
truth = mi.DirichletMultinomialMixture(
    probs / probs.sum(axis=1, keepdims=True), [0.02, 0.03, 0.04, 0.05], [0.4, 0.3, 0.2, 0.1]
)
parts = (truth.sample(50, rng.integers(2000, 20_000, 50), seed=seed) for seed in range(16))
x = sparse.vstack([sparse.csr_matrix(part) for part in parts])
"""


def _read(name: str, columns: slice) -> Integers:
    cells = np.loadtxt(SHARED / "data" / name, str, delimiter=",", skiprows=1)
    return cells[:, columns].astype(np.int64)


def _twins() -> Integers:
    return np.ascontiguousarray(_read("twins.csv", slice(1, None)).T)


def _gain(ours: float, peer: float) -> str:
    if ours < peer - 1e-6:
        raise AssertionError(f"the log-likelihood {ours} is below the peer's, {peer}")
    return f"{max(0.0, ours - peer):+.2f}"


def mixtures_of_twins() -> Iterator[Row]:
    x = _twins()
    peer = run_r(
        """
        suppressMessages(library(DirichletMultinomial))
        dimnames(x) <- lapply(dim(x), seq_len)
        time <- system.time(fits <- lapply(1:7, function(k) dmn(x, k, seed = 1)))
        result <- list(seconds = time[["user.self"]] + time[["sys.self"]],
                       alpha = lapply(fits, function(fit) t(fitted(fit))),
                       weights = lapply(fits, function(fit) I(mixturewt(fit)$pi)))
        """,
        x=x,
    )

    def fit_all() -> list[mi.Fit]:
        return [mi.DirichletMultinomialMixture.fit(x, components=size) for size in range(1, 8)]

    gains = []
    for fit, alpha, weights in zip(fit_all(), peer["alpha"], peer["weights"], strict=True):
        precision = np.sum(alpha, axis=1)
        theirs = mi.DirichletMultinomialMixture(
            alpha / precision[:, np.newaxis], (1 + precision) ** -0.5, weights
        )
        gains.append(_gain(fit.loglik, theirs.loglik(x)))
    job = "Dirichlet-multinomial mixtures, twins, 1 to 7 components"
    note = f"log-likelihoods {', '.join(gains)}"
    yield Row(job, best_time(fit_all), "dmn", peer["seconds"], target=100, note=note)


def one_dirichlet_multinomial() -> Iterator[Row]:
    x = _twins()
    peer = run_r(
        """
        seconds <- best(fit <- dirmult::dirmult(x, trace = FALSE))
        result <- list(seconds = seconds, alpha = unname(fit$gamma))
        """,
        x=x,
    )
    theirs = mi.DirichletMultinomial.from_alpha(peer["alpha"]).loglik(x)
    note = f"log-likelihood {_gain(mi.DirichletMultinomial.fit(x).loglik, theirs)}"
    seconds = best_time(lambda: mi.DirichletMultinomial.fit(x))
    yield Row("Dirichlet-multinomial, twins", seconds, "dirmult", peer["seconds"], 500, note)


def beta_binomial() -> Iterator[Row]:
    dead, size = _read("rat_litters.csv", slice(2)).T
    x = np.column_stack([dead, size - dead])
    peer = run_r(
        """
        suppressMessages(library(VGAM))
        seconds <- best({fit <- vglm(x ~ 1, betabinomial); sqrt(diag(vcov(fit)))})
        result <- list(seconds = seconds, loglik = logLik(fit))
        """,
        x=x,
    )
    note = f"log-likelihood {_gain(mi.DirichletMultinomial.fit(x).loglik, peer['loglik'])}"
    seconds = best_time(lambda: mi.DirichletMultinomial.fit(x).stderr)
    job = "Beta-binomial with standard errors, rat litters"
    yield Row(job, seconds, "VGAM", peer["seconds"], 100, note)


def _simulated(cls: Any, n: int, k: int, m: int, rho: float, s: int = 1) -> tuple[Any, Any]:
    """A model, and rows from it whose sizes run from half to one and a half times `m`."""
    rng = np.random.default_rng(n)
    probs = rng.dirichlet(20 * k * rng.dirichlet(np.full(k, 3.0)), s)
    model = cls(probs, [rho] * s, np.full(s, 1 / s)) if cls.is_mixture else cls(probs[0], rho)
    return model, model.sample(n, rng.integers(m // 2, 3 * m // 2, n))


def shapes() -> Iterator[Row]:
    for cls, n, k, m, rho, s in [
        (mi.DirichletMultinomial, 30, 3, 10, 0.3, 1),
        (mi.DirichletMultinomial, 20_000, 30, 200, 0.1, 1),
        (mi.DirichletMultinomial, 1000, 300, 1_000_000, 0.02, 1),
        (mi.DirichletMultinomialMixture, 100, 4, 60, 0.1, 2),
        (mi.DirichletMultinomialMixture, 1500, 20, 100, 0.1, 3),
        (mi.DirichletMultinomialMixture, 200, 60, 100_000, 0.03, 5),
        (mi.RandomClumped, 30, 3, 10, 0.3, 1),
        (mi.RandomClumped, 20_000, 30, 200, 0.1, 1),
        (mi.RandomClumped, 1000, 300, 1_000_000, 0.02, 1),
    ]:
        x = _simulated(cls, n, k, m, rho, s)[1]
        # Only a single Dirichlet-multinomial has one maximum.
        ours, starts = partial(cls.fit, x, components=s), 1 if cls is mi.DirichletMultinomial else 5
        theirs = partial(plain.fit_dirichlet, x, s, starts)
        if cls is mi.RandomClumped:
            theirs = partial(plain.fit_clumped, x, starts)
        note = f"log-likelihood {_gain(ours().loglik, theirs() - 1e-14 * x.sum() * np.log(m))}"
        job = f"{cls.title}, {n:,} × {k}, m near {m:,}" + f", {s} components" * (s > 1)
        peer = "SciPy L-BFGS" + f", {starts} starts" * (starts > 1)
        yield Row(job, best_time(ours), peer, best_time(theirs), note=note)


def log_probabilities() -> Iterator[Row]:
    def dirichlet(model: Any, x: Any) -> Any:
        return stats.dirichlet_multinomial.logpmf(x, model.alpha, x.sum(1))

    def clumped(model: Any, x: Any) -> Any:
        joint = plain.clumped_joint(x, model.probs, model.rho)
        return logsumexp(joint, axis=1) + log_coefficients(x)

    for cls, peer in [(mi.DirichletMultinomial, dirichlet), (mi.RandomClumped, clumped)]:
        for n, k, m in [(20, 3, 10), (50_000, 40, 100), (2000, 300, 1_000_000)]:
            model, x = _simulated(cls, n, k, m, 0.05)
            ours, theirs = partial(model.logpmf, x), partial(peer, model, x)
            np.testing.assert_allclose(ours(), theirs(), rtol=1e-9)
            job = f"{cls.title} logpmf, {n:,} × {k}, m near {m:,}"
            yield Row(job, best_time(ours), "SciPy", best_time(theirs))


def sparse_mixture() -> Iterator[Row]:
    seconds, peak = run_measured(
        _SPARSE_TABLE, "mi.DirichletMultinomialMixture.fit(x, components=4).stderr"
    )
    if peak > 10**9:
        raise AssertionError(f"the sparse fit took {peak:,} bytes, and its limit is 1 GB")
    job = "Dirichlet-multinomial mixture with standard errors, 800 × 27,000 sparse, 4 components"
    yield Row(job, seconds, target=None, note=f"peak memory {peak / 1e6:.0f} MB")


JOBS = [
    mixtures_of_twins,
    one_dirichlet_multinomial,
    beta_binomial,
    shapes,
    log_probabilities,
    sparse_mixture,
]
