"""Checks that the lines of numbers.cpp, on standard input, are what Python gives."""

import sys

import numpy as np

import mixinfer as mi

# Another compiler may stop a fit one step sooner, within the root of the fit's own tolerance.
TOLERANCE = 1e-5


def python_numbers():
    truth = mi.MultinomialMixture([[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]], [0.7, 0.3])
    counts = truth.sample(500, 20, seed=1)
    fit = mi.MultinomialMixture.fit(counts, components=2)
    scores = truth.score(counts)
    rising = np.arange(40, 80) / np.arange(40, 80).sum()
    wide = mi.MultinomialMixture([rising, rising[::-1]], [0.6, 0.4])
    answer = mi.infer_mean([0.4, 1.1, 1.9, 2.5, 3.2, 4.8, 7.5, 12, 26, 41, 63], mi.Exponential())
    binomials = mi.BinomialMixture([0.2, 0.5], [0.6, 0.4])
    study = mi.study(binomials, n=500, trials=20, replications=200, seed=1)
    return {
        "totals": counts.sum(axis=0),
        "theta": fit.model.theta,
        "criteria": [fit.loglik, fit.aic, fit.bic],
        "covariance": fit.covariance,
        "wald": fit.wald_test(truth).p_value,
        "selected": mi.select(None, counts).best.model.theta,
        "dirichlet": mi.DirichletMultinomial.fit(counts).model.theta,
        "clumped": mi.RandomClumped.fit(counts).model.theta,
        "products": np.linalg.inv(scores.T @ scores),
        "wide": np.diag(wide.information(100).inverse()),
        "mean": [answer.estimate, *answer.interval],
        "estimates": study.estimates,
        "coverage": list(study.coverage().values()),
    }


printed = {name: np.array(values, float) for name, *values in map(str.split, sys.stdin)}
expected = python_numbers()
assert printed.keys() == expected.keys(), printed.keys() ^ expected.keys()
worst = 0
for name, values in expected.items():
    np.testing.assert_allclose(printed[name], np.ravel(values), rtol=TOLERANCE, err_msg=name)
    worst = max(worst, np.abs(printed[name] / np.ravel(values) - 1).max())
print(f"{len(expected)} results agree; the largest relative difference is {worst:.1g}")
