"""Choosing, checking and classifying, beside flexmix, scikit-learn and plain NumPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse, special, stats
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB

import mixinfer as mi
from bench.baselines_overdispersed import fit_dirichlet
from bench.criteria import related_groups
from bench.harness import Row, best_time, run_r
from bench.jobs_fitting import simulated
from bench.jobs_information import numpy_observed_logdet
from mixinfer._values import Floats, Integers
from mixinfer.sklearn import CountClassifier, CountMixture

_BUDGET = 0.2


def _row(job: str, ours: Any, peer: str, theirs: Any, target: float | None = 2) -> Row:
    return Row(job, best_time(ours, _BUDGET), peer, best_time(theirs, _BUDGET), target)


def choosing_components() -> Iterator[Row]:
    trials, survey = mi.datasets.betablocker().values, mi.datasets.survey().values
    peer = run_r(
        """
        suppressMessages({library(flexmix); library(mixtools)}); set.seed(1)
        stepwise <- best(fits <- stepFlexmix(trials ~ 1, k = 1:5, nrep = 3, verbose = FALSE,
                                             model = FLXMRglm(family = "binomial")))
        listed <- best(capture.output(
          tables <- replicate(10, multmixmodel.sel(survey, comps = 1:5)["BIC", 1:5])))
        result <- list(stepwise = stepwise, listed = listed,
                       bic = c(min(BIC(fits)), -2 * max(tables)))
        """,
        trials=trials,
        survey=survey,
    )
    jobs = [
        ("betablocker", trials, "flexmix stepFlexmix", peer["stepwise"]),
        ("survey", survey, "mixtools multmixmodel.sel, 10 starts", peer["listed"]),
    ]
    for (name, x, rival, seconds), bic in zip(jobs, peer["bic"], strict=True):

        def choose(x: Integers = x) -> mi.Selection:
            return mi.select(mi.MultinomialMixture, x, components=range(1, 6))

        note = f"best BIC {choose().best.bic:.2f}, and the peer's {bic:.2f}"
        job = f"Choosing among 1 to 5 multinomials by BIC, {name}"
        yield Row(job, best_time(choose), rival, seconds, note=note)


def choosing_by_simulation() -> Iterator[Row]:
    x = mi.MultinomialMixture(related_groups(2, 4, 0.8), [0.6, 0.4]).sample(150, 20)
    peer = run_r(
        """
        suppressMessages(library(mixtools)); set.seed(1)
        result <- list(
          bootstrap = best(capture.output(boot.comp(x, max.comp = 1, B = 99, hist = FALSE,
                                                    mix.type = "multmix"))),
          folds = best(capture.output(for (fold in 1:10) for (k in 2:3)
            multmixEM(x[seq_len(nrow(x)) %% 10 != fold - 1, ], k = k))))
        """,
        x=x,
    )
    model = mi.MultinomialMixture
    seconds = best_time(
        lambda: mi.select(model, x, components=[1, 2], criterion="bootstrap", replications=99)
    )
    job = "Bootstrap test of 1 against 2 multinomials, 150 × 4, 99 samples"
    note = "the peer fits each from one start"
    yield Row(job, seconds, "mixtools boot.comp", peer["bootstrap"], note=note)
    seconds = best_time(lambda: mi.select(model, x, components=[2, 3], criterion="held-out"))
    job = "Held-out likelihood of 2 and 3 multinomials, 150 × 4, 10 folds"
    yield Row(job, seconds, "mixtools multmixEM", peer["folds"], note=note)


def choosing_the_model() -> Iterator[Row]:
    large = mi.DirichletMultinomialMixture(related_groups(3, 20, 0.6), [0.15] * 3, [0.5, 0.3, 0.2])
    tables = {
        "rat litters": mi.datasets.rat_litters(),
        "microbiome, 240 × 130": mi.datasets.microbiome(),
        "20,000 × 20": mi.Counts(large.sample(20_000, 200)),
    }
    for name, x in tables.items():
        seconds = best_time(lambda x=x: mi.select(None, x))  # type: ignore[misc]
        yield Row(f"Choosing among all models and sizes, {name}", seconds, target=None)


def _permutation_p_value(x: Integers, replications: int) -> float:
    totals = x.sum(axis=0)
    tables = stats.random_table(x.sum(axis=1), totals, seed=0).rvs(replications)
    scores = (tables * (tables - 1)).sum(axis=1) @ (1 / totals)
    return float(np.mean(scores >= (x * (x - 1)).sum(axis=0) @ (1 / totals)))


def overdispersion() -> Iterator[Row]:
    for n, k, trials, draws in (50, 2, 12, 9999), (100, 4, 1000, 999), (500, 30, 50, 199):
        x = mi.MultinomialMixture(related_groups(1, k, 0), [1]).sample(n, trials)
        x = x[:, x.any(axis=0)]
        yield _row(
            f"Overdispersion test, {n} × {k}, {trials:,} trials, {draws:,} permutations",
            lambda x=x, draws=draws: mi.overdispersion_test(x, replications=draws),
            "SciPy random_table",
            lambda x=x, draws=draws: _permutation_p_value(x, draws),
        )


def _bootstrap_beta_binomial(x: Integers, alpha: Floats, replications: int) -> list[float]:
    """Refits each sample, and takes only its mean squared residual."""
    rng, trials = np.random.default_rng(0), x.sum(axis=1)
    statistics = []
    for _ in range(replications):
        won = rng.binomial(trials, rng.beta(alpha[0], alpha[1], len(x)))

        def loss(logs: Floats, won: Integers = won) -> Any:
            a, b = np.exp(logs)
            return -np.sum(special.betaln(won + a, trials - won + b) - special.betaln(a, b))

        a, b = np.exp(optimize.minimize(loss, np.log(alpha)).x)
        mean, variance = stats.betabinom.stats(trials, a, b)
        statistics.append(np.mean((won - mean) ** 2 / variance))
    return statistics


def _residuals(model: Any, x: Integers) -> Any:
    m, p = x.sum(axis=1, keepdims=True), model.probs[0]
    return (x - m * p) / np.sqrt(m * (1 + (m - 1) * model.rho**2) * p * (1 - p))


def _histogram(model: Any, x: Integers) -> Any:
    """The expected frequencies of the first category's share, in 20 bins."""
    sizes, clusters = np.unique(x.sum(axis=1), return_counts=True)
    trials = sizes.repeat(sizes + 1)
    counts = np.concatenate([np.arange(size + 1) for size in sizes])
    chances = stats.betabinom.pmf(counts, trials, model.alpha[0], model.alpha[1:].sum())
    expected, edges = np.histogram(
        counts / trials, 20, weights=chances * clusters.repeat(sizes + 1)
    )
    return expected, np.histogram(x[:, 0] / x.sum(axis=1), edges)


def checks_of_a_fit() -> Iterator[Row]:
    litters = mi.DirichletMultinomial.fit(mi.datasets.rat_litters())
    alpha = litters.model.alpha  # type: ignore[attr-defined]
    yield _row(
        "Goodness of fit of a beta-binomial, rat litters, 199 samples",
        lambda: litters.goodness_of_fit(replications=199),
        "SciPy",
        lambda: _bootstrap_beta_binomial(litters.counts.values, alpha, 199),
    )
    sizes = np.random.default_rng(0).integers(50, 300, 50_000)
    x = mi.DirichletMultinomial(related_groups(1, 40, 0)[0], 0.2).sample(len(sizes), sizes)
    fit = mi.DirichletMultinomial.fit(x)
    yield _row("Residuals, 50,000 × 40", fit.residuals, "NumPy", lambda: _residuals(fit.model, x))
    yield _row(
        "Observed and expected frequencies, 50,000 × 40",
        lambda: fit.histogram(bins=20),
        "SciPy",
        lambda: _histogram(fit.model, x),
    )
    groups = mi.DirichletMultinomialMixture.fit(mi.datasets.microbiome(), components=3)
    jobs = {
        "Goodness of fit": groups.goodness_of_fit,
        "Contrasts of every category": lambda: groups.contrasts(top=None),
        "Smoothing": groups.smoothed,
        # A fit remembers its criterion, so this goes beneath the cache.
        "Laplace criterion": lambda: type(groups).laplace.func(groups),
    }
    for name, job in jobs.items():
        yield Row(f"{name}, microbiome, 3 components", best_time(job, _BUDGET), target=None)


def _smoothed(model: Any, x: Integers) -> Any:
    """EM with a pseudo-count, from the fit."""
    probs, weights, previous = model.probs, model.weights, np.inf
    while np.abs(probs - previous).max() > 1e-7:
        shares = special.softmax(x @ np.log(probs).T + np.log(weights), axis=1)
        sums, previous = shares.T @ x + 0.1, probs
        probs, weights = sums / sums.sum(1, keepdims=True), shares.mean(0)
    return probs


def _contrasts(model: Any, x: Integers, factor: Any) -> Any:
    """The differences, largest first, and the reach of their intervals. The weights are held, and
    the last category is left out."""
    rest = -model.weights / (1 - model.weights[:, None])
    np.fill_diagonal(rest, 1)
    slopes = np.kron(rest, np.eye(model.n_categories - 1))
    slopes = np.pad(slopes, [(0, 0), (0, len(rest) - 1)])
    variances = (linalg.solve_triangular(factor, slopes.T, lower=True) ** 2).sum(0)
    trials = x.sum(1) @ special.softmax(x @ np.log(model.probs).T + np.log(model.weights), axis=1)
    reach = np.sqrt(variances.reshape(len(rest), -1) + 2 * ((rest / trials) ** 2).sum(1)[:, None])
    return np.argsort(-np.abs(rest @ model.probs)), 1.96 * reach


def summaries_of_a_fit() -> Iterator[Row]:
    for n, k, s in [(200, 5, 2), (5000, 200, 4)]:
        x = simulated(n, k, 100, s, closeness=10 * k)
        fit, name = mi.MultinomialMixture.fit(x, components=s), f"{n:,} × {k}, {s} multinomials"
        yield _row(f"Smoothing, {name}", fit.smoothed, "NumPy EM", partial(_smoothed, fit.model, x))
        yield _row(
            f"Contrasts of every category, {name}",
            partial(fit.contrasts, top=None),
            "SciPy",
            partial(_contrasts, fit.model, x, np.linalg.cholesky(fit.information().matrix)),
        )
        yield _row(
            f"Laplace criterion, {name}",
            partial(type(fit).laplace.func, fit),
            "NumPy, the determinant alone",
            partial(numpy_observed_logdet, fit.model, x.astype(float)),
        )


def _labelled(classes: int, rows: int, categories: int, trials: int) -> tuple[Integers, Integers]:
    parts = [
        mi.DirichletMultinomial(probs, 0.05).sample(rows // classes, trials, seed=seed)
        for seed, probs in enumerate(related_groups(classes, categories, 0.3))
    ]
    x = np.vstack(parts)
    return np.ascontiguousarray(x[:, x.any(axis=0)]), np.arange(classes).repeat(rows // classes)


def _classifier_rows(name: str, x: Any, y: Integers) -> Iterator[Row]:
    peer, rival = MultinomialNB(alpha=0.1).fit(x, y), "scikit-learn MultinomialNB"
    train = best_time(lambda: MultinomialNB(alpha=0.1).fit(x, y), _BUDGET)
    predict = best_time(lambda: peer.predict_proba(x), _BUDGET)
    linear = {"model": mi.MultinomialMixture, "components": 1}
    # The peer has no Dirichlet-multinomial, so that row is for scale and has no target.
    kinds: list[tuple[str, dict[str, Any], int | None]]
    kinds = [("multinomial", linear, 2), ("Dirichlet-multinomial", {}, None)]
    for model, options, target in kinds:
        rule = mi.classify(x, y, **options)
        seconds = best_time(lambda o=options: mi.classify(x, y, **o), _BUDGET)  # type: ignore[misc]
        yield Row(f"Training a {model} classifier, {name}", seconds, rival, train, target)
        seconds = best_time(lambda r=rule: r.predict_proba(x), _BUDGET)  # type: ignore[misc]
        yield Row(f"Predicting with it, {name}", seconds, rival, predict, target)
    yield _row(
        f"Cross-validated error of the multinomial classifier, {name}",
        mi.classify(x, y, model=mi.MultinomialMixture, components=1).error_rate,
        "scikit-learn cross_val_score",
        lambda: cross_val_score(peer, x, y, cv=10),
    )


def classifiers() -> Iterator[Row]:
    yield from _classifier_rows("300 × 10, 3 classes", *_labelled(3, 300, 10, 50))
    yield from _classifier_rows("50,000 × 50, 5 classes", *_labelled(5, 50_000, 50, 200))
    x, y = _labelled(10, 5000, 5000, 150)
    yield from _classifier_rows("5,000 × 5,000 sparse, 10 classes", sparse.csr_array(x), y)


def _error_under_the_models(rule: mi.Classifier, trials: int, draws: int) -> float:
    rng = np.random.default_rng(0)
    errors = []
    for c, model in enumerate(rule.models):
        x = rng.multinomial(trials, model.probs[0], draws)
        errors.append(np.mean((x @ rule.coefficients.T + np.log(rule.priors)).argmax(axis=1) != c))
    return float(rule.priors @ errors)


def estimators() -> Iterator[Row]:
    x, y = _labelled(3, 3000, 20, 100)
    rule = mi.classify(x, y, model=mi.MultinomialMixture, components=1)
    yield _row(
        "Error rate under the models, 3 classes of 20 categories, 10,000 draws each",
        lambda: rule.error_rate("model"),
        "NumPy",
        lambda: _error_under_the_models(rule, 100, 10_000),
    )
    yield _row(
        "CountClassifier, fit and predict, 3,000 × 20",
        lambda: CountClassifier("multinomial-mixture", n_components=1).fit(x, y).predict(x),
        "scikit-learn MultinomialNB",
        lambda: MultinomialNB().fit(x, y).predict(x),
    )
    seconds = best_time(lambda: CountMixture(3).fit_predict(x), _BUDGET)
    peer = best_time(partial(fit_dirichlet, x, 3, 1), _BUDGET)
    yield Row("CountMixture, 3 components, 3,000 × 20", seconds, "SciPy L-BFGS, one start", peer)


JOBS = [
    choosing_components,
    choosing_by_simulation,
    choosing_the_model,
    overdispersion,
    checks_of_a_fit,
    summaries_of_a_fit,
    classifiers,
    estimators,
]
