"""Tests of a model, confidence regions, the delta method and planning."""

import itertools
from functools import cache

import numpy as np
import pytest
from scipy import special, stats

import inference_reference as reference
import mixinfer as mi
from inference_reference import CLUSTERS, POSTER, TRIALS, TRUTHS, fitted
from information_reference import complete_data

each_model = pytest.mark.parametrize("name", TRUTHS)


@cache
def usual_information(fit):
    if isinstance(fit.model, mi.DirichletMultinomialMixture):
        return reference.observed_information(fit.model, fit.counts.values)
    return CLUSTERS * reference.information(fit.model, TRIALS)


def gap(name):
    """The estimate less the truth. Fits come by falling weight, and the truths by rising."""
    truth = TRUTHS[name]
    fields = [np.asarray(v)[::-1] if truth.is_mixture else v for v in truth.fields.values()]
    ordered = type(truth)(*fields) if truth.is_mixture else truth
    return fitted(name).model.theta - ordered.theta


def assert_chi_squared(test, statistic, degrees):
    assert test.statistic == pytest.approx(statistic, rel=1e-4)
    assert test.df == degrees
    assert test.p_value == pytest.approx(stats.chi2.sf(test.statistic, degrees), rel=1e-9)


@each_model
def test_wald_statistics(name):
    fit, d = fitted(name), gap(name)
    assert_chi_squared(fit.wald_test(TRUTHS[name]), d @ usual_information(fit) @ d, len(d))
    observed = reference.observed_information(fit.model, fit.counts.values)
    test = fit.wald_test(TRUTHS[name], information="observed")
    assert_chi_squared(test, d @ observed @ d, len(d))
    assert "observed" in test.method


def test_the_approximate_wald_statistic():
    fit, d = fitted("multinomial"), gap("multinomial")
    labelled = CLUSTERS * complete_data(fit.model.probs, fit.model.weights, TRIALS)
    test = fit.wald_test(TRUTHS["multinomial"], information="approximate")
    assert_chi_squared(test, d @ labelled @ d, len(d))


@each_model
def test_likelihood_ratio_and_score_statistics(name):
    fit, truth = fitted(name), TRUTHS[name]
    x, size = fit.counts.values, len(truth.theta)
    top, null = (reference.logpmf(truth, m.parameters, x).sum() for m in (fit.model, truth))
    assert_chi_squared(fit.likelihood_ratio_test(truth), 2 * (top - null), size)
    score = reference.scores(truth, x).sum(0)
    information = CLUSTERS * reference.information(truth, TRIALS)
    assert_chi_squared(fit.score_test(truth), score @ np.linalg.solve(information, score), size)


def test_one_multinomial_gives_the_classical_tests():
    row, probs = np.array([12, 30, 58]), np.array([0.2, 0.3, 0.5])
    fit, null = mi.MultinomialMixture.fit([row]), mi.MultinomialMixture([probs], [1])
    tests = {1: fit.score_test, 0: fit.likelihood_ratio_test, -2: fit.wald_test}
    for power, test in tests.items():
        assert_chi_squared(
            test(null), stats.power_divergence(row, 100 * probs, lambda_=power)[0], 2
        )


def test_the_score_test_rejects_a_far_mixture_of_dirichlets():
    far = mi.DirichletMultinomialMixture([[0.4, 0.3, 0.3], [0.3, 0.3, 0.4]], [0.1, 0.1], [0.5, 0.5])
    assert fitted("dirichlet-mixture").score_test(far).p_value < 1e-10


def test_matching_finds_the_best_of_all_orders():
    rng = np.random.default_rng(0)
    for _ in range(30):
        a, b = (mi.MultinomialMixture(rng.dirichlet([2] * 3, 5), [0.2] * 5) for _ in "ab")
        orders = map(list, itertools.permutations(range(5)))
        best = max(orders, key=lambda order: np.sqrt(a.probs[order] * b.probs).sum())
        np.testing.assert_allclose(mi.match_components(a, b).probs, a.probs[best])


def test_named_categories_are_matched_by_name():
    rows = mi.Counts([[5, 3, 2], [1, 7, 2], [6, 0, 4]], categories="abc")
    fit = mi.DirichletMultinomial.fit(rows)
    null = mi.DirichletMultinomial([0.5, 0.3, 0.2], 0.3, categories="abc")
    turned = mi.DirichletMultinomial([0.2, 0.5, 0.3], 0.3, categories="cab")
    assert fit.wald_test(turned).statistic == pytest.approx(fit.wald_test(null).statistic)
    with pytest.raises(mi.InvalidInput, match="same categories"):
        fit.wald_test(mi.DirichletMultinomial([0.2, 0.5, 0.3], 0.3, categories="abd"))


def test_a_bootstrap_p_value_is_the_exact_one():
    fit, null = mi.BinomialMixture.fit([[1, 9]]), mi.BinomialMixture([0.4], [1])
    x = np.arange(11)
    ratios = stats.binom.logpmf(x, 10, x / 10) - stats.binom.logpmf(x, 10, 0.4)
    exact = stats.binom.pmf(x, 10, 0.4)[ratios >= ratios[1]].sum()
    test = fit.likelihood_ratio_test(null, bootstrap=20_000)
    assert test.df is None
    assert test.p_value == pytest.approx(exact, abs=4 * np.sqrt(exact / 20_000))


def test_a_column_of_zeros_changes_no_test():
    fit, truth = fitted("dirichlet"), TRUTHS["dirichlet"]
    wide = mi.DirichletMultinomial.fit(np.pad(fit.counts.values, ((0, 0), (0, 1))))
    null = mi.DirichletMultinomial([*truth.probs, 0], truth.rho)
    for test in ("wald_test", "likelihood_ratio_test", "score_test"):
        assert_chi_squared(getattr(wide, test)(null), getattr(fit, test)(truth).statistic, 3)
    assert wide.confidence_region().log_volume == pytest.approx(fit.confidence_region().log_volume)


def test_boundaries():
    fit = mi.BinomialMixture.fit([[0, 10]])
    null = mi.BinomialMixture([0.1], [1])
    assert fit.likelihood_ratio_test(null).statistic == pytest.approx(-20 * np.log(0.9))
    with pytest.raises(mi.InvalidInput, match="likelihood-ratio"):
        fit.wald_test(null)
    impossible = mi.BinomialMixture([1], [1])
    assert fit.likelihood_ratio_test(impossible).p_value == fit.score_test(impossible).p_value == 0
    plain = mi.DirichletMultinomial([0.6, 0.3, 0.1], 0)
    assert "boundary" in str(fitted("dirichlet").likelihood_ratio_test(plain))


def test_too_many_components_leave_only_the_bootstrap():
    fit = mi.BinomialMixture.fit([[5, 5]] * 10, components=2)
    null = mi.BinomialMixture([0.2, 0.8], [0.5, 0.5])
    for test in (fit.wald_test, fit.likelihood_ratio_test):
        with pytest.raises(mi.NotIdentified):
            test(null)
    assert fit.likelihood_ratio_test(null, bootstrap=99).p_value == pytest.approx(0.01)


def test_a_lesser_maximum_is_not_tested():
    truth = mi.BinomialMixture([0.1, 0.5, 0.9], [0.45, 0.45, 0.1])
    rows = truth.sample(300, 200)
    stuck = mi.BinomialMixture.fit(rows, start=mi.BinomialMixture([0.3, 0.9], [0.9, 0.1]))
    with pytest.raises(mi.NotConverged, match="fits better"):
        stuck.likelihood_ratio_test(mi.BinomialMixture([0.1, 0.57], [0.45, 0.55]))


@each_model
def test_the_ellipsoid(name):
    fit, d = fitted(name), gap(name)
    information, size = usual_information(fit), len(d)
    region, critical = fit.confidence_region(0.9), stats.chi2.ppf(0.9, size)
    assert region.statistic(TRUTHS[name]) == pytest.approx(d @ information @ d, rel=1e-4)
    to_edge = d * np.sqrt(critical / (d @ information @ d))
    assert region.center + 0.999 * to_edge in region
    assert region.center + 1.001 * to_edge not in region
    ball = (np.pi * critical) ** (size / 2) / special.gamma(size / 2 + 1)
    assert region.volume == pytest.approx(ball / np.sqrt(np.linalg.det(information)), rel=1e-4)

    pair = [0, size - 1]
    shadow = np.linalg.inv(np.linalg.inv(information)[np.ix_(pair, pair)])
    for alone, threshold in {False: critical, True: stats.chi2.ppf(0.9, 2)}.items():
        curve = region.projection(0, region.names[-1], alone=alone) - region.center[pair]
        np.testing.assert_allclose(((curve @ shadow) * curve).sum(1), threshold, rtol=1e-4)
        np.testing.assert_array_equal(curve[0], curve[-1])


@each_model
def test_linear_hypotheses(name):
    fit = fitted(name)
    contrasts = np.random.default_rng(0).normal(size=(2, len(fit.model.theta)))
    value = contrasts @ (fit.model.theta - gap(name))
    d = contrasts @ gap(name)
    covariance = contrasts @ np.linalg.solve(usual_information(fit), contrasts.T)
    statistic = d @ np.linalg.solve(covariance, d)
    assert_chi_squared(fit.linear_test(contrasts, value=value), statistic, 2)
    redundant = np.vstack([contrasts, contrasts.sum(0)])
    assert_chi_squared(fit.linear_test(redundant, value=[*value, value.sum()]), statistic, 2)
    with pytest.raises(mi.InvalidInput, match="contradict"):
        fit.linear_test(redundant, value=[*value, value.sum() + 1])


def test_contrasts_by_name():
    fit = fitted("binomial")
    named = fit.linear_test({"probs[0]": 1, "probs[1]": -1}, value=0.5)
    assert named.statistic == fit.linear_test([1, -1, 0], value=0.5).statistic


@each_model
def test_the_delta_method(name):
    fit = fitted(name)
    theta = fit.model.theta
    found = fit.delta_method(lambda model: [np.log(model.theta[0]), model.theta.prod()])
    jacobian = np.array([np.eye(len(theta))[0] / theta[0], theta.prod() / theta])
    covariance = jacobian @ np.linalg.solve(usual_information(fit), jacobian.T)
    np.testing.assert_allclose(found.covariance, covariance, rtol=1e-3)
    ends = stats.norm.interval(0.9, [np.log(theta[0]), theta.prod()], found.stderr)
    np.testing.assert_allclose(found.conf_int(0.9), np.transpose(ends))


def test_the_delta_method_keeps_the_shape_and_holds_a_boundary_fixed():
    fit = mi.MultinomialMixture.fit([[30, 0, 70]])
    found = fit.delta_method(lambda model: model.probs)
    np.testing.assert_allclose(found.stderr, [np.sqrt([0.0021, 0, 0.0021])], rtol=1e-8)
    with pytest.raises(mi.InvalidInput, match="no variance"):
        fit.delta_method(lambda model: model.probs[0, 1]).test(0.1)


@each_model
def test_the_clusters_for_a_standard_error(name):
    truth = TRUTHS[name]
    average = (reference.information(truth, 5) + 2 * reference.information(truth, TRIALS)) / 3
    errors = np.sqrt(np.diag(np.linalg.inv(average)))
    found = mi.plan(truth, trials=[TRIALS, 5, TRIALS], n=400)
    assert np.ravel(found.stderr.probs)[0] == pytest.approx(errors[0] / 20, rel=1e-6)
    field = "weights" if truth.is_mixture else "rho"
    needed = mi.plan(truth, trials=[TRIALS, 5, TRIALS], stderr={field: 0.02})
    assert needed.n == np.ceil((errors[-1] / 0.02) ** 2)


@each_model
def test_the_clusters_for_a_power(name):
    truth = TRUTHS[name]
    d = np.linspace(-0.02, 0.03, len(truth.theta))
    information = reference.information(truth, TRIALS)
    for hypothesis, effect, degrees in [
        ({"null": truth.with_theta(truth.theta + d)}, d @ information @ d, len(d)),
        (
            {"contrasts": np.eye(len(d))[0], "value": truth.theta[0] + 0.01},
            0.01**2 / np.linalg.inv(information)[0, 0],
            1,
        ),
    ]:
        found = mi.plan(truth, trials=TRIALS, power=0.9, alpha=0.01, **hypothesis)
        sizes = np.array([found.n - 1, found.n])
        short, enough = stats.ncx2.sf(stats.chi2.isf(0.01, degrees), degrees, sizes * effect)
        assert short < 0.9 <= enough
        assert found.power == pytest.approx(enough, rel=1e-6)


def test_a_plan_out_of_exact_reach_simulates_and_says_so():
    # The components lie so far apart that the weight is a plain proportion.
    probs = np.array([np.arange(1, 9) ** 2, np.arange(8, 0, -1) ** 2]) / 204
    truth = mi.DirichletMultinomialMixture(probs, [0.05, 0.1], [0.3, 0.7])
    found = mi.plan(truth, trials=100, n=100)
    assert "simulated clusters" in str(found)
    assert found.stderr.weights[0] == pytest.approx(np.sqrt(0.21 / 100), rel=0.01)
    alone = mi.plan(mi.DirichletMultinomial(probs[1], 0.1), trials=100, n=70)
    np.testing.assert_allclose(found.stderr.probs[1], alone.stderr.probs, rtol=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.wald_test(POSTER), "2 component"),
        (lambda fit: fit.score_test([0.2, 0.7]), "must be a model"),
        (lambda fit: fit.wald_test(fit.model, information="best"), "information must be"),
        (lambda fit: fit.likelihood_ratio_test(fit.model, bootstrap=-1), "bootstrap"),
        (lambda fit: fit.linear_test([1, 2]), "each of the 3"),
        (lambda fit: fit.linear_test({"rho": 1}), "no entry 'rho'"),
        (lambda fit: fit.linear_test([1, 0, 0], value=[1, 2]), "value"),
        (lambda fit: fit.delta_method(lambda model: np.nan), "finite"),
        (lambda fit: fit.delta_method(lambda model: "big"), "numbers"),
        (lambda fit: fit.confidence_region(1), "level"),
        (lambda fit: fit.confidence_region().projection(1, 1), "different"),
        (lambda fit: fit.confidence_region().contains([0.1]), "3 finite"),
        (lambda _: mi.plan(POSTER, trials=20), "either n"),
        (lambda _: mi.plan(POSTER, trials=[], n=5), "trials"),
        (lambda _: mi.plan(POSTER, trials=4, n=5), "identifies"),
        (lambda _: mi.plan(TRUTHS["dirichlet-mixture"], trials=2, n=5), "identifies"),
        (lambda _: mi.plan(POSTER, trials=20, power=0.8), "hypothesis"),
        (lambda _: mi.plan(POSTER, trials=20, power=0.8, null=POSTER), "is true"),
        (lambda _: mi.plan(POSTER, trials=20, power=80, contrasts={"probs[0]": 1}), "power"),
        (lambda _: mi.plan(POSTER, trials=20, stderr=0), "positive"),
        (lambda _: mi.plan(POSTER, trials=20, stderr={"rho": 0.1}), "fields are"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(mi.InvalidInput, match=message):
        call(fitted("binomial"))
