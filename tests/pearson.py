"""Tests of whether draws follow a distribution."""

import numpy as np
from scipy import stats

TAILS = np.geomspace(1e-5, 5e-3, 10)


def assert_fits(observed, probabilities):
    """Pearson's test, with the rare cells pooled."""
    expected = observed.sum() * probabilities
    assert observed[expected == 0].sum() == 0
    rare = expected < 5
    observed = np.append(observed[~rare], observed[rare].sum())
    expected = np.append(expected[~rare], max(expected[rare].sum(), 1))
    statistic = ((observed - expected) ** 2 / expected).sum()
    assert stats.chi2.sf(statistic, len(expected) - 1) > 1e-5


def assert_drawn_from(values, distribution, within=(-np.inf, np.inf)):
    """In a hundred even cells, and finer ones in each tail. The cells' edges lie `within`."""
    edges = np.unique(distribution.ppf([*TAILS, *np.linspace(0.01, 0.99, 99), *(1 - TAILS)]))
    edges = edges[(edges >= within[0]) & (edges <= within[1])]
    cells = np.diff([0, *distribution.cdf(edges), 1])
    assert_fits(np.bincount(np.searchsorted(edges, values), minlength=len(cells)), cells)
