"""Files written by the first release must load in every later one."""

import json

import numpy as np
import pytest
from scipy import stats

import mixinfer as mi
from saved_samples import FIGURES, FOLDER, MAKERS, figures


def sample(kind):
    return mi.load(FOLDER / f"{kind}.mixinfer")


@pytest.mark.parametrize("kind", MAKERS)
def test_every_field_is_as_it_was_before_saving(kind):
    expected = {
        name: pytest.approx(figure, rel=1e-12) if isinstance(figure, float) else figure
        for name, figure in json.loads(FIGURES.read_text())[kind].items()
    }
    assert figures(sample(kind)) == expected


def test_a_fit():
    fit = sample("fit")
    boys = fit.counts.values[:, :1]
    assert boys.ravel().tolist() == list(range(13))
    assert fit.counts.categories == ("boys", "girls")
    likelihood = stats.binom.pmf(boys, 12, fit.model.probs) @ fit.model.weights
    assert fit.loglik == pytest.approx(fit.counts.frequencies @ np.log(likelihood), rel=1e-12)
    assert fit.loglik == pytest.approx(-12492.41, abs=0.005)
    assert fit.predict([[12, 0], [0, 12]]).tolist() == [1, 0]


def test_a_selection():
    best = sample("selection").best
    assert type(best.model) is mi.DirichletMultinomial
    assert best.loglik == pytest.approx(-123.32607, abs=1e-5)  # These two are VGAM's.
    assert best.stderr.probs[0] == pytest.approx(0.051044, abs=1e-6)


def test_a_mean():
    answer = sample("mean")
    data, mixing = answer.data, answer.mixing
    assert answer.unmixed.estimate == pytest.approx(678 / 18)  # Weeks at risk over relapses.
    survival = np.exp(-data.values[:, None] / mixing.means)
    likelihood = np.where(data.censored[:, None], survival, survival / mixing.means)
    assert answer.loglik == pytest.approx(np.log(likelihood @ mixing.weights).sum(), abs=1e-5)
    assert answer.estimate == pytest.approx(mixing.means @ mixing.weights)


def test_a_study():
    study = sample("study")
    assert study.replications == 20
    covered = study.statistics["wald"] <= stats.chi2.ppf(0.95, 3)
    assert study.coverage()["wald"] == pytest.approx(covered.mean())
    assert study.estimates.mean(axis=0) == pytest.approx([0.2, 0.7, 0.6], abs=0.05)
