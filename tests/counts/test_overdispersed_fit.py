"""Fits of the overdispersed models: reference values, every method, and hard inputs."""

import numpy as np
import pytest
from scipy import optimize, sparse, special

import mixinfer as mi
from shared_data import real_counts, reference_values

DM, RC, MIXTURE = mi.DirichletMultinomial, mi.RandomClumped, mi.DirichletMultinomialMixture
METHODS = ["approximate-scoring", "exact-scoring", "one-step", "hybrid", "em"]
TWO_GROUPS = MIXTURE([[0.6, 0.3, 0.05, 0.05], [0.1, 0.2, 0.3, 0.4]], [0.15, 0.3], [0.65, 0.35])
# What the R package DirichletMultinomial reaches with 1 to 7 components.
DMN_ON_TWINS = [-38783.658, -38093.346, -37754.667, -37424.843, -37246.308, -37076.201, -36956.254]


def fit_of(kind, counts, **options):
    return kind.fit(counts, components=2 if kind is MIXTURE else 1, **options)


def simulated():
    return TWO_GROUPS.sample(120, np.random.default_rng(0).integers(5, 60, 120), seed=3)


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.parametrize(("kind", "entry"), [(DM, "dirichlet"), (RC, "clumped")])
@pytest.mark.parametrize(
    "name", ["pollen", "housing, non-metropolitan", "housing, both areas", "saxony", "rat_litters"]
)
def test_reference_fits(name, kind, entry, method):
    expected = reference_values()[name][entry]
    fit = kind.fit(real_counts(name), method=method)
    assert fit.converged
    assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-5)
    assert fit.model.theta == pytest.approx(expected["theta"], rel=2e-5)
    errors = [*fit.stderr.probs[:-1], fit.stderr.rho]
    assert errors == pytest.approx(expected["theta_stderr"], rel=2e-5)


def test_one_dirichlet_multinomial_on_twins():
    assert DM.fit(real_counts("twins")).model.rho_squared == pytest.approx(0.0394682, abs=1e-7)


@pytest.mark.parametrize("components", range(1, 8))
def test_twins_fit_at_least_as_well_as_dmn(components):
    fit = MIXTURE.fit(real_counts("twins"), components=components)
    assert fit.converged
    assert fit.loglik >= DMN_ON_TWINS[components - 1]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", [DM, RC, MIXTURE])
def test_every_method_climbs_to_the_same_maximum(kind, method):
    x = simulated()
    best = fit_of(kind, x)
    start = best.model.with_theta(0.8 * best.model.theta)
    fit = kind.fit(x, method=method, start=start)
    assert fit.converged
    assert fit.loglik == pytest.approx(best.loglik, abs=1e-7)
    assert np.diff(fit.trace).min() > -1e-9
    assert np.abs(fit.model.score(x).sum(axis=0)).max() < 1e-2


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", [DM, RC])
def test_no_start_beats_the_default(kind, seed):
    rng = np.random.default_rng(seed)
    truth = DM(rng.dirichlet(np.ones(3)), rng.uniform(0, 0.7))
    x = truth.sample(12, (10 ** rng.uniform(0.5, 3, 12)).astype(int), seed=seed)
    x[0] += 1
    starts = (kind(rng.dirichlet(np.ones(3)), rng.uniform(0.01, 0.95)) for _ in range(40))
    assert kind.fit(x).loglik >= max(kind.fit(x, start=start).loglik for start in starts) - 1e-6


def test_beta_binomial_agrees_with_a_general_optimiser():
    x = DM([0.3, 0.7], 0.4).sample(80, np.arange(80) + 1, seed=8)

    def deviance(logs):
        a, b = np.exp(logs)
        return -np.sum(special.betaln(a + x[:, 0], b + x[:, 1]) - special.betaln(a, b))

    found = optimize.minimize(deviance, [0, 0], method="Nelder-Mead", options={"xatol": 1e-8})
    assert DM.fit(x).model.alpha == pytest.approx(np.exp(found.x), rel=1e-5)


def test_mixture_recovers_its_parameters():
    fit = MIXTURE.fit(TWO_GROUPS.sample(3000, 80, seed=1), components=2)
    assert fit.information().method == "observed"
    for field in ("probs", "rho", "weights"):
        gap = getattr(fit.model, field) - getattr(TWO_GROUPS, field)
        assert np.abs(gap / getattr(fit.stderr, field)).max() < 3.5


@pytest.mark.parametrize("kind", [DM, RC, MIXTURE])
def test_the_form_of_the_table_changes_nothing(kind):
    x = np.repeat(simulated(), [1, 2, 3] * 40, axis=0)
    plain = fit_of(kind, x)
    order = np.random.default_rng(1).permutation(len(x))
    shuffled = fit_of(kind, x[order])
    assert shuffled.model.theta.tolist() == plain.model.theta.tolist()
    assert shuffled.predict().tolist() == plain.predict()[order].tolist()
    for same in (
        mi.Counts(simulated(), frequencies=[1, 2, 3] * 40),
        sparse.csr_matrix(x),
        np.vstack([x, np.zeros((3, 4))]),
        np.insert(x, 1, 0, axis=1),
    ):
        fit = fit_of(kind, same)
        kept = fit.counts.column_totals > 0
        assert fit.model.probs[..., kept] == pytest.approx(plain.model.probs, rel=1e-9)
        assert fit.stderr.probs[..., kept] == pytest.approx(plain.stderr.probs, rel=1e-8)
        assert fit.stderr.rho == pytest.approx(plain.stderr.rho, rel=1e-8)
        assert (fit.aic, fit.bic) == pytest.approx((plain.aic, plain.bic), rel=1e-12)


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.parametrize("kind", [DM, RC])
@pytest.mark.parametrize(
    "x",
    [[[3, 5, 2]] * 20, [[50, 50], [51, 49], [48, 52]], [[4, 9]]],
    ids=["identical", "underdispersed", "one row"],
)
def test_no_overdispersion_gives_rho_zero(x, kind, method):
    fit = kind.fit(x, method=method)
    multinomial = mi.MultinomialMixture.fit(x, components=1)
    assert fit.converged
    assert fit.model.rho == 0
    assert fit.loglik == pytest.approx(multinomial.loglik, abs=1e-8)
    assert fit.stderr.probs == pytest.approx(multinomial.stderr.probs[0], rel=1e-4)
    assert "no overdispersion" in " ".join(str(fit).split())


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.parametrize("kind", [DM, RC])
def test_clusters_of_one_category_give_rho_one(kind, method):
    fit = kind.fit([[10, 0], [0, 10]] * 8, method=method)
    assert fit.converged
    assert fit.model.rho == 1
    assert fit.loglik == pytest.approx(16 * np.log(0.5))
    assert fit.stderr.probs == pytest.approx([0.125, 0.125])


@pytest.mark.parametrize("kind", [DM, RC, MIXTURE])
def test_two_rare_rows_among_many_empty_of_successes(kind):
    counts = mi.Counts.from_successes([0, 1, 50], [50, 50, 50], frequencies=[1000, 1, 1])
    fit = fit_of(kind, counts)
    assert fit.converged
    single = RC if kind is RC else DM
    grid = [(p, rho) for p in np.geomspace(1e-4, 0.1, 25) for rho in 1 - np.geomspace(1e-3, 1, 25)]
    assert fit.loglik >= max(single([p, 1 - p], rho).loglik(counts) for p, rho in grid)


@pytest.mark.parametrize("kind", [DM, RC, MIXTURE])
def test_counts_all_in_one_category(kind):
    fit = kind.fit([[5, 0], [7, 0]], components=1)
    assert fit.loglik == pytest.approx(0, abs=1e-12)
    assert np.ravel(fit.model.probs).tolist() == [1, 0]


def test_too_many_components_give_no_standard_errors():
    fit = MIXTURE.fit(mi.Counts([[2, 0], [1, 1], [0, 2]], frequencies=[30, 20, 25]), components=3)
    with pytest.raises(mi.NotIdentified, match="component"):
        _ = fit.covariance


@pytest.mark.parametrize("kind", [DM, RC])
def test_huge_clusters(kind):
    truth = kind([0.2, 0.3, 0.5], 0.01)
    fit = kind.fit(truth.sample(50, np.arange(1, 51) * 10**7, seed=2))
    assert abs(fit.model.rho - 0.01) < 3.5 * fit.stderr.rho
    assert np.abs((fit.model.probs - truth.probs) / fit.stderr.probs).max() < 3.5


@pytest.mark.parametrize("kind", [DM, RC])
def test_many_sparse_categories_have_standard_errors(kind):
    probs = 1 / np.arange(1, 27_001)
    truth = kind(probs / probs.sum(), 0.05)
    fit = kind.fit(sparse.csr_matrix(truth.sample(100, 200, seed=4)))
    seen = fit.counts.column_totals > 0
    assert (fit.stderr.probs[seen] > 0).all()
    assert fit.model.rho == pytest.approx(0.05, rel=0.15)


def test_summary_shows_rho_its_square_and_the_precision():
    fit = DM.fit(simulated())
    figures = fit.to_dict()
    assert figures["rho_squared"] == pytest.approx(figures["rho"] ** 2)
    assert figures["precision"] == pytest.approx(1 / figures["rho_squared"] - 1)
    assert all(word in str(fit) for word in ("rho ", "rho_squared", "precision"))


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_a_clumped_fit_leaves_a_start_at_rho_one(method):
    x = [[4, 1, 3], [3, 0, 3], [4, 2, 3], [0, 7, 1], [9, 0, 0]]
    fit = RC.fit(x, start=RC([0.6, 0.3, 0.1], 1), method=method)
    assert fit.converged
    assert fit.loglik == pytest.approx(RC.fit(x).loglik, abs=1e-7)
