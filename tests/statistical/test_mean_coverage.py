"""The default interval for a mean covers, within a limit on its width."""

import numpy as np
import pytest
from scipy import stats

from means_coverage import TABLES, bootstraps, simulate

pytestmark = pytest.mark.statistical


def cells(*titles):
    found = [(p, n) for title in titles for p in TABLES[title][0] for n in TABLES[title][1]]
    return pytest.mark.parametrize(("population", "n"), found, ids=str)


@cells("standard", "other families")
def test_coverage_within_the_width_limit(population, n):
    found = simulate(population, n)
    assert found["profile"] >= 0.91
    assert found["width"] <= 1.5


@cells("small and large", "censored")
def test_coverage(population, n):
    assert simulate(population, n)["profile"] >= 0.91


@cells("held out")
def test_a_held_out_mixing_is_covered_or_no_rival_does_better(population, n):
    found = simulate(population, n)
    best_rival = max(found[name] for name in ("Student's t", "BCa", "bootstrap-t"))
    assert found["profile"] >= min(0.93, best_rival)
    assert found["width"] <= 1.5


def test_the_bca_interval_beside_it_is_scipys():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(3, 30))
    expected = stats.bootstrap((x,), np.mean, axis=1, n_resamples=100_000, random_state=rng)
    found, _ = bootstraps(x, rng, 100_000)
    np.testing.assert_allclose(found.T, expected.confidence_interval, rtol=0.01)
