"""The plots of studies show the studies' own figures."""

import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import mixinfer as mi
from inference_reference import POSTER


def line(ax, label):
    return next(each for each in ax.lines if each.get_label() == label)


def points(ax, label):
    return next(each for each in ax.containers if each.get_label() == label)[0].get_xydata()


@pytest.mark.parametrize("summary_only", [False, True])
def test_distributions_are_empirical_beside_chi_squared(summary_only):
    design = {"n": 100, "trials": 30, "replications": 200}
    ax = mi.study(POSTER, summary_only=summary_only, **design).plot("distribution")
    statistics = mi.study(POSTER, **design).statistics["likelihood-ratio"]
    x, y = line(ax, "likelihood ratio").get_data()
    np.testing.assert_allclose(y, stats.ecdf(statistics).cdf.evaluate(x), atol=1e-12)
    x, y = ax.lines[0].get_data()
    np.testing.assert_allclose(y, stats.chi2.cdf(x, 5), atol=1e-12)


def test_coverage_shows_the_worst_of_many_parameters_by_name():
    names = [f"$x_{j}^$" for j in range(130)]
    truth = mi.MultinomialMixture([np.full(130, 1 / 130)], [1], categories=names)
    study = mi.study(truth, n=5, trials=500, replications=40, intervals="wald")
    ax = study.plot("coverage")
    ax.figure.draw_without_rendering()
    assert points(ax, "regions")[:, 0].tolist() == list(study.coverage().values())
    assert points(ax, "wald intervals")[:, 0].min() == study.interval_coverage["wald"].min()
    assert "worst 60 of 129" in ax.get_title()


def test_a_grid_has_a_panel_for_each_size_of_cluster():
    design = {"replications": 20, "null": POSTER.theta * 0.9, "intervals": "wald"}
    grid = mi.study(POSTER, n=[200, 100], trials=[30, 60], **design)
    for kind in ("coverage", "power"):
        shares = [getattr(grid.at(trials=60, n=n), kind)()["likelihood-ratio"] for n in (100, 200)]
        shown = points(grid.plot(kind)[1], "likelihood ratio")
        np.testing.assert_allclose(shown.T, [[100, 200], shares])
    given = plt.subplots(2, 2)[1]
    assert list(grid.plot("distribution", ax=given)) == list(given.flat)


def test_a_study_of_a_mean_shows_its_estimates():
    grid = mi.study(mi.Poisson().mixed([1, 5]), n=[10, 20], replications=15)
    ax = grid[0].plot("distribution")
    assert sum(bar.get_height() for bar in ax.patches) == 15
    assert line(ax, "target").get_xdata()[0] == 3
    assert points(grid.plot(), "profile")[0, 1] == grid[0].coverage()["profile"]


def test_the_example_of_the_poster(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["poster", "--replications", "50", "--folder", str(tmp_path)])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/poster.py"))
    assert " 20  0.438708  0.792027" in capsys.readouterr().out
    assert {path.name for path in tmp_path.iterdir()} == {"distributions.png", "distances.png"}
