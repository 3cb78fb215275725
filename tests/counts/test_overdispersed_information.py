"""The expected information, against sums over the sample space and its large-cluster limit."""

import itertools

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

import mixinfer as mi
from information_reference import scaled_error

DM, RC, MIXTURE = mi.DirichletMultinomial, mi.RandomClumped, mi.DirichletMultinomialMixture
RHOS = [1e-9, 1e-4, 0.02, 0.15, 0.5, 0.9, 0.999, 1 - 1e-9]


def sample_space(categories, trials):
    bars = np.array(list(itertools.combinations(range(trials + categories - 1), categories - 1)))
    return np.diff(bars, prepend=-1, append=trials + categories - 1) - 1


def summed(model, trials):
    outcomes = sample_space(model.n_categories, trials)
    scores = model.score(outcomes)
    return scores.T @ (scores * model.pmf(outcomes)[:, np.newaxis])


def distance(found, expected):
    scale = np.sqrt(np.diag(expected))
    return np.abs((found - expected) / np.outer(scale, scale)).max()


@pytest.mark.parametrize("rho", RHOS)
@pytest.mark.parametrize("kind", [DM, RC])
@pytest.mark.parametrize(
    ("probs", "trials"),
    [
        ([0.5, 0.5], 2),
        ([0.3, 0.7], 3),
        ([0.1, 0.2, 0.3, 0.4], 9),
        ([1e-7, 0.01, 0.99 - 1e-7], 40),
        ([0.2, 0.3, 0.5], 150),
        ([0.35, 0.65], 3000),
    ],
)
def test_exact_information_is_the_sum_over_the_sample_space(kind, probs, trials, rho):
    model = kind(probs, rho)
    named, expected = model.information(trials, method="exact"), summed(model, trials)
    assert named.method == "exact"
    for information in (named, model.information(trials)):
        assert information.error < 1e-10
        assert distance(information.matrix, expected) < 1e-10


@pytest.mark.parametrize("trials", range(2, 9))
@pytest.mark.parametrize("rare", [1e-33, 1e-60, 1e-200])
def test_clusters_that_always_follow_inform_as_single_trials_do(rare, trials):
    probs = np.array([rare, 0.6, 0.4])
    matrix = RC(probs, 1).information(trials).matrix
    assert not np.isnan(matrix).any()
    assert matrix[1, 1] == pytest.approx(1 / 0.6 + 1 / 0.4)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("kind", [DM, RC])
def test_exact_and_enumerated_information_agree(kind, seed):
    rng = np.random.default_rng(seed)
    model = kind(rng.dirichlet(np.full(rng.integers(2, 6), 0.7)), rng.uniform() ** 2)
    sizes = [*rng.integers(0, 16, 5), 2]
    enumerated = model.information(sizes, method="enumerate")
    assert enumerated.method == "enumerate"
    assert distance(model.information(sizes, method="exact").matrix, enumerated.matrix) < 1e-10


@pytest.mark.parametrize("rho", [1e-6, 0.05, 0.6])
def test_clumped_information_of_fifty_categories(rho):
    model = RC(np.random.default_rng(1).dirichlet(np.full(50, 2.0)), rho)
    expected = model.information(3, method="enumerate").matrix
    assert distance(model.information(3).matrix, expected) < 1e-10


def test_clumped_information_of_fifty_categories_in_large_clusters():
    model = RC(np.random.default_rng(1).dirichlet(np.full(50, 2.0)), 0.01)
    scores = model.score(model.sample(40_000, 1000, seed=2))
    matrix = model.information(1000).matrix
    whitened = np.linalg.solve(np.linalg.cholesky(matrix), scores.T)
    assert np.abs(np.cov(whitened) - np.eye(50)).max() < 0.05
    assert distance(matrix, model.information(1000, method="approximate").matrix) > 0.4


@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-9])
@pytest.mark.parametrize("probs", [[0.2, 0.3, 0.5], [1e-5, 1 - 1e-5]])
def test_clumped_error_is_honest(probs, tol):
    model = RC(probs, 0.25)
    information = model.information(60, tol=tol)
    scale = np.sqrt(np.diag(model.information(60, method="approximate").matrix))
    errors = (information.matrix - summed(model, 60)) / np.outer(scale, scale)
    assert np.abs(errors).max() <= information.error <= tol


@pytest.mark.parametrize("rho", [1e-6, 0.03, 0.3])
@pytest.mark.parametrize("kind", [DM, RC])
def test_many_unequal_sizes_add_up(kind, rho):
    model = kind([0.35, 0.65], rho)
    sizes = np.random.default_rng(4).integers(1, 1500, 150)
    expected = sum(summed(model, size) for size in sizes)
    assert distance(model.information(sizes, tol=1e-10).matrix, expected) < 1e-10
    scale = np.sqrt(np.diag(model.information(sizes, method="approximate").matrix))
    for tol in (None, 1e-6, 1e-4):
        information = model.information(sizes, tol=tol)
        errors = (information.matrix - expected) / np.outer(scale, scale)
        assert np.abs(errors).max() <= information.error + 1e-11 <= (tol or 1e-6)


def test_clumped_information_of_a_huge_cluster():
    trials, rho = 10**8, 1e-4
    model = RC([0.4, 0.6], rho)
    first = np.arange(4 * 10**7 - 60_000, 4 * 10**7 + 60_000, 20)
    scores = model.score(np.column_stack([first, trials - first]))
    led = [(0.4, 0.4 + 0.6 * rho), (0.6, 0.4 - 0.4 * rho)]
    pmf = 20 * sum(weight * stats.binom.pmf(first, trials, p) for weight, p in led)
    assert distance(model.information(trials).matrix, (scores.T * pmf) @ scores) < 1e-9


def theta_information(diagonal, shared, model):
    """From diag(diagonal) − shared·11ᵀ, the information in alpha."""
    c, k = model.precision, model.n_categories
    jacobian = np.c_[c * (np.eye(k)[:, :-1] - np.eye(k)[:, -1:]), -2 * model.probs / model.rho**3]
    return jacobian.T @ (np.diag(diagonal) - shared) @ jacobian


@pytest.mark.parametrize("alpha", [[0.001, 0.3, 2], [0.02, 5, 300], [0.01, 0.02]])
def test_dirichlet_information_of_a_large_cluster(alpha):
    trials, c = 200_000, sum(alpha)
    counts = np.arange(trials + 1)

    def expected_gain(a):
        i = counts[:-1]
        ratios = (trials - i) * (a + i) / ((i + 1) * (c - a + (trials - i - 1)))
        pmf = np.cumprod(np.r_[1, ratios].astype(np.longdouble))
        return float(pmf @ np.r_[0, np.cumsum(1 / (a + i.astype(np.longdouble)) ** 2)] / pmf.sum())

    model = DM.from_alpha(alpha)
    shared = float(mp.psi(1, c) - mp.psi(1, c + trials))
    expected = theta_information([expected_gain(a) for a in alpha], shared, model)
    assert distance(model.information(trials).matrix, expected) < 1e-9


def test_dirichlet_limit_is_that_of_neerchal_and_morel():
    model = DM.from_alpha([0.7, 4, 25])
    expected = theta_information(
        special.polygamma(1, model.alpha), special.polygamma(1, 29.7), model
    )
    assert distance(model.information(5, method="approximate").matrix, expected) < 1e-12


def test_clumped_limit_is_that_of_its_mixture():
    p, rho = np.array([0.2, 0.3, 0.5]), 0.4
    mixture = mi.MultinomialMixture((1 - rho) * p + rho * np.eye(3), p)
    blocks = [np.c_[(1 - rho) * np.eye(2), (leader - p)[:2]] for leader in np.eye(3)]
    jacobian = np.vstack([*blocks, np.eye(2, 3)])
    expected = jacobian.T @ mixture.information(12, method="approximate").matrix @ jacobian
    assert distance(RC(p, rho).information(12, method="approximate").matrix, expected) < 1e-13


@pytest.mark.parametrize(
    ("kind", "sizes"), [(DM, [10, 10**3, 10**6, 10**12]), (RC, [5, 50, 200, 900])]
)
def test_exact_information_approaches_the_limit(kind, sizes):
    model = kind([0.2, 0.3, 0.5], 0.3)
    gaps = [
        distance(model.information(m).matrix, model.information(m, method="approximate").matrix)
        for m in sizes
    ]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > 0.1
    assert gaps[-1] < 1e-9


@pytest.mark.parametrize("kind", [DM, RC])
def test_at_the_ends_of_rho_the_probabilities_are_multinomial(kind):
    p = np.array([0.2, 0.3, 0.5])
    one_trial = (np.diag(p) - np.outer(p, p))[:2, :2]
    for trials, (rho, worth) in itertools.product([2, 30], [(0, None), (1, 1)]):
        inverse = kind(p, rho).information(trials).inverse()
        assert inverse[:2, :2] == pytest.approx(one_trial / (worth or trials), rel=1e-10)
        assert not inverse[2].any()


@pytest.mark.parametrize("kind", [DM, RC])
@pytest.mark.parametrize("method", ["exact", "enumerate", "approximate"])
def test_a_zero_probability_changes_nothing_else(kind, method):
    inverse = kind([0.2, 0, 0.3, 0.5], 0.3).information([8, 3], method=method).inverse()
    expected = kind([0.2, 0.3, 0.5], 0.3).information([8, 3], method=method).inverse()
    assert inverse[np.ix_([0, 2, 3], [0, 2, 3])] == pytest.approx(expected, rel=1e-9)
    assert not inverse[1].any()


@pytest.mark.parametrize("kind", [DM, RC])
def test_single_trials_say_nothing_of_rho(kind):
    information = kind([0.2, 0.8], 0.3).information([1, 1])
    assert information.matrix == pytest.approx(np.diag([2 / 0.16, 0]))
    with pytest.raises(mi.NotIdentified):
        information.inverse()


def test_dirichlet_information_of_many_categories_forms_no_matrix():
    k, rho, sizes = 27_000, 0.02, np.arange(1, 801) * 1000
    information = DM(np.full(k, 1 / k), rho).information(sizes)
    assert np.isfinite(information.logdet())
    with pytest.raises(mi.LimitExceeded):
        information.inverse()


def test_mixture_information():
    model = MIXTURE([[0.2, 0.3, 0.5], [0.7, 0.2, 0.1]], [0.2, 0.4], [0.6, 0.4])
    exact = model.information(12, method="enumerate").matrix
    assert distance(exact, summed(model, 12)) < 1e-12
    labelled = model.information(12, method="approximate").matrix
    first = 0.6 * DM([0.2, 0.3, 0.5], 0.2).information(12).matrix
    assert distance(labelled[np.ix_([0, 1, 4], [0, 1, 4])], first) < 1e-12
    assert np.linalg.eigvalsh(labelled - exact).min() > 0
    with pytest.raises(ValueError, match="observed information"):
        model.information(12)


@pytest.mark.parametrize("kind", [DM, RC])
def test_routes_out_of_reach_name_those_that_work(kind):
    model = kind(np.full(50, 0.02), 0.1)
    with pytest.raises(mi.LimitExceeded, match="'exact'"):
        model.information(100, method="enumerate")
    with pytest.raises(ValueError, match="no method 'spectral'"):
        model.information(100, method="spectral")


def test_clumped_information_of_more_than_a_thousand_categories():
    probs, rho = np.random.default_rng(0).dirichlet(np.full(1100, 2.0)), 0.4
    # Two trials fall in categories i and j with probability (1 − ρ²) p_i p_j + ρ² p_i δ_ij.
    both = (1 - rho**2) * np.outer(probs, probs) + rho**2 * np.diag(probs)
    move = probs * np.random.default_rng(1).normal(size=1100)
    move -= move.sum() * probs
    slope = (1 - rho**2) * (np.outer(move, probs) + np.outer(probs, move)) + rho**2 * np.diag(move)
    slope += 2 * rho * (np.diag(probs) - np.outer(probs, probs))
    found = RC(probs, rho).information(2).quadratic_form(np.r_[move[:-1], 1])
    assert found == pytest.approx((slope**2 / both).sum(), rel=1e-6)


@pytest.mark.parametrize(("rare", "rho"), [(5e-16, 0.997), (2e-25, 1)])
def test_clumped_error_covers_the_rounding_beside_a_rare_category(rare, rho):
    model = RC([rare, 0.6, 0.4], rho)
    information, exact = (model.information(12, method=way) for way in ("exact", "enumerate"))
    assert scaled_error(model, 12, information.matrix, exact.matrix) <= information.error < 1e-8


@pytest.mark.parametrize("rho", [1e-4, 0.1, 0.9])
@pytest.mark.parametrize("shape", ["spread", "tied", "dominated"])
def test_clumped_information_of_crowded_categories_matches_enumeration(shape, rho):
    rng = np.random.default_rng(0)
    probs = 1.0 + rng.poisson(2, 200) if shape == "tied" else rng.gamma(8, size=200)
    probs[-1] = 2000 if shape == "dominated" else probs[-1]
    model = RC(probs / probs.sum(), rho)
    information = model.information(2, tol=1e-8)
    expected = model.information(2, method="enumerate").matrix
    assert scaled_error(model, 2, information.matrix, expected) <= information.error <= 1e-8
