"""Plain NumPy and SciPy statements of the methods for a mean of exponential lifetimes."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import optimize, special, stats


def likelihood(x: Any, means: Any, censored: Any = False, exposure: Any = 1) -> Any:
    scales = np.reshape(exposure, (-1, 1)) * means
    return np.exp(-x[:, None] / scales) / np.where(np.reshape(censored, (-1, 1)), 1, scales)


def profile_interval(matrix: Any, means: Any) -> list[float]:
    """The maximum, then the least and the greatest mean within the cut-off, each by SLSQP."""
    n, size = matrix.shape

    def loglik(w: Any) -> Any:
        return np.log((matrix @ w).clip(1e-300)).mean()

    def score(w: Any) -> Any:
        return 1 / (matrix @ w).clip(1e-300) @ matrix / n

    def solve(objective: Any, start: Any, *floors: Any) -> Any:
        rules = [optimize.LinearConstraint(np.ones(size), 1, 1), *floors]
        options = {"bounds": [(0, 1)] * size, "constraints": rules, "tol": 1e-3 / n}
        return optimize.minimize(objective, start, jac=True, method="SLSQP", **options).x

    best = solve(lambda w: (-loglik(w), -score(w)), np.full(size, 1 / size))
    lowest = loglik(best) - stats.t.ppf(0.975, n - 1) ** 2 / (2 * n)
    floor = optimize.NonlinearConstraint(loglik, lowest, np.inf, score)
    slopes = np.outer([1, -1], means / (means @ best))
    return [means @ solve(lambda w, s=s: (s @ w, s), best, floor) for s in slopes]


def gibbs(matrix: Any, means: Any, sweeps: int) -> Any:
    """Draws of the mean under Dirichlet weights of total mass 1, by allocating each row."""
    rng, size = np.random.default_rng(0), means.size
    weights, draws = np.full(size, 1 / size), np.empty(sweeps)
    for sweep in range(sweeps):
        sums = np.cumsum(matrix * weights, axis=1)
        chosen = (sums < rng.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1)
        weights = rng.dirichlet(np.bincount(chosen, minlength=size) + 1 / size)
        draws[sweep] = weights @ means
    return draws


def effective_size(draws: Any) -> float:
    """From the autocorrelations up to the first negative one."""
    power = np.abs(np.fft.rfft(draws - draws.mean(), 2 * draws.size)) ** 2
    covariances = np.fft.irfft(power)[: draws.size]
    correlations = covariances[: np.argmax(covariances < 0)] / covariances[0]
    return float(draws.size / (2 * correlations.sum() - 1))


def kaplan_meier(x: Any, censored: Any) -> Any:
    return stats.ecdf(stats.CensoredData.right_censored(x, censored)).sf


def local_ratio(x: Any, mu: float, alpha: float, beta: float) -> Any:
    """The cubic local mixture over the exponential density."""
    second, third = special.eval_laguerre([[2], [3]], x / mu)
    return 1 + 2 * alpha * second / mu**2 - 6 * beta * third / mu**3


def local_fit(x: Any, support: tuple[float, float]) -> Any:
    """The cubic by SLSQP from one start, with the hard boundary on a grid."""

    def loss(theta: Any) -> Any:
        return (np.log(theta[0]) + x / theta[0] - np.log(local_ratio(x, *theta).clip(1e-9))).mean()

    def walls(theta: Any) -> Any:
        a, b, m2, m3 = theta[0] - support[0], support[1] - theta[0], 2 * theta[1], 6 * theta[2]
        soft = [m2, m3 - m2**2 / a + a * m2, b * m2 - m2**2 / b - m3]
        return np.r_[soft, local_ratio(np.linspace(0, 40 * theta[0], 200), *theta)]

    start, bounds = [x.mean(), 0.01 * x.var(), 0], [support, (0, None), (0, None)]
    rule = {"type": "ineq", "fun": walls}
    return optimize.minimize(loss, start, bounds=bounds, constraints=rule, tol=1e-9).x


def expansion(x: Any, mu: float, means: Any) -> tuple[Any, Any]:
    """The spectrum, and each number of terms' error in the log-likelihood at the fitted mixing."""
    central, matrix = likelihood(x, np.array([mu])), likelihood(x, means)
    weights = np.full(means.size, 1 / means.size)
    for _ in range(50):
        weights *= 1 / (matrix @ weights) @ matrix / x.size
    differences = matrix - central * (1 + np.outer(x - mu, means - mu) / mu**2)
    _, values, vectors = np.linalg.svd(differences / np.sqrt(central), full_matrices=False)
    terms = differences @ vectors.T * (vectors @ weights)
    remainders = np.cumsum(terms[:, ::-1], axis=1) / (matrix @ weights)[:, None]
    return values**2, np.abs(np.log1p(-remainders.clip(max=1 - 1e-16))).sum(axis=0)[::-1]


def in_hull(points: Any, point: Any) -> bool:
    equations = np.vstack([points.T, np.ones(len(points))])
    found = optimize.linprog(np.zeros(len(points)), A_eq=equations, b_eq=np.r_[point, 1])
    return bool(found.success)
