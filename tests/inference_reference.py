"""Plain statements of each count model's likelihood, and of the inference that follows from it."""

from functools import cache

import numpy as np
from scipy import optimize
from scipy.special import gammaln, logsumexp, xlogy

import mixinfer as mi
from information_reference import outcomes

POSTER = mi.BinomialMixture([1 / 7, 1 / 3, 2 / 3], [1 / 6, 2 / 6, 3 / 6])
_PROBS = [[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]]
TRUTHS = {
    "binomial": mi.BinomialMixture([0.2, 0.7], [0.35, 0.65]),
    "multinomial": mi.MultinomialMixture(_PROBS, [0.35, 0.65]),
    "dirichlet": mi.DirichletMultinomial(_PROBS[0], 0.4),
    "clumped": mi.RandomClumped(_PROBS[0], 0.4),
    "dirichlet-mixture": mi.DirichletMultinomialMixture(_PROBS, [0.25, 0.3], [0.35, 0.65]),
}
CLUSTERS, TRIALS = 300, 12


@cache
def fitted(name):
    truth = TRUTHS[name]
    return type(truth).fit(truth.sample(CLUSTERS, TRIALS, seed=1), components=truth.n_components)


def blocks(model):
    """The places of each run of `model.parameters` that sums to 1."""
    s, k = model.n_components, model.n_categories
    sizes = [k] * s + [2] * s * ("rho" in model.fields) + [s]
    return np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])


def logpmf(like, parameters, x):
    """Of a model with the kind and shape of `like`, whose `parameters` hold ρ² for ρ."""
    s, k = like.n_components, like.n_categories
    probs, weights = parameters[: s * k].reshape(s, k), parameters[-s:]
    squares = parameters[s * k : -s : 2, None]
    if isinstance(like, mi.RandomClumped):
        rho = np.sqrt(squares[0])
        probs, weights = (1 - rho) * probs + rho * np.eye(k), probs[0]
    if "dirichlet" in like.name:
        # An urn, drawn from one trial at a time.
        steps = np.arange(x.sum(1).max())
        balls = ((1 - squares) * probs)[..., None] + squares[..., None] * steps
        kernel = xlogy(steps < x[:, None, :, None], balls).sum((2, 3))
        kernel -= xlogy(steps < x.sum(1)[:, None, None], 1 - squares + squares * steps).sum(2)
    else:
        kernel = xlogy(x[:, None], probs).sum(2)
    return logsumexp(kernel, b=weights, axis=1) + gammaln(x.sum(1) + 1) - gammaln(x + 1).sum(1)


def parameters_at(like, theta):
    parts = np.split(theta, np.cumsum([len(block) - 1 for block in blocks(like)])[:-1])
    s = like.n_components
    parts[s:-1] = [rho**2 for rho in parts[s:-1]]
    return np.concatenate([[*part, 1 - part.sum()] for part in parts])


def derivatives(function, at, step=1e-5):
    """Central differences, along a last axis."""
    moves = step * np.eye(len(at))
    return np.stack([(function(at + d) - function(at - d)) / (2 * step) for d in moves], axis=-1)


def scores(model, x, theta=None):
    at = model.theta if theta is None else theta
    return derivatives(lambda near: logpmf(model, parameters_at(model, near), x), at)


def information(model, trials):
    """Of one cluster, as the sum over the sample space."""
    x = outcomes(trials, model.n_categories)
    slopes = scores(model, x)
    return slopes.T * np.exp(logpmf(model, model.parameters, x)) @ slopes


def observed_information(model, x):
    return -derivatives(lambda theta: scores(model, x, theta).sum(0), model.theta, 1e-4)


def profile_loss(fit, place, value, start=None):
    """Twice the loss of log-likelihood with one of `parameters` held, by default from the fit."""
    model, runs = fit.model, blocks(fit.model)
    x, rows = np.unique(fit.counts.values, axis=0, return_inverse=True)
    frequencies = np.bincount(rows.ravel(), fit.counts.frequencies)

    def loss(roots):
        parameters = roots**2 + 1e-30
        parameters[place] = 0
        for run in runs:
            parameters[run] *= (1 - value * (place in run)) / parameters[run].sum()
        parameters[place] = value
        return 2 * (fit.loglik - frequencies @ logpmf(model, parameters, x))

    start = model.parameters if start is None else start
    return optimize.minimize(loss, np.sqrt(start + 1e-3), options={"gtol": 1e-2}).fun
