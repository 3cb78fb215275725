"""Simulated problems for the search, and a plain EM to hold it against."""

import numpy as np
from scipy import special

import mixinfer as mi


def problem(seed):
    """A true model with 2 to 10 components, from overlapping to separated, and a sample of it."""
    rng = np.random.default_rng(seed)
    components = 2 + seed % 9
    categories = int(rng.choice([2, 3, 5, 10, 30]))
    trials = int(rng.choice([20, 50, 200])) * (components if categories < 4 else 1)
    centre = rng.dirichlet(np.full(categories, 5.0))
    probs = rng.dirichlet(centre * trials * rng.choice([0.1, 0.3, 1]), components)
    truth = mi.MultinomialMixture(probs, rng.dirichlet(np.full(components, 4.0)))
    return truth, truth.sample(int(rng.choice([30, 100, 300])) * components, trials, seed=seed)


def em(x, probs, weights, steps):
    """The log-likelihood after that many steps."""
    for _ in range(steps + 1):
        joint = x @ np.log(probs.T + 1e-300) + np.log(weights + 1e-300)
        shares = special.softmax(joint, axis=1)
        sums = shares.T @ x + 1e-300
        probs, weights = sums / sums.sum(axis=1, keepdims=True), shares.mean(axis=0)
    coefficients = special.gammaln(x.sum(axis=1) + 1).sum() - special.gammaln(x + 1).sum()
    return special.logsumexp(joint, axis=1).sum() + coefficients
