"""Tests of overdispersion, of fit and of the number of components hold their level."""

import numpy as np
import pytest
from scipy import stats

import mixinfer as mi

pytestmark = pytest.mark.statistical


def multinomial(probs):
    return mi.MultinomialMixture([np.divide(probs, np.sum(probs))], [1])


def assert_level(p_values, alpha=0.05, conservative=False):
    """The count of rejections lies within the central 99.9% of its binomial distribution."""
    low, high = stats.binom.interval(0.999, len(p_values), alpha)
    rejections = np.sum(np.array(p_values) <= alpha)
    print(f"level {rejections / len(p_values):.3f} of {len(p_values)}")
    assert (0 if conservative else low) <= rejections <= high


@pytest.mark.parametrize(
    ("probs", "trials", "discrete"),
    [
        ([1, 9], [3] * 8, True),
        ([3, 7], [4, 9, 15, 2, 30, 11, 7, 20], False),
        ([5, 3, 2], [1000] * 3, False),
        (1 / np.arange(1, 41) ** 2, [10, 50] * 5, False),
        ([5, 3, 2], [5] * 6000, False),
    ],
)
def test_overdispersion(probs, trials, discrete):
    truth = multinomial(probs)
    many = len(trials) > 1000
    p_values = [
        mi.overdispersion_test(
            truth.sample(len(trials), trials, seed=seed),
            replications=None if many else 99,
            seed=seed,
            threads=1,
        ).p_value
        for seed in range(3000)
    ]
    assert_level(p_values, conservative=discrete)


def test_overdispersion_when_it_stops_early():
    truth = multinomial([3, 7])
    sizes = [4, 9, 15, 2, 30, 11]
    tests = (mi.overdispersion_test(truth.sample(6, sizes, seed=s), seed=s) for s in range(400))
    assert_level([test.p_value for test in tests], alpha=0.2)


@pytest.mark.parametrize(
    ("truth", "trials"),
    [
        (multinomial([5, 3, 2]), [8] * 40),
        (mi.BinomialMixture([0.2, 0.6], [0.6, 0.4]), [20] * 100),
        (mi.DirichletMultinomial([0.3, 0.7], 0.4), [4, 9, 15, 12] * 15),
        (mi.DirichletMultinomial(multinomial(1 / np.arange(1, 21) ** 2).probs[0], 0.2), [40] * 30),
        (mi.RandomClumped([0.5, 0.3, 0.2], 0.4), [10] * 60),
        (
            mi.DirichletMultinomialMixture([[0.2, 0.8], [0.8, 0.2]], [0.2, 0.2], [0.6, 0.4]),
            [30] * 80,
        ),
    ],
)
def test_goodness_of_fit(truth, trials):
    p_values = []
    for seed in range(600):
        counts = truth.sample(len(trials), trials, seed=seed)
        fit = type(truth).fit(counts, components=truth.n_components, threads=1)
        p_values.append(fit.goodness_of_fit(replications=39, seed=seed, threads=1).p_value)
    assert_level(p_values)


@pytest.mark.parametrize(
    "truth", [mi.BinomialMixture([0.3], [1]), mi.BinomialMixture([0.2, 0.7], [0.6, 0.4])]
)
def test_bootstrap_likelihood_ratio(truth):
    sizes = [truth.n_components, truth.n_components + 1]
    options = {"components": sizes, "criterion": "bootstrap", "replications": 19, "threads": 1}
    options["effort"] = 0.2
    assert_level(
        [
            mi.select(type(truth), truth.sample(100, 12, seed=s), seed=s, **options).p_values[1]
            for s in range(600)
        ]
    )


def test_contrasts_cover_and_rarely_flag_an_equal_category():
    probs = np.array([[0.6, 0.15, 0.2, 0.04, 0.01], [0.15, 0.6, 0.2, 0.04, 0.01]])
    truth = mi.DirichletMultinomialMixture(probs, [0.15, 0.15], [0.7, 0.3])
    missed, flagged = [], []
    for seed in range(600):
        fit = type(truth).fit(truth.sample(150, 50, seed=seed), components=2, threads=1)
        found = fit.contrasts()
        columns = np.array(found.category, dtype=int)[:5]
        true = (probs[0] - probs[1])[columns]
        missed.append(((true < found.low[:5]) | (true > found.high[:5]))[np.argsort(columns)])
        flagged.append(np.any(np.array(found.clear[:5]) & (true == 0)))
    for category, misses in enumerate(np.transpose(missed)):
        assert_level(1 - misses, conservative=category > 2)
    assert_level(1 - np.array(flagged), conservative=True)
