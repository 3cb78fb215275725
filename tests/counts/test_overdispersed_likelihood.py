"""Probabilities, scores, observed information and samplers, against 250-digit arithmetic."""

import itertools
import pickle

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import mixinfer as mi

DM, RC, MIXTURE = mi.DirichletMultinomial, mi.RandomClumped, mi.DirichletMultinomialMixture
RHOS = [1e-12, 1e-6, 1e-3, 0.05, 0.3, 0.9, 1 - 1e-6, 1 - 1e-13]
PROBS = [0.5, 0.25 - 2**-12, 2**-12, 0.25]
ROWS = [
    [3, 1, 0, 2],
    [0, 0, 0, 1],
    [9, 0, 0, 0],
    [11, 10, 2, 12],
    [0, 400, 0, 0],
    [510, 230, 1, 260],
]


@pytest.fixture(autouse=True)
def high_precision():
    with mp.workdps(250):
        yield


def log_coefficient(x):
    return mp.loggamma(sum(x) + 1) - sum(mp.loggamma(count + 1) for count in x)


def dirichlet_logpmf(x, probs, rho):
    c = (1 - rho**2) / rho**2
    cells = (mp.loggamma(c * p + n) - mp.loggamma(c * p) for p, n in zip(probs, x, strict=True))
    return log_coefficient(x) + sum(cells) + mp.loggamma(c) - mp.loggamma(c + sum(x))


def clumped_logpmf(x, probs, rho):
    def led_by(leader):
        return mp.fprod(((1 - rho) * p + rho * (j == leader)) ** x[j] for j, p in enumerate(probs))

    return log_coefficient(x) + mp.log(sum(p * led_by(j) for j, p in enumerate(probs)))


def reference(model, rows):
    """The log-likelihood as a function of θ."""
    s, free = model.n_components, model.n_categories - 1
    logpmf = clumped_logpmf if isinstance(model, RC) else dirichlet_logpmf

    def whole(part):
        return [*part, 1 - sum(part)]

    def of_row(x, theta):
        return mp.log(
            sum(
                weight * mp.exp(logpmf(x, whole(theta[c * free :][:free]), theta[s * free + c]))
                for c, weight in enumerate(whole(theta[s * free + s :]))
            )
        )

    return lambda theta: sum(of_row([int(count) for count in x], list(theta)) for x in rows)


def exact_theta(model):
    theta = np.array([mp.mpf(value) for value in model.theta])
    first = model.n_components * (model.n_categories - 1)
    theta[first : first + model.n_components] = [mp.mpf(r) for r in np.atleast_1d(model.rho)]
    return theta


def gradient(f, theta):
    h = mp.mpf(10) ** -50
    return np.array([float((f(theta + h * e) - f(theta)) / h) for e in np.eye(len(theta))])


def hessian(f, theta):
    h = mp.mpf(10) ** -50
    steps = h * np.eye(len(theta))
    centre, ahead = f(theta), [f(theta + step) for step in steps]
    result = np.zeros(steps.shape)
    for i, j in itertools.combinations_with_replacement(range(len(theta)), 2):
        both = f(theta + steps[i] + steps[j])
        result[i, j] = result[j, i] = (both - ahead[i] - ahead[j] + centre) / h**2
    return result


def assert_same_information(found, expected, tolerance):
    scale = np.sqrt(np.abs(np.diag(expected)))
    assert np.abs((found - expected) / np.outer(scale, scale)).max() < tolerance


@pytest.mark.parametrize("rho", RHOS)
@pytest.mark.parametrize("kind", [DM, RC])
def test_logpmf_and_score_match_high_precision(kind, rho):
    model = kind(PROBS, rho)
    theta = exact_theta(model)
    for x in ROWS:
        f = reference(model, [x])
        assert model.logpmf(x) == pytest.approx(float(f(theta)), rel=1e-13, abs=1e-11)
        score, expected = model.score(x), gradient(f, theta)
        assert score[:-1] == pytest.approx(expected[:-1], rel=1e-10, abs=1e-11)
        assert score[-1] == pytest.approx(expected[-1], rel=1e-10, abs=1e-14 * (sum(x) == 1))


@pytest.mark.parametrize("kind", [DM, RC])
@pytest.mark.parametrize("rho", [1e-5, 0.01, 0.5])
def test_huge_counts_keep_their_score(kind, rho):
    model, x = kind([0.75, 0.25], rho), [3_000_050_000, 999_950_000]
    f, theta = reference(model, [x]), exact_theta(model)
    assert model.logpmf(x) == pytest.approx(float(f(theta)), abs=1e-4)
    rounding = np.finfo(float).eps * sum(x) / np.array([1, rho])
    assert (np.abs(model.score(x) - gradient(f, theta)) < 8 * rounding).all()


@pytest.mark.parametrize("rho", RHOS[1:])
@pytest.mark.parametrize("kind", [DM, RC])
def test_observed_information_is_the_negative_hessian(kind, rho):
    model = kind(PROBS, rho)
    expected = -hessian(reference(model, ROWS), exact_theta(model))
    assert_same_information(model.observed_information(ROWS).matrix, expected, 1e-9)


def test_mixture_matches_high_precision():
    model = MIXTURE([[0.5, 0.25, 0.25], [0.375, 0.125, 0.5]], [0.01, 0.4], [0.75, 0.25])
    rows = [[3, 1, 0], [0, 0, 1], [0, 0, 0], [20, 9, 14], [40, 11, 70]]
    f, theta = reference(model, rows), exact_theta(model)
    assert model.loglik(rows) == pytest.approx(float(f(theta)), rel=1e-13)
    assert model.score(rows).sum(axis=0) == pytest.approx(gradient(f, theta), rel=1e-11)
    assert_same_information(model.observed_information(rows).matrix, -hessian(f, theta), 1e-10)


def test_observed_information_where_a_component_never_sees_a_category():
    model = MIXTURE([[0.75, 0.125, 0.125], [0.125, 0.125, 0.75]], [0.05, 0.05], [0.5, 0.5])
    rows = [[60, 0, 9], [50, 0, 12], [70, 0, 4], [8, 9, 40], [5, 12, 50]]
    expected = -hessian(reference(model, rows), exact_theta(model))
    assert_same_information(model.observed_information(rows).matrix, expected, 1e-10)


@pytest.mark.parametrize("kind", [DM, RC])
def test_observed_information_of_many_categories_is_the_slope_of_the_score(kind):
    rng = np.random.default_rng(3)
    model = kind(rng.dirichlet(np.full(300, 5.0)), 0.1)
    x = model.sample(40, rng.integers(20, 200, 40), seed=1)
    direction = rng.normal(size=300) * model.theta / 100
    ahead, behind = (
        model.with_theta(model.theta + step * direction).score(x).sum(axis=0)
        for step in (1e-4, -1e-4)
    )
    found = model.observed_information(x).matrix @ direction
    assert np.linalg.norm(found - (behind - ahead) / 2e-4) < 1e-7 * np.linalg.norm(found)


@pytest.mark.parametrize("kind", [DM, RC])
def test_ends_of_rho_and_zero_probabilities(kind):
    probs = [2 / 3, 1 / 3, 0]
    assert kind(probs, 0).pmf([3, 3, 0]) == pytest.approx(0.219479, abs=1e-6)
    assert kind(probs, 0).logpmf([300, 170, 0]) == pytest.approx(
        stats.binom.logpmf(300, 470, 2 / 3)
    )
    assert kind(probs, 1).pmf([[50, 0, 0], [0, 4, 0], [1, 1, 0]]) == pytest.approx(
        [2 / 3, 1 / 3, 0]
    )
    for rho in (0, 0.4, 1):
        model = kind(probs, rho)
        assert model.pmf([[0, 0, 0], [0, 0, 1], [0, 0, 30], [4, 0, 2]]).tolist() == [1, 0, 0, 0]
        assert model.logpmf([15, 0, 0]) == pytest.approx(kind(probs[:2], rho).logpmf([15, 0]))
        assert np.isfinite(model.score([15, 0, 0])).all()
    assert kind([0.1, 0.2, 0.7, 1e-17], 0.2).probs[-1] == 1e-17


def test_from_alpha():
    assert DM.from_alpha([1e15, 1e15]).logpmf([3, 7]) == pytest.approx(-2.14398, abs=1e-5)
    for alpha in ([2, 0.5, 30], [1e-20, 3e-20, 0]):
        assert DM.from_alpha(alpha).alpha == pytest.approx(alpha, rel=1e-14, abs=0)
    expected = stats.betabinom.logpmf(14, 40, 2, 0.5)
    assert DM.from_alpha([2, 0.5]).logpmf([14, 26]) == pytest.approx(expected, rel=1e-13)


def test_three_measures_of_overdispersion():
    model = MIXTURE([[0.5, 0.5], [1, 0]], [0.5, 0], [0.5, 0.5])
    assert model.rho_squared.tolist() == [0.25, 0]
    assert model.precision.tolist() == [3, np.inf]
    assert model.alpha.tolist() == [[1.5, 1.5], [np.inf, 0]]
    copy = pickle.loads(pickle.dumps(RC([0.5, 0.5], 0.5)))
    assert (copy.rho, copy.rho_squared, copy.precision) == (0.5, 0.25, 3)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: DM([0.5, 0.5], 1.1), "rho must lie between 0 and 1"),
        (lambda: RC([0.5, 0.5], np.nan), "rho must lie between 0 and 1"),
        (lambda: RC([0.5, 0.6], 0.1), "probs must sum to 1"),
        (lambda: DM.from_alpha([1, -1]), r"alpha\[1\]"),
        (lambda: DM.from_alpha([0, 0]), "positive, finite sum"),
        (lambda: MIXTURE([[0.5, 0.5]], [0.1, 0.2], [1]), "rho must be given for each"),
        (lambda: DM.fit([[1, 2], [3, 4]], components=2), "not a mixture"),
    ],
)
def test_bad_arguments_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize(
    "model",
    [
        *(kind([0.6, 0, 0.4], rho) for kind in (DM, RC) for rho in (0, 0.2, 0.8, 0.999, 1)),
        MIXTURE([[0.6, 0, 0.4], [0.1, 0, 0.9]], [0.1, 0.7], [0.3, 0.7]),
    ],
    ids=repr,
)
@pytest.mark.parametrize("trials", [7, 60])
def test_samples_follow_the_distribution(model, trials):
    n = 20_000
    x = model.sample(n, trials, seed=5)
    assert (x.sum(axis=1) == trials).all()
    assert not x[:, 1].any()
    first = np.arange(trials + 1)
    outcomes = np.column_stack([first, 0 * first, trials - first])
    pmf = model.pmf(outcomes)
    assert pmf @ outcomes == pytest.approx(model.mean(trials))
    assert np.cov(outcomes.T, aweights=pmf, ddof=0) == pytest.approx(model.cov(trials))
    gap = np.cumsum(np.bincount(x[:, 0], minlength=trials + 1) / n - pmf)
    assert np.abs(gap).max() < 1.95 / np.sqrt(n)
