"""Slow, plain statements of the information of a multinomial mixture, and models to try it on."""

from itertools import combinations

import mpmath
import numpy as np
from scipy.linalg import block_diag
from scipy.special import gammaln, logsumexp

import mixinfer as mi


def outcomes(trials, categories):
    slots = trials + categories - 1
    bars = np.array(list(combinations(range(slots), categories - 1)))
    return np.diff(bars, axis=1, prepend=-1, append=slots) - 1


def _labelled(probs, weights, trials):
    """The log-probability of each outcome with each label, and its complete-data score in θ."""
    s, k = probs.shape
    x = outcomes(trials, k)
    coefficient = gammaln(trials + 1) - gammaln(x + 1).sum(1, keepdims=True)
    scores = np.zeros((len(x), s, s * k - 1))
    for label, p in enumerate(probs):
        start = label * (k - 1)
        scores[:, label, start : start + k - 1] = x[:, :-1] / p[:-1] - x[:, -1:] / p[-1]
        of_weights = np.eye(s)[label] / weights
        scores[:, label, s * (k - 1) :] = of_weights[:-1] - of_weights[-1]
    return coefficient + x @ np.log(probs).T + np.log(weights), scores


def summed(probs, weights, trials):
    """The information, as the sum over the sample space."""
    log_joint, scores = _labelled(probs, weights, trials)
    log_f = logsumexp(log_joint, axis=1, keepdims=True)
    score = np.einsum("nl,nlq->nq", np.exp(log_joint - log_f / 2), scores)
    return score.T @ score


def complete_data(probs, weights, trials):
    """The information had the labels been seen, as the sum over outcomes and labels."""
    log_joint, scores = _labelled(probs, weights, trials)
    return np.einsum("nl,nlp,nlq->pq", np.exp(log_joint), scores, scores)


def closed_inverse(probs, weights, trials):
    def block(p):
        return (np.diag(p) - np.outer(p, p))[:-1, :-1]

    blocks = [block(p) / (trials * w) for p, w in zip(probs, weights, strict=True)]
    return block_diag(*blocks, block(weights))


def precise_binomial_variances(probs, weights, trials):
    """The diagonal of the inverse information of a binomial mixture, in 80 digits."""
    with mpmath.workdps(80):
        p = [mpmath.mpf(value) for value in probs]
        w = [mpmath.mpf(value) for value in weights[:-1]]
        w.append(1 - sum(w))
        total = mpmath.zeros(2 * len(p) - 1)
        for x in range(trials + 1):
            y = [mpmath.binomial(trials, x) * q**x * (1 - q) ** (trials - x) for q in p]
            slopes = [
                a * b * (x / q - (trials - x) / (1 - q)) for a, b, q in zip(w, y, p, strict=True)
            ]
            slope = mpmath.matrix(slopes + [value - y[-1] for value in y[:-1]])
            total += slope * slope.T / mpmath.fdot(w, y)
        inverse = total**-1
        return np.array([float(inverse[i, i]) for i in range(inverse.rows)])


def scaled_error(model, trials, a, b):
    """The largest finite |a − b| where the approximate information has a unit diagonal."""
    scale = np.sqrt(np.diag(model.information(trials, method="approximate").matrix))
    free = np.ix_(*[np.isfinite(scale) & (scale > 0)] * 2)
    scale = scale[free[1][0]]
    return np.max(np.abs(a[free] - b[free]) / np.outer(scale, scale), initial=0)


def stderr_error(a, b):
    """The largest relative difference in the standard errors of two informations."""
    ours, theirs = np.diag(a.inverse()), np.diag(b.inverse())
    return np.max(np.abs(np.sqrt(ours[theirs > 0] / theirs[theirs > 0]) - 1), initial=0)


def spaced_model(rng, components, categories, trials, gap):
    """Components whose log-likelihood ratios have a standard deviation near `gap`."""
    centre = rng.dirichlet(np.full(categories, 20.0))
    spread = gap / np.sqrt(2 * trials) * rng.normal(size=(components, categories))
    probs = centre * np.exp(spread)
    weights = rng.dirichlet(np.full(components, 8.0))
    return mi.MultinomialMixture(probs / probs.sum(1, keepdims=True), weights)


KINDS = ["plain", "near-equal", "tiny-weight", "rare-category", "zeros", "unequal-sizes"]


def hard_model(rng, kind, components):
    """A model that is small enough to enumerate, and its cluster sizes."""
    k = rng.integers(2, 6)
    trials = np.array([rng.integers(2 * components, 40)])
    probs = rng.dirichlet(np.full(k, 4.0), components)
    weights = rng.dirichlet(np.full(components, 4.0))
    if kind == "near-equal":
        probs[1] = probs[0] + rng.uniform(0.08, 0.3) * (probs[1] - probs[0])
    elif kind == "tiny-weight":
        weights[rng.integers(components)] = 10 ** rng.uniform(-6, -3)
    elif kind == "rare-category":
        probs[rng.integers(components), rng.integers(k)] = 10 ** rng.uniform(-7, -3)
    elif kind == "zeros":
        probs[rng.integers(components, size=2), rng.integers(k - 1)] = 0
    elif kind == "unequal-sizes":
        trials = np.concatenate([trials, [0, 1, 2, 2], rng.integers(1, 40, size=5)])
    probs /= probs.sum(1, keepdims=True)
    return mi.MultinomialMixture(probs, weights / weights.sum()), trials
