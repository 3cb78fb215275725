import numpy as np
import pytest

import mixinfer as mi


def matrices():
    rng = np.random.default_rng(0)
    x = rng.standard_t(3, 500)[:, None]
    scales = np.geomspace(1, 30, 40)
    smooth = np.exp(-((x / scales) ** 2) / 2) / scales
    return {
        "smooth": smooth,
        "shuffled": smooth[:, rng.permutation(40)],
        "repeated and empty columns": np.c_[smooth, smooth, np.zeros(500)],
        "rows of any size": smooth * 10.0 ** rng.uniform(-200, 200, (500, 1)),
        "noise": rng.random((300, 60)) ** 8,
        "wide": rng.random((3, 200)),
        "diagonal": np.eye(30),
        "one column": rng.random((9, 1)),
    }


@pytest.mark.parametrize("name", matrices())
def test_the_certificate_holds(name):
    likelihood = matrices()[name]
    found = mi.mixing_weights(likelihood)
    density = likelihood @ found.weights
    assert found.weights.min() >= 0
    assert found.weights.sum() == pytest.approx(1)
    assert found.loglik == pytest.approx(np.log(density).sum())
    gap = (likelihood / density[:, None]).sum(axis=0).max() - len(density)
    assert gap < 1e-6
    assert found.gap == pytest.approx(gap, abs=1e-9)


def test_frequencies_weigh_rows():
    found = mi.mixing_weights(np.diag([1.0, 5, 0]), frequencies=[1, 3, 0])
    np.testing.assert_allclose(found.weights, [0.25, 0.75, 0])


@pytest.mark.parametrize("row", [[0, 0], [-1, 1], [np.nan, 1], [1, np.inf]])
def test_a_bad_row_is_named(row):
    with pytest.raises(mi.InvalidInput, match="row 2"):
        mi.mixing_weights([[1, 1], row])
