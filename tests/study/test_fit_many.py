"""A batch of fits, against the same fits made one at a time."""

import numpy as np
import pytest

import mixinfer as mi
from inference_reference import TRUTHS


@pytest.mark.parametrize("form", [np.asarray, list, lambda stack: stack.astype(float)])
@pytest.mark.parametrize("name", TRUTHS)
def test_each_row_is_the_fit_of_that_data_set(name, form):
    truth = TRUTHS[name]
    stack = truth.sample(4 * 80, 12).reshape(4, 80, -1)
    stack[1, 60:] = 0
    fits = mi.fit_many(type(truth), form(stack), components=truth.n_components, threads=3)
    assert len(fits) == 4
    for i, rows in enumerate(stack):
        alone = type(truth).fit(rows[rows.any(axis=1)], components=truth.n_components)
        assert fits.loglik[i] == pytest.approx(alone.loglik, abs=1e-9)
        np.testing.assert_allclose(fits.theta[i], alone.model.theta, atol=1e-9)
        np.testing.assert_allclose(fits.estimates.probs[i], alone.model.probs, atol=1e-9)
        np.testing.assert_allclose(fits.stderr.probs[i], alone.stderr.probs, rtol=1e-6)
        assert fits[i].bic == pytest.approx(alone.bic)


def test_a_start_fixes_the_order_of_the_components():
    truth = mi.BinomialMixture([0.2, 0.8], [0.5, 0.5])
    fits = mi.fit_many("binomial-mixture", truth.sample(2000, 30).reshape(40, 50, 2), start=truth)
    assert np.abs(fits.estimates.probs - truth.probs).max() < 0.1


def test_failures_keep_their_rows_and_names():
    genes = {"good": [[9, 1], [1, 9], [8, 2], [2, 8]], "flat": [[5, 5]] * 4, "empty": [[0, 0]]}
    fits = mi.fit_many(mi.BinomialMixture, genes, components=2)
    assert fits.outcomes.tolist() == ["succeeded", "not identified", "refused"]
    assert fits.failures == 2
    assert np.isnan(fits.loglik).tolist() == [False, False, True]
    assert np.isnan(fits.stderr.probs[1:]).all()
    assert fits["flat"].model.probs[0] == pytest.approx(0.5)
    assert fits.to_frame()["data set"].tolist() == list(genes)
    assert "1 not identified; 1 refused" in str(fits)
    with pytest.raises(mi.NotConverged, match="refused"):
        fits["empty"]
    assert mi.fit_many(mi.BinomialMixture, genes, components=2, stderr=False).failures == 1


def test_columns_are_matched_by_name():
    rows = np.array([[5, 3, 2], [1, 7, 2], [6, 0, 4]])
    tables = [mi.Counts(rows, categories="abc"), mi.Counts(rows[:, ::-1], categories="cba")]
    fits = mi.fit_many(mi.DirichletMultinomial, tables)
    np.testing.assert_array_equal(*fits.theta)


@pytest.mark.parametrize(
    ("datasets", "options", "message"),
    [
        ([], {}, "no data sets"),
        (5, {}, "datasets must be"),
        (np.array([[[1, 2]], [[1, -2]]]), {}, "data set 1, row 0"),
        ({"a": [[1, 2]], "b": [[1, 2.5]]}, {}, "data set 'b'"),
        ([[[1, 2]], [[1, 2, 3]]], {}, "data set 1 has 3"),
        (np.zeros((2, 2, 2), int), {}, "nothing to fit"),
        ([[[1, 2]]], {"start": TRUTHS["binomial"], "components": 3}, "start has 2"),
        ([[[1, 2]]], {"start": TRUTHS["dirichlet"]}, "start is a"),
        ([[[1, 2]]], {"start": "truth"}, "start must be a model"),
        ([[[1, 2]]], {"method": "newton"}, "method"),
    ],
)
def test_bad_arguments(datasets, options, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.fit_many(mi.MultinomialMixture, datasets, **options)
