"""A study's figures, against the same replications made one at a time."""

import numpy as np
import pytest
from scipy import optimize, stats

import inference_reference as reference
import mixinfer as mi
from inference_reference import POSTER, TRUTHS
from information_reference import outcomes

POPULATION = mi.Exponential().mixed([2, 20])
TESTS = {
    "wald": lambda fit, null: fit.wald_test(null),
    "wald-observed": lambda fit, null: fit.wald_test(null, information="observed"),
    "wald-approximate": lambda fit, null: fit.wald_test(null, information="approximate"),
    "likelihood-ratio": mi.Fit.likelihood_ratio_test,
    "score": mi.Fit.score_test,
}


@pytest.mark.parametrize("start", ["truth", "search"])
@pytest.mark.parametrize("name", TRUTHS)
def test_a_replication_is_what_a_user_would_find(name, start):
    truth = TRUTHS[name]
    null = truth.with_theta(truth.theta * 0.95)
    design = {"statistics": list(TESTS), "intervals": True, "level": 0.9, "null": null}
    study = mi.study(truth, n=200, trials=12, replications=3, start=start, **design)
    fit = type(truth).fit(study.sample(2), components=truth.n_components)
    assert study.logliks[2] == pytest.approx(fit.loglik, abs=1e-7)
    matched = mi.match_components(fit.model, truth)
    np.testing.assert_allclose(study.estimates[2], matched.theta, atol=1e-5)
    np.testing.assert_array_equal(study.estimates[2], study.refit(2).model.theta)
    np.testing.assert_allclose(study.intervals["auto"][2], study.refit(2).conf_int(0.9), atol=1e-9)
    for statistic, test in TESTS.items():
        for key, model in {statistic: truth, f"{statistic} (null)": null}.items():
            assert study.statistics[key][2] == pytest.approx(test(fit, model).statistic, rel=1e-3)
            assert study.p_values[key][2] == pytest.approx(test(fit, model).p_value, abs=1e-4)


def mean_and_error(values):
    return np.nanmean(values, axis=0), np.asarray(stats.sem(values, nan_policy="omit"))


def test_each_figure_averages_the_replications_that_reached_it():
    null = [0.2, 0.4, 0.7, 0.2, 0.3]
    study = mi.study(POSTER, n=30, trials=20, replications=400, intervals="wald", null=null)
    assert study.failures > 10
    errors = study.estimates - POSTER.theta
    np.testing.assert_allclose((study.bias, study.bias_error), mean_and_error(errors))
    squared, squared_error = mean_and_error(errors**2)
    np.testing.assert_allclose(study.rmse, np.sqrt(squared))
    np.testing.assert_allclose(study.rmse_error, squared_error / (2 * np.sqrt(squared)))

    low, high = np.moveaxis(study.intervals["wald"], -1, 0)
    held = np.where(np.isnan(low), np.nan, (low <= POSTER.theta) & (high >= POSTER.theta))
    found = study.interval_coverage["wald"], study.interval_coverage_error["wald"]
    np.testing.assert_allclose(found, mean_and_error(held))
    np.testing.assert_allclose(study.interval_width["wald"], np.nanmean(high - low, axis=0))

    frame = study.to_frame().set_index(["figure", "method"])
    levels, curves = study.coverage_curves()
    for name in study.degrees:
        reached = study.statistics[name][~np.isnan(study.statistics[name])]
        share = np.mean(reached <= stats.chi2.ppf(0.8, 5))
        assert study.coverage(0.8)[name] == pytest.approx(share)
        assert curves[name][levels == 0.8] == pytest.approx(share)
        error = np.sqrt(share * (1 - share) / len(reached))
        assert study.coverage_error(0.8)[name] == pytest.approx(error)
        rejected = np.sum(study.statistics[f"{name} (null)"] > stats.chi2.ppf(0.95, 5))
        assert study.power()[name] == pytest.approx(rejected / len(reached))
        assert frame.sort_index().loc[("coverage", name), "replications"].item() == len(reached)


def test_a_proportion_has_its_known_error_and_coverage():
    truth = mi.BinomialMixture([0.15], [1])
    study = mi.study(truth, n=4, trials=5, replications=20_000)
    assert abs(study.bias) < 4 * study.bias_error
    assert abs(study.rmse - np.sqrt(0.15 * 0.85 / 20)) < 4 * study.rmse_error
    x = np.arange(21)
    held = (x - 3) ** 2 <= stats.chi2.ppf(0.95, 1) * x * (20 - x) / 20
    exact = stats.binom.pmf(x, 20, 0.15) @ held
    assert abs(study.coverage()["wald"] - exact) < 4 * study.coverage_error()["wald"]


def test_failures_are_counted_shown_and_can_be_run_again():
    study = mi.study(POSTER, n=30, trials=20, replications=200, first=1000)
    failed = np.flatnonzero(np.isnan(study.statistics["wald"]))
    assert study.failure_reasons == {"not identified": len(failed)}
    np.testing.assert_array_equal(study.failed, 1000 + failed)
    assert set(study.outcomes[failed]) == {"not identified"}
    assert f"{len(failed)} of 200 replications failed" in str(study)
    assert study.to_dict()["failures"] == len(failed)
    with pytest.raises(mi.NotIdentified):
        study.refit(study.first_failures["not identified"]).information()


@pytest.mark.parametrize(
    ("truth", "design", "total"),
    [
        (POSTER, {"n": 50, "trials": 20}, 600),
        (TRUTHS["dirichlet-mixture"], {"trials": [5, 300] * 20, "start": "search"}, 12),
        (POPULATION, {"n": 15}, 24),
    ],
)
def test_any_split_gives_the_same_rows(truth, design, total):
    whole = mi.study(truth, replications=total, seed=7, threads=1, **design)
    cuts = [0, 1, total // 3, total]
    parts = [
        mi.study(truth, first=start, replications=end - start, seed=7, threads=3, **design)
        for start, end in zip(cuts, cuts[1:], strict=False)  # noqa: RUF007
    ]
    for name, column in whole.replication_table().columns.items():
        joined = np.concatenate([part.replication_table().columns[name] for part in parts])
        np.testing.assert_array_equal(joined, column)
    assert mi.study(truth, replications=1, seed=8, **design).logliks[0] != whole.logliks[0]


def test_a_summary_alone_has_the_same_figures():
    design = {"n": 40, "trials": 20, "replications": 500, "intervals": "wilson"}
    whole, summary = mi.study(POSTER, **design), mi.study(POSTER, summary_only=True, **design)
    assert summary.to_dict() == whole.to_dict()
    assert summary.coverage(0.873) == whole.coverage(0.873)
    assert summary.first_failures == whole.first_failures
    with pytest.raises(mi.InvalidInput, match="only its summary"):
        _ = summary.estimates
    with pytest.raises(mi.InvalidInput, match="three decimal"):
        summary.coverage(0.9995)


def test_a_grid_holds_each_setting_as_it_runs_alone():
    truths = [TRUTHS["binomial"], TRUTHS["clumped"]]
    grid = mi.study(truths, n=[30, 60, 90], trials=[8, 16], replications=5)
    assert len(grid) == 12
    alone = mi.study(truths[1], n=60, trials=16, replications=5)
    np.testing.assert_array_equal(grid.at(truth=1, n=60, trials=16).estimates, alone.estimates)
    assert len(grid.to_frame().groupby(["truth", "trials", "n"])) == 12
    assert "12 settings" in str(grid)
    with pytest.raises(mi.InvalidInput, match="4 settings match"):
        grid.at(n=30)


def test_clusters_of_unequal_size():
    listed = mi.study(TRUTHS["dirichlet"], trials=[9, 4, 9, 30, 9], replications=4)
    counted = mi.study(TRUTHS["dirichlet"], trials={30: 1, 9: 3, 4: 1}, replications=4)
    np.testing.assert_array_equal(listed.estimates, counted.estimates)
    sample = listed.sample(0)
    assert sorted(np.repeat(sample.trials, sample.frequencies.astype(int))) == [4, 9, 9, 9, 30]


def test_another_model_aims_at_the_nearest_to_the_truth():
    truth, like = TRUTHS["clumped"], TRUTHS["dirichlet"]
    study = mi.study(truth, n=2000, trials=8, model="dirichlet-multinomial", replications=300)
    x = outcomes(8, 3)
    shares = np.exp(reference.logpmf(truth, truth.parameters, x))
    nearest = optimize.root(lambda theta: shares @ reference.scores(like, x, theta), like.theta)
    np.testing.assert_allclose(study.targets, nearest.x, atol=1e-6)
    assert np.all(np.abs(study.bias) < 4 * study.bias_error + 3e-4)
    assert "not the true one" in str(study)


def test_a_nearest_model_from_a_sample_is_within_its_stated_error():
    truth = mi.DirichletMultinomial(np.arange(1, 7) / 21, 0.3)
    study = mi.study(truth, trials={60: 30, 200: 20}, model=mi.MultinomialMixture, replications=200)
    assert 0 < study.setting.target_error < 0.01
    assert np.all(
        np.abs(study.targets - truth.probs[:-1]) < 4 * study.setting.target_error * study.rmse
    )
    assert study.coverage()["wald"] < 0.1


def test_spare_components_need_a_search_and_have_no_target():
    design = {"n": 50, "trials": 10, "components": 3, "replications": 10}
    with pytest.raises(mi.NotIdentified, match="search"):
        mi.study(TRUTHS["binomial"], **design)
    study = mi.study(TRUTHS["binomial"], start="search", **design)
    assert np.isnan(study.targets).tolist() == [False, False, True, False, False]
    assert "χ² does not apply" in str(study)


@pytest.mark.parametrize("method", ["em", "hybrid", "one-step", "exact-scoring"])
def test_each_method_reaches_the_same_estimates(method):
    design = {"n": 200, "trials": 12, "replications": 10}
    found = mi.study(TRUTHS["binomial"], method=method, **design)
    np.testing.assert_allclose(
        found.estimates, mi.study(TRUTHS["binomial"], **design).estimates, atol=1e-5
    )


def test_a_study_of_a_mean():
    study = mi.study(POPULATION, n=25, replications=40, level=0.8, null=6)
    values = study.sample(3)
    answer = mi.infer_mean(values, mi.Exponential(), level=0.8)
    assert study.estimates[3, 0] == answer.estimate == study.refit(3).estimate
    assert tuple(study.intervals["profile"][3, 0]) == answer.interval
    student = stats.t.interval(0.8, 24, values.mean(), stats.sem(values))
    np.testing.assert_allclose(study.intervals["student"][3, 0], student)
    for method, ends in study.intervals.items():
        low, high = ends[:, 0].T
        assert study.coverage()[method] == pytest.approx(np.mean((low <= 11) & (high >= 11)))
        assert study.power()[method] == pytest.approx(np.mean((low > 6) | (high < 6)))
    with pytest.raises(mi.InvalidInput, match="level=0.8"):  # noqa: RUF043
        study.coverage(0.95)


def test_a_family_that_refuses_some_samples_fails_those():
    study = mi.study(mi.Poisson().mixed([2]), n=10, model=mi.Binomial(4), replications=40)
    refused = [i for i in range(40) if study.sample(i).max() > 4]
    assert study.failed.tolist() == refused
    assert study.failure_reasons == {"refused": len(refused)}


@pytest.mark.parametrize(
    ("truth", "design", "message"),
    [
        (POSTER, {"n": 10}, "needs trials"),
        (POSTER, {"trials": 20}, "n must be"),
        (POSTER, {"n": [], "trials": 20}, "n is empty"),
        (POSTER, {"n": 5, "trials": {20: 5}}, "takes no n"),
        (POSTER, {"n": 10, "trials": 4}, "not identified"),
        (POSTER, {"n": 10, "trials": 20, "replications": 0}, "replications"),
        (POSTER, {"n": 10, "trials": 20, "replications": 10**9}, "summary_only"),
        (POSTER, {"n": 10, "trials": 20, "start": "random"}, "search"),
        (POSTER, {"n": 10, "trials": 20, "statistics": ["t"]}, "likelihood-ratio"),
        (POSTER, {"n": 10, "trials": 20, "level": 95}, "level"),
        (POSTER, {"n": 10, "trials": 20, "model": "gaussian"}, "model must be"),
        (POSTER, {"n": 10, "trials": 20, "null": TRUTHS["binomial"]}, "the null"),
        (POSTER, {"n": 10, "trials": 20, "null": [0.5]}, "each of probs"),
        (POSTER, {"n": 10, "trials": 20, "support": (0, 1)}, "does not apply"),
        (POSTER, {"n": 10, "trials": 20, "executor": "dask"}, "submit"),
        (POSTER, {"n": range(1, 200), "trials": range(5, 200)}, "at most"),
        (POPULATION, {"n": 10, "trials": 5}, "does not apply"),
        (POPULATION, {"n": 10, "model": mi.Poisson()}, "whole|count"),
        ([POSTER, POPULATION], {"n": 10}, "one sort"),
    ],
)
def test_a_bad_design_is_an_error_at_once(truth, design, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.study(truth, **design)
