"""The spectral sum and Monte Carlo against enumeration, and the choice among the three."""

import numpy as np
import pytest
from scipy import stats

import mixinfer as mi
import monte_carlo_stress
from information_reference import (
    KINDS,
    hard_model,
    scaled_error,
    spaced_model,
    stderr_error,
    summed,
)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("components", "models"), [(2, 40), (3, 15), (4, 1)])
def test_the_reported_error_bounds_the_true_one(kind, components, models):
    rng = np.random.default_rng(components)
    for _ in range(models):
        model, trials = hard_model(rng, kind, components)
        exact = model.information(trials, method="enumerate")
        for tol in [1e-2, 1e-5, 1e-8]:
            info = model.information(trials, method="spectral", tol=tol)
            assert info.error <= tol
            assert (
                scaled_error(model, trials, info.matrix, exact.matrix) <= info.error + exact.error
            )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("components", "models"), [(2, 40), (3, 15)])
def test_default_standard_errors_are_settled(kind, components, models):
    rng = np.random.default_rng(components)
    compared = 0
    for _ in range(models):
        model, trials = hard_model(rng, kind, components)
        exact = model.information(trials, method="enumerate")
        info = model.information(trials, method="spectral")
        assert scaled_error(model, trials, info.matrix, exact.matrix) <= info.error + exact.error
        if not info.identified:
            continue
        assert stderr_error(info, exact) <= info.relative_error + exact.relative_error
        # A difference of two sums cannot resolve an eigenvalue that is near their rounding.
        if info.error / info.relative_error > 1e-8:
            assert stderr_error(info, exact) <= 1e-6
            compared += 1
    assert compared > models / 2


def test_five_overlapping_components():
    model = spaced_model(np.random.default_rng(5), 5, 6, 25, 5)
    info = model.information(25, method="spectral", tol=1e-4)
    exact = model.information(25, method="enumerate")
    assert scaled_error(model, 25, info.matrix, exact.matrix) <= info.error <= 1e-4


@pytest.mark.parametrize("trials", [10**4, 10**9])
def test_huge_clusters_against_the_outcomes_that_matter(trials):
    spread = np.sqrt(trials) / 2
    # Multiples of 2^-40 make each 1 - p and each difference exact.
    probs = np.round((0.5 + np.array([-3, 0, 2.5]) * spread / trials) * 2**40) / 2**40
    weights = np.array([0.25, 0.25, 0.5])
    x = np.arange(trials // 2 - int(13 * spread), trials // 2 + int(13 * spread))[:, None]
    centred = (x - trials // 2) - trials * (probs - 0.5)
    each = stats.binom.pmf(x, trials, probs)
    slopes = np.hstack(
        [weights * each * centred / (probs * (1 - probs)), each[:, :2] - each[:, 2:]]
    )
    exact = slopes.T @ (slopes / (each @ weights)[:, None])

    model = mi.BinomialMixture(probs, weights)
    info = model.information(trials, method="spectral")
    assert scaled_error(model, trials, info.matrix, exact) <= info.error < 1e-9


def test_enumeration_past_its_table_of_factorials():
    model = spaced_model(np.random.default_rng(0), 2, 3, 1500, 3)
    exact, info = (model.information(1500, method=way) for way in ("enumerate", "spectral"))
    assert scaled_error(model, 1500, info.matrix, exact.matrix) <= info.error + exact.error < 1e-9


@pytest.mark.parametrize("kind", KINDS)
def test_monte_carlo_reports_errors_of_the_right_size(kind):
    rng = np.random.default_rng(0)
    ratios = []
    for seed in range(8):
        model, trials = hard_model(rng, kind, 3)
        exact = model.information(trials, method="enumerate")
        info = model.information(trials, method="monte-carlo", tol=0.02, seed=seed)
        assert info.error <= 0.02
        ratios.append(scaled_error(model, trials, info.matrix, exact.matrix) / info.error)
        if exact.identified and info.identified:
            assert stderr_error(info, exact) < 4 * info.relative_error
    assert 0.3 < np.median(ratios) < 2
    assert max(ratios) < 4


def test_monte_carlo_finds_an_overlap_that_plain_sampling_would_miss():
    model = spaced_model(np.random.default_rng(2), 3, 40, 300, 13)
    exact = model.information(300, method="spectral", tol=1e-14)
    rough = model.information(300, method="approximate")
    info = model.information(300, method="monte-carlo", tol=1e-3)
    missing = scaled_error(model, 300, rough.matrix, exact.matrix)
    assert 1e-12 < missing < 1e-6
    assert scaled_error(model, 300, info.matrix, exact.matrix) < 4 * info.error < missing


@pytest.mark.parametrize(
    ("method", "shape", "tol"),
    [
        ("enumerate", (2, 6, 30), None),
        ("spectral", (4, 20, 80), 1e-6),
        ("monte-carlo", (3, 9, 40), 0.01),
    ],
)
def test_threads_change_nothing(method, shape, tol):
    model = spaced_model(np.random.default_rng(0), *shape, 3)
    one, four = (model.information(shape[2], method=method, tol=tol, threads=n) for n in (1, 4))
    assert np.array_equal(one.matrix, four.matrix)


@pytest.mark.parametrize(
    ("components", "categories", "trials", "gap", "route", "within"),
    [
        (1, 50, 1000, 0, "exact", 1e-12),
        (3, 2, 20, 3, "enumerate", 1e-6),
        (3, 50, 200, 2, "spectral", 1e-6),
        (20, 50, 200, 16, "spectral", 1e-6),
        (10, 50, 200, 5, "monte-carlo", 0.01),
    ],
)
def test_the_automatic_choice(components, categories, trials, gap, route, within):
    model = spaced_model(np.random.default_rng(1), components, categories, trials, gap)
    info = model.information(trials)
    assert info.method == route
    assert info.relative_error < within
    assert ("good to" in info.describe()) == (route == "monte-carlo")


def test_the_automatic_choice_leaves_a_spectral_sum_that_cannot_settle():
    model = mi.MultinomialMixture([[0.2, 0.3, 0.5], [0.3, 0.3, 0.4]], [1e-12, 1 - 1e-12])
    assert model.information(300, method="spectral").relative_error > 1e-6
    info = model.information(300)
    assert info.method == "enumerate"
    assert info.relative_error < 1e-6


def test_vanishing_probabilities_leave_the_other_errors_valid():
    probs = spaced_model(np.random.default_rng(0), 3, 40, 60, 4).probs.copy()
    probs[[0, 1, 2], [0, 1, 1]] = 0
    probs /= probs.sum(1, keepdims=True)
    held = mi.MultinomialMixture(probs, [0.2, 0.3, 0.5]).information(60)
    info = mi.MultinomialMixture(np.maximum(probs, 1e-60), [0.2, 0.3, 0.5]).information(60)
    assert info.method == "spectral"
    assert stderr_error(info, held) < 2e-6


def test_a_sample_too_small_to_settle_any_digit_says_so():
    model = mi.BinomialMixture([0.4337, 0.4716, 0.432], [0.4593, 0.2054, 0.3353])
    samples = [model.information(100, method="monte-carlo", tol=0.05, seed=i) for i in range(5)]
    exact = model.information(100, method="enumerate")
    for info in samples:
        if info.identified:
            assert stderr_error(info, exact) < 4 * info.relative_error < np.inf
            assert "standard errors" in info.describe()
    assert any(info.identified for info in samples)


# Each of the named ones once missed by many times its reported error.
@pytest.mark.parametrize(
    "seeds", [range(100), [211, 344, 473, 970, 977, 1191, 1386, 1960, 2394, 30440, 41035, 42663]]
)
def test_monte_carlo_errors_hold_where_rare_outcomes_carry_the_information(seeds):
    ratios = np.array([monte_carlo_stress.misses(seed) for seed in seeds])
    assert np.nanmax(ratios) < monte_carlo_stress.SLACK


@pytest.mark.parametrize("odd", [None, "tiny-weight", "rare-category"])
def test_monte_carlo_with_many_components_that_overlap_in_pairs(odd):
    rng = np.random.default_rng(0)
    pairs = spaced_model(rng, 6, 40, 200, 25).probs.repeat(2, axis=0)
    probs, weights = pairs * np.exp(0.2 * rng.normal(size=pairs.shape)), np.ones(12)
    weights[0] = 1e-6 if odd == "tiny-weight" else 1
    probs[0, 0] *= 1e-7 if odd == "rare-category" else 1
    model = mi.MultinomialMixture(probs / probs.sum(1, keepdims=True), weights / weights.sum())
    exact = model.information(200, method="spectral")
    info = model.information(200, method="monte-carlo", tol=0.05)
    assert scaled_error(model, 200, info.matrix, exact.matrix) < 3 * info.error
    assert stderr_error(info, exact) < 3 * info.relative_error < 0.5


@pytest.mark.parametrize(
    ("probs", "trials"),
    [
        ([[0.3, 0.7], [0.31, 0.69], [0.9, 0.1]], [5, 20_000]),
        ([[0.2, 0.3, 0.5], [0.22, 0.29, 0.49]], [700]),
        ([[1e-9, 0.5, 0.5 - 1e-9], [0.9, 0.1 - 1e-6, 1e-6]], [90, 400]),
        ([[0.1, 0.2, 0.3, 0.4], [0.15, 0.2, 0.25, 0.4]], [100]),
    ],
)
@pytest.mark.parametrize("light", [1, 1e-20])
def test_enumeration_leaves_out_only_tails_that_cannot_show(probs, trials, light):
    weights = np.r_[light, np.ones(len(probs) - 1)]
    model = mi.MultinomialMixture(probs, weights / weights.sum())
    whole = sum(summed(model.probs, model.weights, m) for m in trials)
    scale = np.sqrt(np.diag(whole))
    missed = model.information(trials, method="enumerate").matrix - whole
    assert np.abs(missed / np.outer(scale, scale)).max() < 1e-9
