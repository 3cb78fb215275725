import pickle

import mpmath
import numpy as np
import pytest
from scipy import stats

import mixinfer as mi
from means_cases import each_family, quadrature
from means_stress import log_likelihoods
from pearson import assert_drawn_from


@each_family
def test_density_matches_scipy(family, mu):
    x = quadrature(family)[0]
    expected = log_likelihoods(x, family, np.array([mu]))[:, 0]
    np.testing.assert_allclose(family.logpdf(x, mu), expected, rtol=1e-12, atol=1e-12)


@each_family
def test_mean_and_variance_are_those_stated(family, mu):
    x, weights = quadrature(family)
    mass = weights * np.exp(family.logpdf(x, mu))
    assert [mass.sum(), mass @ x] == pytest.approx([1, mu])
    assert mass @ (x - mu) ** 2 == pytest.approx(family.variance(mu))


@each_family
def test_draws_follow_the_mixture(family, mu):
    mixing = family.mixed([mu / 2, 2 * mu], [0.7, 0.3])
    draws = mixing.sample(20_000, seed=3)
    for cut in (1, 3, 6):
        tails = np.exp(log_likelihoods(cut, family, mixing.means, censored=True))[0]
        assert (
            stats.binomtest((draws >= cut).sum(), draws.size, tails @ mixing.weights).pvalue > 1e-3
        )


@pytest.mark.parametrize(
    ("family", "distribution"),
    [
        (mi.Normal(2), stats.norm(3, 2)),
        (mi.Exponential(), stats.expon(0, 3)),
        (mi.NegativeBinomial(0.3), stats.nbinom(0.3, 0.3 / 3.3)),
        *[(mi.Gamma(a), stats.gamma(a, 0, 3 / a)) for a in (1e-3, 0.2, 0.999, 1.001, 3, 80, 1e6)],
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_draws_are_right_far_into_the_tails(family, distribution):
    draws = family.mixed([3]).sample(1_000_000, seed=1)
    assert_drawn_from(draws, distribution, within=(1e-300 if family.range[0] == 0 else -99, np.inf))


def test_large_counts_keep_their_digits():
    x, mean = 10**12, 10**12 + 3 * 10**6
    with mpmath.workdps(50):
        expected = x * mpmath.log(mean) - mean - mpmath.loggamma(x + 1)
    assert mi.Poisson().logpdf(x, mean) == pytest.approx(float(expected), abs=1e-8)


def test_impossible_values_have_no_density():
    assert (mi.Poisson().logpdf([-1, 0.5, np.inf], 2) == -np.inf).all()
    assert mi.Binomial(3).logpdf([0, 3, 4], 3).tolist() == [-np.inf, 0, -np.inf]
    assert mi.Poisson().logpdf([0, 1], 0).tolist() == [0, -np.inf]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mi.Gamma(0), "shape"),
        (lambda: mi.Normal(-1), "sd"),
        (lambda: mi.Normal("wide"), "sd"),
        (lambda: mi.Binomial(2.5), "trials"),
        (lambda: mi.Binomial([3, 4]), "exposure=trials"),
        (lambda: mi.NegativeBinomial(np.nan), "size"),
        (lambda: mi.Exponential().logpdf(1, 0), "mean"),
        (lambda: mi.Poisson().mixed([1, 2], [0.5, 0.6]).sample(3), "add up to 1"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises(mi.InvalidInput, match=message):
        make()


@each_family
def test_families_are_values(family, mu):
    assert pickle.loads(pickle.dumps(family)) == family
