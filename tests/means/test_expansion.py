import pickle

import numpy as np
import pytest
from scipy import optimize

import mixinfer as mi
from means_cases import each_family, mixed_sample, quadrature
from shared_data import data_file

each_kernel = pytest.mark.parametrize("kernel", ["data", "integral"])
SUPPORT = (2, 4.5)


@pytest.mark.parametrize(
    ("half_width", "kernel", "ratios"),
    [
        (0.1, "data", [1.4230724e-5, 1.0720670e-10, 4.0651390e-15, 1.0766e-20]),
        (0.1, "integral", [1.2075117e-4, 2.7680427e-9, 2.2011692e-13, 7.0859e-18]),
        (5, "data", [0.021203643, 0.0012957522, 4.4722848e-5, 3.2852862e-6]),
        (5, "integral", [0.31488889, 0.019993023, 0.0042416579, 3.6668821e-4]),
    ],
)
def test_eigenvalues_match_sixty_digits(half_width, kernel, ratios):
    x, mu = np.loadtxt(data_file("two_exponentials.csv"), skiprows=1), 7.18954
    support = (mu - half_width, mu + half_width)
    basis = mi.expand(mi.Exponential(), mu, support=support, x=x, kernel=kernel, orthogonal=False)
    np.testing.assert_allclose(basis.eigenvalues[1:5] / basis.eigenvalues[0], ratios, rtol=1e-4)


@each_family
@each_kernel
def test_each_function_integrates_to_zero_and_is_orthogonal_to_the_score(family, mu, kernel):
    x, weights = quadrature(family)
    options = {"support": SUPPORT, "x": mixed_sample(family, mu), "kernel": kernel, "terms": 5}
    orthogonal, raw = (mi.expand(family, mu, orthogonal=o, **options) for o in (True, False))
    for basis in (orthogonal, raw):
        np.testing.assert_allclose(weights @ basis.functions(x), 0, atol=1e-11)
    score = weights * (x - mu) / family.variance(mu)
    np.testing.assert_allclose(score @ orthogonal.functions(x), 0, atol=1e-11)
    assert abs(score @ raw.functions(x)[:, 0]) > 0.01


@each_family
@each_kernel
@pytest.mark.parametrize("orthogonal", [True, False])
def test_the_error_identity(family, mu, kernel, orthogonal):
    data = mixed_sample(family, mu)
    basis = mi.expand(
        family, mu, support=SUPPORT, x=data, kernel=kernel, terms=3, orthogonal=orthogonal
    )
    x, weights = (data, 1) if kernel == "data" else quadrature(family)
    series = basis.approximation(x)
    errors = (weights / np.exp(family.logpdf(x, mu))) @ (series.exact - series.approximate) ** 2
    expected = basis.eigenfunctions[:, 3:] ** 2 @ basis.eigenvalues[3:]
    np.testing.assert_allclose(errors, expected, rtol=1e-6)
    assert basis.error_bound() == pytest.approx(errors.max(), rel=1e-6)
    gram = basis.eigenfunctions.T @ basis.eigenfunctions * 2.5 / 50
    np.testing.assert_allclose(gram, np.eye(50), atol=1e-12)


@each_family
def test_the_bound_holds_for_mixings_on_and_off_the_support(family, mu):
    x = mixed_sample(family, mu)
    basis = mi.expand(family, mu, support=SUPPORT, x=x, terms=4)

    def error(means, weights, inside):
        alpha = basis.coefficients(means[:inside], weights[:inside] / sum(weights[:inside]))
        model = basis.pdf(x, alpha * sum(weights[:inside]))
        remainder = np.exp(family.mixed(means, weights).logpdf(x)) - model
        return (remainder**2 / np.exp(family.logpdf(x, mu))).sum()

    assert error(np.array([2.4, 3.9]), np.array([0.6, 0.4]), 2) <= basis.error_bound()
    wider = error(np.array([2.9, 7.9]), np.array([0.98, 0.02]), 1)
    assert basis.error_bound() < wider <= basis.error_bound(outside_mass=0.02)


def test_a_small_support_gives_the_local_mixture():
    x = np.linspace(0.1, 20, 30)
    basis = mi.expand(mi.Exponential(), 3, support=(2.999, 3.001), kernel="integral", terms=2)
    derivatives = mi.LocalMixture(mi.Exponential(), 3, [0, 0]).derivatives(x)
    for j in range(2):
        assert abs(np.corrcoef(basis.functions(x)[:, j], derivatives[:, j + 2])[0, 1]) > 0.9999


def test_terms_follow_the_share_or_the_likelihood():
    family = mi.Exponential()
    x = family.mixed([2, 20]).sample(50, seed=1)
    options = {"support": (2, 30), "x": x, "orthogonal": False}
    by_share, by_error = (
        mi.expand(family, 10, share=0.99, **options),
        mi.expand(family, 10, **options),
    )
    assert by_share.shares[by_share.terms - 1] < 0.99 <= by_share.shares[by_share.terms]
    assert by_share.terms < by_error.terms

    likelihood = np.exp([family.logpdf(x, mean) for mean in by_error.means]).T
    weights = mi.mixing_weights(likelihood).weights
    series = by_error.pdf(x, by_error.coefficients(by_error.means, weights))
    error = abs(np.log(series / (likelihood @ weights))).sum()
    assert error == pytest.approx(by_error.loglik_errors[by_error.terms], rel=1e-3)
    assert error <= 0.01 < by_error.loglik_errors[1 : by_error.terms].min()

    counted = mi.effective_terms(family, 10, x=x, supports=[(9.9, 10.1), (1, 100)])
    assert counted.by_likelihood[0] < counted.by_likelihood[1] < 15


@pytest.mark.parametrize("threads", [1, 3])
def test_the_terms_needed_are_those_of_each_expansion(threads):
    family, supports = mi.Poisson(), [(4 / ratio, 4 * ratio) for ratio in (1.1, 2, 5, 9)]
    options = {"x": family.mixed([2, 7]).sample(400), "grid": 60, "spacing": "stabilised"}
    counted = mi.effective_terms(family, 4, supports=supports, threads=threads, **options)
    bases = [mi.expand(family, 4, support=support, **options) for support in supports]
    assert counted.by_likelihood.tolist() == [basis.terms for basis in bases]
    assert counted.by_share.tolist() == [basis.terms_for_share(0.9999) for basis in bases]


def test_the_terms_needed_stop_growing_past_the_data():
    family = mi.Exponential()
    x = family.mixed([2, 20]).sample(50, seed=1)
    supports = [(10 / ratio, 10 * ratio) for ratio in (2, 1e3, 1e5)]
    near, far, further = mi.effective_terms(family, 10, x=x, supports=supports).by_likelihood
    assert near < far
    assert abs(further - far) <= 1


def test_a_stabilised_grid_follows_a_wide_mixing_between_its_points():
    population = mi.Exponential().mixed([0.13, 2.2, 170])
    x = population.sample(40)
    options = {"support": (0.05, 500), "x": x, "grid": 100, "spacing": "stabilised"}
    basis = mi.expand(population.family, population.mean, terms=25, **options)
    assert basis.means == pytest.approx(np.geomspace(0.05, 500, 100))
    series = basis.pdf(x, basis.coefficients(population.means))
    assert np.log(series) == pytest.approx(population.logpdf(x), abs=1e-4)


def test_frequencies_weigh_the_data_kernel():
    options = {"support": (1, 6), "terms": 2}
    table = mi.expand(mi.Poisson(), 3, x=[1, 4, 9], frequencies=[500, 300, 2], **options)
    rows = mi.expand(mi.Poisson(), 3, x=np.repeat([1, 4, 9], [500, 300, 2]), **options)
    np.testing.assert_allclose(table.eigenvalues[:3], rows.eigenvalues[:3])
    np.testing.assert_allclose(pickle.loads(pickle.dumps(table)).functions(2), rows.functions(2))


@pytest.mark.parametrize("terms", [1, 2, 4, 7])
@pytest.mark.parametrize("outside_mass", [0, 0.05])
def test_the_hull_matches_a_linear_program(terms, outside_mass):
    family, rng = mi.Binomial(30), np.random.default_rng(terms)
    basis = mi.expand(family, 10, support=(5, 18), kernel="integral", terms=terms, grid=20)
    hull = basis.hull(outside_mass=outside_mass)
    # Weights on the grid, at the mean itself, and at the family's two limits.
    features = np.r_[basis.eigenfunctions[:, :terms], np.zeros((3, terms))]
    offsets = np.r_[basis.means, 10, 0, 30] - 10
    centre = hull.points.mean(axis=0)
    for direction in rng.normal(size=(15, terms)):
        furthest = optimize.linprog(
            np.r_[np.zeros(23), -1],
            A_eq=np.c_[np.c_[features, offsets, np.ones(23)].T, np.r_[-direction, 0, 0]],
            b_eq=np.r_[centre, 0, 1],
            A_ub=[np.r_[np.zeros(21), 1, 1, 0]],
            b_ub=[outside_mass],
        ).x[-1]
        assert centre + 0.999 * furthest * direction in hull
        assert centre + 1.001 * furthest * direction not in hull
    if terms <= 4:
        assert all(corner in hull for corner in hull.vertices()[:20])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"support": (1, 7), "kernel": "integral"}, "diverges.*data kernel"),
        ({"support": (1, 5), "x": None}, "needs the data"),
        ({"support": (-1, 1)}, "support"),
        ({"support": (4, 5)}, "must hold the mean"),
        ({"support": (1, 5), "kernel": "other"}, "kernel"),
        ({"support": (1, 5), "terms": 51}, "terms"),
        ({"support": (1, 5), "grid": 10**6}, "grid"),
        ({"support": (1, 5), "share": 99}, "share"),
        ({"support": (1, 5), "x": [1, -1]}, "row 2"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.expand(mi.Exponential(), 3, **{"x": [1, 2], **options})
