"""Fits of multinomial and binomial mixtures."""

import numpy as np
import pytest
from scipy import sparse

import mixinfer as mi
from search_cases import em, problem
from shared_data import real_counts, reference_values

fit_mixture = mi.MultinomialMixture.fit
METHODS = ["approximate-scoring", "exact-scoring", "one-step", "hybrid", "em"]
TRUTH = mi.MultinomialMixture([[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]], [0.7, 0.3])
X = TRUTH.sample(150, np.random.default_rng(0).integers(1, 15, 150), seed=1)
REFERENCE_FITS = [
    (name, components)
    for name, sizes in {
        "pollen": [1, 2, 3],
        "housing, non-metropolitan": [1, 2],
        "housing, both areas": [1, 2, 3],
        "saxony": [1, 2],
        "rat_litters": [1, 2, 3],
        "betablocker": [3],
    }.items()
    for components in sizes
]


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.parametrize(("name", "components"), REFERENCE_FITS)
def test_reference_fits(name, components, method):
    expected = reference_values()[name][f"mixture_{components}"]
    fit = fit_mixture(real_counts(name), components=components, method=method)
    assert fit.converged
    assert fit.loglik == pytest.approx(expected["loglik"], abs=2e-5)
    if "theta_stderr" in expected:
        errors = np.sqrt(np.diag(fit.covariance))
        assert errors == pytest.approx(expected["theta_stderr"], rel=1e-3)
        assert fit.stderr.probs[:, :-1].ravel() == pytest.approx(
            errors[: len(errors) + 1 - components]
        )


@pytest.mark.parametrize(("name", "components"), REFERENCE_FITS)
def test_every_seed_reaches_the_reference_maximum(name, components):
    best, counts = reference_values()[name][f"mixture_{components}"]["loglik"], real_counts(name)
    for seed in range(100):
        assert fit_mixture(counts, components=components, seed=seed).loglik > best - 1e-4


@pytest.mark.parametrize("seed", range(18))
def test_the_default_is_a_maximum_that_em_from_the_truth_does_not_pass(seed):
    truth, x = problem(seed)
    fit = fit_mixture(x, components=truth.n_components, effort=0.2)
    assert fit.loglik >= em(x, truth.probs, truth.weights, 50) - 1e-7
    assert em(x, fit.model.probs, fit.model.weights, 10) == pytest.approx(fit.loglik, abs=1e-6)
    assert np.diff(fit.model.weights).max() <= 1e-7


def test_em_takes_the_textbook_steps():
    fit = fit_mixture(X, method="em", start=TRUTH, max_iterations=4)
    assert not fit.converged
    expected = [em(X, TRUTH.probs, TRUTH.weights, steps) for steps in range(5)]
    assert fit.trace == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("components", [2, 5, 9])
def test_em_takes_the_same_steps_on_a_very_wide_table(components):
    rng = np.random.default_rng(components)
    x = rng.poisson(0.02, (490, 9000))
    x[0] += x.sum(axis=0) == 0
    # Near the pooled proportions, so that the memberships are far from 0 and 1.
    probs = rng.dirichlet(20 * x.sum(axis=0), components)
    start = mi.MultinomialMixture(probs, rng.dirichlet(np.full(components, 5)))
    traces = [
        fit_mixture(x, method="em", start=start, max_iterations=2, threads=t).trace for t in (1, 2)
    ]
    expected = [em(x, start.probs, start.weights, steps) for steps in range(3)]
    assert traces[0] == pytest.approx(expected, rel=1e-13)
    assert np.array_equal(*traces)


def test_many_groups_far_apart_are_all_found_among_few_rows():
    rng = np.random.default_rng(3)
    truth = mi.MultinomialMixture(rng.dirichlet(np.full(300, 8), 12), rng.dirichlet(np.full(12, 9)))
    x = truth.sample(250, 20_000)
    groups = truth.memberships(x).argmax(axis=1)
    found = fit_mixture(x, components=12).predict()
    assert len(set(zip(groups, found, strict=True))) == len(set(found)) == 12


@pytest.mark.parametrize(
    ("method", "route"), [("approximate-scoring", "approximate"), ("exact-scoring", "enumerate")]
)
def test_scoring_takes_the_textbook_step(method, route):
    information = TRUTH.information(X.sum(axis=1), method=route).matrix
    step = np.linalg.solve(information, TRUTH.score(X).sum(axis=0))
    fit = fit_mixture(X, method=method, start=TRUTH, max_iterations=1)
    assert fit.model.theta == pytest.approx(TRUTH.theta + step, rel=1e-7)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_climbs_to_the_same_maximum(method):
    fit = fit_mixture(X, method=method, start=TRUTH)
    assert fit.converged
    assert fit.method == method
    assert fit.loglik == pytest.approx(em(X, TRUTH.probs, TRUTH.weights, 500), abs=1e-8)
    assert np.diff(fit.trace).min() > -1e-9


def test_the_default_never_returns_an_unconverged_fit():
    with pytest.raises(mi.NotConverged, match="did not converge"):
        fit_mixture(X, start=TRUTH, max_iterations=1)


def test_criteria_and_predictions():
    fit = fit_mixture(X, components=2)
    assert fit.trace[0] < fit.trace[-1] - 1
    assert fit.trace[-1] == pytest.approx(fit.loglik)
    assert fit.n_parameters == 5
    assert fit.aic == pytest.approx(10 - 2 * fit.loglik)
    assert fit.bic == pytest.approx(5 * np.log(150) - 2 * fit.loglik)
    shares = fit.memberships
    assert fit.icl == pytest.approx(fit.bic - 2 * (shares * np.log(shares)).sum())
    assert shares.mean(axis=0) == pytest.approx(fit.model.weights, abs=1e-6)
    assert fit.predict([[9, 1, 0], [0, 1, 9]]).tolist() == [0, 1]


def test_many_rows_are_searched_by_samples_without_losing_a_small_group():
    probs = np.random.default_rng(0).dirichlet(np.full(20, 2.0), 4)
    truth = mi.MultinomialMixture(probs, [0.5, 0.3, 0.1995, 0.0005])
    x = truth.sample(30_000, 100)
    assert fit_mixture(x, components=4).loglik >= em(x, probs, truth.weights, 3) - 1e-6


def assert_same_fit(other, fit, columns=slice(None)):
    for name in ("loglik", "aic", "bic", "icl"):
        assert getattr(other, name) == pytest.approx(getattr(fit, name), rel=1e-12)
    assert other.model.probs[:, columns] == pytest.approx(fit.model.probs, rel=1e-12)
    assert other.stderr.probs[:, columns] == pytest.approx(fit.stderr.probs, rel=1e-7)
    assert other.stderr.weights == pytest.approx(fit.stderr.weights, rel=1e-7)


def test_the_form_of_the_table_changes_nothing():
    fit = fit_mixture(X, components=2)
    order = np.random.default_rng(0).permutation(len(X))
    shuffled = fit_mixture(X[order], components=2)
    assert_same_fit(shuffled, fit)
    assert shuffled.predict().tolist() == fit.predict()[order].tolist()
    for table in (
        mi.Counts(*np.unique(X, axis=0, return_counts=True)),
        np.insert(X, [0, 40], 0, axis=0),
        sparse.csr_matrix(X),
        X.astype(float).tolist(),
    ):
        assert_same_fit(fit_mixture(table, components=2), fit)


@pytest.mark.parametrize("column", [0, 3])
def test_a_column_of_zeros_changes_nothing_else(column):
    wider = fit_mixture(np.insert(X, column, 0, axis=1), components=2)
    assert not wider.model.probs[:, column].any()
    assert_same_fit(wider, fit_mixture(X, components=2), np.arange(4) != column)


def test_a_parameter_on_the_boundary_is_marked_and_the_rest_keep_their_errors():
    x = np.array([[50, 0, 0], [40, 10, 0], [0, 20, 30], [0, 30, 20], [0, 25, 25]] * 4)
    fit = fit_mixture(x, components=2)
    assert fit.on_boundary.probs.tolist() == [[True, False, False], [False, False, True]]
    assert np.isnan(fit.stderr.probs).tolist() == fit.on_boundary.probs.tolist()
    # The components are so far apart that the errors are those of labelled rows.
    assert fit.stderr.probs[0, 1] == pytest.approx(np.sqrt(0.5 * 0.5 / 600))
    assert fit.stderr.probs[1, 1] == pytest.approx(np.sqrt(0.9 * 0.1 / 400))
    assert fit.stderr.weights == pytest.approx([np.sqrt(0.6 * 0.4 / 20)] * 2)
    assert "boundary" in str(fit.summary())


def test_all_or_nothing_rows_give_components_at_the_ends():
    fit = mi.BinomialMixture.fit([[10, 0], [0, 10]] * 5, components=2)
    assert sorted(fit.model.probs) == [0, 1]
    assert fit.loglik == pytest.approx(10 * np.log(0.5))


@pytest.mark.parametrize("components", [1, 2, 3])
def test_two_rare_rows_among_many_empty_of_successes(components):
    x = np.array([[0, 50]] * 1000 + [[1, 49], [50, 0]])
    fit = mi.BinomialMixture.fit(x, components=components)
    start = np.array([[1e-4, 1 - 1e-4], [0.9, 0.1], [0.02, 0.98]])[:components]
    assert fit.converged
    assert fit.loglik >= em(x, start, np.full(components, 1 / components), 200) - 1e-8


@pytest.mark.parametrize(
    ("x", "components", "identified"),
    [([[5, 5]] * 30, 2, 1), ([[9, 1], [1, 9]] * 9, 4, 2), ([[2, 0], [0, 2], [1, 1]] * 9, 2, 1)],
)
def test_too_many_components_get_a_message_and_no_errors(x, components, identified):
    fit = fit_mixture(x, components=components)
    with pytest.raises(mi.NotIdentified, match=f"identify only {identified} of its {components}"):
        _ = fit.stderr
    assert "not identified" in str(fit.summary())


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([[1, 2], [0.25, 0.75]], {}, "row 1, column 0"),
        ([[1, -2], [-1, 3]], {}, "row 0, column 1"),
        ([[1, 2], [3, np.nan]], {}, "row 1, column 1"),
        ([[0, 0]], {}, "nothing to fit"),
        ([[1], [2]], {}, "2 categories"),
        (X, {"components": 0}, "components"),
        (X, {"components": 2.5}, "components"),
        (X, {"components": 10**6}, "components"),
        (X, {"method": "newton"}, "approximate-scoring"),
        (X, {"effort": -1}, "effort"),
        (X, {"effort": "high"}, "effort"),
        (X, {"tol": 0}, "tol"),
        (X, {"seed": -1}, "seed"),
        (X, {"threads": 0}, "threads"),
        (X, {"start": TRUTH, "components": 3}, "start has 2"),
        (X, {"start": mi.DirichletMultinomial([0.2, 0.3, 0.5], 0.1)}, "start is a"),
    ],
)
def test_bad_input_is_named(x, options, message):
    with pytest.raises(ValueError, match=message):
        fit_mixture(x, **options)


def test_a_climb_ends_where_the_surface_is_flat_to_rounding():
    truth = mi.RandomClumped([0.0518, 0.181, 0.7672], 0)
    for seed in range(100):
        fit = mi.RandomClumped.fit(
            truth.sample(500, 20, seed=seed), start=truth, max_iterations=500
        )
        assert fit.loglik >= truth.loglik(fit.counts)
