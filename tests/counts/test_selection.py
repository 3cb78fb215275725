import json
import pickle

import numpy as np
import pytest
from scipy import optimize, special, stats

import mixinfer as mi
from shared_data import real_counts

CRITERIA = ["bic", "aic", "icl", "laplace", "held-out", "bootstrap"]
GROUPS = mi.MultinomialMixture([[0.7, 0.2, 0.1], [0.2, 0.7, 0.1], [0.1, 0.2, 0.7]], [0.5, 0.3, 0.2])
SPREAD = mi.DirichletMultinomial([0.3, 0.7], 0.45)


def shape(fit):
    return fit.model.kind, fit.model.n_components


@pytest.mark.parametrize("criterion", CRITERIA)
def test_each_criterion_finds_clear_groups(criterion):
    counts = GROUPS.sample(150, 40, seed=1)
    choice = mi.select(
        mi.MultinomialMixture, counts, components=range(1, 4), criterion=criterion, replications=19
    )
    assert choice.best.model.n_components == 3
    assert [fit.model.n_components for fit in choice.fits] == [1, 2, 3]
    assert "largest that was fitted" in choice.summary()


@pytest.mark.parametrize("criterion", ["bic", "aic", "icl", "laplace"])
def test_scores_are_those_of_the_fits(criterion):
    choice = mi.select(None, GROUPS.sample(60, 10), criterion=criterion)
    assert choice.scores.tolist() == [getattr(fit, criterion) for fit in choice.fits]


@pytest.mark.parametrize(
    ("truth", "n", "trials"),
    [
        (GROUPS, 200, 30),
        (SPREAD, 300, 30),
        (mi.RandomClumped([0.4, 0.3, 0.3], 0.5), 200, 20),
        (mi.MultinomialMixture([[0.5, 0.3, 0.2]], [1]), 200, 20),
        (mi.DirichletMultinomialMixture(GROUPS.probs[:2], [0.15, 0.2], [0.6, 0.4]), 200, 200),
        # BIC alone would give nearly every cluster its own component.
        (mi.DirichletMultinomial([0.5, 0.3, 0.2], 0.2), 20, 10_000),
    ],
)
def test_no_model_named_finds_the_truth_and_stops_soon_after(truth, n, trials):
    choice = mi.select(None, truth.sample(n, trials, seed=2))
    assert shape(choice.best) == (truth.kind, truth.n_components)
    own = [fit.model.n_components for fit in choice.fits if fit.model.kind == truth.kind]
    assert max(own) <= truth.n_components + 2
    assert len({shape(fit) for fit in choice.fits}) == len(choice.fits)


def test_single_large_clusters_are_not_taken_for_groups():
    counts = mi.DirichletMultinomial([0.1] * 10, 0.1).sample(30, 10**5)
    choice = mi.select(None, counts, effort=0.1)
    assert shape(choice.best) == ("dirichlet-multinomial", 1)
    lowest = choice.scores.argmin()
    assert choice.fits[lowest].model.weights.min() == pytest.approx(1 / 30, rel=1e-3)
    assert choice.table()["note"][lowest] == "too few clusters"
    pair = choice.fits.index(choice.best) + 1
    tightness = 1 + (10**5 - 1) * choice.best.model.rho_squared
    assert choice.surcharges[pair] == pytest.approx(9 * np.log(tightness))


def test_a_true_outlier_keeps_its_component():
    rows = [*mi.DirichletMultinomial([0.6, 0.3, 0.1], 0.1).sample(40, 5000), [500, 500, 4000]]
    best = mi.select(None, rows, effort=0.1).best
    assert np.bincount(best.predict()).tolist() == [40, 1]


@pytest.mark.parametrize("seed", range(6))
def test_a_larger_model_never_fits_worse(seed):
    truth = mi.DirichletMultinomial([0.4, 0.3, 0.3], 0.3)
    choice = mi.select(None, truth.sample(40, 12, seed=seed), components=range(1, 6), effort=1e-3)
    loglik = {shape(fit): fit.loglik for fit in choice.fits}
    plain = [loglik["multinomial-mixture", s] for s in range(1, 6)]
    spread = [loglik["dirichlet-multinomial", 1]]
    spread += [loglik["dirichlet-multinomial-mixture", s] for s in range(2, 6)]
    assert plain == sorted(plain)
    assert spread == sorted(spread)
    assert all(np.greater_equal(spread, plain))
    assert plain[0] <= loglik["random-clumped", 1] <= plain[2]
    for fit in choice.fits:
        assert fit.model.loglik(fit.counts) == pytest.approx(fit.loglik, abs=1e-6)


def test_an_unidentified_fit_is_never_best():
    counts = mi.Counts([[2, 0], [1, 1], [0, 2]], [300, 100, 300])
    choice = mi.select(mi.BinomialMixture, counts, components=[1, 2, 3])
    assert choice.scores[1] < choice.scores[0]
    assert choice.best.model.n_components == 1
    assert choice.identified == (True, False, False)
    with pytest.raises(mi.NotIdentified, match="identify none"):
        mi.select(mi.BinomialMixture, counts, components=[2, 3])


def test_the_overdispersed_model_stands_beside_a_mixture_that_splits_too_finely():
    counts = SPREAD.sample(200, 40, seed=3)
    choice = mi.select(mi.BinomialMixture, counts)
    assert isinstance(choice.best.model, mi.BinomialMixture)
    assert choice.best.model.n_components > 2
    assert choice.beside.loglik == mi.DirichletMultinomial.fit(counts).loglik
    assert choice.table()["model"][-1] == "dirichlet-multinomial"
    assert "overdispersed" in choice.summary()
    assert mi.select(mi.BinomialMixture, [[3, 7]] * 20).beside is None


@pytest.mark.parametrize("criterion", CRITERIA)
def test_order_frequencies_and_zeros_change_nothing(criterion):
    rows = mi.DirichletMultinomial([0.5, 0.3, 0.2], 0.4).sample(50, 4, seed=4)
    distinct, frequencies = np.unique(rows, axis=0, return_counts=True)
    padded = np.pad(rows, ((0, 1), (0, 1)))
    tables = [rows, rows[::-1], mi.Counts(distinct, frequencies), padded]
    options = {"components": [1, 2], "criterion": criterion, "replications": 19, "effort": 0.1}
    first, *others = (mi.select(None, table, **options) for table in tables)
    for other in [*others, mi.select(None, rows, threads=1, **options)]:
        assert other.scores == pytest.approx(first.scores, abs=1e-6)
        assert other.best_index == first.best_index


def test_held_out_loss_is_leave_one_out_when_the_folds_allow():
    rows = np.array([[5, 1, 0], [2, 2, 0], [1, 6, 0], [3, 3, 1], [2, 2, 0]])
    others = rows.sum(axis=0) - rows + 0.1
    probs = others / others.sum(axis=1, keepdims=True)
    loss = -stats.multinomial.logpmf(rows, rows.sum(axis=1), probs).sum()
    choice = mi.select(mi.MultinomialMixture, rows, components=1, criterion="held-out")
    assert choice.scores[0] == pytest.approx(loss, abs=1e-3)


def test_laplace_of_a_multinomial_has_a_closed_form():
    rows = GROUPS.sample(30, 8)
    totals = rows.sum(axis=0) + 0.1
    mode = totals / totals.sum()
    log_prior = special.gammaln(0.3) - 3 * special.gammaln(0.1) + 0.1 * np.log(mode).sum()
    log_det = 2 * np.log(totals.sum()) + np.log(mode).sum()
    evidence = stats.multinomial.logpmf(rows, 8, mode).sum() + log_prior
    expected = -evidence + log_det / 2 - np.log(2 * np.pi)
    assert mi.MultinomialMixture.fit(rows).laplace == pytest.approx(expected, abs=1e-4)


def test_laplace_of_a_dirichlet_mixture_follows_the_paper():
    probs = [[0.6, 0.3, 0.1, 0], [0.1, 0.2, 0.5, 0.2]]
    rows = mi.DirichletMultinomialMixture(probs, [0.3, 0.2], [0.6, 0.4]).sample(60, 40)
    trials = rows.sum(axis=1)
    fit = mi.DirichletMultinomialMixture.fit(rows, components=2)

    def log_joint(free):
        weights = special.softmax([free[-1], 0])
        parts = [stats.dirichlet_multinomial.logpmf(rows, a, trials) for a in alphas(free)]
        return np.transpose(parts) + np.log(weights)

    def alphas(free):
        return np.exp(free[:-1]).reshape(2, 4)

    def loss(free):
        log_prior = stats.gamma.logpdf(alphas(free), 0.1, scale=10).sum() + free[:-1].sum()
        return -special.logsumexp(log_joint(free), axis=1).sum() - log_prior

    mode = optimize.minimize(loss, np.append(np.log(fit.model.alpha + 0.01), 0.4), jac="3-point").x
    shares = special.softmax(log_joint(mode), axis=1)
    log_det = np.log(len(rows) / shares.mean(axis=0).min())
    for alpha, z in zip(alphas(mode), shares.T, strict=True):
        own = z @ (special.polygamma(1, alpha) - special.polygamma(1, alpha + rows))
        shared = z @ (
            special.polygamma(1, alpha.sum()) - special.polygamma(1, alpha.sum() + trials)
        )
        hessian = np.outer(alpha, alpha) * (np.diag(own) - shared) + 0.1 * np.eye(4)
        log_det += np.linalg.slogdet(hessian)[1]
    expected = loss(mode) + log_det / 2 - 9 / 2 * np.log(2 * np.pi)
    assert fit.laplace == pytest.approx(expected, abs=1e-3)


def test_twins_agree_with_dmn():
    counts = real_counts("twins")
    choice = mi.select(
        mi.DirichletMultinomialMixture, counts, components=range(1, 8), criterion="laplace"
    )
    dmn = [-38783.658, -38093.346, -37754.667, -37424.843, -37246.308, -37076.201, -36956.254]
    assert all(fit.loglik >= theirs for fit, theirs in zip(choice.fits, dmn, strict=True))
    assert choice.scores[0] == pytest.approx(39227.36, abs=0.05)
    assert choice.best.model.n_components == 4


def test_bootstrap_tests_stop_at_the_first_that_does_not_reject():
    counts = mi.BinomialMixture([0.2, 0.7], [0.5, 0.5]).sample(100, 20, seed=1)
    choice = mi.select(
        mi.BinomialMixture, counts, components=range(1, 5), criterion="bootstrap", replications=39
    )
    assert choice.best.model.n_components == 2
    assert choice.p_values[1] == 1 / 40
    assert choice.p_values[2] > 0.05
    assert np.isnan(choice.p_values[[0, 3]]).all()


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "counts",
    [
        [[3, 7]] * 20,
        [[10, 0], [0, 10]] * 10,
        mi.Counts([[0, 50], [1, 49], [50, 0]], [1000, 1, 1]),
        [[5, 0], [3, 0], [7, 0]],
        np.eye(3),
    ],
)
def test_hard_tables_get_a_converged_choice(counts, criterion):
    choice = mi.select(None, counts, criterion=criterion, replications=19)
    assert all(fit.converged for fit in choice.fits)
    assert np.isfinite(choice.scores[choice.best_index])
    assert "not identified" not in choice.best.summary()


def test_smoothing_adds_a_pseudo_count():
    model = mi.MultinomialMixture.fit([[3, 1, 0], [2, 4, 0]]).smoothed(0.5)
    assert model.probs[0] == pytest.approx(np.array([5.5, 5.5, 0.5]) / 11.5, abs=1e-5)
    assert mi.DirichletMultinomial.fit([[3, 7]] * 5).smoothed().rho == 0
    assert mi.DirichletMultinomial.fit([[9, 0], [0, 9]] * 5).smoothed().pmf([4, 5]) > 0


def test_a_selection_is_plain_data_and_can_be_saved(tmp_path):
    choice = mi.select("binomial-mixture", SPREAD.sample(80, 20))
    figures = json.loads(json.dumps(choice.to_dict()))
    assert figures["loglik"] == choice.best.loglik
    assert len(figures["comparison"]) == len(choice.fits) + 1
    choice.save(tmp_path / "choice")
    assert str(mi.load(tmp_path / "choice")) == str(choice)
    assert str(pickle.loads(pickle.dumps(choice))) == str(choice)


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ("poisson", {}, "'dirichlet-multinomial'.*got 'poisson'"),
        (GROUPS, {}, "must be a class"),
        ([], {}, "empty"),
        (mi.BinomialMixture, {}, "needs 2 columns"),
        (None, {"criterion": "dic"}, "criterion: 'dic' is not one of"),
        (None, {"components": []}, "components is empty"),
        (None, {"components": [0, 1]}, "components must be at least 1"),
        (None, {"components": [1, 10**6]}, "at most 500"),
        (None, {"components": range(1, 10**12)}, "at most 500"),
        (None, {"folds": 1}, "folds"),
        (None, {"alpha": 5}, "alpha"),
        (None, {"criterion": "bootstrap", "replications": 10}, "too few"),
        (mi.RandomClumped, {"components": [2, 3]}, "not a mixture"),
    ],
)
def test_bad_arguments_are_named(models, options, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.select(models, GROUPS.sample(10, 5), **options)
