"""The overdispersed count models beside DirichletMultinomial, dirmult and VGAM."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import mixinfer as mi
from bench.harness import SHARED, Row, best_time, run_measured, run_r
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


def sparse_mixture() -> Iterator[Row]:
    seconds, peak = run_measured(
        _SPARSE_TABLE, "mi.DirichletMultinomialMixture.fit(x, components=4).stderr"
    )
    if peak > 10**9:
        raise AssertionError(f"the sparse fit took {peak:,} bytes, and its limit is 1 GB")
    job = "Dirichlet-multinomial mixture with standard errors, 800 × 27,000 sparse, 4 components"
    yield Row(job, seconds, target=None, note=f"peak memory {peak / 1e6:.0f} MB")


JOBS = [mixtures_of_twins, one_dirichlet_multinomial, beta_binomial, sparse_mixture]
