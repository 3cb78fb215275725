"""The information as an object: its matrix, inverse and determinant, boundaries and limits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mixinfer as mi
from information_reference import (
    closed_inverse,
    complete_data,
    precise_binomial_variances,
    scaled_error,
    spaced_model,
    summed,
)

PROBS = np.array([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1], [0.1, 0.7, 0.2]])
WEIGHTS = np.array([0.5, 0.3, 0.2])
MODEL = mi.MultinomialMixture(PROBS, WEIGHTS)
EXACT = ["enumerate", "spectral"]


def test_approximate_is_the_complete_data_information_with_a_closed_inverse():
    info = MODEL.information(7, method="approximate")
    assert_allclose(info.matrix, complete_data(PROBS, WEIGHTS, 7), atol=1e-11)
    assert_allclose(info.inverse(), closed_inverse(PROBS, WEIGHTS, 7), atol=1e-15)
    closed = 2 * np.log(7 * WEIGHTS).sum() - np.log(PROBS).sum() - np.log(WEIGHTS).sum()
    assert info.logdet() == pytest.approx(closed, rel=1e-14)


@pytest.mark.parametrize(
    ("trials", "distance", "of_inverses"),
    [
        (5, 1.232682293, 0.9999072888),
        (20, 0.4387081507, 0.7920272),
        (50, 0.08134401055, 0.08583505578),
        (100, 0.008999118929, 0.001783438259),
    ],
)
@pytest.mark.parametrize("method", EXACT)
def test_distances_in_the_binomial_study(trials, distance, of_inverses, method):
    model = mi.BinomialMixture([1 / 7, 1 / 3, 2 / 3], np.array([1, 2, 3]) / 6)
    rough = model.information(trials, method="approximate")
    exact = model.information(trials, method=method)
    assert mi.trace_distance(rough.matrix, exact.matrix) == pytest.approx(distance, rel=1e-8)
    assert mi.trace_distance(rough.inverse(), exact.inverse()) == pytest.approx(
        of_inverses, rel=1e-7
    )


def test_trace_distance_refuses_what_it_cannot_compare():
    with pytest.raises(ValueError, match="differ in shape"):
        mi.trace_distance(np.eye(2), np.eye(3))
    with pytest.raises(ValueError, match="must not be zero"):
        mi.trace_distance(np.eye(2), np.zeros((2, 2)))


@pytest.mark.parametrize("method", EXACT)
def test_inverse_determinant_and_quadratic_form_follow_the_matrix(method):
    info = MODEL.information(9, method=method, tol=1e-12)
    matrix = summed(PROBS, WEIGHTS, 9)
    difference = np.random.default_rng(0).normal(size=8)
    assert info.method == method
    assert_allclose(info.matrix, matrix, atol=1e-10)
    assert_allclose(info.inverse(), np.linalg.inv(matrix), atol=1e-11)
    assert info.logdet() == pytest.approx(np.linalg.slogdet(matrix)[1], rel=1e-11)
    assert info.quadratic_form(difference) == pytest.approx(difference @ matrix @ difference)


@pytest.mark.parametrize("method", EXACT)
def test_a_sample_sums_its_clusters_and_empty_ones_add_nothing(method):
    sizes = [3, 0, 12, 1, 3, 2]
    expected = sum(summed(PROBS, WEIGHTS, size) for size in sizes if size)
    assert_allclose(MODEL.information(sizes, method=method, tol=1e-12).matrix, expected, atol=1e-9)


@pytest.mark.parametrize("gap", [1e-1, 1e-2, 1e-3])
def test_enumeration_keeps_tiny_eigenvalues(gap):
    probs, weights = [0.3, 0.3 + gap, 0.8], [0.25, 0.25, 0.5]
    info = mi.BinomialMixture(probs, weights).information(30, method="enumerate")
    exact = precise_binomial_variances(probs, weights, 30)
    assert_allclose(np.diag(info.inverse()), exact, rtol=min(1e-6, 2 * info.relative_error))


def test_a_well_known_weight_keeps_its_variance_beside_two_that_are_not():
    probs, weights = [2e-10, 0.83, 6e-5], [0.281, 0.395, 0.324]
    info = mi.BinomialMixture(probs, weights).information(12, method="enumerate")
    exact = precise_binomial_variances(probs, weights, 12)
    assert_allclose(np.diag(info.inverse()), exact, rtol=2 * info.relative_error)


@pytest.mark.parametrize("weight", [1e-6, 1e-12, 1e-30])
def test_enumeration_keeps_a_tiny_weight(weight):
    probs, weights = [0.3, 0.5, 0.8], [weight, 0.5, 0.5 - weight]
    info = mi.BinomialMixture(probs, weights).information(12, method="enumerate")
    assert_allclose(
        np.diag(info.inverse()), precise_binomial_variances(probs, weights, 12), rtol=1e-9
    )


@pytest.mark.parametrize("method", [*EXACT, "monte-carlo", "approximate"])
@pytest.mark.parametrize("column", [0, 3])
def test_a_column_of_zeros_changes_nothing_else(method, column):
    wide = mi.MultinomialMixture(np.insert(PROBS, column, 0, axis=1), WEIGHTS)
    tol = 3e-3 if method == "monte-carlo" else None
    info = wide.information(20, method=method, tol=tol)
    narrow = MODEL.information(20, method="approximate" if method == "approximate" else "enumerate")
    # Without the last category, the one before it balances each block.
    kept = [i for i in range(11) if i >= 9 or i % 3 != min(column, 2)]
    slack = 0.05 if tol else 1e-7
    assert_allclose(np.diag(info.inverse())[kept], np.diag(narrow.inverse()), rtol=slack)
    assert info.logdet() == pytest.approx(narrow.logdet(), abs=slack)
    assert not np.isnan(info.matrix).any()
    assert np.isinf(info.matrix).sum() == (3 if column == 0 else 27)
    if column == 0:
        assert not info.inverse()[[0, 3, 6]].any()


def test_enumeration_gives_the_finite_limit_at_a_zero_that_another_component_covers():
    def probs(zero):
        return np.array([[zero, 0.5 - zero, 0.5], [0.3, 0.2, 0.5]])

    model = mi.MultinomialMixture(probs(0), [0.4, 0.6])
    limit = summed(probs(1e-14), np.array([0.4, 0.6]), 6)
    assert_allclose(model.information(6, method="enumerate").matrix, limit, rtol=1e-9)
    held = model.information(6, method="spectral")
    assert held.quadratic_form([0.1, 0, 0, 0, 0]) == np.inf
    assert held.quadratic_form([0, 0.1, 0, 0, 0]) == pytest.approx(0.01 * limit[1, 1])
    assert_allclose(held.inverse()[1:, 1:], np.linalg.inv(limit[1:, 1:]), rtol=1e-6)


def test_components_at_the_corners_leave_the_weight_a_binomial_variance():
    info = mi.BinomialMixture([0, 1], [0.25, 0.75]).information([10] * 8)
    assert_allclose(info.inverse(), np.diag([0, 0, 0.25 * 0.75 / 8]), atol=1e-16)


@pytest.mark.parametrize("method", ["auto", *EXACT, "monte-carlo"])
@pytest.mark.parametrize(
    ("probs", "weights", "trials"),
    [
        ([0.2, 0.7], [0.5, 0.5], 1),
        ([0.2, 0.7], [0.5, 0.5], 2),
        ([0.1, 0.5, 0.8], [0.3, 0.3, 0.4], 4),
        ([0.4, 0.4], [0.3, 0.7], 25),
        ([1.0, 1.0], [0.3, 0.7], 25),
        ([0.2, 0.7], [1.0, 0.0], 25),
    ],
)
def test_a_singular_matrix_gives_a_message_and_no_numbers(probs, weights, trials, method):
    info = mi.BinomialMixture(probs, weights).information(trials, method=method)
    assert not np.isnan(info.matrix).any()
    assert not info.identified
    assert info.relative_error == np.inf
    for needs_inverse in (info.inverse, info.logdet):
        with pytest.raises(mi.NotIdentified, match="not identified"):
            needs_inverse()


def test_limits_name_the_route_that_works():
    rng = np.random.default_rng(0)
    with pytest.raises(mi.LimitExceeded, match="'spectral' needs no enumeration"):
        spaced_model(rng, 2, 50, 1000, 3).information(1000, method="enumerate")
    with pytest.raises(mi.LimitExceeded, match="'monte-carlo'"):
        spaced_model(rng, 12, 50, 100, 2).information(100, method="spectral")
    with pytest.raises(mi.LimitExceeded, match="cannot reach tol"):
        MODEL.information(10, method="monte-carlo", tol=1e-9)
    with pytest.raises(mi.LimitExceeded, match="observed information"):
        spaced_model(rng, 2, 10_000, 1000, 3).information(1000)


def test_separate_components_of_many_categories_need_no_dense_matrix():
    model = spaced_model(np.random.default_rng(0), 3, 20_000, 5000, 30)
    info = model.information(5000)
    weights = model.weights
    closed = (
        19_999 * np.log(5000 * weights).sum() - np.log(model.probs).sum() - np.log(weights).sum()
    )
    assert info.error < 1e-10
    assert info.logdet() == pytest.approx(closed, rel=1e-12)
    for dense in (info.inverse, lambda: info.matrix):
        with pytest.raises(mi.LimitExceeded, match="need no matrix"):
            dense()


def test_few_rows_of_many_categories_are_inverted_through_their_structure():
    model = spaced_model(np.random.default_rng(1), 3, 120, 2000, 9)
    fit = mi.MultinomialMixture.fit(model.sample(40, 2000, seed=1), start=model)
    info = fit.information(method="observed")
    assert np.isfinite(info.matrix).all()
    assert scaled_error(fit.model, [2000] * 40, info.matrix, np.linalg.inv(info.inverse())) < 1e-10
    assert info.logdet() == pytest.approx(np.linalg.slogdet(info.matrix)[1], rel=1e-12)


@pytest.mark.parametrize("method", ["exact-scoring", "one-step"])
def test_exact_steps_on_counts_that_all_fall_in_one_category(method):
    fit = mi.BinomialMixture.fit([[0, 399], [0, 2489], [0, 661]], components=2, method=method)
    assert fit.loglik == pytest.approx(0, abs=1e-9)
    assert fit.model.probs.tolist() == [0, 0]
