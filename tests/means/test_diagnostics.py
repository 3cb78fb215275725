import numpy as np
import pytest
from scipy import stats

import mixinfer as mi
from means_cases import each_family, mixed_sample
from means_stress import log_likelihoods


@each_family
def test_the_profile_is_concave_and_meets_the_interval(family, mu):
    x = mixed_sample(family, mu)
    answer = mi.infer_mean(x, family)
    profile = answer.profile()
    assert profile.means[0] < answer.interval[0] < answer.interval[1] < profile.means[-1]
    slopes = np.diff(profile.loglik) / np.diff(profile.means)
    assert (np.diff(slopes) < 0.01).all()
    assert (profile.loglik >= profile.unmixed_loglik - 1e-3).all()
    np.testing.assert_allclose(
        profile.unmixed_loglik, log_likelihoods(x, family, profile.means).sum(0)
    )
    at = answer.profile([answer.interval[1], answer.estimate, answer.interval[0], 1e6]).loglik
    drops = [answer.cutoff, 0, answer.cutoff, np.inf]
    np.testing.assert_allclose(answer.loglik - at, drops, atol=1e-3)


@each_family
def test_a_wider_support_gives_a_wider_interval(family, mu):
    x = mixed_sample(family, mu)
    answer = mi.infer_mean(x, family)
    found = answer.sensitivity()
    assert list(answer.support) in found.supports.tolist()
    assert (np.diff(found.intervals[:, 1]) > -1e-3).all()
    last = mi.infer_mean(x, family, support=found.supports[-1])
    assert tuple(found.intervals[-1]) == last.interval
    assert answer.sensitivity([(1, 10)]).supports.tolist() == [[1, 10]]


def test_deletion_repeats_the_analysis():
    x, counts = np.array([3.0, 1, 40, 7, 1, 99]), np.array([2, 1, 1, 3, 4, 0])
    answer = mi.infer_mean(x, mi.Exponential(), frequencies=counts)
    influence = answer.influence()
    assert influence.method == "deletion"
    for row in range(5):
        without = mi.infer_mean(x, mi.Exponential(), frequencies=counts - (np.arange(6) == row))
        changes = influence.low[row], influence.high[row]
        np.testing.assert_allclose(np.add(answer.interval, changes), without.interval, 1e-6)
        assert answer.estimate + influence.estimate[row] == pytest.approx(without.estimate)
    assert influence.high[5] == 0


def test_the_derivative_is_close_to_deletion_in_a_large_sample():
    x = mixed_sample(mi.Gamma(3), 3, 600)
    answer = mi.infer_mean(x, mi.Gamma(3), support=(0.1, 30))
    derivative, deletion = answer.influence(), answer.influence("deletion")
    assert derivative.method == "derivative"
    for name in ("estimate", "low", "high"):
        exact = getattr(deletion, name)
        assert np.median(abs(getattr(derivative, name) - exact)) < 0.03 * exact.std()


@pytest.mark.parametrize("digits", [0, 2, 12])
def test_survival_agrees_with_scipy_on_ties_and_both_signs(digits):
    rng = np.random.default_rng(digits)
    x, censored = rng.normal(0, 2, 5000).round(digits), rng.random(5000) < 0.3
    curves = mi.infer_mean(x, mi.Normal(2), censored=censored).survival()
    peer = stats.ecdf(stats.CensoredData.right_censored(x, censored)).sf
    np.testing.assert_allclose(curves.observed, peer.evaluate(curves.values - 1e-13))


def test_survival_is_kaplan_and_meiers():
    answer = mi.infer_mean([1, 2, 2, 3, 4.0], mi.Exponential(), censored=[0, 1, 0, 0, 0])
    curves = answer.survival()
    steps = np.array([1, 0.8, 0.6, 0.3])[np.searchsorted([1, 2, 3], curves.values)]
    np.testing.assert_allclose(curves.observed, steps)
    tails = np.exp(-curves.values[:, None] / answer.mixing.means)
    np.testing.assert_allclose(curves.mixed, tails @ answer.mixing.weights)
    np.testing.assert_allclose(curves.unmixed, np.exp(-curves.values / 3), rtol=1e-6)
