"""Confidence intervals and the bootstrap."""

import numpy as np
import pytest
from scipy import optimize, stats

import mixinfer as mi
from inference_reference import POSTER, TRUTHS, blocks, fitted, profile_loss

each_model = pytest.mark.parametrize("name", TRUTHS)


def stored_ends(fit, intervals):
    """With ρ² for ρ, as `parameters` holds it."""
    ends = intervals.ends.copy()
    for run in blocks(fit.model)[fit.model.n_components : -1]:
        ends[run[0]] **= 2
    return ends


def assert_on_the_profile(fit, places, level=0.95):
    intervals = fit.conf_int(level)
    assert intervals.method == "profile"
    critical = stats.chi2.ppf(level, 1)
    for place in places:
        for end in stored_ends(fit, intervals)[place]:
            loss = profile_loss(fit, place, np.clip(end, 1e-13, 1 - 1e-13))
            assert loss < critical if end in (0, 1) else loss == pytest.approx(critical, abs=2e-3)


def assert_sane(fit, intervals):
    for field, ends in intervals.fields.items():
        values = fit.model.fields[field]
        assert np.all((ends[..., 0] >= 0) & (ends[..., 1] <= 1))
        assert np.all((ends[..., 0] <= values + 1e-12) & (values <= ends[..., 1] + 1e-12))
        if field != "weights" or fit.model.n_components > 1:
            assert np.all(ends[..., 0] < ends[..., 1])


@each_model
def test_default_ends_lie_on_the_profile(name):
    fit = fitted(name)
    runs = blocks(fit.model)
    assert_on_the_profile(fit, [runs[0][-1], *(run[0] for run in runs[-2:] if len(run) > 1)], 0.9)


def test_overlapping_components_lie_on_the_profile():
    fit = mi.BinomialMixture.fit(POSTER.sample(500, 20, seed=2), components=3)
    assert_on_the_profile(fit, [0, 2, 4, 6, 7, 8])


@pytest.mark.parametrize(("successes", "trials"), [(3, 20), (1, 10**9), (4 * 10**8, 10**9)])
def test_one_proportion(successes, trials):
    fit = mi.BinomialMixture.fit([[successes, trials - successes]])
    share = successes / trials

    def excess(p):
        logs = stats.binom.logpmf(successes, trials, [share, p])
        return 2 * (logs[0] - logs[1]) - stats.chi2.ppf(0.95, 1)

    profile = np.array([optimize.brentq(excess, share, e, xtol=1e-20) for e in (1e-15, 1 - 1e-15)])
    np.testing.assert_allclose(fit.conf_int().probs[0] - share, profile - share, rtol=1e-4)
    wilson = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    np.testing.assert_allclose(fit.conf_int(method="wilson").probs[0], wilson, rtol=1e-7)


@pytest.mark.parametrize("row", [[0, 30], [30, 0]])
def test_a_proportion_on_the_boundary(row):
    fit = mi.BinomialMixture.fit([row])
    reach = 1 - np.exp(-stats.chi2.ppf(0.95, 1) / 60)
    expected = [0, reach] if row[0] == 0 else [1 - reach, 1]
    np.testing.assert_allclose(fit.conf_int().probs[0], expected, rtol=1e-5)
    wald = fit.conf_int(method="wald")
    assert wald.method == "wilson"
    np.testing.assert_allclose(
        wald.probs[0], stats.binomtest(row[0], 30).proportion_ci(method="wilson"), rtol=1e-6
    )


@each_model
def test_wald_intervals(name):
    fit = fitted(name)
    reach = stats.norm.ppf(0.995) * np.sqrt(np.diag(fit.covariance))
    intervals = fit.conf_int(0.99, method="wald")
    assert intervals.method == "wald"
    np.testing.assert_allclose(intervals, fit.model.theta[:, None] + np.outer(reach, [-1, 1]))


@pytest.mark.parametrize("model", [mi.DirichletMultinomial, mi.RandomClumped])
@pytest.mark.parametrize(
    ("rows", "rho"), [([[5, 5]] * 12, 0), ([[10, 0], [0, 10]] * 6, 1)], ids=["even", "split"]
)
def test_rho_on_the_boundary(model, rows, rho):
    fit = model.fit(rows)
    assert fit.conf_int().rho[rho] == rho
    assert_on_the_profile(fit, [0, 2])


@pytest.mark.parametrize(
    "rows", [[[20, 0, 0], [19, 0, 1], [19, 0, 1]], [[20, 0, 0]] * 20 + [[19, 1, 0]] * 10]
)
def test_ends_reach_a_second_ridge_at_a_large_rho(rows):
    fit = mi.RandomClumped.fit(rows)
    assert fit.model.rho == 0
    for place, end in enumerate(fit.conf_int().probs[1:, 1], start=1):
        starts = ([*fit.model.probs, rho**2, 1 - rho**2, 1] for rho in (0, 0.4, 0.8))
        loss = min(profile_loss(fit, place, end, np.array(start)) for start in starts)
        assert loss == pytest.approx(stats.chi2.ppf(0.95, 1), abs=2e-3)


@pytest.mark.parametrize("method", ["auto", "wilson", "wald"])
@pytest.mark.parametrize(
    ("model", "components", "rows"),
    [
        (mi.BinomialMixture, 2, [[10, 0], [0, 10]] * 6),
        (mi.BinomialMixture, 2, [[0, 50]] * 1000 + [[1, 49], [50, 0]]),
        (mi.MultinomialMixture, 2, [[9, 0, 1, 0], [8, 0, 2, 0], [0, 7, 3, 0], [0, 0, 0, 0]]),
        (mi.DirichletMultinomial, 1, [[9, 1, 0], [2, 8, 0], [5, 5, 0]]),
        (mi.RandomClumped, 1, [[0, 50]] * 1000 + [[1, 49], [50, 0]]),
        (mi.DirichletMultinomialMixture, 2, [[20, 0], [19, 1], [3, 17], [9, 11], [1, 19]] * 9),
    ],
)
def test_degenerate_fits_have_proper_intervals(model, components, rows, method):
    fit = model.fit(rows, components=components)
    assert_sane(fit, fit.conf_int(method=method))


@each_model
def test_small_samples_have_nested_intervals_or_say_why_not(name):
    truth, answered = TRUTHS[name], 0
    for seed in range(25):
        fit = type(truth).fit(truth.sample(12, 8, seed=seed), components=truth.n_components)
        try:
            narrow, wide = fit.conf_int(0.8), fit.conf_int(0.99)
        except mi.NotIdentified:
            continue
        answered += 1
        assert_sane(fit, narrow)
        assert np.all((wide.theta - narrow.theta) * [-1, 1] >= -1e-6)
    assert answered > 15


def test_a_fit_that_is_not_identified_has_no_intervals():
    fit = mi.BinomialMixture.fit([[5, 5]] * 10, components=2)
    for ask in (fit.conf_int, fit.confidence_region, fit.bootstrap):
        with pytest.raises(mi.NotIdentified, match="only 1 of its 2"):
            ask()


def test_an_unconverged_fit_has_no_intervals():
    rows = POSTER.sample(500, 20)
    fit = mi.BinomialMixture.fit(rows, start=POSTER, method="em", max_iterations=1)
    for ask in (fit.conf_int, fit.confidence_region, fit.bootstrap):
        with pytest.raises(mi.NotConverged):
            ask()


def test_a_large_model_profiles_what_it_can_afford_and_says_so():
    probs = np.random.default_rng(0).dirichlet(np.ones(3000), 2)
    truth = mi.MultinomialMixture(probs, [0.4, 0.6])
    fit = mi.MultinomialMixture.fit(truth.sample(100, 300), start=truth)
    intervals = fit.conf_int()
    assert intervals.method == "profile and wilson"
    assert intervals.methods[-2:] == ("profile", "profile")
    assert 'method="profile"' in str(intervals)
    assert_sane(fit, intervals)


def test_frequencies_and_threads_change_nothing():
    fit = fitted("multinomial")
    rows, frequencies = np.unique(fit.counts.values, axis=0, return_counts=True)
    same = mi.MultinomialMixture.fit(mi.Counts(rows, frequencies=frequencies), components=2)
    np.testing.assert_array_equal(fit.conf_int(threads=1).ends, same.conf_int(threads=3).ends)
    one, three = fit.bootstrap(30, threads=1), same.bootstrap(30, threads=3)
    np.testing.assert_array_equal(one.draws, three.draws)
    assert not np.array_equal(one.draws, fit.bootstrap(30, seed=1).draws)


@each_model
def test_the_bootstrap_agrees_with_the_information(name):
    fit = fitted(name)
    found = fit.bootstrap(600)
    assert found.failures == 0
    for field in fit.model.fields:
        np.testing.assert_allclose(
            getattr(found.stderr, field), getattr(fit.stderr, field), rtol=0.2, atol=1e-15
        )
    np.testing.assert_allclose(found.stderr.probs, found.estimates.probs.std(axis=0, ddof=1))
    percentiles = np.quantile(found.theta, [0.05, 0.95], axis=0, method="weibull")
    np.testing.assert_allclose(found.conf_int(0.9).theta, percentiles.T)
    np.testing.assert_allclose(found.apply(lambda model: model.theta), found.theta, atol=1e-12)


def test_the_bootstrap_matches_components_of_equal_weight():
    truth = mi.BinomialMixture([0.2, 0.8], [0.5, 0.5])
    fit = mi.BinomialMixture.fit(truth.sample(100, 30), components=2)
    assert np.abs(fit.bootstrap(200).estimates.probs - fit.model.probs).max() < 0.1


def test_a_bootstrap_on_the_boundary_says_so():
    assert "boundary" in str(mi.DirichletMultinomial.fit([[5, 5]] * 12).bootstrap(20))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.conf_int(95), "level"),
        (lambda fit: fit.conf_int("high"), "level"),
        (lambda fit: fit.conf_int(method="exact"), "wilson"),
        (lambda fit: fit.bootstrap(1), "at least 2"),
        (lambda fit: fit.bootstrap(10**12), "at most"),
        (lambda fit: fit.bootstrap(5).apply(3), "function"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(mi.InvalidInput, match=message):
        call(fitted("binomial"))
