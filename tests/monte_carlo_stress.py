"""Monte Carlo information against enumeration, on models whose information rests on rare outcomes.

`python tests/monte_carlo_stress.py 30000` runs that many, and prints the seed of each that fails.
"""

import sys

import numpy as np

import mixinfer as mi
from information_reference import scaled_error, stderr_error

# The reported errors are standard errors, so a true one may be some times larger.
SLACK = 6
MOST_TRIALS = {2: 300, 3: 70, 4: 24, 5: 14, 7: 7, 12: 4}


def rare_model(seed):
    """A model with any of: tiny probabilities, zeros, tiny weights and near-equal components."""
    rng = np.random.default_rng(seed)
    s, k = (
        rng.choice([2, 2, 3, 3, 4]),
        rng.choice(list(MOST_TRIALS), p=np.r_[4, 6, 4, 2, 1, 1] / 18),
    )
    probs = rng.gamma(rng.choice([0.5, 1, 10]), size=(s, k)) + 1e-6
    if rng.random() < 0.4:
        near = rng.integers(2, s + 1)
        probs[:near] = probs[0] * np.exp(10 ** rng.uniform(-3, 0) * rng.normal(size=(near, k)))
    minor = probs < probs.max(1, keepdims=True)
    if rng.random() < 0.3:
        probs[:, rng.integers(k)] *= 10 ** rng.uniform(-7, -1)
    if rng.random() < 0.5:
        rare = minor & (rng.random((s, k)) < 0.3)
        probs[rare] *= 10 ** rng.uniform(-9, -1, rare.sum())
    probs = np.maximum(probs / probs.sum(1, keepdims=True), 2e-12)
    if rng.random() < 0.1:
        probs[minor & (rng.random((s, k)) < 0.2)] = 0
    weights = rng.gamma(2, size=s)
    if rng.random() < 0.4:
        light = rng.permutation(s)[: rng.integers(1, s)]
        weights[light] *= 10 ** rng.uniform(-12, -1, len(light))

    trials = rng.integers(2, MOST_TRIALS[k] + 1, size=rng.choice([1, 1, 3]))
    if rng.random() < 0.1:
        trials = np.r_[trials, np.full(int(10 ** rng.uniform(1, 4.5)), rng.integers(1, 4))]
    probs /= probs.sum(1, keepdims=True)
    return mi.MultinomialMixture(probs, weights / weights.sum()), trials


def misses(seed):
    """The true errors of the entries and of the standard errors, over those that are reported."""
    model, trials = rare_model(seed)
    exact = model.information(trials, method="enumerate", threads=1)
    info = model.information(trials, method="monte-carlo", tol=0.05, seed=seed, threads=1)
    entries = scaled_error(model, trials, info.matrix, exact.matrix) / (info.error + exact.error)
    if not (info.identified and exact.identified):
        return entries, np.nan
    claimed = info.relative_error + exact.relative_error
    return entries, stderr_error(info, exact) / claimed if claimed < 0.1 else np.nan


def main(count, first=0):
    ratios = np.array([misses(seed) for seed in range(first, first + count)])
    failed = np.flatnonzero((ratios > SLACK).any(1))
    for i in failed:
        print(first + i, "misses by {:.1f} and {:.1f}".format(*ratios[i]))
    for name, column in zip(["error", "relative_error"], ratios.T, strict=True):
        quantiles = np.nanquantile(column, [0.5, 0.99, 1])
        print("true over {}: median {:.2f}, 99% {:.2f}, most {:.2f}".format(name, *quantiles))
    print(f"{count} models, {np.isfinite(ratios[:, 1]).sum()} with errors, {len(failed)} failures")
    return len(failed) > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
