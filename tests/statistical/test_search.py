"""How often the default fit reaches the best maximum that anything finds."""

import numpy as np
import pytest

import mixinfer as mi
from search_cases import em, problem

pytestmark = pytest.mark.statistical

PROBLEMS = range(1000, 1090)
SEEDS = 20


def gaps(case):
    truth, x = problem(case)
    counts = mi.Counts(x)

    def loglik(**options):
        return mi.MultinomialMixture.fit(counts, components=truth.n_components, **options).loglik

    found = np.array([loglik(seed=seed) for seed in range(SEEDS)])
    longer = loglik(seed=SEEDS, effort=10)
    return max(found.max(), longer, em(x, truth.probs, truth.weights, 300)) - found


def test_the_default_reaches_the_best_known_maximum():
    shortfalls = np.concatenate([gaps(case) for case in PROBLEMS])
    reached = np.mean(shortfalls < 1e-4)
    print(f"reached in {reached:.2%} of {len(shortfalls)} fits; worst gap {shortfalls.max():.3f}")
    assert reached >= 0.99
