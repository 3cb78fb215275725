import math

import numpy as np
import pytest
from scipy import spatial, stats

import mixinfer as mi
from means_cases import each_family, mixed_sample
from means_stress import log_likelihoods
from mixinfer.means.hull import triangulate


def assert_same_distribution(posterior, means, weights):
    """At several quantiles of the draws, within four Monte Carlo errors and the reference's own."""
    for level in (0.025, 0.1, 0.5, 0.9, 0.975):
        share = weights[means <= np.quantile(posterior.draws, level)].sum() / weights.sum()
        error = np.sqrt(level * (1 - level) / posterior.effective_size)
        assert share == pytest.approx(level, abs=5 * error)


@pytest.mark.parametrize(
    ("family", "x", "options", "mean_at"),
    [
        (mi.Exponential(), [0.7, 1.5, 2, 6, 19], {}, lambda u: 40**u),
        (mi.Exponential(), [0.7, 1.5, 2, 6, 19], {"censored": [0, 1, 0, 0, 1]}, lambda u: 40**u),
        (mi.Poisson(), [0, 2, 3, 11], {}, lambda u: (1 + u * (40**0.5 - 1)) ** 2),
    ],
)
def test_dirichlet_matches_weighted_draws_from_the_prior(family, x, options, mean_at):
    rng = np.random.default_rng(0)
    grid = mean_at((np.arange(2000) + 0.5) / 2000)
    likelihood = np.exp(log_likelihoods(np.array(x), family, grid, **options)).T
    left, means, densities = np.ones(300_000), 0, 0
    for _ in range(20):
        stick, atoms = left * rng.random(left.size), rng.integers(2000, size=left.size)
        left = left - stick
        means, densities = (
            means + stick * grid[atoms],
            densities + stick[:, None] * likelihood[atoms],
        )
    answer = mi.infer_mean(x, family, support=(1, 40), **options)
    assert_same_distribution(answer.posterior(effective_size=10_000), means, densities.prod(axis=1))


def spread_over_cells(means, masses):
    fine = np.linspace(means[0], means[-1], 5000)
    return fine, np.interp(fine, means, masses)


def test_uniform_matches_a_grid_over_the_hull():
    family = mi.Gamma(3)
    x = mixed_sample(family, 3, 10)
    means, masses = np.linspace(1.1, 20, 240), []
    for mu in means:
        basis = mi.expand(family, mu, support=(mu - 1, mu + 1), x=x, terms=2)
        points = basis.hull().points
        box = np.meshgrid(*np.linspace(points.min(0), points.max(0), 60).T)
        alphas = np.reshape(box, (2, -1))
        faces = spatial.ConvexHull(points).equations
        alphas = alphas[:, (faces[:, :2] @ alphas + faces[:, 2:] <= 0).all(axis=0)]
        densities = np.exp(family.logpdf(x, mu))[:, None] + basis.functions(x) @ alphas
        masses.append(densities.clip(0).prod(axis=0).mean())
    posterior = mi.infer_mean(x, family).posterior(
        "uniform", half_width=1, terms=2, effective_size=10_000
    )
    assert_same_distribution(posterior, *spread_over_cells(means, masses))


@pytest.mark.parametrize("repeats", [1, 8])
def test_local_matches_a_grid_inside_both_boundaries(repeats):
    family, reach = mi.Poisson(), 2.5
    x = np.array([2, 3, 4, 5, 5, 6, 7, 8, 9, 11, 12, 14]).repeat(repeats)
    m2, m3 = np.reshape(
        np.meshgrid(np.linspace(0, reach**2, 100), np.linspace(-4, 4, 100)), (2, -1)
    )
    alphas = np.array([m2 / 2, m3 / 6])[:, (abs(m3) <= reach * m2 - m2**2 / reach) & (m3 > 0)]
    means, masses = np.linspace(2.6, 13, 150), []
    for mu in means:
        derivatives = mi.LocalMixture(family, mu, [0, 0]).derivatives(np.arange(60))
        densities = derivatives[:, :1] + derivatives[:, 2:] @ alphas
        masses.append(densities[x].prod(axis=0) @ (densities.min(axis=0) >= 0))
    posterior = mi.infer_mean(x, family).posterior("local", half_width=reach, effective_size=10_000)
    assert_same_distribution(posterior, *spread_over_cells(means, masses))


@each_family
@pytest.mark.parametrize("options", [{}, {"prior": "uniform", "terms": 2}, {"prior": "local"}])
def test_every_prior_serves_every_family(family, mu, options):
    answer = mi.infer_mean(mixed_sample(family, mu, 20), family)
    posterior = answer.posterior(effective_size=400, **options)
    assert posterior.effective_size >= 400
    assert answer.interval[0] < posterior.median < answer.interval[1]
    for curve in (posterior.curve, posterior.unmixed):
        area = np.diff(curve.means) @ (curve.density[1:] + curve.density[:-1]) / 2
        assert area == pytest.approx(1, abs=0.02)
    assert "95% interval" in posterior.summary()


def test_the_unmixed_posterior_is_conjugate():
    unmixed = mi.infer_mean([1, 4, 2, 7], mi.Poisson()).posterior(effective_size=100).unmixed
    np.testing.assert_allclose(
        unmixed.density, stats.gamma(15, scale=1 / 4).pdf(unmixed.means), 1e-4
    )


@pytest.mark.parametrize("dimensions", [2, 4, 5])
def test_a_triangulation_fills_its_hull(dimensions):
    points = np.random.default_rng(0).normal(size=(40, dimensions))
    corners = points[triangulate(points)]
    volumes = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1]))
    assert volumes.sum() == pytest.approx(
        math.factorial(dimensions) * spatial.ConvexHull(points).volume
    )


def test_rejection_gives_the_draws_asked_for_or_refuses_at_once():
    family = mi.Binomial(54)
    x = mixed_sample(family, 9, 300)
    assert mi.infer_mean(x, family).posterior("local", effective_size=300).draws.size >= 300
    with pytest.raises(mi.LimitExceeded, match=r"10000 observations.*Dirichlet"):
        mi.infer_mean(x, family, frequencies=100).posterior("local")


def test_chains_leave_an_end_that_makes_a_row_impossible():
    answer = mi.infer_mean([-1, 8.6], mi.Normal(1), support=(-3.6, 11.2))
    assert answer.interval == answer.support
    assert answer.posterior(effective_size=400).median == pytest.approx(3.8, abs=0.5)


def test_the_seed_alone_sets_the_draws():
    answer = mi.infer_mean(mixed_sample(mi.Poisson(), 3), mi.Poisson())
    one, two, other = (
        answer.posterior(effective_size=200, seed=seed, threads=threads).draws
        for seed, threads in ((1, 1), (1, 2), (2, 1))
    )
    assert np.array_equal(one, two)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": "flat"}, "dirichlet"),
        ({"terms": 3}, "terms does not apply"),
        ({"prior": "uniform", "terms": 9}, "too large.*Dirichlet"),
        ({"prior": "uniform", "half_width": -1}, "half_width"),
        ({"effective_size": 1}, "effective_size"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.infer_mean([1, 4, 2, 7], mi.Poisson()).posterior(**options)
