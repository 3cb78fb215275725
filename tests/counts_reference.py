"""The log-probability of every count model in plain NumPy, for any batch of parameter vectors."""

import numpy as np
from scipy.special import gammaln, xlogy

import mixinfer as mi


def blocks(model):
    """The slices of `model.parameters` that each sum to 1."""
    s, k = model.n_components, model.n_categories
    sizes = [k] * s + [2] * s * ("rho" in model.fields) + [s]
    return [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]


def _log_sum_exp(terms):
    return np.logaddexp.reduce(terms, axis=-1)


def _log_urn(fresh, copy, x):
    """The sum of log(fresh + i copy) over i < x."""
    z = fresh / copy
    by_gammas = xlogy(1, fresh) + xlogy(x - 1, copy) + gammaln(z + x) - gammaln(z + 1)
    # Where z is large the gamma functions cancel, and Stirling's series takes over.
    series = (z + x - 0.5) * np.log1p(x / z) - x + (1 / (z + x) - 1 / z) / 12
    by_series = xlogy(x, fresh) + np.where(z < 1e200, series, 0)
    return np.where(x == 0, 0, np.where(z < 1e4, by_gammas, by_series))


def logpmf(model, x, parameters=None):
    """A row for each vector of `parameters`, by default the model's own; a column for each of x."""
    values = np.atleast_2d(model.parameters if parameters is None else parameters)
    s, k = model.n_components, model.n_categories
    probs = values[:, : s * k].reshape(-1, 1, s, k)
    x = np.asarray(x, float)[:, None]
    trials = x.sum(-1, keepdims=True)
    with np.errstate(all="ignore"):
        if "rho" not in model.fields:
            kernels = xlogy(x, probs).sum(-1)
        else:
            dispersion = values[:, s * k : -s].reshape(-1, 1, s, 2)
            squared, rest = dispersion[..., :1], np.maximum(dispersion[..., 1:], 1e-200)
            if isinstance(model, mi.RandomClumped):
                unled = xlogy(x, probs * rest / (1 + np.sqrt(squared)))
                led = xlogy(x, probs * rest / (1 + np.sqrt(squared)) + np.sqrt(squared))
                by_leader = np.where(np.eye(k, dtype=bool), led[..., None], unled[..., None])
                kernels = _log_sum_exp(np.log(probs) + by_leader.sum(-2))
            else:
                divisor = _log_urn(rest, squared, trials)[..., 0]
                kernels = _log_urn(rest * probs, squared, x).sum(-1) - divisor
            kernels[(dispersion[..., 1] == 0) & ((x > 0).sum(-1) > 1)] = -np.inf
        mixed = _log_sum_exp(kernels + np.log(values[:, None, -s:]))
    return mixed + gammaln(trials + 1).ravel() - gammaln(x + 1).sum(-1).ravel()


def rounding(x):
    """For each row, how far rounding may take `logpmf` from the truth."""
    trials = np.sum(x, axis=-1)
    return 1e-10 + 1e-14 * trials * np.log(trials + 2.0)
