import numpy as np
import pytest
from scipy import sparse

import mixinfer as mi


def forms(x):
    """Each way in which the same cells may lie in memory."""
    for kind in (np.uint8, np.int32, np.int64, np.uint64, np.float32, np.float64, ">i8"):
        yield x.astype(kind)
    yield np.asfortranarray(x)
    yield np.hstack([x, x])[:, : x.shape[1]]
    for places in (np.int32, np.int64):
        for kind in (np.int16, np.int64, np.float64):
            rows = sparse.csr_array(x.astype(kind))
            rows.indices, rows.indptr = rows.indices.astype(places), rows.indptr.astype(places)
            yield rows
    yield sparse.coo_matrix(x)
    stored_zeros = sparse.csr_array(x + 1)
    stored_zeros.data -= 1
    yield stored_zeros


@pytest.mark.parametrize(("rows", "columns", "mean"), [(1, 2, 3), (30_000, 3, 1), (900, 200, 0.05)])
def test_every_form_of_an_array_gives_the_same_rows(rows, columns, mean):
    rng = np.random.default_rng(rows)
    x, frequencies = rng.poisson(mean, (rows, columns)), rng.integers(0, 4, rows)
    model = mi.MultinomialMixture(rng.dirichlet(np.ones(columns), 2), [0.3, 0.7])
    for form in forms(x):
        counts = mi.Counts(form, frequencies)
        assert np.array_equal(counts.values, x)
        assert np.array_equal(counts.column_totals, frequencies @ x)
        assert counts.n_clusters == frequencies @ x.any(axis=1)
        assert np.array_equal(model.logpmf(form), model.logpmf(counts))


def test_rows_that_share_a_hash_stay_apart():
    x = np.array([[2698765, 404539], [3746310, 1763291], [5, 6], [2698765, 404539]])
    assert np.array_equal(mi.Counts(x).values, x)
    fits = [mi.DirichletMultinomial.fit(rows) for rows in (x, x[::-1])]
    assert fits[0].loglik == fits[1].loglik


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("bad", [-1, 2**32, 0.5])
def test_the_first_bad_cell_of_a_long_table_is_named(form, bad):
    x = np.ones((100_000, 3), type(bad))
    x[70_001, 2] = x[99_000, 0] = bad
    for read in (mi.Counts, mi.MultinomialMixture([[0.2, 0.3, 0.5]], [1]).logpmf):
        with pytest.raises(mi.InvalidInput, match="row 70001, column 2"):
            read(form(x))


@pytest.mark.parametrize("columns", [[0, 1, 2, 3], [0, 1, -1, 1]])
def test_a_sparse_column_out_of_range_is_refused(columns):
    rows = sparse.csr_array((3, 3))
    rows.data, rows.indptr = np.ones(4), np.array([0, 2, 2, 4])
    rows.indices = np.array(columns)
    with pytest.raises(mi.InvalidInput, match="column indices of row 2"):
        mi.Counts(rows)


def test_a_table_with_no_rows_or_one_column_or_complex_cells_is_answered_or_refused():
    x, labels = np.array([[5, 1, 0], [0, 2, 7]]), [0, 1]
    rule = mi.classify(x, labels)
    assert rule.predict(x[:0]).shape == rule.predict(sparse.csr_array(x[:0])).shape == (0,)
    with pytest.raises(mi.InvalidInput, match="no row to judge"):
        rule.evaluate(x[:0], [])
    with pytest.raises(mi.InvalidInput, match="counts need a column"):
        mi.classify(x[:, :1], labels)
    with pytest.raises(mi.InvalidInput, match="real numbers"):
        rule.predict(sparse.csr_array(1j * x))
