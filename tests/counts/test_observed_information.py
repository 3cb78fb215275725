"""The observed information, by each way of summing it, against differences of the score."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mixinfer as mi
from information_reference import spaced_model


def model_of(cls, categories, trials):
    mixture = spaced_model(np.random.default_rng(0), 3, categories, trials, 4)
    if cls is mi.MultinomialMixture:
        return mixture
    if cls is mi.RandomClumped:
        return cls(mixture.probs[0], 0.05)
    return cls(mixture.probs, [0.01, 0.03, 0.1], mixture.weights)


# Few rows leave the matrix as outer products, and few trials leave those sparse.
@pytest.mark.parametrize("rows", [10, 150])
@pytest.mark.parametrize("trials", [3, 300])
@pytest.mark.parametrize(
    "cls", [mi.MultinomialMixture, mi.RandomClumped, mi.DirichletMultinomialMixture]
)
def test_it_is_minus_the_slope_of_the_score(cls, trials, rows):
    model = model_of(cls, 70, trials)
    x = model.sample(rows, trials)
    matrix = model.observed_information(x).matrix
    for step in np.random.default_rng(1).normal(0, 1e-8, (3, model.theta.size)):
        above, below = (model.with_theta(model.theta + d).score(x).sum(0) for d in (step, -step))
        slopes = (below - above) / 2
        assert_allclose(matrix @ step, slopes, atol=1e-7 * np.abs(slopes).max())


def test_categories_that_never_occur_take_no_room():
    model = spaced_model(np.random.default_rng(0), 3, 10, 50, 6)
    x = model.sample(400, 50)
    narrow = mi.MultinomialMixture.fit(x, start=model)
    start = mi.MultinomialMixture(np.pad(narrow.model.probs, ((0, 0), (0, 40_000))), model.weights)
    wide = mi.MultinomialMixture.fit(np.pad(x, ((0, 0), (0, 40_000))), start=start)
    assert wide.information(method="observed").logdet() == pytest.approx(
        narrow.information(method="observed").logdet(), abs=1e-4
    )


@pytest.mark.parametrize("rows", [0, 4])
def test_a_table_without_counts_is_refused(rows):
    model = mi.MultinomialMixture([[0.7, 0.3], [0.2, 0.8]], [0.5, 0.5])
    with pytest.raises(mi.InvalidInput, match="no row holds a count"):
        model.observed_information(np.zeros((rows, 2), int))
