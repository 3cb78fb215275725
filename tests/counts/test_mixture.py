"""The multinomial mixture as a distribution, against SciPy and sums over the sample space."""

import itertools
import pickle

import numpy as np
import pytest
from scipy import sparse, special, stats

import mixinfer as mi


def random_model(seed, components, categories):
    rng = np.random.default_rng(seed)
    probs = rng.dirichlet(np.full(categories, 2.0), components)
    return mi.MultinomialMixture(probs, rng.dirichlet(np.full(components, 3.0)))


def log_joint(model, x):
    return np.column_stack(
        [
            np.log(weight) + stats.multinomial.logpmf(x, x.sum(axis=1), probs)
            for probs, weight in zip(model.probs, model.weights, strict=True)
        ]
    )


# The shapes reach each width of tile, both kinds of storage, and more than one panel of rows.
@pytest.mark.parametrize("components", [1, 2, 3, 5, 6, 11])
@pytest.mark.parametrize(("rows", "categories", "most"), [(7, 2, 9), (1001, 13, 90), (500, 200, 9)])
def test_probabilities_and_memberships_match_scipy(components, rows, categories, most):
    model = random_model(rows, components, categories)
    x = model.sample(rows, np.random.default_rng(0).integers(0, most, rows))
    joint = log_joint(model, x)
    expected = special.logsumexp(joint, axis=1)
    for table in (x, x.astype(float), sparse.csr_matrix(x), mi.Counts(x)):
        assert model.logpmf(table) == pytest.approx(expected, rel=1e-11, abs=1e-11)
        assert model.memberships(table) == pytest.approx(special.softmax(joint, axis=1), abs=1e-11)
    assert model.loglik(x) == pytest.approx(expected.sum(), rel=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_score_is_the_slope_of_the_log_probability(seed):
    model = random_model(seed, 1 + seed, 4)
    x = model.sample(20, 15, seed=seed)
    slopes = [
        model.with_theta(model.theta + step).logpmf(x)
        - model.with_theta(model.theta - step).logpmf(x)
        for step in 1e-6 * np.eye(len(model.theta))
    ]
    assert model.score(x) == pytest.approx(np.transpose(slopes) / 2e-6, rel=1e-6, abs=1e-6)


def test_moments_are_sums_over_the_sample_space():
    model = random_model(0, 3, 4)
    outcomes = np.array([x for x in itertools.product(range(7), repeat=4) if sum(x) == 6])
    mass = model.pmf(outcomes)
    assert mass.sum() == pytest.approx(1, abs=1e-13)
    assert model.mean(6) == pytest.approx(mass @ outcomes, rel=1e-12)
    assert model.cov(6) == pytest.approx(np.cov(outcomes.T, aweights=mass, ddof=0), rel=1e-11)
    assert mass @ model.score(outcomes) == pytest.approx(0, abs=1e-11)


def test_a_binomial_mixture_is_the_mixture_of_two_categories():
    model = mi.BinomialMixture([0.2, 0.7], [0.4, 0.6])
    expected = stats.binom.pmf(3, 10, [0.2, 0.7]) @ [0.4, 0.6]
    assert model.pmf([3, 7]) == pytest.approx(expected, rel=1e-13)
    assert model.probs.tolist() == [0.2, 0.7]
    assert model.theta == pytest.approx([0.2, 0.7, 0.4])


def test_a_zero_probability_is_legal_with_a_zero_count():
    model = mi.MultinomialMixture([[2 / 3, 1 / 3, 0]], [1])
    assert model.pmf([3, 3, 0]) == pytest.approx(0.219479, abs=1e-6)
    assert model.logpmf([3, 2, 1]) == -np.inf
    assert model.pmf([0, 0, 0]) == 1
    assert not model.sample(1000, 50)[:, 2].any()


@pytest.mark.parametrize("last", [0, 1e-17])
def test_the_last_probability_is_never_recomputed(last):
    model = mi.MultinomialMixture([[0.1] * 10 + [last]], [1])
    assert model.probs[0, -1] == pytest.approx(last, rel=1e-14, abs=0)
    assert model.pmf([0] * 10 + [1]) == pytest.approx(last, rel=1e-12, abs=0)


def test_a_model_is_immutable_and_pickles():
    model = random_model(0, 2, 3)
    with pytest.raises(ValueError, match="read-only"):
        model.probs[0, 0] = 0.5
    assert pickle.loads(pickle.dumps(model)).logpmf([1, 2, 3]) == model.logpmf([1, 2, 3])


def test_named_columns_are_matched_by_name():
    model = mi.MultinomialMixture([[0.7, 0.2, 0.1]], [1], categories="abc")
    assert model.logpmf({"c": 1, "a": 5, "b": 2}) == model.logpmf([5, 2, 1])
    with pytest.raises(ValueError, match="'z'"):
        model.logpmf({"z": 1, "a": 5, "b": 2})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mi.MultinomialMixture([[0.5, 0.6]], [1]), "probs.*sum"),
        (lambda: mi.MultinomialMixture([[1.5, -0.5]], [1]), "probs"),
        (lambda: mi.MultinomialMixture([[0.5, np.nan]], [1]), "probs"),
        (lambda: mi.MultinomialMixture([[0.5, 0.5]], [0.5, 0.5]), "weights"),
        (lambda: mi.MultinomialMixture([0.5, 0.5], [1]), "probs must have 2 dim"),
        (lambda: mi.BinomialMixture([0.5, 1.2], [0.5, 0.5]), r"probs\[1\]"),
        (lambda: random_model(0, 2, 3).logpmf([1, 2]), "the model has 3"),
        (
            lambda: random_model(0, 2, 3).logpmf(np.array([[1, 2, 3], [1, -2, 3]])),
            "row 1, column 1",
        ),
        (lambda: random_model(0, 2, 3).sample(3, [5, 2.5, 5]), r"trials\[1\]"),
        (lambda: random_model(0, 2, 3).sample(10**10, 5), "n is too large"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
