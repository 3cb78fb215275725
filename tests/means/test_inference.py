import json
import pickle

import numpy as np
import pytest
from scipy import optimize, special, stats

import mixinfer as mi
from means_cases import each_family, mixed_sample
from means_stress import check_answer, draw, log_likelihoods, problem
from shared_data import data_file, reference_values


def brute_force_profile(terms, means, mean):
    """The dual of the profile on a fixed grid, by a general optimiser: with u_i = 1 / density_i,
    maximise Σ log u subject to L'u ≤ n + slope (means − mean)."""
    peaks = terms.max(axis=1)
    likelihood, n = np.exp(terms - peaks[:, None]), len(terms)
    jacobian = np.c_[-likelihood.T, means - mean]
    found = optimize.minimize(
        lambda v: (-np.log(v[:-1]).sum(), np.r_[-1 / v[:-1], 0]),
        np.r_[np.ones(n), 0],
        jac=True,
        method="SLSQP",
        bounds=[(1e-6, None)] * n + [(None, None)],
        constraints={"type": "ineq", "fun": lambda v: n + jacobian @ v, "jac": lambda _: jacobian},
        options={"maxiter": 1000, "ftol": 1e-11},
    )
    return found.fun + peaks.sum()


@each_family
@pytest.mark.parametrize("extra", ["plain", "censored", "exposure"])
def test_ends_lie_on_an_independent_profile(family, mu, extra):
    rng = np.random.default_rng(4)
    options = {
        "plain": {},
        "censored": {"censored": np.arange(12) % 4 == 0},
        "exposure": {"exposure": rng.integers(1, 4, 12)},
    }[extra]
    x = draw(rng, family, rng.choice([mu / 2, 2 * mu], 12), options.get("exposure", 1))
    answer = mi.infer_mean(x, family, support=(0.5, 11), **options)
    means = np.geomspace(0.5, 11, 400)
    terms = log_likelihoods(x, family, means, **options)
    floor = answer.loglik - stats.t.ppf(0.975, 11) ** 2 / 2
    assert brute_force_profile(terms, means, answer.estimate) == pytest.approx(
        answer.loglik, abs=2e-3
    )
    for end in answer.interval:
        height = brute_force_profile(terms, means, end)
        assert height > floor if end == 11 else height == pytest.approx(floor, abs=2e-3)

    def unmixed(mean):
        return log_likelihoods(x, family, np.array([mean]), **options).sum()

    best = optimize.minimize_scalar(lambda m: -unmixed(m), bounds=(0.5, 11), method="bounded")
    assert answer.unmixed.estimate == pytest.approx(best.x, rel=1e-4)
    assert answer.unmixed.loglik == pytest.approx(-best.fun)
    for end in answer.unmixed.interval:
        assert 2 * (-best.fun - unmixed(end)) == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-6)


@pytest.mark.parametrize("name", ["two_exponentials", "aircondit", "machinists"])
def test_reference_values(name):
    expected = reference_values()[name]
    table = np.loadtxt(data_file(f"{name}.csv"), delimiter=",", skiprows=1, ndmin=2)
    family = mi.Poisson() if expected["family"] == "poisson" else mi.Exponential()
    frequencies = table[:, 1] if table.shape[1] > 1 else None
    answer = mi.infer_mean(
        table[:, 0], family, support=expected["support"], frequencies=frequencies
    )
    assert answer.estimate == pytest.approx(expected["estimate"], rel=2e-3)
    assert answer.interval == pytest.approx(expected["interval"], rel=2e-3)
    assert answer.loglik == pytest.approx(expected["loglik"], abs=2e-3)


@each_family
def test_the_estimate_is_the_sample_mean(family, mu):
    x = mixed_sample(family, mu)
    answer = mi.infer_mean(x, family)
    assert answer.estimate == pytest.approx(x.mean(), rel=1e-9)
    assert answer.mixing.mean == pytest.approx(answer.estimate)
    assert answer.mixing.logpdf(x).sum() == pytest.approx(answer.loglik)
    assert answer.loglik >= answer.unmixed.loglik - 1e-9


@pytest.mark.parametrize("unit", [1e-9, 3e-4, 7, 1e9])
@pytest.mark.parametrize("n", [30, 3000])
@pytest.mark.parametrize(
    "family_in", [lambda _: mi.Exponential(), lambda _: mi.Gamma(3), lambda unit: mi.Normal(unit)]
)
def test_units_change_nothing_else(unit, n, family_in):
    x = mixed_sample(family_in(1), 3, n)
    plain, scaled = mi.infer_mean(x, family_in(1)), mi.infer_mean(unit * x, family_in(unit))
    for name in ("estimate", "interval", "support"):
        np.testing.assert_allclose(
            np.divide(getattr(scaled, name), unit), getattr(plain, name), 1e-6
        )
    assert scaled.loglik + n * np.log(unit) == pytest.approx(plain.loglik, abs=1e-4)


def test_units_of_exposure_and_a_shift_change_nothing_else():
    rng = np.random.default_rng(0)
    years = rng.lognormal(0, 1, 50)
    x = rng.poisson(years * rng.gamma(2, 2, 50))
    in_years = mi.infer_mean(x, mi.Poisson(), exposure=years)
    in_seconds = mi.infer_mean(x, mi.Poisson(), exposure=years * 3e7)
    np.testing.assert_allclose(np.multiply(in_seconds.interval, 3e7), in_years.interval, 1e-6)
    near, far = (mi.infer_mean(x + shift, mi.Normal(1)) for shift in (0, 1e9))
    np.testing.assert_allclose(np.subtract(far.interval, 1e9), near.interval, atol=1e-4)


def test_frequencies_and_order_change_nothing():
    values, counts = np.array([4, 0, 1, 90, 2, 9]), np.array([3, 500, 70, 0, 20, 1])
    table = mi.infer_mean(values, mi.Poisson(), frequencies=counts)
    rows = mi.infer_mean(np.random.default_rng(0).permutation(values.repeat(counts)), mi.Poisson())
    assert rows.n == table.n == 594
    assert rows.interval == pytest.approx(table.interval, rel=1e-9)
    assert rows.loglik == pytest.approx(table.loglik, rel=1e-12)


def test_trials_may_be_exposures():
    x = mixed_sample(mi.Binomial(12), 3)
    counts = mi.infer_mean(x, mi.Binomial(12))
    shares = mi.infer_mean(x, mi.Binomial(1), exposure=12)
    assert np.multiply(shares.interval, 12) == pytest.approx(counts.interval, rel=1e-5)


def test_single_trials_give_the_likelihood_ratio_interval():
    answer = mi.infer_mean([0, 1], mi.Binomial(1), frequencies=[17, 3])
    for end in answer.interval:
        assert 3 * np.log(0.15 / end) + 17 * np.log(0.85 / (1 - end)) == pytest.approx(
            answer.cutoff, 1e-4
        )


@each_family
@pytest.mark.parametrize("extra", ["censored", "exposure"])
def test_quadrature_nodes_stand_in_for_a_large_sample(family, mu, extra):
    rng = np.random.default_rng(2)
    n = 20_000
    exposure = rng.integers(300, 900, n) if extra == "exposure" else 1
    options = {"exposure": exposure} if extra == "exposure" else {"censored": rng.random(n) < 0.3}
    x = draw(
        rng, family, mu * rng.lognormal(0, 0.3 / np.mean(exposure) ** 0.5, n).clip(0, 3), exposure
    )
    if isinstance(family, mi.Normal) and extra == "exposure":
        x = rng.normal(mu * exposure, 2)
    answer = mi.infer_mean(x, family, **options)
    assert answer.nodes > 0 or family.discrete
    assert answer.likelihood_error < 3e-3
    terms = log_likelihoods(x, family, answer.mixing.means, **options)
    fitted = special.logsumexp(terms, b=answer.mixing.weights, axis=1)
    assert fitted.sum() == pytest.approx(answer.loglik, abs=1e-5)
    assert np.exp(terms - fitted[:, None]).mean(axis=0) @ answer.mixing.weights == pytest.approx(1)
    assert mi.infer_mean(x, family, threads=1, **options).interval == answer.interval


def test_a_large_sample_agrees_with_student():
    x = mixed_sample(mi.Gamma(4), 3, 200_000)
    answer = mi.infer_mean(x, mi.Gamma(4))
    half = 1.96 * x.std() / np.sqrt(x.size)
    assert np.subtract(answer.interval, x.mean()) == pytest.approx([-half, half], rel=0.01)


def test_data_far_wider_than_the_family_give_the_empirical_likelihood_interval():
    x = np.random.default_rng(0).exponential(1e7, 300)
    answer = mi.infer_mean(x, mi.Normal(1), support=(x.min(), x.max()))
    for end in answer.interval:
        d = x - end
        bracket = -0.999 / d.max(), -0.999 / d.min()
        tilt = optimize.brentq(lambda t, d: (d / (1 + t * d)).sum(), *bracket, (d,), xtol=1e-20)
        assert np.log1p(tilt * d).sum() == pytest.approx(answer.cutoff, abs=1e-3)


@pytest.mark.parametrize("family", [mi.Normal(1), mi.Poisson()])
@pytest.mark.parametrize("spread", [0, 1])
def test_censored_data_far_wider_than_the_family_give_kaplan_and_meiers_mean(family, spread):
    rng = np.random.default_rng(0)
    rates = 1e4 * np.arange(1, 301) ** 1.1
    exposure = np.ceil(rng.lognormal(0, spread, rates.size))
    censored = np.r_[rng.random(rates.size - 1) < 0.4, False]
    answer = mi.infer_mean(np.round(rates) * exposure, family, censored=censored, exposure=exposure)
    curve = stats.ecdf(stats.CensoredData.right_censored(rates, censored)).cdf
    mean = curve.quantiles @ np.diff(curve.probabilities, prepend=0)
    assert answer.estimate == pytest.approx(mean, rel=1e-5)


@pytest.mark.parametrize("family", [mi.Poisson(), mi.Normal(30)], ids=repr)
@pytest.mark.parametrize("censoring", [0, 0.3])
def test_very_unequal_exposures_reach_the_maximum(family, censoring):
    rng = np.random.default_rng(1)
    exposure = 3e3 ** rng.random(600)
    x = draw(rng, family, rng.uniform(50, 500, 600), exposure)
    columns = {"exposure": exposure, "censored": rng.random(600) < censoring}
    answer = mi.infer_mean(x, family, **columns)
    assert answer.mixing.means.size > 100
    check_answer(answer, x, columns)


def test_a_wide_support_keeps_an_atom_just_above_the_censored_rows():
    x, family, options = problem(702931)
    narrow = mi.infer_mean(x, family, **{**options, "support": (0, 200)})
    assert 150 < narrow.mixing.means[-1] < 190
    assert mi.infer_mean(x, family, **options).loglik == pytest.approx(narrow.loglik, abs=0.01)


def test_a_row_that_spans_too_many_resolved_means_is_refused():
    exposure = np.r_[1e-5, np.ones(3000)]
    with pytest.raises(mi.LimitExceeded, match="exposures so unequal"):
        mi.infer_mean(100 * np.arange(3001) * exposure, mi.Normal(1), exposure=exposure)


def test_zeros_and_ties_give_a_finite_interval():
    lifetimes = mi.infer_mean([0, 0, 2, 2, 2, 5, 9], mi.Exponential())
    assert 0 < lifetimes.support[0] <= lifetimes.interval[0] < lifetimes.interval[1] < 100
    zeros = mi.infer_mean(np.zeros(30), mi.Poisson())
    assert zeros.estimate == zeros.interval[0] == zeros.loglik == 0
    assert zeros.cutoff / 30 <= zeros.interval[1] < 1
    full = mi.infer_mean([5, 5, 5, 5], mi.Binomial(5))
    assert 0 < full.interval[0] < full.estimate == full.interval[1] == 5


def test_a_support_may_start_at_zero():
    x = mixed_sample(mi.Exponential(), 3)
    from_zero, above = (mi.infer_mean(x, mi.Exponential(), support=(a, 40)) for a in (0, 1e-9))
    assert from_zero.support == (0, 40)
    assert from_zero.interval == pytest.approx(above.interval, rel=1e-5)


def test_the_summary_says_when_the_support_alone_sets_the_upper_end():
    x = [3, 5, 8, 13, 21, 34]
    open_ended = mi.infer_mean(x, mi.Exponential(), censored=[0, 0, 0, 0, 0, 1])
    assert "set by the support alone" in open_ended.summary()
    closed = mi.infer_mean(x, mi.Exponential(), censored=[1, 0, 0, 0, 0, 0])
    assert "set by the support alone" not in closed.summary()
    assert (
        "upper edge of the support" in mi.infer_mean(x, mi.Exponential(), support=(1, 15)).summary()
    )


def test_equal_estimates_print_alike():
    facts = mi.infer_mean(mi.datasets.aircondit(), mi.Exponential()).summary().facts
    assert facts["If unmixed"].startswith(facts["Estimate"])


E, P = mi.Exponential(), mi.Poisson()


@pytest.mark.parametrize(
    ("x", "family", "options", "message"),
    [
        ([1, -2, 3], E, {}, "row 2 has the value -2.*no negative"),
        ([1, 2, np.nan], E, {}, "row 3 is missing"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), E, {}, "row 2 is missing"),
        ([1, np.inf], E, {}, "row 2.*finite"),
        ([1, 2.5], P, {}, "row 2.*whole"),
        ([1, 7], mi.Binomial(5), {}, "row 2.*only 5 trials"),
        ([1, 0], mi.Gamma(2), {}, "row 2.*only positive"),
        (["a", "b"], E, {}, "x must hold numbers"),
        ([[1, 2], [3, 4]], E, {}, "1 dimension"),
        ([], E, {}, "too few"),
        ([4], E, {}, "too few"),
        ([0, 0], E, {}, "every value is 0"),
        ([1, 2], mi.Exponential, {}, "family must be"),
        ([1, 2], E, {"level": 95}, "level"),
        ([1, 2], E, {"censored": [1, 1]}, "every observation is censored"),
        ([1, 2], E, {"censored": [0, 2]}, "censored.*row 2"),
        ([1, 2], E, {"censored": []}, "censored has 0 entries"),
        ([1, 2], P, {"exposure": [1, 0]}, "exposure.*row 2"),
        ([1, 2], mi.Binomial(3), {"exposure": [1, 1.5]}, "trials.*row 2"),
        ([1, 2], P, {"frequencies": [1, 0.5]}, "frequencies.*row 2"),
        ([1, 2], P, {"frequencies": [1, 1e11]}, "limit"),
        ([1, 2], E, {"support": (3, 1)}, "low < high"),
        ([1, 2], E, {"support": (1, 2, 3)}, "pair"),
        ([1, 2], E, {"support": (1, np.inf)}, "must be finite"),
        ([1, 2], P, {"support": (-1, 5)}, "within the means"),
        ([0, 2], E, {"support": (0, 5)}, "start above 0"),
        ([1, 2, 3] * 5, E, {"support": (100, 200)}, r"support \(100, 200\) cannot hold"),
        ([0] * 999 + [90], P, {"support": (0, 5)}, "cannot hold.*value 90"),
    ],
)
def test_bad_input_is_named(x, family, options, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.infer_mean(x, family, **options)


def test_results_travel(tmp_path):
    from mixinfer.io import load

    x = mixed_sample(E, 3)
    answer = mi.infer_mean(x, E, censored=x > 9)
    x[:] = 1
    assert json.loads(json.dumps(answer.to_dict()))["interval"] == list(answer.interval)
    answer.save(tmp_path / "answer")
    for copy in (pickle.loads(pickle.dumps(answer)), load(tmp_path / "answer")):
        assert str(copy) == str(answer)
        assert copy.profile(answer.interval).loglik == pytest.approx(
            answer.loglik - answer.cutoff, abs=1e-3
        )


def test_an_answer_keeps_its_data_when_the_callers_array_changes():
    x = np.arange(1.0, 9)
    view = x[:]
    view.flags.writeable = False
    answers = [mi.infer_mean(given, mi.Exponential()) for given in (x, view)]
    x[0] = 99
    assert [answer.data.values[0] for answer in answers] == [1, 1]
