"""The overdispersed models in plain NumPy and SciPy."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from scipy import optimize
from scipy.special import digamma, expit, gammaln, logsumexp, softmax

from bench.jobs_fitting import log_coefficients

Climbable = Callable[[Any], tuple[float, Any]]


def dirichlet_joint(x: Any, alpha: Any, weights: Any) -> Any:
    """Without the multinomial coefficients."""
    precision, trials = alpha.sum(1), x.sum(1, keepdims=True)
    cells = gammaln(x[:, None] + alpha).sum(2) - gammaln(alpha).sum(1)
    return cells + gammaln(precision) - gammaln(trials + precision) + np.log(weights)


def clumped_joint(x: Any, probs: Any, rho: float) -> Any:
    """A column for each category that may lead."""
    rest = (1 - rho) * probs
    return (x @ np.log(rest))[:, None] + x * np.log1p(rho / rest) + np.log(probs)


def _highest(loglik: Climbable, starts: list[Any], x: Any) -> float:
    def loss(values: Any) -> tuple[float, Any]:
        height, slope = loglik(values)
        return -height, -slope

    bounds = [(-30, 30)] * len(starts[0])
    climbs = [
        optimize.minimize(loss, s, jac=True, method="L-BFGS-B", bounds=bounds) for s in starts
    ]
    return float(log_coefficients(x).sum() - min(climb.fun for climb in climbs))


def fit_dirichlet(x: Any, components: int, starts: int) -> float:
    """The best log-likelihood of L-BFGS in log α, from starts drawn toward random rows."""
    trials, rng = x.sum(1, keepdims=True), np.random.default_rng(0)

    def loglik(values: Any) -> tuple[float, Any]:
        alpha = np.exp(values[components:]).reshape(components, -1)
        weights, precision = softmax(values[:components]), alpha.sum(1)
        joint = dirichlet_joint(x, alpha, weights)
        shares = softmax(joint, axis=1)
        own = np.einsum("il,ilj->lj", shares, digamma(x[:, None] + alpha) - digamma(alpha))
        common = (shares * (digamma(precision) - digamma(trials + precision))).sum(0)
        slope = np.r_[shares.sum(0) - len(x) * weights, (alpha * (own + common[:, None])).ravel()]
        return logsumexp(joint, axis=1).sum(), slope

    def start() -> Any:
        rows = rng.choice(len(x), components, replace=False)
        probs = x[rows] / trials[rows] + (x.sum(0) + 1) / x.sum()
        return np.r_[np.zeros(components), np.log(10 * probs).ravel()]

    return _highest(loglik, [start() for _ in range(starts)], x)


def clumped_scores(x: Any, probs: Any, rho: float) -> tuple[Any, Any, Any]:
    """Each row's log-probability, and its slopes in the probabilities and in ρ."""
    joint = clumped_joint(x, probs, rho)
    leads = softmax(joint, axis=1)
    followers = leads * x * (rho / (rho + (1 - rho) * probs))
    followed = followers.sum(1)
    in_rho = followed / rho - (x.sum(1) - followed) / (1 - rho)
    return logsumexp(joint, axis=1), (x - followers + leads) / probs, in_rho


def fit_clumped(x: Any, starts: int) -> float:
    """The best log-likelihood of L-BFGS on the logit scale, from a ladder of values of ρ."""

    def loglik(values: Any) -> tuple[float, Any]:
        rho, probs = expit(values[0]), softmax(values[1:])
        logs, in_probs, in_rho = clumped_scores(x, probs, rho)
        slope = in_probs.sum(0)
        return logs.sum(), np.r_[in_rho.sum() * rho * (1 - rho), probs * (slope - probs @ slope)]

    pooled = np.log(x.sum(0) + 1) - np.log(x.sum())
    return _highest(loglik, [np.r_[-rung, pooled] for rung in range(starts)], x)


def clumped_information(probs: Any, rho: float, trials: int) -> Any:
    """The sum over every outcome."""
    places = trials + len(probs) - 1
    bars = np.array(list(combinations(range(places), len(probs) - 1)))
    x = np.diff(bars, axis=1, prepend=-1, append=places) - 1
    logs, in_probs, in_rho = clumped_scores(x, probs, rho)
    scores = np.column_stack([in_probs[:, :-1] - in_probs[:, -1:], in_rho])
    return (scores.T * np.exp(logs + log_coefficients(x))) @ scores
