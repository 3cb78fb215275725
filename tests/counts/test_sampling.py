"""Every route of the samplers, against `logpmf` or SciPy."""

import itertools

import numpy as np
import pytest
from scipy import stats

import mixinfer as mi
from pearson import assert_drawn_from, assert_fits

PROBS = [[0.2, 0.3, 0.5], [0.7, 0.299, 0.001]]
MODELS = [
    mi.MultinomialMixture(PROBS, [0.3, 0.7]),
    mi.MultinomialMixture([[0.5, 0, 0.5], [0, 0, 1]], [0.9, 0.1]),
    mi.DirichletMultinomial(PROBS[0], 0.4),
    mi.DirichletMultinomial(PROBS[1], 0.95),
    mi.DirichletMultinomial(PROBS[0], 1e-8),
    mi.RandomClumped(PROBS[1], 0.3),
    mi.DirichletMultinomialMixture(PROBS, [0.1, 0.6], [0.5, 0.5]),
    mi.DirichletMultinomialMixture(PROBS, [0, 0.6], [0.5, 0.5]),
]


def assert_follows(model, trials, rows, frequencies=None):
    assert (rows.sum(axis=1) == trials).all()
    pairs = np.array(list(itertools.product(range(trials + 1), repeat=2)))
    possible = pairs.sum(axis=1) <= trials
    outcomes = np.column_stack([pairs, trials - pairs.sum(axis=1)])[possible]
    seen = np.bincount(rows[:, 0] * (trials + 1) + rows[:, 1], frequencies, len(pairs))
    assert_fits(seen[possible], model.pmf(outcomes))


def assert_binomial(values, trials, probability):
    assert_drawn_from(values, stats.binom(trials, probability))


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("trials", [1, 2, 7, 45, 150])
@pytest.mark.parametrize("equal_sizes", [True, False])
def test_rows_follow_the_pmf(model, trials, equal_sizes):
    # One cluster of another size keeps the sampler from listing the outcomes.
    sizes = np.full(40_000, trials)
    sizes[-1] += not equal_sizes
    assert_follows(model, trials, model.sample(len(sizes), sizes, seed=trials)[:-1])


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize(("n", "trials"), [(10**7, 6), (300, 150)])
def test_the_samples_of_a_study_follow_the_pmf(model, n, trials):
    study = mi.study(model, n=n, trials=trials, replications=1, start="search", statistics=[])
    samples = [study.sample(i) for i in range(200)]
    rows = np.vstack([sample.values for sample in samples])
    assert_follows(model, trials, rows, np.concatenate([s.frequencies for s in samples]))


@pytest.mark.parametrize(
    ("trials", "probability"),
    [
        (11, 0.5),
        (32, 0.5),
        (200, 0.0799),
        (200, 0.0801),
        (10**6, 0.3),
        (10**6, 1e-7),
        (10**6, 1 - 1e-5),
        (10**12, 0.5),
        (10**12, 3e-13),
        (10**12, 2e-11),
    ],
)
def test_tiny_and_huge_binomials(trials, probability):
    sizes = np.append(np.full(200_000, trials), 0)
    rows = mi.BinomialMixture([probability], [1]).sample(len(sizes), sizes, seed=1)
    assert_binomial(rows[:-1, 0], trials, probability)
    # Without clumping, this model draws the same distribution one row at a time.
    rows = mi.RandomClumped([probability, 1 - probability], 0).sample(len(sizes), sizes, seed=1)
    assert_binomial(rows[:-1, 0], trials, probability)


@pytest.mark.parametrize("trials", [30, 1000, 10**11])
def test_each_margin_of_many_categories_is_binomial(trials):
    probs = np.append(0.5 ** np.arange(1, 38), [0.5**37, 0])
    rows = mi.MultinomialMixture([probs], [1]).sample(20_000, trials, seed=2)
    assert (rows.sum(axis=1) == trials).all()
    assert not rows[:, -1].any()
    for column in np.flatnonzero(probs * trials > 0.01):
        assert_binomial(rows[:, column], trials, probs[column])


@pytest.mark.parametrize("trials", [10**6, 10**9])
def test_huge_overdispersed_clusters_have_beta_shares(trials):
    model = mi.DirichletMultinomial([0.02, 0.98], 0.1)
    shares = model.sample(20_000, trials, seed=3)[:, 0] / trials
    assert stats.kstest(shares, stats.beta(*model.alpha).cdf).pvalue > 1e-4


@pytest.mark.parametrize("precision", [1e-4, 0.1, 2, 4.1, 300, 1e8])
def test_each_share_of_many_categories_is_beta(precision):
    model = mi.DirichletMultinomial([0.05, 0.25, 0, 0.2, 0.5], (1 + precision) ** -0.5)
    rows = model.sample(200_000, 10**12, seed=6)
    assert (rows.sum(axis=1) == 10**12).all()
    assert not rows[:, 2].any()
    for column in 0, 1, 3, 4:
        beta = stats.beta(model.alpha[column], precision - model.alpha[column])
        # Nearer an end, a count is too coarse to show its share.
        assert_drawn_from(rows[:, column] / 1e12, beta, within=(1e-8, 1 - 1e-8))


@pytest.mark.parametrize("model", MODELS[::2], ids=repr)
@pytest.mark.parametrize("trials", [5, 5000])
def test_threads_do_not_change_a_sample_but_the_seed_does(model, trials):
    one = model.sample(100_000, trials, seed=4, threads=1)
    assert np.array_equal(one, model.sample(100_000, trials, seed=4, threads=3))
    assert not np.array_equal(one, model.sample(100_000, trials, seed=5))
