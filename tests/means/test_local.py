import math

import mpmath
import numpy as np
import pytest
from scipy import optimize

import mixinfer as mi
from means_cases import each_family, mixed_sample, quadrature


def moments(offsets, weights, order):
    return [weights @ offsets**j / math.factorial(j) for j in range(2, order + 1)]


def test_derivatives_match_high_precision():
    def density(mean):
        return 21 * (mean / (mean + 3)) ** 5 * (3 / (mean + 3)) ** 3

    found = mi.LocalMixture(mi.NegativeBinomial(3), 2, np.zeros(7)).derivatives(5)[0]
    with mpmath.workdps(40):
        expected = [float(mpmath.diff(density, 2, j)) for j in range(9)]
    np.testing.assert_allclose(found, expected, rtol=1e-10)


@each_family
def test_derivatives_are_fisher_orthogonal(family, mu):
    x, weights = quadrature(family)
    derivatives = mi.LocalMixture(family, mu, np.zeros(4)).derivatives(x)
    gram = (derivatives.T * weights / derivatives[:, 0]) @ derivatives
    scales = np.sqrt(np.diag(gram))
    np.testing.assert_allclose(gram / np.outer(scales, scales), np.eye(6), atol=1e-9)


@each_family
def test_a_high_order_follows_a_narrow_mixture(family, mu):
    offsets, weights = np.array([-0.1, 0.3]), np.array([0.75, 0.25])
    x = np.arange(1.0, 8)
    model = mi.LocalMixture(family, mu, moments(offsets, weights, 10))
    exact = np.exp(family.mixed(mu + offsets, weights).logpdf(x))
    np.testing.assert_allclose(model.pdf(x), exact, rtol=1e-8)
    assert abs(model.approximation(x, (mu - 0.2, mu + 0.2)).relative_error).max() < 1e-8


@each_family
@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_hard_boundary_matches_a_search(family, mu, order):
    rng = np.random.default_rng(order)
    x = quadrature(family)[0]
    if not family.discrete:
        x = np.linspace(max(family.range[0], -40) + 1e-9, 50 if family.range[0] else 600, 20_000)
    verdicts = set()
    for _ in range(40):
        sizes = family.variance(mu) ** (np.arange(2, order + 1) / 2) / 4.0 ** np.arange(order - 1)
        model = mi.LocalMixture(
            family,
            mu,
            sizes * rng.uniform(0.02, 1, order - 1) * rng.choice([-1, 1, 1, 1], order - 1),
        )
        expected = model.pdf(x).min() >= 0
        # A search cannot reach the far tails, where the top coefficient decides.
        if family.range[1] == np.inf:
            expected &= model.coefficients[-1] > 0 and (family.range[0] == 0 or order % 2 == 0)
        assert model.inside_hard_boundary() == expected
        verdicts.add(bool(expected))
    assert False in verdicts


def test_soft_boundary_of_order_three_is_the_papers():
    a, b, verdicts = 2, 5, []
    for m2, m3 in np.random.default_rng(0).uniform((-1, -8), (11, 35), (500, 2)):
        expected = 0 <= m2 <= a * b and m2**2 / a - a * m2 <= m3 <= b * m2 - m2**2 / b
        model = mi.LocalMixture(mi.Exponential(), 7, [m2 / 2, m3 / 6])
        assert model.inside_soft_boundary((7 - a, 7 + b)) == expected
        verdicts.append(expected)
    assert 50 < sum(verdicts) < 450


@pytest.mark.parametrize("order", [2, 4, 5, 6, 7])
def test_soft_boundary_holds_every_real_mixing_and_no_more(order):
    offsets, weights = np.array([-1.0, 3]), np.array([0.75, 0.25])
    model = mi.LocalMixture(mi.Poisson(), 5, moments(offsets, weights, order))
    assert model.inside_soft_boundary((4, 8))
    assert not model.inside_soft_boundary((4, 7.9))
    assert not model.inside_soft_boundary((4.1, 8))
    assert mi.LocalMixture(mi.Poisson(), 5, np.zeros(order - 1)).inside_soft_boundary((4, 8))


def test_neither_boundary_implies_the_other():
    only_soft = mi.LocalMixture(mi.Exponential(), 7, [2, -0.1])
    only_hard = mi.LocalMixture(mi.Exponential(), 7, [2, 9])
    assert only_soft.inside_soft_boundary((2, 12)) > only_soft.inside_hard_boundary()
    assert only_hard.inside_soft_boundary((2, 12)) < only_hard.inside_hard_boundary()


@each_family
@pytest.mark.parametrize("order", [3, 4])
def test_no_search_beats_the_fit(family, mu, order):
    x = mixed_sample(family, mu)
    fit = mi.LocalMixture.fit(x, family, order=order, support=(1, 8))
    assert fit.model.inside_hard_boundary()
    assert fit.model.inside_soft_boundary((1, 8))
    assert np.log(fit.model.pdf(x)).sum() == pytest.approx(fit.loglik)

    def loss(theta):
        coefficients = (
            np.r_[theta[1], 0] if isinstance(family, mi.Normal) and order == 3 else theta[1:]
        )
        if not 1 < theta[0] < 8:
            return 1e9
        model = mi.LocalMixture(family, theta[0], coefficients)
        inside = model.inside_hard_boundary() and model.inside_soft_boundary((1, 8))
        return -np.log(model.pdf(x)).sum() if inside else 1e9

    for start in ([fit.mu, *fit.coefficients], [x.mean(), 0.2, 0.02, 0.02][:order]):
        assert -optimize.minimize(loss, start, method="Nelder-Mead").fun < fit.loglik + 1e-5


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_fit_follows_its_units(unit):
    x = mixed_sample(mi.Exponential(), 3)
    plain, scaled = (mi.LocalMixture.fit(v, mi.Exponential(), order=4) for v in (x, unit * x))
    assert scaled.mu / unit == pytest.approx(plain.mu, rel=1e-4)
    np.testing.assert_allclose(
        scaled.coefficients / unit ** np.arange(2, 5), plain.coefficients, 1e-3
    )


def test_a_large_sample_recovers_the_mixing_variance():
    x = mi.Gamma(4).mixed([2.5, 3.5]).sample(200_000)
    fit = mi.LocalMixture.fit(x, mi.Gamma(4), order=4)
    assert (fit.mu, 2 * fit.coefficients[0]) == pytest.approx((3, 0.25), abs=0.02)
    assert np.log(fit.model.pdf(x)).sum() == pytest.approx(fit.loglik, abs=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mi.LocalMixture(mi.Poisson(), 0, [1]), "strictly between"),
        (lambda: mi.LocalMixture(mi.Poisson(), 1, []), "coefficients"),
        (lambda: mi.LocalMixture(mi.Binomial(2), 1, [0, 0]), "more than its trials"),
        (lambda: mi.LocalMixture.fit([1, 2], mi.Poisson(), order=1), "order"),
        (lambda: mi.LocalMixture.fit([0, 0], mi.Poisson()), "every value is 0"),
        (lambda: mi.LocalMixture.fit([1, 2], mi.Poisson(), support=(5, 9)), "cannot hold"),
        (lambda: mi.LocalMixture.fit(mi.Sample([1, 2], [0, 1]), mi.Poisson()), "censored"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(mi.InvalidInput, match=message):
        call()
