import itertools
import json

import numpy as np
import pytest
from scipy import stats

import mixinfer as mi

MODELS = [
    mi.MultinomialMixture([[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]], [0.7, 0.3]),
    mi.DirichletMultinomial([0.5, 0.3, 0.2], 0.4),
    mi.RandomClumped([0.5, 0.3, 0.2], 0.4),
    mi.DirichletMultinomialMixture([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], [0.2, 0.3], [0.7, 0.3]),
]


def fit_of(truth, counts):
    return type(truth).fit(counts, components=truth.n_components)


def outcomes(trials, categories):
    grid = np.array(list(itertools.product(range(trials + 1), repeat=categories)))
    return grid[grid.sum(axis=1) == trials]


@pytest.mark.parametrize(
    "rows",
    [
        [[3, 0, 1], [0, 2, 0], [1, 0, 2], [0, 1, 0]],
        [[40, 20], [25, 45], [30, 30]],
        [[2, 0], [0, 1]],
    ],
)
def test_overdispersion_agrees_with_every_table_of_the_same_margins(rows):
    rows = np.array(rows)
    totals = rows.sum(axis=0)
    choices = [outcomes(trials, len(totals)) for trials in rows.sum(axis=1)[:-1]]
    heads = np.array(list(itertools.product(*choices)))
    tables = np.concatenate([heads, (totals - heads.sum(axis=1))[:, None]], axis=1)
    tables = tables[tables.min(axis=(1, 2)) >= 0]
    chances = stats.random_table(rows.sum(axis=1), totals).pmf(tables)

    def score(x):
        return (x * (x - 1) / totals).sum(axis=(-2, -1))

    mean = chances @ score(tables)
    deviation = np.sqrt(chances @ (score(tables) - mean) ** 2)
    tail = chances[score(tables) >= score(rows) - 1e-9].sum()

    test = mi.overdispersion_test(rows, replications=40_000)
    assert test.statistic == pytest.approx((score(rows) - mean) / deviation)
    assert test.p_value == pytest.approx(tail, abs=4 * np.sqrt(tail / 40_000))
    pearson = stats.chi2_contingency(rows, correction=False)
    assert test.variance_ratio == pytest.approx(pearson.statistic / pearson.dof)


@pytest.mark.parametrize(("n", "trials"), [(60, 3), (10, 2000), (4, 10**7)])
def test_permutations_have_the_exact_mean_and_variance(n, trials):
    counts = mi.MultinomialMixture([[0.5, 0.3, 0.2]], [1]).sample(n, trials)
    simulated = mi.overdispersion_test(counts, replications=3000).simulated
    assert simulated.mean() == pytest.approx(0, abs=0.07)
    assert simulated.std() == pytest.approx(1, abs=0.08)


def test_a_large_sample_needs_no_permutations():
    counts = mi.DirichletMultinomial([0.4, 0.6], 0.06).sample(4000, 6, seed=1)
    test = mi.overdispersion_test(counts)
    assert "gamma" in test.method
    exact = mi.overdispersion_test(counts, replications=2000).p_value
    assert test.p_value == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / 2000))


def test_verdicts_on_overdispersion():
    gross = mi.overdispersion_test(MODELS[1].sample(50, 200))
    assert "are overdispersed (p < " in gross.verdict
    assert "upper bound" in gross.summary()
    assert mi.overdispersion_test([[3, 7]] * 20).p_value == 1
    assert "no clear sign" in mi.overdispersion_test([[3, 7]] * 20).summary()
    for counts in [[3, 4]], [[3, 0], [5, 0]], np.eye(3)[[0, 1, 2, 0, 1]]:
        assert "cannot show" in mi.overdispersion_test(counts).summary()
    with pytest.raises(mi.InvalidInput, match=r"frequencies\[1\] is 0.5"):
        mi.overdispersion_test(mi.Counts([[3, 4], [1, 2]], [1, 0.5]))


@pytest.mark.parametrize(
    "test",
    [
        mi.overdispersion_test,
        lambda x, **options: mi.DirichletMultinomial.fit(x).goodness_of_fit(**options),
    ],
)
def test_order_frequencies_zeros_and_threads_change_no_test(test):
    rows = mi.DirichletMultinomial([0.5, 0.3, 0.2], 0.15).sample(60, 5)
    first = test(rows, replications=199)
    table = mi.Counts(*np.unique(rows, axis=0, return_counts=True))
    for counts in rows[::-1], table, np.pad(rows, 1):
        assert test(counts, replications=199, threads=1).p_value == first.p_value
    assert json.loads(json.dumps(first.to_dict()))["p_value"] == first.p_value


@pytest.mark.parametrize("truth", MODELS)
def test_the_true_model_fits(truth):
    sizes = np.resize([10, 25, 400], 90)
    fits = [fit_of(truth, truth.sample(90, sizes, seed=seed)) for seed in range(3)]
    verdicts = [fit.goodness_of_fit(replications=39).verdict for fit in fits]
    # One in twenty is rejected by chance; the level itself is among the statistical tests.
    assert sum("no clear lack of fit" in verdict for verdict in verdicts) >= 2


@pytest.mark.parametrize(
    ("model", "counts", "words"),
    [
        (mi.MultinomialMixture, MODELS[1].sample(100, 20), "more spread"),
        (mi.MultinomialMixture, [[3, 7]] * 30, "less spread"),
        (mi.DirichletMultinomial, mi.RandomClumped([0.4, 0.6], 0.6).sample(200, 30), "shape"),
        (mi.DirichletMultinomial, MODELS[0].sample(200, 30), "rise and fall together"),
    ],
)
def test_a_wrong_model_is_told_how_it_misses(model, counts, words):
    test = model.fit(counts).goodness_of_fit(replications=199)
    assert test.p_value == 1 / 200
    assert words in test.verdict


def test_a_saturated_model_fits_perfectly():
    counts = mi.Counts([[2, 0], [1, 1], [0, 2]], [300, 100, 200])
    assert mi.DirichletMultinomial.fit(counts).goodness_of_fit(replications=99).p_value == 1


@pytest.mark.parametrize("truth", MODELS)
def test_residuals_use_the_moments_of_the_model(truth):
    rows = truth.sample(40, np.resize([5, 30, 0], 40))
    fit = fit_of(truth, rows)
    for row, residuals in zip(rows, fit.residuals(), strict=True):
        mean, variance = fit.model.mean(row.sum()), np.diag(fit.model.cov(row.sum()))
        assert residuals == pytest.approx((row - mean) / np.sqrt(variance) if row.any() else 0)


def test_residuals_against_the_most_probable_component():
    rows = MODELS[0].sample(50, 30)
    fit = fit_of(MODELS[0], rows)
    probs = fit.model.probs[fit.predict()]
    expected = (rows - 30 * probs) / np.sqrt(30 * probs * (1 - probs))
    assert fit.residuals(kind="component") == pytest.approx(expected)
    assert fit.residuals(rows[:3], kind="component") == pytest.approx(expected[:3])


@pytest.mark.parametrize("truth", MODELS)
def test_expected_frequencies_are_sums_over_the_sample_space(truth):
    rows = truth.sample(200, 8)
    fit = fit_of(truth, mi.Counts(rows, categories="abc"))
    space = outcomes(8, 3)
    histogram = fit.histogram("b")
    assert histogram.centres == pytest.approx(np.arange(9))
    assert histogram.observed.tolist() == np.bincount(rows[:, 1], minlength=9).tolist()
    assert histogram.expected == pytest.approx(200 * np.bincount(space[:, 1], fit.model.pmf(space)))
    assert histogram.by_component.sum(axis=1) == pytest.approx(200 * fit.model.weights)


@pytest.mark.parametrize(("sizes", "exact"), [([97, 301], True), ([10**6, 3 * 10**6], False)])
def test_unequal_clusters_are_binned_by_share(sizes, exact):
    rows = mi.DirichletMultinomial([0.3, 0.7], 0.3).sample(100, np.resize(sizes, 100))
    fit = mi.DirichletMultinomial.fit(rows)
    histogram = fit.histogram(bins=7)
    assert (histogram.of_shares, histogram.draws == 0) == (True, exact)
    inner = histogram.edges[1:-1]
    below = sum(
        50
        * np.cumsum(stats.betabinom.pmf(np.arange(m), m, *fit.model.alpha))[(inner * m).astype(int)]
        if exact
        else 50 * stats.beta.cdf(inner, *fit.model.alpha)
        for m in sizes
    )
    assert np.cumsum(histogram.expected) == pytest.approx([*below, 100], abs=1e-8 if exact else 0.2)
    shares = rows[:, 0] / rows.sum(axis=1)
    assert histogram.observed.tolist() == np.histogram(shares, [-1, *inner, 2])[0].tolist()


def test_contrasts_follow_the_delta_method():
    probs = [[0.6, 0.2, 0.1, 0.1], [0.2, 0.55, 0.15, 0.1], [0.1, 0.2, 0.6, 0.1]]
    rows = mi.MultinomialMixture(probs, [0.5, 0.3, 0.2]).sample(300, 15)
    fit = mi.MultinomialMixture.fit(mi.Counts(rows, categories="abcd"), components=3)
    found = fit.contrasts(top=None)
    columns = ["abcd".index(name) for name in found.category]

    def differences(theta):
        model = fit.model.with_theta(theta)
        others = model.weights * (1 - np.eye(3))
        outside = others @ model.probs / others.sum(axis=1, keepdims=True)
        return (model.probs - outside)[found.component, columns]

    theta = fit.model.theta
    steps = 1e-6 * np.eye(len(theta))
    slopes = np.array([differences(theta + h) - differences(theta - h) for h in steps]).T / 2e-6
    assert found.difference == pytest.approx(differences(theta))
    assert found.stderr**2 == pytest.approx(np.diag(slopes @ fit.covariance @ slopes.T), rel=1e-6)
    assert found.high - found.low == pytest.approx(2 * 1.96 * found.stderr, rel=0.05)
    assert not any(np.array(found.clear)[np.array(found.category) == "d"])
    assert fit.contrasts(top=1).category == ("a", "b", "c")
    assert "has more a and less" in found.summary()


def test_a_zero_from_a_few_trials_is_no_clear_difference():
    rows = mi.Counts([[90, 7, 3], [88, 8, 4], [0, 12, 0]], [200, 200, 1])
    found = mi.MultinomialMixture.fit(rows, components=2).contrasts()
    at = list(zip(found.component, found.category, strict=True)).index((1, "2"))
    assert found.inside[at] == 0
    assert found.low[at] < 0 < found.high[at]
    assert not found.clear[at]
    # 12 of 12 is as sure as Wilson's interval says, however large the other clusters.
    at = list(zip(found.component, found.category, strict=True)).index((1, "1"))
    wilson = stats.binomtest(12, 12).proportion_ci(method="wilson").low
    assert found.low[at] + found.outside[at] == pytest.approx(wilson, abs=0.02)


def test_bad_arguments_are_named():
    fit = mi.DirichletMultinomial.fit(MODELS[1].sample(20, 10))
    for call, message in [
        (fit.contrasts, "one component"),
        (lambda: fit.histogram("z"), "no category 'z'"),
        (lambda: fit.histogram(3), "category must be at most 2"),
        (lambda: fit.residuals(kind="deviance"), "'deviance' is not one of"),
        (lambda: fit.goodness_of_fit(replications=0), "replications"),
        (lambda: fit.goodness_of_fit(replications=10**12), "replications"),
        (lambda: fit.smoothed(0), "pseudo_count"),
        (lambda: fit.smoothed("a"), "pseudo_count"),
    ]:
        with pytest.raises(mi.InvalidInput, match=message):
            call()
